"""The training sentences nearest to a vector, by cosine."""

from functools import cached_property

import numpy as np

from lems_core.latent import sample_rows

_PROBES = 300
_SAME = 1 - 1e-4


def _directions(vectors: np.ndarray) -> np.ndarray:
    """Scales the vectors to unit length in place: they may be most of the app's memory."""
    vectors /= np.sqrt(np.einsum("...i,...i", vectors, vectors))[..., None].clip(min=1e-12)
    return vectors


class Neighbourhood:
    def __init__(self, vectors: np.ndarray) -> None:
        # Every vector shares a large mean, which would make all cosines near 1.
        self.centre = vectors.mean(axis=0, dtype=np.float32)
        self.directions = _directions(vectors - self.centre)

    def nearest(self, vector: np.ndarray, count: int) -> list[tuple[int, float]]:
        """Rows and their similarities, nearest first."""
        similarities = self.directions @ _directions(vector - self.centre)
        rows = np.argpartition(-similarities, min(count, len(similarities)) - 1)[:count]
        return sorted(((int(row), float(similarities[row])) for row in rows), key=lambda found: -found[1])

    @cached_property
    def loneliest(self) -> float:
        """The similarity to their nearest different neighbour that 99% of training sentences reach."""
        probes = self.directions[sample_rows(len(self.directions), _PROBES)]
        nearest = []
        for batch in np.array_split(probes, -(-len(probes) // 32)):
            similarities = batch @ self.directions.T
            nearest.append(similarities.max(axis=1, where=similarities < _SAME, initial=-1))
        return float(np.quantile(np.concatenate(nearest), 0.01))
