"""A metric whose scores were given, by people or by another tool. A system's score is their mean."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Self

import numpy as np

from bitext.outputs import Ratings
from lems_analysis.metrics.metric import Metric

# Scores that say more of quality than overlap with a reference does, the most trusted first.
_TRUSTED = [
    r"mqm|human|rating|adequacy|(?<![a-z])(da|esa)(?![a-z])",
    r"comet|bleurt|metric.?x|kiwi|bert.?score|(?<![a-z])qe(?![a-z])",
    r"judge",
    r"exact.?match|accuracy|(?<![a-z])acc(?![a-z])",
]
_OVERLAP = re.compile(r"bleu(?!rt)|chr.?f|rouge|meteor|(?<![a-z])ter(?![a-z])", re.IGNORECASE)


@dataclass(frozen=True, kw_only=True, eq=False)
class Rating(Metric):
    values: Callable[[str], np.ndarray | None]  # a system's, for every row, with NaN for a gap
    shared: bool = False  # it is one column, which cannot tell two systems apart

    @classmethod
    def of(cls, key: str, name: str, ratings: Ratings) -> Self:
        values = {system: np.array(numbers, float) for system, numbers in ratings.values.items()}
        known = np.concatenate([each[np.isfinite(each)] for each in values.values()] or [[]])
        low, high = (float(known.min()), float(known.max())) if len(known) else (0.0, 0.0)
        size = np.quantile(np.abs(known), 0.9) if len(known) else 0
        return cls(
            key=key,
            name=name,
            about=f"The mean of the scores that were given as {name}.",
            lower_is_better=ratings.lower_is_better,
            right_or_wrong=low < high and low == 0 and bool(np.isin(known, (low, high)).all()),
            overlap=bool(_OVERLAP.search(name)),
            bounds=(low, high),
            decimals=1 if size >= 20 else 2 if size >= 2 else 3,  # COMET lies between 0 and 1
            values=values.get,
            shared=ratings.shared,
        )

    @property
    def trust(self) -> int:
        """Higher for people's ratings than for a learnt metric's. 0 where its name does not tell."""
        fits = [bool(re.search(pattern, self.name, re.IGNORECASE)) for pattern in _TRUSTED]
        # `wmt22-comet-da` is a learnt metric, so the last pattern that fits decides.
        return next((place for place, fit in enumerate(reversed(fits), start=1) if fit), 0)

    @property
    def is_accuracy(self) -> bool:
        return self.trust == 1

    def score(self, totals: np.ndarray) -> np.ndarray:
        return totals[..., 0] / np.maximum(totals[..., 1], 1)

    def counts_of(
        self, system: str, rows: np.ndarray, counted: Mapping[str, np.ndarray]
    ) -> np.ndarray | None:
        if (values := self.values(system)) is None:
            return None
        return np.column_stack([np.nan_to_num(values[rows]), np.isfinite(values[rows])])
