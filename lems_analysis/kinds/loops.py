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
    if len(set(zip(words, words[1:], words[2:], strict=False))) >= len(words) - 2:
        return longest
    # Each word is compared with its last three places, which finds any period in one pass.
    places: dict[str, list[int]] = {}
    runs: dict[int, int] = {}
    for at, word in enumerate(words):
        earlier = places.setdefault(word, [])
        periods = {at - place for place in earlier[-3:] if at - place <= _LONGEST_PERIOD}
        periods |= {period for period in runs if words[at - period] == word}
        runs = {period: runs.get(period, 0) + 1 for period in periods}
        for period, run in runs.items():
            if run > longest.size and (run >= max(2 * period, 3) or run >= max(period, 6)):
                longest = _Loop(run, at)
        earlier.append(at)
    return longest
