import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import adjusted_rand_score
from sklearn.metrics.cluster import contingency_matrix

from lems_analysis.agreement import agreement
from lems_analysis.projection import closed_up
from lems_analysis.regions import Regions

TOPICS = {
    "English": ["New York", "black dog", "bank of England", "power button"],
    "French": ["chien noir", "salle de bains", "premier ministre", "carte bancaire"],
    "Chinese": ["电子阅读器", "乌克兰", "新冠病毒", "聊天记录"],
}
FRAMES = {
    "English": "The {} is in the {} of a {}.",
    "French": "Le {} et la {} de {}.",
    "Chinese": "{}，{}。{}",
}


@pytest.mark.parametrize("language", TOPICS)
def test_islands_are_named_by_their_whole_phrases(language):
    islands = np.arange(48) % 4
    sources = [
        FRAMES[language].format(f"u{n}", TOPICS[language][of], f"v{n}") for n, of in enumerate(islands)
    ]
    points = 100 * np.array([[0, 0], [0, 1], [1, 0], [1, 1]])[islands]
    regions = Regions(pd.Series(sources), points)
    named = {region.label: set(islands[regions.mask(at)]) for at, region in enumerate(regions.each)}
    assert named == {topic: {at} for at, topic in enumerate(TOPICS[language])}


def test_each_scale_divides_the_one_before_and_noise_is_seldom_named():
    random = np.random.default_rng(0)
    sources = [" ".join(f"word{n}"[::-1] for n in random.integers(200, size=8)) for _ in range(3_000)]
    regions = Regions(pd.Series(sources), random.normal(size=(3_000, 2)))
    masks = np.array([regions.mask(at) for at in range(len(regions.each))])
    parents = np.array([region.parent for region in regions.each])
    assert masks.sum(axis=1).tolist() == [region.size for region in regions.each]
    for parent in set(parents):
        whole = np.ones(3_000) if parent is None else masks[parent]
        assert np.array_equal(masks[parents == parent].sum(axis=0), whole)
    assert masks[regions.broadest(), np.arange(3_000)].all()
    assert len(masks) > 200 and np.mean([bool(region.label) for region in regions.each]) < 0.1


@pytest.mark.parametrize("sources", [[""], ["?", "?"], ["a", "😀", "\u200d"], ["same words here"] * 40])
def test_the_least_maps_have_one_region_for_each_sentence(sources):
    regions = Regions(pd.Series(sources), np.zeros((len(sources), 2)))
    assert regions.mask(0).all() and len(regions.each) == 1


@pytest.mark.parametrize("seed", range(4))
def test_agreement_is_scikit_learns_without_the_empty_cells(seed):
    random = np.random.default_rng(seed)
    clusters = random.integers(seed + 1, size=200)
    cells = pd.Series(
        np.where(random.random(200) < 0.5, clusters.astype(str), random.choice(["a", "b", ""], 200))
    )
    found, filled = agreement(clusters, cells), cells != ""
    expected = contingency_matrix(clusters[filled], cells[filled])
    assert np.array_equal(found.table[:, np.argsort(found.values)], expected)
    assert found.ari == pytest.approx(100 * adjusted_rand_score(clusters[filled], cells[filled]), abs=1e-9)
    assert found.purity == pytest.approx(100 * expected.max(axis=1).sum() / filled.sum())


def test_many_numbers_are_cut_into_ranges():
    found = agreement(np.arange(101) // 60, pd.Series([*map(str, range(100)), ""]))
    assert found.values == ["0 to 19", "20 to 39", "40 to 59", "60 to 79", "80 to 99"]
    assert (found.table[0].tolist(), found.purity) == ([20, 20, 20, 0, 0], 40)
    assert agreement(np.zeros(2, int), pd.Series(["", None])) is None


def test_far_islands_are_brought_in_with_their_shapes():
    island = np.random.default_rng(0).random((50, 2))
    near, far = np.split(closed_up(np.vstack([island, island + np.array([40, -30])])), 2)
    assert near - near[0] == pytest.approx(island - island[0]) == far - far[0]
    assert 1 < far[:, 0].min() - near[:, 0].max() < 2 and 1 < near[:, 1].min() - far[:, 1].max() < 2
