"""A dendrogram of vectors that can be cut, folded and zoomed into without recursion."""

import heapq
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.cluster.hierarchy import linkage
from scipy.spatial.distance import pdist

from bitext import InputError
from traam_core.distributional import directions

LINKAGES = ("ward", "average", "complete", "single")
DISTANCES = ("euclidean", "cosine", "manhattan")
# Exact clustering takes memory and time by the square of the count.
EXACT_UP_TO = 3000

Merge = tuple[int, int, float]


@dataclass(frozen=True, eq=False)
class Dendrogram:
    """Nodes are numbered as in SciPy: the leaves first, and every branch after its children."""

    children: np.ndarray  # (nodes, 2), with -1 for a leaf
    heights: np.ndarray
    parents: np.ndarray
    starts: np.ndarray  # a node's leaves are `order[start : start + size]`
    sizes: np.ndarray
    order: np.ndarray

    @classmethod
    def of(cls, vectors: np.ndarray, method: str = "ward", distance: str = "euclidean") -> Self:
        if method not in LINKAGES or distance not in DISTANCES:
            raise InputError(f"Choose a linkage from {LINKAGES} and a distance from {DISTANCES}.")
        if method == "ward" and distance != "euclidean":
            raise InputError("Ward's linkage is defined for Euclidean distance only. Choose another linkage.")
        count = len(vectors)
        points = directions(vectors) if distance == "cosine" else vectors
        merges = _Agglomeration(points, method, distance).merges
        children, heights, sizes = [(-1, -1)] * count, [0.0] * count, [1] * count
        for left, right, height in merges:
            children.append((left, right) if sizes[left] >= sizes[right] else (right, left))
            heights.append(max(height, heights[left], heights[right]))
            sizes.append(sizes[left] + sizes[right])
        starts, parents = [0] * len(sizes), [-1] * len(sizes)
        for node in range(len(sizes) - 1, count - 1, -1):
            left, right = children[node]
            starts[left], starts[right] = starts[node], starts[node] + sizes[left]
            parents[left] = parents[right] = node
        arrays = [np.array(column) for column in (children, heights, parents, starts, sizes)]
        return cls(arrays[0], arrays[1], arrays[2], arrays[3], arrays[4], np.argsort(starts[:count]))

    @property
    def root(self) -> int:
        return len(self.sizes) - 1

    def leaves(self, node: int) -> np.ndarray:
        return self.order[self.starts[node] : self.starts[node] + self.sizes[node]]

    def holds(self, node: int, others: np.ndarray) -> np.ndarray:
        """Which of some nodes, none of them above it, are under a node."""
        offsets = self.starts[others] - self.starts[node]
        return (offsets >= 0) & (offsets < self.sizes[node])

    def around(self, node: int, size: int) -> int:
        """The largest branch above a node that has at most `size` leaves, or else its parent."""
        node = node if node == self.root else self.parents[node]
        while node != self.root and self.sizes[self.parents[node]] <= size:
            node = self.parents[node]
        return int(node)

    def joining(self, node: int, other: int) -> int:
        """The lowest branch that holds two leaves."""
        while not self.holds(node, np.array(other)):
            node = self.parents[node]
        return int(node)

    def cut(
        self, nodes: Sequence[int], count: int, urgent: Callable[[int], bool] = lambda node: False
    ) -> list[int]:
        """Open the `urgent` branches, then the highest, until there are `count` nodes. In drawing order."""

        def entry(node: int) -> tuple[bool, bool, float, int]:
            return self.sizes[node] == 1, not urgent(node), -self.heights[node], -node

        heap = sorted(map(entry, nodes))
        while len(heap) < count and not heap[0][0]:
            for child in self.children[-heapq.heappop(heap)[-1]].tolist():
                heapq.heappush(heap, entry(child))
        return sorted((-node for *_, node in heap), key=lambda node: self.starts[node])

    def newick(self, node: int, labels: Sequence[str]) -> str:
        """The branch, with a quoted label for each leaf and the differences in height as lengths."""
        pieces: list[str] = []
        waiting: list[int | str] = [";\n", node]
        while waiting:
            top = waiting.pop()
            if isinstance(top, str):
                pieces.append(top)
                continue
            length = "" if top == node else f":{self.heights[self.parents[top]] - self.heights[top]:.6g}"
            if self.sizes[top] == 1:
                pieces.append("'" + re.sub(r"\s", " ", labels[top]).replace("'", "''") + f"'{length}")
            else:
                left, right = self.children[top].tolist()
                waiting += [f"){length}", right, ",", left, "("]
        return "".join(pieces)


class _Agglomeration:
    """Past `EXACT_UP_TO`, vectors are grouped around a seeded sample, and joined in and across groups."""

    def __init__(self, vectors: np.ndarray, method: str, distance: str) -> None:
        self.vectors, self.method, self.distance = vectors, method, distance
        self.merges: list[Merge] = []
        self._rng = np.random.default_rng(0)
        self._cluster(np.arange(len(vectors)))

    def _cluster(self, members: np.ndarray) -> int:
        vectors, ward = self.vectors[members], self.method == "ward"
        if len(members) <= EXACT_UP_TO:
            return self._link(vectors, members.tolist())
        sample = self._rng.choice(len(members), EXACT_UP_TO, replace=False)
        points = vectors - vectors.mean(axis=0)
        # A little noise spreads a crowd of equal vectors over its share of the sample.
        points = points / (points.std() or 1) + self._rng.standard_normal(points.shape, np.float32) / 100
        group_of = _nearest(points, points[sample], sample)
        # Ward's method lowers the variance within clusters, and so do these rounds of k-means.
        for _ in range(2 * ward):
            group_of = _nearest(points, _means(points, group_of), sample)
        groups = np.split(members[np.argsort(group_of, kind="stable")], np.cumsum(np.bincount(group_of))[:-1])
        # Ward's distance between groups is that of their means, times the root of their size.
        places = _means(vectors, group_of) * (len(members) / EXACT_UP_TO) ** 0.5 if ward else vectors[sample]
        return self._link(places, [self._cluster(group) for group in groups])

    def _link(self, places: np.ndarray, nodes: list[int]) -> int:
        """Join nodes that stand at these places, and return their root."""
        if len(nodes) == 1:
            return nodes[0]
        # Between directions, half the squared distance is the cosine distance, and is defined at zero too.
        metric = {"euclidean": "euclidean", "cosine": "sqeuclidean", "manhattan": "cityblock"}[self.distance]
        distances = pdist(places, metric) / (2 if self.distance == "cosine" else 1)
        for left, right, height, _ in linkage(distances, self.method).tolist():
            self.merges.append((nodes[int(left)], nodes[int(right)], height))
            nodes.append(len(self.vectors) + len(self.merges) - 1)
        return nodes[-1]


def _nearest(points: np.ndarray, centres: np.ndarray, founders: np.ndarray) -> np.ndarray:
    """Each point's nearest centre. A centre keeps its founder, so that no group is empty."""
    halves = np.square(centres).sum(axis=1) / 2
    parts = np.array_split(points, len(points) // 200 + 1)
    nearest = np.concatenate([(part @ centres.T - halves).argmax(axis=1) for part in parts])
    nearest[founders] = np.arange(len(centres))
    return nearest


def _means(points: np.ndarray, group_of: np.ndarray) -> np.ndarray:
    sums = np.stack([np.bincount(group_of, column) for column in points.T], axis=1)
    return (sums / np.bincount(group_of)[:, None]).astype(points.dtype)
