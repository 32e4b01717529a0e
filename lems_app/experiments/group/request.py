"""The job that adds a filter to a run, and stores the result as a new run with its verdict."""

from collections.abc import Callable
from dataclasses import asdict, dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any, ClassVar, Self

from bitext import InputError
from fitting import Monitor
from lems_app.experiments.group.choice import Choice, load_choice
from lems_app.experiments.group.trial import Trial
from lems_app.experiments.group.verdict import Verdict, judging_splits
from lems_app.experiments.request import FlatRecord, name_for
from lems_app.experiments.results import Scored
from lems_app.experiments.runs import Run, run_details
from lems_app.store import Manifest, Store, stage_id
from lems_app.store.manifest import checked_name

REVISION = 1  # raise it when the same group would get another filter


@dataclass(frozen=True, kw_only=True)
class GroupRequest(FlatRecord):
    kind: ClassVar[str] = "run"
    start: dict[str, Any]  # the starting run's whole manifest, so that its stages outlast its deletion
    group: str  # a stage
    label: str
    optimistic: bool
    epochs: int | None
    name: str
    device: str

    @classmethod
    def of(cls, choice: Choice, name: str | None = None, epochs: int | None = None) -> Self:
        if epochs is not None and not 1 <= epochs <= 10_000:
            raise InputError(f"epochs must be from 1 to 10,000, not {epochs}.")
        run = choice.run
        request = cls(
            start=asdict(run.manifest),
            group=choice.stored(),
            label=choice.label,
            optimistic=choice.optimistic,
            epochs=epochs,
            name="",
            device=_available(run.recipe.device),
        )
        default = f"{run.name[:50]} with {choice.label[:40]}"
        return replace(request, name=checked_name(name_for(run.store, request.id, name, default)))

    @classmethod
    def from_json(cls, record: dict[str, Any]) -> Self:
        if "start" not in record:
            raise InputError(
                "An earlier version started this job, which would replace the run's filters. "
                "Ask for the group's filter again."
            )
        return cls(**record)

    @property
    def id(self) -> str:
        return stage_id("run", added=self._added)

    def title(self, store: Store) -> str:
        return self.name

    def finished(self, store: Store) -> bool:
        manifest = store.get(self.id)
        return bool(manifest and all(map(store.has, manifest.stages.values())))

    def run(self, store: Store, monitor: Monitor) -> Manifest:
        stored = store.get(self.id)
        if not (stored and self.finished(store)):
            manifest = self._trained(store, monitor)
            # The same sentences may be asked for in other words, which change nothing.
            return store.save(replace(manifest, details=stored.details) if stored else manifest)
        return stored if stored.name == self.name else store.save(replace(stored, name=self.name))

    @property
    def _added(self) -> str:
        """The stage that holds the trial, and the new model if the filter is kept."""
        settings = {"epochs": self.epochs, "device": self.device.partition(":")[0], "revision": REVISION}
        return stage_id("filters", start=self.start["id"], group=self.group, **settings)

    def _trained(self, store: Store, monitor: Monitor) -> Manifest:
        from lems_app.experiments.group.training import GroupTraining

        def build(stage: str, fill: Callable[[Path, Monitor], None], monitor: Monitor = monitor) -> Path:
            return store.build(stage, lambda out, work: fill(out, replace(monitor, checkpoints=work)))

        start = Run(store, Manifest(**self.start), self.device)
        training = GroupTraining(start, *load_choice(store.path(self.group)), self.epochs)
        trial = Trial.load(added := build(self._added, training.add_filter))
        recipe, details = start.recipe, start.manifest.details
        stages = {role: start.manifest.stages[role] for role in recipe.stages}
        if trial.kept:
            labels = (*recipe.added_groups, self.label)
            recipe = replace(recipe, added=self._added, added_groups=labels, scoring=start.current_scoring)
            for role in ("scores", "recall"):
                build(getattr(recipe, role), partial(training.score, role, added))
            stages, details = recipe.stages, run_details(recipe, store)
        splits, control = judging_splits(start, trial), stage_id("scores", control_of=self._added)
        folder = build(control, partial(training.control, trial, splits), monitor.about("Control"))
        stages |= {"chosen": self.group, "trial": self._added, "control": control}
        if (projection := start.manifest.stages.get("projection")) and store.has(projection):
            stages["projection"] = projection
        manifest = Manifest(id=self.id, kind=self.kind, name=self.name, stages=stages, details=details)
        verdict = Verdict(
            start=start,
            run=Run(store, manifest),
            control=Scored.load(folder),
            trial=trial,
            label=self.label,
            optimistic=self.optimistic,
        )
        found = {"group": verdict.to_json(), "findings": verdict.lines}
        return replace(manifest, details=details | found)


def _available(device: str) -> str:
    """An imported run may have been trained on a device that this machine lacks."""
    if device == "cpu":  # spares a page from importing torch
        return device
    from fitting.devices import pick_device, present_devices

    return device if device in present_devices() else str(pick_device())
