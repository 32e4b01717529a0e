"""Studies of real, tiny models."""

import json
import multiprocessing
import os
import signal
import subprocess
import sys
import time
from contextlib import suppress
from dataclasses import replace
from itertools import product

import numpy as np
import psutil
import pytest
from sklearn.metrics import adjusted_rand_score
from typer.testing import CliRunner

from bitext import Dataset, InputError
from bitext.datasets import load_dataset
from fitting import Monitor
from lems_analysis.metrics import Texts
from lems_analysis.scores import corpus_scores
from lems_app.cli import app
from lems_app.experiments.results import Clustering
from lems_app.experiments.runs import Run, RunRequest
from lems_app.experiments.stages import Recipe
from lems_app.experiments.study.design import Arm
from lems_app.experiments.study.request import StudyRequest
from lems_app.experiments.study.stored import Study
from lems_app.experiments.study.workers import LocalWorkers
from lems_app.store import Store
from lems_core import LEMS, LEMSConfig
from tests.lems_app.jobs.counting import until

TINY = {"hidden": 16, "embedding": 8, "epochs": 4, "filter_epochs": 1, "beam": 1, "learning_rate": 0.03}
FLAGS = ["--filters=1-2", "--seeds=2", "--device=cpu", *(f"--set={name}={x}" for name, x in TINY.items())]


@pytest.fixture(scope="module")
def corpus(tmp_path_factory):
    verbs, colours = ["take", "drop", "find", "push"], ["red", "blue", "green", "old", "new"]
    words = product(verbs, colours, ["box", "ball", "cup", "pen"])
    path = tmp_path_factory.mktemp("corpus") / "orders.tsv"
    path.write_text("".join(f"{v} the {c} {n}\t{n} {c} ko {v} na\n" for v, c, n in words))
    return str(path)


@pytest.fixture(scope="module")
def store(tmp_path_factory):
    return Store(tmp_path_factory.mktemp("studies"), shipped=None)


@pytest.fixture(scope="module")
def asked(store, corpus):
    recipe = Recipe.of(store, store.put_dataset(load_dataset([corpus])), LEMSConfig(**TINY), "cpu")
    return StudyRequest(recipe, (1, 2), 2, workers=1)


@pytest.fixture(scope="module")
def study(store, asked):
    return Study(store, asked.run(store, Monitor()))


def test_every_variant_shares_two_backbones_a_seed(store, study):
    assert [(row.variant, row.filters) for row in study.report.rows] == [
        *(("enc-dec", 1), ("mgmae", 1), ("mgmae", 2), ("single", 1), ("lems", 1), ("lems", 2), ("random", 2))
    ]
    assert sum(stage.startswith("backbone") for stage in study.manifest.stages.values()) == 4
    assert study.report.rows_of("lems")[0].by_seed == study.report.rows_of("single")[0].by_seed
    assert study.report.rows_of("random")[0].cluster_sizes == study.report.rows_of("lems")[1].cluster_sizes


def test_a_row_holds_what_training_that_model_alone_gives(study, asked, corpus):
    alone = Store(shipped=None)
    alone.put_dataset(load_dataset([corpus]))
    run = Run(alone, RunRequest(asked.recipe.varied(seed=1, filters=2)).run(alone, Monitor()))
    row = study.report.rows_of("lems")[1]
    assert {metric: row.by_seed[f"test {metric}"][1] for metric in run.scores["test"]} == run.scores["test"]
    assert row.by_seed["silhouette"][1] == run.latent["silhouette"]
    gain = row.mean - study.report.rows_of("single")[0].mean
    assert row.against["single"].value == pytest.approx(gain, abs=1e-6)


def test_the_matrix_scores_each_filter_on_each_cluster(store, study):
    model, test = LEMS.of(study.recipe(2).steps(store, Monitor()).fitted), study.dataset.test
    routed = model.route(test.sources).argmax(axis=1)
    for index, cluster in product(range(2), set(routed)):
        pairs = test.take(np.flatnonzero(routed == cluster))
        counts = model.fitted.scorer.statistics(
            Texts(pairs.sources, model.predict(pairs.sources, filter=index), [pairs.targets])
        )
        expected = corpus_scores(counts)[study.report.metric]
        assert study.report.rows_of("lems")[1].matrix[index][cluster] == pytest.approx(expected)


@pytest.mark.parametrize(
    ("change", "backbones", "models"),
    [({"filters": (1, 2, 3)}, 0, 6), ({"seeds": 3}, 2, 6), ({"arms": (Arm.of(beam=2),)}, 0, 6)],
)
def test_a_larger_study_trains_only_what_is_new(store, study, asked, change, backbones, models):
    left = [task.role for task in replace(asked, **change).tasks() if not task.finished(store)]
    assert left == ["backbone"] * backbones + ["model"] * models


