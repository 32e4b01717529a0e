import numpy as np

from lems_core.learnt_router import fit_router

POINTS = np.random.default_rng(0).normal(size=(600, 5)) + 3
BY_FIRST_AXIS = np.eye(2)[(POINTS[:, 0] > 3).astype(int)]


def routes(costs):
    router = fit_router(POINTS[:400], BY_FIRST_AXIS[:400], costs[:400])
    return router.log_probabilities(POINTS[400:], np.zeros(200, int)).argmax(axis=1)


def test_it_leaves_the_mixture_for_the_filter_that_decodes_best():
    best = (POINTS[:, 1] > 3).astype(int)
    assert np.mean(routes(1 - np.eye(2)[best]) == best[400:]) > 0.9


def test_it_keeps_in_use_a_filter_that_is_a_little_worse_everywhere():
    costs = np.random.default_rng(1).normal(size=(600, 2)) + np.array([0, 0.5])
    assert routes(costs).mean() > 0.15
