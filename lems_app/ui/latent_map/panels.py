"""What the latent map tells of a sentence or a selection."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd
import streamlit as st
from markupsafe import Markup

from lems_analysis.exports import sentence_table
from lems_analysis.selections import (
    LEAST_FOR_INTERVAL,
    Contrast,
    contrast,
    finding_of,
    neighbours,
    shown_scores,
    worst_first,
)
from lems_analysis.view import SystemView
from lems_analysis.weak_slices import LEAST_P, Finding
from lems_app.figures.examples import output_html, references_html
from lems_app.figures.markup import differences, output_style, shortened, table, text_html
from lems_app.ui.downloads import download_table
from lems_app.ui.glossary import HELP
from lems_app.ui.latent_map.controls import search_for
from lems_app.ui.latent_map.selection import Selection
from lems_app.ui.markup import bold, div, field, filter_chip, lines, muted, percent, with_tooltip
from lems_app.ui.memory import memory
from lems_app.ui.open_run import model_is_here
from lems_app.ui.shell import PAGES
from lems_app.ui.text import literal

_NEIGHBOURS = 6
_TABLE_ROWS = 100


@st.cache_resource(max_entries=64, show_spinner=False)
def neighbours_of(_view: SystemView, name: str, row: int) -> list[tuple[int, float]]:
    return neighbours(_view.evaluation, row, _NEIGHBOURS)


def show_sentence(view: SystemView, row: int, close: Callable[[], None]) -> None:
    pair, run, routed = view.sentences.iloc[row], view.run, view.evaluation.filters > 0
    if pd.notna(output := pair["output"]):
        written = output_html(view, row)
    else:
        output = _decoded(view, view.id, row) if model_is_here(run) else ""
        written = differences(output, pair["reference"], output_style(view.evaluation))
    near = [
        [muted(f"{similarity:.2f}"), text_html(view.sentences["source"].iloc[other])]
        for other, similarity in neighbours_of(view, view.id, row)
    ]
    extras = " · ".join(
        f"{name}: {pair[name]}" for name in view.evaluation.user_columns if pd.notna(pair[name])
    )
    sure = f" {percent(pair['confidence'])} sure · " if routed else ""
    parts = [
        div("", filter_chip(pair["filter"]) if routed else "", muted(f"{sure}{pair['split']} · row {row}")),
        field("Source", text_html(pair["source"])),
        field("Reference", references_html(view, row, output), "reference") if view.references(row) else "",
        field(_output_heading(view, view.system, row), written, "correct"),
        field(_output_heading(view, view.against, row), _theirs(view, row)) if view.against else "",
        field("Your columns", text_html(extras[:600], "lems-muted")) if extras else "",
        field("Nearest sentences", table([], near), "similarity"),
    ]
    with st.container(horizontal=True, vertical_alignment="center", horizontal_alignment="distribute"):
        st.button("Back", icon=":material/arrow_back:", type="tertiary", on_click=close)
        if run and run.store.get(run.manifest.id):
            query = {"run": run.manifest.id, "sentence": pair["source"]}
            st.page_link(PAGES["Home"][0], label="Open on Home", query_params=query)
    st.html(div("lems-stack lems-sentence", *parts))


def _output_heading(view: SystemView, system: str, row: int) -> str:
    own, name = replace(view.alone, system=system), system if view.against else "Output"
    score = _sentence_score(own, row)
    verdict = [_judgement(own, row), score and f"{own.analysis.graded(own.metric).name} {score}"]
    return f"{name}: {', '.join(filter(None, verdict))}" if any(verdict) else name


def _theirs(view: SystemView, row: int) -> Markup:
    """The output of the system that is compared with, marked where it differs from this one's."""
    if not view.evaluation.decoded(str(view.against))[row]:
        return muted("Not decoded")
    ours = view.sentences["output"].iloc[row]
    return output_html(replace(view.alone, system=str(view.against)), row, ours if pd.notna(ours) else "")


@st.cache_resource(max_entries=64, show_spinner="Decoding")
def _decoded(_view: SystemView, name: str, row: int) -> str:
    """Most training sentences have no stored output."""
    pair, model = _view.evaluation.table.iloc[row], _view.run.model
    return model.readable(model.predict([pair["source"]], filter=int(pair["filter"]))[0])


