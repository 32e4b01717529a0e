"""The paper's Gaussian mixture (section 3.2)."""

import warnings
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

_RIDGE = 1e-3  # of the mean variance: keeps a cluster of duplicates, or a collapsed space, invertible


@dataclass(frozen=True, kw_only=True)
class Gaussians:
    weights: np.ndarray  # (components,)
    means: np.ndarray  # (components, dimensions)
    whiteners: np.ndarray  # (components, dimensions, dimensions); Cholesky factors of the precisions
    covariance_parameters: np.ndarray  # (1,)

    @classmethod
    def fit(cls, points: np.ndarray, count: int, seed: int, covariance: str) -> Self:
        from sklearn.mixture import GaussianMixture

        model = GaussianMixture(count, covariance_type=covariance, reg_covar=ridge(points), random_state=seed)
        return cls.fitted_by(model, points)

    @classmethod
    def fitted_by(cls, model: Any, points: np.ndarray) -> Self:
        """`model` is either of scikit-learn's Gaussian mixtures."""
        from sklearn.exceptions import ConvergenceWarning

        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            model.fit(points)
        (count, size), covariance = model.means_.shape, model.covariance_type
        factors = model.precisions_cholesky_
        whiteners = factors[:, None] * np.eye(size) if covariance == "diag" else factors
        triangle = size * (size + 1) // 2
        free = {"full": count * triangle, "diag": count * size, "tied": triangle}[covariance]
        return cls(
            weights=model.weights_,
            means=model.means_,
            whiteners=np.broadcast_to(whiteners, (count, size, size)).copy(),
            covariance_parameters=np.array([free]),
        )

    def log_joint(self, points: np.ndarray) -> np.ndarray:
        squares = [
            np.square((points - mean) @ whitener).sum(axis=1)
            for mean, whitener in zip(self.means, self.whiteners, strict=True)
        ]
        log_scales = np.log(self.whiteners.diagonal(axis1=1, axis2=2)).sum(axis=1)
        constant = points.shape[1] * np.log(2 * np.pi)
        return np.log(self.weights) + log_scales - (np.column_stack(squares) + constant) / 2

    @property
    def free_parameters(self) -> int:
        return int(self.covariance_parameters[0]) + self.means.size + len(self.weights) - 1


def ridge(points: np.ndarray) -> float:
    return _RIDGE * points.var(axis=0).mean() + 1e-12
