"""Filters for the groups that a user chooses: by a column, and by a search."""

import json
import shutil
from dataclasses import replace

import numpy as np
import pytest
import sacrebleu
from typer.testing import CliRunner

from bitext import InputError
from bitext.generated.tasks import demo_tasks
from fitting import Monitor
from lems_app.cli import app
from lems_app.experiments.group import GroupRequest, members_in_run, members_near
from lems_app.experiments.inspection import Inspection
from lems_app.experiments.new_test_set import EvaluationRequest
from lems_app.experiments.runs import Run, RunRequest
from lems_app.experiments.study.design import Arm
from lems_app.experiments.study.measures import target_information
from lems_app.experiments.study.request import StudyRequest
from lems_app.experiments.study.stored import Study
from lems_app.experiments.summaries import filter_names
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
    assert "one wide decoder with as many weights" in str(study.verdict)
    with pytest.raises(InputError, match="with_groups"):
        StudyRequest(recipe.varied(route_by=""), arms=(Arm.of(route_by="task"),)).check(store)


def test_a_searched_group_gets_its_filter_and_is_judged_inside_and_out(store, run, monkeypatch):
    monkeypatch.setenv("LEMS_HOME", str(store.root))
    printed = json.loads(CliRunner().invoke(app, ["train-filter", run.name, '"remind"', "--json"]).stdout)
    trained = Run(store, store.find(printed["run"]))
    assert trained.manifest.stages["backbone"] == run.manifest.stages["backbone"]
    assert (trained.sentences["filter"] == 1).equals(trained.sentences["task"] == "reminders")
    single = Run(store, request(store, variant="single").run(store, Monitor()))
    for side, sign in [("inside", "=="), ("outside", "!=")]:
        for name, model in [("filters", trained), ("single", single)]:
            rows = model.sentences.query(f"split == 'test' and task {sign} 'reminders'")
            tokeniser = model.model.fitted.scorer.bleu_tokeniser
            bleu = sacrebleu.corpus_bleu(list(rows.output), [list(rows.reference)], tokenize=tokeniser)
            assert printed[side][name] == pytest.approx(bleu.score)
    assert "optimistic" in printed["verdict"][-1]
    again = GroupRequest.of(run, run.view().matching("task=reminders"), "1 lasso", optimistic=False)
    assert again.id == trained.manifest.id
    assert again.run(store, Monitor()) == trained.manifest == store.find(again.id)


def test_a_filter_that_changes_no_output_is_not_given_an_interval(store, monkeypatch):
    monkeypatch.setenv("LEMS_HOME", str(store.root))
    still = request(store, filter_learning_rate=1e-6, filter_pull=100).run(store, Monitor())
    command = ["train-filter", still.id, '"remind"', "--epochs", "3", "--json"]
    printed = json.loads(CliRunner().invoke(app, command).stdout)
    assert (
        "writes the same as one decoder" in printed["verdict"][0] and "interval" not in printed["verdict"][0]
    )
    assert f"{printed['inside']['sentences']} sentences are too few" in printed["verdict"][2]
    trained = store.find(printed["run"])
    assert Run(store, trained).config.filter_epochs == 3 != Run(store, still).config.filter_epochs
    assert filter_names(trained) == ["Filter 0: the rest", 'Filter 1: "remind"']
    assert filter_names(still) == ["Filter 0", "Filter 1"]


def test_a_run_from_a_device_that_is_not_here_gets_its_filter_and_the_name_asked_for(store, run):
    elsewhere = replace(run.recipe, device="cuda:99")
    backbone = store.path(run.recipe.backbone)
    store.build(elsewhere.backbone, lambda out, work: shutil.copytree(backbone, out, dirs_exist_ok=True))
    imported = Run(
        store, replace(run.manifest, details=run.manifest.details | {"recipe": elsewhere.to_json()})
    )
    for given, expected in [("first", "first"), (None, "first"), ("second", "second")]:
        asked = GroupRequest.matching(imported, '"remind"', True, given)
        made = GroupRequest.from_json(json.loads(json.dumps(asked.to_json()))).run(store, Monitor())
        assert (made.name, made.stages["backbone"]) == (expected, elsewhere.backbone)


@pytest.mark.parametrize(
    ("query", "message"),
    [('"zebra"', "larger group"), ("length>0", "smaller group"), ("score<50", "sources")],
)
def test_a_group_that_cannot_have_a_filter_is_explained(run, query, message):
    with pytest.raises(InputError, match=message):
        GroupRequest.matching(run, query, True)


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


def test_a_region_of_held_out_rows_takes_in_the_training_sentences_around_it(run):
    reminders = run.view().matching("task=reminders")
    assert (
        np.mean(
            members_near(run.evaluation, np.flatnonzero(reminders & run.evaluation.tested).tolist())
            == reminders
        )
        > 0.95
    )


def test_a_kept_evaluation_goes_by_the_column_too(store, run):
    pairs = replace(DATA.test, columns={"task": ["dates"] * len(DATA.test)})
    kept = EvaluationRequest.of(store, run.manifest, pairs, "all dates", "kept", "cpu").run(store, Monitor())
    assert set(Inspection(store, kept).evaluation.table["filter"]) == {TASKS.index("dates")}


def test_a_group_in_a_new_test_set_stands_for_the_runs_own_sentences_like_it(store, run):
    pairs = replace(DATA.test, columns={"new": DATA.test.columns["task"]})
    kept = EvaluationRequest.of(store, run.manifest, pairs, "new", "new", "cpu").run(store, Monitor())
    view, reminders = Inspection(store, kept).view(), run.view().matching("task=reminders")
    chosen = view.matching("new=reminders")
    assert (members_in_run(view, chosen, '"remind"') == reminders).all()
    assert np.mean(members_in_run(view, chosen, "new=reminders") == reminders) > 0.95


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
    assert max(row for rows in kinds.values() for row in rows) == 21
