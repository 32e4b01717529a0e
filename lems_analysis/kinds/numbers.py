"""Numbers that an output changes or drops. They are compared by value."""

import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from lems_analysis.kinds.example import MOST_FAULTS, Example, Fault
from lems_analysis.kinds.magnitudes import LANGUAGES
from lems_analysis.kinds.number_words import NumberWords
from lems_analysis.kinds.quantities import Quantity, as_written, quantities
from lems_analysis.languages import usual_language

_SMALL = 12  # up to this, a number has too many ways to be put in words
_LARGE = 10_000  # from this, a number is often put in words, with a word of magnitude
_MAY_BE_LARGE = re.compile(
    r"\d(?:\d{4}|[., ]\d{3}|\s?[十百千万萬亿億만억]| ?(?:[MmBb]il|M(?:io|rd)|[мт][иіл]))"
)
_FRACTION = re.compile(
    r"\b(?:half|quarter|demi|quart|medi[oa]|mezz|půl|пол[- ])|halb|viertel|半", re.IGNORECASE
)
_ROUNDING = 0.06  # of a converted value
_NEAREST = 8  # values that are tried for a conversion


class _Numbers:
    """Those of one text."""

    def __init__(self, text: str, language: str | None) -> None:
        self.text, self.all = text, quantities(text, language)
        self._words = NumberWords(text, language)
        self._written = Counter(each.written for each in self.all)
        self._values = Counter(value for each in self.all for value in each.values)
        self._parts = Counter(part for each in self.all for part in each.parts)
        self._amounts = sorted(
            {(float(value), each.unit or "") for each in self.all for value in each.values}
        )
        self._converted = sorted(
            {(value, each.unit or "") for each in self.all for value in each.conversions}
        )
        self._bare = {value for each in self.all for value in each.bare}

    def count(self, number: Quantity) -> int:
        """How often the text has it, in any form."""
        times = max(self._values[value] + self._parts[value] for value in number.values)
        if number.parts:
            times += min(self._values[part] for part in number.parts)
            if len(number.parts) > 2:  # a date
                times += min(self._values[part] + self._parts[part] for part in number.parts)
        return max(times, self._written[number.written]) or int(
            any(_has_near(self._amounts, value, number.unit) for value in number.conversions)
            or any(_has_near(self._converted, float(value), number.unit) for value in number.values)
        )

    def has_in_words(self, number: Quantity, power: int = 0) -> bool:
        """The number, times a `power` of ten."""
        return any(value.scaleb(power) in self._words for value in number.values)

    def has_digits_of(self, number: Quantity) -> bool:
        """Whether it has the same numeral, where only one of the two has a known word of magnitude."""
        if number.bare:
            return any(value in self._values for value in number.bare)
        return not self._bare.isdisjoint(number.values)

    def text_of(self, number: Quantity) -> str:
        return self.text[number.start : number.end]


@dataclass(frozen=True)
class ChangedNumbers:
    """`targets` are the references, or the system's outputs where there are none."""

    sources: Sequence[str]
    targets: Sequence[str]
    is_parallel: bool  # otherwise an output may leave numbers out

    def __call__(self, example: Example) -> Iterator[Fault]:
        written = as_written(example.source)
        if (not written and not _MAY_BE_LARGE.search(example.output)) or written == as_written(
            example.output
        ):
            return
        source, output = map(_Numbers, (example.source, example.output), self._languages)
        references = [_Numbers(text, self._languages[1]) for text in example.references]
        lost = self._lost(source, output, references)
        new = _new(source, output, references, lost)
        # A 1 is too like an article to be found in words.
        changed = [number for number in lost if number.values == {1} or not output.has_in_words(number)]
        for number, other in zip(changed, new, strict=False):
            yield Fault(f"{source.text_of(number)} became {output.text_of(other)}", other.start, other.end)
        for number in changed[len(new) :]:
            if self.is_parallel and _is_dropped(number, output, references):
                yield Fault(f"{source.text_of(number)} is missing", number.start, number.end, "source")
        for number in new[len(changed) :]:
            if _has_wrong_magnitude(number, source):
                note = f"{output.text_of(number)} has another magnitude in the source"
                yield Fault(note, number.start, number.end)

    def _lost(self, source: _Numbers, output: _Numbers, references: list[_Numbers]) -> list[Quantity]:
        """The source's numbers that the output has less often. Those that are gone altogether come first."""
        knows_magnitudes = LANGUAGES.issuperset(self._languages)
        lost = [
            number
            for number in source.all
            if output.count(number) < source.count(number)
            if any(text.count(number) for text in references)
            or (self.is_parallel and (knows_magnitudes or not output.has_digits_of(number)))
        ]
        # They are looked for in words, and each search reads the whole text.
        return sorted(lost, key=lambda number: output.count(number) > 0)[:MOST_FAULTS]

    @cached_property
    def _languages(self) -> tuple[str | None, str | None]:
        return usual_language(self.sources), usual_language(self.targets)


def _new(
    source: _Numbers, output: _Numbers, references: list[_Numbers], lost: list[Quantity]
) -> list[Quantity]:
    """The output's numbers that nothing accounts for."""
    lost_a_name = any(number.may_be_dropped for number in lost)  # one such as COVID-19 may also be added
    new = [
        number
        for number in output.all
        if any(number.values) and (lost_a_name or not number.may_be_dropped)
        if not any(text.count(number) for text in (source, *references))
    ]
    return [number for number in new[: 2 * MOST_FAULTS] if not source.has_in_words(number)][:MOST_FAULTS]


def _is_dropped(number: Quantity, output: _Numbers, references: list[_Numbers]) -> bool:
    is_small = max(number.values) <= _SMALL and all(value == int(value) for value in number.values)
    if is_small or number.may_be_dropped or output.count(number):
        return False
    is_round = all(value % 15 == 0 or value % 250 == 0 or value % 1 for value in number.values)
    if is_round and _FRACTION.search(output.text):  # half an hour, or a quarter of a million
        return False
    return all(text.count(number) for text in references)


def _has_wrong_magnitude(number: Quantity, source: _Numbers) -> bool:
    """As where the source says "four million" in words, and the output 40万."""
    value = min(number.values)
    powers = [power for power in (-3, -2, -1, 1, 2, 3) if min(value, value.scaleb(power)) >= _LARGE]
    return any(source.has_in_words(number, power) for power in powers) and not _FRACTION.search(source.text)


def _has_near(amounts: list[tuple[float, str]], value: float, unit: str | None) -> bool:
    """In another unit than this one."""
    slack = max(_ROUNDING * value, 0.5 if value > 3 else 0)
    at = bisect_left(amounts, (value - slack, ""))
    return any(other <= value + slack and its_unit != unit for other, its_unit in amounts[at : at + _NEAREST])
