"""One file of a test set as a table, whether it is a table or has one sentence a line."""

from collections.abc import Collection
from itertools import islice
from pathlib import Path

from bitext.errors import InputError
from bitext.readers import fairseq
from bitext.readers.forms import table_of_text, table_or_text
from bitext.readers.header import HEAD, find_header
from bitext.readers.reading import ReadOptions
from bitext.readers.records import JSON_SUFFIXES
from bitext.readers.table import Table
from bitext.readers.text import clean, last_filled, lines_of, read_bytes, suffix_of
from bitext.wording import counted, places

PLAIN = "text"  # the form of a file with one sentence a line
_MOST_MISSING = 0.2  # of a log's ids; a log that lacks more is a shard, or was cut short


def read_file(path: Path, options: ReadOptions, names: Collection[str] = (), alone: bool = False) -> Table:
    """`names` are columns that it should have. A file that is `alone` must hold the outputs itself."""
    table = table_or_text(read_bytes(path), path, options)
    if isinstance(table, str):
        if fairseq.looks_like_log(table):
            return fairseq.read_log(table, path)
        table = _from_text(table, path, options, bool(names) or alone)
    if table.faults:
        line, reason = next(iter(table.faults.items()))
        raise InputError(
            f"{path.name}, {table.unit} {line}: {reason}. Mend or remove it, since no row is skipped here."
        )
    if table.form != PLAIN and not table.keys:
        # Spreadsheets save empty rows below a table.
        count = max(map(last_filled, table.columns.values()), default=0)
        if count < len(table.lines):
            table.keep(range(count))
    return table


def _from_text(text: str, path: Path, options: ReadOptions, expected: bool) -> Table:
    head = [[*map(clean, line.split("\t", HEAD))] for line in islice(lines_of(text), HEAD) if line.strip()]
    tabbed = 2 * sum(len(cells) > 1 for cells in head) > len(head)
    asked = any(choice is not None for choice in (options.source, options.delimiter))
    headed = tabbed and (suffix_of(path) == ".tsv" or find_header(head, options) is not None)
    if asked or headed or suffix_of(path) in (".csv", *JSON_SUFFIXES):
        return table_of_text(text, path, options)
    if expected:
        try:
            return table_of_text(text, path, options)
        except InputError:
            if tabbed or text.lstrip().startswith("{"):
                raise
    lines = list(lines_of(text))[bool(options.header) :]
    first = 2 if options.header else 1
    numbers = list(range(first, first + len(lines)))
    return Table(form=PLAIN, columns={path.name: lines}, lines=numbers, source=path.name)


def fill_log(log: Table, count: int, path: Path) -> None:
    """Give a log `count` rows. fairseq skips an input that is too long, which is then an empty output."""
    missing = [*log.faults, *range(len(log.lines), count)]
    if len(log.lines) > count:
        raise InputError(
            f"{path.name} has ids up to {log.lines[-1]}, so {len(log.lines)} sentences, but there are "
            f"{count} sources, counted from 0. Give the log of this test set."
        )
    if len(missing) > max(2, _MOST_MISSING * count):
        raise InputError(
            f"{path.name} has outputs for {count - len(missing)} of the {count} sources, and none at "
            f"{places('id', missing)}. Give the whole log, or join the logs of all its shards."
        )
    if missing:
        log.remarks.append(
            f"Warning: {path.name} has no output for {counted(len(missing), 'sentence')} "
            f"({places('id', missing)}, counted from 0). Each is scored as empty."
        )
    for cells in log.columns.values():
        cells += [""] * (count - len(cells))
    log.lines = list(range(count))
