"""The paper's Gaussian mixture (section 3.2), and the Dirichlet process that finds how many to mix."""

import warnings
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

_RIDGE = 1e-3  # of the mean variance: keeps a cluster of duplicates, or a collapsed space, invertible
_LEAST_SHARE = 0.02  # of the points: a component of the process that claims fewer is dropped


@dataclass(frozen=True, kw_only=True)
class Gaussians:
    weights: np.ndarray  # (components,)
    means: np.ndarray  # (components, dimensions)
    whiteners: np.ndarray  # (components, dimensions, dimensions); Cholesky factors of the precisions
    covariance_parameters: np.ndarray  # (1,)

    @classmethod
    def fit(cls, points: np.ndarray, count: int, seed: int, covariance: str) -> Self:
        from sklearn.mixture import GaussianMixture

        model = GaussianMixture(
            count, covariance_type=covariance, reg_covar=_ridge(points), random_state=seed
        )
        return cls._of(_quietly_fitted(model, points), np.arange(count))

    @classmethod
    def fit_dirichlet_process(cls, points: np.ndarray, most: int, seed: int, covariance: str) -> Self:
        """Variational inference over at most `most` components, of which those in use are kept."""
        from sklearn.mixture import BayesianGaussianMixture

        # The default prior is the points' own covariance, which is singular if they lie in a plane.
        spread = np.atleast_2d(np.cov(points.T)) + _ridge(points) * np.eye(points.shape[1])
        model = BayesianGaussianMixture(
            n_components=min(most, len(points)),
            covariance_type=covariance,
            covariance_prior=spread.diagonal() if covariance == "diag" else spread,
            reg_covar=_ridge(points),
            tol=1e-6 * len(points),  # spare components drain slowly
            max_iter=500,
            random_state=seed,
        )
        sizes = np.bincount(_quietly_fitted(model, points).predict(points))
        return cls._of(model, np.flatnonzero(sizes >= _LEAST_SHARE * len(points)))

    @classmethod
    def _of(cls, model: Any, kept: np.ndarray) -> Self:
        (fitted, size), count, covariance = model.means_.shape, len(kept), model.covariance_type
        factors = model.precisions_cholesky_
        whiteners = factors[:, None] * np.eye(size) if covariance == "diag" else factors
        triangle = size * (size + 1) // 2
        free = {"full": count * triangle, "diag": count * size, "tied": triangle}[covariance]
        return cls(
            weights=model.weights_[kept] / model.weights_[kept].sum(),
            means=model.means_[kept],
            whiteners=np.broadcast_to(whiteners, (fitted, size, size))[kept],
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


def _ridge(points: np.ndarray) -> float:
    return _RIDGE * points.var(axis=0).mean() + 1e-12


def _quietly_fitted(model: Any, points: np.ndarray) -> Any:
    from sklearn.exceptions import ConvergenceWarning

    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        return model.fit(points)
