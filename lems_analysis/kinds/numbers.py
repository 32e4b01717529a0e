"""Numbers that an output changes or drops. They are compared by value."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import islice

from lems_analysis.kinds.example import MOST_FAULTS, Example, Fault
from lems_analysis.kinds.languages import usual_language
from lems_analysis.kinds.magnitudes import LANGUAGES
from lems_analysis.kinds.number_words import NumberWords
from lems_analysis.kinds.quantities import Quantity, as_written, quantities

_SMALL = 12  # up to this, a number has too many ways to be put in words
_ROUNDING = 0.06  # of a converted value
_MOST_READ = 50  # numbers of a row that are looked for in words, since each search reads the whole text


class _Numbers:
    """Those of one text."""

    def __init__(self, text: str, language: str | None) -> None:
        self.all = quantities(text, language)
        self._values = Counter(value for each in self.all for value in each.values)
        self._parts = Counter(part for each in self.all for part in each.parts)
        self._sorted = sorted(map(float, self._values))
        self._conversions = sorted(value for each in self.all for value in each.conversions)
        self._bare = {value for each in self.all for value in each.bare}

    def count(self, number: Quantity) -> int:
        """How often the text has it, in any form."""
        times = max(self._values[value] + self._parts[value] for value in number.values)
        if number.parts:
            times += min(self._values[part] for part in number.parts)
            if len(number.parts) > 2:  # a date
                times += min(self._values[part] + self._parts[part] for part in number.parts)
        return times or int(
            any(_has_near(self._sorted, value) for value in number.conversions)
            or any(_has_near(self._conversions, float(value)) for value in number.values)
        )

    def has_digits_of(self, number: Quantity) -> bool:
        """Whether it has the same numeral, where only one of the two has a known word of magnitude."""
        if number.bare:
            return any(value in self._values for value in number.bare)
        return not self._bare.isdisjoint(number.values)


@dataclass(frozen=True)
class ChangedNumbers:
    """`targets` are the references, or the system's outputs where there are none."""

    sources: Sequence[str]
    targets: Sequence[str]
    is_parallel: bool  # otherwise an output may leave numbers out

    def __call__(self, example: Example) -> Iterator[Fault]:
        written = as_written(example.source)
        if not written or written == as_written(example.output):
            return
        source, output = map(_Numbers, (example.source, example.output), self._languages)
        fewer = [number for number in source.all if output.count(number) < source.count(number)]
        if not fewer:
            return
        references = [_Numbers(text, self._languages[1]) for text in example.references]
        in_source, in_output = map(NumberWords, (example.source, example.output), self._languages)
        new = [each for each in output.all if not _kept_by_any([source, *references], each)]
        if not LANGUAGES.issuperset(self._languages):  # a word of magnitude may have been missed
            fewer = [
                each for each in fewer if _kept_by_any(references, each) or not output.has_digits_of(each)
            ]
        if not self.is_parallel:
            fewer = [number for number in fewer if _kept_by_any(references, number)]
        # Those that are gone altogether come first, to be paired with the new ones.
        fewer.sort(key=lambda number: output.count(number) > 0)
        new = [each for each in new[:_MOST_READ] if any(each.values) and not _is_in(in_source, each)]
        if not any(number.may_be_dropped for number in fewer):  # a name such as COVID-19 may also be added
            new = [number for number in new if not number.may_be_dropped]
        missing = (each for each in fewer[:_MOST_READ] if not _is_in(in_output, each) or each.values == {1})
        for at, number in enumerate(islice(missing if new else fewer, _MOST_READ)):
            text = example.source[number.start : number.end]
            if at < min(len(new), MOST_FAULTS):
                other = new[at]
                yield Fault(
                    f"{text} became {example.output[other.start : other.end]}", other.start, other.end
                )
            elif self._is_dropped(number, output, references) and not _is_in(in_output, number):
                yield Fault(f"{text} is missing", number.start, number.end, "source")

    def _is_dropped(self, number: Quantity, output: _Numbers, references: list[_Numbers]) -> bool:
        is_small = max(number.values) <= _SMALL and all(value == int(value) for value in number.values)
        if not self.is_parallel or is_small or number.may_be_dropped or output.count(number):
            return False
        return all(text.count(number) for text in references)

    @cached_property
    def _languages(self) -> tuple[str | None, str | None]:
        return usual_language(self.sources), usual_language(self.targets)


def _kept_by_any(texts: list[_Numbers], number: Quantity) -> bool:
    return any(text.count(number) for text in texts)


def _is_in(words: NumberWords, number: Quantity) -> bool:
    return any(value in words for value in number.values)


def _has_near(ordered: list[float], value: float) -> bool:
    slack = max(_ROUNDING * value, 0.5 if value > 3 else 0)
    at = bisect_left(ordered, value - slack)
    return at < len(ordered) and ordered[at] <= value + slack
