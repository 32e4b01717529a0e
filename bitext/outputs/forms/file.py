"""A file as the forms look at it."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import Any

from bitext.errors import InputError
from bitext.readers import limits
from bitext.readers.records import json_values, parquet_records
from bitext.readers.text import decode, lines_of

_OPENING = 2**18  # bytes; a log may open with many lines of settings


@dataclass
class File:
    path: Path
    content: bytes
    # Where the reader is, for messages.
    unit: str = "line"
    line: int = 0

    @cached_property
    def opening(self) -> list[str]:
        """The first lines that hold anything."""
        return [*filter(str.strip, lines_of(self.content[:_OPENING].decode("utf-8-sig", errors="ignore")))]

    @cached_property
    def text(self) -> str:
        return decode(self.content, self.path)

    @cached_property
    def first(self) -> dict[str, Any]:
        """The first record of JSON or Parquet. It is empty for any other file."""
        try:
            record = next(self.records(), None)
        except InputError:
            return {}
        return record if isinstance(record, dict) else {}

    def has(self, *fields: str) -> bool:
        return self.first.keys() >= set(fields)

    def lines(self) -> Iterator[str]:
        for line, text in enumerate(lines_of(self.text), start=1):
            self.line = line
            yield text

    def records(self) -> Iterator[Any]:
        for count, (line, record) in enumerate(self._numbered_records()):
            self.line = line
            if count >= limits.MAX_ROWS:
                raise limits.too_many_rows(self.path)
            yield record

    def is_one_record(self) -> bool:
        return bool(self.first) and self.unit == "line" and len([*islice(self.records(), 2)]) == 1

    def _numbered_records(self) -> Iterator[tuple[int, Any]]:
        if self.content.startswith(b"PAR1"):
            self.unit = "row"
            yield from parquet_records(self.content, self.path)
        elif self.opening and self.opening[0].lstrip().startswith(("{", "[")):
            for line, value in json_values(self.text, self.path):
                if isinstance(value, list) and value and isinstance(value[0], dict):
                    self.unit = "record"
                    yield from enumerate(value, start=1)
                else:
                    yield line, value


def is_list_with(records: Any, field: str) -> bool:
    """Whether it is a list of records, and the first one has this field."""
    first = records[0] if isinstance(records, list) and records else None
    return isinstance(first, dict) and field in first
