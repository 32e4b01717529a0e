"""Evaluates a parsed form, a table at a time."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence, Set
from itertools import combinations

from lems_core.geo.facts import Entity, Row, Value
from lems_core.geo.goals import Argument, Atom, Const, Goal, Most, Name, Negation, Query, Superlative, Total
from lems_core.geo.tables import Bindings, Budget, Relation

# Planning handles Python objects, which costs several times as much as handling a cell.
_PLANNING_COST = 5


class Solver:
    """Runs one form."""

    def __init__(
        self, relations: Mapping[tuple[str, int], Relation], named: Mapping[Name, Set[Entity]]
    ) -> None:
        self.relations = relations
        self.named = named
        self.budget = Budget()

    def answer(self, query: Query) -> frozenset[Value]:
        return frozenset(value for (value,) in self.solve(query.body, {query.variable}).rows)

    def solve(self, body: Sequence[Goal], wanted: Set[str], given: Bindings | None = None) -> Bindings:
        """The bindings of `wanted` that satisfy a conjunction.

        Each variable is dropped as soon as nothing else needs it, so a tree-shaped form, as nearly all
        are, never builds a table larger than a predicate's own.
        """
        negations = [goal for goal in body if isinstance(goal, Negation)]
        uses = Counter(variable for goal in body for variable in goal.visible)
        needed = {variable for variable, count in uses.items() if count > 1}.union(wanted)
        tables = [self.table(goal, needed) for goal in body if not isinstance(goal, Negation)]
        if given is not None or not tables:
            tables.append(given or Bindings((), {()}))
        while len(tables) > 1 or negations:
            if not all(table.size for table in tables):
                return Bindings(sorted(wanted), set())
            self.reduce(tables, negations, wanted)
        return tables[0].project(wanted, self.budget)

    def reduce(self, tables: list[Bindings], negations: list[Negation], wanted: Set[str]) -> None:
        """Does the cheapest next step in place: a join that only filters, a negation, or any other join."""
        self.budget.spend(_PLANNING_COST * len(tables) * (1 + len(negations)))
        tables.sort(key=lambda table: table.size)
        pair = self.cheapest_pair(tables)
        ready = ((goal, table) for table in tables for goal in negations if goal.visible <= table.variables)
        if not (pair and _filters(*pair)) and (step := next(ready, None)):
            negation, table = step
            negations.remove(negation)
            tables.remove(table)
            rows = table.project(negation.visible, self.budget)
            kept = table.without(self.solve(negation.body, negation.visible, rows), self.budget)
            tables.append(kept.project(_needed(tables, negations, wanted), self.budget))
        else:
            small, large = pair or tables[:2]
            tables.remove(small)
            tables.remove(large)
            tables.append(small.join(large, _needed(tables, negations, wanted), self.budget))

    def cheapest_pair(self, tables: list[Bindings]) -> tuple[Bindings, Bindings] | None:
        """Two tables that share a variable, in the order given."""
        holders: dict[str, list[Bindings]] = {}
        for table in tables:
            for column in table.columns:
                holders.setdefault(column, []).append(table)
        self.budget.spend(sum(len(group) ** 2 for group in holders.values()))
        pairs = (pair for group in holders.values() for pair in combinations(group, 2))
        return min(pairs, key=lambda pair: (not _filters(*pair), pair[0].size * pair[1].size), default=None)

    def table(self, goal: Goal, needed: Set[str]) -> Bindings:
        match goal:
            case Atom():
                table = self.bind(goal.arguments, self.relations[goal.predicate, len(goal.arguments)])
            case Const():
                table = self.bind([goal.subject], Relation({(value,) for value in self.values(goal.value)}))
            case Total():
                table = self.bind([goal.result], Relation({(self.total(goal),)}))
            case Superlative():
                table = self.superlative(goal, needed)
            case _:
                assert isinstance(goal, Most)
                table = self.most(goal)
        return table.project(needed, self.budget)

    def values(self, constant: Name | float) -> Set[Value]:
        return self.named.get(constant, set()) if isinstance(constant, Name) else {constant}

    def bind(self, arguments: Sequence[Argument], relation: Relation) -> Bindings:
        """Matches a relation's rows to arguments, which may be constants, wildcards or repeat a variable."""
        columns = list(dict.fromkeys(argument for argument in arguments if isinstance(argument, str)))
        if len(columns) == len(arguments):
            return Bindings(columns, relation)
        self.budget.spend(len(relation.rows) * len(arguments))
        rows = list(relation.rows)
        for position, argument in enumerate(arguments):
            if isinstance(argument, str):
                first = arguments.index(argument)
                rows = [row for row in rows if row[position] == row[first]]
            elif argument is not None:
                allowed = self.values(argument)
                rows = [row for row in rows if row[position] in allowed]
        positions = [arguments.index(column) for column in columns]
        return Bindings(columns, {tuple(row[position] for position in positions) for row in rows})

    def measures(self, measure: str, value: Value) -> list[float]:
        rows = self.relations[measure, 2].index((0,)).get((value,), ())
        return [float(number) for _, number in rows]

    def total(self, goal: Total) -> float:
        rows = self.solve(goal.body, {goal.variable}).rows
        if goal.measure is None:
            return float(len(rows))
        self.budget.spend(_PLANNING_COST * len(rows))
        return math.fsum(number for (value,) in rows for number in self.measures(goal.measure, value))

    def superlative(self, goal: Superlative, needed: Set[str]) -> Bindings:
        table = self.solve(goal.body, (goal.visible & needed) | {goal.variable})
        self.budget.spend(_PLANNING_COST * table.size)
        groups = table.relation.index(table.positions([goal.variable]))
        scores = [
            (key, score)
            for key in groups
            for score in (self.measures(goal.measure, key[0]) if isinstance(key[0], str) else [key[0]])
        ]
        return Bindings(table.columns, {row for key in _best(scores, goal.greatest) for row in groups[key]})

    def most(self, goal: Most) -> Bindings:
        table = self.solve(goal.body, {goal.variable, goal.counted})
        self.budget.spend(table.size)
        groups = table.relation.index(table.positions([goal.variable]))
        counts = {key: len(rows) for key, rows in groups.items()}
        own = [conjunct for conjunct in goal.body if conjunct.mentioned == goal.visible]
        if any(conjunct.visible and not isinstance(conjunct, Negation) for conjunct in own):
            counts = dict.fromkeys(self.solve(own, goal.visible).rows, 0) | counts
        return Bindings([goal.variable], _best(list(counts.items()), goal.greatest))


def _filters(one: Bindings, other: Bindings) -> bool:
    return one.variables <= other.variables or other.variables <= one.variables


def _needed(tables: list[Bindings], negations: list[Negation], wanted: Set[str]) -> set[str]:
    return set(wanted).union(*(table.variables for table in tables), *(goal.visible for goal in negations))


def _best(scores: Sequence[tuple[Row, float]], greatest: bool) -> set[Row]:
    best = (max if greatest else min)((score for _, score in scores), default=None)
    return {key for key, score in scores if score == best}
