"""What every form of file is turned into: named columns of text."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from bitext.readers.reading import Skipped

Row = tuple[int, list[str]]  # where it starts in the file, and its cells
Rows = Iterator[Row]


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


def column_names(header: list[str]) -> list[str]:
    """The header's names, with its gaps filled and its repeats told apart."""
    names: list[str] = []
    for number, cell in enumerate(header, start=1):
        name = " ".join(cell.split()) or f"column {number}"
        while name in names:
            name += f" ({number})"
        names.append(name)
    return names
