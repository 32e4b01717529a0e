"""Held-out sentences decoded by every filter, which shows whether filters differ and have specialised."""

from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np

from bitext.splits import sample_rows
from fitting import Monitor, Progress
from fitting.records import load_record, save_record
from lems_app.experiments.results import Clustering
from lems_app.experiments.stages import Recipe
from lems_app.store import Store, stage_id

MATRIX_SAMPLE = 300


@dataclass(frozen=True, kw_only=True)
class FilterMatrix:
    counts: np.ndarray  # of the main metric, (filters, sentences, counts)
    routed: np.ndarray  # each sentence's own filter
    differs: np.ndarray  # whether its outputs are not all the same

    @classmethod
    def load(cls, stage: Path) -> Self:
        return load_record(stage / "crossing.safetensors", _KINDS)


_KINDS = {"Crossing": FilterMatrix}  # this and the names of its stage and file are format 1's


def matrix_stage(recipe: Recipe) -> str:
    return stage_id("crossing", scores=recipe.scores, sample=MATRIX_SAMPLE)


def build_matrix(recipe: Recipe, store: Store, monitor: Monitor) -> None:
    """The recipe's filters must be built."""
    store.build(
        matrix_stage(recipe),
        lambda out, work: save_record(
            _decode_with_each(recipe, store, monitor), out / "crossing.safetensors", _KINDS
        ),
    )


def _decode_with_each(recipe: Recipe, store: Store, monitor: Monitor) -> FilterMatrix:
    held_out = store.dataset(recipe.data).last_split
    rows = sample_rows(len(held_out), MATRIX_SAMPLE)
    fitted, outputs = recipe.steps(store, monitor).fitted, []
    for index in range(len(fitted.filters)):
        monitor.report(Progress(task="Comparing filters", done=index, total=len(fitted.filters)))
        outputs.append(fitted.scored(held_out, rows, np.full(len(held_out), index)))
    return FilterMatrix(
        counts=np.stack([found.statistics[fitted.scorer.main] for found in outputs]),
        routed=Clustering.load(store.path(recipe.partition)).labels[-len(held_out) :][rows],
        differs=np.array(
            [len(set(texts)) > 1 for texts in zip(*(found.texts for found in outputs), strict=True)]
        ),
    )
