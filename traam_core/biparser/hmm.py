"""Compiled word models: IBM Model 1 and the jump HMM, in both directions, multiplied so that they agree."""

from typing import NamedTuple

import numpy as np

from traam_core.biparser.cells import Layout, kernel

# Jumps are learnt up to this distance; longer ones share a weight.
REACH = 12
JUMPS = 2 * REACH + 1
# A word's translations are smoothed towards its stem's by this many links, and a stem's towards chance.
WORD_SMOOTHING, STEM_SMOOTHING = 8.0, 4.0
# The probability that a word has no origin.
NULL = 0.1
# A word shares in its neighbours' link only if it is this sure of the same origin.
SHARED = 0.6
# No link weighs more, so that a parse of the longest sentence stays within a float.
HEAVIEST = 100.0
# Jumps from the sentence's start, between words, and to its end.
FIRST, INNER, LAST = range(3)
# Columns of `Evidence.source` and `Evidence.target`.
LINKED, STEM_LINKED, UNIGRAM, STEM_UNIGRAM, UNLINKED, FERTILITY = range(6)


class Evidence(NamedTuple):
    """What the model knows about the words of one corpus."""

    pair_of: np.ndarray  # (cells,)
    pairs: np.ndarray  # (word pairs, 3): links between the words, links between their stems, and their prior
    source: np.ndarray  # (source tokens, 6)
    target: np.ndarray  # (target tokens, 6)
    jumps: np.ndarray  # (2 directions, 3 kinds, JUMPS)


@kernel
def agree(
    first: int,
    last: int,
    layout: Layout,
    evidence: Evidence,
    ordered: bool,
    posterior: np.ndarray,
    one_way: np.ndarray,
    shared: np.ndarray,
) -> np.ndarray:
    """Replace each cell's `posterior`, leaving its old value out of the counts that judge it.

    Unless they are empty, `one_way` (2, cells) gets the posteriors of the source word's choice and of the
    target's, and `shared` what `_shared` adds to a link.
    Returns the jumps taken and the jumps expected by chance, as (2, 2 directions, 3 kinds, JUMPS).
    """
    jumps = np.zeros((2, 2, 3, JUMPS))
    for pair in range(first, last):
        source = evidence.source[layout.source[pair] : layout.source[pair + 1]]
        target = evidence.target[layout.target[pair] : layout.target[pair + 1]]
        height, width, at = len(source), len(target), layout.cell[pair]
        across = np.empty((4, height, width), np.float32)
        down = np.empty((4, width, height), np.float32)
        for i in range(height):
            for j in range(width):
                cell = at + i * width + j
                own, words = posterior[cell], evidence.pair_of[cell]
                across[0, i, j] = down[0, j, i] = max(evidence.pairs[words, 0] - own, 0.0)
                across[1, i, j] = down[1, j, i] = max(evidence.pairs[words, 1] - own, 0.0)
                across[2, i, j] = down[2, j, i] = own
                across[3, i, j] = down[3, j, i] = evidence.pairs[words, 2]
        # A bare constant would be compiled as a type of its own, and `_choose` once for each.
        of_target = _choose(down, source, target, evidence, int(np.int64(0)), ordered, jumps)
        of_source = _choose(across, target, source, evidence, int(np.int64(1)), ordered, jumps)
        for i in range(height):
            for j in range(width):
                both = of_target[j, i] * of_source[i, j]
                posterior[at + i * width + j] = both if ordered else np.sqrt(both)
                if one_way.size:
                    one_way[0, at + i * width + j] = of_source[i, j]
                    one_way[1, at + i * width + j] = of_target[j, i]
                if shared.size:
                    extra = max(_shared(of_source, of_target, i, j), _shared(of_target, of_source, j, i))
                    shared[at + i * width + j] = extra
    return jumps


@kernel
def _shared(chooses: np.ndarray, chosen: np.ndarray, word: int, other: int) -> float:
    """Where three words or more in a row choose one word, a link to any of them counts for each.

    Otherwise "potato" gives a third of a link to each of "pomme de terre", and EM soon unlinks all three.
    """
    if chosen[other, word] < SHARED:
        return 0.0
    start, end = other, other + 1
    while start > 0 and chosen[start - 1, word] >= SHARED:
        start -= 1
    while end < len(chosen) and chosen[end, word] >= SHARED:
        end += 1
    total = 0.0
    for near in range(start, end if end - start > 2 else start):
        total += chooses[word, near] * chosen[near, word] * (near != other)
    return total * chosen[other, word]


