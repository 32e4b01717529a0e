"""Tokens to numbers. The reserved numbers have no spelling, so a literal `<unk>` is ordinary text."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Self

PAD, UNKNOWN, START, END = range(4)
RESERVED = 4


class Vocabulary:
    """Numbered by falling frequency."""

    def __init__(self, tokens: Sequence[str]) -> None:
        self.tokens = list(tokens)
        self.ids = {token: number for number, token in enumerate(tokens, start=RESERVED)}

    @classmethod
    def learn(cls, sentences: Iterable[Sequence[str]], min_count: int, max_size: int) -> Self:
        counts = Counter(token for sentence in sentences for token in sentence)
        return cls([token for token, count in counts.most_common(max_size) if count >= min_count])

    def __len__(self) -> int:
        return RESERVED + len(self.tokens)

    def encode(self, tokens: Sequence[str]) -> list[int]:
        return [self.ids.get(token, UNKNOWN) for token in tokens]

    def token(self, number: int) -> str:
        return self.tokens[number - RESERVED]
