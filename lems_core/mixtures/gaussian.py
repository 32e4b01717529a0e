"""The paper's Gaussian mixture (section 3.2), and the Dirichlet process that finds how many to mix."""

import warnings
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

_RIDGE = 1e-3  # of the mean variance: keeps a cluster of duplicates, or a collapsed space, invertible
_LEAST_SHARE = 0.02  # of the points: a component of the process that claims fewer is spare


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
        return cls._of(_quietly_fitted(model, points))

    @classmethod
    def fit_dirichlet_process(cls, points: np.ndarray, most: int, seed: int) -> Self:
        """Variational inference over at most `most` components, repeated until all are in use."""
        from sklearn.mixture import BayesianGaussianMixture

        size = points.shape[1]
        spread = np.atleast_2d(np.cov(points.T)) + _ridge(points) * np.eye(size)
        model = BayesianGaussianMixture(
            n_components=min(most, len(points)),
            # A component is expected to have half the variance of all the points, and to lie anywhere.
            # The default priors cut even a single Gaussian into pieces.
            covariance_prior=size * spread / 2,
            mean_precision_prior=0.01,
            reg_covar=_ridge(points),
            tol=1e-6 * len(points),  # spare components drain slowly
            max_iter=500,
            random_state=seed,
        )
        sizes = np.bincount(_quietly_fitted(model, points).predict(points))
        in_use = int((sizes >= _LEAST_SHARE * len(points)).sum())
        # A spare component still holds weight that belongs to the others, so they are fitted without it.
        return cls._of(model) if in_use == most else cls.fit_dirichlet_process(points, in_use, seed)

    @classmethod
    def _of(cls, model: Any) -> Self:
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


def _ridge(points: np.ndarray) -> float:
    return _RIDGE * points.var(axis=0).mean() + 1e-12


def _quietly_fitted(model: Any, points: np.ndarray) -> Any:
    from sklearn.exceptions import ConvergenceWarning

    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        return model.fit(points)
