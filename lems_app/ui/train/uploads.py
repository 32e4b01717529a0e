"""What the Train page's forms share: taking uploaded files, and reading them as the command line would."""

import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import streamlit as st
from streamlit.runtime.uploaded_file_manager import UploadedFile

from bitext import InputError
from bitext.readers import Reading, ReadOptions, limits
from lems_app.ui.inputs import Files, Select, Text, menu
from lems_app.ui.memory import memory
from lems_app.ui.text import literal

Uploads = dict[str, list[UploadedFile]]  # by role
BY_FILE_ID: dict[Any, Any] = {UploadedFile: lambda file: file.file_id}  # for a cache's `hash_funcs`
FORMATS = "TSV, CSV, JSON, Parquet, xlsx, TMX, XLIFF, PO, SGML or plain text, in UTF-8; also zipped."
files_box = partial(Files, max_upload_size=limits.MAX_BYTES // 2**20)
_HEADERS = {True: "Names the columns", False: "Is a pair"}
_IN_WORDS = {f"--{flag}": f"“{flag.capitalize()}”" for flag in ("source", "target", "dev", "test")} | {
    "--header": "“First row” under More",
    "--no-header": "“First row” under More",
    "--delimiter": "“Delimiter” under More",
    "--sheet": "“Sheet” under More",
}


@contextmanager
def saved(files: Uploads) -> Iterator[dict[str, list[Path]]]:
    """Under their own names, which messages quote. Files that share a name go into numbered folders."""
    paths: dict[str, list[Path]] = defaultdict(list)
    with TemporaryDirectory() as root:
        for role, chosen in files.items():
            names = [Path(file.name).name or "upload" for file in chosen]
            for number, (name, file) in enumerate(zip(names, chosen, strict=True), start=1):
                folder = Path(root, role, f"file {number}" if len(set(names)) < len(names) else "")
                folder.mkdir(parents=True, exist_ok=True)
                (folder / name).write_bytes(file.getvalue())
                paths[role].append(folder / name)
        yield paths


def in_page_words(message: str, words: dict[str, str] = _IN_WORDS) -> str:
    """The library's messages name the command line's flags."""
    return re.sub(rf"(?<!\S)({'|'.join(words)})(?![\w-])", lambda flag: words[flag[0]], message)


@contextmanager
def showing_refusals(words: dict[str, str] = _IN_WORDS) -> Iterator[None]:
    """Shows why the files cannot be read, and carries on after the block."""
    try:
        yield
    except InputError as error:
        st.error(literal(in_page_words(str(error), words)), icon=":material/error:")


class ReadingControls:
    """How to read some files of pairs. Each control shows what was found, until it is given a value."""

    def __init__(self, files: list[UploadedFile]) -> None:
        # Choices about one file mean nothing for the next.
        self.key = "-".join(file.file_id for file in files)
        self._header = Select(
            "First row", _HEADERS, first=None, placeholder="Find out", key=f"header-{self.key}"
        )
        self._delimiter = Select(
            "Delimiter",
            ["tab", "comma", "semicolon"],
            first=None,
            placeholder="Find out",
            accept_new_options=True,
            key=f"delimiter-{self.key}",
        )
        self._sheet = Text("Sheet", placeholder="The first with pairs", key=f"sheet-{self.key}")

    @property
    def options(self) -> ReadOptions:
        return ReadOptions(
            source=self._column("source").value,
            target=self._column("target").value,
            header=self._header.value,
            delimiter=self._delimiter.value,
            sheet=self._sheet.value or None,
        )

    def show(self, reading: Reading | None, *further: Text) -> None:
        if reading:  # A choice that is refused leaves the lists as they were, so that it can be put right.
            memory()[f"columns-{self.key}"] = sorted(reading.titles)
        with st.container(horizontal=True, vertical_alignment="bottom"):
            self._column("source", reading.source_column if reading else None).show()
            self._column("target", reading.target_column if reading else None).show()
            more = [self._header, self._delimiter, self._sheet, *further]
            menu("More", more, key="reading-more", icon=":material/tune:")

    def _column(self, side: str, found: str | None = None) -> Select:
        return Select(
            side.capitalize(),
            memory().get(f"columns-{self.key}", []),
            first=None,
            placeholder=found or "A name or a number",
            accept_new_options=True,
            key=f"{side}-{self.key}",
        )
