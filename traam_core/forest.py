"""Many trees as flat arrays, with equal subtrees recognised as one biconstituent."""

from collections.abc import Iterable, Sequence
from functools import cached_property, lru_cache
from typing import NamedTuple

import numpy as np

from bitext import InputError
from traam_core.forms import numbered, plain, plain_text
from traam_core.trees import Leaf, Node, Tree, words


class Batch(NamedTuple):
    """Nodes by level: all leaves, then the nodes of each height, so that a level is one matrix product."""

    nodes: np.ndarray  # their numbers in the forest
    levels: list[int]  # where each height ends
    bitokens: np.ndarray  # (leaves,)
    children: np.ndarray  # (inner nodes, 2), as positions in the batch
    order: np.ndarray  # (inner nodes,): 1 straight, -1 inverted


@lru_cache(maxsize=1 << 16)
def bitoken(leaf: Leaf) -> Leaf:
    """The form under which a leaf is counted."""
    return Leaf(*map(plain_text, leaf))


class Forest:
    """A row for each node, children before parents. A leaf's `children` are both its bitoken's number."""

    def __init__(self, trees: Iterable[Tree]) -> None:
        self.trees = list(trees)
        self.subtrees: list[Tree] = []  # each biconstituent, as first spelt
        self._bitokens: dict[Leaf, int] = {}
        self._identities: dict[tuple[int, int, int], int] = {}
        self._rows: list[tuple[int, ...]] = []
        starts = [0]
        for tree in self.trees:
            if not isinstance(tree, Leaf | Node):
                raise InputError(f"Expected trees from BracketingITG.parse or read_tree, not {tree!r:.80}.")
            self._add(tree)
            starts.append(len(self._rows))
        table = np.array(self._rows, np.int64).reshape(-1, 7)
        del self._rows, self._identities
        self.bitokens = list(self._bitokens)
        self.starts = np.array(starts)
        self.tree_of = np.repeat(np.arange(len(self.trees)), np.diff(starts))
        self.children, self.lengths = table[:, :2], table[:, 2:4]
        self.order, self.height, self.identity = table[:, 4:].T
        self.spans = self._spans()

    @cached_property
    def sentences(self) -> list[tuple[list[str], list[str]]]:
        return list(map(words, self.trees))

    def batch(self, trees: Sequence[int] | np.ndarray) -> Batch:
        chosen = np.sort(trees)
        nodes = np.concatenate([np.arange(self.starts[tree], self.starts[tree + 1]) for tree in chosen])
        by_height = np.argsort(self.height[nodes], kind="stable")
        position = np.argsort(by_height)
        levels = np.cumsum(np.bincount(self.height[nodes])).tolist()
        leaves, inner = np.split(nodes[by_height], levels[:1])
        children = position[np.searchsorted(nodes, self.children[inner])]
        return Batch(nodes[by_height], levels, self.children[leaves, 0], children, self.order[inner])

    def contexts(self) -> np.ndarray:
        """The words before and after each node in each language, numbered from 0: (nodes, 4)."""
        columns = []
        for side in (0, 1):
            text = [word for sentence in self.sentences for word in ("", *map(plain, sentence[side]))] + [""]
            _, tokens = numbered(text)
            boundaries = np.flatnonzero(tokens == 0)[self.tree_of]
            columns += [tokens[boundaries + self.spans[:, 2 * side + end] + end] for end in (0, 1)]
        # Each of the four places has its own numbers.
        return np.stack(columns, axis=1) + np.cumsum([0] + [column.max() + 1 for column in columns[:-1]])

    def _add(self, tree: Tree) -> int:
        if isinstance(tree, Leaf):
            number = self._bitokens.setdefault(bitoken(tree), len(self._bitokens))
            row = (number, number, len(tree.source.split()), len(tree.target.split()), 0, 0)
            key = number, number, 0
        else:
            left, right = self._add(tree.left), self._add(tree.right)
            _, _, left_source, left_target, _, left_height, left_identity = self._rows[left]
            _, _, right_source, right_target, _, right_height, right_identity = self._rows[right]
            order, height = -1 if tree.inverted else 1, max(left_height, right_height) + 1
            row = (left, right, left_source + right_source, left_target + right_target, order, height)
            key = left_identity, right_identity, order
        identity = self._identities.setdefault(key, len(self.subtrees))
        if identity == len(self.subtrees):
            self.subtrees.append(tree)
        self._rows.append((*row, identity))
        return len(self._rows) - 1

    def _spans(self) -> np.ndarray:
        """(nodes, 4), in the columns of `trees.Span`."""
        starts = np.zeros_like(self.lengths)
        for height in range(self.height.max(initial=0), 0, -1):
            parents = np.flatnonzero(self.height == height)
            left, right = self.children[parents].T
            inverted = self.order[parents] < 0
            starts[left] = starts[right] = starts[parents]
            starts[right, 0] += self.lengths[left, 0]
            starts[np.where(inverted, left, right), 1] += self.lengths[np.where(inverted, right, left), 1]
        return np.stack([starts, starts + self.lengths], axis=2).reshape(-1, 4)
