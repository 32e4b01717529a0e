"""Whether a difference in corpus scores would hold on other sentences and with other seeds.

A corpus score, BLEU included, is a function of counts that add up over sentences. The jackknife turns it
into one value for each sentence, and seeds by sentences are then a crossed random-effects table, as in
the Dorfman-Berbaum-Metz analysis of readers by cases. Nothing is resampled, so nothing depends on a seed.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import scipy

ALPHA = 0.05
POWER = 0.8  # the chance of finding the smallest effect that is said to be detectable
_FEWEST_UNITS = 3
_LEAST_P = 1e-12
_ROUNDING = 1e-9  # differences below this are arithmetic, not models

Score = Callable[[np.ndarray], np.ndarray]  # summed counts (..., counts) -> scores (...)


@dataclass(frozen=True, kw_only=True)
class Estimate:
    """A value with its 95% interval, and the two-sided p-value of its being zero."""

    value: float
    interval: tuple[float, float]
    p_value: float

    @property
    def sign(self) -> int:
        """1 or -1 if the interval lies on one side of zero, otherwise 0."""
        return int(math.copysign(1, self.value)) if self.p_value < ALPHA else 0


@dataclass(frozen=True, kw_only=True)
class Mean:
    value: float
    interval: tuple[float, float]  # 95%

    def __neg__(self) -> "Mean":
        return Mean(value=-self.value, interval=(-self.interval[1], -self.interval[0]))


def sidak_level(comparisons: int) -> float:
    """The error level for each of several comparisons, so that together they have ALPHA."""
    return 1 - (1 - ALPHA) ** (1 / comparisons)


def sentence_values(counts: np.ndarray, score: Score) -> np.ndarray:
    """Each sentence's jackknife value, from counts (..., sentences, counts). Their mean is the score."""
    sentences = counts.shape[-2]
    total = counts.sum(axis=-2, keepdims=True, dtype=np.float64)
    if sentences == 1:
        return score(total)
    without = score(total - counts)  # (..., sentences)
    return score(total) + (sentences - 1) * (without.mean(axis=-1, keepdims=True) - without)


def by_unit(counts: np.ndarray, units: np.ndarray | None) -> np.ndarray:
    """Counts summed within units, such as documents, which then take the sentences' place in a test."""
    if units is None or len(found := np.unique(units)) < 2:
        return counts
    sums = np.zeros((len(found), counts.shape[1]), counts.dtype)
    np.add.at(sums, np.searchsorted(found, units), counts)
    return sums


def difference(first: np.ndarray, second: np.ndarray, comparisons: int = 1, bound: float = 100.0) -> Estimate:
    """How far `first` scores above `second`, given their `sentence_values`.

    Both are (seeds, sentences), paired both ways, or (sentences,) for two single models. The interval and
    p-value are corrected for being one of `comparisons`. No gap can be larger than `bound`.
    """
    return _mean_of_table(np.atleast_2d(first - second), comparisons, bound)


def with_least_p(estimate: Estimate, differing: int, comparisons: int, bound: float) -> Estimate:
    """A tie, if so few sentences differ that all could lean one way by chance, as the sign test has it.

    A t test is too sure of them: two of two, or four of a thousand, would make a winner.
    """
    alone = min(2.0 ** (1 - differing), 0.5)
    p_value = 1 - (1 - alone) ** comparisons
    if not estimate.sign or p_value < ALPHA:
        return estimate
    # The interval that goes with this p-value, by the normal distribution.
    level, value = sidak_level(comparisons), estimate.value
    margin = abs(value) * float(scipy.special.ndtri(level / 2) / scipy.special.ndtri(alone / 2))
    interval = max(value - margin, -bound), min(value + margin, bound)
    return Estimate(value=value, interval=interval, p_value=p_value)


def correlation(predictor: np.ndarray, values: np.ndarray) -> Estimate | None:
    """Pearson's r, within seeds, of a predictor (seeds, models) with `sentence_values` (seeds, models, n).

    Centring each seed keeps a lucky backbone from passing for an effect of the predictor. Given both spreads,
    r is a weighted sum of scores, so it is tested like a difference. None if there is too little to compare.
    """
    seeds, models = predictor.shape
    if seeds * (models - 1) < 2:
        return None
    predictor = predictor - predictor.mean(axis=1, keepdims=True)
    values = values - values.mean(axis=1, keepdims=True)
    spreads = np.linalg.norm(predictor), np.linalg.norm(values.mean(axis=2))
    if min(spreads) < _ROUNDING:
        return None
    weights = seeds * predictor / math.prod(spreads)
    return _mean_of_table(np.einsum("sm,smn->sn", weights, values), 1, bound=1.0)


def mean_of(values: np.ndarray, documents: np.ndarray | None, least_variance: float = 0.0) -> Mean:
    """`documents` numbers each value's. Sentences of one document rise and fall together."""
    variance, units = _variance(values, documents)
    return _around(values.mean(), max(variance, least_variance / len(values)), units)


