"""From a parse's bitokens to its tree.

The grammar gives the same weight to every bracketing of a run of joins, and to every place for a word that
pairs with nothing. Among these the tree is built top down, each time at the likeliest phrase boundary.
"""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Self

import numpy as np

from traam_core.biparser.cells import Words, kernel
from traam_core.distributional import BREAK, Text, ending, head_final, with_breaks
from traam_core.trees import Leaf, Node, Span, Tree

# A boundary's score: punctuation; or a word that often ends a clause, before one that seldom does, less the
# two words' mutual information. Boundaries near the phrase's start come first, so trees branch to the right.
_PUNCTUATION, _BEFORE, _AFTER, _MUTUAL, _DISTANCE = 12.0, 1.5, -0.7, -0.5, 0.3


@dataclass(frozen=True)
class Boundaries:
    """Where one language's phrases end. A head-final language is read backwards throughout."""

    head_final: bool
    words: dict[str, Sequence[float]]  # a word's count, and how often a break follows it
    endings: dict[str, float]  # the same rate, for new words
    bigrams: dict[str, int]  # those that recur
    length: int

    @classmethod
    def of(cls, text: Text, head_final: bool) -> Self:
        is_word = np.minimum(np.arange(len(text.words)), 1)
        by_word, by_ending = (
            shares[:, 0].astype(float).round(4).tolist()
            for shares in text.neighbours(is_word, -1 if head_final else 1)
        )
        bigrams = Counter(pairwise(text.tokens.tolist())).items()
        return cls(
            head_final,
            dict(zip(text.words, zip(text.counts.tolist(), by_word, strict=True), strict=True)),
            dict(zip(text.endings, by_ending, strict=True)),
            {f"{text.words[a]} {text.words[b]}": count for (a, b), count in bigrams if a and b and count > 1},
            len(text.tokens),
        )

    def scores(self, sentence: list[str]) -> list[float]:
        """For the place before each word, and the one after the last."""
        inner = [self._score(first[-1], second[0]) for first, second in pairwise(map(with_breaks, sentence))]
        return [0.0, *inner, 0.0]

    def _score(self, first: str, second: str) -> float:
        if not first or not second:
            return _PUNCTUATION
        (count, before), (other_count, after) = (
            self.words.get(word) or (1, self.endings.get(ending(word), self.endings[BREAK]))
            for word in ((second, first) if self.head_final else (first, second))
        )
        # The sentence itself is one of a bigram's occurrences, and is not counted.
        mutual = (self.bigrams.get(f"{first} {second}", 1) - 0.5) / (count * other_count / self.length + 0.5)
        return (
            _BEFORE * math.log(before + 0.01)
            + _AFTER * math.log(after + 0.01)
            + _MUTUAL * math.log(mutual)
            + 2
        )


def learn_boundaries(pairs: Sequence[Words], inversion: float) -> list[Boundaries]:
    texts = [Text(sentences) for sentences in zip(*pairs, strict=True)]
    return list(map(Boundaries.of, texts, head_final(texts, inversion)))


def bracket(pair: Words, bitokens: list[Span], languages: Sequence[Boundaries]) -> Tree:
    """`bitokens` must be in an order that the grammar can derive."""
    starts = []  # of each side's units: a bitoken's words, or one word that pairs with nothing
    for side, sentence in enumerate(pair):
        inner = {at for span in bitokens for at in range(span[2 * side] + 1, span[2 * side + 1])}
        starts.append([at for at in range(len(sentence) + 1) if at not in inner])
    partner = np.full(len(starts[0]) - 1, -1)
    for span in bitokens:
        partner[starts[0].index(span.source_start)] = starts[1].index(span.target_start)
    source, target = (np.array(languages[side].scores(pair[side]))[starts[side]] for side in (0, 1))
    nodes = _split(source, target, partner, languages[0].head_final, languages[1].head_final).tolist()
    trees: dict[int, Tree] = {}
    for number, (a, b, c, d, left, inverted) in reversed(list(enumerate(nodes))):
        if left:
            trees[number] = Node(trees[left], trees[left + 1], bool(inverted))
        else:
            sides = pair[0][starts[0][a] : starts[0][b]], pair[1][starts[1][c] : starts[1][d]]
            trees[number] = Leaf(*map(" ".join, sides))
    return trees[0]


@kernel
def _split(
    source: np.ndarray, target: np.ndarray, partner: np.ndarray, source_final: bool, target_final: bool
) -> np.ndarray:
    """A row for each node, parents first: its two spans, its left child's row or 0, and 1 if inverted."""
    height, width = len(source) - 1, len(target) - 1
    nodes = np.zeros((2 * (height + width), 6), np.int64)
    nodes[0, 1], nodes[0, 3], count = height, width, 1
    # The first and last target units that are linked from each source position onwards.
    first, last = np.empty(height + 1, np.int64), np.empty(height + 1, np.int64)
    for node in range(len(nodes)):
        a, b, c, d = nodes[node, 0], nodes[node, 1], nodes[node, 2], nodes[node, 3]
        if b - a + d - c <= 1 or (b - a == d - c == 1 and partner[a] >= 0):
            continue
        first[b], last[b] = d, c - 1
        for i in range(b - 1, a - 1, -1):
            first[i] = min(first[i + 1], partner[i]) if partner[i] >= 0 else first[i + 1]
            last[i] = max(last[i + 1], partner[i])
        # Where the heads are at opposite ends, a run of inverted joins gives up its head first.
        only, low, high = -1, d, c - 1
        for i in range(a, b if source_final != target_final else a):
            if high >= c and c <= last[i] < low and (source_final or only < 0):
                only = last[i]
            if partner[i] >= 0:
                low, high = min(low, partner[i]), max(high, partner[i])
        low, high, best, cut_i, cut_j, cut_inverted = d, c - 1, -1e9, a, c, 0
        for i in range(a, b + 1):
            for inverted in range(1 + (high >= c and last[i] >= c and (only < 0 or only == last[i]))):
                for j in range((last[i] if inverted else high) + 1, (low if inverted else first[i]) + 1):
                    if (i == a and j == c) or (i == b and j == d):
                        continue
                    # A cut at a side's edge parts only the other side's words.
                    total, sides = 0.0, 0
                    if a < i < b:
                        total, sides = source[i] - _far(b - i if source_final else i - a), 1
                    if c < j < d:
                        total, sides = total + target[j] - _far(d - j if target_final else j - c), sides + 1
                    score = total / sides if sides else -1e6
                    if score > best:
                        best, cut_i, cut_j, cut_inverted = score, i, j, inverted
            if i < b and partner[i] >= 0:
                low, high = min(low, partner[i]), max(high, partner[i])
        left, right = nodes[count], nodes[count + 1]
        left[0], left[1], right[0], right[1] = a, cut_i, cut_i, b
        early, late = (right, left) if cut_inverted else (left, right)
        early[2], early[3], late[2], late[3] = c, cut_j, cut_j, d
        nodes[node, 4], nodes[node, 5] = count, cut_inverted
        count += 2
    return nodes[:count]


@kernel
def _far(units: int) -> float:
    return _DISTANCE * units + np.log(units)
