"""Did a change make a system worse? Each system against a baseline, overall and in every slice."""

from dataclasses import dataclass, replace

import numpy as np

from lems_analysis.analysis import Analysis
from lems_analysis.comparison import ScorePair, compare
from lems_analysis.query import listing
from lems_analysis.statistics import mean_of
from lems_analysis.view import SystemView
from lems_analysis.weak_slices import LEAST_P, LEVELS, Finding


@dataclass(frozen=True, kw_only=True)
class Verdict:
    view: SystemView  # against the baseline
    overall: ScorePair
    slices: list[Finding]  # where it fell behind
    broken: list[int]  # rows that went from right to wrong; in prose, from an exact match to another wording
    fixed: list[int]

    @property
    def outcome(self) -> str:
        return self.overall.outcome

    @property
    def fallen(self) -> list[int]:
        """The rows with a worse score than the baseline's, from the largest fall."""
        change = self.view.measure.direction * self.view.values
        return [int(row) for row in np.argsort(change, kind="stable") if change[row] < 0]

    @property
    def regressed(self) -> bool:
        return self.overall.favours < 0 or bool(self.slices)


def verdicts(analysis: Analysis, baseline: str, measure: str | None = None) -> dict[str, Verdict]:
    """For every other system. With no true change, the chance that any has `regressed` is under 5%.

    Only one direction counts, which halves the 5% of the overall test and the 3.5% of the slices. Both are
    shared out among the systems.
    """
    systems = [system for system in analysis.evaluation.own_systems if system != baseline] or [baseline]
    return {
        system: _verdict(SystemView.of(analysis, system, baseline, measure), len(systems))
        for system in systems
    }


def _verdict(view: SystemView, comparisons: int) -> Verdict:
    evaluation, baseline = view.evaluation, str(view.against)
    overall = compare(evaluation, view.metric, baseline, view.system, comparisons=comparisons)
    assert overall is not None
    level = max(LEVELS.sum() / comparisons, LEAST_P)
    found = [each for each in view.findings.slices if each.p_value <= level]
    behind = [each for each in found if _is_behind(view, each)]
    # A gain in one slice can hide a loss in all the rest.
    if not behind and overall.favours >= 0:
        behind = [rest for rest in (_rest_of(view, each) for each in found[:1]) if _is_behind(view, rest)]
    if view.measure.right_or_wrong:
        change = view.measure.direction * view.values
    else:
        new, old = (view.analysis.table(name)["correct"].astype(float) for name in (view.system, baseline))
        change = np.where(evaluation.tested, new - old, 0)
    broken, fixed = (np.flatnonzero(rows).tolist() for rows in (change < 0, change > 0))
    return Verdict(view=view, overall=overall, slices=behind, broken=broken, fixed=fixed)


def _is_behind(view: SystemView, found: Finding) -> bool:
    """It does worse there than elsewhere, and worse than the baseline does there."""
    direction = view.measure.direction
    return direction * found.delta.value < 0 and all(direction * end < 0 for end in found.inside.interval)


def _rest_of(view: SystemView, found: Finding) -> Finding:
    rows = np.setdiff1d(np.flatnonzero(np.isfinite(view.values)), found.rows)
    units = view.evaluation.units
    return replace(
        found,
        label=f"all sentences but those where {found.label}",
        query=listing(rows.tolist()),
        rows=rows.tolist(),
        inside=mean_of(view.values[rows], None if units is None else units[rows]),
        outside=found.inside.value,
        delta=-found.delta,
    )
