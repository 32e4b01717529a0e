"""Systems side by side, on the tested sentences that both have a score for."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import Self

import numpy as np

from bitext.typography import normalise_typography
from lems_analysis.evaluation import Evaluation
from lems_analysis.metrics import Metric, Texts
from lems_analysis.statistics import Estimate, by_unit, difference, sentence_values, with_least_p

_LEFT_WITHOUT_TYPOGRAPHY = 0.6  # of a gap


@dataclass(frozen=True, kw_only=True)
class ScorePair:
    """The interval covers the choice of sentences, and not the luck of training."""

    metric: str
    sentences: int
    a: float
    b: float
    gain: Estimate  # B's score less A's
    favours: int  # 1 for B, -1 for A, and 0 for a tie

    @property
    def outcome(self) -> str:
        """For B."""
        return {1: "better", 0: "tie", -1: "worse"}[self.favours]

    def is_mostly_typography(self, without: "ScorePair") -> bool:
        """Whether it is a clear gap, of which little remains `without` typography."""
        return bool(self.favours) and without.gain.value / self.gain.value < _LEFT_WITHOUT_TYPOGRAPHY


@dataclass(frozen=True, kw_only=True)
class Rank:
    """A system's place by one metric."""

    system: str
    score: float
    ties: list[str]  # the systems that it cannot be told from
    places: tuple[int, int]  # the best and the worst that those ties allow


@dataclass(frozen=True)
class _Side:
    """One system, on the sentences that are compared."""

    sources: np.ndarray  # a number for each, which its copies share
    counts: np.ndarray
    score: float
    values: np.ndarray  # the jackknife's, for each unit

    @classmethod
    def of(cls, evaluation: Evaluation, metric: Metric, rows: np.ndarray, counts: np.ndarray) -> Self:
        units = None if evaluation.units is None else evaluation.units[rows]
        values = sentence_values(by_unit(counts, units), metric.score)
        return cls(evaluation.source_numbers[rows], counts, float(metric.score(counts.sum(axis=0))), values)


def compare(
    evaluation: Evaluation,
    metric: Metric,
    a: str,
    b: str,
    chosen: np.ndarray | None = None,
    comparisons: int = 1,
) -> ScorePair | None:
    """On the `chosen` sentences, or else all that are tested. None if no sentence has both scores."""
    (rows_a, counts_a), (rows_b, counts_b) = (evaluation.counts(system, metric) for system in (a, b))
    rows, in_a, in_b = np.intersect1d(rows_a, rows_b, assume_unique=True, return_indices=True)
    if not (kept := (evaluation.tested if chosen is None else chosen)[rows]).any():
        return None
    return _pair(evaluation, metric, rows[kept], counts_a[in_a[kept]], counts_b[in_b[kept]], comparisons)


def compare_without_typography(
    evaluation: Evaluation, metric: Metric, a: str, b: str, chosen: np.ndarray | None = None
) -> ScorePair | None:
    """With case, quotes, dashes and spacing made alike. None where the metric does not look at them."""
    if not evaluation.scorer.prose or metric not in evaluation.scorer.metrics:
        return None
    rows = np.intersect1d(evaluation.counts(a, metric)[0], evaluation.counts(b, metric)[0])
    if not len(rows := rows[(evaluation.tested if chosen is None else chosen)[rows]]):
        return None

    def alike(texts: Sequence[str | None]) -> list:
        return [text and normalise_typography(text) for text in texts]

    given = evaluation.texts(rows, [])
    references = [*map(alike, given.references)]
    first, second = (
        evaluation.scorer.statistics(
            Texts(given.sources, alike(evaluation.outputs(system, rows)), references), [metric]
        )[metric.key]
        for system in (a, b)
    )
    return _pair(evaluation, metric, rows, first, second, 1)


def rank_systems(evaluation: Evaluation, metric: Metric) -> list[Rank]:
    """Those that have scores, best first. The tests are corrected for the number of pairs of systems."""
    common = evaluation.scored_for_all(metric)
    sides = {
        system: _Side.of(evaluation, metric, rows[common[rows]], counts[common[rows]])
        for system in evaluation.own_systems
        for rows, counts in [evaluation.counts(system, metric)]
        if common[rows].any()
    }
    scores, pairs = {system: side.score for system, side in sides.items()}, list(combinations(sides, 2))
    signs = {
        (a, b): metric.direction * _difference(metric, sides[a], sides[b], len(pairs)).sign for a, b in pairs
    }
    signs |= {(b, a): -sign for (a, b), sign in signs.items()}
    ranks = []
    for system in sorted(scores, key=lambda system: -metric.direction * scores[system]):
        others = {other: signs[system, other] for other in scores if other != system}
        ties, best = [other for other in others if not others[other]], 1 + [*others.values()].count(-1)
        ranks.append(Rank(system=system, score=scores[system], ties=ties, places=(best, best + len(ties))))
    return ranks


def _pair(
    evaluation: Evaluation, metric: Metric, rows: np.ndarray, a: np.ndarray, b: np.ndarray, comparisons: int
) -> ScorePair:
    first, second = (_Side.of(evaluation, metric, rows, counts) for counts in (a, b))
    gain = _difference(metric, second, first, comparisons)
    return ScorePair(
        metric=metric.key,
        sentences=len(rows),
        a=first.score,
        b=second.score,
        gain=gain,
        favours=metric.direction * gain.sign,
    )


def _difference(metric: Metric, first: _Side, second: _Side, comparisons: int) -> Estimate:
    low, high = metric.bounds
    gain = difference(first.values, second.values, comparisons, bound=high - low)
    differing = np.count_nonzero(np.bincount(first.sources[(first.counts != second.counts).any(axis=1)]))
    return with_least_p(gain, int(differing), comparisons, bound=high - low)
