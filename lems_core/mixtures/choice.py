"""From a config to a fitted mixture: its kind, the best of several starts, and held-out likelihood."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from lems_core.config import LEMSConfig
from lems_core.mixtures.base import Mixture, log_likelihood
from lems_core.mixtures.directions import VonMisesFishers
from lems_core.mixtures.dirichlet import fit_dirichlet_process
from lems_core.mixtures.gaussian import Gaussians
from lems_core.mixtures.non_negative import Exponentials, Poissons, SoftplusExponentials, SoftplusPoissons

STORED_KINDS: dict[str, type] = {
    "Gaussians": Gaussians,
    "VonMisesFishers": VonMisesFishers,
    "Exponentials": Exponentials,
    "Poissons": Poissons,
    "SoftplusExponentials": SoftplusExponentials,
    "SoftplusPoissons": SoftplusPoissons,
}

_STARTS = 4
_FAIR_SHARE = 0.25  # of an even split: a smaller cluster leaves its filter too little to learn from
_FOLDS = 3

Fit = Callable[[np.ndarray, int, int], Mixture]  # from points, a count and a seed

# Densities of the same points with the same count, so their likelihoods can be compared.
_COMPARABLE: dict[str, Fit] = {
    "gaussian (full)": partial(Gaussians.fit, covariance="full"),
    "gaussian (diag)": partial(Gaussians.fit, covariance="diag"),
    "gaussian (tied)": partial(Gaussians.fit, covariance="tied"),
    "exponential": SoftplusExponentials.fit,
}
_FITS: dict[str, Fit] = _COMPARABLE | {
    "von-mises-fisher": VonMisesFishers.fit,
    "poisson": SoftplusPoissons.fit,
}


@dataclass(frozen=True, kw_only=True)
class Choice:
    kind: str
    held_out: dict[str, float]  # for each kind that was compared, the log likelihood of an unseen sentence


def fit_mixture(points: np.ndarray, config: LEMSConfig) -> tuple[Mixture, Choice]:
    count, seed = config.clusters, config.seed
    if config.mixture == "dirichlet":
        return fit_dirichlet_process(points, count, seed), Choice(kind="dirichlet", held_out={})
    held_out = held_out_likelihoods(points, count, seed) if config.mixture == "likeliest" else {}
    asked = config.mixture if config.mixture in _FITS else f"gaussian ({config.covariance})"
    kind = max(held_out, key=held_out.__getitem__, default=asked)
    return _best_start(_FITS[kind], points, count, seed), Choice(kind=kind, held_out=held_out)


def held_out_likelihoods(points: np.ndarray, count: int, seed: int) -> dict[str, float]:
    """By cross-validation; empty where there are too few points for it."""
    distinct, copy_of = np.unique(points, axis=0, return_inverse=True)
    if len(distinct) < _FOLDS * count:
        return {}
    # Copies of a point share a fold, or the narrowest mixture would win by remembering them.
    folds = np.random.default_rng(seed).permutation(len(distinct))[copy_of] % _FOLDS
    splits = [(points[folds != fold], points[folds == fold]) for fold in range(_FOLDS)]
    return {
        kind: sum(log_likelihood(fit(seen, count, seed), unseen) for seen, unseen in splits) / len(points)
        for kind, fit in _COMPARABLE.items()
    }


def _best_start(fit: Fit, points: np.ndarray, count: int, seed: int) -> Mixture:
    """The likeliest of several starts, among those that leave no cluster tiny."""

    def merit(mixture: Mixture) -> tuple[float, float]:
        sizes = np.bincount(mixture.log_joint(points).argmax(axis=1), minlength=count)
        return min(sizes.min() / sizes.mean(), _FAIR_SHARE), log_likelihood(mixture, points)

    seeds = np.random.default_rng(seed).integers(2**31, size=_STARTS if count > 1 else 1)
    return max((fit(points, count, int(start)) for start in seeds), key=merit)
