import csv
import io
import json
import subprocess

import openpyxl
import pandas as pd
import pytest

from lems_app.figures.spreadsheets import csv_bytes, excel_bytes, json_lines_bytes, latex_bytes

FORMULAS = ["=1+1", "+1", "-2+3", "@SUM(A1)", " =1", "\t=1"]
PLAIN = ["a = b", 'say "hi", then\nstop', "పైన", "#N/A"]


@pytest.fixture
def table():
    texts = [*FORMULAS, *PLAIN, None]
    right = pd.array([True] * (len(texts) - 1) + [None], "boolean")
    return pd.DataFrame({"=name": texts, "number": -1.5, "right": right})


def test_csv_guards_what_a_spreadsheet_would_run_and_nothing_else(table):
    heading, *rows = csv.reader(io.StringIO(csv_bytes(table).decode("utf-8-sig")))
    assert heading[0] == "'=name"
    assert [row[0] for row in rows] == [*(f"'{text}" for text in FORMULAS), *PLAIN, ""]
    assert {row[1] for row in rows} == {"-1.5"}


def test_excel_keeps_text_as_it_is_and_as_text(table):
    texts, numbers, right = openpyxl.load_workbook(io.BytesIO(excel_bytes(table))).active.columns
    assert [cell.value for cell in texts] == ["=name", *FORMULAS, *PLAIN, None]
    assert {cell.data_type for cell in texts[:-1]} == {"s"}
    assert (numbers[1].value, right[1].value, right[-1].value) == (-1.5, True, None)


def test_a_carriage_return_does_not_start_a_row_of_csv():
    written = csv_bytes(pd.DataFrame({"a\r=2": ["x\r=1+1"], "b": ["y"]})).decode("utf-8-sig")
    assert list(csv.reader(io.StringIO(written, newline=""))) == [["a\r=2", "b"], ["x\r=1+1", "y"]]


@pytest.mark.parametrize("code", "\x00\x0b\x1b\x7f\x9b\uffff")
def test_control_codes_reach_no_spreadsheet(code):
    table = pd.DataFrame({"a": [f"{code}=1"]})
    assert openpyxl.load_workbook(io.BytesIO(excel_bytes(table))).active["A2"].value == "\ufffd=1"
    assert csv_bytes(table).decode("utf-8-sig").split() == ["a", "\ufffd=1"]


def test_json_lines_changes_nothing(table):
    rows = [json.loads(line) for line in json_lines_bytes(table).splitlines()]
    assert [row["=name"] for row in rows] == [*FORMULAS, *PLAIN, None]


@pytest.mark.latex
@pytest.mark.parametrize("signs", ["1–4 ±é", 'say "hi"', "„a“ «b» ąþđ ≥ − α я 猫 పై ế 🙂 \u200f\x1b"])
def test_latex_compiles_whatever_the_text(tmp_path, signs):
    names = ["[a] “é” 50%_\\input{x} #$&~^<|>\n", "*≤ 0.005", signs]
    table = pd.DataFrame({"a&b": names, "n": [-1.5, 2, 3]})
    (tmp_path / "table.tex").write_bytes(latex_bytes(table, f"100% {signs}"))
    document = r"\documentclass{article}\usepackage{booktabs}\begin{document}\input{table}\end{document}"
    (tmp_path / "paper.tex").write_text(document)
    command = ["pdflatex", "-halt-on-error", "-interaction=nonstopmode", "paper"]
    made = subprocess.run(command, cwd=tmp_path, capture_output=True)
    assert made.returncode == 0, made.stdout[-1_000:].decode(errors="replace")
