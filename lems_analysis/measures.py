"""One number for each sentence, by which slices are found and compared."""

import re
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from bitext import InputError
from bitext.corpus import FURTHER_REFERENCE
from bitext.splits import sample_rows
from lems_analysis.atlas import Atlas
from lems_analysis.evaluation import USER_COLUMN
from lems_analysis.query import numbers_in
from lems_analysis.scores import METRIC_NAMES, score

DOCUMENT = "document"
UNFLAGGED = "unflagged"
_NAMES = METRIC_NAMES | {UNFLAGGED: "Share with no flagged error"}
_SCORE = re.compile(
    r"comet|bleu|chrf|score|mqm|rating|metricx|kiwi|quality|(?<![a-z])(da|esa|qe|ter|human)(?![a-z])", re.I
)


@dataclass(frozen=True, kw_only=True)
class Measure:
    key: str
    name: str
    values: np.ndarray  # for each row; NaN where there is none
    lower_is_better: bool = False
    column: str | None = None  # the user's, that it came from

    @cached_property
    def decimals(self) -> int:
        """As many as its scale needs: COMET lies between 0 and 1."""
        size = np.abs(self.values[np.isfinite(self.values)]).max(initial=0)
        return 1 if not self.column or size >= 20 else 2 if size >= 2 else 3

    def figure(self, value: float, signed: bool = False) -> str:
        return f"{value:{'+' * signed}z.{self.decimals}f}"


def measures_of(atlas: Atlas) -> dict[str, str]:
    """The names of those that a system has, by key, the default first."""
    main = "chrf" if atlas.evaluation.metric == "bleu" else atlas.evaluation.metric
    ours = [key for key in (main, "chrf", "exact") if key in atlas.outputs.statistics]
    return {key: _NAMES[key] for key in [*ours, UNFLAGGED]} | {
        key: key.removeprefix(USER_COLUMN) for key in _columns(atlas)
    }


def measure_of(atlas: Atlas, key: str | None = None) -> Measure:
    """A minus before a column's name says that lower is better, as with counts of errors."""
    known, columns = measures_of(atlas), _columns(atlas)
    wanted = key or next(iter(known))
    lower = wanted.startswith("-") and USER_COLUMN + wanted not in columns
    wanted = wanted[lower:]
    bare = wanted.removeprefix(USER_COLUMN)
    column = columns.get(USER_COLUMN + bare) or next(
        (each for each in columns.values() if each == USER_COLUMN + bare), None
    )
    if column and (lower or wanted not in known or wanted != bare):
        values = numbers_in(atlas.sentences[column])
        return Measure(
            key="-" * lower + USER_COLUMN + bare,
            name=bare,
            values=np.where(np.isfinite(values), values, np.nan),
            lower_is_better=lower,
            column=column,
        )
    if lower or wanted not in known:
        choices = ", ".join(each.removeprefix(USER_COLUMN) for each in known)
        raise InputError(f"{atlas.system} has no measure {key}. It has {choices}.")
    values = np.full(len(atlas), np.nan)
    rows = atlas.outputs.rows
    if wanted == UNFLAGGED:
        values[rows] = 100 * ~np.logical_or.reduce(list(atlas.kinds.values()))[rows]
    else:
        values[rows] = score(wanted, atlas.outputs.statistics[wanted])
        values[~atlas.scored | (atlas.sentences["reference"] == "").to_numpy()] = np.nan
    return Measure(key=wanted, name=known[wanted], values=values)


def documents_of(atlas: Atlas) -> np.ndarray | None:
    """A number for each row's document, if a column names them. A row with none is a document of its own."""
    column = next((name for name in atlas.user_columns if name.lower() == USER_COLUMN + DOCUMENT), None)
    if column is None:
        return None
    numbers, _ = pd.factorize(atlas.sentences[column].replace("", None))
    return np.where(numbers < 0, len(numbers) + np.arange(len(numbers)), numbers)


def describing_columns(atlas: Atlas) -> list[str]:
    """Those that say something of the source. References, documents and scores of outputs make no slices."""
    scores = _of_systems(atlas) | {column for column in _numeric(atlas) if _SCORE.search(column)}
    return [
        column
        for column in atlas.user_columns
        if column not in scores
        and column.lower() != USER_COLUMN + DOCUMENT
        and not FURTHER_REFERENCE.fullmatch(column.removeprefix(USER_COLUMN))
    ]


def _columns(atlas: Atlas) -> dict[str, str]:
    """The column behind each key. `comet` stands for a system's own `comet:SYSTEM`, if it has one."""
    taken = _of_systems(atlas)
    return {column: column for column in _numeric(atlas) if column not in taken} | _own(atlas, atlas.system)


def _of_systems(atlas: Atlas) -> set[str]:
    return {column for system in atlas.evaluation.systems for column in _own(atlas, system).values()}


def _own(atlas: Atlas, system: str) -> dict[str, str]:
    found = {}
    for column in atlas.user_columns:
        name = column.removeprefix(USER_COLUMN)
        owners = [
            (len(each), each, match[1] or match[2])
            for each in atlas.evaluation.systems
            if (match := re.fullmatch(rf"(.+)[\W_]{re.escape(each)}|{re.escape(each)}[\W_](.+)", name))
        ]
        if owners and max(owners)[1] == system and _is_numeric(atlas.sentences[column]):
            found[USER_COLUMN + max(owners)[2]] = column
    return found


def _numeric(atlas: Atlas) -> list[str]:
    columns = [column for column in atlas.user_columns if column.lower() != USER_COLUMN + DOCUMENT]
    return [column for column in columns if _is_numeric(atlas.sentences[column])]


def _is_numeric(cells: pd.Series) -> bool:
    """Ratings often cover only some sentences, with a word such as None for the others."""
    filled = cells[~cells.isin(["", "None", "NA", "N/A", "n/a", "nan", "NaN", "null", "-"]) & cells.notna()]
    return (
        len(filled) > 0 and np.isfinite(numbers_in(filled.iloc[sample_rows(len(filled), 300)])).mean() > 0.9
    )
