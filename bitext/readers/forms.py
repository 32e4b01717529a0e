"""Which form a file is in, and so which reader takes it."""

from pathlib import Path

from bitext.errors import InputError
from bitext.readers.delimited import read_delimited
from bitext.readers.markup import root_of
from bitext.readers.po import looks_like_po, read_po
from bitext.readers.reading import ReadOptions
from bitext.readers.records import JSON_SUFFIXES, looks_like_json, read_json, read_parquet
from bitext.readers.sgml import looks_like_sgml, read_sgml
from bitext.readers.table import Table
from bitext.readers.text import decode, read_bytes, suffix_of
from bitext.readers.tmx import read_tmx
from bitext.readers.unread import refuse_text
from bitext.readers.wmt import read_wmt
from bitext.readers.workbook import read_workbook
from bitext.readers.xliff import read_xliff

_OPENING = 2**16  # bytes that tell a form
_BY_ROOT = {"tmx": read_tmx, "xliff": read_xliff}


def read_table(path: Path, options: ReadOptions) -> Table:
    found = table_or_text(read_bytes(path), path, options)
    return table_of_text(found, path, options) if isinstance(found, str) else found


def table_or_text(content: bytes, path: Path, options: ReadOptions) -> Table | str:
    """The table of a form that announces itself. Other text may be a table, or one sentence a line."""
    if content.startswith(b"PAR1\x15") or (content.startswith(b"PAR1") and suffix_of(path) == ".parquet"):
        return read_parquet(content, path)
    if content.startswith(b"PK\x03\x04"):
        return read_workbook(content, path, options)
    opening = content[:_OPENING].decode("utf-8-sig", errors="ignore")
    if (root := root_of(opening)) in _BY_ROOT:
        reader = _BY_ROOT[root]
    elif root == "dataset" and "<doc" in opening:
        reader = read_wmt
    elif looks_like_sgml(opening):
        reader = read_sgml
    elif looks_like_po(opening):
        reader = read_po
    else:
        refuse_text(opening.replace("\r\n", "\n"), path)
        return decode(content, path)
    return reader(decode(content, path, lines_are_rows=False), path)


def table_of_text(text: str, path: Path, options: ReadOptions) -> Table:
    if not text or text.isspace():
        raise InputError(f"{path.name} is empty. Give a file with at least one pair.")
    if suffix_of(path) in JSON_SUFFIXES or looks_like_json(text):
        return read_json(text, path, options)
    return read_delimited(text, path, options)
