"""A fact file, ready to answer logical forms."""

import math
from dataclasses import replace
from functools import lru_cache
from typing import Self

from lems_analysis.executor import Result
from lems_core.geo.facts import Entity, Facts, Value, parts, read_facts
from lems_core.geo.goals import FormError, Name
from lems_core.geo.parser import MAX_CHARACTERS, parse
from lems_core.geo.predicates import Predicates
from lems_core.geo.solver import Solver
from lems_core.geo.tables import Relation

CACHED_FORMS = 8_192
TOLERANCE = 1e-9


def same_answer(a: Result, b: Result) -> bool:
    """Whether both hold the same typed entities and numbers. An error matches nothing, not even itself."""
    if a.answer is None or b.answer is None or len(a.values) != len(b.values):
        return False
    only_a, only_b = a.values - b.values, b.values - a.values
    if any(isinstance(value, str) for value in only_a | only_b):
        return False
    pairs = zip(sorted(map(float, only_a)), sorted(map(float, only_b)), strict=True)
    return all(math.isclose(x, y, rel_tol=TOLERANCE) for x, y in pairs)


class Geobase:
    def __init__(self, facts: Facts) -> None:
        self.facts: str | None = None
        predicates = Predicates(facts)
        self._relations = {key: Relation(rows) for key, rows in predicates.tuples.items()}
        self._state_names = {abbreviation: name for name, abbreviation, *_ in facts["city"] + facts["state"]}
        self._named: dict[Name, set[Entity]] = {}
        for entity in predicates.entities():
            kind, name, state = parts(entity)
            for term in (Name(kind, name), Name(kind, name, state)):
                self._named.setdefault(term, set()).add(entity)
        self._cached_run = lru_cache(CACHED_FORMS)(self._run)

    @classmethod
    def from_text(cls, text: str) -> Self:
        """Reads the text of a fact file. Raises InputError, naming the line, if it is not one."""
        geobase = cls(read_facts(text))
        geobase.facts = text
        return geobase

    def execute(self, form: str) -> Result:
        """Runs a form. Any string gives a Result: one that is malformed or too costly gives an error."""
        result = self._cached_run(form) if len(form) <= MAX_CHARACTERS else self._run(form)
        # The caller may change its list; the cached one must stay as it is.
        return result if result.answer is None else replace(result, answer=list(result.answer))

    def agree(self, first: str, second: str) -> bool:
        return same_answer(self.execute(first), self.execute(second))

    def names(self) -> list[tuple[str, str]]:
        """How a question says each state, city, river and place, and its term, in sorted order."""
        return sorted(
            (f"{term.name} {self._state_names[term.state]}" if term.state else term.name, _spell(term))
            for term in self._named
            if term.kind in ("state", "city", "river", "place")
        )

    def _run(self, form: str) -> Result:
        try:
            query = parse(form)
            values = Solver(self._relations, self._named).answer(query)
        except FormError as error:
            return Result(error=str(error))
        unknown_names = any(name not in self._named for name in query.names)
        kinds = {parts(value)[0] if isinstance(value, str) else None for value in values}
        functor = f"_{kinds.pop()}id" if len(kinds) == 1 and None not in kinds else None
        return Result(
            answer=_plain(values), unknown_names=unknown_names, values=values, naming_functor=functor
        )


def _plain(values: frozenset[Value]) -> list[str | int | float]:
    numbers = sorted(value for value in values if not isinstance(value, str))
    names = sorted({parts(value)[1] for value in values if isinstance(value, str)})
    return [*(int(number) if number.is_integer() else number for number in numbers), *names]


def _spell(term: Name) -> str:
    name = term.name if term.name.isalpha() else f"' {term.name} '"
    state = f" , {term.state or '_'}" if term.kind == "city" else ""
    return f"_{term.kind}id ( {name}{state} )"
