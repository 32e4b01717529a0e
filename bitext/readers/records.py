"""JSON Lines, JSON lists and Parquet: forms whose records name their own fields."""

import json
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from pathlib import Path
from typing import Any, Self

from bitext.errors import InputError
from bitext.readers import limits
from bitext.readers.chats import speaker_of
from bitext.readers.header import HEAD, tabulate
from bitext.readers.reading import ReadOptions
from bitext.readers.table import Table

JSON_SUFFIXES = (".json", ".jsonl", ".ndjson")
Records = Iterable[tuple[int, Any]]
_START = re.compile(r"\S")
# A line that opens a record and goes on with it, above another such line or the end.
_RECORD_LINES = re.compile(r'(?:\{ *"|\[ *")[^\n]*[^\s\[]\s*?\n\s*+(?:[\[{]|\Z)')
_SURROGATE = re.compile(r"[\ud800-\udfff]")
_EXAMPLE = 'such as {"source": "…", "target": "…"}'


class _Decimal(float):
    """A JSON number that prints as it was written: 1.50 is not 1.5."""

    written: str

    @classmethod
    def parse(cls, written: str) -> Self:
        number = cls(written)
        number.written = written
        return number


_DECODER = json.JSONDecoder(parse_float=_Decimal.parse)


def looks_like_json(text: str) -> bool:
    """For a file whose name does not say: it opens with a whole object or list, and no cell follows."""
    if not (opening := re.match(r"\s*(?=[\[{])", text)):
        return False
    try:
        _, end = _DECODER.raw_decode(text, opening.end())
    except (ValueError, RecursionError):
        return False
    return not text[end : end + 80].partition("\n")[0].strip()


def read_json(text: str, path: Path, options: ReadOptions) -> Table:
    values = json_values(text, path)
    opening = list(islice(values, 2))
    records: Records
    if len(opening) == 1 and (listed := _listed_records(opening[0][1], path)) is not None:
        table, records = Table(form="JSON", unit="record"), enumerate(listed, start=1)
        first = next(iter(listed), None)
    else:
        table, records = Table(form="JSON Lines"), chain(opening, values)
        first = opening[0][1]
    if isinstance(first, list) and not _is_chat(first):
        rows = ((at, [*map(cell_of, row if isinstance(row, list) else [row])]) for at, row in records)
        tabulate(rows, table, path, options)
    else:
        _fill(table, records, path)
    if "\\ud" in text or "\\uD" in text:
        refuse_half_characters(table, path)
    return table


def read_parquet(content: bytes, path: Path) -> Table:
    return _fill(Table(form="Parquet", unit="row"), parquet_records(content, path), path)


def parquet_records(content: bytes, path: Path) -> Iterator[tuple[int, Any]]:
    import pyarrow as pa
    import pyarrow.parquet as pq

    def records(file: pq.ParquetFile) -> Iterator[dict[str, Any]]:
        size = 0
        for batch in file.iter_batches(batch_size=2048):
            if (size := size + batch.nbytes) > limits.MAX_BYTES:
                raise limits.too_large(path)
            yield from batch.to_pylist()

    try:
        file = pq.ParquetFile(pa.BufferReader(content))
        if file.metadata.num_rows > limits.MAX_ROWS:
            raise limits.too_many_rows(path)
        yield from enumerate(records(file), start=1)
    except (pa.ArrowException, OSError, UnicodeDecodeError) as error:
        raise InputError(
            f"{path.name} is a damaged or incomplete Parquet file. Copy or write it again."
        ) from error


def json_values(text: str, path: Path) -> Iterator[tuple[int, Any]]:
    """Each value in the text, with its line. One value may take many lines."""
    line, counted, end = 1, 0, 0
    one_a_line = False
    while start := _START.search(text, end):
        line += text.count("\n", counted, start.start())
        counted = start.start()
        try:
            value, end = _DECODER.raw_decode(text, counted)
        except json.JSONDecodeError as error:
            # A record that is cut short is only noticed on a later line.
            cut_short = error.lineno > line and (one_a_line or bool(_RECORD_LINES.match(text, counted)))
            place = f"line {line}" if cut_short else f"line {error.lineno}, column {error.colno}"
            raise InputError(
                f"{path.name}, {place}: not valid JSON ({error.msg.removesuffix(' at')}). Mend or remove it."
            ) from error
        except (RecursionError, ValueError) as error:
            raise InputError(
                f"{path.name}, line {line}: nested too deeply, or a number too long. Mend or remove it."
            ) from error
        one_a_line = text.find("\n", counted, end) < 0
        yield line, value


