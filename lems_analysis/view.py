"""One system of an evaluation, by one metric: what the Errors page, the map and the commands all show."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Self

import numpy as np
import pandas as pd

from bitext.outputs import Span
from bitext.splits import evenly
from fitting import Monitor, Progress
from lems_analysis.analysis import UNFLAGGED, Analysis
from lems_analysis.breakdown import Breakdown, breakdown_columns
from lems_analysis.comparison import ScorePair, compare, compare_without_typography
from lems_analysis.edits import Edit, common_edits
from lems_analysis.evaluation import USER_COLUMN, Evaluation
from lems_analysis.groups import Group, group_means
from lems_analysis.kinds import KINDS
from lems_analysis.metrics import Metric
from lems_analysis.query import matching
from lems_analysis.usage import Band, Phrase, Tokens, Usage, accuracy_by_frequency, usage
from lems_analysis.weak_slices import Findings

_MOST_PREPARED = 4  # with more systems, only those next to each other in the ranking are compared in advance


@dataclass(frozen=True)
class SystemView:
    """With `against`, its values, findings, groups and usage are those of the gap to that system."""

    analysis: Analysis
    system: str
    metric: Metric
    against: str | None = None

    @classmethod
    def of(
        cls,
        analysis: Analysis,
        system: str | None = None,
        against: str | None = None,
        measure: str | None = None,
    ) -> Self:
        """By default the best system, by the main metric."""
        metric = analysis.metric(measure)
        if system is None:
            ranked = [name for name in analysis.ranked(metric) if name != against] or analysis.ranked()
            system = next((name for name in ranked if analysis.has_scores(name, metric)), ranked[0])
        analysis.require(system, against, metric)
        return cls(analysis, system, metric, against)

    @property
    def against_best(self) -> Self:
        """Against the best other system that it can be compared with, unless it is against one already."""
        analysis = self.analysis
        others = analysis.ranked(self.metric)
        able = (name for name in others if not analysis.why_incomparable(self.system, name, self.metric))
        return replace(self, against=self.against or next(able, None))

    @property
    def alone(self) -> Self:
        return replace(self, against=None)

    @property
    def evaluation(self) -> Evaluation:
        return self.analysis.evaluation

    @property
    def id(self) -> str:
        """Views with one id show the same."""
        evaluation, metric = self.evaluation, self.metric
        return repr(
            [
                evaluation.id,
                evaluation.name,
                evaluation.split,
                self.system,
                self.against,
                metric.key,
                metric.direction,
            ]
        )

    @property
    def run(self) -> Any:
        return self.evaluation.run

    @property
    def measure(self) -> Metric:
        return self.analysis.measure(self.metric)

    @property
    def sentences(self) -> pd.DataFrame:
        return self.analysis.sentences(self.system)

    @property
    def values(self) -> np.ndarray:
        """Each tested sentence's score by `measure`, or NaN."""
        own = self.analysis.values(self.system, self.metric)
        return own - self.analysis.values(self.against, self.metric) if self.against else own

    @property
    def findings(self) -> Findings:
        return self.analysis.slices(self.system, self.against, self.metric)

    @property
    def scored(self) -> np.ndarray:
        """The sentences that have an output and a reference."""
        return self.sentences["correct"].notna().to_numpy()

    def matching(self, query: str) -> np.ndarray:
        """The sentences that fit a query, as `query.HELP` describes. A bad query is an InputError."""
        return matching(query, self.evaluation, self.sentences, partial(self.analysis.flagged, self.system))

    def spans(self, row: int) -> list[Span]:
        def by_row() -> dict[int, list[Span]]:
            found: dict[int, list[Span]] = {}
            for span in self.analysis.spans(self.system):
                found.setdefault(span.row, []).append(span)
            return found

        return self.analysis.keep(by_row, "spans", self.system).get(row, [])

    @property
    def categories(self) -> dict[tuple[str, str], list[Span]]:
        """Errors in raters' own terms, by origin and category. The commonest come first."""
        found: dict[tuple[str, str], list[Span]] = {}
        for span in self.evaluation.spans.get(self.system, ()):
            if span.category not in KINDS and self.evaluation.tested[span.row]:
                found.setdefault((span.origin, span.category), []).append(span)
        return dict(sorted(found.items(), key=lambda item: -len(item[1])))

    def edits(self, rows: Sequence[int] | None = None) -> list[Edit]:
        """The commonest, in the wrong outputs of those rows or of all. Prose has none."""
        if self.evaluation.scorer.prose:
            return []
        tested = np.flatnonzero(self.evaluation.tested)
        chosen = tested if rows is None else np.array(rows, int)
        wrong = chosen[~self.sentences["correct"].to_numpy(bool, na_value=True)[chosen]]
        texts = self.evaluation.texts(tested, self.evaluation.outputs(self.system, tested))
        found = common_edits(
            texts.outputs, texts.references, self.evaluation.task, np.searchsorted(tested, wrong)
        )
        return [replace(edit, rows=tuple(tested[list(edit.rows)].tolist())) for edit in found]

    def references(self, row: int) -> list[str]:
        sentences = self.evaluation.sentences
        return [text for name in self.evaluation.reference_columns if (text := sentences[name].iloc[row])]

    def gap(self, metric: Metric | None = None) -> ScorePair | None:
        """The corpus scores of `against`, as A, and of the system, as B."""
        metric, against = metric or self.metric, str(self.against)
        if self.analysis.why_incomparable(self.system, against, metric):
            return None
        work = partial(compare, self.evaluation, metric, against, self.system)
        return self.analysis.answer(work, "gap", self.system, against, metric)

    @property
    def gaps(self) -> list[ScorePair]:
        """By its own metric, then by each other one that both systems have."""
        others = [metric for key, metric in self.evaluation.metrics.items() if key != self.metric.key]
        return [*filter(None, map(self.gap, [self.metric, *others]))]

    @property
    def gap_without_typography(self) -> ScorePair | None:
        work = partial(
            compare_without_typography, self.evaluation, self.metric, str(self.against), self.system
        )
        return self.analysis.answer(work, "gap without typography", self.system, self.against, self.metric)

    @property
    def compared(self) -> np.ndarray:
        """The tested sentences that both systems have an output for."""
        return self.evaluation.tested & self.evaluation.decoded(self.against or self.system)

    @property
    def differing(self) -> np.ndarray:
        """The rows where the two systems' outputs differ."""
        ours, theirs = (self.analysis.table(str(name))["output"] for name in (self.system, self.against))
        return np.flatnonzero(self.compared & (ours != theirs).to_numpy())

    @property
    def groups(self) -> list[Group]:
        low, high = self.measure.bounds
        bounds = (low - high, high - low) if self.against else (low, high)

        def work() -> list[Group]:
            return group_means(self.evaluation, self.values, bounds, without=self.measure.name)

        return self.analysis.answer(work, "groups", self.system, self.against, self.measure.key)

    @property
    def breakdown_columns(self) -> list[str]:
        if not self.evaluation.scores(self.system):
            return []
        return breakdown_columns({name: self._cells(name) for name in self.evaluation.describing_columns})

    def breakdown(self, column: str) -> Breakdown:
        def score(among_tested: np.ndarray) -> dict[str, float]:
            chosen = self.evaluation.tested.copy()
            chosen[self.evaluation.tested] = among_tested
            return self.evaluation.scores(self.system, chosen)

        return Breakdown.of(column.removeprefix(USER_COLUMN), self._cells(column), score)

    def _cells(self, column: str) -> list[str]:
        return self.evaluation.table[column][self.evaluation.tested].astype("string").fillna("").tolist()

    @property
    def usage(self) -> Usage:
        """Against the references, or else against the other system's outputs."""
        evaluation = self.evaluation

        def work() -> Usage:
            units = np.arange(len(evaluation)) if evaluation.units is None else evaluation.units
            units = np.where(self.compared, units, -1)[evaluation.tested]
            return usage(self._tokens("output"), self._other_sides, units, evaluation.scorer.prose)

        return self.analysis.answer(work, "usage", self.system, self.against)

    def rows_of(self, phrase: Phrase) -> list[int]:
        """Where the system writes a phrase that it overuses more often, or one that it misses less often."""
        written, sides = self._tokens("output").count(phrase.text), self._other_sides
        expected = [np.where(side.lengths > 0, side.count(phrase.text), written) for side in sides]
        if phrase.in_outputs > phrase.in_references:
            differs = written > np.min(expected, axis=0)
        else:
            differs = written < np.max(expected, axis=0)
        return np.flatnonzero(self.evaluation.tested)[
            differs & self.compared[self.evaluation.tested]
        ].tolist()

    @property
    def frequencies(self) -> list[Band]:
        """Words are counted in the training targets, or else in the references."""
        evaluation = self.evaluation

        def work() -> list[Band]:
            if not evaluation.reference_columns:
                return []
            references = self._tokens(evaluation.reference_columns[0])
            trained = evaluation.sentences["reference"][evaluation.trained].tolist()
            corpus = Tokens(evenly(trained, 200_000)) if trained else references
            return accuracy_by_frequency(self._tokens("output"), references, corpus)

        return self.analysis.answer(work, "frequencies", self.system)

    @property
    def _other_sides(self) -> list[Tokens]:
        if self.against:
            return [replace(self, system=self.against)._tokens("output")]
        return [*map(self._tokens, self.evaluation.reference_columns)]

    def _tokens(self, column: str) -> Tokens:
        def work() -> Tokens:
            return Tokens(self.sentences[column][self.evaluation.tested].fillna("").tolist())

        return self.analysis.keep(work, "tokens", column, column == "output" and self.system)


def prepare(analysis: Analysis, monitor: Monitor) -> None:
    """Works out all that a page or a report opens on."""
    metric, systems = analysis.metric(), analysis.ranked()
    reach = len(systems) if len(systems) <= _MOST_PREPARED else 2
    views = [SystemView(analysis, system, metric) for system in systems]
    views += [
        SystemView(analysis, one, metric, other)
        for at, one in enumerate(systems)
        for other in systems[at + 1 : at + reach]
        if not analysis.why_incomparable(one, other, metric)
    ]
    for done, view in enumerate(views):
        monitor.report(Progress(task="Looking for errors and weak slices", done=done, total=len(views)))
        _ = view.findings, view.groups, view.usage, view.frequencies, view.against and view.gaps
    for each in [*analysis.evaluation.metrics.values(), analysis.metrics[UNFLAGGED]]:
        analysis.ranking(each)
