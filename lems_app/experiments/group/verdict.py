"""Whether a run is better for its added filter, and whether equal training without a group would do."""

from dataclasses import asdict, dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from bitext.wording import counted, series
from lems_analysis.comparison import ScorePair, compare, compare_without_typography
from lems_analysis.evaluation import BOTH, Evaluation
from lems_analysis.headlines import with_interval
from lems_analysis.metrics import Metric
from lems_analysis.scores import Outputs
from lems_analysis.statistics import Estimate
from lems_app.experiments.group.choice import LEAST_HELD_OUT
from lems_app.experiments.group.trial import Trial
from lems_app.experiments.results import Scored
from lems_app.experiments.runs import Run

_FEW = 50  # sentences to judge by
_BEFORE, _AFTER, _CONTROL = "before", "after", "control"


def judging_splits(start: Run, trial: Trial) -> list[str]:
    """Dev decides whether the filter is kept, so it judges only where test has too little of the group."""
    tested = (start.evaluation.table["split"].iloc[trial.inside] == "test").sum()
    return ["test"] if tested >= LEAST_HELD_OUT else list(start.dataset.held_out)


@dataclass(frozen=True, kw_only=True)
class Verdict:
    start: Run
    run: Run
    control: Scored
    trial: Trial
    label: str
    optimistic: bool

    def to_json(self) -> dict[str, Any]:
        """`change` is from the starting run. `inside` and `outside` set the run against its control."""
        change = {side: self._pair(_BEFORE, side) for side in self._sides}
        against = {side: self._pair(_CONTROL, side) for side in self._sides}
        trial = self.trial
        return {
            "label": self.label,
            "start": self.start.name,
            "kept": trial.kept,
            "optimistic": self._gain_is_optimistic,
            "metric": self._metric.key,
            "splits": list(self.control.splits),
            "change": {side: pair and _record(pair) for side, pair in change.items()},
            "without_typography": self._plain and _record(self._plain),
            "control": {side: pair and _record(pair) for side, pair in against.items()},
            "dev": {"sentences": len(trial.dev_outputs), "before": trial.before, "after": trial.after},
            "memory": trial.kept and trial.memory,
            "routed_by": "classifier" if trial.columns is None else "column" if trial.columns else "rule",
        } | {
            side: {
                "sentences": pair.sentences,
                "filters": pair.b,
                "single": pair.a,
                "gain": asdict(pair.gain),
            }
            for side, pair in against.items()
            if pair and side != "all"
        }

    @property
    def lines(self) -> list[str]:
        """The outcome, three lines of figures, and then how far they can be trusted."""
        if not self.trial.kept:
            inside = self._format(self._inside.a)
            return [
                f"No filter was added for {self.label}, because it did not help on dev.",
                self._dev_line,
                f"Every output is the same as in {self.start.name}. On the group's "
                f"{self._sentences(self._inside)}, {self._metric.name} stays at {inside}.",
                self._control_line,
                "More training pairs like these, or more epochs, may help.",
            ]
        return [
            self._headline,
            self._change_line("Inside the group", "inside") + self._typography,
            self._outside_line,
            self._change_line("Overall", "all"),
            self._control_line,
            self._dev_line,
            self._routing_line,
            *self._cautions,
        ]

    @cached_property
    def _evaluation(self) -> Evaluation:
        [split, *others] = self.control.splits
        own = self.run.evaluation.on(BOTH if others else split)
        rows, parts = np.flatnonzero(own.tested), self.control.splits.values()
        texts = [text for part in parts for text in part.texts]
        control = Outputs(rows=rows, texts=texts, statistics=own.scorer.statistics(own.texts(rows, texts)))
        own = replace(own, systems={_AFTER: own.systems[self.run.name], _CONTROL: control})
        return own.with_run(self.start.evaluation, _BEFORE)

    @property
    def _metric(self) -> Metric:
        return self._evaluation.metrics[self.run.metric]

    @cached_property
    def _sides(self) -> dict[str, np.ndarray]:
        tested = self._evaluation.tested
        inside = np.isin(np.arange(len(tested)), self.trial.inside)
        return {"inside": tested & inside, "outside": tested & ~inside, "all": tested}

    def _pair(self, other: str, side: str) -> ScorePair | None:
        """With the run as B. None if that side has no sentences."""
        pair = compare(self._evaluation, self._metric, other, _AFTER, self._sides[side])
        if pair and other == _BEFORE and (side == "outside" or not self.trial.kept):
            # These are the same outputs of the same filters, on any sentences, so nothing is uncertain.
            return replace(pair, gain=Estimate(value=0.0, interval=(0.0, 0.0), p_value=1.0), favours=0)
        return pair

    @cached_property
    def _inside(self) -> ScorePair:
        pair = self._pair(_BEFORE, "inside")
        assert pair
        return pair

    @cached_property
    def _plain(self) -> ScorePair | None:
        """The change inside the group, with typography made alike."""
        return compare_without_typography(
            self._evaluation, self._metric, _BEFORE, _AFTER, self._sides["inside"]
        )

    @property
    def _mostly_typography(self) -> bool:
        return bool(self._plain and self._inside.is_mostly_typography(self._plain))

    @property
    def _gain_is_optimistic(self) -> bool:
        return self.optimistic and self._inside.favours > 0

    @property
    def _headline(self) -> str:
        outcome = {1: "better than", 0: "not clearly better than", -1: "worse than"}[self._inside.favours]
        text = f"With filter {self.start.filters} for {self.label}, the run is {outcome} {self.start.name}"
        text += " in that group, and the same outside it."
        if self._mostly_typography:
            text += " Much of the change is only typography."
        if self._inside.favours < 0:
            text += f" Dev favoured the filter and test does not, so keep using {self.start.name}."
        return text

    def _change_line(self, where: str, side: str) -> str:
        pair, name = self._pair(_BEFORE, side), self._metric.name
        assert pair
        if self._same(_BEFORE, side):  # an interval of no width would pass for certainty
            return f"{where}, no output changed on {self._sentences(pair)}: {name} is {self._format(pair.b)}."
        return (
            f"{where}, {name} went from {self._format(pair.a)} to {self._format(pair.b)} on "
            f"{self._sentences(pair)}: {self._gain(pair)}."
        )

    @property
    def _typography(self) -> str:
        if not (self._plain and self._mostly_typography):
            return ""
        return f" With case, quotes, dashes and spacing made alike, it is {self._gain(self._plain)}."

    @property
    def _outside_line(self) -> str:
        text = "Outside the group, every sentence keeps its filter and its output"
        if not (pair := self._pair(_BEFORE, "outside")):
            return f"{text}."
        return f"{text}: {self._metric.name} stays at {self._format(pair.b)} on {self._sentences(pair)}."

    @property
    def _control_line(self) -> str:
        """It sets the run against the control, inside the group and then overall."""
        inside, overall = self._pair(_CONTROL, "inside"), self._pair(_CONTROL, "all")
        assert inside and overall
        text, name = "Equal training without a group", self._metric.name
        if self._same(_CONTROL, "inside"):
            text += " gives the same outputs inside the group."
        else:
            outcome = {1: "does less well", 0: "does about as well", -1: "does better"}[inside.favours]
            text += (
                f" {outcome} inside the group: {name} is {self._format(inside.a)} that way and "
                f"{self._format(inside.b)} in this run, a difference of {self._gain(inside)}."
            )
        if self._inside.favours > 0 and inside.favours <= 0:
            text += " So more training alone can explain the gain."
        if overall.favours < 0:
            text += f" Overall it does better, {self._format(overall.a)} against {self._format(overall.b)}, "
            text += "so consider training the whole model instead."
        return text

    @property
    def _dev_line(self) -> str:
        trial = self.trial
        memory = " and a memory of the group's pairs" if trial.memory else ""
        closer = (
            " Its outputs are closer to the references." if trial.kept and trial.after == trial.before else ""
        )
        return (
            f"On the group's {counted(len(trial.dev_outputs), 'dev sentence')}, which decide whether the "
            f"filter is kept, {self._metric.name} is {self._format(trial.after)} with the filter{memory}, "
            f"and was {self._format(trial.before)}.{closer}"
        )

    @property
    def _routing_line(self) -> str:
        columns, confusion = self.trial.columns, self.trial.confusion
        if not confusion:
            return "A new sentence goes to this filter exactly when it fits the search."
        (others, mistaken), (missed, found) = confusion
        classifier = (
            f"a classifier. Of training sentences that it had not seen, it found {found:,} of the group's "
            f"{found + missed:,}, and wrongly took {mistaken:,} of the other {others + mistaken:,}."
        )
        if columns:
            names = series((f"“{name}”" for name in columns), "and")
            return f"A new sentence goes by {names} where that is given, and otherwise by {classifier}"
        return f"The group is the sentences that are routed to this filter, by {classifier}"

    @property
    def _cautions(self) -> list[str]:
        inside, cautions = self._inside, []
        if self._gain_is_optimistic:
            cautions.append(
                "The gain is optimistic if the group was picked for its low scores on these sentences."
            )
        if "dev" in self.control.splits:
            cautions.append(
                f"Test has under {LEAST_HELD_OUT} of the group's sentences, so these figures include dev. "
                "That favours the filter, since dev chose it."
            )
        if inside.sentences < _FEW and not inside.favours:
            cautions.append(f"{counted(inside.sentences, 'sentence')} can show only a large gain.")
        unit = self._evaluation.unit_name
        return [*cautions, f"The 95% intervals, in brackets, cover the choice of {unit}s, with one seed."]

    def _same(self, other: str, side: str) -> bool:
        rows = np.flatnonzero(self._sides[side])
        return self._evaluation.outputs(other, rows) == self._evaluation.outputs(_AFTER, rows)

    def _format(self, score: float) -> str:
        return self._metric.format(score)

    def _gain(self, pair: ScorePair) -> str:
        return with_interval(self._metric, pair.gain) + ("" if pair.favours else ", a tie")

    def _sentences(self, pair: ScorePair) -> str:
        return counted(pair.sentences, f"{self._evaluation.split_name} sentence")


def _record(pair: ScorePair) -> dict[str, Any]:
    return {
        "sentences": pair.sentences,
        "before": pair.a,
        "after": pair.b,
        "delta": pair.gain.value,
        "interval": list(pair.gain.interval),
        "outcome": pair.outcome,
    }
