"""A search, fixed so that it says of any new sentence whether it belongs, whatever others come with it."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from typing import Any, Self

import numpy as np
import pandas as pd

from bitext.outputs import DOCUMENT
from bitext.outputs.columns import document_column
from bitext.spelling import Spelling
from lems_analysis.evaluation import USER_COLUMN, Evaluation, lengths_of
from lems_analysis.query import (
    COMPARISONS,
    RARE,
    TRAITS,
    Term,
    column_named,
    containing,
    numbers_in,
    parse,
    text_pattern,
)
from lems_analysis.words import WordIndex

Columns = Mapping[str, Sequence[str]]
# Kleene's logic of three values, in which "and" is the minimum and "or" the maximum.
NO, UNKNOWN, YES = 0.0, 0.5, 1.0
_ROUTING = ("filter", "confidence")


@dataclass(frozen=True, kw_only=True)
class Condition:
    """One term of a search."""

    subject: str  # `pattern`, `rare`, `length`, `source`, `filter`, `confidence`, or a user's `column`
    value: str = ""
    sign: str = "="
    negated: bool = False
    column: str = ""
    compared_as: str = "number"  # or `text`, or `loose text`, whose case does not count
    has_gaps: bool = False  # the column has empty cells in the data, so an empty cell is a value
    common_words: list[str] = field(default_factory=list)

    def compare(self, cells: pd.Series) -> np.ndarray:
        [number] = numbers_in(pd.Series([self.value]))
        if self.compared_as == "number":
            numbers = numbers_in(cells)
            return COMPARISONS[self.sign](numbers, number) & ~np.isnan(numbers)
        same = (cells == self.value).to_numpy(bool)
        if self.compared_as == "loose text":
            same = (cells.str.casefold() == self.value.casefold()).to_numpy() | (numbers_in(cells) == number)
        return same ^ (self.sign == "!=")


@dataclass(frozen=True, kw_only=True)
class Rule:
    alternatives: list[list[Condition]]  # all the conditions of any one must hold
    length_unit: str
    spelling: Spelling  # of the sources, for their escapes

    @classmethod
    def of(cls, query: str, evaluation: Evaluation) -> Self | None:
        """None if the query asks about what a new sentence lacks, such as its split or its output."""
        alternatives = [[_condition(term, evaluation) for term in terms] for terms in parse(query)]
        if not all(terms and all(terms) for terms in alternatives):
            return None
        return cls(
            alternatives=[[*filter(None, terms)] for terms in alternatives],
            length_unit=evaluation.length_unit,
            spelling=evaluation.escapes("source"),
        )

    def to_json(self) -> dict[str, Any]:
        return asdict(self)

    @classmethod
    def from_json(cls, record: dict[str, Any]) -> Self:
        return cls(
            alternatives=[[Condition(**each) for each in terms] for terms in record["alternatives"]],
            length_unit=record["length_unit"],
            spelling=Spelling(**record["spelling"]),
        )

    @property
    def columns(self) -> list[str]:
        """The user's columns that it reads."""
        return sorted({each.column for terms in self.alternatives for each in terms if each.column})

    def decide(
        self, sources: Sequence[str], columns: Columns, filters: np.ndarray, confidence: np.ndarray
    ) -> np.ndarray:
        """YES, NO or UNKNOWN for each sentence. The last two arguments are its routing so far."""
        texts = pd.Series([*map(self.spelling.readable, sources)], dtype="str")
        own = {"source": texts, "filter": pd.Series(filters), "confidence": pd.Series(confidence)}

        def truth(condition: Condition) -> np.ndarray:
            if condition.column:
                found = _by_column(condition, columns, len(texts))
            elif condition.subject == "pattern":
                found = containing(texts, condition.value)
            elif condition.subject == "rare":
                words = WordIndex(texts)
                found = words.presence @ ~words.words.isin(condition.common_words)
            elif condition.subject == "length":
                found = condition.compare(pd.Series(lengths_of(texts, self.length_unit)))
            else:
                found = condition.compare(own[condition.subject])
            return YES - found if condition.negated else found.astype(float)

        return np.max([np.min([*map(truth, terms)], axis=0) for terms in self.alternatives], axis=0)


def _by_column(condition: Condition, columns: Columns, sentences: int) -> np.ndarray:
    name = document_column(columns) if condition.column == DOCUMENT else condition.column
    if name is None or name not in columns:
        return np.full(sentences, UNKNOWN)
    cells = pd.Series(columns[name], dtype="str").str.strip()
    return np.where((cells != "") | condition.has_gaps, condition.compare(cells), UNKNOWN)


def _condition(term: Term, evaluation: Evaluation) -> Condition | None:
    if term.name is not None and term.sign:
        found = _comparison(term.name, term.sign, term.value, evaluation)
    elif term.prefix == "has":
        found = _trait(term.value.lower(), evaluation)
    elif term.prefix in (None, "source"):
        found = Condition(subject="pattern", value=text_pattern(term.value, whole=term.quoted))
    else:
        return None
    return found and replace(found, negated=term.negated)


def _trait(trait: str, evaluation: Evaluation) -> Condition:
    if pattern := TRAITS[trait][1]:
        return Condition(subject="pattern", value=pattern)
    words = evaluation.words
    counts = words.presence[np.flatnonzero(evaluation.trained)].sum(axis=0)
    common = words.words[counts > (RARE if trait == "rare" else 0)]
    return Condition(subject="rare", common_words=common.tolist())


def _comparison(name: str, sign: str, value: str, evaluation: Evaluation) -> Condition | None:
    column = column_named(name, evaluation.table.columns)
    if column in ("length", *_ROUTING):
        return Condition(subject=str(column), sign=sign, value=value)
    if column is None or column not in ("source", *evaluation.user_columns):
        return None
    cells = evaluation.sentences[column]
    texts = cells.astype("string").fillna("")
    if sign[0] in "<>" or (cells.dtype.kind in "iuf" and value):
        compared_as = "number"
    else:
        compared_as = "text" if (texts == value).any() else "loose text"
    found = Condition(subject="source", sign=sign, value=value.strip(), compared_as=compared_as)
    if column == "source":
        return found
    # A split that is empty throughout only lacks the column.
    empty = (texts == "").groupby(evaluation.table["split"]).mean()
    gaps = bool(empty.between(0, 1, inclusive="neither").any())
    return replace(found, subject="column", column=column.removeprefix(USER_COLUMN), has_gaps=gaps)
