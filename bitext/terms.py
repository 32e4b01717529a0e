"""Logical forms such as `f ( A , ( g ( A ) , h ( B ) ) )`, as short token sequences in prefix order.

A functor's token carries its arity, so its brackets and commas need no tokens. A variable is `NEW_VARIABLE`
at first, and afterwards a count back from the newest one, so a phrase reads the same wherever it is nested.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from string import ascii_uppercase
from typing import Self

import regex

from bitext.tokenisers import SPACE, plain_pieces

OPEN, CLOSE, NOT, ANYTHING = "(", ")", "\\+", "_"
NEW_VARIABLE, NAME_END, QUOTED_NAME_END = "$new", "$end", "$quoted"
_LEXEME = regex.compile(r"'[^']*'?|\\\+|[(),]|[^\s(),']+")
_FUNCTOR = regex.compile(rf"([^{SPACE}].*)/(\d+)")
_OLD_VARIABLE = regex.compile(r"\$(\d+)")
_QUERY = regex.compile(
    r"""[\s(]*(?: SELECT\b | ASK\b | WITH\s\w+\sAS\b | MATCH\s?\( | PREFIX\s\w*:
    | (?i: insert\sinto | delete\sfrom | create\stable | update\s\S+\sset )
    # Out of capitals more is asked, since "Select a file from the list." is prose.
    | (?i: select\b (?=.*\bfrom\b) (?: .*[=*_<>(;] | .*\bwhere\b | .*\bfrom\s\w+$ ) ) )""",
    regex.DOTALL | regex.VERBOSE,
)
_SHARE_THAT_MUST_SURVIVE = 0.95


@dataclass(frozen=True, kw_only=True)
class Terms:
    padding: str = " "  # around brackets and inside quotes
    comma: str = " , "
    arities: dict[str, int] = field(default_factory=dict)  # the usual ones, for a form that is cut short

    @classmethod
    def learn(cls, forms: Sequence[str]) -> Self | None:
        """The notation that gives these forms back as they were written, or None if they are not terms."""
        enough = _SHARE_THAT_MUST_SURVIVE * len(forms)
        if sum(form.endswith(CLOSE) for form in forms) < enough:
            return None
        tokenised = [cls().split(form) for form in forms]
        counts = Counter(token for tokens in tokenised for token in tokens)
        functors = filter(None, (_FUNCTOR.fullmatch(token) for token, _ in reversed(counts.most_common())))
        arities = {functor[1]: int(functor[2]) for functor in functors}
        for padding, comma in [(" ", " , "), ("", ","), ("", ", ")]:
            terms = cls(padding=padding, comma=comma, arities=arities)
            spelt = ("".join(terms.pieces(tokens)) for tokens in tokenised)
            if sum(again == form for again, form in zip(spelt, forms, strict=True)) >= enough:
                return terms
        return None

    def split(self, text: str) -> list[str]:
        tokens: list[str] = []
        variables: list[str] = []
        brackets: list[tuple[int, int]] = []  # for each open one: its token's position, and arguments so far
        lexemes = _LEXEME.findall(text)
        if lexemes and lexemes[-1] in self.arities:
            lexemes.append(OPEN)
        for before, lexeme, after in zip(["", *lexemes], lexemes, [*lexemes[1:], ""], strict=False):
            if lexeme == OPEN:
                if before in ("", OPEN, CLOSE, ",", NOT):
                    tokens.append(OPEN)
                brackets.append((len(tokens) - 1, 1))
            elif lexeme in (",", CLOSE) and brackets:
                position, arguments = brackets.pop()
                if lexeme == ",":
                    brackets.append((position, arguments + 1))
                elif tokens[position] == OPEN:
                    tokens.append(CLOSE)
                else:
                    tokens[position] += f"/{arguments}"
            elif lexeme in (NOT, ANYTHING) or after == OPEN:
                tokens.append(lexeme)
            else:
                tokens += _leaf_tokens(lexeme, variables)
        for position, arguments in brackets:
            if tokens[position] != OPEN:
                tokens[position] += f"/{self.arities.get(tokens[position], arguments)}"
        return tokens

    def pieces(self, tokens: Sequence[str]) -> list[str]:
        writer = _Writer(self)
        for token in tokens:
            writer.write(token)
        return writer.pieces


def are_formal(targets: Sequence[str]) -> bool:
    """Whether nearly all targets are formal expressions, in whatever notation."""
    closed = sum(target.endswith((")", "]", "}")) for target in targets)
    return closed >= 0.9 * len(targets) or are_queries(targets)


def are_queries(targets: Sequence[str]) -> bool:
    """Whether nearly all targets are in SQL, or a language like it."""
    return sum(bool(_QUERY.match(target)) for target in targets) >= 0.9 * len(targets) > 0


def numbered_variables(tokens: Sequence[str]) -> list[str | int]:
    """The tokens of a whole form, with each variable as a number from 0, so that forms can be spliced."""
    numbered: list[str | int] = []
    newest = -1
    for token in tokens:
        newest += token == NEW_VARIABLE
        old = _OLD_VARIABLE.fullmatch(token)
        numbered.append(newest - int(old[1]) if old else newest if token == NEW_VARIABLE else token)
    return numbered


def relative_variables(numbered: Sequence[str | int]) -> list[str]:
    seen: list[str] = []
    return [token if isinstance(token, str) else _variable_token(str(token), seen) for token in numbered]


def _variable_token(name: str, variables: list[str]) -> str:
    if name in variables:
        return f"${variables[::-1].index(name)}"
    variables.append(name)
    return NEW_VARIABLE


def _leaf_tokens(lexeme: str, variables: list[str]) -> list[str]:
    if len(lexeme) == 1 and lexeme in ascii_uppercase:
        return [_variable_token(lexeme, variables)]
    words = lexeme.strip("'").split()
    needs_mark = lexeme.startswith("'") and len(words) < 2  # longer names are always quoted
    return [*(SPACE + word for word in words), QUOTED_NAME_END if needs_mark else NAME_END]


class _Writer:
    """Spells tokens one at a time. Any sequence gives some text, since a model may emit any."""

    def __init__(self, terms: Terms) -> None:
        self.terms = terms
        self.pieces: list[str] = []
        self.missing: list[float] = []  # arguments that each open bracket still needs
        self.variables = 0
        self.name_words = 0
        self.separator = ""

    def write(self, token: str) -> None:
        pad = self.terms.padding
        if token in (NAME_END, QUOTED_NAME_END):
            self._end_name(quoted=token == QUOTED_NAME_END or self.name_words > 1)
        elif token == CLOSE:
            del self.missing[-1:]
            self.pieces.append(pad + CLOSE)
            self._end_term()
        elif token == OPEN:
            self._open(OPEN, float("inf"))
        elif functor := _FUNCTOR.fullmatch(token):
            self._open(functor[1] + pad + OPEN, int(functor[2]))
        elif token == NOT:
            self._append(NOT, separator=pad)
        elif leaf := self._variable(token):
            self._append(leaf, separator="")
            self._end_term()
        else:
            if not self.name_words:
                self.name_start = len(self.pieces), len(self.separator)
            self._append(plain_pieces([token])[0].strip(), separator=" ")
            self.name_words += 1

    def _variable(self, token: str) -> str | None:
        if token == NEW_VARIABLE:
            self.variables += 1
            return ascii_uppercase[(self.variables - 1) % 26]
        if old := _OLD_VARIABLE.fullmatch(token):
            return ascii_uppercase[max(self.variables - 1 - int(old[1]), 0) % 26]
        return token if token == ANYTHING else None

    def _append(self, text: str, separator: str) -> None:
        self.pieces.append(self.separator + text)
        self.separator = separator

    def _open(self, text: str, arguments: float) -> None:
        self._append(text, separator=self.terms.padding)
        self.missing.append(arguments)

    def _end_name(self, quoted: bool) -> None:
        quoted = quoted and self.name_words > 0
        if quoted:
            piece, offset = self.name_start
            first = self.pieces[piece]
            self.pieces[piece] = f"{first[:offset]}'{self.terms.padding}{first[offset:]}"
        self.pieces.append(f"{self.terms.padding}'" if quoted else "")
        self.name_words = 0
        self._end_term()

    def _end_term(self) -> None:
        self.separator = self.terms.comma
        while self.missing:
            self.missing[-1] -= 1
            if self.missing[-1] > 0:
                return
            self.missing.pop()
            self.pieces[-1] += self.terms.padding + CLOSE
