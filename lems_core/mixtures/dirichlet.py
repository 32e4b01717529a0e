"""A Dirichlet-process mixture of Gaussians, which finds how many components the points need."""

from dataclasses import dataclass

import numpy as np

from lems_core.mixtures.gaussian import Gaussians, ridge

_CONCENTRATION = 1.0
_PATIENCE = 3  # counts tried beyond the best so far
_MEAN_PRECISION = 0.01  # a component's mean may lie anywhere
_LEAST_SHARE = 0.02  # of the points: a smaller cluster leaves its filter too little to learn from


def fit_dirichlet_process(points: np.ndarray, most: int, seed: int) -> Gaussians:
    """Variational inference is slow to empty a spare component, and often never does. So it is run with
    ever larger counts, and the partition with the highest exact posterior probability wins."""
    from sklearn.mixture import BayesianGaussianMixture

    size = points.shape[1]
    spread = np.atleast_2d(np.cov(points.T)) + ridge(points) * np.eye(size)
    prior = Prior(mean=points.mean(axis=0), scatter=spread, freedom=size + 2)
    best, best_posterior = Gaussians.fit(points, 1, seed, "full"), prior.log_posterior([points])
    for count in range(2, min(most, len(points)) + 1):
        if count > len(best.weights) + _PATIENCE:
            break
        model = BayesianGaussianMixture(
            n_components=count,
            weight_concentration_prior=_CONCENTRATION,
            mean_precision_prior=_MEAN_PRECISION,
            covariance_prior=prior.scatter,
            degrees_of_freedom_prior=prior.freedom,
            reg_covar=ridge(points),
            tol=2e-3 * len(points),
            n_init=3,
            random_state=seed,
        )
        mixture = Gaussians.fitted_by(model, points)
        labels = mixture.log_joint(points).argmax(axis=1)
        clusters = [points[labels == label] for label in range(count)]
        none_tiny = min(map(len, clusters)) >= _LEAST_SHARE * len(points)
        if none_tiny and (posterior := prior.log_posterior(clusters)) > best_posterior:
            best, best_posterior = mixture, posterior
    return best


@dataclass(frozen=True, kw_only=True)
class Prior:
    """Normal-inverse-Wishart for each component, and the Chinese restaurant process for the partition."""

    mean: np.ndarray
    scatter: np.ndarray
    freedom: int

    def log_posterior(self, clusters: list[np.ndarray]) -> float:
        """Of a partition, up to a constant."""
        from scipy.special import gammaln

        return sum(np.log(_CONCENTRATION) + gammaln(len(part)) + self.log_evidence(part) for part in clusters)

    def log_evidence(self, cluster: np.ndarray) -> float:
        """The cluster's density with its mean and covariance integrated out."""
        from scipy.special import multigammaln

        count, size = cluster.shape
        shrinkage, freedom = _MEAN_PRECISION / (_MEAN_PRECISION + count), self.freedom + count
        centred, offset = cluster - cluster.mean(axis=0), cluster.mean(axis=0) - self.mean
        scatter = self.scatter + centred.T @ centred + shrinkage * count * np.outer(offset, offset)
        volumes = self.freedom * np.linalg.slogdet(self.scatter)[1] - freedom * np.linalg.slogdet(scatter)[1]
        gammas = multigammaln(freedom / 2, size) - multigammaln(self.freedom / 2, size)
        return gammas + (volumes + size * (np.log(shrinkage) - count * np.log(np.pi))) / 2
