"""Numbers that an output changes or drops."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterator

from lems_analysis.kinds.example import Example, Fault

_NUMBER = re.compile(r"\d+(?:(?:[.,:'’/٫٬-]|\s(?=\d{3}\b))\d+)*")


def changed_numbers(example: Example) -> Iterator[Fault]:
    if _changed_numbers(example.source, example.output, example.references):
        yield Fault()


def _numbers(text: str) -> list[tuple[str, list[str]]]:
    """Each number's digits, and those of its groups: 1,000.5 is 1.000,5, and 3:05 may become 3 h 05."""
    found = []
    for number in _NUMBER.findall(text):
        groups = re.findall(r"\d+", number)
        if not number.isascii():
            groups = ["".join(str(unicodedata.digit(digit)) for digit in group) for group in groups]
        whole = "".join(groups).lstrip("0") or "0"
        found.append((whole, [group.lstrip("0") for group in groups if group.strip("0")] or [whole]))
    return found


def _changed_numbers(source: str, output: str, references: list[str]) -> bool:
    given = _numbers(source)
    if not given:
        return False

    def spellings(numbers: list[tuple[str, list[str]]]) -> Counter[str]:
        return Counter(each for whole, groups in numbers for each in {whole, *groups})

    def lost(numbers: list[tuple[str, list[str]]], kept: Counter[str]) -> set[str]:
        counts = spellings(numbers)
        return {
            whole
            for whole, groups in numbers
            if kept[whole] < counts[whole] and any(kept[group] < counts[group] for group in groups)
        }

    made, wanted = _numbers(output), [_numbers(text) for text in references]
    kept = spellings(made)
    missing = lost(given, kept)
    known = {spelling for numbers in (given, *wanted) for spelling in spellings(numbers)}
    new = {whole for whole, groups in made if whole not in known and not known.issuperset(groups)}
    # 3 pm may become 15:00, and 20 million 2000万.
    for number in list(missing):
        hour = int(number) + 12 if len(number) < 3 else int(number) + 1200 if len(number) < 5 else 0
        same = {other for other in new if other.rstrip("0") == number.rstrip("0")}
        if not re.search("[万萬亿億만억]", output):
            same = set()
        if re.search(r"\d\s*p\.?m", source, re.IGNORECASE):
            same |= new & {str(hour), f"{hour}00"}
        missing, new = missing - {number} if same else missing, new - same
    if missing and new:
        return True
    # A small number may be spelt out, and a reference may convert or drop one.
    missing = missing.difference(*(lost(given, spellings(numbers)) for numbers in wanted))
    return any(number not in kept and (len(number) > 2 or int(number) > 12) for number in missing)
