"""Reads a fact file, one Prolog fact a line, and names the values in it.

An entity is the string "kind:state:name", because joins mostly hash values and a string keeps its hash.
Only a city has a state. A number is a float.
"""

import ast
import re
from typing import Any

from bitext import InputError

Entity = str
Value = Entity | float
Row = tuple[Value, ...]
Facts = dict[str, list[tuple[Any, ...]]]

FIELDS = {
    "state": "name abbreviation capital population area ordinal city city city city",
    "city": "state abbreviation name population",
    "river": "name length [states]",
    "lake": "name area [states]",
    "mountain": "state abbreviation name height",
    "border": "state abbreviation [states]",
    "highlow": "state abbreviation high_point height low_point height",
    "country": "name population area",
    "road": "name [states]",
}
NUMERIC_FIELDS = {"population", "area", "ordinal", "length", "height"}
NUMBER = r"[-+]?\d{1,30}(?:\.\d{1,30})?(?:[eE][-+]?\d{1,2})?"
_NAME = r"'[^'\\]+'"


def _pattern(field: str) -> str:
    if field == "[states]":
        return rf"\[\s*(?:{_NAME}(?:\s*,\s*{_NAME})*\s*)?\]"
    return NUMBER if field in NUMERIC_FIELDS else _NAME


_ARGUMENTS = {
    kind: re.compile(r"\(\s*(" + r"\s*,\s*".join(map(_pattern, fields.split())) + r")\s*\)\s*\.")
    for kind, fields in FIELDS.items()
}


def read_facts(text: str) -> Facts:
    """The arguments of each fact, by kind. Blank lines and % comments are skipped."""
    facts: Facts = {kind: [] for kind in FIELDS}
    for number, line in enumerate(text.removeprefix("\ufeff").splitlines(), start=1):
        line = line.strip()
        if line and not line.startswith("%"):
            kind, arguments = _read_fact(line, f"Line {number} of the fact file")
            facts[kind].append(arguments)
    if not any(facts.values()):
        raise InputError("The fact file holds no facts. Give a file like GeoQuery's geobase.dlog.")
    return facts


def _read_fact(line: str, place: str) -> tuple[str, tuple[Any, ...]]:
    kind = line.partition("(")[0]
    if kind not in FIELDS:
        raise InputError(f"{place} is not a fact: {line[:60]!r}. Start it with one of {', '.join(FIELDS)}.")
    match = _ARGUMENTS[kind].fullmatch(line, len(kind))
    try:
        arguments = ast.literal_eval(match[1] if match else "")
    except (SyntaxError, ValueError):
        shape = ", ".join(FIELDS[kind].split())
        raise InputError(
            f"{place} is malformed: {line[:60]!r}. Write it as {kind}({shape}). with names in single quotes."
        ) from None
    return kind, tuple(float(item) if isinstance(item, int) else item for item in arguments)


def entity(kind: str, name: str, state: str = "") -> Entity:
    return f"{kind}:{state}:{name}"


def parts(value: Entity) -> tuple[str, str, str]:
    """The kind, name and state abbreviation."""
    kind, state, name = value.split(":", 2)
    return kind, name, state
