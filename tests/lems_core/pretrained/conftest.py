import pytest

from tests.tiny_models import tiny_model


@pytest.fixture(scope="session")
def t5(tmp_path_factory):
    """The settings that choose a tiny T5. Copy its folder before changing it."""
    return tiny_model("t5", tmp_path_factory.mktemp("t5"))
