"""Measures of a space of sentence vectors, and nearest neighbours in it."""

from functools import cached_property

import numpy as np

from bitext.splits import sample_rows

SILHOUETTE_SAMPLE = 5_000
COLLAPSED_RANK = 3.0  # below this, the sentences lie along a line or a plane
_RANK_SAMPLE = 50_000
_PROBES = 300
_BLOCK, _STEPS = 1_024, 127
_SAME = 1 - 1e-4


def effective_rank(vectors: np.ndarray) -> float:
    """The participation ratio of the covariance's eigenvalues: how many directions are really in use."""
    sample = vectors[sample_rows(len(vectors), _RANK_SAMPLE)].astype(np.float64)
    centred = sample - sample.mean(axis=0)
    scatter = centred.T @ centred
    return float(np.trace(scatter) ** 2 / np.square(scatter).sum()) if scatter.any() else 0.0


def silhouette(vectors: np.ndarray, labels: np.ndarray) -> float | None:
    """From -1 to 1; None where it is undefined, as with one cluster."""
    from sklearn.metrics import silhouette_score

    rows = sample_rows(len(vectors), SILHOUETTE_SAMPLE)
    if not 1 < len(np.unique(labels[rows])) < len(rows):
        return None
    return float(silhouette_score(vectors[rows].astype(np.float64), labels[rows]))


def directions(vectors: np.ndarray) -> np.ndarray:
    """Scales the vectors to unit length in place: they may be most of the app's memory."""
    vectors /= np.sqrt(np.einsum("...i,...i", vectors, vectors))[..., None].clip(min=1e-12)
    return vectors


class Neighbourhood:
    """Exact nearest neighbours by cosine. A rough copy, of a byte for each number, narrows the search."""

    def __init__(self, vectors: np.ndarray) -> None:
        # Every vector shares a large mean, which would make all cosines near 1.
        self.centre, self._vectors = vectors.mean(axis=0, dtype=np.float32), vectors
        self._blocks = [slice(start, start + _BLOCK) for start in range(0, len(vectors), _BLOCK)]
        self._rough, self._error = np.empty(vectors.shape, np.int8), 0.0
        for block in self._blocks:
            scaled = _STEPS * self._unit(block)
            self._rough[block] = rounded = np.rint(scaled)
            self._error = max(self._error, float(np.linalg.norm(scaled - rounded, axis=1).max()))

    def nearest(self, vector: np.ndarray, count: int) -> list[tuple[int, float]]:
        """Rows and their similarities, nearest first."""
        unit, count = directions(vector - self.centre).astype(np.float32), min(count, len(self._rough))
        rough = np.concatenate([self._rough[block].astype(np.float32) @ unit for block in self._blocks])
        rows = np.flatnonzero(rough >= np.partition(rough, -count)[-count] - 2 * self._error - 1e-3)
        parts = np.array_split(rows, len(rows) // _BLOCK + 1)
        similarities = np.concatenate([self._unit(part) @ unit for part in parts])
        best = np.argsort(-similarities, kind="stable")[:count]
        return list(zip(rows[best].tolist(), similarities[best].tolist(), strict=True))

    @cached_property
    def far_threshold(self) -> float:
        """The similarity to their nearest different neighbour that 99% of training sentences reach."""
        probes = self._unit(sample_rows(len(self._rough), _PROBES))
        nearest = np.full(len(probes), -1.0)
        for block in self._blocks:
            similarities = probes @ self._unit(block).T
            nearest = np.maximum(nearest, similarities.max(axis=1, where=similarities < _SAME, initial=-1))
        return float(np.quantile(nearest, 0.01))

    def _unit(self, rows: slice | np.ndarray) -> np.ndarray:
        return directions(self._vectors[rows] - self.centre)
