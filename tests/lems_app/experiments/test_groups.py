"""Filters for the values of a column."""

import json
from dataclasses import replace

import numpy as np
import pytest
from typer.testing import CliRunner

from bitext import InputError
from bitext.generated.tasks import demo_tasks
from fitting import Monitor
from lems_app.cli import app
from lems_app.experiments.inspection import Inspection
from lems_app.experiments.new_test_set import EvaluationRequest
from lems_app.experiments.runs import Run, RunRequest
from lems_app.experiments.study.design import Arm
from lems_app.experiments.study.measures import target_information
from lems_app.experiments.study.request import StudyRequest
from lems_app.experiments.study.stored import Study
from lems_app.store import Store
from tests.tiny import tiny_request

DATA = demo_tasks(240, 40, 80)
TASKS = sorted(set(DATA.train.columns["task"]))


@pytest.fixture(scope="module")
def store(tmp_path_factory):
    return Store(tmp_path_factory.mktemp("groups"), shipped=None)


def request(store, **settings):
    return tiny_request(store, dataset=DATA, tokens="words", **settings)


@pytest.fixture(scope="module")
def run(store):
    return Run(store, request(store, route_by="task").run(store, Monitor()))


def test_a_sentence_goes_by_its_column_and_otherwise_by_the_classifier(run):
    table, sources = run.sentences, DATA.test.sources
    assert table["filter"].tolist() == [TASKS.index(task) for task in table["task"]]
    guessed = run.model.route(sources).argmax(axis=1)
    assert np.mean(guessed == table["filter"][-len(sources) :]) > 0.9 < run.latent["groups"]["accuracy"] / 100
    found = run.model.predictions(sources[:3], columns={"task": ["French", "", "unheard of"]})
    assert [one.filter for one in found] == [TASKS.index("French"), *guessed[1:3]]


@pytest.mark.parametrize(
    ("cells", "message"),
    [(["a"] * 240, "has 1"), ([*map(str, range(240))], "has 240"), (["a"] * 239 + ["b"], "1 training pair,")],
)
def test_a_column_that_cannot_be_routed_by_is_explained(store, cells, message):
    data = replace(DATA, train=replace(DATA.train, columns={"kind": cells}))
    with pytest.raises(InputError, match=message):
        tiny_request(store, dataset=data, route_by="kind")
    with pytest.raises(InputError, match="Choose from: kind"):
        tiny_request(store, dataset=data, route_by="task")


def test_in_a_study_the_column_is_an_arm_that_shares_the_one_decoder(store):
    recipe = request(store, route_by="task").recipe
    asked = StudyRequest(recipe, (1, 2), 1, ("wide",), workers=1).with_groups(
        store.dataset(recipe.data).train
    )
    assert StudyRequest.from_json(json.loads(json.dumps(asked.to_json()))) == asked
    study = Study(store, asked.run(store, Monitor()))
    report = study.report
    assert [(row.base, row.filters) for row in report.rows if row.arm] == [("single", 1), ("lems", 4)]
    assert set(report.rows_of("lems", "route_by=task")[0].against) == {"single", "lems"}
    assert sum(task.recipe.config.clusters == 1 and task.role == "model" for task in asked.tasks()) == 3
    weights = {
        (row.variant, row.filters): cost.weights for row, cost in zip(report.rows, report.costs, strict=True)
    }
    assert 4 * weights["single", 1] == weights["lems", 4] <= weights["wide", 4]
    assert "wide decoder" in str(study.verdict) and "each value of task" in study.verdict.routing[0]
    wide, narrow = (
        next(task.recipe.config for task in asked.tasks() if task.recipe.config.width == width)
        for width in (4, 1)
    )
    assert wide.learning_rate < narrow.learning_rate and wide.epochs > narrow.epochs
    with pytest.raises(InputError, match="with_groups"):
        StudyRequest(recipe.varied(route_by=""), arms=(Arm.of(route_by="task"),)).check(store)


def test_targets_tell_their_cluster_only_when_the_clusters_differ():
    targets, rng = (
        [f"{'ab'[row % 2]}{row % 7} {'cd'[row % 2]}" for row in range(400)],
        np.random.default_rng(1),
    )
    assert target_information(targets, np.arange(400) % 2) == pytest.approx(100)
    assert target_information(targets, rng.integers(2, size=400)) < 3


def test_training_ends_on_a_word_about_loops_until_they_are_blocked(store):
    looping = request(store, epochs=1, learning_rate=1e-6, filter_learning_rate=1e-6, copy=False)
    assert "loop or are cut off" in looping.run(store, Monitor()).details["findings"][0]
    blocked = Run(store, RunRequest(looping.recipe.varied(no_repeat_ngram=1)).run(store, Monitor()))
    assert not blocked.analysis.flagged(blocked.name)["repeated"].any()


def test_a_kept_evaluation_goes_by_the_column_too(store, run):
    pairs = replace(DATA.test, columns={"task": ["dates"] * len(DATA.test)})
    kept = EvaluationRequest.of(store, run.manifest, pairs, "all dates", "kept", "cpu").run(store, Monitor())
    assert set(Inspection(store, kept).evaluation.table["filter"]) == {TASKS.index("dates")}


def test_an_arm_changes_only_its_own_setting(store):
    recipe = request(store, filter_rounds=4).recipe
    tasks = StudyRequest(recipe, (2,), 1, (), (Arm.of(filter_start="scratch"),)).tasks()
    assert {task.recipe.config.filter_rounds for task in tasks} == {4}
    with pytest.raises(InputError, match="set filter_rounds=0"):
        StudyRequest(recipe, (2,), 1, (), (Arm.of(filter_pull=0),)).check(store)
    assert Arm.of(rank=16).settings == (("rank", 16),)  # another backbone's, which the study checks


def test_rows_count_the_lines_of_a_test_file_that_has_skipped_ones(store, run, monkeypatch, tmp_path):
    monkeypatch.setenv("LEMS_HOME", str(store.root))
    lines = [f"{source}\t{target}" for source, target in DATA.test][:20]
    (tmp_path / "test.tsv").write_text(
        "\n".join([*lines[:3], "no target\t", *lines[3:], "987654 cats\t987654"])
    )
    CliRunner().invoke(app, ["evaluate", run.name, str(tmp_path / "test.tsv"), "--keep", "gaps"])
    kinds = json.loads(CliRunner().invoke(app, ["errors", "gaps", "--json"]).stdout)["kinds"]
    flagged = set(Inspection(store, store.find("gaps")).errors()["row"])
    assert 21 in flagged  # the last line, which is the 21st pair
    assert {row for rows in kinds.values() for row in rows} == flagged
