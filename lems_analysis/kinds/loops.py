"""Outputs that say the same thing again and again."""

import re
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from lems_analysis.kinds.example import Example, Fault
from lems_analysis.text import TOKEN

_STUTTER, _MARK_RUN = re.compile(r"(\S{1,12}?)(?: ?\1){7,}"), re.compile(r"[^\w\s]\W{7,}")
_LONG_WORD = 14
_LONGEST_PERIOD = 60  # words in what repeats


class _Loop(NamedTuple):
    size: int = 0  # the words, or the parts of a word, that are spent on repeating
    last_word: int = 0
    stutter: str = ""


def loops(example: Example) -> Iterator[Fault]:
    loop = _longest_loop(example.output, example.output_words)
    if not loop.size:
        return
    others = zip(
        [example.source, *example.references], [example.source_words, *example.reference_words], strict=True
    )
    if all(loop.size >= 2 * _longest_loop(*other).size for other in others):
        yield Fault("", *_place(loop, example.output))


def _place(loop: _Loop, text: str) -> tuple[int, int]:
    if loop.stutter:
        found = re.search(re.escape(loop.stutter), text, re.IGNORECASE)
        return found.span() if found else (0, 0)
    words = list(islice(TOKEN.finditer(text), loop.last_word - loop.size + 1, loop.last_word + 1))
    return words[0].start(), words[-1].end()


def _longest_loop(text: str, words: list[str]) -> _Loop:
    """Of size 0 where a text repeats no more than a style would."""
    # Letters or marks may stutter too, within what passes for one word.
    suspects = " ".join([*_MARK_RUN.findall(text), *(word for word in words if len(word) > _LONG_WORD)])
    stutters = (_Loop(len(each[0]) // len(each[1]), stutter=each[0]) for each in _STUTTER.finditer(suspects))
    longest = max(stutters, default=_Loop())
    # Where three words come again, the distance between the two places is a period to try.
    end = 0  # of the last loop
    last_places: dict[tuple[str, str, str], int] = {}
    for at, trigram in enumerate(zip(words, words[1:], words[2:], strict=False)):
        period = at - last_places.get(trigram, at)
        last_places[trigram] = at
        if 0 < period <= _LONGEST_PERIOD and at >= end:
            first, last = _run_around(words, at, period)
            if last - first >= min(max(2 * period, 3), max(period, 6)):
                longest, end = max(longest, _Loop(last - first, last - 1)), last
    return longest


def _run_around(words: list[str], at: int, period: int) -> tuple[int, int]:
    """The stretch in which each word is the same as the one `period` before it."""
    first = last = at
    while first > max(period, at - period) and words[first - 1] == words[first - 1 - period]:
        first -= 1
    while last < len(words) and words[last] == words[last - period]:
        last += 1
    return first, last
