"""How grammars of version 1 bracket a parse, so that stored ones give the trees that TRAAM was trained on.

A run of straight joins breaks where neighbouring words stick together least; an inverted one, from the left.
"""

from dataclasses import dataclass
from functools import reduce
from itertools import pairwise
from typing import NamedTuple

from traam_core.biparser.cells import Words
from traam_core.forms import has_word, plain
from traam_core.trees import Leaf, Link, Node, Tree


@dataclass(frozen=True)
class Cohesion:
    """For each language, how surely two neighbouring words predict each other, from 0 to 1."""

    tables: list[dict[str, float]]

    def after(self, side: int, sentence: list[str]) -> list[float]:
        """The bond between each word and the next. Punctuation breaks a phrase."""
        table = self.tables[side]
        bonds = [
            table.get(f"{plain(first)} {plain(second)}", 0.0)
            if has_word(first) and has_word(second)
            else -1.0
            for first, second in pairwise(sentence)
        ]
        return [*bonds, -1.0]


class _Part(NamedTuple):
    tree: Tree
    bond: float  # with the next part of its run


class _Run(NamedTuple):
    """Parts that are joined in one orientation, over the links of ranks `low` to `high` in the target."""

    parts: list[_Part]
    low: int
    high: int
    inverted: bool = False


def bracket(pair: Words, links: list[Link], cohesion: Cohesion) -> Tree:
    """`links` are in source order, and must be ones that the grammar can derive."""
    source, target = pair
    source_bonds, target_bonds = cohesion.after(0, source), cohesion.after(1, target)

    def unpaired(source_words: range, target_words: range) -> list[_Part]:
        return [_Part(Leaf(source[i], ""), source_bonds[i]) for i in source_words] + [
            _Part(Leaf("", target[j]), target_bonds[j]) for j in target_words
        ]

    in_target = sorted(j for _, j in links)
    rank_of = {j: rank for rank, j in enumerate(in_target)}
    stack: list[_Run] = []
    for number, (i, j) in enumerate(links):
        rank = rank_of[j]
        parts = unpaired(
            range(links[number - 1][0] + 1 if number else 0, i),
            range(in_target[rank - 1] + 1 if rank else 0, j),
        )
        parts.append(_Part(Leaf(source[i], target[j]), (source_bonds[i] + target_bonds[j]) / 2))
        run = _Run(parts, rank, rank)
        while stack and (stack[-1].high + 1 == run.low or run.high + 1 == stack[-1].low):
            run = _joined(stack.pop(), run)
        stack.append(run)
    last_source, last_target = (links[-1][0], in_target[-1]) if links else (-1, -1)
    trailing = unpaired(range(last_source + 1, len(source)), range(last_target + 1, len(target)))
    return _split([part for run in stack for part in _straight_parts(run)] + trailing)


def _joined(left: _Run, right: _Run) -> _Run:
    if left.high < right.low:
        return _Run(_straight_parts(left) + _straight_parts(right), left.low, right.high)
    first, second = (run.parts if run.inverted else [_Part(_split(run.parts), 0)] for run in (left, right))
    return _Run(first + second, right.low, left.high, inverted=True)


def _straight_parts(run: _Run) -> list[_Part]:
    if not run.inverted:
        return run.parts
    return [_Part(reduce(lambda left, right: Node(left, right, True), (part.tree for part in run.parts)), 0)]


def _split(parts: list[_Part]) -> Tree:
    if len(parts) == 1:
        return parts[0].tree

    def strength(cut: int) -> tuple[float, float]:
        before, after = parts[cut - 1], parts[cut]
        # Words group with each other before they group with an inverted phrase.
        beside_phrase = isinstance(before.tree, Node) or isinstance(after.tree, Node)
        return min(before.bond, -0.25) if beside_phrase else before.bond, abs(cut - len(parts) / 2)

    cut = min(range(1, len(parts)), key=strength)
    return Node(_split(parts[:cut]), _split(parts[cut:]))
