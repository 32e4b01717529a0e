"""Telling a weakness of the system from a property of the test set.

A sound output overlaps little with a free reference, as on short or informal sentences. So a slice with a low
overlap is called a weakness only if something else shows that its outputs are worse.
"""

from dataclasses import replace
from functools import cached_property

import numpy as np
import scipy

from bitext.wording import series
from lems_analysis.evaluation import Evaluation
from lems_analysis.metrics import METRICS, Texts
from lems_analysis.statistics import ALPHA, gap_between
from lems_analysis.weak_slices import Finding, Findings

_CHRF = METRICS["chrf"]
_SECOND_REFERENCE = "the second reference"
_STRICT = 0.002  # the level for evidence that decides alone: the slice was picked for its low scores
_SMALL_PART, _AS_MUCH = 1 / 3, 0.8  # of the system's gap, that a control shows
_SHORTER = 0.85  # of the length that the other outputs have, beside their references and their sources


def sort_findings(found: Findings, evidence: "Evidence") -> Findings:
    """`slices` keeps the system's weaknesses, and the others go to `test_set`. Each gets its reason."""
    weaknesses, test_set = list[Finding](), list[Finding]()
    for finding in found.slices:
        is_weakness, reason = evidence.weigh(finding)
        (weaknesses if is_weakness else test_set).append(replace(finding, reason=reason))
    return replace(found, slices=weaknesses, test_set=test_set)


class Evidence:
    """What is known of one system's tested outputs beside a slice's score. Overlap is measured by chrF."""

    def __init__(self, evaluation: Evaluation, system: str, flagged: np.ndarray) -> None:
        """`flagged` is a mask of the outputs with any kind of error."""
        self._evaluation, self._system, self._flagged = evaluation, system, flagged
        chrf = evaluation.values(system, _CHRF)
        self._rows = np.flatnonzero(evaluation.tested & np.isfinite(chrf))
        self._chrf = chrf[self._rows]

    def weigh(self, finding: Finding) -> tuple[bool, str]:
        """Whether it is a weakness, and why."""
        inside = np.isin(self._rows, finding.rows)
        if min(inside.sum(), (~inside).sum()) < 2:
            return False, "Too few of these have a reference to tell why."
        for decisive in (self._flags, self._own_gap, self._short_outputs, self._size):
            if reason := decisive(inside):
                return True, reason
        shared = [name for name, pair in self._controls.items() if _share(*pair, inside) >= _AS_MUCH]
        if _SECOND_REFERENCE in shared:
            controls = series(shared, "and")
            return False, f"The overlap with the first reference falls about as much for {controls}."
        # A reader counts errors, so a sentence is worse if more of its text is wrong, not a larger share.
        differing = (100 - self._chrf) * self._lengths["reference"]
        is_weakness = _is_higher(differing, inside, 2 * ALPHA)
        if not is_weakness:
            reason = (
                "These outputs do not have clearly more differing text, so the references may just be loose."
            )
        elif finding.is_of_long_sentences:
            reason = "Errors add up in long sentences, so readers tend to rate them lower for any system."
        else:
            times = differing[inside].mean() / max(differing[~inside].mean(), 1e-9)
            reason = f"These outputs have {times:.1f} times as much text that differs from the reference."
        return is_weakness, f"{reason} The gap is about as large for {shared[0]}." if shared else reason

    def _flags(self, inside: np.ndarray) -> str | None:
        flagged = self._flagged[self._rows]
        count, total = int(flagged[inside].sum()), int(flagged.sum())
        if not count or scipy.stats.hypergeom.sf(count - 1, len(inside), total, inside.sum()) > _STRICT / 2:
            return None
        here, there = flagged[inside].mean(), flagged[~inside].mean()
        return f"Errors are flagged in {here:.0%} of these, and in {there:.1%} of the rest."

    def _own_gap(self, inside: np.ndarray) -> str | None:
        """With the same references, other systems do better here, and have little of the gap.

        A second reference cannot show this: it may follow the first one's conventions, as no system does.
        """
        name = next((name for name in self._controls if name != _SECOND_REFERENCE), None)
        if name is None:
            return None
        own, others = self._controls[name]
        behind = (others - own)[inside].mean() > 0 and _is_higher(others - own, inside, _STRICT)
        return (
            f"The gap is much smaller for {name}."
            if behind and _share(own, others, inside) <= _SMALL_PART
            else None
        )

    def _short_outputs(self, inside: np.ndarray) -> str | None:
        ratios = [
            np.log((self._lengths["output"] + 1) / (self._lengths[side] + 1))
            for side in ("reference", "source")
        ]
        share = max(np.exp(np.median(each[inside]) - np.median(each[~inside])) for each in ratios)
        if share > _SHORTER or not all(_is_higher(-each, inside, _STRICT) for each in ratios):
            return None
        return f"These outputs are about {1 - share:.0%} shorter than their sources and references suggest."

    def _size(self, inside: np.ndarray) -> str | None:
        """Half the rest's overlap or twice their share of differing text, at the interval's near end."""
        rest, gap = self._chrf[~inside].mean(), -gap_between(self._chrf, inside, None).interval[1]
        return (
            "The gap is too large to come from loosely worded references."
            if gap > min(rest / 2, 100 - rest)
            else None
        )

    @cached_property
    def _controls(self) -> dict[str, tuple[np.ndarray, np.ndarray]]:
        """The system's chrF and each control's, against the same references. NaN where a control has none."""
        evaluation, controls = self._evaluation, {}
        others = [name for name in evaluation.own_systems if name != self._system]
        if others:
            theirs = np.mean([evaluation.values(name, _CHRF)[self._rows] for name in others], axis=0)
            controls["the other systems" if others[1:] else others[0]] = self._chrf, theirs
        texts = self._texts
        if len(texts.references) > 1:
            first, second = texts.references[:2]
            both = [one if other else None for one, other in zip(first, second, strict=True)]
            own, control = (
                evaluation.scorer.statistics(
                    Texts(texts.sources, [text or "" for text in outputs], [both]), [_CHRF]
                )["chrf"]
                for outputs in (texts.outputs, second)
            )
            controls[_SECOND_REFERENCE] = (
                _CHRF.score(own),
                np.where(control.any(axis=1), _CHRF.score(control), np.nan),
            )
        return controls

    @cached_property
    def _texts(self) -> Texts:
        return self._evaluation.texts(self._rows, self._evaluation.outputs(self._system, self._rows))

    @cached_property
    def _lengths(self) -> dict[str, np.ndarray]:
        """In characters, without spaces."""
        texts = self._texts
        references = [next(filter(None, each)) for each in zip(*texts.references, strict=True)]
        sides = {"source": texts.sources, "output": texts.outputs, "reference": references}
        return {
            side: np.array([len(text) - text.count(" ") for text in each], float)
            for side, each in sides.items()
        }


def _share(own: np.ndarray, control: np.ndarray, inside: np.ndarray) -> float:
    """How much of the system's gap the control has too. NaN if that cannot be told."""
    known = np.isfinite(control)
    if min((known & inside).sum(), (known & ~inside).sum()) < 2:
        return np.nan
    ours, theirs = (each[known & inside].mean() - each[known & ~inside].mean() for each in (own, control))
    return theirs / ours if ours < 0 else np.nan


def _is_higher(values: np.ndarray, inside: np.ndarray, level: float) -> bool:
    known = np.isfinite(values)
    return gap_between(values[known], inside[known], None, comparisons=ALPHA / level).interval[0] > 0
