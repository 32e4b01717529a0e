"""Misalignment, as the lengths of the two sides betray it."""

import math
from collections.abc import Iterator
from statistics import NormalDist
from typing import NamedTuple

import numpy as np

_SMOOTHING = 5  # characters added to each side, since short phrases vary most
_LEAST_RATIO = 2.5
_DEVIATIONS = 5
_WINDOWS, _SHORTEST_WINDOW = (50, 200), 12  # the longer is for sides whose lengths agree only loosely
_OFFSETS = [offset for offset in range(-10, 11) if offset]
_STRONG, _WEAK, _LEAD = 0.5, 0.45, 0.15  # correlations of length
_FALSE_ALARMS = 1e-3  # for a whole file, if its lengths are independent


def log_lengths(sentences: list[str]) -> np.ndarray:
    return np.log(np.fromiter(map(len, sentences), np.float64, len(sentences)) + _SMOOTHING)


def length_ratio_outliers(sources: np.ndarray, targets: np.ndarray) -> list[int]:
    """Pairs whose ratio of lengths is far from this corpus's own, the farthest first."""
    ratios = targets - sources
    distances = np.abs(ratios - np.median(ratios))
    deviation = 1.4826 * np.median(distances)  # the standard deviation, had there been no outliers
    rows = np.flatnonzero(distances > max(np.log(_LEAST_RATIO), _DEVIATIONS * deviation))
    return rows[np.argsort(-distances[rows], kind="stable")].tolist()


class Shift(NamedTuple):
    """Rows `start` up to `end` match the other side's rows `offset` further on."""

    start: int
    end: int
    offset: int


def shifted(sources: list[str], targets: list[str]) -> list[Shift]:
    """Where the sources' lengths match other rows' targets, beyond chance, and do not match their own."""
    if len(sources) < _SHORTEST_WINDOW:
        return []
    lengths = _length_ranks(sources), _length_ranks(targets)
    windows = [
        window
        for size in {min(size, len(sources)) for size in _WINDOWS}
        for window in _shifted_windows(*lengths, size)
        if _beyond_chance(window, sources, targets, lengths)
    ]
    stretches: list[Shift] = []
    for start, end, offset in sorted(windows):
        if stretches and stretches[-1].offset == offset and stretches[-1].end >= start - 2 * _WINDOWS[0]:
            earlier = stretches.pop()
            start, end = earlier.start, max(end, earlier.end)
        stretches.append(Shift(start, end, offset))
    return stretches


def _length_ranks(sentences: list[str]) -> np.ndarray:
    """Ranks, so that one very long sentence on each side cannot make a correlation."""
    lengths = log_lengths(sentences)
    return np.searchsorted(np.sort(lengths), lengths).astype(float)


def _shifted_windows(sources: np.ndarray, targets: np.ndarray, size: int) -> Iterator[Shift]:
    starts = np.unique(np.minimum(np.arange(0, len(sources), size), len(sources) - size))
    rows = starts[:, None] + np.arange(size)  # (windows, size)
    own = _correlations(sources[rows], targets[rows])
    rows, own = rows[own < _WEAK], own[own < _WEAK]
    others = np.stack(
        [_correlations(sources[rows], targets.take(rows + offset, mode="clip")) for offset in _OFFSETS],
        axis=1,
    )  # (doubtful windows, offsets)
    second, best = np.sort(others, axis=1)[:, -2:].T
    # Sentences that are made from templates in turn match at several offsets.
    for window in np.flatnonzero((best > _STRONG) & (best > 2 * own) & (best > second + _LEAD)):
        yield Shift(int(rows[window, 0]), int(rows[window, -1]) + 1, _OFFSETS[others[window].argmax()])


def _beyond_chance(
    window: Shift, sources: list[str], targets: list[str], lengths: tuple[np.ndarray, np.ndarray]
) -> bool:
    start, end, offset = window
    inside = range(max(start, -offset), min(end, len(targets) - offset))
    # In a dialogue, each target is the next row's source. Equal texts are therefore no evidence.
    rows = np.array([row for row in inside if sources[row] != targets[row + offset]], int)
    left, right = lengths[0][rows], lengths[1][rows + offset]
    different = len(set(zip(left, right, strict=True)))
    if different <= 3:
        return False
    correlation = min(_correlations(left[None], right[None])[0], 0.999)
    tests = len(_OFFSETS) * len(sources) / (end - start)
    # Fisher's transformation, with Bonferroni's correction.
    needed = -NormalDist().inv_cdf(_FALSE_ALARMS / tests)
    return correlation > _STRONG and math.atanh(correlation) * math.sqrt(different - 3) > needed


def _correlations(left: np.ndarray, right: np.ndarray) -> np.ndarray:
    left, right = (side - side.mean(axis=1, keepdims=True) for side in (left, right))
    return (left * right).sum(axis=1) / (np.linalg.norm(left, axis=1) * np.linalg.norm(right, axis=1) + 1e-9)
