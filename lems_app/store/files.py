"""The store's JSON records and locks."""

import hashlib
import json
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from bitext.files import replacing


def digest(record: Any) -> str:
    return hashlib.sha256(json.dumps(record, sort_keys=True).encode()).hexdigest()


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
