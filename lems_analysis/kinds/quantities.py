"""Reading the numbers in a text, with every value that each may stand for."""

import re
import unicodedata
from contextlib import suppress
from dataclasses import dataclass
from decimal import Decimal
from functools import lru_cache

from lems_analysis.kinds.magnitudes import LANGUAGES, SIGN_POWERS, powers_of
from lems_analysis.kinds.placeholders import without_placeholders
from lems_analysis.kinds.units import conversions, unit_at

_DIGIT = re.compile(r"\d")
_SPACED = r"\d{1,3}(?:[ \u00a0\u2009\u202f]\d{3}(?!\d)){1,5}"
_FULL_WIDTH = "[０-９]{1,3}(?:，[０-９]{3}){1,5}"
_LEADING_POINT = r"(?<![^\s(=<>$])\.(?=\d)"
_NUMERAL = rf"(?=[.\d])(?:{_LEADING_POINT})?(?:{_SPACED}|{_FULL_WIDTH}|\d+)(?:[.,'’٫٬．]\d+){{0,6}}"
# Such as 1亿2000万, or 3万5千. 千米 and its like are units.
_SIGNS = f"[{''.join(SIGN_POWERS)}]{{1,3}}(?![米克瓦卡分])"
_TERM = re.compile(rf"({_NUMERAL})(?: ?[多余餘]? ?({_SIGNS}))?")
_NUMBER = re.compile(
    rf"{_NUMERAL}(?: ?[多余餘]? ?{_SIGNS}(?: ?\d{{1,4}} ?{_SIGNS}){{0,5}}(?:\d{{1,4}}(?!\d))?)?"
)
_NEXT_WORD = re.compile(
    r"[\s+-]{0,2}(?:de )?([^\s\d!-/:-@\[-`{-~\u200e-\u2027\u3000-\u9fff\uff00-\uffef]{1,20})"
)
_LOCALES = ("en", "de", "en_IN")  # one for each way of grouping digits with a comma or a point
_ONE_DECIMAL_MARK = LANGUAGES - {"es", "ar", "fa"}  # in these it depends on the country
_MARKS = str.maketrans("٫٬．，", ".,.,")
_NEUTRAL_GROUP = re.compile(r"[\s'’](?=\d{3}(?!\d))")  # goes with either decimal mark
_LONGEST = 24  # characters; a longer numeral is a code
_BADLY_GROUPED = re.compile(r"\d{4,}(?:,\d{3})+")
# These may be several numbers: a time, a day and a month, or a row of them.
_SEVERAL = re.compile(r"(?:[0-3]\d|[1-9])(?:[.,][0-5]\d|\.[01]?\d\.)|\d+(?:\s[1-9]\d\d)+")
_AFTERNOON = re.compile(r"\d ?[ap]\.? ?m\b|下午|晚|午後|오후", re.IGNORECASE)
_CLOCK = re.compile(r" ?(?::\d\d|h\b|h\d|Uhr|heures|uur|[点點时時시])")
_RANGE = re.compile(r" ?\W? ?(?:[^\W\d]{1,4} ?)?\W?")
_NOT_A_QUANTITY = re.compile(
    r" ?(?:th|st|\.)?[ -]?(?:centur|Jahrhundert|世[纪紀])|/7\b| ?(?:hours|Stunden|个?小时)"
)

Written = tuple[str, tuple[int, ...]]  # a numeral, and the powers of ten that follow it


@dataclass(frozen=True, kw_only=True)
class Quantity:
    start: int
    end: int
    written: Written
    values: frozenset[Decimal]  # 5m may be five, or five million
    parts: tuple[Decimal, ...] = ()  # that another text may give instead: 15 and 30 for 15.30, or 90 for 1990
    unit: str | None = None
    conversions: tuple[float, ...] = ()  # into other units, which may be rounded
    bare: frozenset[Decimal] = frozenset()  # without its word of magnitude, if it has one
    may_be_dropped: bool = False  # as the 19 of COVID-19 may


def as_written(text: str) -> list[Written]:
    """Where two texts agree in these, no value needs to be read."""
    if not _DIGIT.search(text):
        return []
    return sorted((number[0], _magnitude(text, number.end())[0]) for number in _NUMBER.finditer(text))


def quantities(text: str, language: str | None = None) -> list[Quantity]:
    text = without_placeholders(text)
    afternoon = bool(_AFTERNOON.search(text))
    found: list[Quantity] = []
    powers: tuple[int, ...] = ()
    # From the end, since in "3 to 5 million" the 3 takes its magnitude from the 5.
    for number in reversed(list(_NUMBER.finditer(text))):
        in_range = found and _RANGE.fullmatch(text, number.end(), found[-1].start)
        quantity, powers = _read(text, language, number, powers if in_range else (), afternoon)
        found.append(quantity)
    return found[::-1]


