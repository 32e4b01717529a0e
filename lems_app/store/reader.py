"""Reading a store: the user's stages and manifests, laid over the read-only demos that ship with the app."""

import json
import os
from contextlib import suppress
from difflib import get_close_matches
from pathlib import Path

from bitext import Corpus, Dataset, InputError
from bitext.home import lems_home
from lems_app.bundled import BUNDLED
from lems_app.store.manifest import KINDS, LONGEST_NAME, REPAIR, Manifest
from lems_app.store.stages import ID, contents, damage

MANIFEST = "manifest.json"


class StoreReader:
    """Nothing here writes, so a read-only home can be explored."""

    def __init__(
        self, root: Path | str | None = None, shipped: Path | str | None = BUNDLED / "artifacts"
    ) -> None:
        self.root = Path(root).absolute() if root else lems_home()
        self.shipped = Path(shipped).absolute() if shipped else None
        self._layers = [self.root, self.shipped] if self.shipped else [self.root]

    def has(self, stage: str) -> bool:
        """Whether the stage is here and intact."""
        return any(damage(folder) is None for folder in self._copies(stage))

    def path(self, stage: str) -> Path:
        fault = f"The stage {stage} is missing: its run may have been deleted."
        for folder in self._copies(stage):
            if (found := damage(folder)) is None:
                return folder
            fault = f"{folder} is damaged: {found}."
        raise InputError(f"{fault} {REPAIR}")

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
        if kind and kind != manifest.kind:
            raise InputError(
                f"{manifest.name} is a {KINDS[manifest.kind]}, and this needs a {KINDS[kind]}. "
                "`lems runs` lists them."
            )
        return manifest

    def folder(self, manifest: Manifest) -> Path:
        folders = (layer / "runs" / manifest.id for layer in self._layers)
        return next((folder for folder in folders if folder.exists()), self.root / "runs" / manifest.id)

    def is_shipped(self, run_id: str) -> bool:
        """A demo that is trained under another name is the user's own, until they delete it."""
        if not (self.shipped and (self.shipped / "runs" / run_id).exists()):
            return False
        seen = self.get(run_id)
        return seen is None or seen.name == _read(self.shipped / "runs" / run_id / MANIFEST).name

    def stages_of(self, manifest: Manifest) -> dict[str, Path]:
        """The folder of each stage that the manifest names, checked. A study may lack some weights."""
        named = sorted(set(manifest.stages.values()))
        return {stage: self.path(stage) for stage in named if manifest.kind != "study" or self._copies(stage)}

    def size(self, manifest: Manifest) -> int:
        """The bytes in its stages, some of which other runs may share."""
        folders = [folder for stage in set(manifest.stages.values()) for folder in self._copies(stage)[:1]]
        return sum(path.stat().st_size for folder in folders for path in contents(folder).values())

    def _copies(self, stage: str) -> list[Path]:
        return [folder for layer in self._layers if (folder := layer / "stages" / stage).exists()]

    def _read_all(self) -> tuple[list[Manifest], dict[str, str]]:
        manifests, faults = [], {}
        for path in (path for layer in self._layers for path in manifest_files(layer)):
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
        if os.path.isdir(run):  # noqa: PTH112 - Path.is_dir raises on an overlong name, and is true of ""
            return self._open_folder(run)
        run = run[:LONGEST_NAME]
        close = get_close_matches(run, [manifest.name for manifest in manifests], n=1)
        hint = f"Did you mean {close[0]}?" if close else "`lems runs` lists them."
        unread = "".join(
            f" It may be one that cannot be read: {fault}" for fault in list(faults.values())[:1]
        )
        raise InputError(f"There is no run called {run!r}. {hint}{unread}")

    def _open_folder(self, name: str) -> Manifest:
        """A run's folder in any store, or an unpacked export. Its stages become readable here."""
        folder = Path(name).resolve()
        paths = [folder / MANIFEST] if (folder / MANIFEST).exists() else manifest_files(folder)
        if len(paths) != 1:
            raise InputError(f"{name} holds {len(paths) or 'no'} runs. Give a folder that holds {MANIFEST}.")
        self._layers.append(paths[0].parent.parent.parent)
        return Manifest.parse(paths[0].read_bytes(), name)


def manifest_files(layer: Path) -> list[Path]:
    return sorted((layer / "runs").glob(f"[!.]*/{MANIFEST}"))


def _read(path: Path) -> Manifest:
    manifest = Manifest.parse(path.read_bytes(), path.parent)
    if manifest.id != path.parent.name:
        raise InputError(f"{path.parent} holds the run {manifest.id}. Give the folder that name.")
    return manifest
