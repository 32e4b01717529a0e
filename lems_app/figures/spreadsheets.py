"""Tables as files in which text stays text: a spreadsheet must not run `=1+1`."""

import io
import json
import re

import pandas as pd

from bitext import InputError
from lems_analysis.latex import latex_table

_FORMULA_START = re.compile(r"\s*[=+\-@]|[\t\r]")
_EXCEL_ROWS = 1_048_575


def csv_bytes(table: pd.DataFrame) -> bytes:
    """CSV has no types, so text that would be run gets the apostrophe that spreadsheets take to mean text."""

    def guard(cell: object) -> object:
        cell = _flat(cell)
        return f"'{cell}" if isinstance(cell, str) and _FORMULA_START.match(cell) else cell

    guarded = table.rename(columns=guard).apply(
        lambda column: column if pd.api.types.is_numeric_dtype(column) else column.map(guard)
    )
    return guarded.to_csv(index=False).encode("utf-8-sig")  # without the mark, Excel misreads UTF-8


def excel_bytes(table: pd.DataFrame) -> bytes:
    from openpyxl import Workbook
    from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE, WriteOnlyCell

    if len(table) > _EXCEL_ROWS:
        raise InputError(f"A worksheet holds {_EXCEL_ROWS:,} rows, not {len(table):,}. Choose CSV.")
    workbook = Workbook(write_only=True)
    sheet = workbook.create_sheet()

    def cell(value: object) -> object:
        if not isinstance(value := _flat(value), str):
            return None if pd.isna(value) else value
        text = WriteOnlyCell(sheet, ILLEGAL_CHARACTERS_RE.sub("\ufffd", value))
        text.data_type = "s"
        return text

    for row in [table.columns, *table.astype(object).itertuples(index=False)]:
        sheet.append([cell(value) for value in row])
    file = io.BytesIO()
    workbook.save(file)
    return file.getvalue()


def latex_bytes(table: pd.DataFrame, caption: str) -> bytes:
    alignment = "".join("r" if pd.api.types.is_numeric_dtype(kind) else "l" for kind in table.dtypes)
    return latex_table(table.columns, table.itertuples(index=False), alignment, caption).encode()


def json_lines_bytes(table: pd.DataFrame) -> bytes:
    return table.to_json(orient="records", lines=True, force_ascii=False).encode()


def _flat(cell: object) -> object:
    """A list, such as an answer, goes into one cell as JSON."""
    return json.dumps(cell, ensure_ascii=False) if isinstance(cell, list) else cell
