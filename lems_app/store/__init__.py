"""Content-addressed stages, and the runs and studies that name them."""

from lems_app.store.manifest import Manifest
from lems_app.store.stages import stage_id
from lems_app.store.store import Store

__all__ = ["Manifest", "Store", "stage_id"]
