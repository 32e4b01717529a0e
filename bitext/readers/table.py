"""What every form of file is turned into: named columns of text."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self, TypeVar

from bitext.errors import InputError
from bitext.readers import limits
from bitext.readers.reading import Skipped

T = TypeVar("T")
Row = tuple[int, list[str]]  # where it starts in the file, and its cells
Rows = Iterator[Row]
Key = tuple[str, str, int]  # a document, a segment's id in it, and how often that id came before


@dataclass(kw_only=True)
class Table:
    """One entry for each data row, usable or not. A row that is in `faults` has empty cells."""

    form: str
    unit: str = "line"
    columns: dict[str, list[str]] = field(default_factory=dict)
    lines: list[int] = field(default_factory=list)
    faults: dict[int, str] = field(default_factory=dict)  # by line
    preamble: list[Skipped] = field(default_factory=list)
    remarks: list[str] = field(default_factory=list)
    listed: set[str] = field(default_factory=set)  # columns that hold lists, as JSON
    # The names of these columns, where the form itself says which is which.
    source: str = ""
    references: list[str] = field(default_factory=list)
    systems: list[str] = field(default_factory=list)
    keys: list[Key] = field(default_factory=list)  # where the form numbers its rows

    @property
    def texts(self) -> list[str]:
        """The columns that the form says are sentences, the source first."""
        return [*filter(None, [self.source]), *self.references, *self.systems]

    def fill(self, records: Iterable[tuple[int, dict[str, str]]], path: Path) -> Self:
        """Add a row for each line and its cells by name. Records need not have the same names."""
        for row, (line, record) in enumerate(records):
            if row >= limits.MAX_ROWS:
                raise limits.too_many_rows(path)
            self.lines.append(line)
            for name, cells in self.columns.items():
                cells.append(record.pop(name, ""))
            for name, cell in record.items():
                self.columns[name] = [""] * row + [cell]
                if len(self.columns) > limits.MAX_COLUMNS:
                    raise limits.too_many_columns(path)
        return self

    def refuse_faults(self, path: Path) -> None:
        for line, reason in self.faults.items():
            raise InputError(
                f"{path.name}, {self.unit} {line}: {reason}. Mend or remove it, since no row is skipped here."
            )

    def arrange(self, keys: list[Key]) -> None:
        """Take the order of another file, if that has the same rows."""
        if keys != self.keys and set(keys) == set(self.keys):
            row_of = {key: row for row, key in enumerate(self.keys)}
            self.keep([row_of[key] for key in keys])

    def keep(self, rows: Sequence[int | None]) -> None:
        """None makes an empty row."""

        def pick(cells: list[T], empty: T) -> list[T]:
            return [empty if row is None else cells[row] for row in rows]

        self.columns = {name: pick(cells, "") for name, cells in self.columns.items()}
        self.lines = pick(self.lines, 0)
        self.keys = self.keys and pick(self.keys, ("", "", 0))


def column_names(header: list[str]) -> list[str]:
    """The header's names, with its gaps filled and its repeats told apart."""
    names: list[str] = []
    for number, cell in enumerate(header, start=1):
        name = " ".join(cell.split()) or f"column {number}"
        while name in names:
            name += f" ({number})"
        names.append(name)
    return names
