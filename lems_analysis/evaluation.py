"""What every analysis and every page is given: sentences, their vectors, and what systems made of them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Generic, Self, TypeVar

import numpy as np
import pandas as pd

from bitext import InputError
from bitext.corpus import FURTHER_REFERENCE
from bitext.outputs import DOCUMENT, Ratings, Span
from bitext.outputs.columns import Column, named_like_score
from bitext.spelling import Spelling
from bitext.splits import evenly, sentence_key
from lems_analysis.metrics import METRICS, Metric, Rating, Texts
from lems_analysis.scores import Outputs, Scorer
from lems_analysis.task import Task
from lems_analysis.vectors import Neighbourhood
from lems_analysis.words import WordIndex

R = TypeVar("R")
BOTH = "both"  # dev and test together
USER_COLUMN = "column:"  # goes before a user's column only if one of ours has its name
INPUT_ROW = "input row"  # a column, where some lines of a test set were skipped
_OURS = {
    "split",
    "source",
    "reference",
    "output",
    "correct",
    "score",
    "filter",
    "confidence",
    "length",
    "row",
}
_FEWEST_RATED = 20  # sentences, for given scores to be the main metric
_RARELY_RIGHT, _NEARLY_THE_SAME = 0.25, 70  # a share of the outputs, and their chrF


@dataclass(frozen=True, kw_only=True, eq=False)
class Evaluation(Generic[R]):
    """A choice of sentences is a mask over the rows of `table`."""

    id: str = ""  # of the stored run that it was read from
    name: str
    # `split`, `source`, `reference`, `reference 2` and so on, as they are scored, with gaps missing; then the
    # user's columns. Where a model routed the sentences, it also has their `filter` and its `confidence`.
    table: pd.DataFrame
    systems: Mapping[str, Outputs]
    scorer: Scorer
    signatures: Mapping[str, str]
    spaces: Mapping[str, np.ndarray]  # the vectors `after` the transform T, and `before` it if there is one
    ratings: Mapping[str, Ratings] = field(default_factory=dict)  # by metric
    spans: Mapping[str, Sequence[Span]] = field(default_factory=dict)  # by system
    encoder_kinds: Sequence[str] = ()  # the kinds of error that an encoder looked for
    raw: Mapping[str, Mapping[int, str]] = field(default_factory=dict)  # where text was taken out of outputs
    notes: Sequence[str] = ()  # what a report must repeat
    split: str = "test"  # the one that is analysed
    filters: int = 0
    added_groups: Sequence[str] = ()  # the labels of those that the last filters were added for
    run: R | None = None  # the trained run that wrote the outputs. Pages use its model; analyses never do.
    training_sources: Sequence[str] = ()  # that run's
    other_runs: Mapping[str, R | None] = field(default_factory=dict)  # systems that `with_run` added

    def __len__(self) -> int:
        return len(self.table)

    @property
    def task(self) -> Task:
        return self.scorer.task

    @property
    def own_systems(self) -> list[str]:
        return [system for system in self.systems if system not in self.other_runs]

    @cached_property
    def splits(self) -> list[str]:
        """Those that can be analysed. Test comes first, since dev had a say in the training."""
        present = [split for split in ("test", "dev") if (self.table["split"] == split).any()]
        return [*present, BOTH] if len(present) > 1 else present

    @property
    def split_name(self) -> str:
        return "dev and test" if self.split == BOTH else self.split

    def on(self, split: str | None) -> Self:
        if split not in (None, *self.splits):
            raise InputError(f"{self.name} has no split {split}. Choose from: {', '.join(self.splits)}.")
        return self if split in (None, self.split) else replace(self, split=str(split))

    @cached_property
    def trained(self) -> np.ndarray:
        return (self.table["split"] == "train").to_numpy()

    @cached_property
    def tested(self) -> np.ndarray:
        """The sentences of the split that is analysed."""
        return ~self.trained if self.split == BOTH else (self.table["split"] == self.split).to_numpy()

    @cached_property
    def seen(self) -> np.ndarray:
        """The tested sentences whose source is also in the training data."""
        seen = np.zeros(len(self), bool)
        seen[self.tested] = seen_among(self.table["source"][self.tested], self.training_sources)
        return seen

    @cached_property
    def reference_columns(self) -> list[str]:
        """Those that hold any reference."""
        names = [name for name in self.table if name == "reference" or FURTHER_REFERENCE.fullmatch(name)]
        return [name for name in names if self.table[name].notna().any()]

    @cached_property
    def user_columns(self) -> list[str]:
        return [name for name in self.table if name not in _OURS and not FURTHER_REFERENCE.fullmatch(name)]

    @cached_property
    def describing_columns(self) -> list[str]:
        """The user's columns that say something of the source, and so can make slices."""
        return [
            name
            for name in self.user_columns
            if name not in (DOCUMENT, INPUT_ROW) and not (self._is_numeric(name) and named_like_score(name))
        ]

    def texts(self, rows: np.ndarray, outputs: Sequence[str]) -> Texts:
        """Outputs for some rows, with the sources and references that they are scored by."""
        frame = self.table.iloc[rows]
        references = [frame[name].to_numpy(object, na_value=None).tolist() for name in self.reference_columns]
        return Texts(frame["source"].tolist(), outputs, references)

    def outputs(self, system: str, rows: np.ndarray) -> list[str]:
        """As they were scored. The system must have them."""
        outputs = self.systems[system]
        return [outputs.texts[at] for at in np.searchsorted(outputs.rows, rows)]

    def decoded(self, system: str) -> np.ndarray:
        """The sentences that the system has an output for."""
        return np.bincount(self.systems[system].rows, minlength=len(self)) > 0

    @cached_property
    def units(self) -> np.ndarray | None:
        """A number for each tested sentence's unit in a significance test; None if each is its own."""
        rows = np.flatnonzero(self.tested)
        documents = self.table[DOCUMENT].iloc[rows] if DOCUMENT in self.table else None
        if (found := units_of(self.table["source"].iloc[rows], documents)) is None:
            return None
        units = np.zeros(len(self), int)
        units[rows] = found
        return units

    @cached_property
    def source_numbers(self) -> np.ndarray:
        """Copies of a source share one."""
        return pd.factorize(self.table["source"])[0]

    @property
    def unit_name(self) -> str:
        return (
            "document" if DOCUMENT in self.table else "sentence" if self.units is None else "distinct source"
        )

    @cached_property
    def metrics(self) -> dict[str, Metric]:
        """Ours and those whose scores were given, by key. The main one is first."""
        counted = next(iter(self.systems.values())).statistics
        ours = [metric for metric in self.scorer.metrics if metric.key in counted]
        given = [Rating.of(_key_for(name), name, ratings) for name, ratings in self.ratings.items()]
        leading = [each for each in given if (each.trust or not ours) and self._rates_every_system(each)]
        if ours and self.scorer.prose:
            leading = [each for each in leading if not self._is_rare_match(each)]
        main = sorted(leading, key=lambda rating: -rating.trust)[:1]
        return {metric.key: metric for metric in (*main, *ours, *given)}

    @cached_property
    def column_metrics(self) -> dict[str, Metric]:
        """Any column of numbers can be asked for as a measure."""
        found = []
        for column in filter(self._is_numeric, self.describing_columns):
            name, values = (
                column.removeprefix(USER_COLUMN),
                self.table[column].to_numpy(float, na_value=np.nan),
            )
            ratings = Ratings(values=dict.fromkeys(self.own_systems, values), shared=True)
            found.append(Rating.of(_key_for(name), name, ratings))
        return {metric.key: metric for metric in found}

    def counts(self, system: str, metric: Metric) -> tuple[np.ndarray, np.ndarray]:
        """The rows that have a score, and their counts."""
        outputs = self.systems[system]
        if (counts := metric.counts_of(system, outputs.rows, outputs.statistics)) is None:
            return outputs.rows[:0], np.zeros((0, 0))
        known = counts.any(axis=1)
        return outputs.rows[known], counts[known]

    def scored_for_all(self, metric: Metric) -> np.ndarray:
        """The tested sentences with a score for every system that has any. Only these can rank systems."""
        common = self.tested.copy()
        for system in self.own_systems:
            if self.tested[rows := self.counts(system, metric)[0]].any():
                common &= np.bincount(rows, minlength=len(self)) > 0
        return common

    def values(self, system: str, metric: Metric) -> np.ndarray:
        """Each sentence's own score, or NaN."""
        values, (rows, counts) = np.full(len(self), np.nan), self.counts(system, metric)
        if len(rows):
            values[rows] = metric.score(counts)
        return values

    def score(self, system: str, metric: Metric, chosen: np.ndarray | None = None) -> float | None:
        """Over the chosen sentences, or else the tested ones. None if none of them has a score."""
        rows, counts = self.counts(system, metric)
        counts = counts[(self.tested if chosen is None else chosen)[rows]]
        return float(metric.score(counts.sum(axis=0))) if len(counts) else None

    def scores(self, system: str, chosen: np.ndarray | None = None) -> dict[str, float]:
        found = {key: self.score(system, metric, chosen) for key, metric in self.metrics.items()}
        return {key: value for key, value in found.items() if value is not None}

    @cached_property
    def sentences(self) -> pd.DataFrame:
        """`table` for people: without escapes such as `&apos;`, and with an empty text for a gap."""
        frame = self.table.copy(deep=False)
        frame["source"] = self._unescaped(frame["source"], "source")
        for name in {"reference", *self.reference_columns}:
            frame[name] = self.readable(frame[name].fillna(""))
        return frame

    def readable(self, outputs: pd.Series) -> pd.Series:
        return self._unescaped(outputs, "reference")

    @cached_property
    def words(self) -> WordIndex:
        return WordIndex(self.sentences["source"])

    @cached_property
    def lengths(self) -> np.ndarray:
        """Of the sources, in `length_unit`s."""
        unit = self.length_unit
        return self.words.lengths if unit == "word" else lengths_of(self.sentences["source"], unit)

    @property
    def length_unit(self) -> str:
        return "character" if self.task is Task.WORDS and np.median(self.words.lengths) < 3 else "word"

    @property
    def vectors(self) -> np.ndarray:
        return self.spaces["after"]

    @cached_property
    def neighbourhood(self) -> Neighbourhood:
        return Neighbourhood(self.vectors)

    def with_run(self, other: "Evaluation[R]", name: str) -> Self:
        """With another run's outputs as one more system, on the tested sentences that the two share.

        They are scored again here, so that both are judged by the same references in the same way.
        """
        other = other.on(self.split if self.split in other.splits else None)
        [system] = other.own_systems
        keys = [each._pairing_keys() for each in (self, other)]
        ours, theirs = (
            keys[0]
            .merge(keys[1], on=["source", "reference", "copy"])
            .sort_values("row_x")[["row_x", "row_y"]]
            .to_numpy(int)
            .T
        )
        texts = other.outputs(system, theirs)
        added = Outputs(rows=ours, texts=texts, statistics=self.scorer.statistics(self.texts(ours, texts)))
        ratings = dict(self.ratings)
        for metric in ratings.keys() & other.ratings.keys() if not (self.run or other.run) else ():
            values = np.full(len(self), np.nan)
            values[ours] = np.array(other.ratings[metric].values[system], float)[theirs]
            ratings[metric] = replace(
                ratings[metric], values=ratings[metric].values | {name: values.tolist()}
            )
        return replace(
            self, systems={**self.systems, name: added}, ratings=ratings, other_runs={name: other.run}
        )

    def _pairing_keys(self) -> pd.DataFrame:
        """A pair that occurs twice is matched with its own copy, not with both."""
        frame = self.sentences[["source", "reference"]][self.tested]
        return frame.assign(row=frame.index, copy=frame.groupby(["source", "reference"]).cumcount())

    def escapes(self, side: str) -> Spelling:
        """The spelling of the sources or the references, which knows their escapes."""
        return Spelling.learn(
            [text[:500] for text in evenly(self.table[side].iloc[:20_000].dropna().tolist(), 2_000)]
        )

    def _unescaped(self, texts: pd.Series, side: str) -> pd.Series:
        spelling = self.escapes(side)
        # Marked errors count their places in the text as it is.
        if (spelling.moses_escapes or spelling.treebank_escapes) and not any(self.spans.values()):
            return texts.map(spelling.readable, na_action="ignore")
        return texts

    def _is_numeric(self, column: str) -> bool:
        return self.table[column].dtype.kind in "iuf"

    def _is_rare_match(self, rating: Rating) -> bool:
        """A harness's exact match of whole sentences is near 0 for good and bad outputs alike.

        One of answers that were picked out of longer texts also accepts outputs unlike their references.
        """
        if not rating.is_accuracy:
            return False
        right = np.array([self.values(system, rating) > 0 for system in self.own_systems])
        overlap = np.array([self.values(system, METRICS["chrf"]) for system in self.own_systems])
        unlike = (overlap[right] < _NEARLY_THE_SAME).sum()
        return bool(right.mean(axis=1).max() < _RARELY_RIGHT and unlike <= right.sum() / 2)

    def _rates_every_system(self, rating: Rating) -> bool:
        """A corpus's own column of scores is not about the outputs of a model that was trained on it."""
        fewest = min(_FEWEST_RATED, len(self) / 2)
        rated = all(len(self.counts(system, rating)[0]) for system in self.own_systems)
        rated = rated and self.scored_for_all(rating).sum() >= fewest
        return rated and not rating.shared and self.run is None