def show_selection(view: SystemView, selection: Selection) -> None:
    evaluation, metric, chosen, size = view.evaluation, view.metric, selection.mask, int(selection.mask.sum())
    if not size:
        st.info("No sentence is selected. Widen the search or the lasso, or press Reset above the map.")
        return
    found = finding_of(view, chosen)
    count = Markup('<span class="lems-large lems-count">{:,}</span> {} {}').format(
        size, "sentence" if size == 1 else "sentences", muted(f"{percent(size / len(evaluation))} of all")
    )
    by = found.label if found else ", ".join(shortened(part, 80) for part in selection.parts)
    parts = [div("", lines(count, text_html(by, "lems-muted")))]
    tested = contrast(view, chosen, evaluation.tested, test=not (selection.by_score or found))
    split, rows = evaluation.split_name.capitalize(), []

    def add(
        name: str, scored: Contrast | None, among: np.ndarray | None = None, signed: bool = False
    ) -> None:
        if scored:
            share = "" if among is None else muted(_share(scored.sentences, int((chosen & among).sum())))
            rest = "–" if scored.outside is None else metric.format(scored.outside, signed)
            rows.append([text_html(f"{name} ") + share, bold(metric.format(scored.inside, signed)), rest])

    if view.against:
        both = np.isfinite(view.values)
        for system in (view.system, view.against):
            add(system, contrast(replace(view.alone, system=system), chosen, both))
        add("Gap", tested, evaluation.tested, signed=True)
    else:
        add(split, tested, evaluation.tested)
        add("Train", contrast(view, chosen, evaluation.trained), evaluation.trained)
    scores = table(["", "These", "The rest"], rows) if rows else ""
    reading = _finding(view, found) if found else _verdict(view, tested, selection.by_score)
    parts.append(field(with_tooltip(metric.name, metric.about), scores + div("lems-verdict", reading)))
    if words := view.evaluation.words.distinctive(chosen, 5):
        rows = [
            [text_html(found.word), *(percent(share) for share in (found.inside, found.outside))]
            for found in words
        ]
        parts.append(
            field("Words that set them apart", table(["", "These", "The rest"], rows), "distinctive")
        )
    st.html(div("lems-stack lems-selection", *parts))


def _share(scored: int, chosen: int) -> str:
    return f"({scored:,})" if scored == chosen else f"({scored:,} scored of {chosen:,})"


def _judgement(view: SystemView, row: int) -> str:
    """A translation that differs from its reference need not be wrong."""
    words = ("differs", "exact") if view.evaluation.scorer.prose else ("wrong", "right")
    return "" if pd.isna(right := view.sentences["correct"].iloc[row]) else words[bool(right)]


def _sentence_score(view: SystemView, row: int) -> str:
    value = shown_scores(view)[row]
    return "" if np.isnan(value) else view.analysis.graded(view.metric).format(value)


def _finding(view: SystemView, found: Finding) -> str:
    measure = view.measure
    p_value = f"p {'≤' if found.p_value <= LEAST_P else '='} {found.p_value:.3f}, corrected for the search"
    signed = bool(view.against)
    means = f"{measure.format(found.inside.value, signed)} against {measure.format(found.outside, signed)}"
    if view.against:
        what = f"A slice where the two differ: the gap in {measure.name}"
    elif found in view.findings.slices:
        what = f"A weak slice: {measure.name}"
    else:
        what = f"A gap that may come from the test set: {measure.name}"
    return f"{what} averages {means} " + muted(f"({p_value}). {found.reason}")


def _verdict(view: SystemView, tested: Contrast | None, by_score: bool) -> str:
    metric, split = view.metric, view.evaluation.split_name
    if tested is None:
        flatter = " Scores on training sentences flatter a model." if view.evaluation.trained.any() else ""
        return muted(f"No {split} sentence here has a score by {metric.name}.{flatter}")
    if tested.outside is None:
        return muted(f"Every {split} sentence is here, so there is no rest to compare with.")
    if by_score:
        return muted("No test: scores, outputs or references may have influenced this selection.")
    if tested.margin is None:
        return muted(f"Too few to compare: each side needs {LEAST_FOR_INTERVAL} {split} sentences.")
    gap = tested.inside - tested.outside
    side = "Higher" if gap > 0 else "Lower"
    if view.against:
        side = f"More in favour of {view.system if gap * metric.direction > 0 else view.against}"
    reading = "Could be chance" if abs(gap) <= tested.margin else f"{side} than the rest"
    figures = f"{metric.format(gap, signed=True)} ± {metric.format(tested.margin)}"
    return with_tooltip(f"{reading}: {figures}", HELP["slice_interval"])


