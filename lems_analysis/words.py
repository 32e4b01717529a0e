"""Which sentences have which words, and the words that set some sentences apart."""

import unicodedata
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from scipy.sparse import csr_array

_UNSPACED = r"([\p{Han}\p{Hiragana}\p{Katakana}])"  # each character stands for a word
_PART = 100_000
_PRIOR_SENTENCES = 20
_LEAST_RATIO, _STRIKING_RATIO, _SURE_Z = 1.5, 3, 2.5


@dataclass(frozen=True, kw_only=True)
class Distinctive:
    word: str
    inside: float  # the share of the chosen sentences that have it
    outside: float


class WordIndex:
    """Words are what spaces separate, in lower case, without the punctuation around them."""

    def __init__(self, sentences: pd.Series) -> None:
        # In parts, since a million sentences' tokens would take a gigabyte at once.
        numbers: dict[str, int] = {}
        parts = [
            _tokens(sentences.iloc[at : at + _PART], numbers) for at in range(0, len(sentences) or 1, _PART)
        ]
        self.words, self.lengths = (
            pd.Index(list(numbers), dtype="str"),
            np.concatenate([part[0] for part in parts]),
        )
        columns, ends = (
            np.concatenate([part[1] for part in parts]),
            np.r_[0, self.lengths.cumsum()].astype(np.int32),
        )
        shape = len(sentences), len(numbers)
        self.presence = csr_array((np.ones(len(columns), bool), columns, ends), shape)  # (sentences, words)
        self.presence.sum_duplicates()
        self._totals = self._counts(self.presence)

    def distinctive(self, chosen: np.ndarray, count: int) -> list[Distinctive]:
        """By the z-score of the log odds ratio with an informative prior (Monroe, Colaresi and Quinn)."""
        size, rest = int(chosen.sum()), int((~chosen).sum())
        if not size or not rest:
            return []
        inside = self._counts(self.presence[np.flatnonzero(chosen)])
        outside = self._totals - inside
        prior = _PRIOR_SENTENCES * self._totals / (len(chosen) + 1)
        with_word = np.stack([inside, outside]) + prior
        without = np.stack([size - inside, rest - outside]) + _PRIOR_SENTENCES - prior
        log_odds = np.log(with_word / without)
        z = (log_odds[0] - log_odds[1]) / np.sqrt((1 / with_word + 1 / without).sum(axis=0))
        here, there = inside / size, outside / rest
        marked = np.flatnonzero((inside >= min(2, size)) & (here > _LEAST_RATIO * there))
        # A word such as "of" has a high z from its frequency alone, so rarer and surer signs go first.
        striking = (here > _STRIKING_RATIO * there) & (z > _SURE_Z)
        return [
            Distinctive(word=self.words[word], inside=here[word], outside=there[word])
            for word in marked[np.lexsort([-z[marked], ~striking[marked]])[:count]]
        ]

    def _counts(self, presence: csr_array) -> np.ndarray:
        return np.bincount(presence.indices, minlength=len(self.words))


def _tokens(sentences: pd.Series, numbers: dict[str, int]) -> tuple[np.ndarray, np.ndarray]:
    """Each sentence's length, and every word's number in turn. New words join `numbers`."""
    text = pc.utf8_lower(pa.chunked_array([pa.array(sentences, pa.large_string())]).combine_chunks())
    chunks = pc.utf8_split_whitespace(pc.replace_substring_regex(text, _UNSPACED, r" \1 "))
    spellings = pc.dictionary_encode(pc.list_flatten(chunks))
    words = map(_bare, spellings.dictionary.to_pylist())
    word_of = np.array([numbers.setdefault(word, len(numbers)) if word else -1 for word in words], np.int32)
    rows, columns = pc.list_parent_indices(chunks).to_numpy(), word_of[spellings.indices.to_numpy()]
    return np.bincount(rows[columns >= 0], minlength=len(sentences)), columns[columns >= 0]


def _bare(chunk: str) -> str | None:
    marks = "".join(character for character in chunk if unicodedata.category(character).startswith("P"))
    return chunk.strip(marks) or None
