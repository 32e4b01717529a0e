"""Outputs of the wrong length. These rules compare a row with the rest, and skip empty outputs."""

import unicodedata
from collections.abc import Iterator, Sequence

import numpy as np

from lems_analysis.kinds.example import Fault
from lems_analysis.task import Task

_BOUNDS, _SUMMARY_BOUNDS = (0.62, 1.6), (0.4, 2.5)  # of the expected length
_LEAST_GAP = 0.12  # of the median length: a few letters more or less mean nothing


def odd_lengths(
    sources: Sequence[str], outputs: Sequence[str], references: Sequence[list[str]], task: Task
) -> Iterator[tuple[int, str, Fault]]:
    """Against each of a row's references, and its source, whose length is scaled as the targets scale it."""
    lengths, source_lengths = (np.array([_length(text) for text in side]) for side in (outputs, sources))
    least, most = (
        np.array([pick(map(_length, texts), default=np.nan) for texts in references]) for pick in (min, max)
    )
    alone = np.isnan(least)
    typical = lengths if alone.all() else np.array([_length("".join(texts[:1])) for texts in references])
    ratios = np.log(typical / source_lengths)
    ratios = ratios[np.isfinite(ratios)]
    if not len(ratios):
        return
    scaled = source_lengths * np.exp(np.median(ratios))
    # With only the source to go by, an output must also lie far outside the spread of the ratios.
    spread = np.exp(3.5 * 1.4826 * np.median(np.abs(ratios - np.median(ratios))))
    shortest, longest = _SUMMARY_BOUNDS if task is Task.SUMMARY else _BOUNDS
    low = np.where(alone, scaled * min(shortest, 1 / spread), shortest * least)
    high = np.where(alone, scaled * max(longest, spread), longest * most)
    least, most = np.where(alone, scaled, least), np.where(alone, scaled, most)
    gap = _LEAST_GAP * np.nanmedian(scaled)
    short, long = (lengths < low) & (lengths < least - gap), (lengths > high) & (lengths > most + 1.5 * gap)
    if spread < 3:  # A reference may itself be loose, so where lengths follow the source's, it has to agree.
        short &= (lengths < 0.8 * scaled) | (lengths < 0.4 * least)
        long &= (lengths > 1.3 * scaled) | (lengths > 2.5 * most)
    for kind, flagged, expected in [("too_short", short, least), ("too_long", long, most)]:
        for row in np.flatnonzero(flagged).tolist():
            yield row, kind, Fault(f"{lengths[row] / expected[row]:.0%} of the expected length")


def cut_off(
    sources: Sequence[str], outputs: Sequence[str], references: Sequence[list[str]]
) -> Iterator[tuple[int, str, Fault]]:
    """A length limit shows as unfinished outputs that pile up at the greatest length."""
    rows = zip(sources, outputs, references, strict=True)
    unfinished = np.array(
        [_ends([*texts, source][0]) and not _ends(text) for source, text, texts in rows], bool
    )
    found = np.zeros(len(outputs), bool)
    for lengths in (np.array([len(text.split()) for text in outputs]), np.array(list(map(len, outputs)))):
        top = (lengths >= 0.97 * lengths.max(initial=0)) & (lengths > 0)
        usual = unfinished[~top & (lengths > 0)]
        if (top & unfinished).sum() >= max(3, top.sum() / 2) and usual.sum() < len(usual) / 4:
            found |= top & unfinished
    for row in np.flatnonzero(found).tolist():
        yield row, "cut_off", Fault()


def _length(text: str) -> float:
    return len(text) - text.count(" ") or np.nan


def _ends(text: str) -> bool:
    """Whether its last character is a mark or a symbol."""
    return unicodedata.category(text.rstrip()[-1:] or " ")[0] in "PS"
