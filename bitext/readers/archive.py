"""A zip that holds one corpus, as OPUS publishes them: a table or two sides, beside notes and ids."""

import io
import re
import zipfile
import zlib
from collections.abc import Iterator
from pathlib import Path

from bitext.errors import InputError
from bitext.readers import limits
from bitext.readers.text import suffix_of, unpacked
from bitext.wording import listed

_NOTES = re.compile(r"(readme|licen[cs]e|copying|citation|changelog|info|_about)(\.\w+)?|\..*", re.IGNORECASE)
_BESIDE = (".xml", ".ids", ".scores", ".domain", ".yaml", ".md", ".pdf")
_LANGUAGE_PAIR = re.compile(r"\.([A-Za-z_]+)-([A-Za-z_]+)\.(\1|\2)$")
_OFFICE = {
    "word/document.xml": "a Word document. Copy its table into a spreadsheet, and save that as .xlsx.",
    "META-INF/manifest.xml": "an OpenDocument file. Save it as .xlsx or CSV.",
    "Index/Document.iwa": "a Numbers or Pages file. Export it as .xlsx or CSV.",
}


def files_in(content: bytes, path: Path) -> Iterator[tuple[Path, bytes]]:
    """The one or two files that a zip holds. Anything else, a workbook too, is its own only file."""
    if not content.startswith(b"PK\x03\x04") or suffix_of(path) == ".xlsx":
        yield path, content
        return
    try:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            names = archive.namelist()
            if kind := next((_OFFICE[name] for name in names if name in _OFFICE), None):
                raise InputError(f"{path.name} is {kind}")
            if "[Content_Types].xml" in names:
                yield path, content
                return
            room = limits.MAX_BYTES
            for member in _corpus(archive.infolist(), path):
                with archive.open(member) as file:
                    inner = unpacked(io.BufferedReader(file), path, room)  # type: ignore[arg-type]
                room -= len(inner)
                yield Path(Path(member.filename).name), inner
    except (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, OSError, UnicodeError) as error:
        raise InputError(f"{path.name} is a damaged or incomplete zip. Copy or pack it again.") from error


def _corpus(members: list[zipfile.ZipInfo], path: Path) -> list[zipfile.ZipInfo]:
    files = [member for member in members if not member.is_dir() and not _NOTES.fullmatch(_name(member))]
    files = [member for member in files if suffix_of(Path(_name(member))) not in _BESIDE] or files
    if not 1 <= len(files) <= 2:
        raise InputError(
            f"{path.name} is a zip of {len(files):,} files of data ({listed([*map(_name, files)], 6)}), not "
            "of one table or two sides. Unpack it, and give the files that you want."
        )
    if sum(member.file_size for member in files) > limits.MAX_BYTES:
        raise limits.too_large(path)
    for member in files:
        # Only deflate can be unpacked a bounded piece at a time.
        if member.flag_bits & 1 or member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise InputError(f"{path.name} has a password, or is packed in a rare way. Unpack it first.")
    return sorted(files, key=lambda member: (_is_target(_name(member)), member.filename))


def _name(member: zipfile.ZipInfo) -> str:
    return Path(member.filename).name


def _is_target(name: str) -> bool:
    if pair := _LANGUAGE_PAIR.search(name):
        return pair[3] == pair[2]
    return not {"ref", "tgt", "trg", "target"}.isdisjoint(re.split(r"[._-]", name.lower()))