def show_weakest(view: SystemView, flat: bool) -> None:
    """The panel while nothing is selected."""
    measure, split = view.measure, view.evaluation.split_name
    choosing = "**Click a label** or **drag a lasso**" if flat else "**Click a label** or **search**"
    st.markdown(f"{choosing} to see a score against the rest, or **click a point** to read it.")
    if not view.evaluation.tested.any():
        st.caption("This run has no dev or test split, so its weak spots cannot be found. Train it with one.")
        return
    if np.isnan(view.values).all():
        st.caption(literal(f"No {split} sentence has a value of {measure.name}."))
        return
    signed = bool(view.against)
    mean = measure.format(np.nanmean(view.values), signed)
    if view.against:
        title, unlike = "Where the two differ", "unlike the rest"
        about = (
            f"On the {split} sentences, {view.system} minus {view.against} averages {mean} in {measure.name}"
        )
    else:
        title, unlike = "Where it is weakest", "weaker"
        about = f"The {split} sentences' own {measure.name} averages {mean}"
    if view.findings.slices:
        about += f", but these groups are {unlike}. Click to select."
    elif not view.findings.searched:
        about += ". They are too few to look for slices."
    else:
        about += f". None of {view.findings.searched:,} slices was found to be {unlike}."
    if view.findings.test_set:
        about += " The Errors page also lists gaps that may come from the test set."
    st.html(field(title, muted(about), "weakest"))
    with st.container(gap=None, key="weakest"):
        for index, found in enumerate(view.findings.slices):
            mean = measure.format(np.nanmean(view.values[found.rows]), signed)
            st.button(
                f"**{mean}** {literal(found.label[:90])} :gray[({len(found.rows):,})]",
                key=f"weakest-{index}",
                type="tertiary",
                width="stretch",
                on_click=search_for,
                args=(view, found.search),
            )
    if view.findings.slices:
        colour = partial(memory().update, colour="weak")
        st.button("Colour them", icon=":material/format_color_fill:", on_click=colour)


def show_table(view: SystemView, selection: Selection) -> None:
    referenced, scored = bool(view.evaluation.reference_columns), bool(np.isfinite(shown_scores(view)).any())
    near = {row: similarity for row, similarity in selection.similarities.items() if selection.mask[row]}
    rows = np.array(list(near)) if near else worst_first(view, selection.mask)

    def exported() -> pd.DataFrame:
        frame = sentence_table(view, rows)
        if view.against:
            theirs = view.analysis.sentences(view.against)["output"].iloc[rows]
            frame[f"output of {view.against}"] = theirs.to_numpy()
            frame[f"gap in {view.measure.name}"] = view.values[rows].round(4)
        name = "similarity_to_search" if "similarity" in frame else "similarity"
        similarities = pd.Series(list(near.values()), name=name)
        return frame.join(similarities.round(4)) if near else frame

    with st.container(horizontal=True, vertical_alignment="center"):
        st.subheader("Selected sentences", anchor=False, width="content")
        worst = (
            "The worst come first."
            if view.evaluation.tested.all()
            else f"The {view.evaluation.split_name} sentences come first, from the worst."
        )
        if view.against:
            worst = "The largest differences come first."
        order = "The most similar come first." if near else worst if scored else ""
        cut = f" The table has the first {_TABLE_ROWS}, and the download all {len(rows):,}."
        st.caption(order + cut if len(rows) > _TABLE_ROWS else order)
        download_table(exported, "selected-sentences")
    cells = []
    for row, pair in zip(rows, view.sentences.iloc[rows[:_TABLE_ROWS]].to_dict("records"), strict=False):
        output = pair["output"] if pd.notna(pair["output"]) else None
        line: dict[str, str] = {"Source": text_html(pair["source"])}
        if referenced:
            line["Reference"] = references_html(view, row, output or "")
        line[text_html(view.system) if view.against else "Output"] = (
            muted("Not decoded") if output is None else output_html(view, row)
        )
        if view.against:
            line[text_html(view.against)] = _theirs(view, row)
            gap = view.values[row]
            line[with_tooltip("Gap", view.measure.name)] = (
                "" if np.isnan(gap) else view.measure.format(gap, True)
            )
        elif scored:
            line[with_tooltip("Score", view.analysis.graded(view.metric).name)] = lines(
                _sentence_score(view, row), muted(_judgement(view, row))
            )
        if near:
            line["Similarity"] = f"{near[row]:.2f}"
        line[""] = (
            lines(filter_chip(pair["filter"]), muted(pair["split"]))
            if view.evaluation.filters
            else muted(f"row {row}")
        )
        cells.append(line)
    st.html(div("lems-selected", table(list(cells[0]), [line.values() for line in cells])))
