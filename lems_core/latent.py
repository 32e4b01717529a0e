"""Measures of a latent space."""

import numpy as np

SILHOUETTE_SAMPLE = 5_000
COLLAPSED_RANK = 3.0  # below this, the sentences lie along a line or a plane
_RANK_SAMPLE = 50_000


def sample_rows(count: int, limit: int) -> np.ndarray:
    """All rows, or a fixed sample of `limit`, in order."""
    if count <= limit:
        return np.arange(count)
    return np.sort(np.random.default_rng(0).choice(count, limit, replace=False))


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
