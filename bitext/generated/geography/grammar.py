"""Draws a sentence and its logical form together from grammar.txt, whose opening explains the notation."""

import random
import re
from dataclasses import dataclass, field
from importlib.resources import files
from itertools import count
from string import ascii_uppercase

from bitext.generated.geography.atlas import Named

_KIND_WEIGHTS = {"state": 5, "city": 4, "river": 5, "place": 2, "mountain": 1, "lake": 1}
_MEANING_SLOT = re.compile(r"<([a-z-]+)(\d?)(?::([a-z|-]+))? ([A-Z ]+)>")
_PHRASE_SLOT = re.compile(r"<([a-z-]+\d?)(?:\.(sg|pl))?>")
_CHOICE = re.compile(r"\(([^()]*)\)")
_BY_NUMBER = re.compile(r"\[([^/]*)/([^]]*)]")
_CONJUNCTION = re.compile(r"{([^{}]*)}")
_FORM_TOKEN = re.compile(r"\\\+|'[^']*'|[(),]|\w+")


@dataclass(frozen=True)
class _Rule:
    category: str
    weight: float
    kinds: list[str]
    meaning: str
    phrasings: list[str] = field(default_factory=list)


@dataclass(frozen=True, kw_only=True)
class Example:
    sentence: str
    form: str
    topic: str
    held_out: bool  # whether it uses a phrasing that is kept out of training


class Grammar:
    def __init__(self, names: dict[str, list[Named]], seed: int) -> None:
        self._names = names
        self._rng = random.Random(seed)
        self._variables = count()
        self._rules: dict[tuple[str, str], list[_Rule]] = {}
        self._sentences = []
        for rule in _read_rules():
            if rule.category.isupper():
                self._sentences.append(rule)
            for kind in rule.kinds or [""]:
                self._rules.setdefault((rule.category, kind), []).append(rule)

    def draw(self) -> Example:
        rule = self._rule_from(self._sentences)
        answer = self._new_variable()
        words, meaning = self._expand(rule, self._kind_from(rule.kinds), [answer], singular=False)
        return Example(
            sentence=" ".join(words.replace("*", "").split()),
            form=_spell(f"answer({answer},{{{meaning}}})"),
            topic=rule.category.lower(),
            held_out="*" in words,
        )

    def _phrase(self, category: str, kind: str, arguments: list[str], singular: bool) -> tuple[str, str]:
        if category == "name":
            return self._name(kind, arguments[0])
        rules = self._rules.get((category, kind)) or self._rules[category, ""]
        return self._expand(self._rule_from(rules), kind, arguments, singular)

    def _expand(self, rule: _Rule, kind: str, arguments: list[str], singular: bool) -> tuple[str, str]:
        variables = {letter: self._new_variable() for letter in "XNYZ"} | dict(
            zip("XN", arguments, strict=False)
        )
        slots = {match[1] + match[2]: match for match in _MEANING_SLOT.finditer(rule.meaning)}
        meanings: dict[str, str] = {}

        def fill(mention: re.Match[str]) -> str:
            label, number = mention.groups()
            one = number == "sg" if number else singular
            if label not in slots:
                return self._phrase(label, kind, [], one)[0]
            category, _, kinds, letters = slots[label].groups()
            about = [variables[letter] for letter in letters.split()]
            own_kind = self._kind_from(kinds.split("|")) if kinds else kind
            words, meanings[label] = self._phrase(category, own_kind, about, one)
            return words

        phrasing = self._rng.choice(rule.phrasings)
        while "(" in phrasing:
            phrasing = _CHOICE.sub(lambda choice: self._rng.choice(choice[1].split("|")), phrasing)
        words = _PHRASE_SLOT.sub(fill, _BY_NUMBER.sub(r"\1" if singular else r"\2", phrasing))
        meaning = _MEANING_SLOT.sub(lambda slot: meanings[slot[1] + slot[2]], rule.meaning)
        return words, re.sub(r"\b[XNYZ]\b", lambda letter: variables[letter[0]], meaning)

    def _name(self, kind: str, variable: str) -> tuple[str, str]:
        with_state = kind == "city-in-state"
        choices = self._names["city" if with_state else kind]
        (named,) = self._rng.choices(choices, [named.weight for named in choices])
        name = f"'{named.name}'" if " " in named.name else named.name
        if with_state:
            words = named.name + self._rng.choice([" ", " , "]) + named.state
            return words, f"const({variable},cityid({name},{named.code}))"
        term = f"cityid({name},_)" if kind in ("city", "capital") else f"{kind}id({name})"
        return named.name, f"const({variable},{term})"

    def _rule_from(self, rules: list[_Rule]) -> _Rule:
        return self._rng.choices(rules, [rule.weight for rule in rules])[0]

    def _kind_from(self, kinds: list[str]) -> str:
        return self._rng.choices(kinds, [_KIND_WEIGHTS.get(kind, 1) for kind in kinds])[0]

    def _new_variable(self) -> str:
        return f"V{next(self._variables)}"


def _read_rules() -> list[_Rule]:
    rules: list[_Rule] = []
    for line in files(__package__).joinpath("grammar.txt").read_text(encoding="utf-8").splitlines():
        if line.startswith(" "):
            rules[-1].phrasings.append(line.strip())
        elif line and not line.startswith("#"):
            head, _, meaning = line.partition(":")
            category, weight, *kinds = head.split()
            rules.append(_Rule(category, float(weight), kinds, meaning.strip()))
    return rules


def _bracketed(conjunction: re.Match[str]) -> str:
    outermost = goals = conjunction[1]
    while "(" in outermost:
        outermost = _CHOICE.sub("", outermost)
    return f"({goals})" if "," in outermost else goals


def _spell(meaning: str) -> str:
    """GeoQuery's spelling: spaced tokens, functors with an underscore, variables lettered as they come."""
    while "{" in meaning:
        meaning = _CONJUNCTION.sub(_bracketed, meaning)
    letters: dict[str, str] = {}
    tokens = []
    for token in _FORM_TOKEN.findall(re.sub(r"(\w+\()", r"_\1", meaning)):
        if token.startswith("V"):
            token = letters.setdefault(token, ascii_uppercase[len(letters) % 26])
        tokens.append(f"' {token[1:-1]} '" if token.startswith("'") else token)
    return " ".join(tokens)
