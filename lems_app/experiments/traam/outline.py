"""A dendrogram of chosen biconstituents, and the few rows that stand for one of its branches."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np

from traam_core.catalogue import Catalogue, directions
from traam_core.hierarchy import Dendrogram
from traam_core.naming import Name, name_group

Label = tuple[str, str]
_EXEMPLAR_CANDIDATES = 100


@dataclass(frozen=True, kw_only=True)
class Choice:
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
    """A leaf, or a folded branch that goes by the name of one `item` in it."""

    node: int
    item: int
    label: Label
    pinned: bool
    matches: int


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
    _names: dict[tuple[int, int], Name] = field(default_factory=dict)

    @classmethod
    def of(cls, catalogue: Catalogue, choice: Choice) -> "Hierarchy | None":
        """None when the choice leaves nothing."""
        items = choice.items(catalogue)
        if not len(items):
            return None
        return cls(catalogue, items, Dendrogram.of(catalogue.vectors[items], choice.linkage, choice.distance))

    def members(self, node: int) -> np.ndarray:
        return self.items[self.dendrogram.leaves(node)]

    def leaves_of(self, items: np.ndarray | list[int]) -> np.ndarray:
        """In the order given, without the items that the choice left out."""
        wanted = np.array(items, int)
        return np.searchsorted(self.items, wanted[np.isin(wanted, self.items)])

    def exemplar(self, node: int) -> int:
        """Of the commonest members with words on both sides, the nearest to the branch's centre."""
        members, vectors = self.members(node), self.catalogue.vectors
        worded = members[self.catalogue.worded[members]]
        common = np.sort(worded if len(worded) else members)[:_EXEMPLAR_CANDIDATES]
        centrality = directions(vectors[common]) @ directions(vectors[members].mean(axis=0))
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
    ) -> Outline:
        """Branches open to part the `pins`, which name their rows. Failing a pin, a row's best match does."""
        tree = self.dendrogram
        pinned, found = self.leaves_of(list(pins)), self.leaves_of([] if matches is None else matches)

        def row(node: int) -> Row:
            own_pins, own_matches = (
                self.items[leaves[tree.holds(node, leaves)]] for leaves in (pinned, found)
            )
            named = [*own_pins[:1], *own_matches[:1]]
            item = int(named[0]) if named else self.exemplar(node)
            return Row(node, item, pins.get(item) or self.label(item), item in pins, len(own_matches))

        groups = tree.cut([root], categories)
        shown = np.array(tree.cut(groups, rows, lambda node: tree.holds(node, pinned).sum() > 1))
        return Outline(
            tree,
            root,
            [
                Category(
                    group, self.name(group, root), list(map(row, shown[tree.holds(group, shown)].tolist()))
                )
                for group in groups
            ],
        )

    def newick(self, node: int) -> str:
        sides = (self.catalogue.table[side].iloc[self.items].tolist() for side in ("source", "target"))
        return self.dendrogram.newick(node, [f"{s or 'ε'} / {t or 'ε'}" for s, t in zip(*sides, strict=True)])

    def name(self, node: int, root: int) -> Name:
        """Against the rest of the branch in view; for the whole of that, against everything else."""
        if (node, root) not in self._names:
            tree = self.dendrogram
            rivals = tree.leaves(tree.root if node == root else root)
            others = self.items[rivals[~tree.holds(node, rivals)]]
            self._names[node, root] = name_group(self.catalogue, self.members(node), others)
        return self._names[node, root]
