"""What a choice of sentences is like: its score against the rest, each cluster, and the weak spots."""

from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np

from bitext.splits import sample_rows
from lems_analysis.analysis import Analysis
from lems_analysis.atlas import Atlas
from lems_analysis.measures import documents_of
from lems_analysis.query import listing
from lems_analysis.scores import score
from lems_analysis.statistics import gap_between, sentence_values
from lems_analysis.vectors import effective_rank, silhouette

LEAST_FOR_INTERVAL = 10
_SILHOUETTE_SAMPLE = 3_000
_SHOWN = 3


@dataclass(frozen=True, kw_only=True)
class Contrast:
    """The run's main score on some sentences and on the others."""

    sentences: int
    inside: float
    outside: float | None  # None when there are no others
    margin: float | None  # of the difference's 95% interval; None when either side is too small


@dataclass(frozen=True, kw_only=True)
class Cluster:
    number: int
    size: int
    held_out: Contrast | None
    silhouettes: np.ndarray  # of a sample of its sentences, highest first; empty where undefined
    typical: list[int]  # rows nearest its mean
    borderline: list[int]  # rows routed with the least confidence


@dataclass(frozen=True, kw_only=True)
class Slice:
    """Held-out sentences that score low. `Atlas.matching(query)` finds them."""

    label: str
    query: str
    sentences: int
    score: float


class Slices:
    def __init__(self, atlas: Atlas, analysis: Analysis | None = None) -> None:
        self.atlas, self.analysis = atlas, analysis or Analysis(atlas.evaluation)
        self._score = partial(score, atlas.evaluation.metric)

    @cached_property
    def _counts(self) -> np.ndarray:
        """The main metric's counts, for each scored row."""
        return self.atlas.outputs.statistics[self.atlas.evaluation.metric]

    def contrast(self, chosen: np.ndarray, held_out: bool = True) -> Contrast | None:
        """Among the held-out sentences, or else the scored training ones. None if none of those is chosen."""
        if not self.atlas.outputs.statistics:
            return None
        pool = self.atlas.held_out[self.atlas.scored] == held_out
        picked = chosen[self.atlas.scored]
        inside, outside = self._counts[pool & picked], self._counts[pool & ~picked]
        if not len(inside):
            return None
        return Contrast(
            sentences=len(inside),
            inside=float(self._score(inside.sum(axis=0))),
            outside=float(self._score(outside.sum(axis=0))) if len(outside) else None,
            margin=self._margin(pool, picked) if held_out else None,
        )

    def _margin(self, pool: np.ndarray, picked: np.ndarray) -> float | None:
        """From the jackknife's values. A choice within a few documents says little of any others."""
        counts, inside = self._counts[pool], picked[pool]
        if min(inside.sum(), (~inside).sum()) < LEAST_FOR_INTERVAL:
            return None
        values = np.zeros(len(counts))
        for side in (inside, ~inside):
            values[side] = sentence_values(counts[side], self._score)
        documents = None if self._documents is None else self._documents[self.atlas.scored][pool]
        gap = gap_between(values, inside, documents)
        return min(gap.interval[1] - gap.value, 100.0)

    @cached_property
    def _documents(self) -> np.ndarray | None:
        return documents_of(self.atlas)

    @cached_property
    def weakest(self) -> list[Slice]:
        """Only those that hold after correction, surest first."""
        found = []
        for each in self.analysis.slices(self.atlas.system).slices if self.atlas.outputs.statistics else []:
            counts = self.atlas.counts(self.atlas.evaluation.metric, np.array(each.rows))
            query, inside = each.query or listing(each.rows), float(self._score(counts.sum(axis=0)))
            found.append(Slice(label=each.label, query=query, sentences=len(each.rows), score=inside))
        return found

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
                    held_out=self.contrast(filters == number),
                    silhouettes=np.sort(own)[::-1],
                    typical=first_different(some[np.argsort(spread)]),
                    borderline=first_different(rows[np.argsort(confidence[rows])]) if defined else [],
                )
            )
        return clusters
