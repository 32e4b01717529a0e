"""Each mixture recovers the parameters of data drawn from it, and has the density that SciPy gives."""

import numpy as np
import pytest
from scipy import stats
from scipy.integrate import trapezoid
from scipy.special import gammaln, logsumexp

from lems_core.mixtures.directions import VonMisesFishers, _log_bessel
from lems_core.mixtures.dirichlet import Prior, fit_dirichlet_process
from lems_core.mixtures.gaussian import Gaussians
from lems_core.mixtures.non_negative import Exponentials, Poissons, SoftplusExponentials

WEIGHTS = np.array([0.3, 0.7])
MEANS = np.array([[4.0, 0.0, -2.0], [-1.0, 2.0, 1.0]])
LEANING = np.array([[1.0, 0.6, 0.0], [0.6, 1.0, 0.3], [0.0, 0.3, 0.5]])
COVARIANCES = {
    "full": [LEANING, np.diag([2.0, 0.5, 1.0])],
    "diag": [np.diag([1.0, 0.3, 2.0]), np.diag([2.0, 0.5, 1.0])],
    "tied": [LEANING, LEANING],
}


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def drawn(samplers, total=5000):
    return np.vstack([draw(int(total * weight)) for draw, weight in zip(samplers, WEIGHTS, strict=True)])


def order_of(mixture):
    order = mixture.weights.argsort()
    assert mixture.weights[order] == pytest.approx(WEIGHTS, abs=0.02)
    return order


def assert_density(mixture, points, log_densities):
    assert mixture.log_joint(points) == pytest.approx(
        np.log(mixture.weights) + np.column_stack(log_densities)
    )


@pytest.mark.parametrize("shape", [*COVARIANCES, "process"])
def test_gaussians(rng, shape):
    truth = COVARIANCES.get(shape, COVARIANCES["full"])
    points = drawn(
        [stats.multivariate_normal(*part, seed=rng).rvs for part in zip(MEANS, truth, strict=True)]
    )
    if shape == "process":
        mixture = fit_dirichlet_process(points, 4, seed=0)
    else:
        mixture = Gaussians.fit(points, 2, 0, shape)
    order, covariances = order_of(mixture), np.linalg.inv(mixture.whiteners @ mixture.whiteners.mT)
    assert mixture.means[order] == pytest.approx(MEANS, abs=0.1)
    assert covariances[order] == pytest.approx(np.array(truth), abs=0.15)
    parts = zip(mixture.means, covariances, strict=True)
    assert_density(
        mixture, points[:9], [stats.multivariate_normal(*part).logpdf(points[:9]) for part in parts]
    )


@pytest.mark.parametrize("count", [1, 2, 3, 5, 8])
def test_the_dirichlet_process_finds_the_count(rng, count):
    centres = 4 * rng.standard_normal((count, 8))
    points = np.repeat(centres, 400, axis=0) + rng.standard_normal((400 * count, 8))
    assert len(fit_dirichlet_process(points, 12, seed=0).weights) == count


def test_a_clusters_evidence_is_the_product_of_its_points_predictive_densities(rng):
    points = rng.standard_normal((6, 3))
    mean, scatter, freedom, precision, total = MEANS[0], LEANING, 5, 0.01, 0
    prior = Prior(mean=mean, scatter=scatter, freedom=freedom)
    for point in points:
        shape = scatter * (precision + 1) / (precision * (freedom - 2))
        total += stats.multivariate_t(mean, shape, df=freedom - 2).logpdf(point)
        scatter = scatter + precision / (precision + 1) * np.outer(point - mean, point - mean)
        mean, precision, freedom = (precision * mean + point) / (precision + 1), precision + 1, freedom + 1
    assert prior.log_evidence(points) == pytest.approx(total)


def test_von_mises_fishers(rng):
    directions, concentrations = MEANS / np.linalg.norm(MEANS, axis=1, keepdims=True), [30.0, 6.0]
    parts = zip(directions, concentrations, strict=True)
    units = drawn([stats.vonmises_fisher(*part, seed=rng).rvs for part in parts])
    mixture = VonMisesFishers.fit(units * rng.uniform(0.1, 10, (len(units), 1)), 2, seed=0)
    order = order_of(mixture)
    assert mixture.directions[order] == pytest.approx(directions, abs=0.03)
    assert mixture.concentrations[order] == pytest.approx(concentrations, rel=0.07)
    parts = zip(mixture.directions, mixture.concentrations, strict=True)
    assert_density(mixture, units[:9], [stats.vonmises_fisher(*part).logpdf(units[:9]) for part in parts])


def test_the_bessel_function_survives_high_orders():
    order, x = 511, np.array([0.01, 5.0, 60.0, 400.0])
    k = np.arange(2000)[:, None]
    series = logsumexp((2 * k + order) * np.log(x / 2) - gammaln(k + 1) - gammaln(k + order + 1), axis=0)
    assert _log_bessel(order, x) == pytest.approx(series, abs=1e-3)


def test_exponentials(rng):
    rates = np.array([[0.2, 5.0, 1.0], [3.0, 0.5, 1.0]])
    values = drawn([lambda n, rate=rate: rng.exponential(1 / rate, (n, 3)) for rate in rates])
    mixture = Exponentials.fit(values, 2, seed=0)
    assert mixture.rates[order_of(mixture)] == pytest.approx(rates, rel=0.08)
    densities = [stats.expon(scale=1 / rate).logpdf(values[:9]).sum(axis=1) for rate in mixture.rates]
    assert_density(mixture, values[:9], densities)


def test_poissons(rng):
    rates = np.array([[0.5, 6.0, 2.0], [4.0, 2.0, 2.0]])
    counts = drawn([lambda n, rate=rate: rng.poisson(rate, (n, 3)) for rate in rates])
    mixture = Poissons.fit(counts, 2, seed=0)
    assert mixture.rates[order_of(mixture)] == pytest.approx(rates, rel=0.08)
    densities = [stats.poisson(rate).logpmf(counts[:9]).sum(axis=1) for rate in mixture.rates]
    assert_density(mixture, counts[:9], densities)


def test_mapped_exponentials_are_a_density_of_the_unmapped_points(rng):
    mixture = SoftplusExponentials.fit(3 * rng.standard_normal((500, 1)), 2, seed=0)
    line = np.linspace(-80, 80, 20_001)
    assert trapezoid(np.exp(mixture.log_joint(line[:, None])).sum(axis=1), line) == pytest.approx(1, abs=1e-4)
