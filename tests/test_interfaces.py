"""What is relied on in every Router, Executor and Evaluation. Backbones have a suite of their own."""

from dataclasses import replace

import grimp
import numpy as np
import pytest
from sklearn.metrics import adjusted_rand_score

from bitext import Corpus
from bitext.datasets import load_facts
from fitting import Monitor
from lems_analysis.analysis import Analysis
from lems_app.experiments.inspection import inspect, open_evaluation
from lems_app.experiments.new_test_set import EvaluationRequest
from lems_app.store import Store
from lems_core import LEMSConfig
from lems_core.config import MIXTURES
from lems_core.geo import executor_for
from lems_core.learnt_router import fit_router
from lems_core.partition import Partition, fit_partition, grouped_partition
from tests.tiny import tiny_dataset, tiny_request

ISLAND = np.arange(120) % 2
LATENT = 9 * np.eye(6)[ISLAND] + np.random.default_rng(0).normal(size=(120, 6))


def partition_by(kind):
    if kind == "column":
        pairs = Corpus([""] * 120, [""] * 120, {"island": [*map(str, ISLAND)]})
        return grouped_partition(LATENT, pairs, LEMSConfig(route_by="island"))
    if kind == "learnt":
        start = fit_partition(LATENT, LEMSConfig())
        return replace(start, router=fit_router(LATENT, start.responsibilities, 1 - start.responsibilities))
    return fit_partition(LATENT, LEMSConfig(variant=kind) if kind == "random" else LEMSConfig(mixture=kind))


@pytest.mark.parametrize("kind", [*MIXTURES, "random", "learnt", "column"])
def test_a_router_gives_each_sentence_its_own_probabilities_and_keeps_them_when_stored(kind, tmp_path):
    partition, hashes = partition_by(kind), np.arange(120) * 7
    found = np.exp(partition.router.log_probabilities(LATENT, hashes))
    assert found.shape == (120, len(partition.sizes)) and np.allclose(found.sum(axis=1), 1)
    partition.save(tmp_path)
    alone = Partition.load(tmp_path).router.log_probabilities(LATENT[5:6], hashes[5:6])
    np.testing.assert_allclose(np.exp(alone), found[5:6], atol=1e-9)
    assert (adjusted_rand_score(ISLAND, found.argmax(axis=1)) > 0.3) == (kind != "random")


@pytest.mark.parametrize("name", ["demo-geography", None])
def test_an_executor_gives_an_answer_or_a_reason_for_any_text(name):
    executor = executor_for(name and load_facts(name))
    again = executor_for(executor.facts)
    assert bool(executor) == bool(again) == bool(executor.names()) == bool(name)
    for form in ["answer(A,state(A))", "answer(A,", "", "\0 é"]:
        result = executor.execute(form)
        assert (result.answer is None) != (result.error is None)
        assert executor.agree(form, form) == (result.error is None)
        assert again.execute(form) == result


@pytest.fixture(scope="module", params=["run", "new test set", "other systems"])
def evaluation(request, tmp_path_factory):
    store, test = Store(tmp_path_factory.mktemp("evaluations"), shipped=None), tiny_dataset().test
    if request.param == "other systems":
        return inspect(
            test.sources, {"copy": test.sources, "right": test.targets}, [test.targets], store=store
        ).evaluation
    manifest = tiny_request(store).run(store, Monitor())
    if request.param == "new test set":
        manifest = EvaluationRequest.of(store, manifest, test, "test", "kept", "cpu").run(store, Monitor())
    return open_evaluation(store, manifest).evaluation


def test_an_evaluation_has_a_vector_for_each_sentence_and_counts_for_each_output(evaluation):
    table = evaluation.table
    assert {"split", "source", "reference"} <= set(table) and ("filter" in table) == (evaluation.filters > 0)
    assert {len(vectors) for vectors in evaluation.spaces.values()} == {len(table)}
    for system, outputs in evaluation.systems.items():
        assert set(np.flatnonzero(table["split"] != "train")) <= set(outputs.rows)
        assert len(outputs.statistics[evaluation.scorer.main]) == len(outputs.texts) == len(outputs.rows)
        decoded = Analysis(evaluation).sentences(system).dropna(subset="output")
        assert decoded["correct"].tolist() == (decoded["output"] == decoded["reference"]).tolist()


def test_no_two_modules_import_each_other():
    packages = ["bitext", "fitting", "lems_analysis", "lems_core", "traam_core", "lems_app"]
    graph = grimp.build_graph(*packages, cache_dir=None)
    imports = {
        (one, other) for one in graph.modules for other in graph.find_modules_directly_imported_by(one)
    }
    assert sorted(imports & {(other, one) for one, other in imports}) == []