def _read(
    text: str, language: str | None, number: re.Match[str], range_powers: tuple[int, ...], afternoon: bool
) -> tuple[Quantity, tuple[int, ...]]:
    """With the powers of ten that its word of magnitude may stand for."""
    start, end = number.span()
    terms = _TERM.findall(number[0])
    numeral, signs = terms[0]
    bare = _values(numeral, language)
    if signs:
        powers: tuple[int, ...] = (_power(signs),)
        values = {_sum_of(first, signs, terms[1:]) for first in bare}
        values |= bare if signs in "兆조" else set()  # also mega, and an article of a law
    else:
        powers, end = _magnitude(text, end, language)
        values = {value.scaleb(power) for value in bare for power in powers or (0, *range_powers)}
    parts = tuple(map(_digits, re.findall(r"\d+", numeral)))
    if powers and 0 not in powers:
        parts = ()
    elif len(parts) == 1:
        parts = (parts[0] % 100,) if 1900 <= parts[0] < 2100 else ()
    elif not bare:  # a date or a version, in any order, or a code
        values = {_digits(re.sub(r"\D", "", numeral))}
    elif not (_SEVERAL.fullmatch(numeral) or _SEVERAL.fullmatch(text, start, number.end() + 1)):
        parts = ()
    if afternoon or _CLOCK.match(text, end):
        values |= {other for value in bare if value < 25 for other in _other_hours(value, afternoon)}
    after = end if powers and 0 not in powers else number.end()  # the m of 5 m is a unit too
    after_letter = re.search(r"[A-Za-z]-?$|\d:$", text[max(start - 2, 0) : start])
    return Quantity(
        start=start,
        end=end,
        values=frozenset(values),
        parts=tuple(filter(None, parts)),
        written=(number[0], powers),
        unit=unit_at(text, after),
        conversions=tuple(each for value in values for each in conversions(float(value), text, after)),
        bare=bare if powers and 0 not in powers else frozenset(),
        may_be_dropped=bool(after_letter or (max(values) <= 48 and _NOT_A_QUANTITY.match(text, end))),
    ), powers


@lru_cache(maxsize=4_096)
def _values(numeral: str, language: str | None) -> frozenset[Decimal]:
    """In each locale in which it is well formed. Where they differ, as for 1,250, the language decides."""
    if numeral.isdecimal():
        return frozenset({_digits(numeral)})
    if len(numeral) > _LONGEST:
        return frozenset()
    from babel.numbers import NumberFormatError, get_decimal_symbol, get_group_symbol, parse_decimal

    numeral = "".join(str(unicodedata.decimal(each, each)) for each in numeral.translate(_MARKS))
    values = set()
    for locale in _LOCALES:
        grouped = _NEUTRAL_GROUP.sub(get_group_symbol(locale), numeral)
        with suppress(NumberFormatError):
            values.add(parse_decimal(grouped, locale, strict=True))
    if len(values) > 1 and numeral.endswith("000"):  # nobody writes three as 3.000
        values = {max(values)}
    elif len(values) > 1 and language in _ONE_DECIMAL_MARK:
        values = {min(values) if get_decimal_symbol(language) in numeral else max(values)}
    if _BADLY_GROUPED.fullmatch(numeral):
        values.add(_digits(numeral.replace(",", "")))
    return frozenset(values)


def _digits(digits: str) -> Decimal:
    return Decimal(digits.lstrip("0")[:_LONGEST] or 0)


def _power(signs: str) -> int:
    return sum(SIGN_POWERS[sign] for sign in signs)


def _sum_of(first: Decimal, signs: str, further: list[tuple[str, str]]) -> Decimal:
    """A greater sign multiplies the smaller terms before it: 2천500만 is 2,500 times 10,000."""
    terms: list[tuple[Decimal, int]] = []
    for value, own in [(first, signs), *((_digits(numeral), own) for numeral, own in further)]:
        if not own and value < 10:  # 3万5 is short for 3万5千
            value = value.scaleb(terms[-1][1] - 1)
        power = 0
        for power in (SIGN_POWERS[sign] for sign in own):
            while terms and terms[-1][1] < power:
                value += terms.pop()[0]
            value = value.scaleb(power)
        terms.append((value, power))
    return sum((value for value, _ in terms), Decimal(0))


def _magnitude(text: str, end: int, language: str | None = None) -> tuple[tuple[int, ...], int]:
    """The powers that the next words may stand for, as in "mil millones", and where those words end."""
    word = _NEXT_WORD.match(text, end)
    if not word or not (powers := powers_of(word[1], language)):
        return (), end
    second = _NEXT_WORD.match(text, word.end())
    if second and (more := powers_of(second[1])) and 0 not in more:
        return tuple(power + other for power in powers if power for other in more), second.end()
    return powers, word.end()


def _other_hours(hour: Decimal, afternoon: bool) -> list[Decimal]:
    return [hour - 12] if hour >= 12 else [hour + 12] if afternoon else []
