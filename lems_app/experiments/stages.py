"""The stages of a LEMS run: what names each one, and which come before it."""

from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from fitting import Monitor
from lems_app.store import Store, stage_id
from lems_core import LEMSConfig
from lems_core.tailoring import tailor

if TYPE_CHECKING:
    from lems_core import LEMS

REVISION = 3  # raise it when the same settings would train a different model

PARENTS = {
    "backbone": (),
    "vectors": ("backbone",),
    "partition": ("backbone",),
    "filters": ("partition",),
    "scores": ("filters",),
    "recall": ("filters",),
}


@dataclass(frozen=True, kw_only=True)
class Recipe:
    """A stage's id holds only what decides its content, so variants and filter counts share all they can."""

    data: str
    config: LEMSConfig  # with no setting left open
    device: str

    @classmethod
    def of(cls, store: Store, data: str, config: LEMSConfig, device: str = "auto") -> Self:
        from fitting.devices import pick_device

        chosen = pick_device(device)
        return cls(data=data, config=tailor(config, store.dataset(data).train, chosen), device=str(chosen))

    def varied(self, **settings: Any) -> Self:
        return replace(self, config=replace(self.config, **settings))

    def to_json(self) -> dict[str, Any]:
        return asdict(self)

    @classmethod
    def from_json(cls, record: dict[str, Any]) -> Self:
        return cls(data=record["data"], config=LEMSConfig(**record["config"]), device=record["device"])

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
        if config.learns_router:
            settings |= config.settings_of("filters")
        return stage_id(
            "partition", backbone=self.backbone, clusters=config.clusters, shuffled=shuffled, **settings
        )

    @property
    def filters(self) -> str:
        settings = {} if self.config.variant == "enc-dec" else self.config.settings_of("filters")
        return stage_id("filters", partition=self.partition, **settings)

    @property
    def scores(self) -> str:
        """Outputs and scores on dev and test."""
        return stage_id("scores", filters=self.filters, **self.config.settings_of("decoding"))

    @property
    def recall(self) -> str:
        """Outputs and scores on a sample of the training sentences."""
        return stage_id("recall", scores=self.scores)

    @property
    def stages(self) -> dict[str, str]:
        untuned = {"untuned": self.untuned.backbone} if self.config.tunes_transform else {}
        return {"data": self.data} | untuned | {role: getattr(self, role) for role in PARENTS}

    def build(self, role: str, store: Store, monitor: Monitor) -> Path:
        """The stage's folder, after making it and its parents if need be."""
        stage = getattr(self, role)
        if store.has(stage):
            return store.path(stage)
        from lems_app.experiments.making import make_stage

        for parent in PARENTS[role]:
            self.build(parent, store, monitor)
        return store.build(
            stage, lambda out, work: make_stage(role, self, store, out, replace(monitor, checkpoints=work))
        )

    def model(self, store: Store) -> "LEMS":
        """The trained model, once the filters are built."""
        from lems_app.experiments.making import open_fitted
        from lems_core import LEMS

        return LEMS.of(
            open_fitted(self.stages, self.config, store, store.dataset(self.data).train, self.device)
        )
