"""Examples bear their claim out."""

import re
from dataclasses import replace

import numpy as np

from bitext.outputs import Span
from lems_analysis.analysis import Analysis
from lems_analysis.view import SystemView
from lems_app.figures.errors import categories_table
from lems_app.figures.examples import examples_table
from tests.in_memory import evaluation_of, view_of

NAMES = [f"{a}{b}{c}" for a in "BDKLM" for b in "aeiou" for c in ("ra", "no", "sel")]
SOURCES = [f"{name} says so, then leaves the house" for name in NAMES]


def marked(html):
    return re.findall(r"<mark[^>]*>([^<]+)</mark>", html)


def test_a_missed_phrase_is_marked_in_whichever_reference_has_it_and_across_punctuation():
    first = [f"{name} sagt das und geht aus dem Haus" for name in NAMES]
    second = [
        f"{name} sagt das, und geht aus dem Haus" if row % 2 else f"{name} sagt, geht das und aus dem Haus"
        for row, name in enumerate(NAMES)
    ]
    view = view_of(SOURCES, first, first, more_references=[second])
    phrase = next(each for each in view.usage.missed if each.text.startswith("sagt geht"))
    rows = view.rows_of(phrase)
    assert rows == [*range(0, len(NAMES), 2)]
    table = examples_table(view, rows, 50, phrase.text)
    assert [text[:10] for text in marked(table.html)] == ["sagt, geht"] * len(rows)
    assert table.frame["reference 2"].tolist() == [second[row] for row in rows]


def test_a_flagged_row_says_which_number_is_at_fault():
    sources = [f"{name} pays 250 euros for the room" for name in NAMES]
    references = [f"{name} zahlt 250 Euro für das Zimmer" for name in NAMES]
    view = view_of(sources, references, [references[0].replace("250", "520"), *references[1:]])
    table = examples_table(view, view.analysis.kinds("system")["numbers"], 5)
    assert re.fullmatch(r"Changed numbers: .*250.*", table.frame["flags"].item()) and marked(table.html)[
        0
    ] in ("250", "520")


def test_marked_errors_are_shown_by_severity_and_counted_and_exports_name_the_systems():
    outputs = [f"<i>{name}</i> sagt das und geht" for name in NAMES]
    spans = [
        Span(row=0, origin="mqm", category="Style", severity="minor", start=0, end=16),
        Span(row=0, origin="mqm", category="Accuracy", start=12, end=20),
        Span(row=1, origin="mqm", category="Accuracy", side="source", start=0, end=4),
    ]
    evaluation = evaluation_of(SOURCES, None, {"ours": outputs, "theirs": outputs[::-1]})
    view = SystemView.of(
        Analysis(replace(evaluation, spans={"ours": spans}, raw={"ours": {0: "<think>hm</think>"}})), "ours"
    )
    html = examples_table(view, [0, 1], 5).html
    assert re.findall(r'<mark class="lems-(\w+)"[^>]*>([^<]+)', html) == [
        ("minor", "&lt;i&gt;Bara&lt;/i&gt; "),
        ("major", "sagt"),
        ("major", " das"),
        ("major", "Bano"),
    ]
    assert "&lt;think&gt;hm" in html
    assert categories_table(view).frame.to_numpy().tolist() == [
        ["Accuracy", "mqm", 2, 0, 2],
        ["Style", "mqm", 0, 1, 1],
    ]
    assert [*examples_table(view.against_best, np.arange(3), 5).frame][:4] == [
        "row",
        "source",
        "ours",
        "theirs",
    ]
