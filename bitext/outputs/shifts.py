"""Where two lists of sentences fall out of step, as their shared letters and their lengths show it."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from bitext.checks.lengths import Shift, log_lengths

_BITS = 1024
_BLOCK = 5_000  # sentences sketched at once
_LENGTH_WEIGHT = 0.3  # of a log ratio of lengths, beside a correlation of n-grams
_FARTHEST, _REACH = 10, 15  # the shifts that are looked for, and those that they must beat
_OFFSETS = np.arange(-_REACH, _REACH + 1)
# Among unrelated lines a shift has any rank alike. These are the log odds of each rank if the shift is real.
_ODDS = np.arange(1, len(_OFFSETS) + 1) ** -1.5
_EVIDENCE = np.log(_ODDS / _ODDS.mean())
_SURE = 1_000  # to 1 against a false alarm in a whole comparison, even of unrelated lines
_PEAK = 0.04  # in mean similarity, over the shifts on either side


@dataclass(frozen=True)
class Sketch:
    """Each sentence's runs of four bytes, hashed to bits. Four bytes are a useful span in any script."""

    bits: np.ndarray  # (sentences, _BITS / 64)
    filled: np.ndarray  # the share of each sentence's bits that are set
    lengths: np.ndarray

    @classmethod
    def of(cls, sentences: list[str]) -> Self:
        starts = range(0, len(sentences), _BLOCK)
        bits = np.concatenate([_bits(sentences[start : start + _BLOCK]) for start in starts])
        return cls(bits, np.bitwise_count(bits).sum(axis=1) / _BITS, log_lengths(sentences))

    def __len__(self) -> int:
        return len(self.bits)


def longest_shift(left: Sketch, right: Sketch) -> Shift | None:
    return max(_shifts(left, right), key=lambda shift: shift.end - shift.start, default=None)


def _shifts(left: Sketch, right: Sketch) -> list[Shift]:
    """The stretches of `left` that are surely shifted, at most one for each offset."""
    similarity = _similarity(left, right, _OFFSETS)  # (offsets, rows)
    needed = np.log(_SURE * 2 * _FARTHEST * len(left))
    shifts = []
    for offset in [*range(-_FARTHEST, 0), *range(1, _FARTHEST + 1)]:
        at = _REACH + offset
        evidence = _EVIDENCE[(similarity >= similarity[at]).sum(axis=0) - 1]
        evidence = np.where(similarity[_REACH] >= similarity[at], np.minimum(evidence, -1), evidence)
        start, end = _best_stretch(evidence)
        if evidence[start:end].sum() < needed:
            continue
        # In a file that is sorted by length, similarity rises steadily with the shift and has no peak.
        means = similarity[:, start:end].mean(axis=1)
        if means[at] > np.delete(means, at).max() + _PEAK:
            shifts.append(
                Shift(_change_point(similarity[_REACH, :end] - similarity[at, :end], start), end, offset)
            )
    return shifts


def support(left: Sketch, right: Sketch, shift: Shift) -> float:
    """How much better `left` matches `right` over the shift's rows with its offset than without."""
    own, shifted = _similarity(left, right, np.array([0, shift.offset]))[:, shift.start : shift.end]
    return float((shifted - own).mean())


def first_mismatch(left: Sketch, right: Sketch) -> int | None:
    """Where in `left` two lists of unequal length part; the shorter one's length if only the end differs."""
    if shifts := _shifts(left, right):
        return min(shifts).start
    similarity = _similarity(left, right, np.array([0, len(right) - len(left), -7, -3, 3, 7]))
    shared = min(len(left), len(right))
    own, shifted = similarity[:2] - np.median(similarity[2:], axis=0)  # each above chance
    if len(left) > shared:  # its extra rows match nothing
        shifted = shifted[len(left) - shared :]
    row = _change_point(own[:shared] - shifted)
    path = np.concatenate([own[:row], shifted[row:]])
    # A loss midway that no single shift explains would leave one half of the path at chance.
    return row if min(half.mean() for half in np.array_split(path, min(2, shared))) > 2 * _PEAK else None


def _bits(sentences: list[str]) -> np.ndarray:
    texts = [f" {sentence[:_BITS].casefold()} ".encode(errors="replace") for sentence in sentences]
    octets = np.frombuffer(b"".join(texts) + b"   ", np.uint8).astype(np.uint32)
    grams = octets[:-3] << 24 | octets[1:-2] << 16 | octets[2:-1] << 8 | octets[3:]
    rows = np.repeat(np.arange(len(texts)), [len(text) for text in texts])
    inside = np.flatnonzero(rows[:-3] == rows[3:])
    marks = np.zeros((len(texts), _BITS), bool)
    marks[rows[inside], (grams[inside] * np.uint32(2_654_435_761) >> 16) % _BITS] = True  # Knuth's hash
    return np.packbits(marks, axis=1).view(np.uint64)


def _similarity(left: Sketch, right: Sketch, offsets: np.ndarray) -> np.ndarray:
    """(offsets, rows): how like each row of `left` is to the row of `right` that many further on."""
    usual = np.median(left.lengths) - np.median(right.lengths)
    similarity = np.empty((len(offsets), len(left)), np.float32)
    for at, offset in enumerate(offsets):
        rows = (np.arange(len(left)) + offset) % len(right)  # past an end lie unrelated lines, too
        both = np.bitwise_count(left.bits & right.bits[rows]).sum(axis=1) / _BITS
        mine, theirs = left.filled, right.filled[rows]
        correlation = (both - mine * theirs) / np.sqrt(mine * (1 - mine) * theirs * (1 - theirs) + 1e-9)
        similarity[at] = correlation - _LENGTH_WEIGHT * np.abs(left.lengths - right.lengths[rows] - usual)
    return similarity


def _best_stretch(scores: np.ndarray) -> tuple[int, int]:
    totals = np.concatenate([[0], np.cumsum(scores)])
    end = int((totals - np.minimum.accumulate(totals)).argmax())
    return int(totals[: end + 1].argmin()), end


def _change_point(gains: np.ndarray, near: int = 0) -> int:
    """The row before which `gains` are mostly positive, and from which they are mostly negative."""
    first = max(0, near - 2 * _REACH)
    return first + int(np.concatenate([[0], np.cumsum(gains[first:])]).argmax())
