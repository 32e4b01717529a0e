"""A map's regions at several scales, each named by a phrase. Places and sources alone decide them."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import scipy

from bitext.splits import sample_rows
from lems_analysis.phrases import Phrases

_SCALES = (8, 24, 72, 216, 648)  # how many regions each has
_LEAVES = 2_500  # points that the tree is grown on; each other one joins its nearest
_READ = 30_000  # sentences that phrases are taken from
_USUAL = 8  # sentences in a region, at the least, on average over a scale


@dataclass(frozen=True, kw_only=True)
class Region:
    label: str  # empty where no phrase sets it apart
    parent: int | None
    leaves: range
    size: int
    centre: np.ndarray  # a place in its densest part
    spread: float  # the root mean square distance from its mean


class Regions:
    """Cuts of a Ward tree over the points. In `each`, the broadest come first, and each scale's largest."""

    def __init__(self, sources: pd.Series, points: np.ndarray) -> None:
        leaves = np.unique(points[sample_rows(len(points), _LEAVES)], axis=0).astype(float)
        cuts = [np.zeros(1, int)]
        if len(leaves) > 1:
            tree = scipy.cluster.hierarchy.linkage(leaves, "ward")
            order, most = scipy.cluster.hierarchy.leaves_list(tree), max(len(points) // _USUAL, 2)
            counts = [count for count in _SCALES if count <= most] or [most]
            # In the tree's order, a branch's leaves lie together.
            leaves, cuts = (
                leaves[order],
                [scipy.cluster.hierarchy.fcluster(tree, count, "maxclust")[order] for count in counts],
            )
        self._leaf = scipy.spatial.KDTree(leaves).query(points)[1].astype(np.int16)
        read, sizes = sample_rows(len(points), _READ), np.bincount(self._leaf, minlength=len(leaves))
        phrases, leaf_of_read = Phrases(sources.iloc[read].tolist()), self._leaf[read]

        self.each: list[Region] = []
        owners, taken = np.full(len(leaves), -1), set[str]()
        said: dict[int, frozenset[str]] = {-1: frozenset()}  # by a region's label, or one around it
        for cut in cuts:
            edges = [0, *(np.flatnonzero(np.diff(cut)) + 1).tolist(), len(cut)]
            for span in sorted(map(range, edges, edges[1:]), key=lambda span: -sizes[span].sum()):
                parent = int(owners[span.start])
                if parent >= 0 and self.each[parent].leaves == span:
                    continue
                names = phrases.naming(np.flatnonzero(_among(leaf_of_read, span)), said[parent], taken)
                taken |= {name.text.lower() for name in names}
                said[len(self.each)] = said[parent].union(*(name.stems for name in names))
                owners[span] = len(self.each)
                spread = float(np.sqrt(leaves[span].var(axis=0).sum()))
                self.each.append(
                    Region(
                        label=", ".join(name.text for name in names),
                        parent=None if parent < 0 else parent,
                        leaves=span,
                        size=int(sizes[span].sum()),
                        centre=_densest(leaves[span], spread),
                        spread=spread,
                    )
                )

    def mask(self, number: int) -> np.ndarray:
        return _among(self._leaf, self.each[number].leaves)

    def counts(self, among: np.ndarray) -> list[int]:
        """How many of those sentences each region has."""
        by_leaf = np.bincount(self._leaf, among)
        return [int(by_leaf[region.leaves.start : region.leaves.stop].sum()) for region in self.each]

    def broadest(self) -> np.ndarray:
        """Each sentence's region at the broadest scale."""
        numbers = np.zeros(self._leaf.max() + 1, int)
        for number, region in enumerate(self.each):
            if region.parent is None:
                numbers[region.leaves] = number
        return numbers[self._leaf]


def _among(leaves: np.ndarray, span: range) -> np.ndarray:
    return (leaves >= span.start) & (leaves < span.stop)


def _densest(places: np.ndarray, spread: float) -> np.ndarray:
    """The mean of several islands would lie in the sea."""
    places = places[sample_rows(len(places), 200)]
    squares = np.square(places[:, None] - places).sum(axis=2)
    return places[np.exp(-squares / max(spread**2, 1e-12)).sum(axis=1).argmax()]
