"""How well each token of a source is matched in an output and the reverse, as BERTScore does it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from lems_analysis.text import length_in_letters

_LETTERS_IN_A_WORD = 5
_TOKENS_AT_ONCE = 2048
_GOOD = 0.75  # the quantile that stands for a good output, so that most outputs may be bad
_LEAST_GAIN = 0.4  # of the way from chance to identity, for a good output's tokens


@dataclass(frozen=True, kw_only=True)
class Encoded:
    places: np.ndarray  # (tokens, 2): each token's first character, and the one after its last
    tokens: np.ndarray  # (tokens, hidden), at unit length
    vector: np.ndarray  # (dim,), at unit length


Encode = Callable[[Sequence[str]], list[Encoded]]


@dataclass(frozen=True, kw_only=True)
class Side:
    """The tokens of one text of a pair."""

    places: np.ndarray
    words: np.ndarray  # each token's length in average words, so that no tokeniser or script weighs more
    best: np.ndarray  # each token's highest cosine with a token of the other text

    @classmethod
    def of(cls, text: str, places: np.ndarray, best: np.ndarray) -> Self:
        letters = [length_in_letters("".join(filter(str.isalnum, text[start:end]))) for start, end in places]
        return cls(places=places, words=np.array(letters, np.float32) / _LETTERS_IN_A_WORD, best=best)

    @property
    def length(self) -> float:
        return float(self.words.sum())

    def mean(self, values: np.ndarray) -> float:
        return float(values @ self.words) / self.length


@dataclass(frozen=True)
class Match:
    source: Side
    output: Side
    cosine: float  # of the two sentences' vectors

    @property
    def similarities(self) -> np.ndarray:
        """Of the source's tokens, of the output's tokens, and of the sentences."""
        return np.array([self.source.mean(self.source.best), self.output.mean(self.output.best), self.cosine])


def match(source: str, in_source: Encoded, output: str, in_output: Encoded) -> Match | None:
    """None unless both texts have a letter or a digit."""
    if not len(in_source.tokens) or not len(in_output.tokens):
        return None
    of_source, of_output = [], np.full(len(in_output.tokens), -1, np.float32)
    for start in range(0, len(in_source.tokens), _TOKENS_AT_ONCE):
        cosines = in_source.tokens[start : start + _TOKENS_AT_ONCE] @ in_output.tokens.T  # (source, output)
        of_source.append(cosines.max(axis=1))
        of_output = np.maximum(of_output, cosines.max(axis=0))
    sides = (
        Side.of(source, in_source.places, np.concatenate(of_source)),
        Side.of(output, in_output.places, of_output),
    )
    cosine = float(in_source.vector @ in_output.vector)
    return Match(*sides, cosine) if all(side.length for side in sides) else None


@dataclass(frozen=True, kw_only=True)
class Scale:
    """What similarities mean for this encoder and these languages, taken from the test set itself."""

    good: np.ndarray  # `Match.similarities` of a good output
    chance: np.ndarray  # and of another source's output
    length_ratio: float  # of a usual output to its source
    noise: float = 1  # how much looser than LaBSE's the matches of sound outputs are

    @classmethod
    def of(cls, matched: Sequence[Match], mismatched: Sequence[Match]) -> Self:
        return cls(
            good=np.quantile([each.similarities for each in matched], _GOOD, axis=0),
            chance=np.median([each.similarities for each in mismatched], axis=0),
            length_ratio=float(np.median([each.output.length / each.source.length for each in matched])),
        )

    @classmethod
    def median(cls, scales: Sequence[Self]) -> Self:
        return cls(
            good=np.median([each.good for each in scales], axis=0),
            chance=np.median([each.chance for each in scales], axis=0),
            length_ratio=float(np.median([each.length_ratio for each in scales])),
        )

    @property
    def within_one_language(self) -> Self:
        return replace(self, length_ratio=1)

    @property
    def is_informative(self) -> bool:
        """It is not if the encoder does not know a language, or if nearly every output is unrelated."""
        gain = self.good - self.chance
        return bool((gain > 0).all() and gain[1] > _LEAST_GAIN * (1 - self.chance[1]))

    def unmatched(self, pair: Match) -> tuple[np.ndarray, np.ndarray, float]:
        """For the source's tokens, the output's and the sentences: 0 as in a good output, 1 as by chance."""
        similarities = pair.source.best, pair.output.best, pair.cosine
        source, output, sentence = (
            np.clip((good - values) / (good - chance), 0, 1)
            for values, good, chance in zip(similarities, self.good, self.chance, strict=True)
        )
        return source, output, float(sentence)
