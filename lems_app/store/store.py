"""Writing to a store, from any number of processes at once."""

import json
import shutil
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path

from filelock import FileLock

from bitext import Dataset, InputError
from lems_app.store.files import is_held, write_json
from lems_app.store.manifest import LONGEST_NAME, Manifest, checked_name, free_name
from lems_app.store.reader import MANIFEST, StoreReader, manifest_files
from lems_app.store.stages import ID, contents, seal, stage_id


class Store(StoreReader):
    def build(self, stage: str, make: Callable[[Path, Path], object]) -> Path:
        """The stage's folder. If there is none, one process calls `make(out, work)` and the others wait.

        `out` is empty and becomes the stage. `work` outlives a kill, and so can hold checkpoints.
        """
        if not self.has(stage):
            with self.lock(stage):
                if not self.has(stage):
                    self._make(stage, make)
        return self.path(stage)

    def put_dataset(self, dataset: Dataset) -> str:
        stage = dataset_stage(dataset)
        self.build(
            stage, lambda out, work: (out / "dataset.json").write_text(_dataset_text(dataset), "ascii")
        )
        return stage

    def save(self, manifest: Manifest) -> Manifest:
        """Return what was stored: a taken name gets a number, and stages attached earlier stay."""
        with self.lock("manifests"):
            if earlier := self.get(manifest.id):
                manifest = replace(manifest, created=earlier.created, stages=earlier.stages | manifest.stages)
            name = checked_name(manifest.name[:LONGEST_NAME])
            return self._write(replace(manifest, name=free_name(name, self.names_besides(manifest.id))))

    def attach(self, run_id: str, role: str, stage: str) -> Manifest:
        """Add a stage made later, such as a projection, so that it is exported and deleted with the run."""
        with self.lock("manifests"):
            manifest = self.find(run_id)
            return self._write(replace(manifest, stages=manifest.stages | {role: stage}))

    def rename(self, run: str, name: str) -> Manifest:
        name = checked_name(name)
        with self.lock("manifests"):
            manifest = self.find(self._own(run, "renamed"))
            if name in self.names_besides(manifest.id):
                raise InputError(f"Another run is already called {name}. Choose another name.")
            return self._write(replace(manifest, name=name))

    def copy_from(self, other: StoreReader, manifest: Manifest) -> Manifest:
        """Take a manifest and its stages from another store."""
        with self.in_use():
            for stage, folder in other.stages_of(manifest).items():
                self.build(stage, partial(_copy, folder))
            return self.save(manifest)

    def delete(self, run: str) -> None:
        """Remove a run, and the stages that nothing else names."""
        with self.lock("manifests"):
            # Renaming in place takes no space, so a full disk can still be cleared.
            folder = self.root / "runs" / self._own(run, "deleted")
            folder.rename(folder.with_name(f".deleted-{uuid.uuid4().hex}"))
        self._sweep()

    def clean(self) -> int:
        """Remove checkpoints, and stages that no run names. Return the bytes freed."""
        with self.lock("manifests"):
            if self._leased():
                raise InputError("A job is at work, and may need those files. Wait for it, or cancel it.")
            named = self._named_stages()
            loose = [folder for folder in (self.root / "stages").glob("*") if folder.name not in named]
            folders = [folder for folder in [*loose, *(self.root / "work").glob("*")] if folder.is_dir()]
            freed = sum(path.stat().st_size for folder in folders for path in contents(folder).values())
            for folder in folders:
                shutil.rmtree(folder)
        return freed

    @contextmanager
    def in_use(self) -> Iterator[None]:
        """Keep deleted runs' stages until the block ends: work under way may rest on them."""
        lease = self.lock(f"use-{uuid.uuid4().hex}")
        with self.lock("manifests"):
            lease.acquire()
        try:
            yield
        finally:
            lease.release()
            self._sweep()

    def lock(self, name: str) -> FileLock:
        (self.root / "locks").mkdir(parents=True, exist_ok=True)
        return FileLock(self.root / "locks" / f"{name}.lock")

    def _leased(self) -> bool:
        for lease in (self.root / "locks").glob("use-*.lock"):
            if is_held(lease):
                return True
            lease.unlink(missing_ok=True)
        return False

    def _named_stages(self) -> set[str]:
        """By their text, so that an unreadable manifest keeps its stages, and a waiting job its data."""
        paths = [*manifest_files(self.root), *self.root.glob("jobs/*/request.json")]
        return {word for path in paths for word in _words(path)}

    def _sweep(self) -> None:
        with self.lock("manifests"):
            if self._leased():
                return
            for deleted in list((self.root / "runs").glob(".deleted-*")):
                for stage in _words(deleted / MANIFEST) - self._named_stages():
                    shutil.rmtree(self.root / "stages" / stage, ignore_errors=True)
                shutil.rmtree(deleted)

    def _make(self, stage: str, make: Callable[[Path, Path], object]) -> None:
        scratch, folder = self.root / "work" / stage, self.root / "stages" / stage
        out, work = scratch / "out", scratch / "work"
        shutil.rmtree(out, ignore_errors=True)
        for needed in (out, work, folder.parent):
            needed.mkdir(parents=True, exist_ok=True)
        try:
            make(out, work)
            seal(out)
            shutil.rmtree(folder, ignore_errors=True)  # a damaged copy
            out.rename(folder)
        finally:
            shutil.rmtree(out, ignore_errors=True)
        shutil.rmtree(scratch)

    def _own(self, run: str, verb: str) -> str:
        run_id = run if run in self.unreadable() else self.find(run).id
        if self.is_shipped(run_id):
            raise InputError(f"{run} is a demo that comes with LEMS Explorer, and cannot be {verb}.")
        if not (self.root / "runs" / run_id).exists():
            raise InputError(f"{run} is not in {self.root}, and cannot be {verb} from here.")
        return run_id

    def names_besides(self, run_id: str) -> set[str]:
        others = [other for other in self._read_all()[0] if other.id != run_id]
        return {name for other in others for name in (other.name, other.id)}

    def _write(self, manifest: Manifest) -> Manifest:
        if manifest != self.get(manifest.id):
            write_json(self.root / "runs" / manifest.id / MANIFEST, manifest.to_json())
        return manifest


def dataset_stage(dataset: Dataset) -> str:
    """The id that `put_dataset` would give, without writing anything."""
    return stage_id("data", text=_dataset_text(dataset))


def _dataset_text(dataset: Dataset) -> str:
    # Hashed as text, because the order of the columns matters and ids ignore the order of keys.
    splits = {name: vars(corpus) for name, corpus in dataset.splits.items()}
    return json.dumps({"name": dataset.name, "facts": dataset.facts, "splits": splits})


def _words(path: Path) -> set[str]:
    try:
        return set(ID.findall(path.read_text("latin-1")))
    except FileNotFoundError:
        return set()


def _copy(folder: Path, out: Path, work: Path) -> None:
    # The bytes alone: an installed demo's permissions are read-only.
    for name, path in contents(folder).items():
        (out / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(path, out / name)
