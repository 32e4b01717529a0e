"""The stages of a LEMS run: what names each one, and which come before it."""

from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from bitext import Dataset
from fitting import Monitor
from lems_app.experiments.results import TYPING, scoring_of
from lems_app.store import Store, stage_id
from lems_core import LEMSConfig

if TYPE_CHECKING:
    import torch

    from lems_app.experiments.cache import CachedSteps

REVISION = 3  # raise it when the same settings would train a different model
ROLES = ("backbone", "vectors", "partition", "filters", "scores", "recall")


@dataclass(frozen=True, kw_only=True)
class Recipe:
    """A stage's id holds only what decides its content, so variants and filter counts share all they can."""

    data: str
    config: LEMSConfig  # resolved
    device: str
    scoring: tuple[str, ...] = ()  # the corrections since format 1 that apply to its data
    group: str = ""  # in format 2, a stage that marked the sentences of one of two filters
    # Where filters were added to a trained model: one stage with its partition, filters and memory.
    added: str = ""
    added_groups: tuple[str, ...] = ()  # their labels
    corrections: tuple[tuple[str, str], ...] = ()  # sources, each with the output that a user gave it

    @classmethod
    def of(cls, store: Store, data: str, config: LEMSConfig, device: str = "auto") -> Self:
        from fitting.devices import pick_device

        return cls.for_dataset(store.dataset(data), data, config, pick_device(device))

    @classmethod
    def for_dataset(cls, dataset: Dataset, data: str, config: LEMSConfig, device: "torch.device") -> Self:
        """Its stage `data` need not be stored yet, nor the device be on this machine."""
        from lems_core.backbone import resolve

        config = resolve(config, dataset.train, device, len(dataset.dev))
        return cls(data=data, config=config, device=str(device), scoring=scoring_of(dataset))

    def varied(self, **settings: Any) -> Self:
        return replace(self, config=replace(self.config, **settings))

    def to_json(self) -> dict[str, Any]:
        return {
            name: value
            for name, value in asdict(self).items()
            if value or name not in ("added", "added_groups", "corrections")
        }

    @classmethod
    def from_json(cls, record: dict[str, Any]) -> Self:
        nested: dict[str, Any] = {
            "config": LEMSConfig.from_record(record["config"]),
            "scoring": tuple(record.get("scoring", ())),
            "added_groups": tuple(record.get("added_groups", ())),
            "corrections": tuple(map(tuple, record.get("corrections", ()))),
        }
        # Format 2 also stored `runs_on`, where a group's filters were trained.
        return cls(**{name: value for name, value in record.items() if name != "runs_on"} | nested)

    @property
    def untuned(self) -> Self:
        return self.varied(tuning="none")

    @property
    def backbone(self) -> str:
        """Where T is tuned, this is the backbone after that, which is made from `untuned`'s."""
        if self.config.tunes_transform:
            settings = self.config.settings_of("tuning") | self.config.settings_of("partition")
            return stage_id("backbone", of=self.untuned.backbone, clusters=self.config.clusters, **settings)
        return stage_id(
            "backbone",
            data=self.data,
            device=self.device.partition(":")[0],
            revision=REVISION,
            transform=self.config.has_transform,
            **self.config.settings_of("backbone"),
            **({"width": self.config.width} if self.config.width > 1 else {}),
            **({TYPING: True} if TYPING in self.scoring else {}),
        )

    @property
    def vectors(self) -> str:
        """h and T(h) of every sentence, to be drawn."""
        return stage_id("vectors", backbone=self.backbone)

    @property
    def partition(self) -> str:
        config = self.config
        shuffled = config.variant == "random" and config.clusters > 1
        settings = config.settings_of("partition")
        if self.group:
            settings["group"] = self.group
        if config.learns_router:
            settings |= config.settings_of("filters")
        return self.added or stage_id(
            "partition", backbone=self.backbone, clusters=config.clusters, shuffled=shuffled, **settings
        )

    @property
    def filters(self) -> str:
        settings = {} if self.config.variant == "enc-dec" else self.config.settings_of("filters")
        return self.added or stage_id("filters", partition=self.partition, **settings)

    @property
    def memory(self) -> str:
        """Only where the config has one. It holds nothing if dev showed no gain."""
        return self.added or stage_id("memory", filters=self.filters, **self.config.settings_of("memory"))

    @property
    def outputs(self) -> str:
        """Runs and studies are named after this, so that corrected scores replace theirs."""
        settings = self.config.settings_of("decoding")
        if self.config.remembers:
            settings["memory"] = self.memory
        if self.corrections:
            settings["corrections"] = self.corrections
        return stage_id("scores", filters=self.filters, **settings)

    @property
    def scores(self) -> str:
        """Outputs and scores on dev and test."""
        return stage_id("scores", of=self.outputs, scoring=self.scoring) if self.scoring else self.outputs

    @property
    def recall(self) -> str:
        """Outputs and scores on a sample of the training sentences, under format 1's name for them."""
        return stage_id("recall", scores=self.scores)

    @property
    def stages(self) -> dict[str, str]:
        untuned = {"untuned": self.untuned.backbone} if self.config.tunes_transform else {}
        return (
            {"data": self.data}
            | untuned
            | ({"group": self.group} if self.group else {})
            | {role: getattr(self, role) for role in ROLES}
            | ({"memory": self.memory} if self.config.remembers or self.added else {})
        )

    def build(self, role: str, store: Store, monitor: Monitor) -> Path:
        """The stage's folder, after making it and those that it rests on if need be."""
        if not store.has(stage := getattr(self, role)):
            self.steps(store, monitor).build(role)
        return store.path(stage)

    def build_all(self, store: Store, monitor: Monitor) -> None:
        """Makes the stages that are missing, and opens the model once for all of them."""
        if missing := [
            role for role in (*ROLES, "memory") if role in self.stages and not store.has(getattr(self, role))
        ]:
            steps = self.steps(store, monitor)
            for role in missing:
                steps.build(role)

    def steps(self, store: Store, monitor: Monitor) -> "CachedSteps":
        from fitting.devices import pick_device
        from lems_app.experiments.cache import CachedSteps

        data, device = store.dataset(self.data), pick_device(self.device)
        assert not (self.group or self.added), "A group's filter is made by its own request."
        return CachedSteps(
            self.config,
            data.train,
            data.dev,
            data.facts,
            device,
            monitor,
            store,
            self.stages,
            data,
            self.corrections,
        )
