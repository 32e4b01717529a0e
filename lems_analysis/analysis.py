"""All that can be said of an evaluation's systems. Each answer is worked out once, and can be stored."""

import json
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any, Self, TypeVar

import numpy as np
import pandas as pd

from bitext import InputError
from bitext.splits import evenly
from bitext.wording import listed
from fitting import Monitor, Progress
from lems_analysis.atlas import Atlas
from lems_analysis.candidates import LEAST, Candidates
from lems_analysis.comparison import Comparison, Standing, standings
from lems_analysis.evaluation import USER_COLUMN, Evaluation
from lems_analysis.measures import Measure, describing_columns, documents_of, measure_of, measures_of
from lems_analysis.old_kinds import references_in
from lems_analysis.query import comparing, containing, text_pattern
from lems_analysis.statistics import Mean, mean_of
from lems_analysis.usage import Band, Phrase, Tokens, Usage, accuracy_by_frequency, usage
from lems_analysis.weak_slices import Finding, Findings, find_slices

T = TypeVar("T")
_MOST_GROUPS = 12  # of one column
_MOST_PREPARED = 4  # with more systems, only those next to each other in the table are compared in advance


@dataclass(frozen=True, kw_only=True)
class Group:
    """One of the slices that anyone would look at, whether or not it stands out."""

    by: str
    label: str
    query: str
    sentences: int
    mean: Mean


# The names under which answers are stored.
_RECORDS = {kind.__name__: kind for kind in (Band, Finding, Findings, Group, Mean, Phrase, Standing, Usage)}


