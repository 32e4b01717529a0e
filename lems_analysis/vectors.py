"""Measures of a space of sentence vectors, and nearest neighbours in it."""

from functools import cached_property

import numpy as np

from bitext.splits import sample_rows

SILHOUETTE_SAMPLE = 5_000
COLLAPSED_RANK = 3.0  # below this, the sentences lie along a line or a plane
_RANK_SAMPLE = 50_000
_PROBES = 300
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
    def __init__(self, vectors: np.ndarray) -> None:
        # Every vector shares a large mean, which would make all cosines near 1.
        self.centre = vectors.mean(axis=0, dtype=np.float32)
        self._unit = directions(vectors - self.centre)

    def nearest(self, vector: np.ndarray, count: int) -> list[tuple[int, float]]:
        """Rows and their similarities, nearest first."""
        similarities = self._unit @ directions(vector - self.centre)
        rows = np.argpartition(-similarities, min(count, len(similarities)) - 1)[:count]
        return sorted(((int(row), float(similarities[row])) for row in rows), key=lambda found: -found[1])

    @cached_property
    def far_threshold(self) -> float:
        """The similarity to their nearest different neighbour that 99% of training sentences reach."""
        probes = self._unit[sample_rows(len(self._unit), _PROBES)]
        nearest = []
        for batch in np.array_split(probes, -(-len(probes) // 32)):
            similarities = batch @ self._unit.T
            nearest.append(similarities.max(axis=1, where=similarities < _SAME, initial=-1))
        return float(np.quantile(np.concatenate(nearest), 0.01))