def _listed_records(document: Any, path: Path) -> list[Any] | None:
    """The records of a file that is one JSON value; None if that value is itself the only record."""
    if _is_chat(document) or (isinstance(document, dict) and any(map(_is_chat, document.values()))):
        return None
    if isinstance(document, list):
        return document if not document or any(isinstance(item, dict | list) for item in document) else None
    if not isinstance(document, dict):
        return None
    # pandas writes a column as {"0": …, "1": …}.
    lists = {
        name: list(value.values()) if isinstance(value, dict) else value
        for name, value in document.items()
        if value and (isinstance(value, list) or (isinstance(value, dict) and all(map(str.isdecimal, value))))
    }
    nested = [name for name, items in lists.items() if isinstance(items[0], dict | list)]
    if len(nested) == 1:
        return lists[nested[0]]
    if len(lists) < 2:
        return None
    if nested or len(set(map(len, lists.values()))) > 1:
        sizes = ", ".join(f"{name} ({len(items):,})" for name, items in lists.items())
        raise InputError(f"{path.name} holds several lists: {sizes}. Save one list of records {_EXAMPLE}.")
    return [dict(zip(lists, values, strict=True)) for values in zip(*lists.values(), strict=True)]


def _is_chat(value: Any) -> bool:
    return isinstance(value, list) and bool(value) and bool(speaker_of(value[0]))


def _fill(table: Table, records: Records, path: Path) -> Table:
    orders: Counter[tuple[str, ...]] = Counter()

    def flattened() -> Iterator[tuple[int, dict[str, str]]]:
        for row, (line, record) in enumerate(records):
            if _is_chat(record):
                record = {"messages": record}
            elif not isinstance(record, dict):
                table.faults[line] = f"not a record {_EXAMPLE}"
                record = {}
            fields = _fields(record, table.listed)
            if row < HEAD:
                orders[tuple(fields)] += 1
            yield line, fields

    columns = table.fill(flattened(), path).columns
    # A first record that lacks a field must not decide which side comes first.
    usual = max(orders, key=orders.__getitem__, default=())
    table.columns = {name: columns[name] for name in usual} | columns
    table.columns.pop("__index_level_0__", None)  # pandas' own row numbers
    return table


def _fields(
    record: dict[str, Any], listed: set[str], prefix: str = "", inner: bool = False
) -> dict[str, str]:
    """Inner fields are named like `meta.domain`, but those of Hugging Face's `translation` like `en`."""
    fields = {}
    for name, value in record.items():
        if type(value) is str:
            fields[prefix + name] = value
        elif isinstance(value, dict) and not inner:
            bare = name.casefold() == "translation" and not value.keys() & record.keys()
            fields |= _fields(value, listed, "" if bare else f"{name}.", inner=True)
        else:
            if isinstance(value, list):
                listed.add(prefix + name)
            fields[prefix + name] = cell_of(value)
    return fields


def cell_of(value: Any) -> str:
    if isinstance(value, _Decimal):
        return value.written
    if value is None or value != value:  # pandas writes a missing value as NaN
        return ""
    if isinstance(value, bytes):
        return value.decode() if value.decode(errors="ignore").encode() == value else ""
    if isinstance(value, bool | list | dict):
        return json.dumps(value, ensure_ascii=False, default=str)
    return str(value)


def refuse_half_characters(table: Table, path: Path) -> None:
    for name, cells in table.columns.items():
        for line, cell in zip(table.lines, cells, strict=True):
            if half := _SURROGATE.search(name + cell):
                raise InputError(
                    f"{path.name}, {table.unit} {line}: \\u{ord(half[0]):x} is half of a character, "
                    "which UTF-8 cannot hold. Mend or remove it."
                )
