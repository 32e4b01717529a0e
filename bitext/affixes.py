"""What texts, or lists of words, all begin or end with."""

from collections.abc import Sequence
from typing import TypeVar

S = TypeVar("S", str, list[str])


def common_prefix(sequences: Sequence[S]) -> S:
    first, last = min(sequences), max(sequences)
    return first[: next((at for at, item in enumerate(first) if item != last[at]), None)]


def common_affix_lengths(sequences: Sequence[S]) -> tuple[int, int]:
    """Of the prefix that all have, and of the suffix that all have after it."""
    start = len(common_prefix(sequences))
    return start, len(common_prefix([each[start:][::-1] for each in sequences]))
