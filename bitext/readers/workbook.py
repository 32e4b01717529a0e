"""Excel workbooks, with each cell as the text that it shows."""

import io
import re
import warnings
import zipfile
import zlib
from datetime import date, datetime, time, timedelta
from itertools import islice
from pathlib import Path
from typing import Any

from bitext.errors import InputError
from bitext.readers import limits
from bitext.readers.header import HEAD, find_header, tabulate
from bitext.readers.reading import ReadOptions
from bitext.readers.table import Rows, Table
from bitext.readers.text import clean
from bitext.wording import places

_PLAIN_FORMAT = re.compile(r"(#,##)?(0+)(?:\.(0+))?(%?)")
_ESCAPED_CONTROL = re.compile(r"_x(00[01][0-9A-F])_")


def read_workbook(content: bytes, path: Path, options: ReadOptions) -> Table:
    import openpyxl

    try:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            if sum(member.file_size for member in archive.infolist()) > limits.MAX_BYTES:
                raise limits.too_large(path)
        with warnings.catch_warnings(action="ignore", category=UserWarning):  # about styles and extensions
            book = openpyxl.load_workbook(io.BytesIO(content), read_only=True, data_only=True)
            sheet = _choose_sheet(book.worksheets, path, options)
            table = Table(form=f"Excel, sheet {sheet.title}", unit="row")
            if others := [other.title for other in book.worksheets if other is not sheet]:
                table.remarks.append(f"Sheets not read: {', '.join(others)}. Choose one with --sheet.")
            return tabulate(_rows(sheet, table.remarks), table, path, options, stray_cells=0)
    except InputError:
        raise
    except (
        zipfile.BadZipFile,
        zlib.error,
        LookupError,
        OSError,
        SyntaxError,
        TypeError,
        ValueError,
    ) as error:
        raise InputError(
            f"{path.name} is a damaged workbook, or another kind of zip archive. "
            "Save it again as .xlsx, or unpack it and give the file inside."
        ) from error


def _choose_sheet(sheets: list[Any], path: Path, options: ReadOptions) -> Any:
    if options.sheet is not None:
        keys = {str(number): sheet for number, sheet in enumerate(sheets, start=1)}
        keys |= {sheet.title.casefold(): sheet for sheet in sheets}
        if (wanted := str(options.sheet).casefold()) not in keys:
            titles = ", ".join(sheet.title for sheet in sheets)
            raise InputError(f"{path.name} has no sheet {options.sheet!r}. It has {titles}.")
        return keys[wanted]

    def merit(sheet: Any) -> tuple[bool, bool, bool]:
        head = [[clean(cell) for cell in cells] for _, cells in islice(_rows(sheet, []), HEAD)]
        wide = sum(sum(map(bool, cells)) > 1 for cells in head)
        return wide > 1, sheet.sheet_state == "visible", find_header(head, options) is not None

    return max(sheets, key=merit)


def _rows(sheet: Any, remarks: list[str]) -> Rows:
    sheet.reset_dimensions()  # some programs record a wrong size
    converted = []
    blank = 0
    for number, cells in enumerate(sheet.iter_rows(), start=1):
        texts = [_shown(cell) for cell in cells]
        while texts and not texts[-1]:
            texts.pop()
        if not texts:
            blank += 1  # formatting alone can stretch a sheet far below its last row
            continue
        yield from ((row, []) for row in range(number - blank, number))
        blank = 0
        if any(cell.data_type in ("d", "e") for cell in cells):
            converted.append(number)
        yield number, texts
    if converted:
        remarks.append(
            f"Dates or formula errors, perhaps not as they were typed: {places('row', converted)}."
        )


def _shown(cell: Any) -> str:
    value = cell.value
    if value is None:
        return ""
    if isinstance(value, str):
        return _ESCAPED_CONTROL.sub(lambda match: chr(int(match[1], 16)), value)
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, datetime) and value.time() == time():
        return str(value.date())
    if isinstance(value, date | time | timedelta):
        return str(value)
    if plain := _PLAIN_FORMAT.fullmatch(cell.number_format):
        grouped, digits, decimals, percent = plain.groups("")
        width = len(digits) + (len(decimals) + 1 if decimals else 0)
        return f"{value * (100 if percent else 1):0{width}{grouped and ','}.{len(decimals)}f}{percent}"
    return str(value) if isinstance(value, int) else f"{value:.15g}"
