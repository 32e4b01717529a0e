"""What a choice of sentences is like: its score against the rest, each cluster, and the weak spots."""

from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np
from scipy.sparse import csr_array, vstack
from scipy.special import stdtrit

from bitext.splits import sample_rows
from lems_analysis.atlas import Atlas
from lems_analysis.evaluation import USER_COLUMN
from lems_analysis.scores import score
from lems_analysis.statistics import ALPHA, sentence_values
from lems_analysis.vectors import effective_rank, silhouette

LEAST_FOR_INTERVAL = 10
_SILHOUETTE_SAMPLE = 3_000
_SHOWN = 3
_WEAKEST, _WEAK_Z = 8, -1.5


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

    query: str
    sentences: int
    score: float


class Slices:
    def __init__(self, atlas: Atlas) -> None:
        self.atlas = atlas
        self._score = partial(score, atlas.evaluation.metric)

    @cached_property
    def _counts(self) -> np.ndarray:
        """The main metric's counts, for each scored row."""
        return self.atlas.outputs.statistics[self.atlas.evaluation.metric]

    def contrast(self, chosen: np.ndarray, held_out: bool = True) -> Contrast | None:
        """Among the held-out sentences, or else the scored training ones. None if none of those is chosen."""
        pool = self.atlas.held_out[self.atlas.scored] == held_out
        picked = chosen[self.atlas.scored]
        inside, outside = self._counts[pool & picked], self._counts[pool & ~picked]
        if not len(inside):
            return None
        return Contrast(
            sentences=len(inside),
            inside=float(self._score(inside.sum(axis=0))),
            outside=float(self._score(outside.sum(axis=0))) if len(outside) else None,
            margin=self._margin(inside, outside) if held_out else None,
        )

    def _margin(self, inside: np.ndarray, outside: np.ndarray) -> float | None:
        """Welch's interval over the jackknife's values, with the smaller side's degrees of freedom."""
        fewest = min(len(inside), len(outside))
        if fewest < LEAST_FOR_INTERVAL:
            return None
        first, second = (
            sentence_values(counts[sample_rows(len(counts), 2_000)], self._score)
            for counts in (inside, outside)
        )
        # A few sentences that are all right show no spread, though the next might be wrong.
        pooled = np.concatenate([first, second]).var(ddof=1)
        variance = max(first.var(ddof=1), pooled) / len(inside) + max(second.var(ddof=1), pooled) / len(
            outside
        )
        return float(stdtrit(fewest - 1, 1 - ALPHA / 2) * np.sqrt(variance))

    @cached_property
    def weakest(self) -> list[Slice]:
        """The words, lengths and column values whose held-out sentences lag most surely behind the rest."""
        counts = self._counts[self.atlas.held_out[self.atlas.scored]]
        if len(counts) < 2 * LEAST_FOR_INTERVAL:
            return []
        values = sentence_values(counts, self._score)
        queries, members = self._candidates()
        sizes = np.diff(members.indptr)
        common = np.flatnonzero((sizes >= LEAST_FOR_INTERVAL) & (sizes <= len(counts) / 2))
        spread = max(values.std(), 1e-6) * np.sqrt(sizes[common] * (1 - sizes[common] / len(counts)))
        z = members[common] @ (values - values.mean()) / spread
        return [
            Slice(
                query=queries[at],
                sentences=int(sizes[at]),
                score=float(self._score(members[[at]] @ counts)[0]),
            )
            for at in common[[rank for rank in np.argsort(z)[:_WEAKEST] if z[rank] < _WEAK_Z]]
        ]

    def _candidates(self) -> tuple[list[str], csr_array]:
        """Queries, and which held-out sentences each one finds, as (queries, sentences)."""
        atlas = self.atlas
        short, long = np.quantile(atlas.words.lengths[atlas.held_out], [0.2, 0.85]).astype(int)
        queries = [f"length<{short + 1}", f"length>{long}"]
        for column in atlas.user_columns:
            sizes = atlas.sentences[column][atlas.held_out].value_counts().head(20)
            common = sizes.index[sizes >= LEAST_FOR_INTERVAL]
            queries += [f"{column.removeprefix(USER_COLUMN)}={value}" for value in common]
        found = csr_array(np.array([atlas.matching(query)[atlas.held_out] for query in queries]))
        words = atlas.words.presence[np.flatnonzero(atlas.held_out)].T
        return [*queries, *(f'"{word}"' for word in atlas.words.words)], vstack([found, words], "csr")

    @cached_property
    def effect_of_transform(self) -> list[tuple[float | None, float]]:
        """The clusters' silhouette and the effective rank, before T and after it."""
        count = int((~self.atlas.held_out).sum())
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
