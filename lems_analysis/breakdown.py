"""Corpus scores for each value of a column, such as a language, and their macro average."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd

from bitext import InputError

MOST_VALUES = 200
MACRO = "Macro average"


@dataclass(frozen=True, kw_only=True)
class Breakdown:
    column: str
    scores: dict[str, dict[str, float]]  # by value, then by metric
    sentences: dict[str, int]

    @classmethod
    def of(cls, column: str, cells: Sequence[str], score: Callable[[np.ndarray], dict[str, float]]) -> Self:
        """`score` gets a mask over the cells. A sentence with an empty cell belongs to no value."""
        stripped = np.array([cell.strip() for cell in cells], object)
        masks = {value: stripped == value for value in _values(cells)}
        scores = {value: found for value, mask in masks.items() if (found := score(mask))}
        return cls(column=column, scores=scores, sentences={v: int(masks[v].sum()) for v in scores})

    @classmethod
    def mean(cls, seeds: Sequence[Self]) -> Self:
        scores = {value: _mean([seed.scores[value] for seed in seeds]) for value in seeds[0].scores}
        return cls(column=seeds[0].column, scores=scores, sentences=seeds[0].sentences)

    @property
    def macro(self) -> dict[str, float]:
        """Every value counts the same, however many sentences it has."""
        return _mean([*self.scores.values()])

    def to_json(self) -> dict[str, Any]:
        return {"by": self.scores, "macro": self.macro}

    def table(self, names: Mapping[str, str]) -> pd.DataFrame:
        """A row for each value, then the macro average. `names` gives each metric's heading."""
        keys = [key for key in names if key in self.macro]
        counts = [*self.sentences.values(), sum(self.sentences.values())]
        rows = [
            [value, count, *(round(scores[key], 2) for key in keys)]
            for (value, scores), count in zip(
                [*self.scores.items(), (MACRO, self.macro)], counts, strict=True
            )
        ]
        return pd.DataFrame(rows, columns=[self.column, "Sentences", *(names[key] for key in keys)])


def breakdown_columns(columns: Mapping[str, Sequence[str]]) -> list[str]:
    """Those that put sentences into a few groups, unlike an id or a score."""
    return [
        name
        for name, cells in columns.items()
        if 2 <= len(_values(cells)) <= min(MOST_VALUES, len(cells) / 2)
    ]


def require_breakdown(columns: Mapping[str, Sequence[str]], column: str) -> None:
    if column not in columns:
        choices = f"Choose from: {', '.join(columns)}." if columns else "They have none."
        raise InputError(f"The scored pairs have no column {column!r} that puts them in groups. {choices}")
    if not 1 <= (count := len(_values(columns[column]))) <= MOST_VALUES:
        raise InputError(f"Scores by a column need 1 to {MOST_VALUES} values, and {column!r} has {count:,}.")


def _values(cells: Sequence[str]) -> list[str]:
    values = {cell.strip() for cell in cells} - {""}
    return sorted(values, key=lambda value: (len(value) if value.isdigit() else np.inf, value))


def _mean(scores: Sequence[Mapping[str, float]]) -> dict[str, float]:
    shared = [key for key in scores[0] if all(key in each for each in scores)]
    return {key: float(np.mean([each[key] for each in scores])) for key in shared}
