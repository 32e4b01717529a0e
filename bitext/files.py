"""Writing files so that a kill, a power cut or a full disk leaves the old content or the new."""

import os
import shutil
import time
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import TypeVar

from bitext.errors import InputError

T = TypeVar("T")
_DRAFT = ".draft"
# These may lead to an ordinary file, which the shell holds open.
_OPEN_STREAMS = ("/dev/stdout", "/dev/stderr", "/dev/fd/", "/proc/self/fd/")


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
    """A draft that takes the place of the file `path` if the block ends well.

    A link stays a link, and a file keeps its permissions. A pipe or a device is written to directly.
    """
    if path.as_posix().startswith(_OPEN_STREAMS) or (path.exists() and not path.is_file()):
        yield path
        return
    target = path.resolve()
    with _draft(target.parent, path) as draft:
        if target.exists():
            target.open("rb+").close()  # a file that is protected from writing is not replaced
            draft.touch()
            shutil.copymode(target, draft)
        yield draft
        flush(draft)
        retried(lambda: draft.replace(target))


@contextmanager
def replacing_folder(path: Path) -> Iterator[Path]:
    """An empty draft folder, whose files go into the folder `path` once the block has written them all.

    In a folder that exists, they replace the files of the same names. Its other files stay.
    """
    target = path.resolve()
    existed = target.exists()
    target.parent.mkdir(parents=True, exist_ok=True)
    with _draft(target if existed else target.parent, path) as draft:
        draft.mkdir()
        yield draft
        files = [file for file in draft.rglob("*") if file.is_file()]
        for file in files:
            flush(file)
        if not existed:
            retried(lambda: draft.rename(target))
            return
        for file in files:
            place = target / file.relative_to(draft)
            place.parent.mkdir(parents=True, exist_ok=True)
            if place.exists():
                shutil.copymode(place, file)
            retried(partial(file.replace, place))


def require_unused(folder: Path) -> None:
    """A draft that a killed process left behind does not count."""
    if folder.exists() and (not folder.is_dir() or any(file.suffix != _DRAFT for file in folder.iterdir())):
        raise InputError(f"{folder} is already in use. Give a new or empty folder.")


@contextmanager
def _draft(folder: Path, meant: Path) -> Iterator[Path]:
    """A free name in `folder`, which is cleared afterwards. An error names the path that was meant."""
    draft = folder / f".{uuid.uuid4().hex}{_DRAFT}"
    try:
        yield draft
    except OSError as error:
        if draft.name in str(error.filename):
            error.filename = str(meant)
        raise
    finally:
        if draft.is_dir():
            shutil.rmtree(draft)
        elif draft.exists():
            draft.unlink()
