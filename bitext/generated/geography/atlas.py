"""The demo's facts about the United States. They are model-written and approximate: not for reference."""

import csv
from collections.abc import Iterator
from importlib.resources import files
from typing import NamedTuple

_LOWEST_MOUNTAIN = 1_000  # metres; a state's high point above this is also a mountain


class Named(NamedTuple):
    """Something that a sentence can name. `state` is set for a city whose name should say it."""

    name: str
    weight: float = 1.0
    state: str = ""
    code: str = "_"


class Atlas:
    def __init__(self) -> None:
        self._states = _rows("states.tsv")
        self._features = _rows("features.tsv")
        self._state_names = {code: name for name, code, *_ in self._states}

    def fact_file(self) -> str:
        lines = ["% Model-written and approximate. Areas are in km2, lengths in km and heights in metres."]
        for kind, *arguments in self._facts():
            lines.append(f"{kind}({', '.join(map(repr, arguments))}).")
        return "\n".join(lines) + "\n"

    def names(self) -> dict[str, list[Named]]:
        """What can be named, by kind. Well-known things weigh more, as people ask about them more."""
        names: dict[str, list[Named]] = {kind: [] for kind in ("state", "city", "capital", "river", "place")}
        for state, code, thousands, _, _, cities, _, high, _ in self._states:
            names["state"].append(Named(state, float(thousands) ** 0.25))
            sized = [_sized(city) for city in cities.split(", ")]
            names["city"] += [Named(city, size**0.5, state, code) for city, size in sized]
            names["capital"].append(Named(sized[0][0]))
            peak, height = _sized(high)
            names["place"].append(Named(peak, height))
        rivers = [row for row in self._features if row[0] == "river"]
        names["river"] = [Named(name, float(length)) for _, name, length, _ in rivers]
        return names

    def _facts(self) -> Iterator[tuple[object, ...]]:
        people = sum(1000 * int(row[2]) for row in self._states)
        yield "country", "usa", people, sum(int(row[3]) for row in self._states)
        for name, code, thousands, area, ordinal, listed, borders, high, low in self._states:
            cities = dict(map(_sized, listed.split(", ")))
            capital, largest = next(iter(cities)), sorted(cities, key=lambda city: -cities[city])[:4]
            yield "state", name, code, capital, 1000 * int(thousands), int(area), int(ordinal), *largest
            yield from (("city", name, code, city, 1000 * size) for city, size in cities.items())
            yield "border", name, code, self._spelt_out(borders)
            yield "highlow", name, code, *_sized(high), *_sized(low)
            if _sized(high)[1] > _LOWEST_MOUNTAIN:
                yield "mountain", name, code, *_sized(high)
        for kind, name, size, codes in self._features:
            if kind == "mountain":
                yield kind, self._state_names[codes], codes, name, int(size)
            else:
                yield kind, name, int(size), self._spelt_out(codes)

    def _spelt_out(self, codes: str) -> list[str]:
        return [self._state_names[code] for code in codes.split()]


def _rows(name: str) -> list[list[str]]:
    lines = files(__package__).joinpath(name).read_text(encoding="utf-8").splitlines()
    return list(csv.reader(lines[1:], delimiter="\t"))


def _sized(cell: str) -> tuple[str, int]:
    name, _, size = cell.rpartition(" ")
    return name, int(size)
