"""The chart against an enumerator that builds every tree over every set of links."""

from itertools import combinations, permutations, product
from math import prod

import numpy as np
import pytest

from traam_core.biparser import bracketing
from traam_core.biparser.bracketing import Boundaries
from traam_core.biparser.cells import Layout
from traam_core.biparser.chart import Rules, biparse, empty_chart
from traam_core.biparser.cohesion import Cohesion, bracket
from traam_core.distributional import Text
from traam_core.trees import Span, links, words

STRAIGHT, INVERTED = 0.9, 0.35


def inversion_counts(targets):
    """The number of inverted nodes in each binary tree over this order. Empty if there is no such tree."""
    if len(targets) < 2:
        return {0}
    counts = set()
    for cut in range(1, len(targets)):
        left, right = targets[:cut], targets[cut:]
        if max(left) < min(right) or min(left) > max(right):
            below = product(inversion_counts(left), inversion_counts(right))
            counts |= {one + other + (left[0] > right[0]) for one, other in below}
    return counts


def every_parse(weights):
    height, width = weights.shape
    for size in range(min(height, width) + 1):
        for rows, columns in product(combinations(range(height), size), permutations(range(width), size)):
            for inverted in inversion_counts(columns):
                chosen, straight = list(zip(rows, columns, strict=True)), max(size - 1, 0) - inverted
                weight = (
                    prod(float(weights[link]) for link in chosen) * STRAIGHT**straight * INVERTED**inverted
                )
                yield weight, chosen, straight, inverted


def run_chart(weights, beam=200, threshold=0.0):
    height, width = weights.shape
    layout = Layout(np.array([0, height]), np.array([0, width]), np.array([0, weights.size]))
    cells, partners = weights.ravel().copy(), np.empty(height, np.int32)
    rules = Rules(STRAIGHT, INVERTED, beam, threshold)
    [totals] = biparse(0, 1, layout, rules, empty_chart(height, width, beam), cells, partners)
    return totals, cells.reshape(height, width), [(i, j) for i, j in enumerate(partners.tolist()) if j >= 0]


def random_weights(height, width, seed):
    rng = np.random.default_rng([height, width, seed])
    return (np.exp(rng.normal(0.5, 1.5, (height, width))) * (rng.random((height, width)) > 0.15)).astype("f4")


@pytest.mark.parametrize(("height", "width"), list(product(range(1, 6), repeat=2)))
@pytest.mark.parametrize("seed", range(3))
def test_inside_posteriors_and_best_parse_equal_enumeration(height, width, seed):
    weights = random_weights(height, width, seed)
    parses = list(every_parse(weights))
    total = sum(parse[0] for parse in parses)
    expected = np.zeros(weights.shape)
    for weight, chosen, _, _ in parses:
        for link in chosen:
            expected[link] += weight / total
    joins = [sum(parse[0] * parse[column] for parse in parses) / total for column in (2, 3)]

    totals, posterior, best = run_chart(weights)

    assert totals == pytest.approx([*joins, total])
    assert posterior == pytest.approx(expected, abs=1e-6)
    assert best == max(parses)[1]


def test_every_parse_is_bracketed_into_a_tree_with_its_links_words_and_inversions():
    pair = list("abcde"), list("vwxyz")
    cohesion = Cohesion([{"b c": 0.9}, {"y z": 0.5}])
    for _, chosen, _, inverted in every_parse(np.ones((5, 5))):
        tree = bracket(pair, chosen, cohesion)
        assert (words(tree), sorted(links(tree)), str(tree).count("<")) == (pair, chosen, inverted)


def test_the_inside_out_order_loses_one_link():
    weights = np.zeros((4, 4), "f4")
    weights[range(4), [1, 3, 0, 2]] = [50, 50, 20, 50]
    assert run_chart(weights)[2] == [(0, 1), (1, 3), (3, 2)]


@pytest.mark.parametrize("seed", range(5))
def test_pruning_only_loses_mass(seed):
    weights = random_weights(5, 5, seed)
    totals, posterior, best = run_chart(weights, beam=2, threshold=0.01)
    assert 1 < totals[2] < run_chart(weights)[0][2]
    assert max(posterior.sum(axis=0).max(), posterior.sum(axis=1).max()) <= 1 + 1e-6
    assert best in [parse[1] for parse in every_parse(weights)]


def test_the_longest_sentence_at_the_heaviest_weights_stays_finite():
    totals, posterior, best = run_chart(np.eye(150, dtype="f4") * 100, beam=3, threshold=0.01)
    assert np.isfinite(totals).all()
    assert np.diag(posterior).min() > 0.9
    assert best == [(i, i) for i in range(150)]


@pytest.mark.parametrize("final", [(False, False), (True, False), (False, True), (True, True)])
def test_any_boundaries_give_a_tree_with_the_parses_links_words_and_inversions(final):
    pair = list("abcde"), list("vw,yz")
    languages = [
        Boundaries.of(Text([side, side[1:3], side[3:]]), end) for side, end in zip(pair, final, strict=True)
    ]
    for _, chosen, _, inverted in every_parse(np.ones((5, 5))):
        tree = bracketing.bracket(pair, [Span(i, i + 1, j, j + 1) for i, j in chosen], languages)
        assert (words(tree), sorted(links(tree)), str(tree).count("<")) == (pair, chosen, inverted)
