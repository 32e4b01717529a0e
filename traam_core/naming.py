"""Naming a group of biconstituents by what its members share and the others lack."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import regex

from bitext.wording import counted
from traam_core.catalogue import Catalogue
from traam_core.forms import plain

_SAMPLE = 400
_SHOWN = 3
_NUMBER = "a number"
_SYLLABLE = regex.compile(r"\X")


class _Side(NamedTuple):
    """One language of a biconstituent, and its neighbours where it was first seen."""

    words: list[str]
    before: list[str]
    after: list[str]


class _Trait(NamedTuple):
    phrase: str
    values: Callable[[_Side], Iterable[str]]
    alternatives: int = 1
    weight: float = 1.0  # a member's own words make a plainer name than its endings or its neighbours


def _ending(word: str) -> list[str]:
    syllables = _SYLLABLE.findall(word) if word != _NUMBER else []
    length = 2 if word.isascii() else 1
    return ["-" + "".join(syllables[-length:])] if word[0].isalpha() and len(syllables) > length + 1 else []


_TRAITS = [
    _Trait("have no {language} word", lambda side: [""] * (not side.words)),
    _Trait("are", lambda side: side.words * (len(side.words) == 1), 8),
    _Trait("start with", lambda side: side.words[:1], 8),
    _Trait("end with", lambda side: side.words[-1:], 8),
    _Trait("contain", lambda side: side.words),
    _Trait("end in", lambda side: [end for word in side.words[-1:] for end in _ending(word)], 3, 0.7),
    _Trait("open a sentence", lambda side: [""] * (not side.before), 1, 0.7),
    _Trait("close a sentence", lambda side: [""] * (not side.after), 1, 0.7),
    _Trait("follow", lambda side: side.before, 3, 0.6),
    _Trait("come before", lambda side: side.after, 3, 0.6),
]


@dataclass(frozen=True)
class Name:
    """A side is empty where the members share nothing in that language."""

    source: str
    target: str
    shape: str

    def __str__(self) -> str:
        return " / ".join(dict.fromkeys(filter(None, [self.source, self.target]))) or self.shape


def name_group(catalogue: Catalogue, members: np.ndarray, others: np.ndarray) -> Name:
    inside, outside = (items[:: len(items) // _SAMPLE + 1] for items in (members, others))
    source, target = (
        _best_trait(_sides(catalogue, inside, side), _sides(catalogue, outside, side), language)
        for side, language in enumerate(["source", "target"])
    )
    table = catalogue.table.iloc[inside]
    [(shape, count)] = Counter(table["shape"]).most_common(1)
    share = count / len(inside)
    shape = shape if share >= 0.9 else f"mostly {shape}" if share > 0.6 else "mixed shapes"
    low, high = np.quantile(table["size"], [0.1, 0.9], method="nearest")
    size = f"{low}–{high} words" if low < high else counted(low, "word")
    return Name(source, target, f"{shape}, {size}")


def _sides(catalogue: Catalogue, items: np.ndarray, side: int) -> list[_Side]:
    sides = []
    for item in items.tolist():
        row, *span = catalogue.occurrences[item][0]
        words, (start, end) = catalogue.sentences[row][side].split(), span[2 * side : 2 * side + 2]
        parts = words[start:end], words[:start][-1:], words[end:][:1]
        sides.append(_Side(*(list(map(_form, part)) for part in parts)))
    return sides


def _form(word: str) -> str:
    return _NUMBER if (form := plain(word)).isdigit() else form


def _quoted(value: str) -> str:
    return value if value in ("", _NUMBER) else f"“{value}”"


def _best_trait(inside: list[_Side], outside: list[_Side], language: str) -> str:
    """The best of "start with a or b" and its like, by the share of members less the share of others."""
    best, best_gain = "", 0.05
    for trait in _TRAITS:
        here, there = _shares(inside, trait), _shares(outside, trait)
        gains = {value: share - there[value] for value, share in here.items() if share >= 1.5 * there[value]}
        least = max(0.03, max(gains.values(), default=0) / 8)
        ranked = sorted((value for value in gains if gains[value] >= least), key=lambda v: (-gains[v], v))
        chosen = ranked[: trait.alternatives]
        # Each alternative has to earn its place in the name.
        gain = trait.weight * sum(gains[value] - 0.02 for value in chosen)
        if gain > best_gain + 1e-9:
            share = f"{sum(here[value] for value in chosen):.0%}".replace("100%", "all")
            phrase = trait.phrase.format(language=language)
            more = f" or {len(chosen) - _SHOWN} more" * (len(chosen) > _SHOWN)
            best, best_gain = (
                f"{share} {phrase} {', '.join(map(_quoted, chosen[:_SHOWN]))}{more}".strip(),
                gain,
            )
    return best


def _shares(sides: list[_Side], trait: _Trait) -> dict[str, float]:
    counts = Counter(value for side in sides for value in set(trait.values(side)))
    return defaultdict(float, {value: count / len(sides) for value, count in counts.items()})
