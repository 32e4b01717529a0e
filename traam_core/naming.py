"""Naming a group of biconstituents by what its members share and the others lack."""

from collections import Counter, defaultdict
from dataclasses import dataclass

import numpy as np
import pandas as pd

from traam_core.forms import plain

_SAMPLE = 400
_SHOWN_WORDS = 3
# How a trait reads, the words of a side that it looks at, and how many alternatives it may list.
_PLACES = {
    "are": (None, 8),
    "start with": (slice(1), 8),
    "end with": (slice(-1, None), 8),
    "have": (slice(None), 1),
}


@dataclass(frozen=True)
class Name:
    """A side is empty where the members share nothing in that language."""

    source: str
    target: str
    shape: str

    def __str__(self) -> str:
        return " / ".join(filter(None, [self.source, self.target])) or self.shape


def name_group(table: pd.DataFrame, members: np.ndarray, others: np.ndarray) -> Name:
    """`members` and `others` are rows of a catalogue's table."""
    inside, outside = (table.iloc[rows[:: len(rows) // _SAMPLE + 1]] for rows in (members, others))
    source, target = (
        _trait(
            *([list(map(plain, text.split())) for text in part[side].tolist()] for part in (inside, outside))
        )
        for side in ("source", "target")
    )
    shapes = inside["shape"].value_counts(normalize=True)
    shape = (
        shapes.index[0]
        if shapes.iloc[0] >= 0.9
        else f"mostly {shapes.index[0]}"
        if shapes.iloc[0] > 0.6
        else "mixed"
    )
    low, high = np.quantile(inside["size"], [0.1, 0.9], method="nearest")
    size = f"{low}–{high} words" if low < high else f"{low} word{'s' * int(low > 1)}"
    return Name(source, target, f"{shape}, {size}")


def _trait(inside: list[list[str]], outside: list[list[str]]) -> str:
    """The best of "start with a or b" and its like, by the share of members less the share of others."""
    if inside.count([]) >= 0.9 * len(inside):
        return "no word"
    best, best_gain = "", 0.15
    for phrase, (place, most) in _PLACES.items():
        here, there = _shares(inside, place), _shares(outside, place)
        gains = {
            word: share - there[word] for word, share in here.items() if share >= max(0.04, 1.5 * there[word])
        }
        chosen = sorted(gains, key=lambda word: (-gains[word], word))[:most]
        # Each alternative has to earn its place in the name.
        gain = sum(gains[word] - 0.02 for word in chosen)
        if gain > best_gain:
            more = f" +{len(chosen) - _SHOWN_WORDS}" if len(chosen) > _SHOWN_WORDS else ""
            share = sum(here[word] for word in chosen)
            best, best_gain = f"{share:.0%} {phrase} {' | '.join(chosen[:_SHOWN_WORDS])}{more}", gain
    return best


def _shares(sides: list[list[str]], place: slice | None) -> dict[str, float]:
    """Without a place, only the sides that are a single word count."""
    counts = Counter(
        word for side in sides for word in set(side[place] if place else side * (len(side) == 1))
    )
    return defaultdict(float, {word: count / len(sides) for word, count in counts.items()})
