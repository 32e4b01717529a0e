"""Held-out sentences decoded by every filter, which shows whether filters differ and have specialised."""

from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np

from fitting import Monitor, Progress
from lems_app.experiments.results import Clustering
from lems_app.experiments.stages import Recipe
from lems_app.store import Store, stage_id
from lems_core.latent import sample_rows
from lems_core.records import load_record, save_record

CROSSING_SAMPLE = 300


@dataclass(frozen=True, kw_only=True)
class Crossing:
    counts: np.ndarray  # of the main metric, (filters, sentences, counts)
    routed: np.ndarray  # each sentence's own filter
    differs: np.ndarray  # whether its outputs are not all the same

    @classmethod
    def load(cls, stage: Path) -> Self:
        return load_record(stage / "crossing.safetensors", [cls])


def crossing_stage(recipe: Recipe) -> str:
    return stage_id("crossing", scores=recipe.scores, sample=CROSSING_SAMPLE)


def build_crossing(recipe: Recipe, store: Store, monitor: Monitor) -> None:
    """The recipe's filters must be built."""
    store.build(
        crossing_stage(recipe),
        lambda out, work: save_record(_cross(recipe, store, monitor), out / "crossing.safetensors"),
    )


def _cross(recipe: Recipe, store: Store, monitor: Monitor) -> Crossing:
    *_, held_out = store.dataset(recipe.data).splits.values()
    rows = sample_rows(len(held_out), CROSSING_SAMPLE)
    pairs, fitted = held_out.take(rows.tolist()), recipe.model(store).fitted
    tokens = [fitted.backbone.source_tokens(source) for source in pairs.sources]
    outputs = []
    for index in range(len(fitted.filters)):
        monitor.report(Progress(task="Comparing filters", done=index, total=len(fitted.filters)))
        outputs.append([found.output for found in fitted.predictions(pairs.sources, tokens, index)])
    scorer = fitted.scorer
    return Crossing(
        counts=np.stack([scorer.statistics(texts, pairs.targets)[scorer.main] for texts in outputs]),
        routed=Clustering.load(store.path(recipe.partition)).labels[-len(held_out) :][rows],
        differs=np.array([len(set(texts)) > 1 for texts in zip(*outputs, strict=True)]),
    )
