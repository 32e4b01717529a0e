"""An analysis as tables, each as HTML for the page and the report, and as a frame to export."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from html import escape

import numpy as np
import pandas as pd
from markupsafe import Markup

from lems_analysis.comparison import Comparison
from lems_analysis.headlines import Headline, View
from lems_analysis.kinds import KINDS
from lems_analysis.scores import METRIC_NAMES
from lems_analysis.usage import Phrase
from lems_analysis.weak_slices import LEAST_P
from lems_app.figures.markup import differences, output_style, table, text_html


@dataclass(frozen=True)
class Table:
    title: str
    about: str
    frame: pd.DataFrame
    html: str


def headline_html(headline: Headline) -> str:
    detail = _note(headline.detail)
    return f'<div class="lems-headline"><b>{text_html(headline.text)}</b>{detail}</div>'


def systems_table(view: View) -> Table:
    standings, evaluation = view.analysis.standings(), view.analysis.evaluation
    kinds = {each.system: view.analysis.kinds(each.system).values() for each in standings}
    records, rows = [], []
    for each in standings:
        places = {metric: "–".join(map(str, dict.fromkeys(ranks))) for metric, ranks in each.ranks.items()}
        flagged, ties = len(set[int]().union(*kinds[each.system])), ", ".join(each.ties[evaluation.metric])
        record: dict[str, object] = {"System": each.system}
        for metric, value in each.scores.items():
            record |= {METRIC_NAMES[metric]: round(value, 1), f"{METRIC_NAMES[metric]} place": places[metric]}
        records.append(record | {"Flagged outputs": flagged})
        name = f"<b>{text_html(each.system)}</b>" if each.system == view.system else text_html(each.system)
        scores = [f"{value:.1f} {_note(f'#{places[metric]}')}" for metric, value in each.scores.items()]
        rows.append([name, *scores, f"{flagged:,}", _note(ties)])
    headings = ["System", *map(METRIC_NAMES.__getitem__, standings[0].scores), "Flagged outputs", "Ties with"]
    about = (
        "After each score come the places that the system could hold, given its ties. "
        f"The tests are paired over {_units(view)}, and corrected for the number of pairs of systems."
    )
    return Table("Systems", about, pd.DataFrame(records), _html(headings, rows))


def scores_table(comparison: Comparison, a: str, b: str) -> Table:
    reach = max(1.0, *(abs(end) for pair in comparison.scores for end in pair.gain.interval))
    bar, records, rows = _bars(-reach, reach, 0), [], []
    for pair in comparison.scores:
        name, first, second, *rest = pair.cells.values()
        records.append([name, round(pair.b, 1), round(pair.a, 1), round(pair.gain.value, 1), *rest[1:]])
        rows.append(
            [
                name,
                second,
                first,
                *map(escape, rest),
                bar(pair.gain.value, pair.gain.interval, bool(pair.gain.sign)),
            ]
        )
    headings = ["Metric", b, a, "Gap", "95% interval", "p"]
    about = (
        "The intervals cover the choice of test sentences, one metric at a time. They do not cover the "
        "luck of training: another seed can move a score as much as a setting does."
    )
    frame = pd.DataFrame(records, columns=["Metric", f"B: {b}", f"A: {a}", *headings[3:]])
    return Table("Scores", about, frame, _html([*headings, ""], rows))


def slices_table(view: View) -> Table:
    found, signed = view.slices.slices, bool(view.against)
    headings = [
        "Slice",
        "Sentences",
        "Gap here" if signed else view.measure.name,
        "The rest",
        "Difference",
        "95% interval",
        "p",
    ]
    cells = [
        [
            each.label,
            f"{len(each.rows):,}",
            view.measure.figure(each.inside.value, signed) + f" ({view.span(each.inside.interval)})" * signed,
            view.measure.figure(each.outside, signed),
            view.measure.figure(each.delta.value, True),
            view.span(each.delta.interval),
            f"{'≤ ' * (each.p_value <= LEAST_P)}{each.p_value:.3f}",
        ]
        for each in found
    ]
    about = f"{view.reach()} At most 1 analysis in 20 shows a slice by chance."
    title = "Slices where the gap is unlike the rest's" if signed else "Weak slices"
    html = (
        _html(headings, [map(text_html, row) for row in cells])
        if found
        else "<p>None stands out from chance.</p>"
    )
    return Table(title, about, _frame(cells, headings), html)


def groups_table(view: View) -> Table:
    groups, signed = view.analysis.groups(view.system, view.against, view.key), bool(view.against)
    sure = {each.query for each in view.slices.slices}
    ends = [end for each in groups for end in each.mean.interval] + [0] * (signed or not groups)
    bar = _bars(min(ends), max(ends), 0 if signed or not groups else groups[0].mean.value)
    headings = [
        "By",
        "Group",
        "Sentences",
        f"Gap in {view.measure.name}" if signed else view.measure.name,
        "95% interval",
    ]
    cells, rows = [], []
    for at, each in enumerate(groups):
        figures = [view.measure.figure(each.mean.value, signed), view.span(each.mean.interval, signed)]
        cells.append([each.by, each.label, f"{each.sentences:,}", *figures])
        by = _note(each.by) if at and each.by != groups[at - 1].by else ""
        rows.append(
            [by, *map(text_html, cells[-1][1:]), bar(each.mean.value, each.mean.interval, each.query in sure)]
        )
    about = (
        f"{f'{view.system} minus {view.against}, as means' if signed else 'Means'} over sentences, with "
        f"intervals over {_units(view)}. A group is in colour only if it stands out after correction."
    )
    return Table("By column and length", about, _frame(cells, headings), _html([*headings, ""], rows))


def kinds_table(view: View) -> Table:
    systems = [view.system, *[view.against] * bool(view.against)]
    found = [view.analysis.kinds(str(system)) for system in systems]
    cells = [
        [KINDS[kind].name, *(len(each.get(kind, [])) for each in found), KINDS[kind].rule]
        for kind in found[0]
    ]
    rows = [
        [
            name,
            *(f"<b>{count:,}</b>" if count else _note(0) for count in counts),
            _note(rule),
        ]
        for name, *counts, rule in cells
    ]
    headings = ["Kind", *map(str, systems), "Rule"]
    about = (
        "Simple rules flag these outputs, so read the examples. What a reference also does is not counted."
    )
    frame = pd.DataFrame([row[:-1] for row in cells], columns=["Kind of error", *headings[1:-1]])
    return Table("Kinds of error", about, frame, _html(headings, rows))


def usage_table(view: View) -> Table:
    usage, other = view.analysis.usage(view.system, view.against), view.against or "a reference"
    sides: dict[str, list[Phrase]] = {"Less often": usage.missed, "More often": usage.overused}
    cells = [[side, each.text, each.made, each.wanted] for side in sides for each in sides[side]]
    halves = [
        _html(
            [side, view.system, other],
            [[text_html(each.text), f"{each.made:,}", f"{each.wanted:,.0f}"] for each in phrases],
        )
        for side, phrases in sides.items()
        if phrases
    ]
    return Table(
        f"Words used more or less than in {other}",
        "How many times each is written. Only differences that hold after correction are listed.",
        pd.DataFrame(cells, columns=["Use", "Phrase", f"Times in {view.system}", f"In {other}"]),
        f'<div class="lems-halves">{"".join(halves)}</div>'
        if halves
        else "<p>None stands out from chance.</p>",
    )


def frequency_table(view: View) -> Table:
    bands, bar = view.analysis.frequencies(view.system), _bars(0, 100, None)
    headings = ["Frequency", "Words", "Precision", "Recall", "F1"]
    cells = [
        [
            each.frequency,
            f"{each.words:,}",
            *(f"{value:.1f}" for value in (each.precision, each.recall, each.f1)),
        ]
        for each in bands
    ]
    if view.against and view.against not in view.analysis.guests:
        headings.append(f"F1 of {view.against}")
        cells = [
            [*row, f"{each.f1:.1f}"]
            for row, each in zip(cells, view.analysis.frequencies(view.against), strict=True)
        ]
    rows = [[*row, bar(each.f1, (0, each.f1), False)] for row, each in zip(cells, bands, strict=True)]
    counted = "the references" if view.analysis.atlas().held_out.all() else "the training targets"
    about = (
        f"A word is right if the sentence's first reference has it. Its frequency is its count in {counted}."
    )
    return Table("Word accuracy by frequency", about, _frame(cells, headings), _html([*headings, ""], rows))


def examples_table(view: View, rows: Sequence[int] | np.ndarray, shown: int) -> Table:
    """The worst first, or those on which two systems differ most. The frame has all, and the HTML `shown`."""
    analysis, rows = view.analysis, np.asarray(rows, int)
    measure = analysis.measure(view.system, view.against, view.key)
    frame = analysis.atlas(view.system).sentences.iloc[rows][["source", "output", "reference"]]
    values, figure = measure.values[rows], f"Gap in {measure.name}" if view.against else measure.name
    order = -values if measure.lower_is_better else values
    if view.against:
        theirs = analysis.comparison(view.system, view.against).pairs.set_index("row_b")["output_a"]
        frame.insert(2, "other output", theirs.reindex(rows, fill_value=""))
        # A slice's examples show the way in which it departs from the whole.
        known = measure.values[np.isfinite(measure.values)]
        lean = np.nansum(values - known.mean()) if 0 < len(rows) <= len(known) / 2 else 0
        order = -np.sign(lean) * values if lean else -np.abs(values)
    frame = (
        frame.assign(score=values.round(4))
        .iloc[np.argsort(order, kind="stable")]
        .rename_axis("row")
        .reset_index()
    )
    referenced, code = bool(analysis.atlas().outputs.statistics), output_style(analysis.evaluation)

    def differing(one: str, other: str) -> str:
        return differences(one, other or one, code) if one.strip() else _note("(empty)")

    html = []
    for row, source, output, other, *rest in (
        frame.drop_duplicates(["source", "output"]).head(shown).itertuples(index=False)
    ):
        score = "" if np.isnan(rest[-1]) else view.measure.figure(rest[-1], bool(view.against))
        cells = [_note(row), text_html(source[:5_000]), differing(output, other)]
        cells += [differing(other, output)] * bool(view.against or referenced)
        html.append([*cells, *[text_html(rest[0], code)] * bool(view.against and referenced), score])
    headings = [
        "Row",
        "Source",
        view.system,
        *[view.against] * bool(view.against),
        *["Reference"] * referenced,
    ]
    first = "Those that differ most" if view.against else "The worst"
    sides = "two outputs" if view.against else "output and the reference"
    about = f"{first} come first." + f" Marks show where the {sides} differ." * bool(
        view.against or referenced
    )
    about += f" These are {len(html)} of {len(frame):,}." * (len(frame) > len(html))
    examples = _html([*map(str, headings), figure if len(figure) < 16 else "Score"], html)
    return Table("Examples", about, frame, f'<div class="lems-examples">{examples}</div>')


def _note(value: object) -> str:
    return text_html(value, "lems-muted")


def _units(view: View) -> str:
    return "sentences" if view.analysis.documents is None else "documents"


def _frame(cells: list[list[str]], headings: list[str]) -> pd.DataFrame:
    """Figures become numbers again, so that a spreadsheet can use them. The first column names the rows."""
    frame = pd.DataFrame(cells, columns=headings)
    for at in range(1 + (headings[0] == "By"), len(headings)):
        numbers = pd.to_numeric(frame.iloc[:, at].astype(str).str.replace(",", ""), errors="coerce")
        if numbers.notna().all():
            frame.isetitem(at, numbers)
    return frame


def _html(headings: Sequence[str], rows: Iterable[Iterable[object]]) -> str:
    return str(table(headings, [map(Markup, row) for row in rows]))


def _bars(low: float, high: float, rule: float | None) -> Callable[[float, tuple[float, float], bool], str]:
    """Draws a point with its interval, on a scale that a table's rows share."""

    def place(value: float) -> float:
        return 100 * (value - low) / (high - low) if high > low else 50

    def bar(value: float, interval: tuple[float, float], sure: bool) -> str:
        left, right = map(place, interval)
        line = "" if rule is None else f'<u style="left:{place(rule):.1f}%"></u>'
        return (
            f'<div class="lems-interval{" lems-sure" * sure}">{line}'
            f'<i style="left:{left:.1f}%;width:{right - left:.1f}%"></i>'
            f'<b style="left:{place(value):.1f}%"></b></div>'
        )

    return bar
