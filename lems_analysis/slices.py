"""What a choice of sentences is like: its score against the rest, each cluster, and the weak spots."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from bitext import InputError
from bitext.splits import sample_rows
from lems_analysis.analysis import Analysis
from lems_analysis.atlas import Atlas
from lems_analysis.evaluation import USER_COLUMN
from lems_analysis.measures import DOCUMENT, Measure, describing_columns, documents_of, measure_of
from lems_analysis.query import SIDES, matching, parse
from lems_analysis.scores import METRIC_NAMES, score
from lems_analysis.statistics import gap_between, sentence_values
from lems_analysis.vectors import effective_rank, silhouette
from lems_analysis.weak_slices import Finding, Findings
from lems_analysis.words import WordIndex

LEAST_FOR_INTERVAL = 10
_TRIES = 10  # selections that an interval allows for, for each of its size that would fit side by side
_SILHOUETTE_SAMPLE = 3_000
_SHOWN = 3


@dataclass(frozen=True, kw_only=True)
class Contrast:
    """A score on some sentences and on the others."""

    sentences: int
    inside: float
    outside: float | None  # None when there are no others
    margin: float | None  # of the gap's corrected 95% interval; None if untested, or a side is too small


@dataclass(frozen=True, kw_only=True)
class Cluster:
    number: int
    size: int
    held_out: Contrast | None
    silhouettes: np.ndarray  # of a sample of its sentences, highest first; empty where undefined
    typical: list[int]  # rows nearest its mean
    borderline: list[int]  # rows routed with the least confidence


@dataclass(frozen=True)
class _Sources:
    """What a query sees when nothing is known of outputs or references."""

    sentences: pd.DataFrame
    words: WordIndex
    kinds: dict[str, np.ndarray]


class Slices:
    """Scores are by the measure `key`. With references, the default stands for the main metric."""

    def __init__(self, atlas: Atlas, analysis: Analysis | None = None, key: str | None = None) -> None:
        self.atlas, self.analysis = atlas, analysis or Analysis(atlas.evaluation)
        default = next(iter(self.analysis.measures(atlas.system)))
        self.key = key or default
        self._by_main = self.key == default and bool(atlas.outputs.statistics)
        self.metric = atlas.evaluation.metric if self._by_main else self.key

    @property
    def name(self) -> str:
        return METRIC_NAMES.get(self.metric) or self.measure.name

    @property
    def measure(self) -> Measure:
        """Each held-out sentence's own score, by which weak slices are found."""
        return self.analysis.measure(self.atlas.system, None, self.key)

    @cached_property
    def sentence_scores(self) -> Measure:
        """What a sentence is shown with, held out or not. For the main metric, that is the column `score`."""
        if not self._by_main:
            return measure_of(self.atlas, self.key)
        name = "chrF" if self.metric == "bleu" else "token accuracy"
        return Measure(key="score", name=name, values=self.atlas.sentences["score"].to_numpy())

    def worst_first(self, chosen: np.ndarray) -> np.ndarray:
        """The chosen rows: the held-out ones, then the others, each from the worst score up."""
        rows, scores = np.flatnonzero(chosen), self.sentence_scores
        values = scores.values[rows] * (-1 if scores.lower_is_better else 1)
        right = self.atlas.sentences["correct"].to_numpy(bool, na_value=True)[rows] & self._by_main
        return rows[np.lexsort([values, right, ~self.atlas.held_out[rows]])]

    @cached_property
    def _counts(self) -> tuple[np.ndarray, np.ndarray]:
        """The rows that have a score, and their counts. A mean's are the value and 1."""
        if self.metric in self.atlas.outputs.statistics:
            return self.atlas.outputs.rows, self.atlas.outputs.statistics[self.metric]
        values = self.sentence_scores.values
        rows = np.flatnonzero(np.isfinite(values))
        return rows, np.column_stack([values[rows], np.ones(len(rows))])

    def _score(self, totals: np.ndarray) -> np.ndarray:
        if self.metric in self.atlas.outputs.statistics:
            return score(self.metric, totals)
        return totals[..., 0] / totals[..., 1]

    def contrast(self, chosen: np.ndarray, held_out: bool = True, tested: bool = True) -> Contrast | None:
        """Among the scored held-out sentences, or else the training ones. None if none of those is chosen."""
        rows, counts = self._counts
        pool = self.atlas.held_out[rows] == held_out
        counts, picked = counts[pool], chosen[rows[pool]]
        inside, outside = counts[picked], counts[~picked]
        if not len(inside):
            return None
        return Contrast(
            sentences=len(inside),
            inside=float(self._score(inside.sum(axis=0))),
            outside=float(self._score(outside.sum(axis=0))) if len(outside) else None,
            margin=self._margin(counts, picked) if held_out and tested else None,
        )

    def _margin(self, counts: np.ndarray, inside: np.ndarray) -> float | None:
        """From the jackknife's values. Someone who explores tries many selections, and more of the small."""
        if (smaller := min(inside.sum(), (~inside).sum())) < LEAST_FOR_INTERVAL:
            return None
        values = np.zeros(len(counts))
        for side in (inside, ~inside):
            values[side] = sentence_values(counts[side], self._score)
        gap = gap_between(values, inside, self._units, comparisons=_TRIES * len(inside) / smaller)
        return min(gap.interval[1] - gap.value, np.inf if self.measure.column else 100.0)

    @cached_property
    def _units(self) -> np.ndarray | None:
        """Of the scored held-out rows. One document says little of another, and a repeat says nothing new."""
        scored, _ = self._counts
        rows = scored[self.atlas.held_out[scored]]
        if (documents := documents_of(self.atlas)) is not None:
            return documents[rows]
        numbers, sources = pd.factorize(self.atlas.sentences["source"].iloc[rows])
        return numbers if len(sources) < len(numbers) else None

    def shows_scores(self, column: str) -> bool:
        """Whether a column says something of outputs or references."""
        return column not in self._blind.sentences or column in SIDES[1:]

    def rests_on_scores(self, query: str, found: np.ndarray) -> bool:
        """Whether a query needs scores, outputs or references to find what it found. A list of rows may."""
        if any(
            (term.name or "").lower() == "row" and term.sign == "=" for each in parse(query) for term in each
        ):
            return True
        try:
            return bool((matching(query, self._blind) != found)[self.atlas.held_out].any())
        except InputError:
            return True

    @cached_property
    def _blind(self) -> _Sources:
        frame, ours = (
            self.atlas.sentences,
            ["split", "source", "filter", "confidence", USER_COLUMN + DOCUMENT],
        )
        columns = [name for name in frame if name.lower() in ours]
        columns += [name for name in describing_columns(self.atlas) if name != self.measure.column]
        return _Sources(frame[columns].assign(reference="", output=""), self.atlas.words, {})

    @property
    def findings(self) -> Findings:
        return self.analysis.slices(self.atlas.system, None, self.key)

    @property
    def weakest(self) -> list[Finding]:
        return self.findings.slices

    def weak_slice(self, chosen: np.ndarray) -> Finding | None:
        """The one whose held-out sentences are just those chosen."""
        rows = np.flatnonzero(chosen & np.isfinite(self.measure.values))
        return next((each for each in self.weakest if np.array_equal(each.rows, rows)), None)

    @cached_property
    def effect_of_transform(self) -> list[tuple[float | None, float]]:
        """The clusters' silhouette and the effective rank, before T and after it."""
        count = int((~self.atlas.held_out).sum()) or len(self.atlas)
        filters = self.atlas.sentences["filter"].to_numpy()[:count]
        return [
            (silhouette(of[:count], filters), effective_rank(of[:count]))
            for of in self.atlas.evaluation.spaces.values()
        ]

    @cached_property
    def clusters(self) -> list[Cluster]:
        from sklearn.metrics import silhouette_samples

        frame, vectors = self.atlas.sentences, self.atlas.vectors
        filters, confidence = frame["filter"].to_numpy(), frame["confidence"].to_numpy()
        sample = sample_rows(len(frame), _SILHOUETTE_SAMPLE)
        defined = 1 < len(np.unique(filters[sample])) < len(sample)
        silhouettes = (
            silhouette_samples(vectors[sample].astype(np.float32), filters[sample]) if defined else None
        )

        def first_different(rows: np.ndarray) -> list[int]:
            return frame["source"].iloc[rows[:200]].drop_duplicates().index[:_SHOWN].tolist()

        clusters = []
        for number in range(len(self.atlas.labels)):
            rows = np.flatnonzero(filters == number)
            some = rows[sample_rows(len(rows), 20_000)]
            members = vectors[some].astype(np.float32)
            spread = np.linalg.norm(members - members.sum(axis=0) / max(len(some), 1), axis=1)
            own = np.zeros(0) if silhouettes is None else silhouettes[filters[sample] == number]
            clusters.append(
                Cluster(
                    number=number,
                    size=len(rows),
                    held_out=self.contrast(filters == number, tested=False),
                    silhouettes=np.sort(own)[::-1],
                    typical=first_different(some[np.argsort(spread)]),
                    borderline=first_different(rows[np.argsort(confidence[rows])]) if defined else [],
                )
            )
        return clusters
