"""Whether a text has a number in words, by CLDR's rules for its language."""

import re
from contextlib import suppress
from decimal import Decimal
from functools import cache, cached_property, lru_cache
from typing import TYPE_CHECKING

from lems_analysis.languages import language_of
from lems_analysis.text import UNSPACED

if TYPE_CHECKING:
    from unicode_rbnf import RbnfEngine

_GREATEST = 10**13
_SHORT_WORD = 5  # letters
_JOINERS = re.compile(r"[\s!-/:-@«»\u2010-\u2027]+(?:and )?")
_ONE = re.compile(r"^(?:one |ein(?=hundert|tausend)|eine |un |一(?=[百千万]))")


class NumberWords:
    def __init__(self, text: str, usual_language: str | None) -> None:
        self._text, self._usual_language = text, usual_language

    def __contains__(self, value: Decimal) -> bool:
        if not self._language or value >= _GREATEST or value != int(value):
            return False
        return any(form in self._words for form in _forms(int(value), self._language))

    @cached_property
    def _language(self) -> str | None:
        return self._usual_language or language_of(self._text)

    @cached_property
    def _words(self) -> str:
        return _JOINERS.sub(" ", f" {self._text.lower()} ").replace("两", "二")


@lru_cache(maxsize=4_096)
def _forms(number: int, language: str) -> frozenset[str]:
    """As a cardinal, an ordinal, a year and a month."""
    from babel import Locale, UnknownLocaleError
    from unicode_rbnf import FormatPurpose
    from unicode_rbnf.engine import RbnfError

    forms: set[str] = set()
    if engine := _engine(language):
        for purpose in (FormatPurpose.CARDINAL, FormatPurpose.ORDINAL, FormatPurpose.YEAR):
            with suppress(RbnfError, ValueError):
                forms |= set(engine.format_number(number, purpose).text_by_ruleset.values())
    if 1 <= number <= 12:
        with suppress(UnknownLocaleError):
            months = Locale.parse(language).months["format"]
            forms |= {months[width][number] for width in ("wide", "abbreviated")}
    forms = {_JOINERS.sub(" ", form.lower()) for form in forms if not re.search(r"\d", form)}
    forms |= {_ONE.sub("", form) for form in forms}  # "a hundred"
    return frozenset(_as_sought(form.strip()) for form in forms if form.strip())


def _as_sought(form: str) -> str:
    """A long word may have another ending. A short one must be whole, or "ten" would be found in "tent"."""
    if re.match(f"[{UNSPACED}]", form):
        return form
    return f" {form[:-1]}" if len(form) > _SHORT_WORD else f" {form} "


@cache
def _engine(language: str) -> "RbnfEngine | None":
    from unicode_rbnf import RbnfEngine

    return RbnfEngine.for_language(language) if language in RbnfEngine.get_supported_languages() else None