def table_of(
    sources: Sequence[str], references: Sequence[Sequence[str | None]], columns: Mapping[str, Column]
) -> pd.DataFrame:
    """All of an evaluation's table but its routing. Every sentence is in the split `test`."""
    table = {"split": "test", "source": pd.array(sources, "str")}
    for number, texts in enumerate(references or [[None] * len(sources)], start=1):
        table["reference" if number == 1 else f"reference {number}"] = pd.array(texts, "str")
    for name, cells in columns.items():
        taken = name in _OURS or FURTHER_REFERENCE.fullmatch(name)
        is_text = any(isinstance(cell, str) for cell in cells[:1])
        typed = pd.array(cells, "str") if is_text else pd.Series(cells, dtype=float).convert_dtypes().array
        table[USER_COLUMN + name if taken else name] = typed
    return pd.DataFrame(table)


def lengths_of(sources: pd.Series, unit: str) -> np.ndarray:
    if unit == "word":
        return WordIndex(sources).lengths
    return sources.str.replace(" ", "").str.len().to_numpy(int)


def units_of(sources: Sequence[str], documents: Sequence[str] | None = None) -> np.ndarray | None:
    """A number for each sentence's unit in a significance test; None if each is its own.

    The sentences of a document rise and fall together, and a copy of a source is no new evidence. So a
    sentence belongs to the document of its first copy.
    """

    def first_alike(cells: Sequence[str]) -> np.ndarray:
        series = pd.Series(np.asarray(cells, object))
        rows = series.index.to_series()
        return np.where(series == "", rows, rows.groupby(series.to_numpy()).transform("first"))

    units = first_alike(sources)
    if documents is not None and len(set(documents)) > 1:
        units = first_alike(documents)[units]
    numbers, distinct = pd.factorize(units)
    return numbers if 1 < len(distinct) < len(numbers) else None


def seen_among(sources: Sequence[str], training_sources: Sequence[str]) -> np.ndarray:
    """Whether each source is also in training, but for letter case and spacing."""
    keys = [*map(sentence_key, sources)]
    seen = set(keys).intersection(map(sentence_key, training_sources))
    return np.array([key in seen for key in keys], bool)


def _key_for(name: str) -> str:
    return USER_COLUMN + name if name in METRICS or name in _OURS else name
