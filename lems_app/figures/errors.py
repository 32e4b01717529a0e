"""An analysis as tables, each as HTML for the page and the report, and as a frame to export."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import pandas as pd
from markupsafe import Markup

from bitext.outputs.spans import Severity
from lems_analysis.edits import Edit
from lems_analysis.headlines import Headline, ranking_note, reach
from lems_analysis.kinds import KINDS
from lems_analysis.view import SystemView
from lems_analysis.weak_slices import LEAST_P, Finding
from lems_app.figures.markup import joined, table, text_html

SEVERITIES: tuple[Severity, ...] = ("critical", "major", "minor")
_NONE = Markup("<p>None was found.</p>")
_BOLD = Markup("<b>{}</b>").format


@dataclass(frozen=True)
class TitledTable:
    title: str
    about: str
    frame: pd.DataFrame
    html: Markup


def headline_html(headline: Headline) -> Markup:
    return Markup('<div class="lems-headline">{}{}</div>').format(
        _BOLD(text_html(headline.text)), note(headline.detail)
    )


def note(value: object) -> Markup:
    return text_html(value, "lems-muted")


def systems_table(view: SystemView) -> TitledTable:
    analysis = view.analysis
    metrics = {view.metric.key: view.metric} | {
        key: each for key, each in view.evaluation.metrics.items() if key != view.metric.key
    }
    rankings = {metric: ranking for metric in metrics.values() if (ranking := analysis.ranking(metric))}
    ties = {rank.system: ", ".join(rank.ties) for rank in next(iter(rankings.values()), [])}
    records, rows = [], []
    for system in analysis.ranked(view.metric):
        record: dict[str, object] = {"System": system}
        cells = [_BOLD(text_html(system)) if system == view.system else text_html(system)]
        for metric, ranking in rankings.items():
            if not (rank := next((rank for rank in ranking if rank.system == system), None)):
                cells.append(note("none"))
                continue
            places = "–".join(map(str, dict.fromkeys(rank.places)))
            record |= {metric.name: round(rank.score, metric.decimals), f"{metric.name} place": places}
            cells.append(joined([metric.format(rank.score), " ", note(f"#{places}")]))
        flagged = len({row for found in analysis.kinds(system).values() for row in found})
        records.append(record | {"Flagged outputs": flagged})
        rows.append([*cells, f"{flagged:,}", note(ties.get(system, ""))])
    headings = ["System", *(metric.name for metric in rankings), "Flagged outputs", "Ties with"]
    about = (
        "Each score is followed by the system's possible ranks, given its ties. The tests are paired "
        f"over {view.evaluation.unit_name}s, and corrected for the number of pairs of systems."
    )
    about = " ".join([about, *filter(None, (ranking_note(view, metric) for metric in rankings))])
    return TitledTable("Systems", about, pd.DataFrame(records), table(headings, rows))


def scores_table(view: SystemView) -> TitledTable:
    named = [(view.analysis.metrics[pair.metric].name, pair) for pair in view.gaps]
    if plain := view.gap_without_typography:
        named.insert(1, (f"{view.metric.name}, typography made alike", plain))
    cells, bars = [], []
    for name, pair in named:
        metric, gain = view.analysis.metrics[pair.metric], pair.gain
        p_value = f"{gain.p_value:.3f}" if gain.p_value >= 0.001 else "< 0.001"
        figures = metric.format(pair.b), metric.format(pair.a), metric.format(gain.value, True)
        cells.append([name, *figures, metric.format_interval(gain.interval), p_value])
        # Scores out of 100 share one scale.
        alike = [each for _, each in named if view.analysis.metrics[each.metric].bounds == metric.bounds]
        most = max(abs(end) for each in alike for end in each.gain.interval)
        bars.append(_bars(-most, most, 0)(gain.value, gain.interval, bool(gain.sign)))
    headings = ["Metric", view.system, str(view.against), "Gap", "95% interval", "p"]
    about = (
        "The intervals cover the choice of test sentences, one metric at a time. They do not cover the "
        "luck of training: another seed can move a score as much as a setting does."
    )
    return _titled("Scores", about, headings, cells, bars)


def slices_table(view: SystemView) -> TitledTable:
    title = "Slices with a larger or smaller gap" if view.against else "Weak slices"
    return _findings(
        view, view.findings.slices, title, f"{reach(view)} At most 1 analysis in 20 shows a slice by chance."
    )


def gaps_table(view: SystemView) -> TitledTable:
    about = (
        f"{view.measure.name} is worse here by more than chance, but the outputs may still be good. "
        "A good output can share few words with a freely written reference, so read the examples first."
    )
    return _findings(view, view.findings.test_set, "Gaps that may come from the test set", about)


def groups_table(view: SystemView) -> TitledTable:
    groups, measure, paired = view.groups, view.measure, bool(view.against)
    sure = {each.query for each in view.findings.slices}
    rule = 0 if paired or not groups else groups[0].mean.value
    ends = [rule, *(end for each in groups for end in each.mean.interval)]
    bar = _bars(min(ends), max(ends), rule)
    cells = [
        [
            each.by,
            each.label,
            f"{each.sentences:,}",
            measure.format(each.mean.value, paired),
            measure.format_interval(each.mean.interval, paired),
        ]
        for each in groups
    ]
    rows = [
        [
            note(by) if at and by != groups[at - 1].by else "",
            *map(text_html, rest),
            bar(each.mean.value, each.mean.interval, each.query in sure),
        ]
        for at, (each, (by, *rest)) in enumerate(zip(groups, cells, strict=True))
    ]
    headings = [
        "By",
        "Group",
        "Sentences",
        f"Gap in {measure.name}" if paired else measure.name,
        "95% interval",
    ]
    about = (
        f"{f'{view.system} minus {view.against}, as means' if paired else 'Means'} over sentences, with "
        f"intervals over {view.evaluation.unit_name}s. A group is in colour only if it is in the first table."
    )
    return TitledTable(
        "By column and length", about, _frame(cells, headings, names=2), table([*headings, ""], rows)
    )


def breakdown_table(view: SystemView, column: str) -> TitledTable:
    breakdown = view.breakdown(column)
    frame = breakdown.table({key: metric.name for key, metric in view.evaluation.metrics.items()})
    rows = [
        [text_html(value), f"{count:,}", *(f"{score:z.2f}" for score in scores)]
        for value, count, *scores in frame.itertuples(index=False)
    ]
    rows[-1] = [*map(_BOLD, rows[-1])]
    about = (
        f"Scores of {view.system} on {view.evaluation.split_name}. In the macro average, every value counts "
        "the same, however many sentences it has."
    )
    return TitledTable(f"Scores for each {breakdown.column}", about, frame, table([*frame], rows))


def kinds_table(view: SystemView) -> TitledTable:
    systems = [*filter(None, [view.system, view.against])]
    flagged = [view.analysis.flagged(system) for system in systems]
    counts = {
        KINDS[kind]: [int(view.compared[each[kind]].sum()) if kind in each else 0 for each in flagged]
        for kind in KINDS
        if any(kind in each for each in flagged)
    }
    rows = [[kind.name, *map(_count, found), note(kind.rule)] for kind, found in counts.items()]
    frame = pd.DataFrame(
        [[kind.name, *found] for kind, found in counts.items()], columns=["Kind of error", *systems]
    )
    about = (
        "A program flags these outputs, so read the examples. A fault that a reference shares is not counted."
    )
    return TitledTable("Kinds of error", about, frame, table(["Kind", *systems, "Rule"], rows))


def categories_table(view: SystemView) -> TitledTable:
    found = view.categories
    counts = {key: Counter(span.severity for span in spans) for key, spans in found.items()}
    severities = [severity for severity in SEVERITIES if any(severity in each for each in counts.values())]
    cells = [
        [
            category,
            origin,
            *(f"{counts[origin, category][each]:,}" for each in severities),
            f"{len({span.row for span in spans}):,}",
        ]
        for (origin, category), spans in found.items()
    ]
    headings = ["Category", "Marked by", *map(str.capitalize, severities), "Outputs"]
    about = "Errors that people or a model marked. An error that several raters marked counts once for each."
    return _titled("Marked errors", about, headings, cells)


def edits_table(view: SystemView) -> TitledTable:
    cells = [
        [edit.kind.capitalize(), edit.reference, edit.output, f"{edit.count:,}", f"{len(edit.rows):,}"]
        for edit in view.edits()
    ]
    about = "What the system writes in place of its nearest reference. The commonest come first."
    return _titled("Common edits", about, ["Edit", "Reference", "Output", "Times", "Outputs"], cells, names=3)


def edit_label(edit: Edit) -> str:
    if edit.reference and edit.output:
        return f"“{edit.reference}” becomes “{edit.output}”"
    return f"“{edit.reference}” is dropped" if edit.reference else f"“{edit.output}” is added"


def usage_table(view: SystemView) -> TitledTable:
    other = view.against or "a reference"
    sides = {"Less often": view.usage.missed, "More often": view.usage.overused}
    cells = [[side, each.text, each.in_outputs, each.in_references] for side in sides for each in sides[side]]
    halves = [
        table(
            [side, view.system, other],
            [
                [text_html(each.text), f"{each.in_outputs:,}", f"{each.in_references:,.0f}"]
                for each in phrases
            ],
        )
        for side, phrases in sides.items()
        if phrases
    ]
    return TitledTable(
        f"Words used more or less than in {other}",
        "How many times each is written. Only differences that hold after correction are listed. "
        "A different word is not always an error.",
        pd.DataFrame(cells, columns=["Use", "Phrase", f"Times in {view.system}", f"In {other}"]),
        Markup('<div class="lems-halves">{}</div>').format(joined(halves)) if halves else _NONE,
    )


def frequency_table(view: SystemView) -> TitledTable:
    bands, bar = view.frequencies, _bars(0, 100, None)
    headings = ["Frequency", "Words", "Precision", "Recall", "F1"]
    cells = [
        [each.frequency, f"{each.words:,}", *map("{:.1f}".format, (each.precision, each.recall, each.f1))]
        for each in bands
    ]
    if view.against in view.evaluation.own_systems:
        headings.append(f"F1 of {view.against}")
        for row, band in zip(cells, replace(view.alone, system=view.against).frequencies, strict=True):
            row.append(f"{band.f1:.1f}")
    corpus = "the training targets" if view.evaluation.trained.any() else "the references"
    about = (
        f"A word is right if the sentence's first reference has it. Its frequency is its count in {corpus}."
    )
    return _titled(
        "Word accuracy by frequency",
        about,
        headings,
        cells,
        [bar(each.f1, (0, each.f1), False) for each in bands],
    )


def _findings(view: SystemView, findings: list[Finding], title: str, about: str) -> TitledTable:
    measure, paired, cells = view.measure, bool(view.against), []
    for each in findings:
        inside = measure.format(each.inside.value, paired)
        cells.append(
            [
                each.label,
                f"{len(each.rows):,}",
                f"{inside} ({measure.format_interval(each.inside.interval)})" if paired else inside,
                measure.format(each.outside, paired),
                measure.format(each.delta.value, True),
                measure.format_interval(each.delta.interval),
                f"≤ {LEAST_P}" if each.p_value <= LEAST_P else f"{each.p_value:.3f}",
            ]
        )
    headings = [
        "Slice",
        "Sentences",
        f"Gap in {measure.name}" if paired else measure.name,
        "The rest",
        "Difference",
        "95% interval",
        "p",
    ]
    rows = [
        [
            Markup("{}<br>{}").format(text_html(label), note(each.reason))
            if each.reason
            else text_html(label),
            *rest,
        ]
        for each, (label, *rest) in zip(findings, cells, strict=True)
    ]
    return TitledTable(
        title, about, _frame(cells, headings, names=1), table(headings, rows) if rows else _NONE
    )


def _titled(
    title: str,
    about: str,
    headings: list[str],
    cells: list[list[str]],
    bars: Sequence[Markup] = (),
    names: int = 1,
) -> TitledTable:
    rows = [[*map(text_html, row), *bars[at : at + 1]] for at, row in enumerate(cells)]
    return TitledTable(
        title, about, _frame(cells, headings, names), table([*headings, ""] if bars else headings, rows)
    )


def _count(count: int) -> Markup:
    return _BOLD(f"{count:,}") if count else note(0)


def _frame(cells: list[list[str]], headings: list[str], names: int) -> pd.DataFrame:
    """Figures become numbers again, so that a spreadsheet can use them. The first columns hold `names`."""
    frame = pd.DataFrame(cells, columns=headings)
    for at in range(names, len(headings)):
        numbers = pd.to_numeric(frame.iloc[:, at].astype(str).str.replace(",", ""), errors="coerce")
        if numbers.notna().all():
            frame.isetitem(at, numbers)
    return frame


def _bars(
    low: float, high: float, rule: float | None
) -> Callable[[float, tuple[float, float], bool], Markup]:
    """Draws a point with its interval, on a scale that a table's rows share."""

    def place(value: float) -> float:
        return 100 * (value - low) / (high - low) if high > low else 50

    def bar(value: float, interval: tuple[float, float], sure: bool) -> Markup:
        left, right = map(place, interval)
        line = "" if rule is None else Markup('<u style="left:{:.1f}%"></u>').format(place(rule))
        return Markup(
            '<div class="lems-interval {}">{}<i style="left:{:.1f}%;width:{:.1f}%"></i>'
            '<b style="left:{:.1f}%"></b></div>'
        ).format("lems-sure" if sure else "", line, left, right - left, place(value))

    return bar
