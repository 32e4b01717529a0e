"""A filter for sentences that the user chose, judged against one decoder inside the group and outside it."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from hashlib import sha256
from operator import eq
from typing import Any, Self

import numpy as np

from bitext import InputError
from bitext.wording import counted
from fitting import Monitor
from lems_analysis.evaluation import Evaluation
from lems_analysis.metrics import METRICS
from lems_analysis.selections import rests_on_scores
from lems_analysis.statistics import difference, sentence_values
from lems_analysis.vectors import directions
from lems_analysis.view import SystemView
from lems_app.experiments.request import name_for
from lems_app.experiments.results import TYPING, Scored, load_group, save_group, scoring_of
from lems_app.experiments.runs import Run, RunRequest
from lems_app.experiments.study.verdict import quoted
from lems_app.store import Manifest, Store, stage_id
from lems_app.store.manifest import checked_name

LEAST_PAIRS, LEAST_HELD_OUT = 30, 10
_FEW = 50  # sentences to judge by
_COLUMN = "chosen group"


@dataclass(frozen=True, kw_only=True)
class GroupRequest(RunRequest):
    """It makes a run with two filters, on the backbone of the run in which the group was chosen."""

    label: str
    optimistic: bool  # the group was picked by looking at held-out scores
    untrained: str = ""  # the scores of a frozen run, whose model first gets an adapter for all the pairs

    @classmethod
    def of(
        cls,
        run: Run,
        members: np.ndarray,
        label: str,
        optimistic: bool,
        name: str | None = None,
        epochs: int | None = None,
    ) -> Self:
        """`members` is a mask over the run's sentences, which their sources and columns alone decide."""
        trained = len(run.dataset.train)
        for where, mask in [("in", members), ("outside", ~members)]:
            pairs, held_out = int(mask[:trained].sum()), int(mask[trained:].sum())
            if pairs < LEAST_PAIRS or held_out < LEAST_HELD_OUT:
                raise InputError(
                    f"There are {counted(pairs, 'training pair')} and {held_out:,} held-out ones {where} "
                    f"this group. Training a filter and judging it need {LEAST_PAIRS} and {LEAST_HELD_OUT}. "
                    f"Choose a {'larger' if where == 'in' else 'smaller'} group."
                )
        stage = stage_id("group", data=run.recipe.data, members=sha256(members.tobytes()).hexdigest())
        run.store.build(stage, lambda out, work: save_group(members, out))
        # A run of format 1 keeps its backbone, but not its way of scoring.
        scoring = tuple(way for way in scoring_of(run.dataset) if way != TYPING or way in run.recipe.scoring)
        recipe = run.recipe.varied(**run.config.to_train, filter_epochs=epochs or run.config.filter_epochs)
        variant = "lems" if recipe.config.has_transform else "mgmae"
        recipe = recipe.varied(variant=variant, filters=2, route_by=_COLUMN)
        recipe = replace(recipe, group=stage, scoring=scoring, runs_on=_substitute_for(recipe.device))
        stem = run.name.replace("-".join(run.config.traits), "-".join(recipe.config.traits))
        name = name_for(run.store, RunRequest(recipe).id, name, f"{stem[:50]} with {label[:40]}")
        untrained = "" if run.config.trains else run.manifest.stages["scores"]
        return cls(recipe, checked_name(name), label=label, optimistic=optimistic, untrained=untrained)

    @classmethod
    def matching(
        cls,
        run: Run,
        query: str,
        optimistic: bool,
        name: str | None = None,
        epochs: int | None = None,
    ) -> Self:
        view = SystemView.of(run.analysis)
        members = view.matching(query)
        if rests_on_scores(view, query, members):
            raise InputError(
                "A filter's sentences must be chosen by their sources and columns, since a new sentence has "
                'no output, reference or score yet. Put words in quotation marks, such as "river".'
            )
        return cls.of(run, members, query, optimistic, name, epochs)

    def finished(self, store: Store) -> bool:
        manifest = store.get(self.id)
        return bool(manifest and "group" in manifest.details and super().finished(store))

    def run(self, store: Store, monitor: Monitor) -> Manifest:
        if self.finished(store):  # The same sentences may be asked for in other words, which change nothing.
            stored = store.find(self.id)
            return store.rename(self.id, self.name) if self.name not in (None, stored.name) else stored
        single = replace(self.recipe.varied(filters=1, route_by=""), group="")
        theirs = Scored.load(single.build("scores", store, monitor))
        manifest = super().run(store, monitor)
        ours, members = Scored.load(store.path(self.recipe.scores)), load_group(store.path(self.recipe.group))
        # Dev decides how far filters go, so it judges them only where test has too little of the group.
        tested = len(ours.splits["test"].rows) if "test" in ours.splits else 0
        enough = tested and LEAST_HELD_OUT <= members[-tested:].sum() <= tested - LEAST_HELD_OUT
        splits = ["test"] if enough else list(ours.splits)
        before = (
            [Scored.load(store.path(self.untrained))] if self.untrained and store.has(self.untrained) else []
        )
        counts = [
            np.vstack([of.splits[split].statistics[ours.metric] for split in splits])
            for of in (ours, theirs, *before)
        ]
        inside = members[-len(counts[0]) :]
        found: dict[str, Any] = {"label": self.label, "optimistic": self.optimistic, "splits": splits}
        texts = ([text for split in splits for text in of.splits[split].texts] for of in (ours, theirs))
        same, lines = np.array([*map(eq, *texts)]), []
        for side, whose, rows in [("inside", "its", inside), ("outside", "the other", ~inside)]:
            values = [sentence_values(each[rows], METRICS[ours.metric].score) for each in counts]
            gain, (new, old, *_) = difference(values[0], values[1]), (float(each.mean()) for each in values)
            found[side] = {"sentences": int(rows.sum()), "filters": new, "single": old, "gain": asdict(gain)}
            sentences = f"{rows.sum():,} {' and '.join(splits)} sentences"
            outcome = _outcome(METRICS[ours.metric].name, sentences, bool(same[rows].all()), *values)
            lines.append(f"{side.capitalize()} the group, {whose} filter {outcome}")
        if inside.sum() < _FEW:
            lines.append(f"{inside.sum()} sentences are too few to show any but a large gain.")
        accuracy = manifest.details["latent"]["groups"]["accuracy"]
        lines.append(
            "The intervals cover the choice of sentences, with one seed. These went to their own group's "
            f"filter; a new sentence goes by a classifier, which is right {accuracy:.0f}% of the time."
        )
        if self.optimistic:
            lines.append(
                "Any gain is optimistic: the group was picked by its scores on these same sentences."
            )
        return store.save(replace(manifest, details=manifest.details | {"group": found, "findings": lines}))


