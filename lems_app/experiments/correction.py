"""A new run that follows a user's correction. Only the sentences that it can reach are decoded again."""

from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from bitext.wording import counted
from lems_app.experiments.request import name_for
from lems_app.experiments.results import Clustering, Scored, Spaces
from lems_app.experiments.runs import SCORING_REVISION, Run, RunRequest
from lems_app.store import Manifest
from lems_app.store.manifest import checked_name

if TYPE_CHECKING:
    from lems_core.fitted import Fitted

_CORRECTED = ", corrected"


def corrected_run(run: Run, source: str, target: str, name: str | None = None) -> Manifest:
    """It shares every weight and the memory with `run`, which stays as it is."""
    store, fitted = run.store, run.model.fitted.corrected(source, target)
    recipe = replace(run.recipe, corrections=fitted.corrections, scoring=run.current_scoring)
    run_id = RunRequest(recipe).id
    stem = run.name.partition(_CORRECTED)[0][:60]
    name = checked_name(name_for(store, run_id, name, stem + _CORRECTED))
    stages = {
        role: stage
        for role, stage in run.manifest.stages.items()
        if role in {*run.recipe.stages, "projection"}
    }
    with store.in_use():
        for role in ("scores", "recall"):
            stages[role] = getattr(recipe, role)
            store.build(stages[role], partial(_score_again, run, fitted, run.stored_scores[role]))
        scored = Scored.load(store.path(recipe.scores))
        details = {key: value for key, value in run.manifest.details.items() if key != "group"} | {
            "recipe": recipe.to_json(),
            "metric": scored.metric,
            "metrics": scored.scores,
            "signatures": scored.signatures,
            "scoring_revision": SCORING_REVISION,
            "findings": [
                f"It follows {counted(len(fitted.corrections), 'correction')}. "
                "No sentence is scored with its own correction."
            ],
        }
        return store.save(Manifest(id=run_id, kind="run", name=name, stages=stages, details=details))


def _score_again(run: Run, fitted: "Fitted", before: Scored, out: Path, work: Path) -> None:
    store, stages = run.store, run.manifest.stages
    # The stored vectors are rounded, so a little more than the correction's reach is decoded.
    reached = fitted.corrector.reach(Spaces(store.path(stages["vectors"]))["after"], margin=0.002)[:, -1]
    labels = Clustering.load(store.path(stages["partition"])).labels
    parts = {}
    for split, outputs in before.splits.items():
        pairs, rows = run.dataset.splits[split], run.dataset.split_rows[split]
        texts, places = list(outputs.texts), np.flatnonzero(reached[rows][outputs.rows])
        again = fitted.scored(pairs, outputs.rows[places], labels[rows]).texts if len(places) else []
        for place, text in zip(places, again, strict=True):
            texts[place] = text
        parts[split] = replace(outputs, texts=texts)
    replace(before, splits=parts).again(run.scorer, run.dataset).save(out)
