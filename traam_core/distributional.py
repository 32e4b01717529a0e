"""What a word's neighbours in a corpus say of its grammar, with no knowledge of the language."""

import html
from collections.abc import Sequence
from functools import lru_cache

import numpy as np
import regex
from scipy.sparse import coo_array

from traam_core.forms import has_word, numbered, plain

BREAK = ""  # stands for punctuation, and for a sentence's start and end
# A stop is not among the marks that a word can end with, since abbreviations have one.
_OPENING, _CLOSING = regex.compile(r"[\p{Ps}\p{Pi}\"¿¡]"), regex.compile(r"[\p{Pe}\",;:!?”»،؛।]")
# Words with a smaller share of the text stand for the new words that have their ending.
_RARE = 1 / 2000
_OPPOSITE = 0.25
_ENDING_SMOOTHING, _WORD_SMOOTHING = 10, 5
_CONTEXT_WORDS, _CLASSES, EMBEDDING_SIZE = 100, 20, 12


@lru_cache(maxsize=1 << 18)
def with_breaks(word: str) -> tuple[str, ...]:
    """A word's counted form, with a `BREAK` for punctuation, be it attached or the whole of the word."""
    bare = html.unescape(word)
    if not has_word(bare):
        return (BREAK,)
    before = (BREAK,) if _OPENING.match(bare[0]) else ()
    after = (BREAK,) if _CLOSING.match(bare[-1]) else ()
    return (*before, plain(word), *after)


def ending(word: str) -> str:
    return word[-2:]


class Text:
    """One language of a corpus, as running text. Word 0 is `BREAK`."""

    def __init__(self, sentences: Sequence[Sequence[str]]) -> None:
        forms = [form for words in sentences for word in (".", *words) for form in with_breaks(word)]
        self.words, self.tokens = numbered([*forms, BREAK])
        self.counts = np.bincount(self.tokens)
        self.endings, self._ending_of = numbered(list(map(ending, self.words)))

    def closes_with_function_words(self) -> bool:
        """Whether the commonest words stand before a break far more than after one."""
        ranked = 1 + np.argsort(-self.counts[1:], kind="stable")[:20]
        earlier = np.cumsum(self.counts[ranked]) - self.counts[ranked]
        common = np.isin(self.tokens, ranked[earlier < 0.15 * len(self.tokens)])
        last, first = ((common & np.roll(self.tokens == 0, step)).sum() for step in (-1, 1))
        return bool(last > 2 * first + 10)

    def neighbours(self, class_of: np.ndarray, step: int) -> tuple[np.ndarray, np.ndarray]:
        """The share of each class among the next (1) or previous (-1) words, by word and by ending.

        A word's shares are smoothed towards its ending's, and those towards all rare words'.
        """
        cells = self.tokens, class_of[np.roll(self.tokens, -step)]
        seen = coo_array((np.ones(len(self.tokens), np.float32), cells)).toarray()
        rare = self.counts < _RARE * len(self.tokens)
        by_ending = np.zeros((len(self.endings), seen.shape[1]), np.float32)
        np.add.at(by_ending, self._ending_of[rare], seen[rare])
        by_ending = _shares(
            by_ending + _ENDING_SMOOTHING * _shares(by_ending.sum(axis=0) + _shares(seen.sum(0)))
        )
        return _shares(seen + _WORD_SMOOTHING * by_ending[self._ending_of]), by_ending

    def embeddings(self) -> np.ndarray:
        """(words, EMBEDDING_SIZE), at length 1: near for words that are used alike.

        Neighbours are first told apart only if they are common words. The classes that this gives then
        stand in for them, so that "in" and "during" come together though their nouns differ.
        """
        from sklearn.cluster import MiniBatchKMeans

        rank = np.argsort(np.argsort(-self.counts, kind="stable"))
        first = self._embedded(np.minimum(rank, _CONTEXT_WORDS))
        if len(self.words) <= _CONTEXT_WORDS:
            return first
        kmeans = MiniBatchKMeans(_CLASSES, n_init=3, random_state=0)
        return self._embedded(kmeans.fit_predict(first, sample_weight=np.sqrt(self.counts)))

    def _embedded(self, class_of: np.ndarray) -> np.ndarray:
        # Between square roots of shares, Euclidean distance is Hellinger's.
        roots = np.sqrt(np.hstack([self.neighbours(class_of, step)[0] for step in (-1, 1)]))
        return directions(principal_components(roots, self.counts, EMBEDDING_SIZE))


def head_final(languages: Sequence[Text], inversion: float) -> list[bool]:
    """Which of two languages put a phrase's head last, given the share of joins that are inverted."""
    final = [text.closes_with_function_words() for text in languages]
    # Languages that invert this much have their heads at opposite ends. One with suffixes in place of
    # function words gives no other sign.
    if inversion > _OPPOSITE and not any(final):
        common = [np.sort(text.counts[1:])[-3:].sum() / len(text.tokens) for text in languages]
        final[int(np.argmin(common))] = True
    return final


def principal_components(rows: np.ndarray, weights: np.ndarray, size: int) -> np.ndarray:
    """(rows, size), with zeros where the rows have fewer dimensions."""
    centred = rows - np.average(rows, axis=0, weights=weights).astype(rows.dtype)
    axes = np.linalg.eigh(centred.T @ (centred * weights[:, None]))[1][:, ::-1][:, :size]
    # An axis may come out pointing either way.
    axes = axes * np.sign(axes[abs(axes).argmax(axis=0), range(axes.shape[1])])
    return np.pad(centred @ axes.astype(rows.dtype), [(0, 0), (0, size - axes.shape[1])])


def directions(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-9)


def _shares(counts: np.ndarray) -> np.ndarray:
    return counts / counts.sum(axis=-1, keepdims=True)
