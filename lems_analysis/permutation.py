"""How far each of many slices lies from the rest, and how far the furthest would lie by chance.

This is Westfall and Young's max-T test, on normal scores. Where sentences come in documents, the statistic
is the score test of a model with a random effect for each, and the permutations keep that structure.
"""

from collections.abc import Iterator

import numpy as np
import scipy
from scipy.sparse import csr_array

PERMUTATIONS = 1_000
_BATCH = 100


def normal_scores(values: np.ndarray) -> np.ndarray:
    """Ranks on a normal scale, with mean 0 and variance 1, so that no few outliers make a finding."""
    _, which, counts = np.unique(values.round(9), return_inverse=True, return_counts=True)
    scores = scipy.special.ndtri((counts.cumsum() - counts / 2) / len(values))[which]
    return (scores - scores.mean()) / max(scores.std(), 1e-12)


class PermutationTest:
    """`members` is (slices, sentences). `scores` are standardised. `documents` numbers each one's."""

    def __init__(self, members: csr_array, scores: np.ndarray, documents: np.ndarray | None) -> None:
        self.members, self.scores = members, scores
        count = len(scores)
        if documents is not None and not 1 < len(np.unique(documents)) < count:
            documents = None
        self._grouped = documents is not None
        self._document = (
            np.arange(count) if documents is None else np.unique(documents, return_inverse=True)[1]
        )
        self._sizes = sizes = np.bincount(self._document)
        means = np.bincount(self._document, self.scores) / sizes
        self._residuals = self.scores - means[self._document]
        # The variances within and between documents, by the one-way analysis of variance.
        self._within, self._between = 1.0, 0.0
        if self._grouped:
            self._within = max(np.square(self._residuals).sum() / (count - len(sizes)), 0.05)
            usual = (count - np.square(sizes).sum() / count) / (len(sizes) - 1)
            self._between = max((sizes @ np.square(means) / (len(sizes) - 1) - self._within) / usual, 0.0)
        self._spreads = np.sqrt(self._between + self._within / sizes)  # of each document's mean
        self._standardised = (means - np.average(means, weights=self._spreads**-2)) / self._spreads
        if self._grouped:  # a few ruined documents would make a finding of any word that they share
            self._standardised = normal_scores(self._standardised) * self._standardised.std()
        self._weighted = self._weigh(self._standardised[:, None], self._residuals[:, None])[:, 0]
        self._errors = self._error(members)

    def z(self, members: csr_array | None = None) -> np.ndarray:
        """Negative where a slice scores low. For other slices than the test's own, give their `members`."""
        if members is None:
            return self.members @ self._weighted / self._errors
        return members @ self._weighted / self._error(members)

    def extremes(self, families: list[np.ndarray], both_ways: bool) -> Iterator[np.ndarray]:
        """In batches of (families, permutations): the greatest -z, or |z|, among a family's slices."""
        random = np.random.default_rng(0)
        order = np.argsort(self._sizes[self._document] * len(self._sizes) + self._document, kind="stable")
        lengths, counts = np.unique(self._sizes, return_counts=True)
        alike = np.split(order, np.cumsum(lengths * counts)[:-1])  # the sentences of documents of one length
        residuals = np.zeros((len(order) if self._grouped else 1, _BATCH), np.float32)
        for _ in range(PERMUTATIONS // _BATCH):
            means = random.permuted(np.tile(self._standardised.astype(np.float32), (_BATCH, 1)), axis=1).T
            for length, rows in zip(lengths, alike, strict=True) if self._grouped else ():
                copies = np.tile(self._residuals[rows].astype(np.float32).reshape(-1, length), (_BATCH, 1, 1))
                residuals[rows] = random.permuted(copies, axis=2).reshape(_BATCH, -1).T
            z = self.members @ self._weigh(means, residuals) / self._errors[:, None].astype(np.float32)
            z = np.abs(z) if both_ways else -z
            yield np.array([z[family].max(axis=0, initial=0) for family in families])

    def _weigh(self, means: np.ndarray, residuals: np.ndarray) -> np.ndarray:
        """The centred scores times the inverse of their covariance, as (sentences, permutations)."""
        if not self._grouped:
            return np.ascontiguousarray(means)
        weights = (1 / self._spreads).astype(means.dtype)[:, None]
        means = (means - weights * (weights.T @ means) / np.square(weights).sum()) * weights
        shares = means / self._sizes[:, None].astype(means.dtype)
        return shares[self._document] + residuals / np.float32(self._within)

    def _error(self, members: csr_array) -> np.ndarray:
        count, sizes = members.shape[1], members @ np.ones(members.shape[1])
        if not self._grouped:
            return np.sqrt((sizes * (1 - sizes / count)).clip(min=1e-6))
        places = np.arange(count, dtype=np.int32), self._document.astype(np.int32)
        inside = members @ csr_array((np.ones(count, np.float32), places))  # (slices, documents)
        weights = 1 / (self._within + self._sizes * self._between)
        variance = (sizes - inside.power(2) @ (weights * self._between)) / self._within
        return np.sqrt((variance - (inside @ weights) ** 2 / (weights @ self._sizes)).clip(min=1e-6))
