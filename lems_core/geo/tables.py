"""Tables of variable bindings, and the relational algebra on them under a bound on work."""

from collections.abc import Callable, Iterable, Sequence, Set
from operator import itemgetter

from lems_core.geo.facts import Row
from lems_core.geo.goals import FormError

MAX_WORK = 1_000_000


class Budget:
    """Counts the cells that a form touches. No charge depends on a cache, a clock or the order of a set."""

    def __init__(self) -> None:
        self.spent = 0

    def spend(self, cells: int) -> None:
        self.spent += cells
        if self.spent > MAX_WORK:
            raise FormError(f"the form needs more than {MAX_WORK:,} steps of work")


def _picker(positions: Sequence[int]) -> Callable[[Row], Row]:
    if len(positions) > 1:
        return itemgetter(*positions)
    # A slice gives a tuple even for one position or none.
    return itemgetter(slice(positions[0], positions[0] + 1) if positions else slice(0))


class Relation:
    """Distinct rows, with indexes built on first use. A predicate's indexes outlive the form."""

    __slots__ = ("_indexes", "rows")

    def __init__(self, rows: Set[Row]) -> None:
        self.rows = rows
        self._indexes: dict[tuple[int, ...], dict[Row, list[Row]]] = {}

    def index(self, positions: tuple[int, ...]) -> dict[Row, list[Row]]:
        if positions not in self._indexes:
            index: dict[Row, list[Row]] = {}
            key = _picker(positions)
            for row in self.rows:
                index.setdefault(key(row), []).append(row)
            self._indexes[positions] = index
        return self._indexes[positions]


class Bindings:
    """A relation whose columns are named by distinct variables."""

    __slots__ = ("columns", "relation", "rows", "size", "variables")

    def __init__(self, columns: Iterable[str], rows: Relation | Set[Row]) -> None:
        self.columns = tuple(columns)
        self.variables = frozenset(self.columns)
        self.relation = rows if isinstance(rows, Relation) else Relation(rows)
        self.rows = self.relation.rows
        self.size = len(self.rows)

    def positions(self, variables: Iterable[str]) -> tuple[int, ...]:
        return tuple(map(self.columns.index, variables))

    def project(self, keep: Set[str], budget: Budget) -> "Bindings":
        if self.variables <= keep:
            return self
        columns = [column for column in self.columns if column in keep]
        budget.spend(self.size * len(self.columns))
        return Bindings(columns, set(map(_picker(self.positions(columns)), self.rows)))

    def join(self, other: "Bindings", keep: Set[str], budget: Budget) -> "Bindings":
        """The natural join, cut down to `keep`. It looks this table's rows up in the other's index."""
        shared = [column for column in self.columns if column in other.variables]
        key, index = _picker(self.positions(shared)), other.relation.index(other.positions(shared))
        matches = [(row, found) for row in self.rows if (found := index.get(key(row)))]
        both = self.columns + other.columns
        columns = [column for column in dict.fromkeys(both) if column in keep]
        pairs = sum(len(found) for _, found in matches)
        budget.spend(self.size + other.size // 4 + pairs * (1 + len(columns)))
        pick = _picker([both.index(column) for column in columns])
        return Bindings(columns, {pick(row + match) for row, found in matches for match in found})

    def without(self, other: "Bindings", budget: Budget) -> "Bindings":
        """The rows that match no row of a table over some of the same variables."""
        budget.spend(self.size * len(self.columns))
        key = _picker(self.positions(other.columns))
        return Bindings(self.columns, {row for row in self.rows if key(row) not in other.rows})
