"""Content-addressed stages, and the runs and studies that name them."""

from lems_app.store.manifest import Manifest
from lems_app.store.stages import stage_id
from lems_app.store.store import Store, dataset_stage

__all__ = ["Manifest", "Store", "dataset_stage", "stage_id"]