class Analysis:
    """Only held-out sentences count. `against` is another system, or one of `guests` from other runs."""

    def __init__(self, evaluation: Evaluation, answers: Mapping[str, Any] | None = None) -> None:
        self.evaluation, self.answers = evaluation, dict(answers or {})
        self.guests: dict[str, Atlas] = {}
        self._kept: dict[tuple, Any] = {}

    def atlas(self, system: str | None = None) -> Atlas:
        """The first system's, unless one is named."""
        systems = list(self.evaluation.systems)
        name = system or systems[0]
        if name in self.guests:
            return self.guests[name]
        if name not in systems:
            raise InputError(f"{self.evaluation.name} has no system {name}. It has {listed(systems)}.")
        return self._keep(partial(self._atlas, name), "atlas", name)

    def comparison(self, system: str, against: str, split: str | None = None) -> Comparison:
        """`system` is its B."""
        if system == against:
            raise InputError(f"{system} cannot be compared with itself. Name another system.")
        compare = partial(Comparison, self.atlas(against), self.atlas(system), split)
        return self._keep(compare, "comparison", system, against, split)

    def measure(self, system: str, against: str | None = None, key: str | None = None) -> Measure:
        """For each held-out row. With `against`, the system's value less the other's."""
        atlas = self.atlas(system)
        own = self._own(system, key)
        if against is None:
            return own
        if obstacle := self.obstacle(system, against, key):
            raise InputError(obstacle)
        pairs, other = self.comparison(system, against).pairs, self._own(against, own.key)
        values = np.full(len(atlas), np.nan)
        values[pairs["row_b"]] = own.values[pairs["row_b"]] - other.values[pairs["row_a"]]
        return replace(own, values=values)

    def obstacle(self, system: str, against: str, key: str | None) -> str | None:
        """Why two systems cannot be compared by a measure, if they cannot."""
        own = self._own(system, key)
        self.comparison(system, against)
        if not self.has_measure(against, own.key):
            return f"{against} has no scores by {own.name}, so choose another measure to compare them."
        if own.column and own.column == self._own(against, own.key).column and against not in self.guests:
            return (
                f"There is one column {own.name}, so it cannot tell two systems apart. "
                f"Give each its own, named {own.name}:{system} and {own.name}:{against}."
            )
        return None

    def measures(self, system: str) -> dict[str, str]:
        return self._keep(partial(measures_of, self.atlas(system)), "measures", system)

    def has_measure(self, system: str, key: str | None) -> bool:
        return key is None or any(
            each.removeprefix(USER_COLUMN) == key.removeprefix("-").removeprefix(USER_COLUMN)
            for each in self.measures(system)
        )

    def standings(self) -> list[Standing]:
        """Best first; empty without references."""
        return self._answer(
            lambda: standings(self.evaluation, self.atlas().held_out, self.documents), "table"
        )

    def slices(self, system: str, against: str | None = None, key: str | None = None) -> Findings:
        measure = self.measure(system, against, key)
        if against and self._key("slices", against, system, measure.key) in self.answers:
            return -self.slices(against, system, key)
        return self._answer(
            lambda: find_slices(
                self._candidates,
                measure.values,
                paired=against is not None,
                lower_is_better=measure.lower_is_better,
                without=measure.column,
            ),
            "slices",
            system,
            against,
            measure.key,
        )

    def groups(self, system: str, against: str | None = None, key: str | None = None) -> list[Group]:
        """The measure overall, by each column with few values, and by length."""
        measure = self.measure(system, against, key)
        known, documents = np.isfinite(measure.values), self.documents

        def mean(rows: np.ndarray) -> Mean:
            values = measure.values[rows]
            # A few sentences that are all right show no spread, though the next might be wrong.
            spread = 0.0 if np.ptp(values) else float(measure.values[known].var())
            found = mean_of(values, None if documents is None else documents[rows], spread)
            low, high = (-np.inf, np.inf) if measure.column else (-100 if against else 0, 100)
            return replace(found, interval=(max(found.interval[0], low), min(found.interval[1], high)))

        def work() -> list[Group]:
            return [
                Group(by=by, label=label, query=query, sentences=int(rows.sum()), mean=mean(rows))
                for by, label, query, mask in self._groups
                if (rows := mask & known).sum() >= (LEAST if by else 2) and USER_COLUMN + by != measure.column
            ]

        return self._answer(work, "groups", system, against, measure.key)

    def kinds(self, system: str) -> dict[str, list[int]]:
        """The rows with each kind of error."""
        atlas = self.atlas(system)
        return self._answer(
            lambda: {
                kind: np.flatnonzero(mask & atlas.held_out).tolist() for kind, mask in atlas.kinds.items()
            },
            "kinds",
            system,
        )

    def usage(self, system: str, against: str | None = None) -> Usage:
        """Against the references, or else against the other system's outputs."""

        def work() -> Usage:
            frame = self.atlas().sentences
            units = np.arange(len(frame)) if self.documents is None else self.documents.copy()
            # A repeat is no new evidence.
            units[frame["source"].where(self.atlas().held_out).duplicated()] = -1
            wanted = self._references
            if against is not None:
                pairs = self.comparison(system, against).pairs.set_index("row_b")["output_a"]
                units[~frame.index.isin(pairs.index)] = -1
                theirs = pairs.reindex(frame.index[self.atlas().held_out], fill_value="")
                wanted = [Tokens(theirs.tolist()) if against in self.guests else self._tokens(against)]
            if not wanted:
                return Usage(missed=[], overused=[])
            return usage(
                self._tokens(system), wanted, units[self.atlas().held_out], self.evaluation.metric == "bleu"
            )

        return self._answer(work, "usage", system, against)

    def rows_of(self, phrase: Phrase, system: str, against: str | None = None) -> list[int]:
        """Where the system alone has a phrase that it overuses, or alone lacks one that it misses."""

        def work() -> list[int]:
            atlas = self.atlas(system)
            if against is None:
                frame = atlas.sentences[atlas.held_out]
                rows, sides = frame.index, [frame["output"], *references_in(frame)]
            else:
                frame = self.comparison(system, against).pairs
                rows, sides = frame["row_b"], [frame["output_b"], frame["output_a"]]
            made, *wanted = (containing(side, text_pattern(phrase.text, whole=True)) for side in sides)
            differs = (
                made & ~np.all(wanted, axis=0)
                if phrase.made > phrase.wanted
                else ~made & np.any(wanted, axis=0)
            )
            return np.array(rows)[differs].tolist()

        return self._keep(work, "rows", phrase.text, system, against)

    def frequencies(self, system: str) -> list[Band]:
        """Words are counted in the training targets, or else in the references."""

        def work() -> list[Band]:
            if not self._references:
                return []
            trained = self.atlas().sentences["reference"][~self.atlas().held_out].tolist()
            counted = Tokens(evenly(trained, 200_000)) if trained else self._references[0]
            return accuracy_by_frequency(self._tokens(system), self._references[0], counted)

        return self._answer(work, "frequencies", system)

    def ranked(self) -> list[str]:
        return [each.system for each in self.standings()] or list(self.evaluation.systems)

    def prepare(self, monitor: Monitor) -> None:
        """Works out all that a page or a report opens on."""
        systems = self.ranked()
        reach = len(systems) if len(systems) <= _MOST_PREPARED else 2
        pairs = [(one, other) for at, one in enumerate(systems) for other in systems[at + 1 : at + reach]]
        views = [*((system, None) for system in systems), *pairs]
        for done, (system, against) in enumerate(views):
            monitor.report(Progress(task="Looking for errors and weak slices", done=done, total=len(views)))
            for answer in (self.slices, self.groups, self.usage):
                answer(system, against)
            if against:
                self.usage(against, system)
            self.kinds(system)
            self.frequencies(system)

    def to_json(self) -> str:
        """The answers so far."""
        return json.dumps(self.answers, default=lambda record: {"": type(record).__name__, **vars(record)})

    @classmethod
    def from_json(cls, evaluation: Evaluation, text: str | bytes) -> Self:
        def record(fields: dict[str, Any]) -> Any:
            return _RECORDS[fields.pop("")](**fields) if "" in fields else fields

        return cls(evaluation, json.loads(text, object_hook=record))

    def _own(self, system: str, key: str | None) -> Measure:
        def work() -> Measure:
            found = measure_of(self.atlas(system), key)
            return replace(found, values=np.where(self.atlas(system).held_out, found.values, np.nan))

        return self._keep(work, "measure", system, key)

    def _atlas(self, system: str) -> Atlas:
        atlas = Atlas(self.evaluation, system)
        if (kinds := self.answers.get(self._key("kinds", system))) and atlas.held_out.all():
            atlas.kinds = {kind: np.isin(np.arange(len(atlas)), rows) for kind, rows in kinds.items()}
        return atlas

    @cached_property
    def documents(self) -> np.ndarray | None:
        return documents_of(self.atlas())

    @cached_property
    def _candidates(self) -> Candidates:
        return Candidates(self.atlas())

    @cached_property
    def _references(self) -> list[Tokens]:
        atlas = self.atlas()
        return [Tokens(column.tolist()) for column in references_in(atlas.sentences[atlas.held_out])]

    def _tokens(self, system: str) -> Tokens:
        atlas = self.atlas(system)
        return self._keep(
            lambda: Tokens(atlas.sentences["output"][atlas.held_out].tolist()), "tokens", system
        )

    @cached_property
    def _groups(self) -> list[tuple[str, str, str, np.ndarray]]:
        atlas = self.atlas()
        frame, found = atlas.sentences, [("", "All sentences", "", atlas.held_out)]
        for column in [*describing_columns(atlas), *["filter"] * ("filter" in frame)]:
            codes, values = pd.factorize(frame[column].where(atlas.held_out).astype("string"), sort=True)
            for at, value in enumerate(values if 1 < len(values) <= _MOST_GROUPS else []):
                query = comparing(column, "=", value, atlas)
                found.append((column.removeprefix(USER_COLUMN), value or "empty", query, codes == at))
        lengths = atlas.words.lengths
        if atlas.held_out.any():
            tops = np.unique(np.quantile(lengths[atlas.held_out], [0.2, 0.4, 0.6, 0.8, 1], method="lower"))
            for low, high in zip([lengths[atlas.held_out].min(), *tops + 1], tops, strict=False):
                label = f"{low} to {high} words" if low < high else f"{high} word{'s' * int(high != 1)}"
                mask = (lengths >= low) & (lengths <= high)
                found += [("length", label, f"length>={low} length<={high}", mask)] * (len(tops) > 1)
        return found

    @staticmethod
    def _key(*parts: str | None) -> str:
        return json.dumps(parts)

    def _answer(self, work: Callable[[], T], *parts: str | None) -> T:
        if (key := self._key(*parts)) not in self.answers:
            self.answers[key] = work()
        return self.answers[key]

    def _keep(self, work: Callable[[], T], *parts: str | None) -> T:
        if parts not in self._kept:
            self._kept[parts] = work()
        return self._kept[parts]
