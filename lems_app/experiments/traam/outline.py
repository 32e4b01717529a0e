"""A dendrogram of chosen biconstituents, and the few rows that stand for one of its branches."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import pandas as pd

from traam_core.catalogue import Catalogue
from traam_core.distributional import directions
from traam_core.hierarchy import Dendrogram
from traam_core.naming import Namer
from traam_core.trees import NOTHING

Label = tuple[str, str]
_EXEMPLAR_CANDIDATES = 100


@dataclass(frozen=True, kw_only=True)
class Clustering:
    """Which biconstituents are clustered, and how."""

    sizes: tuple[int, int]
    least_count: int
    shapes: tuple[str, ...]
    linkage: str
    distance: str

    def items(self, catalogue: Catalogue) -> np.ndarray:
        table = catalogue.table
        sized, frequent = table["size"].between(*self.sizes), table["count"] >= self.least_count
        return np.flatnonzero(sized & frequent & table["shape"].isin(self.shapes))


@dataclass(frozen=True)
class Row:
    """A leaf, or a folded branch that goes by one `item` in it, or by a typed `phrase` placed there."""

    node: int
    item: int
    label: Label
    pinned: bool
    matches: int
    phrase: int | None = None


@dataclass(frozen=True)
class Name:
    pattern: str
    example: Label

    def __str__(self) -> str:
        return f"{self.pattern}: {' / '.join(side or NOTHING for side in self.example)}"


@dataclass(frozen=True)
class Category:
    node: int
    name: Name
    rows: list[Row]


@dataclass(frozen=True)
class Outline:
    dendrogram: Dendrogram
    root: int
    categories: list[Category]


@dataclass(frozen=True, eq=False)
class Hierarchy:
    """Leaf n of the dendrogram is `items[n]` of the catalogue."""

    catalogue: Catalogue
    items: np.ndarray
    dendrogram: Dendrogram
    _names: dict[tuple[int, int], dict[int, Name]] = field(default_factory=dict)

    @classmethod
    def of(cls, catalogue: Catalogue, clustering: Clustering) -> "Hierarchy | None":
        """None when the clustering leaves nothing."""
        items = clustering.items(catalogue)
        if not len(items):
            return None
        return cls(
            catalogue, items, Dendrogram.of(catalogue.vectors[items], clustering.linkage, clustering.distance)
        )

    def members(self, node: int) -> np.ndarray:
        return self.items[self.dendrogram.leaves(node)]

    def leaves_of(self, items: np.ndarray | list[int]) -> np.ndarray:
        """In the order given, without the items that the clustering left out."""
        wanted = np.array(items, int)
        return np.searchsorted(self.items, wanted[np.isin(wanted, self.items)])

    def exemplar(self, group: np.ndarray, among: np.ndarray | None = None) -> int:
        """Of the commonest members with words on both sides, the nearest to the group's centre."""
        members, vectors = (
            group[among] if among is not None and among.any() else group,
            self.catalogue.vectors,
        )
        worded = members[self.catalogue.worded[members]]
        common = np.sort(worded if len(worded) else members)[:_EXEMPLAR_CANDIDATES]
        centrality = directions(vectors[common]) @ directions(vectors[group].mean(axis=0))
        # Counts have a say, or a rare misparse that blends two kinds of phrase would stand for both.
        return int(
            common[np.argmax(centrality + np.log(self.catalogue.table["count"].to_numpy()[common]) / 10)]
        )

    def label(self, item: int) -> Label:
        return self.catalogue.table["source"].iat[item], self.catalogue.table["target"].iat[item]

    def outline(
        self,
        root: int,
        categories: int,
        rows: int,
        pins: Mapping[int, Label],
        matches: np.ndarray | None = None,
        phrases: Sequence[tuple[int, Label]] = (),
    ) -> Outline:
        """Branches open to part the `pins`, which name their rows. Failing a pin, a row's best match does.

        Each of `phrases` gets a row of its own in the branch that has its item, however many share one.
        """
        tree = self.dendrogram
        pinned, found = self.leaves_of(list(pins)), self.leaves_of([] if matches is None else matches)
        placed = self.leaves_of([item for item, _ in phrases])
        parted = np.union1d(pinned, placed)

        def rows_of(node: int) -> list[Row]:
            if own := np.flatnonzero(tree.holds(node, placed)).tolist():
                return [Row(node, *phrases[number], True, 0, number) for number in own]
            own_pins, own_matches = (
                self.items[leaves[tree.holds(node, leaves)]] for leaves in (pinned, found)
            )
            named = [*own_pins[:1], *own_matches[:1]]
            item = int(named[0]) if named else self.exemplar(self.members(node))
            return [Row(node, item, pins.get(item) or self.label(item), item in pins, len(own_matches))]

        names = self.categories(root, categories)
        shown = np.array(tree.cut(list(names), rows, lambda node: tree.holds(node, parted).sum() > 1))
        return Outline(
            tree,
            root,
            [
                Category(
                    group,
                    name,
                    [row for node in shown[tree.holds(group, shown)].tolist() for row in rows_of(node)],
                )
                for group, name in names.items()
            ],
        )

    def categories(self, root: int, count: int) -> dict[int, Name]:
        """The nodes that a branch is cut into, named against each other; one alone, against all else."""
        if (root, count) not in self._names:
            tree = self.dendrogram
            nodes = tree.cut([root], count)
            groups = [tree.leaves(node) for node in nodes]
            if len(nodes) == 1 and root != tree.root:
                groups.append(tree.order[~tree.holds(root, tree.order)])
            patterns = self._namer.patterns(groups, len(nodes))
            self._names[root, count] = {
                node: Name(str(pattern), self.label(self.exemplar(self.members(node), pattern.fits)))
                for node, pattern in zip(nodes, patterns, strict=True)
            }
        return self._names[root, count]

    def table(self, root: int, count: int) -> pd.DataFrame:
        """A branch's members, with their categories as numbered from the top, and their vectors."""
        names = self.categories(root, count)
        table, sizes = self.catalogue.with_vectors(self.members(root)), self.dendrogram.sizes[list(names)]
        table.insert(2, "category", np.repeat(np.arange(1, len(names) + 1), sizes))
        table.insert(3, "category name", np.repeat(list(map(str, names.values())), sizes))
        return table

    def newick(self, node: int) -> str:
        sides = (self.catalogue.table[side].iloc[self.items].tolist() for side in ("source", "target"))
        return self.dendrogram.newick(node, [f"{s or 'ε'} / {t or 'ε'}" for s, t in zip(*sides, strict=True)])

    @cached_property
    def _namer(self) -> Namer:
        return Namer(self.catalogue, self.items)
