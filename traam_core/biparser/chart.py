"""The pruned chart of a bracketing ITG: inside score, expected rule counts and the best parse.

The grammar is in normal form, so that each set of links has one derivation and sums count it once:
a right child never repeats its parent's orientation, and words that pair with nothing go with a neighbour.
Weights are relative to leaving every word unpaired. A parse therefore weighs the product of its links'
weights and of one rule's weight for each join of two linked parts.
"""

from typing import NamedTuple

import numpy as np
from numba import njit

from traam_core.biparser.cells import Layout

STRAIGHT, INVERTED, LEAF = range(3)
# Columns of `Chart.items`. The best parse's children are LEFT and RIGHT; a leaf's LEFT is its source word.
START, END, KIND, LEFT, RIGHT = range(5)
# Columns of `Chart.scores`.
INSIDE, BEST, OUTSIDE, MERIT = range(4)

# Scores span the whole range of a float, so the compiler may not reorder this arithmetic.
kernel = njit(cache=True, nogil=True, error_model="numpy")


class Rules(NamedTuple):
    straight: float
    inverted: float
    beam: int  # items kept for a source span
    threshold: float  # ...of those that have this share of the best one's merit


class Chart(NamedTuple):
    """An item covers a source span whose first word is linked, and the target words from START to END."""

    items: np.ndarray
    scores: np.ndarray
    edges: np.ndarray  # parent, left child, right child
    spans: np.ndarray  # (start, end, 2): the range of a source span's items
    slots: np.ndarray  # (START, END, KIND): the item in the span being filled, or -1
    moved: np.ndarray  # where pruning put each of that span's items, or -1


