"""A corpus as flat arrays. A cell is one source word against one target word of the same pair."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import NamedTuple, Self, TypeVar

import numba
import numpy as np
from anyascii import anyascii
from numba import njit

from traam_core.biparser.config import BiparserConfig
from traam_core.forms import numbered, plain, unaccented

T = TypeVar("T")
Words = tuple[list[str], list[str]]
# Work is cut the same way for any number of threads, so that results do not depend on it.
_CHUNK = 256

kernel = njit(cache=True, nogil=True, fastmath=True, error_model="numpy")


class Layout(NamedTuple):
    """Where each pair starts among the source words, the target words and the cells."""

    source: np.ndarray
    target: np.ndarray
    cell: np.ndarray


@dataclass(frozen=True)
class Side:
    """One language of a corpus: its word types, their stems, and the running text."""

    words: list[str]
    stems: list[str]
    stem_of: np.ndarray  # (words,)
    tokens: np.ndarray
    starts: np.ndarray  # (sentences + 1,)

    @classmethod
    def of(cls, sentences: Sequence[list[str]], stem_letters: int) -> Self:
        spellings, spelt = numbered([word for sentence in sentences for word in sentence])
        words, word_of = numbered([plain(spelling) for spelling in spellings])
        stems, stem_of = numbered([_stem(word, stem_letters) for word in words])
        return cls(words, stems, stem_of, word_of[spelt], offsets(np.array([len(s) for s in sentences])))


class Cells:
    """Numbers the distinct pairs of words, and of stems, that meet in a cell."""

    def __init__(self, pairs: Sequence[Words], config: BiparserConfig) -> None:
        self.source = source = Side.of([source for source, _ in pairs], config.stem_letters)
        self.target = target = Side.of([target for _, target in pairs], config.stem_letters)
        self.sides = source, target
        self.words, self.stems = (source.words, target.words), (source.stems, target.stems)
        widths, heights = np.diff(target.starts), np.diff(source.starts)
        self.layout = Layout(source.starts, target.starts, offsets(heights * widths))
        rows = np.repeat(target.starts[:-1], heights), np.repeat(widths, heights)
        self.pair_of, self.word_pairs = _meetings(source.tokens, target.tokens, *rows)
        # `word_pairs` is grouped by source word, so each group is a row of the stems' table.
        sizes = np.bincount(self.word_pairs[0], minlength=len(source.words))
        self.stem_pair_of, self.stem_pairs = _meetings(
            source.stem_of, target.stem_of[self.word_pairs[1]], offsets(sizes)[:-1], sizes
        )
        spell = unaccented if config.version == 1 else _romanised
        letters = [_letters(list(map(spell, words))) for words in self.words]
        self.similarity = _similarity(*letters[0], *letters[1], self.word_pairs)


def offsets(sizes: np.ndarray) -> np.ndarray:
    return np.concatenate([[0], np.cumsum(sizes)]).astype(np.int64)


def in_chunks(work: Callable[[int, int], T], count: int) -> list[T]:
    """Run `work(first, last)` over `count` pairs on all cores. Kernels release the interpreter's lock."""
    with ThreadPoolExecutor(numba.config.NUMBA_NUM_THREADS) as pool:  # type: ignore[attr-defined]
        return list(pool.map(lambda first: work(first, min(first + _CHUNK, count)), range(0, count, _CHUNK)))


def _stem(word: str, letters: int) -> str:
    return word if word[0].isdigit() else unaccented(word)[:letters]


def _romanised(word: str) -> str:
    return anyascii(word).lower() or word


def _letters(words: list[str]) -> tuple[np.ndarray, np.ndarray]:
    spellings = [word[:32] for word in words]
    codes = np.array([ord(letter) for spelling in spellings for letter in spelling], np.int32)
    return codes, offsets(np.array([len(spelling) for spelling in spellings]))


def _meetings(
    heads: np.ndarray, others: np.ndarray, starts: np.ndarray, sizes: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Row r sets `heads[r]` against `sizes[r]` of `others`. Gives each cell's pair, and the pairs."""
    cell_starts = offsets(sizes)
    pair_of = np.empty(cell_starts[-1], np.int32)
    table = np.empty((2, cell_starts[-1]), np.int32)
    latest = np.full(others.max(initial=0) + 1, -1)
    order = np.argsort(heads, kind="stable")
    count = _number_meetings(order, heads, others, starts, cell_starts, latest, pair_of, table)
    return pair_of, table[:, :count].copy()


@kernel
def _number_meetings(
    order: np.ndarray,
    heads: np.ndarray,
    others: np.ndarray,
    starts: np.ndarray,
    cell_starts: np.ndarray,
    latest: np.ndarray,
    pair_of: np.ndarray,
    table: np.ndarray,
) -> int:
    # Rows come grouped by head, so a pair is new unless its other word's latest pair is in this group.
    count, group_start, head = 0, 0, -1
    for row in order:
        if heads[row] != head:
            head, group_start = heads[row], count
        for column in range(cell_starts[row + 1] - cell_starts[row]):
            other = others[starts[row] + column]
            if latest[other] < group_start:
                latest[other] = count
                table[0, count], table[1, count] = head, other
                count += 1
            pair_of[cell_starts[row] + column] = latest[other]
    return count


@kernel
def _similarity(
    source: np.ndarray, source_at: np.ndarray, target: np.ndarray, target_at: np.ndarray, pairs: np.ndarray
) -> np.ndarray:
    """1 for the same spelling, falling to 0 where the longest common subsequence is half the longer word."""
    similarity = np.zeros(pairs.shape[1], np.float32)
    for pair in range(pairs.shape[1]):
        a, b = source_at[pairs[0, pair]], target_at[pairs[1, pair]]
        height, width = source_at[pairs[0, pair] + 1] - a, target_at[pairs[1, pair] + 1] - b
        longer, shorter = max(height, width), min(height, width)
        if 2 * shorter <= longer or (shorter < 4 and height != width):
            continue
        # The bit-parallel recurrence: each zero bit of `row` is one letter in common.
        row = -1
        for j in range(width):
            matches = 0
            for i in range(height):
                matches |= (source[a + i] == target[b + j]) << i
            row = (row + (row & matches)) | (row & ~matches)
        common = 0
        for i in range(height):
            common += 1 - (row >> i & 1)
        if common == longer or (shorter >= 4 and 2 * common > longer):
            similarity[pair] = (2 * common / longer - 1) ** 2
    return similarity
