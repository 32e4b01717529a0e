"""Turns facts into the set of tuples for which each predicate holds."""

from functools import partial
from typing import Any

from bitext import InputError
from lems_core.geo.facts import Entity, Facts, entity

MEASURES = ("population", "area", "len", "elevation", "density", "size")
_UNARY = ("state", "city", "river", "lake", "mountain", "place", "capital", "major")
_BINARY = ("capital", "loc", "traverse", "next_to", "high_point", "low_point", "higher", "lower", "longer")
# A predicate is known by its name and arity, since `capital` has two.
SIGNATURES = frozenset([(name, 1) for name in _UNARY] + [(name, 2) for name in _BINARY + MEASURES])
# The measure that is a kind's size, and the size above which it is major.
_SIZES = {"state": "area", "lake": "area", "city": "population", "river": "len", "place": "elevation"}
_MAJOR_ABOVE = {"city": 150_000, "river": 750, "lake": 5_000}
# `higher` and `longer` are stored pair by pair.
MAX_COMPARED = 1_000

_state = partial(entity, "state")
_city = partial(entity, "city")
_place = partial(entity, "place")


class Predicates:
    def __init__(self, facts: Facts) -> None:
        self.tuples: dict[tuple[str, int], set[tuple[Any, ...]]] = {key: set() for key in SIGNATURES}
        self._add_states(facts)
        self._add_waters(facts)
        self._add_heights(facts)
        self._add_country(facts)
        self._add_supplement()
        self._derive_measures()
        self._derive_pairs()

    def entities(self) -> set[Entity]:
        plain = (rows for (name, _), rows in self.tuples.items() if name not in ("higher", "lower", "longer"))
        return {value for rows in plain for row in rows for value in row if isinstance(value, str)}

    def _add(self, name: str, *row: Any) -> None:
        self.tuples[name, len(row)].add(row)

    def _add_located(self, kind: str, thing: Entity, states: list[str]) -> None:
        self._add(kind, thing)
        for state in states:
            self._add("loc", thing, _state(state))

    def _add_states(self, facts: Facts) -> None:
        for name, abbreviation, capital, population, area, _, *cities in facts["state"]:
            self._add("state", _state(name))
            self._add("population", _state(name), population)
            self._add("area", _state(name), area)
            self._add("capital", _state(name), _city(capital, abbreviation))
            self._add_located("capital", _city(capital, abbreviation), [name])
            for city in cities:
                self._add_located("city", _city(city, abbreviation), [name])
        for state, abbreviation, name, population in facts["city"]:
            self._add_located("city", _city(name, abbreviation), [state])
            self._add("population", _city(name, abbreviation), population)
        for state, _, neighbours in facts["border"]:
            for neighbour in neighbours:
                self._add("next_to", _state(state), _state(neighbour))

    def _add_waters(self, facts: Facts) -> None:
        for name, length, states in facts["river"]:
            self._add_located("river", entity("river", name), states)
            self._add("len", entity("river", name), length)
            for state in states:
                self._add("traverse", entity("river", name), _state(state))
        for name, area, states in facts["lake"]:
            self._add_located("lake", entity("lake", name), states)
            self._add("area", entity("lake", name), area)

    def _add_heights(self, facts: Facts) -> None:
        for state, _, name, height in facts["mountain"]:
            self._add_located("mountain", entity("mountain", name), [state])
            self._add("elevation", entity("mountain", name), height)
        for state, _, *points in facts["highlow"]:
            for predicate, (name, height) in (("high_point", points[:2]), ("low_point", points[2:])):
                self._add_located("place", _place(name), [state])
                self._add("elevation", _place(name), height)
                self._add(predicate, _state(state), _place(name))

    def _add_country(self, facts: Facts) -> None:
        for name, population, area in facts["country"]:
            country = entity("country", name)
            self._add("population", country, population)
            self._add("area", country, area)
            for kind in ("city", "state", "river", "place", "lake", "mountain"):
                self.tuples["loc", 2] |= {(thing, country) for (thing,) in self.tuples[kind, 1]}
            self.tuples["traverse", 2] |= {(river, country) for (river,) in self.tuples["river", 1]}

    def _add_supplement(self) -> None:
        """Facts that GeoQuery's questions assume and its file lacks, each only where its entities exist."""
        known = self.entities()
        usa, san_francisco = entity("country", "usa"), _city("san francisco", "ca")
        if san_francisco in known:
            known.add(_place("mount davidson"))
        for name, *row in (
            ("traverse", entity("river", "colorado"), _city("austin", "tx")),
            ("area", _city("seattle", "wa"), 369.2),
            ("elevation", _place("mount davidson"), 282.0),
            ("loc", _place("mount davidson"), san_francisco),
            ("high_point", usa, _place("mount mckinley")),
            ("low_point", usa, _place("death valley")),
            ("high_point", _state("district of columbia"), _city("tenleytown", "dc")),
        ):
            if all(value in known for value in row if isinstance(value, str)):
                self._add(name, *row)

    def _derive_measures(self) -> None:
        areas = dict(self.tuples["area", 2])
        for thing, population in self.tuples["population", 2]:
            if areas.get(thing):
                self._add("density", thing, population / areas[thing])
        for kind, measure in _SIZES.items():
            for thing, size in self.tuples[measure, 2]:
                if (thing,) in self.tuples[kind, 1]:
                    self._add("size", thing, size)
                    if kind in _MAJOR_ABOVE and size > _MAJOR_ABOVE[kind]:
                        self._add("major", thing)

    def _derive_pairs(self) -> None:
        touching = self.tuples["next_to", 2] | self.tuples["traverse", 2]
        self.tuples["next_to", 2] = touching | {(y, x) for x, y in touching}
        self.tuples["longer", 2] = self._exceeding("len")
        self.tuples["higher", 2] = self._exceeding("elevation")
        self.tuples["lower", 2] = {(y, x) for x, y in self.tuples["higher", 2]}

    def _exceeding(self, measure: str) -> set[tuple[Any, ...]]:
        rows = self.tuples[measure, 2]
        if len(rows) > MAX_COMPARED:
            raise InputError(
                f"The fact file gives {len(rows):,} values of {measure}. Keep at most {MAX_COMPARED:,}."
            )
        return {(x, y) for x, greater in rows for y, lesser in rows if greater > lesser}
