import random
from collections import Counter

import pytest

from bitext import InputError
from traam_core import Leaf, Node, read_tree
from traam_core.forest import Forest
from traam_core.trees import links, read_trees, spans, words

SLIDE_TREE = "A<A[చతురస్రము/square]A<A[పైనున్న/on]A[బ్లాకుని/block]>A[తీసుకో/take]>"
AWKWARD = ["a", "A[b", "b c", "]", "<b>", "1/2", "\\", "ε", "ε ε", "పైన\u200cలో"]


def random_tree(rng, depth):
    if not depth or rng.random() < 0.2:
        return Leaf(*rng.sample([*AWKWARD, ""], 2))
    return Node(random_tree(rng, depth - 1), random_tree(rng, depth - 1), rng.random() < 0.5)


def test_the_slides_notation_is_read():
    tree = read_tree(SLIDE_TREE)
    assert words(tree)[1] == ["take", "block", "on", "square"]
    assert links(tree) == [(0, 3), (1, 2), (2, 1), (3, 0)]
    assert read_tree("A [భూకుని/block]") == Leaf("భూకుని", "block")


def test_any_tree_is_read_back_as_printed():
    for seed in range(200):
        tree = random_tree(random.Random(seed), 4)
        assert read_tree(str(tree)) == tree


@pytest.mark.parametrize(
    "text", ["a/b", "A[a]", "A[ε/ε]", "A<A[a/b]]", "A[A[a/b]", "A[a/b]A[c/d]", "A<>", "]"]
)
def test_a_faulty_tree_is_refused_with_its_line(text):
    with pytest.raises(InputError, match=r"mine.txt:3: Not a biparse at character \d"):
        read_trees(f"A[a/b]\n\n{text}\n", "mine.txt")


def test_a_very_deep_tree_is_refused():
    with pytest.raises(InputError, match="levels deep"):
        read_tree("A[" + "A[a/b]" * 5000 + "]")


def test_a_forest_has_each_subtree_with_its_span_and_its_neighbours():
    trees = [random_tree(random.Random(seed), 4) for seed in range(20)]
    forest = Forest(trees)
    contexts, neighbours = forest.contexts(), {}
    for number, tree in enumerate(trees):
        nodes = range(forest.starts[number], forest.starts[number + 1])
        found = [(forest.subtrees[forest.identity[node]], tuple(forest.spans[node])) for node in nodes]
        assert Counter(found) == Counter(spans(tree))
        source, target = (["edge", *side, "edge"] for side in words(tree))
        for node in nodes:
            a, b, c, d = forest.spans[node]
            for code, word in zip(
                contexts[node], [source[a], source[b + 1], target[c], target[d + 1]], strict=True
            ):
                assert neighbours.setdefault(code, word) == word
    assert len(set(forest.subtrees)) == len(forest.subtrees)