def gap_between(
    values: np.ndarray, inside: np.ndarray, documents: np.ndarray | None, comparisons: float = 1
) -> Mean:
    """Welch's interval, with the smaller side's degrees of freedom, and documents as the units if given."""
    sides = [inside, ~inside]
    # A few sentences that are all right show no spread, though the next might be wrong.
    variance = sum(max(_variance(values[side], None)[0], values.var(ddof=1) / side.sum()) for side in sides)
    units = min(side.sum() for side in sides)
    if documents is not None and (count := len(np.unique(documents))) > 1:
        weights = np.where(inside, 1 / inside.sum(), -1 / (~inside).sum())
        residuals = values - np.where(inside, values[inside].mean(), values[~inside].mean())
        sizes = [np.bincount(documents[side]) for side in sides]
        effective = min(size.sum() ** 2 / np.square(size).sum() for size in sizes)  # Kish's number
        if effective >= _FEWEST_UNITS:
            clustered = np.square(np.bincount(documents, weights * residuals)).sum()
            variance, units = max(variance, clustered * effective / (effective - 1)), effective
        else:  # so few cannot show how documents differ, so all of them are asked
            variance += _between(residuals, documents) * np.square(np.bincount(documents, weights)).sum()
            units = min(units, count)
    return _around(values[inside].mean() - values[~inside].mean(), variance, units, ALPHA / comparisons)


def _between(values: np.ndarray, documents: np.ndarray) -> float:
    """The variance of documents' own effects: the mean product of two values from one document."""
    sizes, sums = np.bincount(documents), np.bincount(documents, values)
    return max((np.square(sums).sum() - np.square(values).sum()) / max(sizes @ (sizes - 1), 1), 0.0)


def _variance(values: np.ndarray, documents: np.ndarray | None) -> tuple[float, float]:
    """Of the mean, and the number of independent units behind it."""
    alone = values.var(ddof=1) / len(values) if len(values) > 1 else 0.0
    if documents is None or len(np.unique(documents)) == 1:
        return alone, len(values)
    units = len(values) ** 2 / np.square(np.bincount(documents)).sum()
    sums = np.bincount(documents, values - values.mean())
    return max(alone, np.square(sums).sum() / len(values) ** 2 * units / max(units - 1, 1)), units


def _around(value: float, variance: float, units: float, level: float = ALPHA) -> Mean:
    margin = scipy.special.stdtrit(max(units - 1, 1), 1 - level / 2) * np.sqrt(variance)
    return Mean(value=float(value), interval=(float(value - margin), float(value + margin)))


def _mean_of_table(table: np.ndarray, comparisons: int, bound: float) -> Estimate:
    """The mean of a table (seeds, sentences), which cannot lie outside ±`bound`."""
    mean = float(table.mean())
    mean = 0.0 if abs(mean) < _ROUNDING else min(max(mean, -bound), bound)
    if table.shape[1] < 2:
        return Estimate(value=mean, interval=(-bound, bound), p_value=1.0)
    margin_at = _margins(table)
    margin = margin_at(sidak_level(comparisons))
    # The p-value is the level at which the interval just reaches zero, so the two always agree.
    if not mean:
        alone = 1.0
    elif margin_at(_LEAST_P) <= abs(mean):
        alone = _LEAST_P
    elif len(table) == 1:  # Student's t
        alone = float(
            2 * scipy.special.stdtr(table.size - 1, -abs(mean) * math.sqrt(table.size) / table.std(ddof=1))
        )
    else:
        alone = math.exp(
            scipy.optimize.brentq(lambda log: margin_at(math.exp(log)) - abs(mean), math.log(_LEAST_P), 0)
        )
    return Estimate(
        value=mean,
        interval=(max(mean - margin, -bound), min(mean + margin, bound)),
        p_value=1 - (1 - alone) ** comparisons,
    )


def _margins(table: np.ndarray) -> Callable[[float], float]:
    """The half-width of the interval around the table's mean, as a function of the error level."""
    seeds, sentences = table.shape
    of_seeds, of_sentences = table.mean(axis=1), table.mean(axis=0)
    between_sentences = float(of_sentences.var(ddof=1)) / sentences
    between_seeds = float(of_seeds.var(ddof=1)) / seeds if seeds > 1 else 0.0
    residuals = table - of_seeds[:, None] - of_sentences + table.mean()
    # The noise of one seed on one sentence is in both variances, and must be counted once.
    in_both = float((residuals**2).sum()) / (max(seeds - 1, 1) * (sentences - 1) * table.size)
    sentences_only = max(between_sentences - in_both, 0.0)

    def margin_at(level: float) -> float:
        few, many = np.abs(scipy.special.stdtrit([max(seeds - 1, 1), sentences - 1], level / 2))
        # A few seeds can agree by chance, often exactly, so the sentences' own margin is a floor.
        floor = many * math.sqrt(between_sentences)
        if not between_seeds:
            return float(floor)
        # Cochran and Cox's weighted t. Satterthwaite's finds too many differences with three seeds.
        both = (few * between_seeds + many * sentences_only) / math.sqrt(between_seeds + sentences_only)
        return float(max(floor, both))

    return margin_at
