"""Which words and phrases a system misses or overuses, and its word accuracy by frequency."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np
import pandas as pd
import scipy
from scipy.sparse import csr_array

from lems_analysis.statistics import ALPHA
from lems_analysis.text import join_words, tokens

_ORDERS = 3
_LEAST = 10  # occurrences on both sides together
_MOST_WORDS = 600_000  # with more on all sides together, a sample of the units is tested
_SHOWN = 15
_FREQUENCIES = [0, 1, 2, 5, 10, 100, 1_000]


@dataclass(frozen=True, kw_only=True)
class Phrase:
    text: str
    in_outputs: int
    in_references: float  # their mean, or the count in the outputs of another system


@dataclass(frozen=True, kw_only=True)
class Usage:
    """Only what holds after correction for every phrase that was counted, surest first."""

    missed: list[Phrase]
    overused: list[Phrase]


@dataclass(frozen=True, kw_only=True)
class Band:
    """The words of one frequency. Scores are out of 100."""

    frequency: str
    words: int  # in the references
    precision: float
    recall: float
    f1: float


class Tokens:
    """Some texts' words in one array."""

    def __init__(self, texts: Sequence[str]) -> None:
        vocabulary: dict[str, int] = {}
        numbered = (
            np.array([vocabulary.setdefault(word, len(vocabulary)) for word in tokens(text)], np.int32)
            for text in texts
        )
        sentences = [np.zeros(0, np.int32), *numbered]
        self.words, self.ids = pd.Index(list(vocabulary), object), np.concatenate(sentences)
        self.lengths = np.array([*map(len, sentences[1:])], int)

    @cached_property
    def rows(self) -> np.ndarray:
        return np.repeat(np.arange(len(self.lengths), dtype=np.int32), self.lengths)

    def count(self, phrase: str) -> np.ndarray:
        """How many times each text has it."""
        words = self.words.get_indexer(tokens(phrase))
        starts = np.flatnonzero(self.ids[: max(len(self.ids) - len(words) + 1, 0)] == words[0])
        for offset, word in enumerate(words):
            starts = starts[
                (self.ids[starts + offset] == word) & (self.rows[starts + offset] == self.rows[starts])
            ]
        return np.bincount(self.rows[starts], minlength=len(self.lengths))


def usage(outputs: Tokens, references: Sequence[Tokens], units: np.ndarray, prose: bool) -> Usage:
    """A paired test of each n-gram's counts over `units`, which number the documents or distinct sentences.

    A unit of -1 is left out. Bonferroni's correction keeps the chance of any false phrase under ALPHA.
    Outside `prose`, as in logical forms, only single words count, and no variables.
    """
    if not references:
        return Usage(missed=[], overused=[])
    # A sentence that some reference leaves empty is compared with the others.
    present = np.sum([one.lengths > 0 for one in references], axis=0)
    counted, sides = (units >= 0) & (present > 0), [outputs, *references]
    share = _MOST_WORDS / max(sum(len(one.ids) for one in sides), 1)
    sampled = counted & (np.random.default_rng(0).random(units.max(initial=0) + 1) < share)[units]
    words, each = _shared(sides, sampled)
    ids, side = np.concatenate(each), np.repeat(np.arange(len(each)), [*map(len, each)])
    row = np.concatenate([one.rows[sampled[one.rows]] for one in sides])
    weights = np.where(side == 0, 1.0, -1 / present.clip(min=1)[row])
    sentence, starts = np.append(side * len(units) + row, [-1] * _ORDERS), np.arange(len(row))
    codes, tested, found = np.zeros(len(starts), np.int64), 0, []
    for order in range(_ORDERS if prose else 1):
        whole = sentence[starts + order] == sentence[starts]
        starts = starts[whole]
        codes = pd.factorize(codes[whole] * len(words) + ids[starts + order])[0]
        common = (np.bincount(codes, np.abs(weights[starts])) >= _LEAST - 1e-9)[codes]
        starts, codes = starts[common], pd.factorize(codes[common])[0]
        if not len(starts):
            break
        gaps = csr_array((weights[starts], (codes, units[row[starts]])))  # (n-grams, units)
        z = gaps.sum(axis=1) / np.sqrt(gaps.power(2).sum(axis=1)).clip(min=1e-6)
        example = np.empty(len(z), int)
        example[codes] = starts
        tested += len(z)
        for at in np.flatnonzero(np.abs(z) > -scipy.special.ndtri(ALPHA / 2 / tested)):
            parts = list(words[ids[example[at] : example[at] + order + 1]])
            if prose or len(parts[0]) > 1 or not parts[0].isascii():
                found.append((z[at], parts))
    threshold = -scipy.special.ndtri(ALPHA / 2 / max(tested, 1))

    def surest(sign: int) -> list[Phrase]:
        kept: dict[str, Phrase] = {}
        for z, parts in sorted(found, key=lambda one: (-sign * one[0], -len(one[1]))):
            spaced = f" {' '.join(parts)} "
            # Of a phrase and its parts, the surest stands for all.
            if sign * z > threshold and not any(spaced in other or other in spaced for other in kept):
                text = join_words(parts)
                here, *there = (one.count(text)[counted] for one in sides)
                expected = round(float((sum(there) / present[counted]).sum()), 1)
                kept[spaced] = Phrase(text=text, in_outputs=int(here.sum()), in_references=expected)
            if len(kept) == _SHOWN:
                break
        return list(kept.values())

    return Usage(missed=surest(-1), overused=surest(1))


def accuracy_by_frequency(outputs: Tokens, references: Tokens, corpus: Tokens) -> list[Band]:
    """A word is right if its sentence's reference has it. Its frequency is its count in `corpus`."""
    words, (output_ids, reference_ids, known) = _shared([outputs, references, corpus])
    if not len(reference_ids):
        return []
    here, there = (
        csr_array((np.ones(len(ids)), (side.rows, ids)), (len(outputs.lengths), len(words)))[
            references.lengths > 0
        ]
        for side, ids in [(outputs, output_ids), (references, reference_ids)]
    )
    band = np.searchsorted(_FREQUENCIES, np.bincount(known, minlength=len(words)), "right") - 1
    right, in_outputs, in_references = (
        np.bincount(band, counts.sum(axis=0), len(_FREQUENCIES))
        for counts in (here.minimum(there), here, there)
    )
    names = [f"{low}" if high == low + 1 else f"{low}–{high - 1}" for low, high in pairwise(_FREQUENCIES)]
    return [
        Band(
            frequency=name,
            words=int(in_references[at]),
            precision=float(100 * right[at] / max(in_outputs[at], 1)),
            recall=float(100 * right[at] / in_references[at]),
            f1=float(200 * right[at] / (in_outputs[at] + in_references[at])),
        )
        for at, name in enumerate([*names, f"{_FREQUENCIES[-1]:,}+"])
        if in_references[at]
    ]


def _shared(sides: Sequence[Tokens], chosen: np.ndarray | None = None) -> tuple[np.ndarray, list[np.ndarray]]:
    """One vocabulary, and each side's words in it: all, or those of the `chosen` texts."""
    words = sides[0].words.append([side.words for side in sides[1:]]).unique()
    ids = (side.ids if chosen is None else side.ids[chosen[side.rows]] for side in sides)
    return words.to_numpy(object), [
        words.get_indexer(side.words)[own] for side, own in zip(sides, ids, strict=True)
    ]
