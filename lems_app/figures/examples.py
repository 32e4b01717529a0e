"""The sentences behind a claim, with every reference, and with the words in question marked."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np
import pandas as pd
import regex
from markupsafe import Markup

from bitext.outputs import Span
from bitext.tokenisers import UNSPACED_SCRIPT
from lems_analysis.kinds import KINDS
from lems_analysis.text import tokens
from lems_analysis.view import SystemView
from lems_app.figures.errors import SEVERITIES, TitledTable, note
from lems_app.figures.markup import differences, joined, output_style, shortened, table, text_html

_LONGEST = 5_000  # characters of a text that are shown
_MOST_FLAGS = 6  # that are named under one output

Mark = tuple[int, int, str, str]  # where it starts and ends, its CSS class, and its tooltip


def examples_table(
    view: SystemView, rows: Sequence[int] | np.ndarray, shown: int, phrase: str = ""
) -> TitledTable:
    """The worst first, or those on which two systems differ most. The frame has all, and the HTML `shown`."""
    rows = _in_order(view, np.asarray(rows, int))
    systems, references = [*filter(None, [view.system, view.against])], view.evaluation.reference_columns
    scores = f"Gap in {view.measure.name}" if view.against else view.measure.name
    columns = [
        ("row", rows),
        ("source", view.sentences["source"].iloc[rows]),
        *((system, view.analysis.sentences(system)["output"].iloc[rows]) for system in systems),
        *((name, view.sentences[name].iloc[rows]) for name in references),
        (scores, view.values[rows].round(4)),
        ("flags", ["; ".join(_flags(view.spans(row))) for row in rows]),
    ]
    frame = pd.DataFrame({at: np.asarray(cells) for at, (_, cells) in enumerate(columns)})
    listed = frame.drop_duplicates([1, 2])[0].head(shown)
    frame.columns = pd.Index([name for name, _ in columns])
    headings = ["Row", "Source", *systems]
    if references:
        headings.append("References" if references[1:] else "Reference")
    html = table(
        [*headings, scores if len(scores) < 16 else "Score"], [_cells(view, row, phrase) for row in listed]
    )
    about = ["The largest differences come first." if view.against else "The worst come first."]
    if phrase:
        about.append(f"“{phrase}” is marked.")
    elif view.against or references:
        sides = "two outputs" if view.against else "output and its nearest reference"
        about.append(f"Marks show an error that was flagged, or else where the {sides} differ.")
    if len(rows) > len(listed):
        about.append(f"These are {len(listed)} of {len(rows):,}.")
    return TitledTable(
        "Examples", " ".join(about), frame, Markup('<div class="lems-examples">{}</div>').format(html)
    )


def output_html(view: SystemView, row: int, other: str | None = None, phrase: str = "") -> Markup:
    """With its flags, and with the text as it was written if anything was taken out.

    Without a flag, marks show where it differs from `other`, or else from its nearest reference.
    """
    output, style, spans = view.sentences["output"].iloc[row], output_style(view.evaluation), view.spans(row)
    if pd.isna(output) or not output.strip():
        parts = [note("(empty)")]
    elif phrase or (marks := _span_marks(spans, "output")):
        parts = [_marked(output, _phrase_marks(output, phrase) if phrase else marks, style)]
    else:
        other = _nearest_reference(view, row, output) if other is None else other
        parts = [differences(output, other or output, style)]
    if flags := _flags(spans):
        more = [f"{len(flags) - _MOST_FLAGS} more"] if len(flags) > _MOST_FLAGS else []
        chips = (text_html(shortened(flag, 90), "lems-flag") for flag in [*flags[:_MOST_FLAGS], *more])
        parts.append(Markup("<div>{}</div>").format(joined(chips)))
    if raw := view.evaluation.raw.get(view.system, {}).get(row):
        written = note(shortened(raw, _LONGEST))
        parts.append(
            Markup('<details class="lems-raw"><summary>As written</summary>{}</details>').format(written)
        )
    return joined(parts)


def references_html(view: SystemView, row: int, output: str, phrase: str = "") -> Markup:
    style = output_style(view.evaluation)
    return joined(
        Markup('<div class="lems-reference">{}</div>').format(
            _marked(text, _phrase_marks(text, phrase), style)
            if phrase
            else differences(text, output or text, style)
        )
        for text in view.references(row)
    )


def _nearest_reference(view: SystemView, row: int, output: str) -> str:
    words = set(tokens(output))
    return min(view.references(row), key=lambda text: len(words ^ set(tokens(text))), default="")


def _in_order(view: SystemView, rows: np.ndarray) -> np.ndarray:
    values = view.values[rows]
    order = view.measure.direction * values
    if view.against:
        # A slice's examples show the way in which it departs from the whole.
        known = view.values[np.isfinite(view.values)]
        lean = np.nansum(values - known.mean()) if 0 < len(rows) <= len(known) / 2 else 0
        order = -np.sign(lean) * values if lean else -np.abs(values)
    return rows[np.argsort(order, kind="stable")]


def _cells(view: SystemView, row: int, phrase: str) -> list[str]:
    source, output = (view.sentences[side].iloc[row] for side in ("source", "output"))
    cells: list[str] = [note(row), _marked(source, _span_marks(view.spans(row), "source"))]
    if view.against:
        other = replace(view.alone, system=view.against)
        theirs = other.sentences["output"].iloc[row]
        cells += [
            output_html(view, row, theirs if pd.notna(theirs) else "", phrase),
            output_html(other, row, output, phrase),
        ]
    else:
        cells.append(output_html(view, row, phrase=phrase))
    if view.evaluation.reference_columns:
        differs = not (view.against or _span_marks(view.spans(row), "output"))
        cells.append(references_html(view, row, output if differs else "", phrase))
    value = view.values[row]
    return [*cells, "" if np.isnan(value) else view.measure.format(value, bool(view.against))]


def _flags(spans: Sequence[Span]) -> list[str]:
    return [*dict.fromkeys(map(_described, sorted(spans, key=lambda span: SEVERITIES.index(span.severity))))]


def _described(span: Span) -> str:
    name = KINDS[span.category].name if span.category in KINDS else f"{span.category} ({span.severity})"
    return f"{name}: {span.note}" if span.note else name


def _span_marks(spans: Sequence[Span], side: str) -> list[Mark]:
    """The most severe first."""
    placed = [span for span in spans if span.side == side and span.end > span.start]
    placed.sort(key=lambda span: SEVERITIES.index(span.severity))
    return [(span.start, span.end, f"lems-{span.severity}", _described(span)) for span in placed]


def _phrase_marks(text: str, phrase: str) -> list[Mark]:
    """Punctuation may stand between its words."""
    if not phrase:
        return []
    pattern = r"[\W_]*+".join(map(regex.escape, tokens(phrase)))
    whole = pattern if UNSPACED_SCRIPT.search(phrase) else rf"(?<!\w){pattern}(?!\w)"
    return [
        (found.start(), found.end(), "", "")
        for found in regex.finditer(whole, text[:_LONGEST], regex.IGNORECASE)
    ]


def _marked(text: str, marks: Sequence[Mark], style: str = "") -> Markup:
    """Where marks overlap, the first gives the colour."""
    text, parts = shortened(text, _LONGEST), list[str]()
    marks = [mark for mark in marks if mark[0] < len(text)][:200]
    for start, end in pairwise(
        sorted({0, len(text), *(min(edge, len(text)) for mark in marks for edge in mark[:2])})
    ):
        if over := [mark for mark in marks if mark[0] <= start < mark[1]]:
            tooltip = "; ".join(dict.fromkeys(mark[3] for mark in over))
            parts.append(
                Markup('<mark class="{}" title="{}">{}</mark>').format(over[0][2], tooltip, text[start:end])
            )
        else:
            parts.append(text[start:end])
    return text_html(joined(parts), style)
