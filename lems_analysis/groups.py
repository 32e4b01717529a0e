"""The slices that anyone would look at, whether or not they stand out: by each column, and by length."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from bitext.wording import counted
from lems_analysis.candidates import LEAST
from lems_analysis.evaluation import USER_COLUMN, Evaluation
from lems_analysis.query import comparing
from lems_analysis.statistics import Mean, mean_of

_MOST_VALUES = 12  # of one column


@dataclass(frozen=True, kw_only=True)
class Group:
    by: str
    label: str
    query: str
    sentences: int
    mean: Mean


def group_means(
    evaluation: Evaluation, values: np.ndarray, bounds: tuple[float, float], without: str
) -> list[Group]:
    """Of `values`, which lie within `bounds`. The first is of all sentences. `without` makes no groups."""
    known, units = np.isfinite(values), evaluation.units

    def mean(rows: np.ndarray) -> Mean:
        # A few sentences that are all right show no spread, though the next might be wrong.
        spread = 0.0 if np.ptp(values[rows]) else float(values[known].var())
        found = mean_of(values[rows], None if units is None else units[rows], spread)
        return replace(found, interval=(max(found.interval[0], bounds[0]), min(found.interval[1], bounds[1])))

    return [
        Group(by=by, label=label, query=query, sentences=int(rows.sum()), mean=mean(rows))
        for by, label, query, mask in _groups(evaluation)
        if (rows := mask & known).sum() >= (LEAST if by else 2) and by != without
    ]


def _groups(evaluation: Evaluation) -> Iterator[tuple[str, str, str, np.ndarray]]:
    table, tested, lengths = evaluation.table, evaluation.tested, evaluation.lengths
    yield "", "All sentences", "", tested
    for column in filter(table.__contains__, [*evaluation.describing_columns, "filter"]):
        codes, values = pd.factorize(table[column].astype("string").where(tested), sort=True)
        for at, value in enumerate(values if 1 < len(values) <= _MOST_VALUES else []):
            yield (
                column.removeprefix(USER_COLUMN),
                value or "empty",
                comparing(column, "=", value),
                codes == at,
            )
    if not tested.any():
        return
    tops = np.unique(np.quantile(lengths[tested], [0.2, 0.4, 0.6, 0.8, 1], method="lower"))
    for low, high in zip([lengths[tested].min(), *tops + 1], tops if len(tops) > 1 else [], strict=False):
        label = counted(high, evaluation.length_unit)
        mask = (lengths >= low) & (lengths <= high)
        yield "length", f"{low} to {label}" if low < high else label, f"length>={low} length<={high}", mask