def test_without_its_weights_it_is_still_finished_and_previews_other_counts(store, study, asked):
    elsewhere = Store(shipped=None)
    copy = Study(elsewhere, elsewhere.copy_from(store, study.without_weights))
    assert not elsewhere.has(asked.recipe.backbone)
    again = StudyRequest.from_json(json.loads(json.dumps(asked.to_json())))
    assert again.finished(elsewhere)
    assert again.run(elsewhere, Monitor(), executor=lambda *_: pytest.fail("it trained")).id == asked.id
    asked.recipe.varied(filters=3).build("partition", store, Monitor())
    trained = Clustering.load(store.path(asked.recipe.varied(filters=3).partition))
    assert adjusted_rand_score(copy.clusters(3).labels, trained.labels) > 0.9


def test_a_tuned_arm_shares_the_trained_backbone_and_keeps_its_course(store, study, asked):
    arm = Arm.of(tuning="random-search", tuning_trials=2)
    request = replace(asked, seeds=1, variants=(), arms=(arm,))
    assert {task.role for task in request.tasks() if not task.finished(store)} == {"model"}
    tuned, elsewhere = Study(store, request.run(store, Monitor())), Store(shipped=None)
    [history] = Study(elsewhere, elsewhere.copy_from(store, tuned.without_weights)).tuning_histories.values()
    assert len(history.searches[history.kept].silhouette) <= 3


def test_the_command_prints_the_contract_as_json(store, study, corpus, monkeypatch):
    monkeypatch.setenv("LEMS_HOME", str(store.root))
    found = json.loads(CliRunner().invoke(app, ["study", corpus, *FLAGS, "--json"]).stdout)
    assert (found["study"], found["verdict"]) == (study.manifest.id, str(study.verdict))
    assert found["recommended_filters"] in (1, 2)
    for row in found["rows"]:
        assert {"variant", "filters", "silhouette", "disagreement"} <= row.keys()
        assert row["mean"] == row["metrics"]["test"][found["metric"]]
        assert row["interval"][0] <= row["delta"] <= row["interval"][1]
        assert 0 <= row["p_value"] <= 1
    assert study.verdict.headline in CliRunner().invoke(app, ["study", corpus, *FLAGS]).stdout


def test_killed_in_parallel_and_resumed_it_gives_the_unbroken_numbers(study, corpus, lems_home, tmp_path):
    script = tmp_path / "script.py"  # as people write them, with no guard for __main__
    script.write_text("from lems_app.cli import main\nmain()\n")
    command = [sys.executable, script, "study", corpus, *FLAGS, "--workers=2"]
    with subprocess.Popen(command) as process:
        while len(list(lems_home.glob("stages/scores-*"))) < 3:
            assert process.poll() is None
            time.sleep(0.02)
        workers = psutil.Process(process.pid).children()
        os.kill(process.pid, signal.SIGKILL)
    assert len(workers) >= 2
    for worker in workers:
        with suppress(psutil.NoSuchProcess):
            until(lambda worker=worker: worker.status() == psutil.STATUS_ZOMBIE)
    resumed = Store()
    assert resumed.get(study.manifest.id) is None
    assert CliRunner().invoke(app, ["study", corpus, *FLAGS, "--workers=1"]).exit_code == 0
    assert Study(resumed, resumed.find(study.manifest.id)).report == study.report


def test_a_workers_refusal_reaches_the_caller_and_ends_the_rest(asked):
    before = set(multiprocessing.active_children())
    with pytest.raises(InputError, match="is missing"):  # this store lacks the data
        LocalWorkers(2)(Store(shipped=None), asked.tasks(), Monitor())
    assert set(multiprocessing.active_children()) == before


def test_what_the_data_cannot_support_is_refused_before_training(store, asked):
    dataset = store.dataset(asked.recipe.data)
    few = replace(dataset, train=dataset.train.take(range(5)))
    for data, counts, cause in [
        (few, (6,), "6 filters"),
        (Dataset(name="x", train=few.train), (2,), "held-out"),
    ]:
        recipe = replace(asked.recipe, data=store.put_dataset(data))
        with pytest.raises(InputError, match=cause):
            StudyRequest(recipe, counts).run(store, Monitor())
        assert not store.has(recipe.backbone)
    with pytest.raises(InputError, match="already has beam=1"):
        replace(asked, arms=(Arm.of(beam=1),))
