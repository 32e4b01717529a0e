import numpy as np
import pytest
from scipy.spatial import ConvexHull, Delaunay

from lems_app.ui.chart import Lasso


@pytest.mark.parametrize("seed", range(5))
def test_a_convex_lasso_holds_what_a_triangulation_finds(seed):
    random = np.random.default_rng(seed)
    cloud, points = random.normal(size=(30, 2)), random.normal(size=(2_000, 2)) * 2
    corners = cloud[ConvexHull(cloud).vertices]
    inside = Lasso(*map(tuple, corners.T)).contains(*points.T)
    assert np.array_equal(inside, Delaunay(corners).find_simplex(points) >= 0)


def test_a_notch_is_outside_even_level_with_a_corner():
    cup = Lasso((0, 3, 3, 2, 2, 1, 1, 0), (0, 0, 3, 3, 1, 1, 3, 3))
    x, y = [0.5, 1.5, 2.5, 1.5, 0.5, 4], [2, 2, 2, 0.5, 1, 1]
    assert cup.contains(x, y).tolist() == [True, False, True, True, True, False]
