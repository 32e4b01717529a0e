"""What two languages put in opposite orders: the inverted biconstituents, gathered into patterns."""

from collections import Counter, defaultdict
from dataclasses import dataclass

import numpy as np

from traam_core.catalogue import Catalogue
from traam_core.hierarchy import Dendrogram
from traam_core.trees import Node, read_tree


@dataclass(frozen=True)
class Swap:
    """The source has a first part and then a second; the target has them the other way round.

    All are numbers in the catalogue, commonest first.
    """

    firsts: list[int]
    seconds: list[int]
    examples: list[int]
    count: int


class Reordering:
    def __init__(self, catalogue: Catalogue) -> None:
        self.catalogue, table = catalogue, catalogue.table
        item_of = {tree.lower(): item for item, tree in enumerate(table["tree"].tolist())}
        rows = []
        for item, text in table["tree"][table["shape"] == "inverted"].items():
            tree = read_tree(text)
            assert isinstance(tree, Node)
            parts = [item_of.get(str(part).lower(), -1) for part in (tree.left, tree.right)]
            if min(parts) >= 0 and catalogue.worded[parts].all():
                rows.append([item, *parts, table["count"].iat[item]])
        self._rows = np.array(rows, int).reshape(-1, 4)  # the whole, its two parts, and its count
        self.total = int(self._rows[:, 3].sum())

    def by_kind(self, count: int) -> list[Swap]:
        """Patterns whose first parts have like vectors, and whose second parts have too."""
        if not self.total:
            return []
        tree = Dendrogram.of(self.catalogue.vectors[self._rows[:, 1:3]].reshape(len(self._rows), -1))
        return self._swaps([np.sort(tree.leaves(node)).tolist() for node in tree.cut([tree.root], count)])

    def by_word(self, count: int) -> list[Swap]:
        """Patterns with one part's source words fixed, such as `red …`."""
        sources, groups = self.catalogue.table["source"].tolist(), defaultdict(list)
        for row, parts in enumerate(self._rows[:, 1:3].tolist()):
            for place, part in enumerate(parts):
                groups[place, sources[part].lower()].append(row)
        distinct = list(map(list, dict.fromkeys(map(tuple, groups.values()))))
        return self._swaps(sorted(distinct, key=lambda rows: -self._rows[rows, 3].sum())[:count])

    def _swaps(self, groups: list[list[int]]) -> list[Swap]:
        swaps = []
        for rows in groups:
            columns: list[Counter[int]] = [Counter(), Counter(), Counter()]
            for *items, count in self._rows[rows].tolist():
                for column, item in zip(columns, items, strict=True):
                    column[item] += count
            examples, firsts, seconds = ([item for item, _ in column.most_common()] for column in columns)
            swaps.append(Swap(firsts, seconds, examples, columns[0].total()))
        return sorted(swaps, key=lambda swap: -swap.count)
