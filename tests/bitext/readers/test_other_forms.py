"""Two aligned files, JSON, Parquet and workbooks; bytes that are not text; the limits."""

import bz2
import datetime
import gzip
import io
import json
import zipfile

import openpyxl
import pandas as pd
import pytest

from bitext import InputError
from bitext.readers import ReadOptions, limits, read_corpus

PAIRS = [("Good night.", "Bonne nuit."), ("Thank you.", "Merci.")]
FRAME = pd.DataFrame(PAIRS, columns=["en", "fr"])


def workbook(**sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for number, row in enumerate(rows, start=1):
            for column, cell in enumerate(row, start=1):
                value, style = cell if isinstance(cell, tuple) else (cell, None)
                written = sheet.cell(number, column, value)
                written.number_format = style or written.number_format
    book.save(content := io.BytesIO())
    return content.getvalue()


def zipped(name, content):
    with zipfile.ZipFile(archive := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as file:
        file.writestr(name, content)
    return archive.getvalue()


def test_blank_lines_and_inner_breaks_never_shift_two_files(write):
    paths = [
        write("a.en", "one\n\nthree\rmore\u2028yet\nfour\tx\n\n\n"),
        write("a.fr", "un\r\ndeux\r\ntrois\r\nquatre"),
    ]
    reading = read_corpus(paths)
    assert list(reading.corpus) == [("one", "un"), ("three\rmore\u2028yet", "trois"), ("four\tx", "quatre")]
    assert reading.lines == [1, 3, 4] and [skipped.line for skipped in reading.skipped] == [2, 5, 6]
    assert read_corpus(paths, ReadOptions(source="2", header=True)).corpus.sources == ["trois", "quatre"]


def test_two_files_that_are_not_two_sides_are_refused(write):
    with pytest.raises(InputError, match=r"a\.en has 4 lines and a\.fr has 3"):
        read_corpus([write("a.en", "a\nb\nc\n\n"), write("a.fr", "a\nc\n\n")])
    with pytest.raises(InputError, match="--dev or --test"):
        read_corpus([write("train.tsv", "a\tb\n"), write("dev.tsv", "c\td\n")])
    for pair in ("a\tb\n", "a ||| b\n", '{"en": "a", "fr": "b"}\n'):
        with pytest.raises(InputError, match="each a table of pairs"):
            read_corpus([write("train.txt", pair * 4), write("dev", pair * 4)])
    with pytest.raises(InputError, match="not 3 files"):
        read_corpus([write("a.en", "a\n")] * 3)


@pytest.mark.parametrize(
    "text",
    [
        *(FRAME.to_json(orient=orient) for orient in ("records", "columns", "values", "table")),
        json.dumps(FRAME.to_dict("list")),
        json.dumps({"version": 1, "data": FRAME.to_dict("records")}),
        "\n".join(json.dumps(record, indent=2) for record in FRAME.to_dict("records")),
        "\n".join(map(json.dumps, PAIRS)),
        json.dumps([{"fr": "Seul."}, *FRAME.to_dict("records")]),
        '{"en": "Good night.", "fr": "Bonne nuit."}\n\n{"fr": "Merci.", "en": "Thank you.", "new": 1}\n',
    ],
)
def test_the_usual_shapes_of_json(read, text):
    assert list(read("export", text).corpus) == PAIRS


def test_json_values_are_text_as_written_and_further_fields_are_kept(read):
    reading = read(
        "a.jsonl",
        '{"id": 1, "translation": {"en": 1.50, "fr": true}}\n'
        '{"id": 2, "translation": {"en": "x", "fr": null}}\n"stray"\n'
        '{"id": 3, "translation": {"fr": "null", "en": 12}, "meta": {"tags": ["é", 2]}}\n',
    )
    assert list(reading.corpus) == [("1.50", "true"), ("12", "null")]
    assert reading.corpus.columns == {"id": ["1", "3"], "meta.tags": ["", '["é", 2]']}
    assert [skipped.line for skipped in reading.skipped] == [2, 3]


def test_a_table_whose_cells_are_json_is_still_a_table(read):
    assert list(read("a.txt", '{"a": 1}\tone\n[2]\ttwo\n').corpus) == [('{"a": 1}', "one"), ("[2]", "two")]


def test_parquet_with_translation_structs_nulls_and_an_index(read):
    records = [{"en": source, "fr": target} for source, target in [*PAIRS, ("Alone.", None)]]
    frame = pd.DataFrame({"translation": records, "score": [0.5, None, 1]}, index=[5, 9, 7])
    reading = read("a.parquet", frame.to_parquet())
    assert list(reading.corpus) == PAIRS and reading.corpus.columns == {"score": ["0.5", ""]}
    assert "Skipped 1 row (no target): row 3." in reading.notes()


def test_a_workbook_gives_the_text_that_its_cells_show(read):
    shown = {
        "007": (7, "000"),
        "1.50": (1.5, "0.00"),
        "1,200": (1200, "#,##0"),
        "25%": (0.25, "0%"),
        "12": 12,
        "0.3": 0.1 + 0.2,
        "TRUE": True,
        "N/A": "N/A",
        "a\rb": "a_x000D_b",
        "2024-03-01": datetime.date(2024, 3, 1),
    }
    rows = [
        [None, "A title"],
        [],
        [None, "SOURCE", "Target"],
        *([None, cell, "x"] for cell in shown.values()),
    ]
    reading = read("a.xlsx", workbook(Phrases=rows))
    assert reading.corpus.sources == list(shown) and not reading.corpus.columns
    assert "Dates" in reading.remarks[0] and "row 13" in reading.remarks[0]


def test_the_sheet_that_holds_pairs_is_read_unless_another_is_chosen(read):
    content = workbook(Notes=[["Read me"]], Train=[["en", "fr"], *PAIRS], Dev=[["a", "un"], ["two", "deux"]])
    reading = read("a.xlsx", content)
    assert list(reading.corpus) == PAIRS and "Sheets not read: Notes, Dev." in reading.notes()[-1]
    assert read("a.xlsx", content, sheet="dev").lines == read("a.xlsx", content, sheet=3).lines == [1, 2]
    with pytest.raises(InputError, match="It has Notes, Train, Dev"):
        read("a.xlsx", content, sheet="Test")


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", "source,target\ntea,thé\n".encode("cp1252"), "line 2: byte 0xE9 is not UTF-8. Save it"),
        ("a.tsv", "a\tb\n".encode("utf-16"), "not UTF-8"),
        ("a.tsv", "a\tb\n".encode("utf-16-le"), "not UTF-8"),
        ("a.tsv.gz", gzip.compress(b"a\tb\n" * 99)[:-12], "incomplete gzip"),
        ("a.tsv.bz2", bz2.compress(b"a\tb\n"), "bzip2"),
        ("a.xlsx", workbook(A=PAIRS)[:-99], "damaged workbook"),
        ("a.xls", b"\xd0\xcf\x11\xe0 and so on", "Save it as .xlsx"),
        ("a.parquet", FRAME.to_parquet()[:-20], "incomplete Parquet"),
        ("a.jsonl", '{"en": "a", "fr": "b"}\n{"en": "c", "fr": "d"\n{"en": "e"}\n', "line 2: not valid JSON"),
        (
            "a.jsonl",
            '{"en": "a", "fr": "b"}\r\n{"en": "c",\r\n\r\n  {"en": "e"}\r\n',
            "line 2: not valid JSON",
        ),
        ("a.jsonl", '{"en": "a", "fr":\n{"en": "c"}\n{"en": "e"}\n', "line 1: not valid JSON"),
        ("a.jsonl", '{"en": "a", "fr": "b"\n\n\n', "line 1: not valid JSON"),
        ("a.json", '{"data": [\n{"en": "a"},\n{"en": b}]}', "line 3, column 8"),
        ("a.json", '[\n{"en": "a",\n "fr": b}]', "line 3, column 8"),
        ("a.jsonl", '{"en": "a", "fr": "\\ud83d"}\n', "line 1: .ud83d is half"),
        ("a.json", "[" * 100_000, "nested too deeply"),
        ("a.json", "[]", "no rows"),
        ("a.json", '{"en": ["a", "b"], "fr": ["c"]}', r"en \(2\), fr \(1\)"),
        ("a.tsv", "a\tb\nc\t" + "x" * 100_001, "line 2: 100,001 characters"),
        ("a.csv", "source,target\nc," + "x" * 200_000, "line 2: a cell is over the limit"),
        ("a.tsv", "x\t" * 200_000, "200 columns"),
        ("a.tsv", "a\tb\nc\t" + "x" * 10_000_000, "line 2: over the limit of 10,000,000 characters"),
        ("a.json", json.dumps({f"key {n}": "x" for n in range(500)}), "200 columns"),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 45 else "…",
)
def test_a_refusal_names_its_cause(read, name, content, message):
    with pytest.raises(InputError, match=message):
        read(name, content)


def test_a_folder_or_a_missing_file_is_refused(tmp_path):
    for path in (tmp_path, tmp_path / "missing.tsv"):
        with pytest.raises(InputError, match="Cannot read"):
            read_corpus([path])


def test_size_is_judged_once_unpacked(read, monkeypatch):
    monkeypatch.setattr(limits, "MAX_BYTES", 50_000)
    text = b"a\tb\n" * 20_000
    repeated = pd.DataFrame({"en": ["x" * 100] * 2_000, "fr": "y"}).to_parquet()
    for name, content in {
        "a.gz": gzip.compress(text),
        "a.xlsx": zipped("a", text),
        "a.parquet": repeated,
    }.items():
        assert len(content) < limits.MAX_BYTES
        with pytest.raises(InputError, match="once unpacked"):
            read(name, content)


def test_rows_are_limited_in_every_form(read, monkeypatch):
    monkeypatch.setattr(limits, "MAX_ROWS", 5)
    frame = pd.concat([FRAME] * 4)
    files = {
        "a.csv": frame.to_csv(),
        "a.json": frame.to_json(orient="records"),
        "a.parquet": frame.to_parquet(),
        "a.xlsx": workbook(A=PAIRS * 4),
    }
    for name, content in files.items():
        with pytest.raises(InputError, match="limit of 5 rows"):
            read(name, content)
