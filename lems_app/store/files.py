"""Writing files so that a kill, a power cut or a full disk leaves the old content or the new."""

import hashlib
import json
import os
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout


def digest(record: Any) -> str:
    return hashlib.sha256(json.dumps(record, sort_keys=True).encode()).hexdigest()


def flush(path: Path) -> None:
    with path.open("rb+") as file:
        os.fsync(file.fileno())


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A draft beside `path`, which takes its place if the block ends well."""
    draft = path.with_name(f".{uuid.uuid4().hex}.draft")
    try:
        yield draft
        flush(draft)
        draft.replace(path)
    finally:
        if draft.exists():
            draft.unlink()


def write_json(path: Path, record: Any) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with replacing(path) as draft:
        draft.write_text(json.dumps(record, indent=1) + "\n", encoding="utf-8", newline="\n")


def is_held(lock: Path) -> bool:
    """Whether a living process holds the lock. The system frees it however that process ends."""
    if not lock.exists():
        return False
    try:
        with FileLock(lock, blocking=False):
            return False
    except Timeout:
        return True
