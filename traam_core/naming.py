"""Naming groups of biconstituents by a pattern that a group's members fit and the other groups' do not."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import product
from typing import NamedTuple

import numpy as np
import regex

from bitext.wording import counted, series
from traam_core.catalogue import Catalogue
from traam_core.forms import numbered, plain

_MOST_WORDS, _MOST_LETTERS = 5, 24  # that a pattern lists, though it may always have three words
_PLACES = 5  # occurrences that decide a biconstituent's usual neighbours
_NUMBER = "a number"
_SYLLABLE = regex.compile(r"\X")


class _Trait(NamedTuple):
    verb: str
    absent: str  # the wording for an empty value; without one, such a value is never chosen
    weight: float  # a member's own words make a plainer name than its endings or its neighbours
    values: list[str]
    value_of: np.ndarray


@dataclass(frozen=True, eq=False)
class Pattern:
    text: str
    fits: np.ndarray  # for each member of the group

    def __str__(self) -> str:
        share = int(100 * self.fits.sum() // len(self.fits))  # rounded down, so that 100% means all
        return f"{self.text} ({share or '<1'}%)"


class Namer:
    """Over some of a catalogue's items. A group is an array of positions among them."""

    def __init__(self, catalogue: Catalogue, items: np.ndarray) -> None:
        table = catalogue.table.iloc[items]
        self._shapes, self._sizes = table["shape"].to_numpy(str), table["size"].to_numpy()
        self._traits = [trait for side in (0, 1) for trait in _traits(catalogue, items, side)]

    def patterns(self, groups: Sequence[np.ndarray], named: int | None = None) -> list[Pattern]:
        """For each of the first `named` groups, a pattern that no other has."""
        members = np.concatenate(groups)
        group_of = np.repeat(np.arange(len(groups)), list(map(len, groups)))
        found: list[Pattern] = []
        for number in range(len(groups[:named])):
            ranked = sorted(self._candidates(members, group_of, number), key=lambda pair: -pair[0])
            taken = {pattern.text for pattern in found}
            found.append(next((pattern for _, pattern in ranked if pattern.text not in taken), ranked[0][1]))
        return found

    def _candidates(
        self, members: np.ndarray, group_of: np.ndarray, group: int
    ) -> Iterator[tuple[float, Pattern]]:
        """Each with its share in the group, less its share elsewhere, less a little for each condition."""
        own, totals = group_of == group, np.bincount(group_of)

        def gain(counts: np.ndarray) -> np.ndarray:
            others, sizes = np.delete(counts, group, axis=0), np.delete(totals, group)[:, None]
            elsewhere = (others / sizes).max(axis=0, initial=0) + others.sum(axis=0) / max(sizes.sum(), 1)
            return counts[group] / totals[group] - elsewhere / 2

        shapes, sizes = self._shapes[members], self._sizes[members]
        [(shape, _)] = Counter(shapes[own].tolist()).most_common(1)
        low, high = np.quantile(sizes[own], [0.1, 0.9], method="nearest").tolist()
        size = f"{low}–{high} words" if low < high else counted(low, "word")
        anything = [("", np.ones(len(members), bool))]
        by_shape = [] if shape == "bitoken" else [(shape, shapes == shape)]
        for conditions in product(anything + by_shape, [*anything, (size, (sizes >= low) & (sizes <= high))]):
            texts, within = [text for text, _ in conditions if text], conditions[0][1] & conditions[1][1]
            if texts:  # a last resort, since it says nothing of words
                alone = gain(np.bincount(group_of[within], minlength=len(totals))[:, None])[0]
                yield 0.3 * alone - 0.04 * len(texts), Pattern(", ".join(texts), within[own])
            for trait in self._traits:
                values, width = trait.value_of[members], len(trait.values)
                counts = np.bincount((group_of * width + values)[within], minlength=len(totals) * width)
                gains = gain(counts.reshape(-1, width))
                if chosen := _chosen(trait, gains):
                    text = ", ".join([*texts, _worded(trait, chosen)])
                    score = trait.weight * gains[chosen].sum() - 0.04 * len(texts) - 0.005 * len(chosen)
                    yield score, Pattern(text, within[own] & np.isin(values[own], chosen))


def _chosen(trait: _Trait, gains: np.ndarray) -> list[int]:
    best = np.flatnonzero(gains > max(gains.max() / 20, 0))
    ranked = best[np.argsort(-gains[best], kind="stable")][: _MOST_WORDS + 1].tolist()
    if ranked and trait.absent and not trait.values[ranked[0]]:
        return ranked[:1]
    ranked = [value for value in ranked if trait.values[value]][:_MOST_WORDS]
    while (
        len(ranked) > 3
        and sum(len(_SYLLABLE.findall(trait.values[value])) + 3 for value in ranked) > _MOST_LETTERS
    ):
        ranked.pop()
    return ranked


def _worded(trait: _Trait, chosen: list[int]) -> str:
    if not trait.values[chosen[0]]:
        return trait.absent
    words = (word if word == _NUMBER else f"“{word}”" for word in map(trait.values.__getitem__, chosen))
    return f"{trait.verb} {series(words, 'or')}"


def _traits(catalogue: Catalogue, items: np.ndarray, side: int) -> Iterator[_Trait]:
    language = ("source", "target")[side]
    phrases = [text.split() or [""] for text in catalogue.table[language].iloc[items].tolist()]
    sentences = [["", *pair[side].split(), ""] for pair in catalogue.sentences]

    def usual(item: int, end: int) -> str:
        places = catalogue.occurrences[item][:_PLACES]
        seen = [sentences[row][span[2 * side + end] + end] for row, *span in places]
        return max(seen, key=seen.count)

    def trait(verb: str, absent: str, weight: float, words: list[str], ending: bool = False) -> _Trait:
        spellings, spelt = numbered(words)
        values, value_of = numbered([_ending(_form(word)) if ending else _form(word) for word in spellings])
        return _Trait(verb, absent, weight, values, value_of[spelt])

    last = [words[-1] for words in phrases]
    yield trait("is", "", 1.01, [words[0] if len(words) == 1 else "" for words in phrases])
    yield trait("starts with", f"has no {language} word", 1.0, [words[0] for words in phrases])
    yield trait("ends with", "", 1.0, last)
    yield trait("ends in", "", 0.7, last, ending=True)
    yield trait("mostly follows", "opens a sentence", 0.55, [usual(item, 0) for item in items.tolist()])
    yield trait("mostly precedes", "closes a sentence", 0.5, [usual(item, 1) for item in items.tolist()])


def _form(word: str) -> str:
    form = plain(word)
    if form.isdigit():
        return _NUMBER
    elided = word[-1:] in ("'", "’") and form[-1].isalpha()
    return f"{form}'" if elided else form


def _ending(word: str) -> str:
    syllables = _SYLLABLE.findall(word) if word.strip() and word != _NUMBER else []
    length = 1 if regex.search(r"\P{Latin}", word) else 2
    return "-" + "".join(syllables[-length:]) if len(syllables) > length + 1 and word[0].isalpha() else ""
