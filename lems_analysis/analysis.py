"""An evaluation with what has been found out about it. Each answer is worked out once, and can be stored."""

import json
from collections.abc import Callable, Hashable, Mapping
from dataclasses import replace
from functools import cached_property, partial
from typing import Any, Self, TypeVar

import numpy as np
import pandas as pd

from bitext import InputError
from bitext.outputs import Span
from bitext.wording import listed
from lems_analysis.candidates import Candidates
from lems_analysis.comparison import Rank, ScorePair, rank_systems
from lems_analysis.evaluation import USER_COLUMN, Evaluation
from lems_analysis.groups import Group
from lems_analysis.kinds import KINDS, flag_errors, kinds_for
from lems_analysis.metrics import Metric, Rating
from lems_analysis.statistics import Estimate, Mean
from lems_analysis.usage import Band, Phrase, Usage
from lems_analysis.weak_slices import Finding, Findings, find_slices
from lems_analysis.weaknesses import Evidence, sort_findings

T = TypeVar("T")
UNFLAGGED = "unflagged"
# The names under which answers are stored.
_RECORDS = {
    kind.__name__: kind
    for kind in (Band, Estimate, Finding, Findings, Group, Mean, Phrase, Rank, ScorePair, Span, Usage)
}


class Analysis:
    """Only tested sentences count. Without `regions`, slices are found with no need of vectors."""

    def __init__(
        self, evaluation: Evaluation, answers: Mapping[str, Any] | None = None, regions: bool = True
    ) -> None:
        self.evaluation, self.answers, self._regions = evaluation, dict(answers or {}), regions
        self._kept: dict[tuple, Any] = {}

    def on(self, split: str | None) -> "Analysis":
        evaluation = self.evaluation.on(split)
        return (
            self if evaluation is self.evaluation else self.keep(partial(Analysis, evaluation), "on", split)
        )

    def with_run(self, other: Evaluation, name: str) -> "Analysis":
        """With another run's outputs as the system `name`, to compare with."""
        if len(other.systems) > 1:
            raise InputError(f"{other.name} has several systems. Compare with a run that has one.")
        return Analysis(self.evaluation.with_run(other, name), self.answers)

    @cached_property
    def metrics(self) -> dict[str, Metric]:
        """All that can be asked for, by key. The first is the default."""
        unflagged = Rating(
            key=UNFLAGGED,
            name="Share with no flagged error",
            about="The share of outputs in which no kind of error is flagged.",
            right_or_wrong=True,
            overlap=False,
            values=self._unflagged,
        )
        ours = {key: metric for key, metric in self.evaluation.metrics.items() if not _is_shared(metric)}
        return ours | {UNFLAGGED: unflagged} | self.evaluation.metrics | self.evaluation.column_metrics

    def metric(self, key: str | None = None) -> Metric:
        """A minus before the name of given scores says that lower is better, and a plus that higher is."""
        if key is None:
            return next(iter(self.metrics.values()))
        sign = key[0] if key.startswith(("-", "+")) and key not in self.metrics else ""
        name = key.removeprefix(sign)
        spellings = [USER_COLUMN + name, name] if sign else [name, name.removeprefix(USER_COLUMN)]
        spellings += [each for each in self.metrics if each.casefold() == name.casefold()]
        found = next((self.metrics[each] for each in spellings if each in self.metrics), None)
        if found is None or (sign and not isinstance(found, Rating)):
            raise InputError(
                f"{self.evaluation.name} has no measure {key}. It has {listed([*self.metrics])}."
            )
        return (
            self.keep(partial(replace, found, lower_is_better=sign == "-"), "metric", key) if sign else found
        )

    def measure(self, metric: Metric) -> Metric:
        """What single sentences are scored by."""
        return self.metrics.get(metric.by_sentence, metric)

    def has_scores(self, system: str, metric: Metric) -> bool:
        return metric.key == UNFLAGGED or len(self.evaluation.counts(system, metric)[0]) > 0

    def ranking(self, metric: Metric) -> list[Rank]:
        """Best first. It is empty where the metric cannot tell systems apart."""
        if _is_shared(metric):
            return []
        return self.answer(partial(rank_systems, self.evaluation, metric), "ranking", metric)

    def ranked(self, metric: Metric | None = None) -> list[str]:
        """Every system, best first."""
        systems = self.evaluation.own_systems
        ranking = (metric and self.ranking(metric)) or self.ranking(self.metric()) if len(systems) > 1 else []
        return [*dict.fromkeys([*(rank.system for rank in ranking), *systems])]

    def why_incomparable(self, system: str, against: str, metric: Metric) -> str | None:
        evaluation = self.evaluation
        if system == against:
            return f"{system} cannot be compared with itself. Name another system."
        if not evaluation.decoded(against).any():
            return (
                f"{system} and {against} share no {evaluation.split} sentence with the same reference, so "
                "their scores cannot be compared. Score both on the same file."
            )
        if _is_shared(metric):
            return (
                f"There is one column {metric.name}, so it cannot tell two systems apart. "
                f"Give each its own, named {metric.name}:{system} and {metric.name}:{against}."
            )
        if not np.isfinite(self.values(system, metric) - self.values(against, metric)).any():
            return f"{system} and {against} have no scores by {metric.name} on the same sentences."
        return None

    def values(self, system: str, metric: Metric) -> np.ndarray:
        """Each tested sentence's own score, or NaN."""

        def work() -> np.ndarray:
            return np.where(
                self.evaluation.tested, self.evaluation.values(system, self.measure(metric)), np.nan
            )

        return self.keep(work, "values", system, metric.key)

    def slices(self, system: str, against: str | None = None, key: str | Metric | None = None) -> Findings:
        """Where the system is weak. With `against`, where the gap between the two is unlike the rest's."""
        measure = self.measure(key if isinstance(key, Metric) else self.metric(key))
        self.require(system, against, measure)
        if against is None:
            return self.answer(partial(self._weaknesses, system, measure), "slices", system, measure)
        if system > against:  # one search serves both orders
            return -self.slices(against, system, measure)

        def work() -> Findings:
            gaps = self.values(system, measure) - self.values(against, measure)
            return find_slices(self.candidates, gaps, paired=True)

        return self.answer(work, "slices", system, against, measure.key)

    def require(self, system: str, against: str | None, metric: Metric) -> None:
        for name in (system, against or system):
            if name not in self.evaluation.systems:
                known = listed(self.evaluation.own_systems)
                raise InputError(f"{self.evaluation.name} has no system {name}. It has {known}.")
        if not self.has_scores(system, metric):
            known = listed([key for key, each in self.metrics.items() if self.has_scores(system, each)])
            raise InputError(f"{system} has no measure {metric.key}. It has {known}.")
        if against and (reason := self.why_incomparable(system, against, metric)):
            raise InputError(reason)

    def spans(self, system: str) -> list[Span]:
        """Every error that a rule, a model or a rater marked, in any sentence that has an output."""
        evaluation = self.evaluation

        def flag() -> list[Span]:
            rows, frame = evaluation.systems[system].rows, self.sentences(system)
            sources, outputs, *references = (
                frame[column].iloc[rows].tolist()
                for column in ("source", "output", *evaluation.reference_columns)
            )
            gaps = [[text or None for text in texts] for texts in references]
            found = flag_errors(sources, outputs, gaps, evaluation.task, evaluation.scorer.executor)
            return [replace(span, row=int(rows[span.row])) for span in found]

        return [*self.answer(flag, "flags", system), *evaluation.spans.get(system, ())]

    def flagged(self, system: str) -> dict[str, np.ndarray]:
        """A mask for each kind of error that was looked for."""

        def work() -> dict[str, np.ndarray]:
            evaluation = self.evaluation
            spans = [span for span in self.spans(system) if span.category in KINDS]
            kinds = {
                *kinds_for(evaluation.task, evaluation.scorer.executor),
                *evaluation.encoder_kinds,
                *(span.category for span in spans),
            }
            masks = {kind: np.zeros(len(evaluation), bool) for kind in KINDS if kind in kinds}
            for span in spans:
                masks[span.category][span.row] = True
            return masks

        return self.keep(work, "flagged", system)

    def kinds(self, system: str) -> dict[str, list[int]]:
        """The tested rows with each kind of error."""
        tested = self.evaluation.tested
        return {kind: np.flatnonzero(mask & tested).tolist() for kind, mask in self.flagged(system).items()}

    def table(self, system: str) -> pd.DataFrame:
        """The evaluation's, with `output`, `correct`, `score` and given scores, where it has an output."""

        def work() -> pd.DataFrame:
            evaluation, outputs = self.evaluation, self.evaluation.systems[system]
            ours = evaluation.scorer.metrics
            right = evaluation.values(system, next(metric for metric in ours if metric.right_or_wrong))
            return evaluation.table.assign(
                output=pd.Series(outputs.texts, outputs.rows, dtype="str"),
                correct=pd.arrays.BooleanArray(right > 0, np.isnan(right)),
                score=evaluation.values(system, self.graded(ours[0])),
                **{
                    key: evaluation.values(system, metric)
                    for key, metric in evaluation.metrics.items()
                    if isinstance(metric, Rating)
                },
            )

        return self.keep(work, "table", system)

    def graded(self, metric: Metric) -> Metric:
        """What a sentence is shown with. Token accuracy tells how far off a wrong output is."""
        measure = self.measure(metric)
        ours = measure.right_or_wrong and not isinstance(measure, Rating)
        return self.metrics.get("token", measure) if ours else measure

    def sentences(self, system: str) -> pd.DataFrame:
        """`table` for people, as `Evaluation.sentences` is."""

        def work() -> pd.DataFrame:
            evaluation, table = self.evaluation, self.table(system)
            texts = {
                name: evaluation.sentences[name]
                for name in ("source", "reference", *evaluation.reference_columns)
            }
            return table.assign(**texts, output=evaluation.readable(table["output"]))

        return self.keep(work, "sentences", system)

    @cached_property
    def candidates(self) -> Candidates:
        return Candidates(self.evaluation, self._regions)

    def answer(self, work: Callable[[], T], *question: str | Metric | None) -> T:
        """The result of `work`, which is done once, and is stored with the analysis."""
        key = json.dumps(
            [[part.key, part.direction] if isinstance(part, Metric) else part for part in question]
        )
        if key not in self.answers:
            self.answers[key] = work()
        return self.answers[key]

    def keep(self, work: Callable[[], T], *question: Hashable) -> T:
        """As `answer`, for what stays in memory."""
        if question not in self._kept:
            self._kept[question] = work()
        return self._kept[question]

    def to_json(self) -> str:
        """The answers so far."""
        return json.dumps(self.answers, default=lambda record: {"": type(record).__name__, **vars(record)})

    @classmethod
    def from_json(cls, evaluation: Evaluation, text: str | bytes) -> Self:
        def record(fields: dict[str, Any]) -> Any:
            return _RECORDS[fields.pop("")](**fields) if "" in fields else fields

        return cls(evaluation, json.loads(text, object_hook=record))

    def _weaknesses(self, system: str, measure: Metric) -> Findings:
        evaluation, values = self.evaluation, self.values(system, measure)
        found = find_slices(
            self.candidates, values, lower_is_better=measure.lower_is_better, without=measure.key
        )
        if not (
            found.slices and measure.overlap and evaluation.scorer.prose and evaluation.reference_columns
        ):
            return found
        return sort_findings(found, Evidence(evaluation, system, self._unflagged(system) == 0))

    def _unflagged(self, system: str) -> np.ndarray:
        return 100.0 * ~np.logical_or.reduce([*self.flagged(system).values()])


def _is_shared(metric: Metric) -> bool:
    return isinstance(metric, Rating) and metric.shared
