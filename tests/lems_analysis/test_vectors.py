import numpy as np
import pytest
from sklearn.metrics.pairwise import cosine_similarity

from lems_analysis.vectors import Neighbourhood


@pytest.mark.parametrize("dimensions", [3, 64])
def test_the_nearest_are_those_of_a_full_search_even_among_near_ties(dimensions):
    random = np.random.default_rng(0)
    vectors = random.normal(size=(5, dimensions))[random.integers(5, size=3_000)]
    vectors = (3 + vectors + random.normal(size=vectors.shape) / 20).astype(np.float16)
    centred, found = vectors - vectors.astype(float).mean(axis=0), Neighbourhood(vectors)
    for row, cosines in enumerate(cosine_similarity(centred[:10], centred)):
        rows, similarities = zip(*found.nearest(vectors[row], 20), strict=True)
        assert similarities == pytest.approx(np.sort(cosines)[::-1][:20], abs=1e-5)
        assert similarities == pytest.approx(cosines[list(rows)], abs=1e-5)
