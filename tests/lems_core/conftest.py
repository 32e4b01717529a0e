import pytest

from lems_core import LEMS, LEMSConfig
from tests.tiny import tiny_dataset


@pytest.fixture(scope="session")
def reversing():
    return tiny_dataset()


@pytest.fixture(scope="session")
def reverser(reversing):
    """A model that has learnt to reverse three words. Tests must leave it as it is."""
    config = LEMSConfig(
        hidden=32, embedding=16, epochs=40, filter_epochs=3, learning_rate=0.02, dropout=0.1, beam=3
    )
    return LEMS(config, "cpu").fit(reversing.train, reversing.dev)
