"""A mixture of von Mises-Fisher distributions, which sees only each point's direction."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from lems_core.mixtures.base import expectation_maximisation, k_means_labels

# Bounds on the length of a cluster's mean. At 1, as for duplicates, the concentration would be infinite.
_SHORTEST_MEAN, _LONGEST_MEAN = 1e-6, 1 - 1e-4
_BISECTIONS = 30


@dataclass(frozen=True, kw_only=True)
class VonMisesFishers:
    weights: np.ndarray  # (components,)
    directions: np.ndarray  # (components, dimensions); of unit length
    concentrations: np.ndarray  # (components,)
    log_normalisers: np.ndarray  # (components,)

    @classmethod
    def fit(cls, points: np.ndarray, count: int, seed: int) -> Self:
        units = _unit(points)
        return expectation_maximisation(units, k_means_labels(units, count, seed), cls._with_means)

    @classmethod
    def _with_means(cls, weights: np.ndarray, means: np.ndarray) -> Self:
        size = means.shape[1]
        lengths = np.linalg.norm(means, axis=1).clip(_SHORTEST_MEAN, _LONGEST_MEAN)
        concentrations = _concentrations(lengths, size)
        order = size / 2 - 1
        log_normalisers = order * np.log(concentrations) - size / 2 * np.log(2 * np.pi)
        return cls(
            weights=weights,
            directions=_unit(means),
            concentrations=concentrations,
            log_normalisers=log_normalisers - _log_bessel(order, concentrations),
        )

    def log_joint(self, points: np.ndarray) -> np.ndarray:
        cosines = _unit(points) @ self.directions.T
        return np.log(self.weights) + self.log_normalisers + self.concentrations * cosines

    @property
    def free_parameters(self) -> int:
        # A direction has one fewer than its dimensions, and its concentration makes that up.
        return self.directions.size + len(self.weights) - 1


def _unit(points: np.ndarray) -> np.ndarray:
    return points / np.linalg.norm(points, axis=1, keepdims=True).clip(min=1e-300)


def _concentrations(lengths: np.ndarray, size: int) -> np.ndarray:
    """Solves I(size / 2, k) / I(size / 2 - 1, k) = length, near the estimate of Banerjee et al. (2005)."""
    estimate = np.log(lengths * (size - lengths**2) / (1 - lengths**2))
    low, high = estimate - 2, estimate + 2
    for _ in range(_BISECTIONS):
        middle = (low + high) / 2
        log_length = _log_bessel(size / 2, np.exp(middle)) - _log_bessel(size / 2 - 1, np.exp(middle))
        too_loose = log_length < np.log(lengths)
        low, high = np.where(too_loose, middle, low), np.where(too_loose, high, middle)
    return np.exp((low + high) / 2)


def _log_bessel(order: float, x: np.ndarray) -> np.ndarray:
    """log I(order, x). It underflows at high orders, which is where Debye's expansion is accurate."""
    from scipy.special import ive

    scaled = ive(order, x)
    underflown = scaled < 1e-290
    result = np.log(np.where(underflown, 1, scaled)) + x
    radius = np.hypot(order, small := x[underflown])
    result[underflown] = radius + order * np.log(small / (order + radius)) - np.log(2 * np.pi * radius) / 2
    return result
