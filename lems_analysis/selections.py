"""What can be said of sentences that a user chose: their score against the rest, and what chose them."""

from dataclasses import dataclass
from functools import reduce
from operator import sub

import numpy as np

from bitext import InputError
from bitext.outputs import DOCUMENT
from lems_analysis.evaluation import Evaluation
from lems_analysis.query import matching, parse
from lems_analysis.statistics import gap_between, sentence_values
from lems_analysis.view import SystemView
from lems_analysis.weak_slices import Finding

LEAST_FOR_INTERVAL = 10
_TRIES = 10  # selections that an interval allows for, for each of its size that would fit side by side


@dataclass(frozen=True, kw_only=True)
class Contrast:
    """A score on some sentences and on the others."""

    sentences: int
    inside: float
    outside: float | None  # None when there are no others
    margin: float | None  # of the gap's corrected 95% interval; None if untested, or a side is too small


def contrast(view: SystemView, chosen: np.ndarray, among: np.ndarray, test: bool = False) -> Contrast | None:
    """Of the scored sentences `among` the tested or the training ones. None if none of those is chosen.

    In a view with `against`, each score is the gap to that system, on the sentences that both have.
    """
    evaluation, metric = view.evaluation, view.metric
    scored = [evaluation.counts(system, metric) for system in filter(None, [view.system, view.against])]
    rows = reduce(np.intersect1d, (own for own, _ in scored), np.flatnonzero(among))
    counts = [each[np.searchsorted(own, rows)] for own, each in scored]
    picked, margin = chosen[rows], None

    def score(side: np.ndarray) -> float:
        return reduce(sub, (float(metric.score(each[side].sum(axis=0))) for each in counts))

    if not picked.any():
        return None
    if test and (smaller := min(picked.sum(), (~picked).sum())) >= LEAST_FOR_INTERVAL:
        values = np.zeros(len(rows))
        for side in (picked, ~picked):
            values[side] = reduce(sub, (sentence_values(each[side], metric.score) for each in counts))
        units = None if evaluation.units is None else evaluation.units[rows]
        # Someone who explores tries many selections, and more of the small ones.
        gap = gap_between(values, picked, units, comparisons=_TRIES * len(picked) / smaller)
        margin = min(gap.interval[1] - gap.value, len(counts) * (metric.bounds[1] - metric.bounds[0]))
    inside, outside = score(picked), None if picked.all() else score(~picked)
    return Contrast(sentences=int(picked.sum()), inside=inside, outside=outside, margin=margin)


def shown_scores(view: SystemView) -> np.ndarray:
    """Each sentence's score by `Analysis.graded`, in every split, or NaN."""
    graded = view.analysis.graded(view.metric)
    return view.analysis.keep(
        lambda: view.evaluation.values(view.system, graded), "shown", view.system, graded.key
    )


def worst_first(view: SystemView, chosen: np.ndarray) -> np.ndarray:
    """The chosen rows: the tested ones, then the others, each from the worst score up.

    In a view with `against`, those on which the two systems differ most come first.
    """
    if view.against:
        rows = np.flatnonzero(chosen)
        return rows[np.argsort(-np.abs(view.values[rows]), kind="stable")]
    rows, direction = np.flatnonzero(chosen), view.metric.direction
    scores = [shown_scores(view), view.evaluation.values(view.system, view.measure)]
    return rows[np.lexsort([*(direction * each[rows] for each in scores), ~view.evaluation.tested[rows]])]


def finding_of(view: SystemView, chosen: np.ndarray) -> Finding | None:
    """The slice whose tested sentences are just those chosen."""
    rows, found = np.flatnonzero(chosen & np.isfinite(view.values)), view.findings
    return next((each for each in (*found.slices, *found.test_set) if np.array_equal(each.rows, rows)), None)


def source_columns(view: SystemView) -> list[str]:
    """The columns that say nothing of outputs or references."""
    ours = ["split", "source", "filter", "confidence", DOCUMENT]
    describing = [name for name in view.evaluation.describing_columns if name != view.metric.key]
    return [*(name for name in ours if name in view.evaluation.table), *describing]


def rests_on_scores(view: SystemView, query: str, found: np.ndarray) -> bool:
    """Whether a query needs scores, outputs or references to find what it found. A list of rows may."""
    if any((term.name or "").lower() == "row" and term.sign == "=" for each in parse(query) for term in each):
        return True
    blind = view.sentences[source_columns(view)].assign(reference="", output="")
    try:
        return bool((matching(query, view.evaluation, blind) != found)[~view.evaluation.trained].any())
    except InputError:
        return True


def neighbours(evaluation: Evaluation, row: int, count: int) -> list[tuple[int, float]]:
    nearest = evaluation.neighbourhood.nearest(evaluation.vectors[row], count + 1)
    return [found for found in nearest if found[0] != row][:count]
