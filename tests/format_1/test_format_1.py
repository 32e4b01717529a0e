import json

import pytest

from lems_app.store import Store
from lems_app.store.archive import import_run
from tests.format_1.make import HERE, observe


@pytest.mark.parametrize("kind", ["run", "study", "traam"])
def test_a_run_of_format_1_opens_and_predicts_the_same(kind):
    store, expected = Store(shipped=None), json.loads((HERE / "expected.json").read_bytes())[kind]
    with (HERE / f"{kind}.lems").open("rb") as file:
        seen = observe(store, import_run(store, file, kind))
    assert seen["text"] == expected["text"]
    assert seen["numbers"] == pytest.approx(expected["numbers"], abs=1e-3)
