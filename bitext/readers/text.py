"""Files as bytes, text and lines."""

import gzip
import io
import unicodedata
import zlib
from collections.abc import Iterator
from pathlib import Path

from bitext.errors import InputError
from bitext.readers import limits
from bitext.readers.unread import refuse_binary

_SAVE_AGAIN = 'Save it again as UTF-8 (in Excel, "CSV UTF-8" or .xlsx; in an editor, Save As with UTF-8).'


def read_bytes(path: Path) -> bytes:
    """The file's content, unpacked if it is gzipped."""
    try:
        if path.stat().st_size > limits.MAX_BYTES:
            raise limits.too_large(path)
        with path.open("rb") as file:
            return unpacked(file, path, limits.MAX_BYTES)
    except OSError as error:
        raise InputError(
            f"Cannot read {path}: {error.strerror}. Give the path of a readable file."
        ) from error


def unpacked(file: io.BufferedReader, path: Path, room: int) -> bytes:
    stream = gzip.GzipFile(fileobj=file) if file.peek(2).startswith(b"\x1f\x8b") else file
    content = io.BytesIO()
    try:
        # In pieces, since a small archive may unpack to more than memory holds.
        while piece := stream.read(2**20):
            content.write(piece)
            if content.tell() > room:
                raise limits.too_large(path)
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        if stream is file:
            raise
        raise InputError(
            f"{path.name} is a damaged or incomplete gzip file. Copy or pack it again."
        ) from error
    return content.getvalue()


def suffix_of(path: Path) -> str:
    return Path(path.name.lower().removesuffix(".gz")).suffix


def decode(content: bytes, path: Path, *, lines_are_rows: bool = True) -> str:
    refuse_binary(content, path)
    if lines_are_rows and content.count(b"\n") > limits.MAX_ROWS + 1:
        raise limits.too_many_rows(path)
    try:
        text = content.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        byte = error.object[error.start]
        raise InputError(
            f"{path.name}, line {line}: byte 0x{byte:02X} is not UTF-8. {_SAVE_AGAIN}"
        ) from error
    if (at := text.find("\0")) >= 0:
        line = text.count("\n", 0, at) + 1
        raise InputError(f"{path.name}, line {line}: a zero byte, so this is not UTF-8 text. {_SAVE_AGAIN}")
    if lines_are_rows and "\r" in text and text.count("\r") > 1 + 4 * text.count("\n"):
        raise InputError(
            f"{path.name} ends its lines with CR alone. Save it again with LF or CRLF line ends."
        )
    return text


def read_text(path: Path) -> str:
    return decode(read_bytes(path), path)


def read_lines(path: Path) -> list[str]:
    return list(lines_of(read_text(path)))


def lines_of(text: str) -> Iterator[str]:
    """Lines without their LF or CRLF. Nothing else ends a line."""
    start = 0
    while start < len(text):
        # A block at a time, so that a large file is not held twice.
        end = text.find("\n", start + 2**16) + 1 or len(text)
        yield from text[start:end].replace("\r\n", "\n").removesuffix("\n").split("\n")
        start = end


def last_filled(lines: list[str]) -> int:
    """How many lines there are without the blank ones at the end."""
    return next((count for count in range(len(lines), 0, -1) if lines[count - 1].strip()), 0)


def clean(cell: str) -> str:
    return unicodedata.normalize("NFC", cell.strip())
