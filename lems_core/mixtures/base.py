"""What every mixture offers, and expectation-maximisation for those that scikit-learn lacks."""

import warnings
from collections.abc import Callable
from typing import Protocol, TypeVar

import numpy as np

_MOST_ROUNDS = 200
_TOLERANCE = 1e-5  # nats for each point
_FLOOR = 1e-6  # of a responsibility, so that a component that loses every point still has parameters


class Mixture(Protocol):
    """A frozen dataclass of arrays and other such dataclasses, which is how it is stored."""

    def log_joint(self, points: np.ndarray) -> np.ndarray:
        """log(weight * density) of each component, (points, components)."""
        ...

    @property
    def free_parameters(self) -> int: ...


M = TypeVar("M", bound=Mixture)


def log_likelihood(mixture: Mixture, points: np.ndarray) -> float:
    return float(np.logaddexp.reduce(mixture.log_joint(points), axis=1).sum())


def k_means_labels(features: np.ndarray, count: int, seed: int) -> np.ndarray:
    """As one-hot rows, (points, count)."""
    from sklearn.cluster import KMeans
    from sklearn.exceptions import ConvergenceWarning

    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):  # duplicate points
        return np.eye(count)[KMeans(count, n_init=1, random_state=seed).fit_predict(features)]


def expectation_maximisation(
    points: np.ndarray, responsibilities: np.ndarray, maximise: Callable[[np.ndarray, np.ndarray], M]
) -> M:
    """`maximise` makes a mixture from its weights and its components' weighted means of `points`."""
    reached = -np.inf
    for _ in range(_MOST_ROUNDS):
        responsibilities = responsibilities + _FLOOR
        masses = responsibilities.sum(axis=0)
        mixture = maximise(masses / masses.sum(), responsibilities.T @ points / masses[:, None])
        joint = mixture.log_joint(points)
        evidence = np.logaddexp.reduce(joint, axis=1, keepdims=True)
        if evidence.mean() - reached < _TOLERANCE:
            break
        responsibilities, reached = np.exp(joint - evidence), evidence.mean()
    return mixture
