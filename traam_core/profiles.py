"""A biconstituent's distributional profile: how its words are used in the corpus, in a few numbers.

Reconstruction alone spreads phrases by their content words. A profile is what phrases of one category share.
"""

from collections.abc import Sequence

import numpy as np

from traam_core.distributional import Text, directions, head_final, principal_components, with_breaks
from traam_core.forest import Forest

# Weights beside the embeddings of a side's first and mean word. A head-final side starts at its end.
_SECOND_WORD, _LOG_LENGTH = 0.3, 0.55
_SAMPLE = 20_000


class Profiles:
    def __init__(self, forest: Forest, size: int) -> None:
        self.forest = forest
        sentences, phrases = list(zip(*forest.sentences, strict=True)), np.flatnonzero(forest.height)
        texts = list(map(Text, sentences))
        joins = phrases[forest.lengths[forest.children[phrases]].all(axis=(1, 2))]
        inversion = (forest.order[joins] < 0).sum() / max(len(joins), 1)
        self._sides = list(map(_Side, sentences, texts, head_final(texts, inversion)))
        sample = self._whole(phrases[:: len(phrases) // _SAMPLE + 1])
        self._centre = sample.mean(axis=0)
        reduced = principal_components(sample, np.ones(len(sample)), size)
        self._projection = np.linalg.lstsq(sample - self._centre, reduced, rcond=1e-5)[0].astype(np.float32)

    def of(self, nodes: np.ndarray) -> np.ndarray:
        """(nodes, size), at length 1."""
        return directions((self._whole(nodes) - self._centre) @ self._projection)

    def _whole(self, nodes: np.ndarray) -> np.ndarray:
        trees, spans = self.forest.tree_of[nodes], self.forest.spans[nodes].reshape(-1, 2, 2)
        return np.hstack([side.profiles(trees, spans[:, n]) for n, side in enumerate(self._sides)])


class _Side:
    def __init__(self, sentences: Sequence[list[str]], text: Text, final: bool) -> None:
        number = {word: at for at, word in enumerate(text.words)}
        tokens = [number[max(with_breaks(word), key=len)] for words in sentences for word in (".", *words)]
        self.head_final, self.running = final, text.embeddings()[[*tokens, 0, 0]]
        self.sums = np.cumsum(self.running, axis=0, dtype=float)
        self.starts = np.cumsum([1] + [len(words) + 1 for words in sentences])

    def profiles(self, sentences: np.ndarray, spans: np.ndarray) -> np.ndarray:
        start, end = self.starts[sentences] + spans.T
        first, step = (end - 1, -1) if self.head_final else (start, 1)
        length = np.maximum(end - start, 1)[:, None]
        parts = [
            self.running[first],
            self.running[first + step * (end - start > 1)] * _SECOND_WORD,
            (self.sums[end - 1] - self.sums[start - 1]) / length,
            np.log(length) * _LOG_LENGTH,
        ]
        return np.hstack(parts, dtype=np.float32) * (end > start)[:, None]
