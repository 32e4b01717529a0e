"""Misalignment, as the lengths of the two sides betray it."""

import numpy as np

_SMOOTHING = 5  # characters added to each side, since short phrases vary most
_LEAST_RATIO = 2.5
_DEVIATIONS = 5
_WINDOW, _SHORTEST_WINDOW = 50, 16
_SHIFTS = [shift for shift in range(-5, 6) if shift]
_STRONG, _WEAK = 0.7, 0.35  # correlations of length


def log_lengths(sentences: list[str]) -> np.ndarray:
    return np.log(np.fromiter(map(len, sentences), np.float64, len(sentences)) + _SMOOTHING)


def lopsided(sources: np.ndarray, targets: np.ndarray) -> list[int]:
    """Pairs whose ratio of lengths is far from this corpus's own, the farthest first."""
    ratios = targets - sources
    distances = np.abs(ratios - np.median(ratios))
    deviation = 1.4826 * np.median(distances)  # the standard deviation, had there been no outliers
    rows = np.flatnonzero(distances > max(np.log(_LEAST_RATIO), _DEVIATIONS * deviation))
    return rows[np.argsort(-distances[rows], kind="stable")].tolist()


def shifted(sources: np.ndarray, targets: np.ndarray) -> list[tuple[int, int, int]]:
    """Stretches (start, end, shift) where lengths match the target `shift` pairs on, and not their own."""
    size = min(_WINDOW, len(sources))
    if size < _SHORTEST_WINDOW:
        return []
    starts = np.unique(np.minimum(np.arange(0, len(sources), size), len(sources) - size))
    rows = starts[:, None] + np.arange(size)  # (windows, size)
    rows = rows[_correlations(sources[rows], targets[rows]) < _WEAK]
    others = np.stack(
        [_correlations(sources[rows], targets.take(rows + shift, mode="clip")) for shift in _SHIFTS], axis=1
    )  # (doubtful windows, shifts)
    stretches: list[tuple[int, int, int]] = []
    for window in np.flatnonzero(others.max(axis=1) > _STRONG):
        start, shift = int(rows[window, 0]), _SHIFTS[others[window].argmax()]
        end = start + size
        if stretches and stretches[-1][2] == shift and stretches[-1][1] >= start - 2 * size:
            start = stretches.pop()[0]
        stretches.append((start, end, shift))
    return stretches


def _correlations(left: np.ndarray, right: np.ndarray) -> np.ndarray:
    left, right = (side - side.mean(axis=1, keepdims=True) for side in (left, right))
    return (left * right).sum(axis=1) / (np.linalg.norm(left, axis=1) * np.linalg.norm(right, axis=1) + 1e-9)
