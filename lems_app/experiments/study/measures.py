"""What a study measures on the first seed's models themselves: their cost, and why filters may not help."""

import time
from functools import partial
from timeit import timeit
from typing import TYPE_CHECKING, Any

import numpy as np

from bitext import Corpus
from bitext.splits import evenly, sample, sample_rows
from fitting.monitor import SILENT
from lems_analysis.scores import corpus_scores
from lems_app.experiments.results import Clustering
from lems_app.experiments.stages import Recipe
from lems_app.experiments.study.design import Cell
from lems_app.experiments.study.report import Cost, Diagnosis, Report
from lems_app.store import Store

if TYPE_CHECKING:
    from lems_core.fitted import Fitted

_SECONDS_FOR_A_MODEL, _FEWEST_TIMED, _MOST_TIMED = 1.0, 16, 1_000
_LOSS_SAMPLE, _WORD_SAMPLE = 200, 10_000


def measured(store: Store, recipes: dict[Cell, Recipe], report: Report) -> dict[str, Any]:
    """Fields of the report. They need the weights, which an imported study may lack."""
    from fitting.devices import using_threads
    from lems_core.fitted import Fitted

    if not all(
        store.has(stage) for recipe in recipes.values() for stage in (recipe.backbone, recipe.filters)
    ):
        return {}
    single = recipes[Cell("single", 1)]
    if not single.config.backbone.small and single.device != "cpu":
        return {}  # Reopening each on one core could take longer than the study.
    dataset = store.dataset(single.data)
    held_out = dataset.last_split

    def opened(recipe: Recipe) -> Fitted:
        folders = [store.path(stage) for stage in (recipe.backbone, recipe.partition, recipe.filters)]
        if recipe.config.remembers:  # A study does not keep its memories, which are large.
            folders.append(recipe.build("memory", store, SILENT))
        return Fitted.load(folders, recipe.config, dataset.train, "cpu")

    with using_threads(1):
        fitted = opened(single)
        pace = _cost(fitted, evenly(held_out.sources, _FEWEST_TIMED)).milliseconds / 1_000
        timed = evenly(
            held_out.sources, int(np.clip(_SECONDS_FOR_A_MODEL / pace, _FEWEST_TIMED, _MOST_TIMED))
        )
        distinct = {recipe.outputs: recipe for recipe in recipes.values()}
        costs = {stage: _cost(opened(recipe), timed) for stage, recipe in distinct.items()}
        losses = [_loss(fitted, pairs) for pairs in (dataset.train, held_out)]
        rows = sample_rows(len(dataset.train), single.config.backbone.training_sample)
        training_scores = corpus_scores(fitted.scored(dataset.train, rows).statistics)
    best = report.best()
    labels = (
        Clustering.load(store.path(recipes[Cell("lems", best.filters)].partition)).labels if best else None
    )
    return {
        "costs": [costs[recipe.outputs] for recipe in recipes.values()],
        "diagnosis": Diagnosis(
            training_loss=losses[0],
            held_out_loss=losses[1],
            training_score=training_scores[report.metric],
            target_information=0.0 if labels is None else target_information(dataset.train.targets, labels),
        ),
    }


def _cost(fitted: "Fitted", sentences: list[str]) -> Cost:
    # timeit also holds off the garbage collector, whose pause would outlast a small model's decoding.
    seconds = timeit(partial(fitted.predictions, sentences), timer=time.process_time, number=1)
    return Cost(
        milliseconds=1_000 * max(seconds, 1e-6) / len(sentences),
        weights=sum(weights.numel() for one in fitted.filters for weights in one.parameters()),
    )


def _loss(fitted: "Fitted", pairs: Corpus) -> float:
    """Q0's, for each character, since tokens differ between backbones."""
    some, backbone = sample(pairs, _LOSS_SAMPLE), fitted.backbone
    spelt = Corpus([*map(backbone.respell, some.sources)], fitted.scorer.spelt(some.targets))
    return float(backbone.losses([backbone.q0], spelt).sum()) / max(sum(map(len, spelt.targets)), 1)


def target_information(targets: list[str], labels: np.ndarray) -> float:
    """How much a target's word tells of its cluster, from 0 to 100: mutual information above chance."""
    from sklearn.metrics import mutual_info_score

    rows = sample_rows(len(targets), _WORD_SAMPLE)
    split = [targets[row].lower().split() for row in rows]
    words = np.unique([word for target in split for word in target], return_inverse=True)[1]
    real, shuffled = (
        np.repeat(of, [*map(len, split)])
        for of in (labels[rows], np.random.default_rng(0).permutation(labels[rows]))
    )
    chance, most = mutual_info_score(shuffled, words), mutual_info_score(real, real)
    return 100 * max(float(mutual_info_score(real, words) - chance), 0.0) / max(float(most - chance), 1e-9)
