"""From the matches of one pair to its errors, and the words at fault."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from lems_analysis.meaning.matching import Match, Scale
from lems_analysis.task import Task

UNSUPPORTED, OMISSION = "unsupported", "omission"
# Each is passed by just under 2% of the sound outputs in the tuning half of benchmarks/hallucinations.py.
THRESHOLDS = {UNSUPPORTED: 0.405, OMISSION: 0.91}
_UNMATCHED = 0.4  # a token adds to a run above this, and takes from it below
_ADDED_RUN = 2.5  # the weight of some six unrelated words, which a long text's mean would hide
_DETACHED = 0.5  # half of the way from a good output to an unrelated one
_SURELY_UNSUPPORTED = 0.6  # whatever the encoder
_USUAL = 0.118  # LaBSE's median `_unrelatedness` on that benchmark, of the outputs below that


class Run(NamedTuple):
    """Tokens in a row that are mostly unmatched."""

    weight: float
    first: int
    end: int


@dataclass(frozen=True, kw_only=True)
class Evidence:
    scores: dict[str, float]  # for each kind, to compare with its threshold
    kinds: list[str]  # those that are flagged
    runs: dict[str, list[Run]]  # in the output for `unsupported`, and in the source for `omission`


def weigh(pair: Match, scale: Scale, task: Task) -> Evidence:
    source, output, _ = scale.unmatched(pair)
    # Both sides in one unit, since one language may spend more letters than the other.
    balance = np.sqrt(scale.length_ratio)
    source_words, output_words = pair.source.words * balance, pair.output.words / balance
    lost, added = _runs((source - _UNMATCHED) * source_words), _runs((output - _UNMATCHED) * output_words)
    most_lost, most_added = (max((run.weight for run in runs), default=0) for runs in (lost, added))
    length, made_up = source_words.sum() + 1, pair.output.mean(output)
    scores = {
        UNSUPPORTED: _unrelatedness(pair, scale) / scale.noise,
        # A free translation leaves words unmatched on both sides, but an omission only in the source, and it
        # shortens the output. Both signs grow by chance with the length.
        OMISSION: float(
            (most_lost - most_added) / length**0.25
            + (source_words.sum() - output_words.sum()) / length**0.5 / 3
        ),
    }
    if task == Task.SUMMARY:  # the source is meant to be unmatched; a long answer has nothing to match
        is_made_up = made_up > _DETACHED and pair.output.length < pair.source.length
        flags = {UNSUPPORTED: is_made_up}
    else:
        flags = {
            UNSUPPORTED: scores[UNSUPPORTED] > THRESHOLDS[UNSUPPORTED]
            or most_added > _ADDED_RUN * scale.noise,
            # An unrelated output leaves out everything, and that is no second error.
            OMISSION: scores[OMISSION] > THRESHOLDS[OMISSION] and made_up < _DETACHED,
        }
    kinds = [kind for kind, is_flagged in flags.items() if is_flagged]
    return Evidence(scores=scores, kinds=kinds, runs={UNSUPPORTED: added, OMISSION: lost})


def with_noise(scale: Scale, pairs: Iterable[Match]) -> Scale:
    """A weaker encoder, or a harder language, leaves more of a sound output unmatched, and must show more."""
    plausible = [score for pair in pairs if (score := _unrelatedness(pair, scale)) < _SURELY_UNSUPPORTED]
    noise = float(np.median(plausible)) / _USUAL if plausible else 1
    return replace(scale, noise=min(max(noise, 1), _SURELY_UNSUPPORTED / THRESHOLDS[UNSUPPORTED]))


def _unrelatedness(pair: Match, scale: Scale) -> float:
    source, output, sentence = scale.unmatched(pair)
    return (pair.source.mean(source) + pair.output.mean(output) + sentence) / 3


def _runs(gains: np.ndarray) -> list[Run]:
    """The heaviest run, and the others that have at least half its weight."""
    gains, runs = gains.astype(float), list[Run]()
    while True:
        sums = np.concatenate([[0], gains.cumsum()])
        end = int((sums - np.minimum.accumulate(sums)).argmax())
        first = end - int(sums[end::-1].argmin())  # the last of equal starts, so not at a comma
        weight = float(sums[end] - sums[first])
        if weight <= 0 or (runs and weight < runs[0].weight / 2):
            return sorted(runs, key=lambda run: run.first)
        runs.append(Run(weight, first, end))
        gains[first:end] = -weight  # no later run can cross it
