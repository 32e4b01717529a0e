"""The syntax tree of a logical form. A variable is a string; a conjunction is a flat tuple of goals."""

from dataclasses import dataclass


class FormError(Exception):
    """A form cannot be run. `Geobase.execute` reports it as a value."""


@dataclass(frozen=True, slots=True)
class Name:
    """An entity term. A city without a state stands for every city of that name."""

    kind: str
    name: str
    state: str = ""


# A variable, an entity term, a number, or None for the wildcard.
Argument = str | Name | float | None


@dataclass(frozen=True, slots=True, kw_only=True)
class Goal:
    # The variables through which the goal meets the rest of its conjunction.
    visible: frozenset[str]
    # Those and the ones that stay inside it.
    mentioned: frozenset[str]


@dataclass(frozen=True, slots=True, kw_only=True)
class Atom(Goal):
    predicate: str
    arguments: tuple[Argument, ...]


@dataclass(frozen=True, slots=True, kw_only=True)
class Const(Goal):
    subject: Argument
    value: Name | float


@dataclass(frozen=True, slots=True, kw_only=True)
class Negation(Goal):
    """Its visible variables are those bound before it, so it is a filter that can run at any later time."""

    body: tuple[Goal, ...]


@dataclass(frozen=True, slots=True, kw_only=True)
class Total(Goal):
    """`sum` of a measure, or `count` where there is none."""

    variable: str
    body: tuple[Goal, ...]
    measure: str | None
    result: Argument


@dataclass(frozen=True, slots=True, kw_only=True)
class Superlative(Goal):
    variable: str
    body: tuple[Goal, ...]
    measure: str
    greatest: bool


@dataclass(frozen=True, slots=True, kw_only=True)
class Most(Goal):
    """`most`, or `fewest` where not `greatest`."""

    variable: str
    counted: str
    body: tuple[Goal, ...]
    greatest: bool


@dataclass(frozen=True, slots=True, kw_only=True)
class Query:
    variable: str
    body: tuple[Goal, ...]
    names: frozenset[Name]
