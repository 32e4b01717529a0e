"""Ways to send a sentence to a filter."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np

from lems_core.mixtures.base import Mixture


def normalised(log_weights: np.ndarray) -> np.ndarray:
    return log_weights - np.logaddexp.reduce(log_weights, axis=1, keepdims=True)


class Router(Protocol):
    def log_probabilities(self, latent: np.ndarray, fingerprints: np.ndarray) -> np.ndarray:
        """(sentences, filters), from each sentence's T(h) and a hash of its tokens."""
        ...


@dataclass(frozen=True, kw_only=True)
class MixtureRouter:
    centre: np.ndarray  # (hidden,)
    axes: np.ndarray  # (hidden, dimensions); the principal components that the mixture sees
    mixture: Mixture

    def log_probabilities(self, latent: np.ndarray, fingerprints: np.ndarray) -> np.ndarray:
        return normalised(self.mixture.log_joint((latent - self.centre) @ self.axes))


@dataclass(frozen=True, kw_only=True)
class RandomRouter:
    """Gives a sentence the probabilities of an unrelated one: as sure as a mixture, but blind."""

    pool: np.ndarray  # (sentences, filters)

    def log_probabilities(self, latent: np.ndarray, fingerprints: np.ndarray) -> np.ndarray:
        return self.pool[fingerprints % len(self.pool)]


@dataclass(frozen=True, kw_only=True)
class LinearRouter:
    weight: np.ndarray  # (hidden, filters)
    bias: np.ndarray  # (filters,)

    def log_probabilities(self, latent: np.ndarray, fingerprints: np.ndarray) -> np.ndarray:
        return normalised(latent @ self.weight + self.bias)
