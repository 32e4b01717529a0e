"""Writing files so that a kill, a power cut or a full disk leaves the old content or the new."""

import os
import time
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TypeVar

T = TypeVar("T")


def flush(path: Path) -> None:
    with path.open("rb+") as file:
        os.fsync(file.fileno())


def retried(action: Callable[[], T]) -> T:
    """Windows refuses to replace a file while it is being read, and the reverse. That soon passes."""
    for _ in range(40):
        with suppress(PermissionError):
            return action()
        time.sleep(0.05)
    return action()


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A draft beside `path`, which takes its place if the block ends well."""
    draft = path.with_name(f".{uuid.uuid4().hex}.draft")
    try:
        yield draft
        flush(draft)
        retried(lambda: draft.replace(path))
    finally:
        if draft.exists():
            draft.unlink()
