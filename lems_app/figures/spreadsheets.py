"""Tables as files in which text stays text: a spreadsheet must not run `=1+1`."""

import io
import json
import re

import pandas as pd

from bitext import InputError
from bitext.marks import without_control_codes
from lems_analysis.latex import latex_table

_FORMULA_START = re.compile(r"\s*[=+\-@]|[\t\r]")
_FIGURE = r"$|[<+\-−]?\d"
_EXCEL_ROWS = 1_048_575


def shown_rows(table: pd.DataFrame) -> list[list[object]]:
    """For a page or a terminal, with two decimals for each score."""
    return [
        [f"{cell:.2f}" if isinstance(cell, float) else cell for cell in row]
        for row in table.itertuples(index=False)
    ]


def csv_bytes(table: pd.DataFrame) -> bytes:
    """CSV has no types, so text that would be run gets the apostrophe that spreadsheets take to mean text."""

    def guard(cell: object) -> object:
        cell = _plain(cell)
        return f"'{cell}" if isinstance(cell, str) and _FORMULA_START.match(cell) else cell

    guarded = table.rename(columns=guard).apply(
        lambda column: column if pd.api.types.is_numeric_dtype(column) else column.map(guard)
    )
    # A cell is quoted if it has a character of the line end, so that must have both.
    text = guarded.to_csv(index=False, lineterminator="\r\n")
    return text.encode("utf-8-sig")  # without the mark, Excel misreads UTF-8


def excel_bytes(table: pd.DataFrame) -> bytes:
    from openpyxl import Workbook
    from openpyxl.cell.cell import WriteOnlyCell

    if len(table) > _EXCEL_ROWS:
        raise InputError(f"A worksheet holds {_EXCEL_ROWS:,} rows, not {len(table):,}. Choose CSV.")
    workbook = Workbook(write_only=True)
    sheet = workbook.create_sheet()

    def cell(value: object) -> object:
        if not isinstance(value := _plain(value), str):
            return None if pd.isna(value) else value
        text = WriteOnlyCell(sheet, value)
        text.data_type = "s"
        return text

    for row in [table.columns, *table.astype(object).itertuples(index=False)]:
        sheet.append([cell(value) for value in row])
    file = io.BytesIO()
    workbook.save(file)
    return file.getvalue()


def latex_bytes(table: pd.DataFrame, caption: str) -> bytes:
    """Figures are set flush right, and those in one column have as many decimals as each other."""
    columns = [_aligned_decimals(column) for _, column in table.items()]
    alignment = "".join("r" if column.str.match(_FIGURE).all() else "l" for column in columns)
    return latex_table(table.columns, zip(*columns, strict=True), alignment, caption).encode()


def _aligned_decimals(column: pd.Series) -> pd.Series:
    if not pd.api.types.is_float_dtype(column):
        return column.map(str).astype(object)
    places = next((places for places in range(1, 4) if column.round(places).equals(column)), 4)
    return column.map(lambda value: "" if pd.isna(value) else f"{value:z.{places}f}").astype(object)


def json_lines_bytes(table: pd.DataFrame) -> bytes:
    return table.to_json(orient="records", lines=True, force_ascii=False).encode()


def _plain(cell: object) -> object:
    """A list, such as an answer, goes into one cell as JSON. Text loses its control codes."""
    if isinstance(cell, list):
        cell = json.dumps(cell, ensure_ascii=False)
    return without_control_codes(cell) if isinstance(cell, str) else cell
