"""The user's stages and manifests, laid over the read-only demos that ship with the app."""

import json
import os
import shutil
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from difflib import get_close_matches
from itertools import count
from pathlib import Path

from filelock import FileLock

from bitext import Corpus, Dataset, InputError
from bitext.home import lems_home
from lems_app.bundled import BUNDLED
from lems_app.store.files import is_held, write_json
from lems_app.store.manifest import KINDS, LONGEST_NAME, REPAIR, Manifest, checked_name
from lems_app.store.stages import ID, damage, seal, stage_id

MANIFEST = "manifest.json"


class Store:
    """Reading writes nothing, and any number of processes may write at once."""

    def __init__(self, root: Path | str | None = None, shipped: Path | None = BUNDLED / "artifacts") -> None:
        self.root = Path(root).absolute() if root else lems_home()
        self.shipped = shipped
        self._layers = [self.root, shipped] if shipped else [self.root]

    def has(self, stage: str) -> bool:
        """Whether the stage is here and intact."""
        return any(damage(folder) is None for folder in self._copies(stage))

    def path(self, stage: str) -> Path:
        fault = None
        for folder in self._copies(stage):
            if (found := damage(folder)) is None:
                return folder
            fault = f"{folder} is damaged: {found}."
        raise InputError(
            f"{fault or f'The stage {stage} is missing: its run may have been deleted.'} {REPAIR}"
        )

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
        splits = {name: vars(corpus) for name, corpus in dataset.splits.items()}
        # As text, because the order of the columns matters and ids ignore the order of keys.
        text = json.dumps({"name": dataset.name, "facts": dataset.facts, "splits": splits})
        stage = stage_id("data", text=text)
        self.build(stage, lambda out, work: (out / "dataset.json").write_bytes(text.encode()))
        return stage

    def dataset(self, stage: str) -> Dataset:
        record = json.loads((self.path(stage) / "dataset.json").read_bytes())
        splits = {"train": Corpus()} | {name: Corpus(**fields) for name, fields in record["splits"].items()}
        return Dataset(name=record["name"], facts=record["facts"], **splits)

    def manifests(self, kind: str | None = None) -> list[Manifest]:
        """Every readable manifest of a kind, newest first."""
        by_id = {manifest.id: manifest for manifest in reversed(self._read_all()[0])}
        chosen = [manifest for manifest in by_id.values() if kind in (None, manifest.kind)]
        return sorted(chosen, key=lambda manifest: (manifest.created, manifest.id), reverse=True)

    def unreadable(self) -> dict[str, str]:
        """For each id whose manifest cannot be read, the reason."""
        return self._read_all()[1]

    def get(self, run_id: str) -> Manifest | None:
        """The readable manifest with exactly this id, if there is one."""
        for layer in self._layers if ID.fullmatch(run_id) else []:
            with suppress(FileNotFoundError, NotADirectoryError, InputError):
                return _read(layer / "runs" / run_id / MANIFEST)
        return None

    def find(self, run: str | Path, kind: str | None = None) -> Manifest:
        """The manifest with this id or name, or in this folder."""
        manifest = self.get(str(run)) or self._search(str(run))
        if kind not in (None, manifest.kind):
            raise InputError(
                f"{manifest.name} is a {KINDS[manifest.kind]}, and this needs a {KINDS[str(kind)]}. "
                "`lems runs` lists them."
            )
        return manifest

    def folder(self, manifest: Manifest) -> Path:
        return next(path for layer in self._layers if (path := layer / "runs" / manifest.id).exists())

    def is_shipped(self, run_id: str) -> bool:
        return bool(self.shipped and (self.shipped / "runs" / run_id).exists())

    def save(self, manifest: Manifest) -> Manifest:
        """Return what was stored: a taken name gets a number, and stages attached earlier stay."""
        with self.lock("manifests"):
            if earlier := self.get(manifest.id):
                manifest = replace(manifest, created=earlier.created, stages=earlier.stages | manifest.stages)
            taken = self._names_besides(manifest.id)
            name = checked_name(manifest.name[:LONGEST_NAME])
            numbered = (f"{name[: LONGEST_NAME - 6]}-{number}" for number in count(2))
            while name in taken:
                name = next(numbered)
            return self._write(replace(manifest, name=name))

    def attach(self, run_id: str, role: str, stage: str) -> Manifest:
        """Add a stage made later, such as a projection, so that it is exported and deleted with the run."""
        with self.lock("manifests"):
            manifest = self.find(run_id)
            if manifest.stages.get(role) == stage:
                return manifest
            return self._write(replace(manifest, stages=manifest.stages | {role: stage}))

    def rename(self, run: str, name: str) -> Manifest:
        name = checked_name(name)
        with self.lock("manifests"):
            manifest = self.find(self._own(run, "renamed"))
            if name in self._names_besides(manifest.id):
                raise InputError(f"Another run is already called {name}. Choose another name.")
            return self._write(replace(manifest, name=name))

    def copy_from(self, other: "Store", manifest: Manifest) -> Manifest:
        """Take a manifest and its stages from another store. A study may lack the weights that it names."""
        with self.in_use():
            for stage, folder in other.stages_of(manifest).items():
                self.build(stage, _copier(folder))
            return self.save(manifest)

    def stages_of(self, manifest: Manifest) -> dict[str, Path]:
        """The folder of each stage that the manifest names, checked. Only a study may lack some."""
        stages = sorted(set(manifest.stages.values()))
        return {
            stage: self.path(stage) for stage in stages if manifest.kind != "study" or self._copies(stage)
        }

    def delete(self, run: str) -> None:
        """Remove a run, and the stages that nothing else names."""
        with self.lock("manifests"):
            # Renaming in place takes no space, so a full disk can still be cleared.
            folder = self.root / "runs" / self._own(run, "deleted")
            folder.rename(folder.with_name(f".deleted-{uuid.uuid4().hex}"))
        self._sweep()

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

    def _sweep(self) -> None:
        with self.lock("manifests"):
            for lease in (self.root / "locks").glob("use-*.lock"):
                if is_held(lease):
                    return
                lease.unlink(missing_ok=True)
            for deleted in sorted((self.root / "runs").glob(".deleted-*")):
                # By their text, so that a damaged or newer manifest still protects its stages.
                kept = {word for path in _manifest_files(self.root) for word in _words(path)}
                for stage in _words(deleted / MANIFEST) - kept:
                    shutil.rmtree(self.root / "stages" / stage, ignore_errors=True)
                shutil.rmtree(deleted)

    def lock(self, name: str) -> FileLock:
        (self.root / "locks").mkdir(parents=True, exist_ok=True)
        return FileLock(self.root / "locks" / f"{name}.lock")

    def _copies(self, stage: str) -> list[Path]:
        return [folder for layer in self._layers if (folder := layer / "stages" / stage).exists()]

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

    def _read_all(self) -> tuple[list[Manifest], dict[str, str]]:
        manifests, faults = [], {}
        for path in (path for layer in self._layers for path in _manifest_files(layer)):
            try:
                manifests.append(_read(path))
            except InputError as error:
                faults[path.parent.name] = str(error)
            except FileNotFoundError:
                pass  # deleted since it was listed
        return manifests, faults

    def _search(self, run: str) -> Manifest:
        manifests, faults = self._read_all()
        if named := [manifest for manifest in manifests if manifest.name == run]:
            return named[0]
        if run in faults:
            raise InputError(faults[run])
        if manifest := self._open_folder(run):
            return manifest
        close = get_close_matches(run[:LONGEST_NAME], [manifest.name for manifest in manifests], n=1)
        hint = f"Did you mean {close[0]}?" if close else "`lems runs` lists them."
        unread = "".join(f" Also, {fault}" for fault in list(faults.values())[:1])
        raise InputError(f"There is no run called {run[:LONGEST_NAME]!r}. {hint}{unread}")

    def _open_folder(self, name: str) -> Manifest | None:
        """A run's folder in any store, or an unpacked export. Its stages become readable here."""
        if not name or not os.path.isdir(name):  # noqa: PTH112 - Path.is_dir raises on overlong names
            return None
        folder = Path(name).resolve()
        paths = [folder / MANIFEST] if (folder / MANIFEST).exists() else _manifest_files(folder)
        if len(paths) != 1:
            raise InputError(
                f"{name} holds {len(paths) or 'no'} runs. Give the folder that holds {MANIFEST}."
            )
        self._layers.append(paths[0].parent.parent.parent)
        return Manifest.parse(paths[0].read_bytes(), name)

    def _own(self, run: str, verb: str) -> str:
        run_id = run if run in self.unreadable() else self.find(run).id
        if self.is_shipped(run_id):
            raise InputError(f"{run} is a demo that comes with LEMS Explorer, and cannot be {verb}.")
        if not (self.root / "runs" / run_id).exists():
            raise InputError(f"{run} is not in {self.root}, and cannot be {verb} from here.")
        return run_id

    def _names_besides(self, run_id: str) -> set[str]:
        return {
            name for other in self._read_all()[0] if other.id != run_id for name in (other.name, other.id)
        }

    def _write(self, manifest: Manifest) -> Manifest:
        write_json(self.root / "runs" / manifest.id / MANIFEST, manifest.to_json())
        return manifest


def _manifest_files(layer: Path) -> list[Path]:
    return sorted((layer / "runs").glob(f"[!.]*/{MANIFEST}"))


def _read(path: Path) -> Manifest:
    manifest = Manifest.parse(path.read_bytes(), path.parent)
    if manifest.id != path.parent.name:
        raise InputError(f"{path.parent} holds the run {manifest.id}. Give the folder that name.")
    return manifest


def _words(path: Path) -> set[str]:
    return set(ID.findall(path.read_text("latin-1"))) if path.exists() else set()


def _copier(folder: Path) -> Callable[[Path, Path], object]:
    # copyfile leaves the permissions behind: an installed demo is read-only.
    return lambda out, work: shutil.copytree(folder, out, copy_function=shutil.copyfile, dirs_exist_ok=True)
