"""From what a user searched for or selected, to a group of a run's own sentences."""

import json
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from hashlib import sha256
from pathlib import Path
from typing import Self

import numpy as np
from safetensors.numpy import load_file, save

from bitext import InputError
from bitext.wording import counted
from lems_analysis.evaluation import Evaluation, seen_among
from lems_analysis.rules import UNKNOWN, YES, Rule
from lems_analysis.selections import rests_on_scores
from lems_analysis.vectors import directions
from lems_analysis.view import SystemView
from lems_analysis.weak_slices import Finding
from lems_app.experiments.runs import Run
from lems_app.store import stage_id

LEAST_PAIRS, LEAST_HELD_OUT, LEAST_DEV = 30, 10, 5
_NEARLY_A_SLICE = 0.5  # the Jaccard index of their tested sentences


@dataclass(frozen=True, eq=False)
class Choice:
    """Sentences of a run, or of a new test set that it was tried on."""

    view: SystemView
    chosen: np.ndarray  # decided by sources and columns alone
    label: str
    query: str = ""  # that finds just these, if one does
    by_score: bool | None = None  # whether scores had a say; if unknown, they did if it is like a weak slice

    @classmethod
    def matching(cls, view: SystemView, query: str, planned: bool = False) -> Self:
        """`query` is a search, or the label of one of the view's slices, since a region has no search."""
        if not view.run:
            raise InputError(f"{view.evaluation.name} holds outputs, and no model that could get a filter.")
        for found in (*view.findings.slices, *view.findings.test_set):
            if found.label == query.strip():
                return cls(view, members_of(view, found), found.label, found.query or "", by_score=True)
        if rests_on_scores(view, query, chosen := view.matching(query)):
            raise InputError(
                "A filter's sentences must be chosen by their sources and columns, since a new sentence has "
                'no output, reference or score yet. Put words in quotation marks, such as "river".'
            )
        return cls(view, chosen, " ".join(query.split()), query, False if planned else None)

    @property
    def run(self) -> Run:
        return self.view.run

    @cached_property
    def members(self) -> np.ndarray:
        """A mask over the run's own sentences. Without a query, each goes by its nearest one in a new set."""
        if self._found is not None:
            return self._found
        if self.view.evaluation.trained.any():
            return self.chosen
        return self.chosen[_nearest_tested(self.view.evaluation, self.run.evaluation.vectors)]

    @property
    def optimistic(self) -> bool:
        """Whether it was picked by the scores of sentences that will also judge its filter."""
        view, test = self.view, self.run.dataset.test or self.run.dataset.dev
        shown = view.sentences["source"][self.chosen & view.evaluation.tested].tolist()
        if self.by_score is False or not seen_among(shown, test.sources).any():
            return False
        if self.by_score:
            return True
        rows, found = set(np.flatnonzero(self.chosen & view.evaluation.tested).tolist()), view.alone.findings
        return any(
            len(rows & set(each.rows)) >= _NEARLY_A_SLICE * len(rows | set(each.rows))
            for each in (*found.slices, *found.test_set)
        )

    def stored(self) -> str:
        """Its stage. A group that is too small or too large to have a filter is refused."""
        members, rule = self._members_and_rule()
        require_enough(members, self.run.evaluation)
        record = rule and rule.to_json()

        def write(out: Path, work: Path) -> None:
            (out / "group.safetensors").write_bytes(save({"members": members}))
            (out / "rule.json").write_text(json.dumps(record), "utf-8")

        digest = sha256(members.tobytes()).hexdigest()
        stage = stage_id("group", data=self.run.recipe.data, members=digest, rule=record)
        self.run.store.build(stage, write)
        return stage

    @cached_property
    def _found(self) -> np.ndarray | None:
        """What the query finds among the run's own sentences, if it applies to them."""
        if not self.query:
            return None
        if self.view.evaluation.trained.any():
            return self.chosen
        own = SystemView.of(self.run.analysis)
        with suppress(InputError):  # It may name a column that only the new set has.
            if not rests_on_scores(own, self.query, found := own.matching(self.query)):
                return found
        return None

    def _members_and_rule(self) -> tuple[np.ndarray, Rule | None]:
        members, evaluation = self.members, self.run.evaluation
        if self._found is None or not (rule := Rule.of(self.query, evaluation)):
            return members, None
        parts = []
        for split, pairs in self.run.dataset.splits.items():
            routed = evaluation.table[evaluation.table["split"] == split]
            routing = routed["filter"].to_numpy(), routed["confidence"].to_numpy()
            parts.append(rule.decide(pairs.sources, pairs.columns, *routing))
        truth = np.concatenate(parts)
        # A bare word also finds targets that hold it, which a rule cannot see.
        decided = np.where(truth == UNKNOWN, members, truth == YES)
        return (decided, rule) if (decided == members)[~evaluation.trained].all() else (members, None)


def load_choice(stage: Path) -> tuple[np.ndarray, Rule | None]:
    record = json.loads((stage / "rule.json").read_bytes())
    return load_file(stage / "group.safetensors")["members"], record and Rule.from_json(record)


def require_enough(members: np.ndarray, evaluation: Evaluation) -> None:
    for where, mask, remedy in [("in", members, "larger"), ("outside", ~members, "smaller")]:
        pairs, held_out = int(mask[evaluation.trained].sum()), int(mask[~evaluation.trained].sum())
        if pairs < LEAST_PAIRS or held_out < LEAST_HELD_OUT:
            raise InputError(
                f"There are {counted(pairs, 'training pair')} and {held_out:,} held-out ones {where} "
                f"this group. Training a filter and judging it need {LEAST_PAIRS} and {LEAST_HELD_OUT}. "
                f"Choose a {remedy} group."
            )
    if (dev := int(members[evaluation.table["split"] == "dev"].sum())) < LEAST_DEV:
        raise InputError(
            f"This group has {counted(dev, 'dev pair')}, and {LEAST_DEV} are needed to decide whether its "
            "filter is kept. Choose a larger group, or train the run with more dev pairs."
        )


def members_of(view: SystemView, found: Finding) -> np.ndarray:
    return view.matching(found.query) if found.query else members_near(view.evaluation, found.rows)


def members_near(evaluation: Evaluation, rows: Sequence[int]) -> np.ndarray:
    """A region that tested rows describe: those, and other sentences whose nearest is one of them."""
    members, others = np.isin(np.arange(len(evaluation)), rows), ~evaluation.tested
    members[others] = members[_nearest_tested(evaluation, evaluation.vectors[others])]
    return members


def _nearest_tested(evaluation: Evaluation, vectors: np.ndarray) -> np.ndarray:
    """For each vector, the row of the nearest tested sentence."""
    rows, centre = np.flatnonzero(evaluation.tested), evaluation.neighbourhood.centre
    tested = directions(evaluation.vectors[rows] - centre)
    parts = np.array_split(vectors, max(1, len(vectors) * len(rows) // 2**24))
    return rows[np.concatenate([(directions(part - centre) @ tested.T).argmax(axis=1) for part in parts])]