def _outcome(
    metric: str,
    sentences: str,
    same: bool,
    new: np.ndarray,
    old: np.ndarray,
    frozen: np.ndarray | None = None,
) -> str:
    """From each model's value for each sentence."""
    gain = difference(new, old)
    if same:  # an interval of no width would pass for certainty
        text = f"writes the same as one decoder on all {sentences}: {metric} {new.mean():.1f}."
    else:
        verb = ("ties with", "beats", "scores below")[gain.sign]
        text = f"{verb} one decoder: {metric} {new.mean():.1f} against {old.mean():.1f} on {sentences}"
        text += f" ({quoted(gain)})."
    if frozen is None:
        return text
    gain = difference(new, frozen)
    reading = ("the change from that could be chance", "fine-tuning helped", "fine-tuning did harm")[
        gain.sign
    ]
    return f"{text} The frozen model scored {frozen.mean():.1f}: {reading} ({quoted(gain)})."


def _substitute_for(device: str) -> str:
    """An imported run may have been trained on a device that this machine lacks."""
    if device == "cpu":  # spares a page from importing torch
        return ""
    from fitting.devices import pick_device, present_devices

    return "" if device in present_devices() else str(pick_device())


def members_near(evaluation: Evaluation, rows: Sequence[int]) -> np.ndarray:
    """A region that tested rows describe: those, and other sentences whose nearest is one of them."""
    members, others = np.isin(np.arange(len(evaluation)), rows), ~evaluation.tested
    members[others] = members[_nearest_tested(evaluation, evaluation.vectors[others])]
    return members


def members_in_run(view: SystemView, chosen: np.ndarray, query: str = "") -> np.ndarray:
    """The run's own sentences that are like those chosen in a new test set of it.

    They are those that the query finds. Without one that applies, those whose nearest new sentence is chosen.
    """
    own = SystemView.of(view.run.analysis)
    with suppress(InputError):  # It may name a column that only the new set has.
        if query and not rests_on_scores(own, query, members := own.matching(query)):
            return members
    return chosen[_nearest_tested(view.evaluation, own.evaluation.vectors)]


def _nearest_tested(evaluation: Evaluation, vectors: np.ndarray) -> np.ndarray:
    """For each vector, the row of the nearest tested sentence."""
    rows, centre = np.flatnonzero(evaluation.tested), evaluation.neighbourhood.centre
    tested = directions(evaluation.vectors[rows] - centre)
    parts = np.array_split(vectors, max(1, len(vectors) * len(rows) // 2**24))
    return rows[np.concatenate([(directions(part - centre) @ tested.T).argmax(axis=1) for part in parts])]
