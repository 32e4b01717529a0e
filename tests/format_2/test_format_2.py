"""A store and exports of format 2, with every kind of run that format 1 lacks."""

import json
import shutil

import pytest

import lems_app as lems
from fitting import Monitor
from lems_app.experiments.summaries import filter_names, group_verdict
from lems_app.jobs import Job, statuses
from lems_app.store import Store
from lems_app.store.archive import import_run
from lems_core import LEMS
from tests.format_1.make import SENTENCES
from tests.format_2.make import EXPORTED, HERE, hub_cache, observe, requests


@pytest.fixture(scope="module")
def store(tmp_path_factory):
    shutil.unpack_archive(HERE / "store.zip", folder := tmp_path_factory.mktemp("format 2"))
    with hub_cache(store := Store(folder, shipped=None)):
        yield store


@pytest.fixture(scope="module")
def expected(store):
    """Format 2's release listed a table's columns in another order, with `column:` before the user's."""
    stored = json.loads((store.root / "expected.json").read_bytes())
    for name, count in [("kept", 7), ("outputs", 5)]:
        text = stored[name]["text"]
        text[:count] = sorted(column.removeprefix("column:") for column in text[:count])
    return stored


def assert_same(seen, expected):
    assert seen["text"] == expected["text"]
    assert seen["numbers"] == pytest.approx(expected["numbers"], abs=1e-3)


def test_every_run_opens_and_predicts_the_same(store, expected):
    for name in expected:
        assert_same(observe(store, store.find(name)), expected[name])


@pytest.mark.parametrize("name", EXPORTED)
def test_an_export_opens_in_an_empty_store(expected, name):
    empty = Store(shipped=None)
    with (HERE / f"{name}.lems").open("rb") as file:
        assert_same(observe(empty, import_run(empty, file, name)), expected[name])


def test_asking_again_finds_each_run_by_its_id(store, expected):
    found = {request.name: request.id for request in requests(store) if request.finished(store)}
    assert found == {name: store.find(name).id for name in expected.keys() - {"group", "study"}}
    # The study's wide decoder now has a schedule of its own. Its other models are kept.
    [study] = [request for request in requests(store) if request.name == "study"]
    assert {task.recipe.config.variant for task in study.tasks() if not task.finished(store)} == {"wide"}


def test_an_unfinished_job_is_taken_up(store):
    [status] = statuses(store)
    assert status.resumable
    assert Job(store, status.id).request().run(store, Monitor()).id == status.id


def test_a_filter_is_added_to_a_group_run(store):
    old = lems.open("group", store=store)
    assert filter_names(old.manifest) == ["Filter 0: the rest", 'Filter 1: "cube"']
    assert group_verdict(old.manifest)[0] == 'Filter 1 is for "cube".'
    new, outside = lems.train_filter(old, '"red"', epochs=1), ~old.view().matching('"red"')
    assert new.sentences[outside].equals(old.sentences[outside])


def test_a_saved_model_opens(store, expected):
    found = LEMS.load(store.root / "saved", "cpu").predictions(SENTENCES)
    assert [f"{made.filter}: {made.output}" for made in found] == expected["by column"]["text"][:3]
