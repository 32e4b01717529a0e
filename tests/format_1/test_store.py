"""A store that the release of format 1 wrote, and the ids by which it is found."""

import json
import shutil
from dataclasses import dataclass

import pytest

from fitting import Monitor
from fitting.settings import setting, stage_settings
from lems_app.experiments.inspection import with_corrected_scores
from lems_app.experiments.runs import Run, RunRequest
from lems_app.experiments.stages import Recipe
from lems_app.experiments.study.design import Arm
from lems_app.experiments.study.request import StudyRequest
from lems_app.jobs import Job, statuses
from lems_app.store import Store
from lems_core import LEMS, LEMSConfig
from tests.format_1.make import HERE, SENTENCES, observe
from tests.format_1.make_store import misscored_requests, raw_test_set, requests
from tests.tiny import tiny_dataset


@pytest.fixture
def store(tmp_path):
    shutil.unpack_archive(HERE / "store.zip", tmp_path / "store")
    return Store(tmp_path / "store", shipped=None)


def stages(store):
    return {folder.name for folder in (store.root / "stages").iterdir()}


def recipe(store, preset="default", **settings):
    return Recipe.of(store, store.put_dataset(tiny_dataset()), LEMSConfig.preset(preset, **settings), "cpu")


def test_the_default_keeps_its_stage_ids(store):
    assert recipe(store).stages == {
        "data": "data-5fcfde1dc8295477",
        "backbone": "backbone-f4bd1cb3a7b01356",
        "vectors": "vectors-37ff9b69075ab9f2",
        "partition": "partition-a0e228f81db92a88",
        "filters": "filters-cb66916986dffab3",
        "scores": "scores-54ed929c506cbf9e",
        "recall": "recall-75f6d5d694d7a41f",
    }
    assert StudyRequest(recipe(store), arms=(Arm.of(covariance="diag"),)).id == "study-eba277b57f571642"


@pytest.mark.parametrize(
    ("preset", "settings", "run_id"),
    [
        ("default", {}, "run-dd3416480bda30b3"),
        ("quick", {"filters": 3, "variant": "random"}, "run-79bc9256b1e6d629"),
        ("paper", {"variant": "enc-dec"}, "run-a0bc0231e1b3d9ed"),
        ("default", {"tuning": "actor-critic", "router": "learnt", "seed": 3}, "run-2eba5cc0c4282a6c"),
    ],
)
def test_runs_keep_their_ids(store, preset, settings, run_id):
    assert RunRequest(recipe(store, preset, **settings)).id == run_id


def test_every_run_opens_and_predicts_the_same(store):
    for name, expected in json.loads((store.root / "expected.json").read_bytes()).items():
        seen = observe(store, store.find(name))
        assert seen["text"] == expected["text"], name
        assert seen["numbers"] == pytest.approx(expected["numbers"], abs=1e-3), name
    assert len(Run(store, store.find("tuned")).model.tuning.searches["random-search"].silhouette) > 1


def test_asking_again_makes_nothing_anew(store):
    before = stages(store)
    for request in requests(store):
        assert request.finished(store)
        assert request.run(store, Monitor()).name == request.name
    assert stages(store) == before


def test_an_unfinished_job_is_taken_up(store):
    [status] = statuses(store)
    request = Job(store, status.id).request()
    assert status.resumable
    assert request.run(store, Monitor()).id == status.id


def test_a_saved_model_opens(store):
    expected = json.loads((store.root / "expected.json").read_bytes())["plain"]["text"][:3]
    found = LEMS.load(store.root / "saved", "cpu").predictions(SENTENCES)
    assert [f"{made.filter}: {made.output}" for made in found] == expected


def test_a_score_that_was_stored_wrongly_is_not_handed_back(store):
    run, study = misscored_requests(store)
    stored = store.find("raw")
    right = Run(store, stored).model.evaluate(raw_test_set().test)
    assert stored.details["metrics"]["test"]["exact"] == 0 < right["exact"]
    assert Run(store, stored).scores["test"] == pytest.approx(right)
    assert with_corrected_scores(store, stored).details["metrics"]["test"] == pytest.approx(right)
    assert not run.finished(store) and not study.finished(store)
    before, report = stages(store), store.find("raw study").stages["report"]
    again = run.run(store, Monitor())
    assert (again.id, again.details["metrics"]["test"]) == (stored.id, pytest.approx(right))
    assert study.run(store, Monitor()).stages["report"] != report
    assert {stage.partition("-")[0] for stage in stages(store) - before} <= {
        "scores",
        "recall",
        "crossing",
        "report",
    }


def test_a_setting_added_later_counts_only_once_it_is_changed():
    @dataclass
    class Later:
        size: int = setting(1, "stage", int, "")
        depth: int = setting(2, "stage", int, "", since=2)

    assert stage_settings(Later(), "stage") == {"size": 1}
    assert stage_settings(Later(depth=3), "stage") == {"size": 1, "depth": 3}
