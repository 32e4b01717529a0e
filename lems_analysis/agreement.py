"""How well clusters agree with a column: a cross table, purity and the adjusted Rand index."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from lems_analysis.query import numbers_in

_MOST_NUMBERS = 12  # a column with more different numbers is cut into ranges
_RANGES = 5


@dataclass(frozen=True, kw_only=True)
class Agreement:
    """Scores are out of 100, over the sentences that have a value."""

    values: list[str]  # the commonest first, or ranges in order
    table: np.ndarray  # (clusters, values)
    purity: float  # the share that have their cluster's commonest value
    baseline: float  # the purity of one cluster that held them all
    ari: float


def agreement(clusters: np.ndarray, cells: pd.Series) -> Agreement | None:
    """`clusters` numbers each sentence's. None if no sentence has a value."""
    codes, values = _categories(cells)
    if not (known := codes >= 0).any():
        return None
    shape = clusters.max() + 1, len(values)
    table = np.bincount(clusters[known] * len(values) + codes[known], minlength=np.prod(shape)).reshape(shape)
    both, ours, theirs, every = (
        (counts * (counts - 1.0)).sum()
        for counts in (table, table.sum(axis=1), table.sum(axis=0), table.sum())
    )
    expected = ours * theirs / max(every, 1)
    room = (ours + theirs) / 2 - expected
    return Agreement(
        values=values,
        table=table,
        purity=100 * table.max(axis=1).sum() / known.sum(),
        baseline=100 * table.sum(axis=0).max() / known.sum(),
        ari=100 * (both - expected) / room if room > 1e-9 * every else 100.0,
    )


def _categories(cells: pd.Series) -> tuple[np.ndarray, list[str]]:
    """Each cell's number among the values, or -1 where it is empty."""
    codes, values = pd.factorize(cells.mask(cells.isin([""])))
    numbers = numbers_in(pd.Series(values))
    if len(values) > _MOST_NUMBERS and np.isfinite(numbers).mean() > 0.9:
        numbers = np.where(np.isfinite(numbers), numbers, np.nan)[codes]
        ranges = pd.Series(numbers).where(codes >= 0)
        tops = np.unique(ranges.quantile(np.linspace(0, 1, _RANGES + 1)[1:], "lower"))
        codes = np.where(ranges.notna(), np.searchsorted(tops, ranges), -1)
        lows = ranges.groupby(codes).min()
        return codes, [f"{lows[at]:.4g} to {top:.4g}" for at, top in enumerate(tops)]
    order = np.argsort(-np.bincount(codes[codes >= 0], minlength=len(values)), kind="stable")
    return np.r_[np.argsort(order), -1][codes], list(map(str, values[order]))
