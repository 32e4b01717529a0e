"""Biparse trees, and the slides' notation for them: `A[te/en]`, `A[...]` straight, `A<...>` inverted."""

import re
from collections.abc import Iterator
from functools import reduce
from itertools import product
from typing import NamedTuple

from bitext import InputError

NOTHING = "ε"
MAX_DEPTH = 400


class Leaf(NamedTuple):
    """A bitoken. An empty side pairs the other with nothing."""

    source: str
    target: str

    def __str__(self) -> str:
        return f"A[{_escape(self.source)}/{_escape(self.target)}]"


class Node(NamedTuple):
    """Children stand in source order; an inverted node reads them backwards in the target."""

    left: "Tree"
    right: "Tree"
    inverted: bool = False

    def __str__(self) -> str:
        return notation(self)


Tree = Leaf | Node
Link = tuple[int, int]


class Span(NamedTuple):
    """The half-open ranges of words that a subtree covers."""

    source_start: int
    source_end: int
    target_start: int
    target_end: int

    def links(self) -> list[Link]:
        """Each of its source words with each of its target words."""
        return list(product(range(*self[:2]), range(*self[2:])))


def notation(tree: Tree) -> str:
    if isinstance(tree, Leaf):
        return str(tree)
    inside = notation(tree.left) + notation(tree.right)
    return f"A<{inside}>" if tree.inverted else f"A[{inside}]"


def words(tree: Tree) -> tuple[list[str], list[str]]:
    """The source and the target that a tree yields."""
    if isinstance(tree, Leaf):
        return tree.source.split(), tree.target.split()
    (left_source, left), (right_source, right) = words(tree.left), words(tree.right)
    return left_source + right_source, right + left if tree.inverted else left + right


def spans(tree: Tree, source_start: int = 0, target_start: int = 0) -> Iterator[tuple[Tree, Span]]:
    """Every subtree with its span, parents first and in source order."""
    source, target = words(tree)
    yield tree, Span(source_start, source_start + len(source), target_start, target_start + len(target))
    if isinstance(tree, Node):
        left_source, left_target = map(len, words(tree.left))
        left_at, right_at = (len(target) - left_target, 0) if tree.inverted else (0, left_target)
        yield from spans(tree.left, source_start, target_start + left_at)
        yield from spans(tree.right, source_start + left_source, target_start + right_at)


def links(tree: Tree) -> list[Link]:
    """The word positions that the tree's bitokens pair, source first."""
    return [link for subtree, span in spans(tree) if isinstance(subtree, Leaf) for link in span.links()]


_SIDE = r"((?:\\.|[^\\\[\]<>/])*)"
_TOKEN = re.compile(rf"\s*(?:A\s*\[{_SIDE}/{_SIDE}\]|A\s*([\[<])|([\]>]))")


def read_tree(text: str) -> Tree:
    """The inverse of `str`. A node with more than two children is bracketed from the left."""
    text = text.rstrip()
    # Each open bracket, with its children so far and their depths.
    opened: list[tuple[str, list[tuple[Tree, int]]]] = [("", [])]
    at = 0
    while at < len(text):
        token = _TOKEN.match(text, at)
        if token is None:
            raise _malformed(at, "expected A[source/target], A[, A< or a closing bracket")
        source, target, opening, closing = token.groups()
        if opening:
            opened.append((opening, []))
        elif closing:
            bracket, children = opened.pop()
            if bracket + closing not in ("[]", "<>") or not children:
                raise _malformed(at, f"{closing} closes no node that has children")
            opened[-1][1].append(_bracket(children, bracket == "<"))
        else:
            leaf = Leaf(_unescape(source), _unescape(target))
            if not any(leaf):
                raise _malformed(at, "a bitoken needs a word on one side at least")
            opened[-1][1].append((leaf, 0))
        at = token.end()
    if len(opened) > 1:
        raise _malformed(at, f"A{opened[-1][0]} is never closed")
    if len(opened[0][1]) != 1:
        raise _malformed(at, f"expected one tree, found {len(opened[0][1])}")
    return opened[0][1][0][0]


def subtree_texts(text: str) -> Iterator[str]:
    """The notation of each inner node in a tree's notation, far sooner than from `read_tree`."""
    starts = []
    for token in _TOKEN.finditer(text):
        if token[3]:
            starts.append(token.start())
        elif token[4]:
            yield text[starts.pop() : token.end()]


def read_trees(text: str, name: str = "biparses") -> list[Tree]:
    """One tree a line; blank lines are passed over."""
    trees = []
    for number, line in enumerate(text.split("\n"), start=1):
        try:
            if line.strip():
                trees.append(read_tree(line))
        except InputError as error:
            raise InputError(f"{name}:{number}: {error}") from None
    return trees


def _bracket(children: list[tuple[Tree, int]], inverted: bool) -> tuple[Tree, int]:
    depth = reduce(lambda left, right: max(left, right) + 1, (depth for _, depth in children))
    if depth > MAX_DEPTH:
        raise InputError(f"The tree is more than {MAX_DEPTH} levels deep. Split the pair into shorter ones.")
    return reduce(lambda left, right: Node(left, right, inverted), (tree for tree, _ in children)), depth


def _malformed(at: int, cause: str) -> InputError:
    return InputError(
        f"Not a biparse at character {at + 1}: {cause}. Write, for example, A<A[a/x]A[b/{NOTHING}]>, "
        "with a backslash before any of [ ] < > / \\ in a word."
    )


def _escape(side: str) -> str:
    return re.sub(rf"[\\\[\]<>/]|^{NOTHING}$", r"\\\g<0>", side) or NOTHING


def _unescape(side: str) -> str:
    side = " ".join(side.split())
    return "" if side == NOTHING else re.sub(r"\\(.)", r"\1", side)
