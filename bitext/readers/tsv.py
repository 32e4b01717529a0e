"""Tab-separated lines, where a quote is text unless a spreadsheet wrapped a whole cell in it."""

import re
from collections import Counter
from itertools import islice

from bitext.readers.header import HEAD
from bitext.readers.table import Rows
from bitext.readers.text import lines_of
from bitext.wording import places

_QUOTED = r' *"((?:[^"]|"")*+)" *'
_WRAPPED = re.compile(_QUOTED)
_CELL = re.compile(rf"\t({_QUOTED}(?=\t|\Z)|[^\t]*)")


def tab_rows(text: str, remarks: list[str]) -> Rows:
    if '"' not in text:
        yield from enumerate((line.split("\t") for line in lines_of(text)), start=1)
        return
    widths = Counter(line.count("\t") + 1 for line in islice(lines_of(text), HEAD) if "\t" in line)
    width = max(widths, key=widths.__getitem__, default=2)
    exported = _from_spreadsheet(text, width)
    unwrapped = 0
    fragments = []
    for number, line in enumerate(lines_of(text), start=1):
        cells = _cells(line, width)
        if '"' in line:
            if len(cells) == 1 and line.count('"') % 2:
                fragments.append(number)
            for column, cell in enumerate(cells):
                if (wrapped := _WRAPPED.fullmatch(cell)) and (exported or _needed_wrapping(wrapped[1])):
                    cells[column] = wrapped[1].replace('""', '"')
                    unwrapped += 1
        yield number, cells
    if unwrapped:
        remarks.append(f"Removed the quotes that a spreadsheet put around {unwrapped:,} of the cells.")
    if fragments:
        remarks.append(
            f"A lone quote and no tab at {places('line', fragments)}. A TSV cell cannot hold a line break, "
            "so a neighbouring pair may be cut short. Save such a sheet as CSV or .xlsx."
        )


def _cells(line: str, width: int) -> list[str]:
    """A tab between quotes is text only where the row would otherwise be too wide."""
    cells = line.split("\t")
    if len(cells) > width and '"' in line:
        joined = [match[1] for match in _CELL.finditer("\t" + line)]
        if len(joined) == width:
            return joined
    return cells


def _needed_wrapping(inside: str) -> bool:
    return '"' in inside or "\t" in inside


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