@kernel
def _choose(
    counts: np.ndarray,
    given: np.ndarray,
    emitted: np.ndarray,
    evidence: Evidence,
    direction: int,
    ordered: bool,
    jumps: np.ndarray,
) -> np.ndarray:
    """For each word emitted, the posterior of each given word as its origin: (emitted, given)."""
    steps, states = len(emitted), len(given)
    by_word, by_stem = np.zeros(states, np.float32), np.zeros(states, np.float32)
    for step in range(steps):
        for state in range(states):
            by_word[state] += counts[2, step, state]
    for state in range(states):
        by_stem[state] = 1 / (max(given[state, STEM_LINKED] - by_word[state], 0.0) + STEM_SMOOTHING)
        by_word[state] = 1 / (max(given[state, LINKED] - by_word[state], 0.0) + WORD_SMOOTHING)
    emission, null = np.empty((steps, states), np.float32), np.empty(steps, np.float32)
    for step in range(steps):
        # All are ratios to the word's unigram probability, which keeps them near 1.
        word_scale, stem_scale = 1 / emitted[step, UNIGRAM], 1 / emitted[step, STEM_UNIGRAM]
        for state in range(states):
            prior = STEM_SMOOTHING * counts[3, step, state]
            stem = (counts[1, step, state] * stem_scale + prior) * by_stem[state]
            word = (counts[0, step, state] * word_scale + WORD_SMOOTHING * stem) * by_word[state]
            emission[step, state] = word * given[state, FERTILITY] * (1 - NULL)
        null[step] = emitted[step, UNLINKED] * NULL
    if ordered:
        return forward_backward(
            emission, null, evidence.jumps[direction], jumps[0, direction], jumps[1, direction]
        )
    for step in range(steps):
        total = null[step] * states
        for state in range(states):
            total += emission[step, state]
        for state in range(states):
            emission[step, state] /= total
    return emission


@kernel
def forward_backward(
    emission: np.ndarray, null: np.ndarray, weights: np.ndarray, taken: np.ndarray, expected: np.ndarray
) -> np.ndarray:
    """Posteriors of the jump HMM. Place 0 is the sentence's start, and a null word stays in its place."""
    steps, states = emission.shape
    places = states + 1
    move = _transitions(weights, states)  # (places, states + 1): the last column ends the sentence
    forward = np.zeros((steps + 1, places), np.float32)
    arrived = np.zeros((steps, states), np.float32)
    scale = np.empty(steps, np.float32)
    forward[0, 0] = 1
    for step in range(steps):
        for place in range(places):
            here = forward[step, place]
            if here > 1e-12:
                for state in range(states):
                    arrived[step, state] += here * move[place, state]
        total = null[step]
        for state in range(states):
            arrived[step, state] *= emission[step, state]
            total += arrived[step, state]
        scale[step] = 1 / total
        forward[step + 1, 0] = forward[step, 0] * null[step] * scale[step] if forward[step, 0] > 1e-20 else 0
        for state in range(states):
            forward[step + 1, state + 1] = (
                arrived[step, state] + forward[step, state + 1] * null[step]
            ) * scale[step]

    flow = np.zeros((places, places), np.float32)
    backward, ahead = np.empty(places, np.float32), np.empty(states, np.float32)
    ending = 0.0
    for place in range(places):
        ending += forward[steps, place] * move[place, states]
    for place in range(places):
        backward[place] = move[place, states] / ending
        flow[place, states] = forward[steps, place] / ending
    for step in range(steps - 1, -1, -1):
        for state in range(states):
            ahead[state] = emission[step, state] * backward[state + 1] * scale[step]
            arrived[step, state] *= backward[state + 1] * scale[step]
        for place in range(places):
            here, onward = forward[step, place], np.float32(0)
            if here > 1e-12:
                for state in range(states):
                    onward += move[place, state] * ahead[state]
                    flow[place, state] += here * ahead[state]
            backward[place] = onward + backward[place] * null[step] * scale[step]

    for place in range(places):
        leaving = 0.0
        for state in range(states):
            leaving += flow[place, state] * move[place, state]
        kind = INNER if place else FIRST
        for state in range(states):
            taken[kind, _jump(place, state)] += flow[place, state] * move[place, state]
            expected[kind, _jump(place, state)] += leaving * move[place, state]
        taken[LAST, _jump(place, states)] += flow[place, states] * move[place, states]
        expected[LAST, _jump(place, states)] += move[place, states]
    return arrived


@kernel
def _transitions(weights: np.ndarray, states: int) -> np.ndarray:
    move = np.empty((states + 1, states + 1), np.float32)
    ending = 0.0
    for place in range(states + 1):
        total = 0.0
        for state in range(states):
            move[place, state] = weights[INNER if place else FIRST, _jump(place, state)]
            total += move[place, state]
        share = np.float32(1 / total)
        for state in range(states):
            move[place, state] *= share
        ending += weights[LAST, _jump(place, states)]
    for place in range(states + 1):
        move[place, states] = weights[LAST, _jump(place, states)] / ending
    return move


@kernel
def _jump(place: int, state: int) -> int:
    return min(max(state + 1 - place, -REACH), REACH) + REACH


@kernel
def add_up(bins: np.ndarray, values: np.ndarray, size: int) -> np.ndarray:
    """`np.bincount` without its copies to 64 bits, which on every cell cost more than the sum."""
    totals = np.zeros(size)
    for index in range(len(bins)):
        if values[index] > 1e-5:
            totals[bins[index]] += values[index]
    return totals


@kernel
def to_link_weights(cells: np.ndarray, bonus: float) -> None:
    """Posteriors become odds, times `bonus`. Faint ones become 0, which keeps them off the chart."""
    for cell in range(len(cells)):
        posterior = min(cells[cell], 0.999)
        cells[cell] = min(bonus * posterior / (1 - posterior), HEAVIEST) if posterior >= 0.01 else 0
