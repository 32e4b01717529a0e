"""Pairs as numbers, packed without padding, and cut into batches of like length."""

from array import array
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from hashlib import blake2b
from typing import Self

import numpy as np

from bitext.readers.limits import MAX_TOKENS
from bitext.vocabulary import END, PAD
from lems_core.recurrent.codec import Codec

_BATCHES_IN_A_BUCKET = 50
_TOKENS_FOR_EACH_PAIR = 128  # a batch of long pairs shrinks to this average, which bounds its memory

TokenPair = tuple[list[str], list[str]]


@dataclass(frozen=True)
class Ragged:
    values: np.ndarray
    starts: np.ndarray
    lengths: np.ndarray

    @classmethod
    def of(cls, values: Sequence[int], lengths: Sequence[int]) -> Self:
        sizes = np.asarray(lengths, dtype=np.int64)
        return cls(np.asarray(values, dtype=np.int32), np.cumsum(sizes) - sizes, sizes)

    def positions(self, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Where each of the rows' tokens lies in `values`, and which are real; both (rows, longest)."""
        steps = np.arange(self.lengths[rows].max())
        real = steps < self.lengths[rows, None]
        return (self.starts[rows, None] + steps) * real, real

    def fingerprints(self) -> np.ndarray:
        rows = (
            self.values[start : start + length]
            for start, length in zip(self.starts, self.lengths, strict=True)
        )
        return np.array(
            [int.from_bytes(blake2b(row.tobytes(), digest_size=4).digest()) for row in rows], dtype=np.int64
        )

    def padded(self, rows: np.ndarray) -> np.ndarray:
        positions, real = self.positions(rows)
        return np.where(real, self.values[positions], PAD).astype(np.int64)


@dataclass(frozen=True)
class Examples:
    """Every side ends with END, so even an empty one has something to attend to."""

    sources: Ragged
    copies: Ragged  # what copying each source token would write
    targets: Ragged

    @classmethod
    def of(cls, pairs: Iterable[TokenPair], codec: Codec) -> Self:
        sources, copies, targets, source_lengths, target_lengths = (array("i") for _ in range(5))
        for whole_source, whole_target in pairs:
            source, target = whole_source[:MAX_TOKENS], whole_target[:MAX_TOKENS]
            sources.extend([*codec.source.vocabulary.encode(source), END])
            copies.extend([*codec.copy_ids(source), END] if codec.copy else [])
            targets.extend([*codec.target_ids(target, source), END])
            source_lengths.append(len(source) + 1)
            target_lengths.append(len(target) + 1)
        return cls(
            Ragged.of(sources, source_lengths),
            Ragged.of(copies if codec.copy else sources, source_lengths),
            Ragged.of(targets, target_lengths),
        )

    def __len__(self) -> int:
        return len(self.sources.lengths)

    def shuffled_batches(self, rows: np.ndarray, size: int, rng: np.random.Generator) -> list[np.ndarray]:
        lengths = np.maximum(self.sources.lengths, self.targets.lengths)
        # A small corpus is sorted in small buckets, or every epoch would meet the same batches.
        bucket_size = size * int(np.clip(len(rows) // (8 * size), 1, _BATCHES_IN_A_BUCKET))
        order = rng.permutation(rows)
        batches = [
            batch
            for start in range(0, len(order), bucket_size)
            for batch in like_lengths(order[start : start + bucket_size], lengths, size)
        ]
        return [batches[index] for index in rng.permutation(len(batches))]


def like_lengths(rows: np.ndarray, lengths: np.ndarray, size: int) -> Iterator[np.ndarray]:
    """`rows` in batches of at most `size`, longest first."""
    ordered = rows[np.argsort(-lengths[rows], kind="stable")]
    while len(ordered):
        count = int(np.clip(size * _TOKENS_FOR_EACH_PAIR // lengths[ordered[0]], 1, size))
        yield ordered[:count]
        ordered = ordered[count:]


def tokenise(pairs: Iterable[tuple[str, str]], codec: Codec) -> Iterator[TokenPair]:
    for source, target in pairs:
        yield codec.source.tokeniser.split(source), codec.target.tokeniser.split(target)
