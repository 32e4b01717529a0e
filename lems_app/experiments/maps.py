"""UMAP as a stage, made by a job."""

from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar

import numpy as np
from safetensors.numpy import load_file, save

from bitext import InputError
from fitting import Monitor
from lems_analysis.projection import Projection, pca, umap_points
from lems_app.experiments.request import FlatRecord
from lems_app.experiments.results import Spaces
from lems_app.store import Manifest, Store, stage_id

REVISION = 1  # raise it when stored maps have to be made again


def stored_umap(folder: Path, vectors: np.ndarray, space: str = "after", dimensions: int = 2) -> Projection:
    points = load_file(folder / "umap.safetensors")[f"{space} {dimensions}"]
    return Projection(method="umap", points=points, vectors=vectors)


def best_projection(store: Store, vectors_stage: str) -> Projection:
    """In 2-D: UMAP if it has been made, and otherwise PCA."""
    vectors, stage = Spaces(store.path(vectors_stage))["after"], umap_stage(vectors_stage)
    return stored_umap(store.path(stage), vectors) if store.has(stage) else pca(vectors, 2)


def umap_stage(vectors_stage: str) -> str:
    return stage_id("projection", vectors=vectors_stage, revision=REVISION)


@dataclass(frozen=True)
class ProjectionRequest(FlatRecord):
    """UMAP of a vectors stage, before and after T, in 2-D and 3-D. It joins the run or study `owner`."""

    kind: ClassVar[str] = "projection"
    owner: str
    vectors: str

    @property
    def id(self) -> str:
        return umap_stage(self.vectors)

    def title(self, store: Store) -> str:
        return "UMAP of the latent space"

    @property
    def device(self) -> str:
        return "cpu (maps)"  # a queue of its own, or a map would wait for a whole study

    def finished(self, store: Store) -> bool:
        return store.has(self.id)

    def run(self, store: Store, monitor: Monitor) -> Manifest:
        def make(out: Path, work: Path) -> None:
            spaces = Spaces(store.path(self.vectors))
            maps = umap_points(spaces.get("before", spaces["after"]), spaces["after"], monitor)
            (out / "umap.safetensors").write_bytes(save(maps))

        store.build(self.id, make)
        with suppress(InputError):
            return store.attach(self.owner, "projection", self.id)
        # Its owner was deleted meanwhile. Other runs on that backbone still find the map by its id.
        return Manifest(id=self.id, kind=self.kind, name=self.title(store), stages={"projection": self.id})
