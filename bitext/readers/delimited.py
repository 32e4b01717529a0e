"""CSV, TSV and their kin."""

import csv
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import islice
from pathlib import Path

from bitext.errors import InputError
from bitext.readers import limits
from bitext.readers.header import HEAD, find_header, glimpse, tabulate
from bitext.readers.reading import ReadOptions
from bitext.readers.table import Rows, Table
from bitext.readers.text import lines_of, suffix_of
from bitext.readers.tsv import tab_rows
from bitext.wording import places

_DELIMITERS = {"tab": "\t", "\\t": "\t", "comma": ",", "semicolon": ";", "space": " "}
_FORMS = {"\t": "TSV", "|||": "sides divided by |||", ";": "CSV with semicolons", ",": "CSV"}
_WORD_LIST = 0.95  # the share of lines that must be two words
_WORD_LIST_HEADERS = (["source", "target"], ["src", "tgt"])  # any other two names may be words
_LONE_CR = re.compile(r"\r(?!\n)")


def read_delimited(text: str, path: Path, options: ReadOptions) -> Table:
    limits.check_line_lengths(text, path)
    delimiter = _asked(options.delimiter) if options.delimiter else _found(text, path, options)
    table = Table(form="word list" if delimiter == " " else _FORMS.get(delimiter, f"CSV with {delimiter!r}"))
    if delimiter == " " and options.header is None and not (options.source or options.target):
        options = replace(options, header=text[:99].lower().split()[:2] in _WORD_LIST_HEADERS)
    rows = _rows(text, delimiter, path, table.remarks)
    # Sentences are full of commas, but seldom hold a tab.
    return tabulate(rows, table, path, options, stray_cells=0.2 if delimiter == "\t" else 0.5)


def _asked(name: str) -> str:
    delimiter = _DELIMITERS.get(name.lower(), name)
    if delimiter not in _FORMS and (len(delimiter) != 1 or delimiter in '"\r\n'):
        raise InputError(
            f"The delimiter must be tab, comma, semicolon, space, ||| or one sign, not {name!r}."
        )
    return delimiter


def _found(text: str, path: Path, options: ReadOptions) -> str:
    """The delimiter that gives a header, or else the one that gives rows of one width."""
    opening = text[: text.find("\n", 2**18) + 1 or len(text)]
    asked = replace(options, header=None)
    merits = {delimiter: _merit(opening, delimiter, path, asked) for delimiter in _FORMS}
    if merits[best := max(merits, key=merits.__getitem__)]:
        return best
    if suffix_of(path) == ".csv":
        return ","
    widths = Counter(len(line.split(None, 2)) for line in lines_of(opening) if line.strip())
    if widths[2] > 1 and widths[2] >= _WORD_LIST * widths.total():
        return " "
    raise InputError(
        f"{path.name} has one column: no tab, comma or semicolon divides its lines evenly. "
        "If the other side is in a second file, give both files. Otherwise name the sign with --delimiter."
    )


def _merit(opening: str, delimiter: str, path: Path, options: ReadOptions) -> tuple[float, ...]:
    """Sorts higher for a likelier delimiter, and is empty for one that does not divide the file."""
    head: list[list[str]] = []
    with suppress(InputError):  # a wrong delimiter makes quotes look misplaced
        for _, cells in islice(_rows(opening, delimiter, path, []), HEAD):
            head.append(glimpse(cells))
    widths = Counter(len(cells) for cells in head if sum(map(bool, cells)) > 1)
    if not widths:
        return ()
    header = find_header(head, options)
    headed = header is not None and widths[len(head[header])] > widths.total() / 2
    # Commas and semicolons are also punctuation, so they must divide the rows alike.
    punctuation = delimiter in ",;"
    share = (max(widths.values()) if punctuation else widths.total()) / sum(map(any, head))
    expected = suffix_of(path) == (".csv" if punctuation else ".tsv")
    if not (headed or expected or (share == 1 and widths.total() > 2 if punctuation else share >= 0.5)):
        return ()
    unspaced = opening.count(delimiter + " ") < opening.count(delimiter) / 2
    tabbed = delimiter == "\t" and share >= 0.5 and suffix_of(path) != ".csv"
    return tabbed, headed, round(4 * share), not punctuation, unspaced, share


def _rows(text: str, delimiter: str, path: Path, remarks: list[str]) -> Rows:
    if delimiter == "\t":
        return tab_rows(text, remarks)
    if delimiter == " ":  # a word, then all the rest
        return enumerate((line.split(None, 1) for line in lines_of(text)), start=1)
    if delimiter == "|||":
        return enumerate((line.split(delimiter) for line in lines_of(text)), start=1)
    return _csv_rows(text, delimiter, path, remarks)


def _csv_rows(text: str, delimiter: str, path: Path, remarks: list[str]) -> Rows:
    # The csv module would end a row at a lone CR, which therefore travels as the zero that no text holds.
    text, hidden = _LONE_CR.subn("\0", text)
    reader = csv.reader(_ended_lines(text), delimiter=delimiter, skipinitialspace=True, strict=True)
    line = 1
    spanning = []
    try:
        for cells in reader:
            yield line, [cell.replace("\0", "\r") for cell in cells] if hidden else cells
            if reader.line_num > line:
                spanning.append(line)
            line = reader.line_num + 1
    except csv.Error as error:
        if "limit" in str(error):
            cause = (
                f"a cell is over the limit of {limits.MAX_CHARACTERS:,} characters, or a quote never closes"
            )
        else:
            cause = "a cell opens with a quote, but does not end with one"
        raise InputError(
            f'{path.name}, line {line}: {cause}. In CSV, quote such a cell, and write inner quotes as "". '
            "Or save the file as TSV, where a quote is text."
        ) from error
    if spanning:
        remarks.append(f"A quoted cell holds a line break: {places('line', spanning)}.")


def _ended_lines(text: str) -> Iterator[str]:
    """Lines with their endings, which a quoted cell keeps."""
    return (match[0] for match in re.finditer(r"[^\n]*\n|[^\n]+", text))
