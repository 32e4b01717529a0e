"""The runs that app_latency.py times: Multi30k, and the same run with many times the points."""

import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
from safetensors.numpy import load_file, save_file

from fitting import Monitor
from lems_app.experiments.maps import ProjectionRequest, umap_stage
from lems_app.experiments.results import Clustering, save_vectors
from lems_app.experiments.runs import Run
from lems_app.store import Manifest, Store, stage_id

NAME = "latency"


def ordinary(store: Store, run: str | None) -> Manifest:
    """The named run, or else Multi30k's quick preset, which is trained once. Either gets its UMAP."""
    if run is None and NAME not in [manifest.name for manifest in store.manifests("run")]:
        train = ["train", "multi30k-en-fr", "--preset", "quick", "--name", NAME]
        subprocess.run([sys.executable, "-m", "lems_app.cli", *train], check=True, stdout=sys.stderr)
    manifest = store.find(run or NAME, "run")
    return ProjectionRequest(manifest.id, manifest.stages["vectors"]).run(store, Monitor())


def enlarged(source: Store, manifest: Manifest, store: Store, sentences: int) -> Manifest:
    """A copy whose training sentences repeat to this many, with noise on vectors and places."""
    store.copy_from(source, manifest)
    run, random = Run(store, manifest), np.random.default_rng(0)
    count = len(run.dataset.train)
    rows = np.r_[np.arange(sentences) % count, count : len(run.sentences)]

    def repeated(matrix: np.ndarray, noise: float) -> np.ndarray:
        spread = noise * matrix.std(dtype=np.float32)
        jitter = spread * random.standard_normal((len(rows), matrix.shape[1]), np.float32)
        return (matrix[rows] + jitter).astype(matrix.dtype)

    def vectors(out: Path, work: Path) -> None:
        spaces = run.evaluation.spaces
        save_vectors([(repeated(spaces["before"], 0.1), repeated(spaces["after"], 0.1))], out)

    def projection(out: Path, work: Path) -> None:
        [file] = store.path(manifest.stages["projection"]).glob("*.safetensors")
        save_file({name: repeated(points, 0.02) for name, points in load_file(file).items()}, out / file.name)

    def partition(out: Path, work: Path) -> None:
        folder = store.path(manifest.stages["partition"])
        for file in folder.glob("*.safetensors"):
            (out / file.name).write_bytes(file.read_bytes())
        found = Clustering.load(folder)
        replace(found, labels=found.labels[rows], confidence=found.confidence[rows]).save(out)

    stages = {role: stage_id(role, enlarged=manifest.id) for role in ("vectors", "partition")}
    stages["projection"] = umap_stage(stages["vectors"])
    for role, make in [("vectors", vectors), ("partition", partition), ("projection", projection)]:
        store.build(stages[role], make)
    train = run.dataset.train.take(rows[:sentences].tolist())
    stages["data"] = store.put_dataset(replace(run.dataset, train=train))
    run_id = stage_id("run", enlarged=manifest.id)
    return store.save(replace(manifest, id=run_id, name="enlarged", stages=manifest.stages | stages))
