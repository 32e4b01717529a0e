"""A run as one file: a zip laid out like a store that holds only that run."""

import json
import re
import shutil
import zlib
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import IO
from zipfile import ZIP_DEFLATED, ZIP_STORED, BadZipFile, ZipFile, ZipInfo

from bitext import InputError
from bitext.files import replacing
from lems_app.store.manifest import Manifest
from lems_app.store.reader import MANIFEST, StoreReader
from lems_app.store.stages import ID, contents, damage
from lems_app.store.store import Store

SUFFIX = ".lems"
# Lists the stages that were packed, since a study need not have all that it names.
INDEX = "lems-explorer.json"
MOST_FILES = 50_000
LARGEST_RECORD = 64 << 20
# Exports are not compressed. This leaves room for one that was unpacked and zipped again.
MOST_GROWTH = 20

_PART = r"[\w-][\w .=+-]{0,99}(?<![. ])"
_MANIFEST = re.compile(rf"runs/{ID.pattern}/{re.escape(MANIFEST)}")
_STAGE_FILE = re.compile(rf"stages/{ID.pattern}(/{_PART}){{1,6}}", re.ASCII)
_ENCRYPTED = 0x1
_AGAIN = "Nothing was imported. Export the run again, or copy the file again."


def write_archive(store: StoreReader, manifest: Manifest, file: Path | IO[bytes]) -> None:
    stages = store.stages_of(manifest)
    with ZipFile(file, "w", strict_timestamps=False) as archive:
        archive.writestr(INDEX, json.dumps({"stages": list(stages)}))
        archive.writestr(f"runs/{manifest.id}/{MANIFEST}", json.dumps(manifest.to_json(), indent=1))
        for stage, folder in stages.items():
            for name, path in contents(folder).items():
                if _STAGE_FILE.fullmatch(entry := f"stages/{stage}/{name}"):  # not a file manager's litter
                    archive.write(path, entry)


def export_run(store: StoreReader, manifest: Manifest, path: Path) -> None:
    """Write the file whole or not at all, and over nothing but an earlier export."""
    if not path.parent.is_dir():
        raise InputError(f"There is no folder {path.parent}. Make it, or choose another place.")
    if path.is_dir():
        raise InputError(f"{path} is a folder. Name the file too, such as {path / ('run' + SUFFIX)}.")
    if path.exists() and not (path.is_file() and _may_overwrite(path)):
        raise InputError(f"{path} exists, and is not an exported run. Choose another name.")
    with replacing(path) as draft:
        write_archive(store, manifest, draft)


def import_run(store: Store, file: IO[bytes], name: str) -> Manifest:
    """Check everything, then add the run. Importing one that is already here mends it, and keeps its name."""
    size = file.seek(0, 2)
    try:
        with ZipFile(file) as archive:
            entries = _listed_entries(archive, name, size)
            # The manifest first: a later format may hold other paths, and should be told apart from damage.
            manifest, stages = _read_records(archive, entries, name)
            _check_paths(entries, name)
            with store.in_use():
                (store.root / "work").mkdir(exist_ok=True)
                with TemporaryDirectory(dir=store.root / "work", prefix="import-") as scratch:
                    unpacked = _unpack(archive, entries, stages, Path(scratch), name)
                    if known := store.get(manifest.id):
                        manifest = replace(manifest, name=known.name)
                    return store.copy_from(unpacked, manifest)
    except (BadZipFile, zlib.error, EOFError, NotImplementedError, UnicodeDecodeError) as error:
        raise InputError(f"{name} is damaged, or is not an exported run. {_AGAIN}") from error


def _may_overwrite(path: Path) -> bool:
    try:
        with ZipFile(path) as archive:
            return INDEX in archive.namelist()
    except BadZipFile:
        # An export that was cut short still opens with a zip header of 30 bytes, and the index's name.
        with path.open("rb") as file:
            start = file.read(30 + len(INDEX))
        return b"PK\3\4".startswith(start[:4]) and INDEX.encode().startswith(start[30:])


def _listed_entries(archive: ZipFile, name: str, size: int) -> dict[str, ZipInfo]:
    entries = {entry.filename: entry for entry in archive.infolist() if not entry.filename.endswith("/")}
    if INDEX not in entries:
        raise InputError(f"{name} is not a run exported from LEMS Explorer. `lems export` makes one.")
    # zipfile stops at each entry's declared size, so the sum is a true bound.
    if len(entries) > MOST_FILES or sum(entry.file_size for entry in entries.values()) > MOST_GROWTH * size:
        raise InputError(f"{name} would unpack to far more than its size, as no export does. {_AGAIN}")
    for entry in entries.values():
        plain = entry.compress_type in (ZIP_STORED, ZIP_DEFLATED) and not entry.flag_bits & _ENCRYPTED
        if not plain or not 0 <= entry.header_offset < size:
            raise BadZipFile(entry.filename)
    return entries


def _check_paths(entries: dict[str, ZipInfo], name: str) -> None:
    for path in entries:
        expected = path == INDEX or _MANIFEST.fullmatch(path) or _STAGE_FILE.fullmatch(path)
        if not expected or any(parent.as_posix() in entries for parent in Path(path).parents):
            raise InputError(f"{name} holds {path[:80]!r}, which has no place in a run. {_AGAIN}")


def _read_records(archive: ZipFile, entries: dict[str, ZipInfo], name: str) -> tuple[Manifest, set[str]]:
    manifests = [path for path in entries if _MANIFEST.fullmatch(path)]
    if len(manifests) != 1 or max(entries[path].file_size for path in (INDEX, *manifests)) > LARGEST_RECORD:
        raise BadZipFile(MANIFEST)
    manifest = Manifest.parse(archive.read(manifests[0]), name)
    try:
        packed = set(json.loads(archive.read(INDEX))["stages"])
    except (ValueError, KeyError, TypeError, RecursionError) as error:
        raise BadZipFile(INDEX) from error
    named = set(manifest.stages.values())
    return manifest, named & packed if manifest.kind == "study" else named


def _unpack(
    archive: ZipFile, entries: dict[str, ZipInfo], stages: set[str], scratch: Path, name: str
) -> StoreReader:
    for path, entry in entries.items():
        if path.startswith("stages/") and path.split("/")[1] in stages:
            (scratch / path).parent.mkdir(parents=True, exist_ok=True)
            with archive.open(entry) as packed, (scratch / path).open("wb") as out:
                shutil.copyfileobj(packed, out)
    for stage in sorted(stages):
        if fault := damage(scratch / "stages" / stage):
            raise InputError(f"{name} is damaged: in {stage}, {fault}. {_AGAIN}")
    return StoreReader(scratch, shipped=None)
