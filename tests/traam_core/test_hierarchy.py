import re
from itertools import combinations

import dendropy
import numpy as np
import pytest
from scipy.cluster.hierarchy import cophenet, fcluster, linkage
from scipy.spatial.distance import squareform
from sklearn.metrics import adjusted_rand_score

from bitext import InputError
from traam_core import hierarchy
from traam_core.hierarchy import Dendrogram

POINTS = np.random.default_rng(0).normal(size=(40, 5))


def groups_of(tree, count):
    labels = np.full(len(tree.order), -1)
    for number, node in enumerate(tree.cut([tree.root], count)):
        labels[tree.leaves(node)] = number
    return labels


@pytest.mark.parametrize(
    ("method", "distance", "metric"),
    [
        ("ward", "euclidean", "euclidean"),
        ("average", "cosine", "cosine"),
        ("complete", "manhattan", "cityblock"),
        ("single", "euclidean", "euclidean"),
    ],
)
def test_cuts_and_heights_are_scipys(method, distance, metric):
    tree, merges = Dendrogram.of(POINTS, method, distance), linkage(POINTS, method, metric)
    for count in (2, 5, 17):
        assert adjusted_rand_score(groups_of(tree, count), fcluster(merges, count, "maxclust")) == 1
    joined = [tree.heights[tree.joining(0, leaf)] for leaf in range(40)]
    assert joined == pytest.approx(squareform(cophenet(merges))[0])


def test_a_sample_finds_the_clusters_of_a_large_set(monkeypatch):
    monkeypatch.setattr(hierarchy, "EXACT_UP_TO", 60)
    rng = np.random.default_rng(0)
    truth = rng.integers(5, size=5000)
    tree = Dendrogram.of(10 * np.eye(5)[truth] + rng.normal(size=(5000, 5)))
    assert adjusted_rand_score(groups_of(tree, 5), truth) == 1
    assert sorted(tree.order) == list(range(5000))
    assert (tree.heights[:-1] <= tree.heights[tree.parents[:-1]]).all()


@pytest.mark.parametrize("count", [1, 2, 3000])
def test_collapsed_vectors_still_make_a_tree(count, monkeypatch):
    monkeypatch.setattr(hierarchy, "EXACT_UP_TO", 60)
    tree = Dendrogram.of(np.zeros((count, 3), "f4"), "average", "cosine")
    assert len(set(groups_of(tree, 4))) == min(count, 4)


def test_newick_quotes_labels_and_copes_with_any_depth():
    tree = Dendrogram.of(np.array([[0.0], [1.0], [4.0]]), "single")
    assert tree.newick(tree.root, ["it's", "(b):", "c\nd"]) == "(('it''s':1,'(b):':1):2,'c d':3);\n"
    chain = Dendrogram.of(np.arange(1500.0)[:, None] ** 2, "single")
    assert re.match(r"\({1499}'", chain.newick(chain.root, ["x"] * 1500))


def test_ward_refuses_other_distances():
    with pytest.raises(InputError, match="Euclidean"):
        Dendrogram.of(POINTS, "ward", "cosine")


def test_a_phylogeny_library_reads_the_newick_with_its_labels_and_distances():
    labels = ["it's / c'est", "(b):;", "[a comment], no", "under_score", "పైన / on", "''", '"', "ε / ε"]
    vectors = POINTS[: len(labels)]
    tree = Dendrogram.of(vectors, "average", "euclidean")
    read = dendropy.Tree.get(data=tree.newick(tree.root, labels), schema="newick")
    taxa = {taxon.label: taxon for taxon in read.taxon_namespace}
    assert taxa.keys() == set(labels)
    apart = read.phylogenetic_distance_matrix()
    found = [apart(taxa[a], taxa[b]) / 2 for a, b in combinations(labels, 2)]
    assert found == pytest.approx(cophenet(linkage(vectors, "average")), rel=1e-4)