def empty_chart(height: int, width: int, beam: int) -> Chart:
    """Room for the worst case. Pages of memory that stay unused cost nothing."""
    shapes = 3 * (width + 1) ** 2
    beam = min(beam, shapes)
    items = height * (height + 1) // 2 * beam + shapes
    return Chart(
        np.empty((items, 5), np.int32),
        np.empty((items, 4)),
        np.empty(((height**3 // 6 + height) * beam**2, 3), np.int32),
        np.empty((height + 1, height + 1, 2), np.int32),
        np.full((width + 1, width + 1, 3), -1, np.int32),
        np.empty(items, np.int32),
    )


@kernel
def biparse(
    first: int, last: int, layout: Layout, rules: Rules, chart: Chart, cells: np.ndarray, partner: np.ndarray
) -> np.ndarray:
    """Turn the link weights in `cells` into posteriors, and give each source word its best parse's `partner`.

    Returns, for each pair, the expected straight joins, the expected inverted joins and the inside score.
    """
    totals = np.zeros((last - first, 3))
    for pair in range(first, last):
        partners = partner[layout.source[pair] : layout.source[pair + 1]]
        weights = cells[layout.cell[pair] : layout.cell[pair + 1]].reshape(len(partners), -1)
        item_count, edge_count = _inside(weights, rules, chart)
        _outside(item_count, edge_count, rules, chart, weights, totals[pair - first])
        _best(chart, partners)
    return totals


@kernel
def _inside(weights: np.ndarray, rules: Rules, chart: Chart) -> tuple[int, int]:
    items, scores, edges, spans, slots, _ = chart
    height, width = weights.shape
    # An item's merit is its score over what other source words could have earned from its target words.
    offers, forgone = np.zeros((height + 1, width)), np.ones(width + 1)
    for i in range(height):
        for j in range(width):
            offers[i + 1, j] = offers[i, j] + weights[i, j]
    count = edge_count = int(np.int64(0))  # a bare 0 would have `_prune` compiled twice
    for length in range(1, height + 1):
        for start in range(height - length + 1):
            end, first, first_edge, floor = start + length, count, edge_count, 0.0
            for j in range(width):
                if weights[start, j] > 0:
                    items[count, START], items[count, END], items[count, KIND] = j, j + 1, LEAF
                    items[count, LEFT] = start
                    scores[count, INSIDE] = scores[count, BEST] = weights[start, j]
                    count += 1
            if count == first:
                spans[start, end, 0] = spans[start, end, 1] = count
                continue
            for j in range(width):
                forgone[j + 1] = forgone[j] * (1 + offers[height, j] - offers[end, j] + offers[start, j])
            for middle in range(end - 1, start, -1):
                for right in range(spans[middle, end, 0], spans[middle, end, 1]):
                    for left in range(spans[start, middle, 0], spans[start, middle, 1]):
                        if items[right, KIND] != STRAIGHT and items[left, END] <= items[right, START]:
                            kind, rule, low, high = (
                                STRAIGHT,
                                rules.straight,
                                items[left, START],
                                items[right, END],
                            )
                        elif items[right, KIND] != INVERTED and items[right, END] <= items[left, START]:
                            kind, rule, low, high = (
                                INVERTED,
                                rules.inverted,
                                items[right, START],
                                items[left, END],
                            )
                        else:
                            continue
                        score = rule * scores[left, INSIDE] * scores[right, INSIDE]
                        merit = score / forgone[high] * forgone[low]
                        if merit < floor:
                            continue
                        floor = max(floor, merit * rules.threshold)
                        item = slots[low, high, kind]
                        if item < 0:
                            item = slots[low, high, kind] = count
                            items[item, START], items[item, END], items[item, KIND] = low, high, kind
                            scores[item, INSIDE], scores[item, BEST] = 0.0, -1.0
                            count += 1
                        scores[item, INSIDE] += score
                        best = rule * scores[left, BEST] * scores[right, BEST]
                        if best > scores[item, BEST]:
                            scores[item, BEST], items[item, LEFT], items[item, RIGHT] = best, left, right
                        edges[edge_count, 0], edges[edge_count, 1], edges[edge_count, 2] = item, left, right
                        edge_count += 1
            count, edge_count = _prune(first, count, first_edge, edge_count, forgone, rules, chart)
            spans[start, end, 0], spans[start, end, 1] = first, count
    return count, edge_count


@kernel
def _prune(
    first: int, last: int, first_edge: int, last_edge: int, forgone: np.ndarray, rules: Rules, chart: Chart
) -> tuple[int, int]:
    """Keep the best of one span's items, and the edges into them. Returns the new ends of both lists."""
    items, scores, edges, _, slots, moved = chart
    floor = 0.0
    for item in range(first, last):
        slots[items[item, START], items[item, END], items[item, KIND]] = -1
        scores[item, MERIT] = scores[item, INSIDE] / forgone[items[item, END]] * forgone[items[item, START]]
        floor = max(floor, scores[item, MERIT] * rules.threshold)
    count = first
    for item in range(first, last):
        moved[item] = -1
        if scores[item, MERIT] < floor or count - first == rules.beam:
            continue
        better = 0
        for other in range(first, last):
            better += scores[other, MERIT] > scores[item, MERIT]
        if better < rules.beam:
            for column in range(5):
                items[count, column] = items[item, column]
            scores[count, INSIDE], scores[count, BEST] = scores[item, INSIDE], scores[item, BEST]
            scores[count, OUTSIDE], moved[item] = 0.0, count
            count += 1
    edge_count = first_edge
    for edge in range(first_edge, last_edge):
        if moved[edges[edge, 0]] >= 0:
            edges[edge_count, 0] = moved[edges[edge, 0]]
            edges[edge_count, 1], edges[edge_count, 2] = edges[edge, 1], edges[edge, 2]
            edge_count += 1
    return count, edge_count


@kernel
def _outside(
    item_count: int, edge_count: int, rules: Rules, chart: Chart, posterior: np.ndarray, totals: np.ndarray
) -> None:
    items, scores, edges, spans, _, _ = chart
    height, width = posterior.shape
    total = 1.0  # the parse without links
    for start in range(height):
        for root in range(spans[start, height, 0], spans[start, height, 1]):
            total += scores[root, INSIDE]
            scores[root, OUTSIDE] = 1.0
    for edge in range(edge_count - 1, -1, -1):
        parent, left, right = edges[edge, 0], edges[edge, 1], edges[edge, 2]
        kind = items[parent, KIND]
        above = scores[parent, OUTSIDE] * (rules.inverted if kind == INVERTED else rules.straight)
        scores[left, OUTSIDE] += above * scores[right, INSIDE]
        scores[right, OUTSIDE] += above * scores[left, INSIDE]
    for i in range(height):
        for j in range(width):
            posterior[i, j] = 0
    for item in range(item_count):
        share = scores[item, INSIDE] * scores[item, OUTSIDE] / total
        if items[item, KIND] == LEAF:
            posterior[items[item, LEFT], items[item, START]] += share
        else:
            totals[items[item, KIND]] += share
    totals[2] = total


@kernel
def _best(chart: Chart, partners: np.ndarray) -> None:
    items, scores, _, spans, _, stack = chart
    height = len(partners)
    best, waiting = 1.0, 0
    for start in range(height):
        partners[start] = -1
        for root in range(spans[start, height, 0], spans[start, height, 1]):
            if scores[root, BEST] > best:
                best, stack[0], waiting = scores[root, BEST], root, 1
    while waiting:
        waiting -= 1
        item = stack[waiting]
        if items[item, KIND] == LEAF:
            partners[items[item, LEFT]] = items[item, START]
        else:
            stack[waiting], stack[waiting + 1] = items[item, LEFT], items[item, RIGHT]
            waiting += 2
