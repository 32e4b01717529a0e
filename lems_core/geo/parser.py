"""Parses a logical form and settles the scope of its variables, so that running it cannot go wrong."""

import re
from collections.abc import Iterable

from lems_core.geo.facts import NUMBER
from lems_core.geo.goals import (
    Argument,
    Atom,
    Const,
    FormError,
    Goal,
    Most,
    Name,
    Negation,
    Query,
    Superlative,
    Total,
)
from lems_core.geo.predicates import MEASURES, SIGNATURES

MAX_CHARACTERS = 20_000
MAX_DEPTH = 120
NAMEABLE = ("state", "city", "river", "place", "country")
SUPERLATIVES = {
    "largest": ("size", True),
    "smallest": ("size", False),
    "highest": ("elevation", True),
    "lowest": ("elevation", False),
    "longest": ("len", True),
    "shortest": ("len", False),
}
_TOKEN = re.compile(r"'[^']*'|\\\+|[^\s(),'\\]+|\S")
_VARIABLE = re.compile(r"[A-Z]\w*")
_NUMBER = re.compile(NUMBER)
_NAME = re.compile(r"'[^']+'|[^\W_A-Z].*")
_END = ""

Variables = frozenset[str]
_NONE: Variables = frozenset()


def parse(form: str) -> Query:
    if len(form) > MAX_CHARACTERS:
        raise FormError(f"the form has more than {MAX_CHARACTERS:,} characters")
    return _Parser(form).query()


def _variables(arguments: Iterable[Argument]) -> Variables:
    return frozenset(argument for argument in arguments if isinstance(argument, str))


def _bound(body: tuple[Goal, ...]) -> Variables:
    return _NONE.union(*(goal.visible for goal in body if not isinstance(goal, Negation)))


def _mentioned(body: tuple[Goal, ...]) -> Variables:
    return _NONE.union(*(goal.mentioned for goal in body))


def _unexpected(token: str, wanted: str) -> FormError:
    return FormError(f"expected {wanted} but " + (f"found {token[:30]!r}" if token else "the form ended"))


