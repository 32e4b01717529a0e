"""The paper's exponential and Poisson mixtures (section 5.1), and the mapping that makes points suit them."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from lems_core.mixtures.base import expectation_maximisation, k_means_labels

_LEAST_MEAN = 1e-3  # keeps a rate finite and its logarithm defined when a cluster's values are all zero
_MEAN_COUNT = 2.0


@dataclass(frozen=True, kw_only=True)
class Exponentials:
    """Within a component, the dimensions are independent."""

    weights: np.ndarray  # (components,)
    rates: np.ndarray  # (components, dimensions)

    @classmethod
    def fit(cls, values: np.ndarray, count: int, seed: int) -> Self:
        start = k_means_labels(np.log(values + _LEAST_MEAN), count, seed)
        return expectation_maximisation(
            values, start, lambda weights, means: cls(weights=weights, rates=1 / means.clip(min=_LEAST_MEAN))
        )

    def log_joint(self, points: np.ndarray) -> np.ndarray:
        return np.log(self.weights) + np.log(self.rates).sum(axis=1) - points @ self.rates.T

    @property
    def free_parameters(self) -> int:
        return self.rates.size + len(self.weights) - 1


@dataclass(frozen=True, kw_only=True)
class Poissons:
    """Within a component, the dimensions are independent."""

    weights: np.ndarray  # (components,)
    rates: np.ndarray  # (components, dimensions)

    @classmethod
    def fit(cls, counts: np.ndarray, count: int, seed: int) -> Self:
        start = k_means_labels(np.sqrt(counts), count, seed)
        return expectation_maximisation(
            counts, start, lambda weights, means: cls(weights=weights, rates=means.clip(min=_LEAST_MEAN))
        )

    def log_joint(self, points: np.ndarray) -> np.ndarray:
        from scipy.special import gammaln

        log_factorials = gammaln(points + 1).sum(axis=1, keepdims=True)
        return np.log(self.weights) + points @ np.log(self.rates).T - self.rates.sum(axis=1) - log_factorials

    @property
    def free_parameters(self) -> int:
        return self.rates.size + len(self.weights) - 1


@dataclass(frozen=True, kw_only=True)
class SoftplusExponentials:
    """Exponentials on softplus(x / scale), which turns a logistic x into an exponential of rate 1.

    The mapping is one to one and its Jacobian is counted, so this is a density of x, as a Gaussian is.
    """

    scales: np.ndarray  # (dimensions,)
    mixture: Exponentials

    @classmethod
    def fit(cls, points: np.ndarray, count: int, seed: int) -> Self:
        scales = _logistic_scales(points)
        return cls(scales=scales, mixture=Exponentials.fit(_softplus(points / scales), count, seed))

    def log_joint(self, points: np.ndarray) -> np.ndarray:
        scaled = points / self.scales
        log_jacobian = -(_softplus(-scaled) + np.log(self.scales)).sum(axis=1, keepdims=True)
        return self.mixture.log_joint(_softplus(scaled)) + log_jacobian

    @property
    def free_parameters(self) -> int:
        return self.mixture.free_parameters + len(self.scales)


@dataclass(frozen=True, kw_only=True)
class SoftplusPoissons:
    """Poissons on the same mapping, rounded to counts."""

    scales: np.ndarray  # (dimensions,)
    mixture: Poissons

    @classmethod
    def fit(cls, points: np.ndarray, count: int, seed: int) -> Self:
        scales = _logistic_scales(points)
        return cls(scales=scales, mixture=Poissons.fit(_counts(points / scales), count, seed))

    def log_joint(self, points: np.ndarray) -> np.ndarray:
        return self.mixture.log_joint(_counts(points / self.scales))

    @property
    def free_parameters(self) -> int:
        return self.mixture.free_parameters


def _logistic_scales(points: np.ndarray) -> np.ndarray:
    """Of the logistic distribution with each dimension's variance. An unused dimension is not blown up."""
    variances = points.var(axis=0)
    return np.sqrt(3 * (variances + 1e-3 * variances.mean() + 1e-12)) / np.pi


def _softplus(values: np.ndarray) -> np.ndarray:
    return np.logaddexp(0, values)


def _counts(scaled: np.ndarray) -> np.ndarray:
    return np.rint(_MEAN_COUNT * _softplus(scaled))
