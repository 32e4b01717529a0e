"""Tab-separated lines, where a quote is text unless a spreadsheet wrapped a whole cell in it."""

import re
from collections import Counter
from itertools import islice

from bitext.readers.header import HEAD
from bitext.readers.table import Rows
from bitext.readers.text import lines_of
from bitext.wording import places

_QUOTED = r' *+"((?:[^"]++|"")*+)" *+'
_WRAPPED = re.compile(_QUOTED)
_WHOLE_CELL = re.compile(r'"(?<![^\t\n]")(?:[^"]++|"")*+"(?=\t|\r?\n|\Z)')
_BREAK = "\0"  # which no text holds
_CELL = re.compile(rf"\t({_QUOTED}(?=\t|\Z)|[^\t]*)")


def tab_rows(text: str, remarks: list[str]) -> Rows:
    if '"' not in text:
        yield from enumerate((line.split("\t") for line in lines_of(text)), start=1)
        return
    width = _width(text)
    text, spanning = _join_broken_cells(text, width)
    exported = _from_spreadsheet(text, width)
    unwrapped, number = 0, 1
    broken = []
    for line in lines_of(text):
        cells = _cells(line, width)
        if '"' in line:
            for column, cell in enumerate(cells):
                if (wrapped := _WRAPPED.fullmatch(cell)) and (exported or _needed_wrapping(wrapped[1])):
                    cells[column] = wrapped[1].replace('""', '"')
                    unwrapped += 1
        breaks = line.count(_BREAK) if spanning else 0
        if breaks:
            cells = [cell.replace(_BREAK, "\n") for cell in cells]
            broken.append(number)
        yield number, cells
        number += 1 + breaks
    if unwrapped:
        remarks.append(f"Removed the quotes that a spreadsheet put around {unwrapped:,} of the cells.")
    if broken:
        remarks.append(f"A quoted cell holds a line break: {places('line', broken)}.")


def _width(text: str) -> int:
    """The usual number of cells, by the lines that are surely whole rows where there are any."""
    rows = [line.split("\t") for line in islice(lines_of(text), HEAD) if "\t" in line]
    whole = [cells for cells in rows if not any(cell.count('"') % 2 for cell in cells)]
    widths = Counter(map(len, whole or rows))
    return max(widths, key=widths.__getitem__, default=2)


def _join_broken_cells(text: str, width: int) -> tuple[str, bool]:
    """Hide the line breaks in quoted cells. Two quotes with whole rows at or between them are only text."""

    def hide(cell: re.Match[str]) -> str:
        if "\n" not in cell[0]:
            return cell[0]
        end = text.find("\n", cell.end())
        lines = text[text.rfind("\n", 0, cell.start()) + 1 : end if end >= 0 else len(text)]
        whole = sum(line.count("\t") + 1 >= width for line in lines.split("\n"))
        inner = cell[0].count("\t")
        fits = not inner or lines.count("\t") - inner + 1 == width
        return cell[0].replace("\n", _BREAK) if whole < 2 and fits else cell[0]

    joined = _WHOLE_CELL.sub(hide, text)
    return joined, _BREAK in joined


def _cells(line: str, width: int) -> list[str]:
    """A tab between quotes is text only where the row would otherwise be too wide."""
    cells = line.split("\t")
    if len(cells) > width and '"' in line:
        joined = [match[1] for match in _CELL.finditer("\t" + line)]
        if len(joined) == width:
            return joined
    return cells


def _needed_wrapping(inside: str) -> bool:
    return '"' in inside or "\t" in inside or "\r" in inside or _BREAK in inside


def _from_spreadsheet(text: str, width: int) -> bool:
    """Whether `"Hello."` is a wrapped cell here, and not a quotation. The file's other cells tell."""
    seen: Counter[str] = Counter()
    for line in lines_of(text):
        for cell in _cells(line, width):
            if wrapped := _WRAPPED.fullmatch(cell):
                seen["needed" if _needed_wrapping(wrapped[1]) else "comma" if "," in cell else "plain"] += 1
            elif '"' in cell:
                return False  # a spreadsheet would have wrapped this one
            elif any(map(str.isalpha, cell)):
                seen["bare comma" if "," in cell else "bare"] += 1
    wraps_all = seen["bare"] + seen["bare comma"] <= width < seen["plain"] + seen["comma"]
    wraps_commas = not seen["plain"] and not seen["bare comma"]  # as Excel does
    return bool(seen["needed"]) or wraps_all or wraps_commas
