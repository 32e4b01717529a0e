"""Arbitrary text, written by other libraries in each form, is read back as it was."""

import csv
import gzip
import io
import json
import random
import unicodedata

import openpyxl
import pandas as pd
import pytest

from bitext.readers import read_corpus

PIECES = [
    *"abcXYZ019 ,;'\"\\|#=$*<>{}[]:.?éñЖ猫పె्ि👩",
    *["e\u0301", "\u200c", "\u00a0", "\u2028", "\u2029", "\x85", "\t", "\n", "\r", "\r\n", '""', "  "],
    *["NA", "null", "nan", "None", "007", "1.50", "true", "<unk>", "</s>", "&amp;", "|||", "source"],
]


def random_pairs(rng, without):
    pieces = [piece for piece in PIECES if not set(piece) & set(without)]

    def cell():
        text = "".join(rng.choices(pieces, k=rng.randint(1, 9)))
        return text if text.strip() else cell()

    return [(cell(), cell()) for _ in range(rng.randint(3, 25))]


def delimited(delimiter, **dialect):
    def write(rows, end):
        def line(row):
            text = io.StringIO()
            csv.writer(text, delimiter=delimiter, **dialect).writerow(row)
            return text.getvalue().removesuffix("\r\n") + end

        return ["".join(map(line, [("source", "target"), *rows]))]

    return write


def records(rows):
    return [{"src": source, "tgt": target} for source, target in rows]


def workbook(rows, end):
    book = openpyxl.Workbook()
    for row in [("Input", "Output"), *rows]:
        book.active.append(row)
    for row in book.active.iter_rows():
        for cell in row:
            cell.data_type = "s"  # or "=…" would be a formula
    book.save(content := io.BytesIO())
    return [content.getvalue()]


def json_lines(items, end, escaped):
    return ["".join(json.dumps(item, ensure_ascii=escaped) + end for item in items)]


# Each form's file name, the characters that it cannot hold, and its writer.
FORMS = {
    "comma": ("a.csv", "", delimited(",")),
    "semicolon": ("a.csv", "", delimited(";")),
    "all quoted": ("a.csv", "", delimited(",", quoting=csv.QUOTE_ALL)),
    "spreadsheet tsv": ("a.tsv", "\n\r", delimited("\t")),
    "tsv with line breaks": ("a.tsv", "\t", delimited("\t")),
    "all-quoted tsv": ("a.tsv", "\n", delimited("\t", quoting=csv.QUOTE_ALL)),
    "plain tsv": (
        "a.txt",
        '\t\n"',
        lambda rows, end: ["".join(f"{a}\t{b}{end}" for a, b in [("en", "te"), *rows])],
    ),
    "json lines": ("a.jsonl", "", lambda rows, end: json_lines(records(rows), end, escaped=False)),
    "translation": (
        "a.data",
        "",
        lambda rows, end: json_lines(
            [{"translation": {"de": a, "en": b}} for a, b in rows], end, escaped=True
        ),
    ),
    "json list": ("a.json", "", lambda rows, end: [json.dumps(records(rows), indent=1).replace("\n", end)]),
    "parquet": ("a.parquet", "", lambda rows, end: [pd.DataFrame(records(rows)).to_parquet()]),
    "xlsx": ("a.xlsx", "\r", workbook),
    "aligned": (
        "a.txt",
        "\n",
        lambda rows, end: ["".join(row[side] + end for row in rows) for side in (0, 1)],
    ),
}


@pytest.mark.parametrize("form", FORMS)
def test_what_was_written_is_read_back(form, write):
    name, without, writer = FORMS[form]
    for seed in range(10 if form in ("xlsx", "parquet") else 60):
        rng = random.Random(seed)
        pairs = random_pairs(rng, without)
        paths = []
        for number, content in enumerate(writer(pairs, rng.choice(["\n", "\r\n"]))):
            suffix = ""
            if isinstance(content, str):
                content = content.encode(rng.choice(["utf-8", "utf-8-sig"]))
                content, suffix = rng.choice([(content, ""), (gzip.compress(content), ".gz")])
            paths.append(write(f"{number}{name}{suffix}", content))
        expected = [tuple(unicodedata.normalize("NFC", cell.strip()) for cell in pair) for pair in pairs]
        reading = read_corpus(paths)
        assert list(reading.corpus) == expected, f"seed {seed}"
        assert not reading.skipped