class _Parser:
    def __init__(self, form: str) -> None:
        self.unread = [_END, *reversed(_TOKEN.findall(form))]
        self.names: set[Name] = set()
        self.depth = 0

    def query(self) -> Query:
        if (token := self.take()).removeprefix("_") != "answer":
            raise _unexpected(token, "_answer")
        self.expect("(")
        variable = self.variable()
        body = self.closed_body("answer", variable)
        self.expect(")")
        if token := self.take():
            raise _unexpected(token, "the end of the form")
        return Query(variable=variable, body=body, names=frozenset(self.names))

    def take(self) -> str:
        return self.unread.pop() if self.unread[-1] else _END

    def accept(self, token: str) -> bool:
        return self.unread[-1] == token and bool(self.unread.pop())

    def expect(self, token: str) -> None:
        if not self.accept(token):
            raise _unexpected(self.take(), repr(token))

    def goals(self, bound: Variables) -> tuple[Goal, ...]:
        """A goal or a bracketed conjunction, given the variables that are bound before it."""
        self.depth += 1
        if self.depth > MAX_DEPTH:
            raise FormError(f"the form is nested more than {MAX_DEPTH} deep")
        if self.accept("("):
            body = latest = self.goals(bound)
            while self.accept(","):
                bound |= _bound(latest)
                latest = self.goals(bound)
                body += latest
            self.expect(")")
        elif self.accept("\\+"):
            negated = self.goals(bound)
            shared = bound & _NONE.union(*(goal.visible for goal in negated))
            body = (Negation(body=negated, visible=shared, mentioned=_mentioned(negated)),)
        else:
            body = (self.call(),)
        self.depth -= 1
        return body

    def closed_body(self, functor: str, *variables: str) -> tuple[Goal, ...]:
        """A comma, then a goal that is solved on its own and must bind the variables."""
        self.expect(",")
        body = self.goals(_NONE)
        if unbound := sorted(set(variables) - _bound(body)):
            raise FormError(f"_{functor} asks about {unbound[0][:30]}, which its goal does not bind")
        return body

    def call(self) -> Goal:
        token = self.take()
        functor = token.removeprefix("_")
        if not functor.isidentifier():
            raise _unexpected(token, "a predicate")
        self.expect("(")
        goal: Goal
        if functor in SUPERLATIVES:
            goal = self.superlative(functor)
        elif functor in ("most", "fewest"):
            goal = self.most(functor)
        elif functor in ("count", "sum"):
            goal = self.total(functor)
        else:
            goal = self.const() if functor == "const" else self.atom(functor)
        self.expect(")")
        return goal

    def superlative(self, functor: str) -> Superlative:
        variable = self.variable()
        body = self.closed_body(functor, variable)
        measure, greatest = SUPERLATIVES[functor]
        return Superlative(
            variable=variable,
            body=body,
            measure=measure,
            greatest=greatest,
            visible=_bound(body),
            mentioned=_mentioned(body),
        )

    def most(self, functor: str) -> Most:
        variable = self.variable()
        self.expect(",")
        counted = self.variable()
        body = self.closed_body(functor, variable, counted)
        return Most(
            variable=variable,
            counted=counted,
            body=body,
            greatest=functor == "most",
            visible=frozenset([variable]),
            mentioned=_mentioned(body),
        )

    def total(self, functor: str) -> Total:
        variable = self.variable()
        body = self.closed_body(functor, variable)
        self.expect(",")
        measure = None
        if functor == "sum":
            token = self.take()
            if (measure := token.removeprefix("_")) not in MEASURES:
                raise _unexpected(token, "a measure such as _area")
            for token in ("(", variable, ")", ","):
                self.expect(token)
        result = self.argument()
        visible = _variables([result])
        mentioned = visible | _mentioned(body)
        return Total(
            variable=variable, body=body, measure=measure, result=result, visible=visible, mentioned=mentioned
        )

    def const(self) -> Const:
        subject = self.argument()
        self.expect(",")
        token = self.unread[-1]
        value = self.argument()
        if not isinstance(value, Name | float):
            raise _unexpected(token, "an entity such as _stateid ( texas )")
        variables = _variables([subject])
        return Const(subject=subject, value=value, visible=variables, mentioned=variables)

    def atom(self, predicate: str) -> Atom:
        arities = [arity for arity in (1, 2) if (predicate, arity) in SIGNATURES]
        if not arities:
            raise FormError(f"there is no predicate _{predicate[:30]}")
        arguments = [self.argument()]
        while self.accept(","):
            arguments.append(self.argument())
        if len(arguments) not in arities:
            wanted = " or ".join(map(str, arities))
            raise FormError(f"_{predicate} takes {wanted} argument(s), not {len(arguments)}")
        variables = _variables(arguments)
        return Atom(predicate=predicate, arguments=tuple(arguments), visible=variables, mentioned=variables)

    def variable(self) -> str:
        if not _VARIABLE.fullmatch(token := self.take()):
            raise _unexpected(token, "a variable")
        return token

    def argument(self) -> Argument:
        token = self.take()
        if _VARIABLE.fullmatch(token):
            return token
        if token == "_":
            return None
        if _NUMBER.fullmatch(token):
            return float(token)
        kind = token.removeprefix("_").removesuffix("id")
        if kind not in NAMEABLE or not token.endswith("id"):
            raise _unexpected(token, "a variable, a number or an entity")
        self.expect("(")
        name, state = self.name(), ""
        if kind == "city":
            self.expect(",")
            state = "" if self.accept("_") else self.name()
        self.expect(")")
        self.names.add(term := Name(kind, name, state))
        return term

    def name(self) -> str:
        if not _NAME.fullmatch(token := self.take()):
            raise _unexpected(token, "a name")
        return " ".join(token.strip("'").split())
