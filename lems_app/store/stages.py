"""A stage: a folder named by its inputs, and sealed with the checksums of its files."""

import hashlib
import json
import re
from functools import lru_cache
from pathlib import Path
from typing import Any

from bitext.files import flush
from lems_app.store.files import digest, write_json

SEAL = "checksums.json"
# Ids become folder names, and some arrive in other people's files.
ID = re.compile(r"[a-z0-9][a-z0-9_-]{0,79}")


def stage_id(kind: str, /, **inputs: Any) -> str:
    return f"{kind}-{digest([kind, inputs])[:16]}"


def contents(folder: Path) -> dict[str, Path]:
    return {path.relative_to(folder).as_posix(): path for path in sorted(folder.rglob("*")) if path.is_file()}


def seal(folder: Path) -> None:
    files = {name: path for name, path in contents(folder).items() if name != SEAL}
    for path in files.values():
        flush(path)
    write_json(folder / SEAL, {name: _checksum(path) for name, path in files.items()})


def damage(folder: Path) -> str | None:
    """What is wrong with a stage, or None if it is as it was written."""
    try:
        expected = json.loads((folder / SEAL).read_bytes()).items()
    except (FileNotFoundError, NotADirectoryError, ValueError, AttributeError, RecursionError):
        return f"{SEAL} is missing or unreadable"
    present = contents(folder)
    for name, checksum in expected:
        try:
            if _checksum(present[name]) != checksum:
                return f"{name} was cut short or changed"
        except (KeyError, FileNotFoundError):  # the latter if it is being deleted
            return f"{name} is missing"
    return None


def _checksum(path: Path) -> str:
    status = path.stat()
    return _hashed(path, status.st_size, status.st_mtime_ns, status.st_ctime_ns)


@lru_cache(maxsize=8192)
def _hashed(path: Path, *version: int) -> str:
    """`version` only keys the cache, so that a page's every rerun does not read the weights again."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
