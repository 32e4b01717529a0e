"""Public files: from the mirror, the cache or their pinned address, and always checked by sha256."""

import csv
import hashlib
import os
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from bitext.errors import InputError
from bitext.home import lems_home

Report = Callable[[str], None]
TIMEOUT_SECONDS = 20


def silent(message: str) -> None:
    """A `Report` that says nothing."""


@dataclass(frozen=True, kw_only=True)
class PublicFile:
    path: str  # relative to the mirror and to the cache
    url: str
    sha256: str

    @property
    def place(self) -> Path:
        """Where the file is, or will be once downloaded."""
        return (_mirror() or lems_home() / "data") / self.path

    def fetch(self, report: Report = silent) -> Path:
        place = self.place
        if place.is_file() and self._matches(place):
            return place
        if _mirror():
            fault = "differs from the published file (wrong sha256)" if place.is_file() else "is missing"
            raise InputError(
                f"{place} {fault}. Save {self.url} there, or unset LEMS_DATA_MIRROR to download it."
            )
        report(f"Downloading {self.path}")
        self._download(place)
        return place

    def _matches(self, place: Path) -> bool:
        try:
            with place.open("rb") as file:
                return hashlib.file_digest(file, "sha256").hexdigest() == self.sha256
        except OSError as error:
            raise InputError(f"Cannot read {place}: {error.strerror}.") from error

    def _download(self, place: Path) -> None:
        import pooch

        pooch.get_logger().setLevel("WARNING")
        remedy = f"Try again, or fetch {self.url} on another machine and save it as {place}"
        downloader = pooch.HTTPDownloader(timeout=TIMEOUT_SECONDS)
        try:
            pooch.retrieve(self.url, self.sha256, place.name, place.parent, downloader=downloader)
        except OSError as error:  # requests' errors are among these
            status = getattr(getattr(error, "response", None), "status_code", None)
            cause = f"the server answered {status}" if status else "no connection, or a transfer cut short"
            cause = error.strerror or cause
            raise InputError(f"Could not download {self.path} ({cause}). {remedy}") from error
        except ValueError as error:
            raise InputError(
                f"The download of {self.path} was incomplete or altered (wrong sha256), "
                f"and was discarded. {remedy}"
            ) from error


def _mirror() -> Path | None:
    folder = os.environ.get("LEMS_DATA_MIRROR")
    return Path(folder).expanduser() if folder else None


@cache
def public_files() -> dict[str, PublicFile]:
    """Every file that a named data set needs, by its path."""
    table = Path(__file__).with_name("public_files.tsv").read_text(encoding="utf-8")
    return {row["path"]: PublicFile(**row) for row in csv.DictReader(table.splitlines(), delimiter="\t")}
