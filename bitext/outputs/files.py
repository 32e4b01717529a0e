"""One file of a test set as a table, whether it is a tool's log, a table or has one entry a line."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path

from bitext.errors import InputError
from bitext.outputs.columns import DOCUMENT, only_numbers, rows_with_words
from bitext.outputs.forms import File, Log, read_log
from bitext.outputs.joining import is_id_name
from bitext.readers.forms import table_of_text, table_or_text
from bitext.readers.header import HEAD, find_header
from bitext.readers.reading import ReadOptions
from bitext.readers.records import JSON_SUFFIXES
from bitext.readers.table import Table
from bitext.readers.text import clean, last_filled, lines_of, read_bytes, suffix_of

PLAIN = "text"  # the form of a file with one sentence a line
DOCS = "WMT's .docs"
_NUMBERED_ROWS = re.compile(r"0,\S+\s+1,\S+\s+2,|1,\S+\s+2,\S+\s+3,")


@dataclass(eq=False)
class TableFile:
    table: Table
    path: Path
    missing: Sequence[str] = ()  # the test set's ids that it has no row for

    @property
    def model(self) -> str:
        """The name of its one system, where a log gives that."""
        return self.table.model if isinstance(self.table, Log) else ""


def read_file(path: Path, options: ReadOptions, expect_table: bool = False, column: str = "") -> Table:
    """`column` is the name that it was given, if it is a file of scores or other values."""
    file = File(path, read_bytes(path))
    if log := read_log(file):
        return log
    table = table_or_text(file.content, path, options)
    if isinstance(table, str):
        values = _values(table, path, column) if column and options.header is None else None
        table = values or _from_text(table, path, options, expect_table)
    table.refuse_faults(path)
    if table.form != PLAIN and not table.keys:
        # Spreadsheets save empty rows below a table.
        count = max(map(last_filled, table.columns.values()), default=0)
        if count < len(table.lines):
            table.keep(range(count))
    return table


def _from_text(text: str, path: Path, options: ReadOptions, expect_table: bool) -> Table:
    head = [[*map(clean, line.split("\t", HEAD))] for line in islice(lines_of(text), HEAD) if line.strip()]
    tabbed = 2 * sum(len(cells) > 1 for cells in head) > len(head)
    if options.header is None and head and (tabbed or suffix_of(path) in (".csv", ".tsv")):
        titles = head[0] if tabbed else re.split("[,;]", head[0][0])
        if len(titles) > 1 and any(
            title.lower().strip('"').endswith("id") and is_id_name(title) for title in titles
        ):
            return table_of_text(text, path, replace(options, header=True))
    asked = any(choice is not None for choice in (options.source, options.delimiter))
    headed = tabbed and (suffix_of(path) == ".tsv" or find_header(head, options) is not None)
    if asked or headed or suffix_of(path) in (".csv", *JSON_SUFFIXES):
        return table_of_text(text, path, options)
    if expect_table:
        try:
            return table_of_text(text, path, options)
        except InputError:
            if tabbed or text.lstrip().startswith("{"):
                raise
    return _plain(list(lines_of(text)), path, headed=bool(options.header))


def _plain(lines: list[str], path: Path, headed: bool) -> Table:
    skipped = 1 if headed else 0
    numbers = list(range(skipped + 1, len(lines) + 1))
    return Table(form=PLAIN, columns={path.name: lines[skipped:]}, lines=numbers, source=path.name)


def _values(text: str, path: Path, name: str) -> Table | None:
    """A value on each line, perhaps under a heading; or a domain and a document on each line."""
    lines = [line.strip(" ") for line in lines_of(text)]
    if pairs := _domains_and_documents(lines[: last_filled(lines)], path, name):
        columns = {"domain": [pair[0] for pair in pairs], DOCUMENT: [pair[1] for pair in pairs]}
        return Table(form=DOCS, columns=columns, lines=list(range(1, len(pairs) + 1)))
    if not lines or any(sign in lines[0] for sign in "\t;{["):
        return None
    cells = [line.strip('"') for line in lines]
    below = cells[1:]
    if only_numbers(below):
        headed = bool(rows_with_words(cells[:1]))
        # Its commas are decimal marks, unless they divide a heading, or follow the numbers of rows.
        is_table = "," in cells[0] if headed else _NUMBERED_ROWS.match(text)
        return None if is_table else _plain(cells, path, headed)
    is_heading = cells[0].casefold() == name.casefold() and cells[0] not in below
    return _plain(lines, path, headed=True) if is_heading else None


def _domains_and_documents(lines: list[str], path: Path, name: str) -> list[list[str]] | None:
    named = "docs" in path.name.casefold().split(".")
    pairs = [line.split("\t") if "\t" in line or not named else line.split() for line in lines]
    if not pairs or any(len(pair) != 2 for pair in pairs) or pairs[0][0].casefold() == "domain":
        return None
    # Each document is of one domain, and has several lines.
    documents = {document for _, document in pairs}
    later_domains = {domain for domain, _ in pairs[1:]}
    fits = len(documents) == len({*map(tuple, pairs)}) < len(pairs) and pairs[0][0] in later_domains
    return pairs if named or (fits and name.casefold() in (DOCUMENT, "domain", "doc", "docs")) else None
