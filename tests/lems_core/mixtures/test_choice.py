import numpy as np
import pytest
from sklearn.metrics import adjusted_rand_score

from lems_core.config import MIXTURES, LEMSConfig
from lems_core.mixtures.choice import fit_mixture
from lems_core.partition import Partition, fit_partition

pytestmark = pytest.mark.filterwarnings("error")


def two_groups(kind, rng):
    noise, other = rng.standard_normal((2, 300, 8))
    lean, other_lean = rng.standard_normal((2, 8, 8))
    if kind == "exponential":
        return rng.logistic(size=(600, 8))
    first, second = {
        "gaussian (full)": (noise @ lean, other @ other_lean),
        "gaussian (tied)": (noise @ lean, other @ lean),
        "gaussian (diag)": (noise * lean[0], other * other_lean[0]),
    }[kind]
    return np.vstack([first + 8, second - 8])


@pytest.mark.parametrize("kind", ["gaussian (full)", "gaussian (tied)", "gaussian (diag)", "exponential"])
def test_held_out_likelihood_picks_the_family_that_made_the_data(kind):
    _, choice = fit_mixture(two_groups(kind, np.random.default_rng(0)), LEMSConfig(mixture="likeliest"))
    assert choice.kind == kind
    assert len(choice.held_out) == 4


@pytest.mark.parametrize("mixture", MIXTURES)
def test_every_mixture_separates_clear_groups_and_routes_the_same_once_saved(mixture, tmp_path):
    rng = np.random.default_rng(0)
    groups = rng.integers(2, size=400)
    latent = (3 * rng.standard_normal((2, 16))[groups] + rng.standard_normal((400, 16))).astype(np.float32)
    partition = fit_partition(latent, LEMSConfig(mixture=mixture, mixture_dimensions=3))
    assert adjusted_rand_score(groups, partition.labels) > 0.9
    partition.save(tmp_path)
    loaded = Partition.load(tmp_path)
    routed = np.exp(loaded.router.log_probabilities(latent, np.arange(400)))
    assert routed == pytest.approx(partition.responsibilities, abs=1e-5)
    assert loaded.choice == partition.choice


AWKWARD = {
    "all the same": np.ones((30, 6)),
    "two distinct": np.repeat(np.eye(6)[:2], 15, axis=0),
    "a line": np.linspace(0, 1, 30)[:, None] * np.ones(6),
    "three points": np.eye(6)[:3],
    "fewer points than dimensions": np.random.default_rng(0).standard_normal((12, 20)),
}


@pytest.mark.parametrize("dimensions", [0, 12])
@pytest.mark.parametrize("mixture", MIXTURES)
def test_awkward_latents_give_probabilities(mixture, dimensions):
    config = LEMSConfig(mixture=mixture, filters=3, mixture_dimensions=dimensions)
    for name, latent in AWKWARD.items():
        partition = fit_partition(latent.astype(np.float32), config)
        far_away = partition.router.log_probabilities(latent[:2] + 100, np.arange(2))
        assert np.exp(far_away).sum(axis=1) == pytest.approx(1, abs=1e-2), name
        assert partition.responsibilities.sum(axis=1) == pytest.approx(1), name
        assert np.isfinite(partition.bic), name
