"""What the latent map tells of a sentence or a selection."""

from collections.abc import Callable
from functools import partial

import numpy as np
import pandas as pd
import streamlit as st
from markupsafe import Markup

from lems_analysis.atlas import Atlas
from lems_analysis.measures import Measure
from lems_analysis.slices import LEAST_FOR_INTERVAL, Contrast, Slices
from lems_analysis.weak_slices import LEAST_P, Finding
from lems_app.experiments.runs import Run
from lems_app.figures.markup import differences, output_style, shortened, table
from lems_app.ui.downloads import download_table
from lems_app.ui.glossary import HELP
from lems_app.ui.latent_map.controls import search_for
from lems_app.ui.latent_map.selection import Selection
from lems_app.ui.markup import bold, div, field, filter_chip, lines, muted, percent, with_tooltip
from lems_app.ui.memory import memory
from lems_app.ui.open_run import Opened, model_is_here
from lems_app.ui.shell import PAGES
from lems_app.ui.text import literal, text_html

_NEIGHBOURS = 6
_TABLE_ROWS = 100


@st.cache_resource(max_entries=64, show_spinner=False)
def neighbours_of(_atlas: Atlas, name: str, row: int) -> list[tuple[int, float]]:
    return _atlas.neighbours(row, _NEIGHBOURS)


def show_sentence(opened: Opened, row: int, close: Callable[[], None]) -> None:
    atlas, scores = opened.atlas, opened.slices.sentence_scores
    pair, style = atlas.sentences.iloc[row], output_style(atlas.evaluation)
    reference, output = pair["reference"], pair["output"]
    if pd.isna(output):
        output = (
            _decoded(opened.run, atlas, opened.id, row) if opened.run and model_is_here(opened.run) else ""
        )
    score = _sentence_score(scores, row)
    verdict = ", ".join(filter(None, [_judgement(atlas, row), score and f"{scores.name} {score}"]))
    near = [
        [muted(f"{similarity:.2f}"), text_html(atlas.sentences["source"].iloc[other])]
        for other, similarity in neighbours_of(atlas, opened.id, row)
    ]
    extras = " · ".join(
        f"{name.partition(':')[2]}: {pair[name]}" for name in atlas.user_columns if pd.notna(pair[name])
    )
    sure = f" {percent(pair['confidence'])} sure · " if atlas.labels else ""
    where = muted(f"{sure}{pair['split']} · row {row}")
    parts = [
        div("", filter_chip(pair["filter"]) if atlas.labels else "", where),
        field("Source", text_html(pair["source"])),
        field("Reference", differences(reference, output, style), "reference") if reference else "",
        field(
            f"Output: {verdict}" if verdict else "Output",
            differences(output, reference or output, style),
            "correct",
        ),
        field("Your columns", text_html(extras[:600], "lems-muted")) if extras else "",
        field("Nearest sentences", table([], near), "similarity"),
    ]
    with st.container(horizontal=True, vertical_alignment="center", horizontal_alignment="distribute"):
        st.button("Back", icon=":material/arrow_back:", type="tertiary", on_click=close)
        if opened.run and opened.store.get(opened.run.manifest.id):
            query = {"run": opened.run.manifest.id, "sentence": pair["source"]}
            st.page_link(PAGES["Home"][0], label="Open on Home", query_params=query)
    st.html(div("lems-stack lems-sentence", *parts))


@st.cache_resource(max_entries=64, show_spinner="Decoding")
def _decoded(_run: Run, _atlas: Atlas, name: str, row: int) -> str:
    """Most training sentences have no stored output."""
    pair, model = _atlas.as_spelt.iloc[row], _run.model
    return model.readable(model.predict([pair["source"]], filter=int(pair["filter"]))[0])


def show_selection(slices: Slices, selection: Selection) -> None:
    atlas, chosen, size = slices.atlas, selection.mask, int(selection.mask.sum())
    if not size:
        st.info("No sentence is selected. Widen the search or the lasso, or press Reset above the map.")
        return
    weak = slices.weak_slice(chosen)
    count = Markup('<span class="lems-large lems-count">{:,}</span> {} {}').format(
        size, "sentence" if size == 1 else "sentences", muted(f"{percent(size / len(atlas))} of all")
    )
    by = weak.label if weak else ", ".join(shortened(part, 80) for part in selection.parts)
    parts = [div("", lines(count, text_html(by, "lems-muted")))]
    held_out = slices.contrast(chosen, tested=not (selection.by_score or weak))
    figure = slices.measure.figure
    rows = [
        [
            f"{name} " + muted(_share(found.sentences, int((chosen & pool).sum()))),
            bold(figure(found.inside)),
            "–" if found.outside is None else figure(found.outside),
        ]
        for name, pool, found in [
            ("Held out", atlas.held_out, held_out),
            ("Train", ~atlas.held_out, slices.contrast(chosen, held_out=False)),
        ]
        if found
    ]
    scores = table(["", "These", "The rest"], rows) if rows else ""
    reading = (
        _finding(slices.measure, weak) if weak else _verdict(slices.measure, held_out, selection.by_score)
    )
    verdict = div("lems-verdict", reading)
    term = slices.metric if slices.metric in HELP else None
    parts.append(field(slices.name, scores + verdict, term))
    if words := atlas.words.distinctive(chosen, 5):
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


def _judgement(atlas: Atlas, row: int) -> str:
    """A translation that differs from its reference need not be wrong."""
    words = ("differs", "exact") if atlas.evaluation.metric == "bleu" else ("wrong", "right")
    return words[bool(atlas.sentences["correct"].iloc[row])] if atlas.scored[row] else ""


def _sentence_score(scores: Measure, row: int) -> str:
    value = scores.values[row]
    return "" if np.isnan(value) else scores.figure(value) if scores.column else f"{value:.0f}"


def _finding(measure: Measure, weak: Finding) -> str:
    p_value = f"p {'≤' if weak.p_value <= LEAST_P else '='} {weak.p_value:.3f}, corrected for the search"
    means = f"{measure.figure(weak.inside.value)} against {measure.figure(weak.outside)}"
    return f"A weak slice: {measure.name} averages {means} " + muted(f"({p_value})")


def _verdict(measure: Measure, held_out: Contrast | None, by_score: bool) -> str:
    if held_out is None and measure.column:
        return muted(f"No held-out sentence here has a value of {measure.name}.")
    if held_out is None:
        return muted("None of these is held out, and scores on training sentences flatter a model.")
    if held_out.outside is None:
        return muted("Every held-out sentence is here, so there is no rest to compare with.")
    if by_score:
        return muted("No test: scores, outputs or references may have had a say in choosing these.")
    if held_out.margin is None:
        return muted(f"Too few to compare: that needs {LEAST_FOR_INTERVAL} held-out sentences on each side.")
    gap = held_out.inside - held_out.outside
    side = "Better" if (gap > 0) != measure.lower_is_better else "Worse"
    reading = "Could be chance" if abs(gap) <= held_out.margin else f"{side} than the rest"
    figures = f"{measure.figure(gap, signed=True)} ± {measure.figure(held_out.margin)}"
    return with_tooltip(f"{reading}: {figures}", HELP["slice_interval"])


def show_weakest(opened: Opened, flat: bool) -> None:
    """The panel while nothing is selected."""
    slices, measure = opened.slices, opened.slices.measure
    choosing = "**Click a label** or **drag a lasso**" if flat else "**Click a label** or **search**"
    st.markdown(f"{choosing} to see a score against the rest, or **click a point** to read it.")
    if not slices.atlas.held_out.any():
        st.caption("This run has no dev or test split, so its weak spots cannot be found. Train it with one.")
        return
    if np.isnan(measure.values).all():
        st.caption(literal(f"No held-out sentence has a value of {measure.name}."))
        return
    about = (
        f"The held-out sentences' own {measure.name} averages {measure.figure(np.nanmean(measure.values))}"
    )
    if slices.weakest:
        about += f", but {'more' if measure.lower_is_better else 'less'} over these. Click to select."
    elif not slices.findings.searched:
        about += ". They are too few to look for weak slices."
    else:
        about += f". None of {slices.findings.searched:,} slices is weaker than chance would give."
    st.html(field("Where it is weakest", muted(about), "weakest"))
    with st.container(gap=None, key="weakest"):
        for index, found in enumerate(slices.weakest):
            mean = measure.figure(found.inside.value)
            st.button(
                f"**{mean}** {literal(found.label[:90])} :gray[({len(found.rows):,})]",
                key=f"weakest-{index}",
                type="tertiary",
                width="stretch",
                on_click=search_for,
                args=(opened, found.search),
            )
    if slices.weakest:
        colour = partial(memory().update, colour="weak")
        st.button("Colour them", icon=":material/format_color_fill:", on_click=colour)


def show_table(slices: Slices, selection: Selection) -> None:
    atlas, scores = slices.atlas, slices.sentence_scores
    referenced, scored = bool(atlas.scored.any()), bool(np.isfinite(scores.values).any())
    near = {row: similarity for row, similarity in selection.similarities.items() if selection.mask[row]}
    rows = np.array(list(near)) if near else slices.worst_first(selection.mask)

    def exported() -> pd.DataFrame:
        frame = atlas.export(rows)
        name = "similarity_to_search" if "similarity" in frame else "similarity"
        similarities = pd.Series(list(near.values()), name=name)
        return frame.join(similarities.round(4)) if near else frame

    with st.container(horizontal=True, vertical_alignment="center"):
        st.subheader("Selected sentences", anchor=False, width="content")
        worst = (
            "The worst come first." if atlas.held_out.all() else "Held-out ones come first, from the worst."
        )
        order = "The most similar come first." if near else worst if scored else ""
        cut = f" The table has the first {_TABLE_ROWS}, and the download all {len(rows):,}."
        st.caption(order + cut if len(rows) > _TABLE_ROWS else order)
        download_table(exported, "selected-sentences")
    style, cells = output_style(atlas.evaluation), []
    for row, pair in zip(rows, atlas.sentences.iloc[rows[:_TABLE_ROWS]].to_dict("records"), strict=False):
        reference, output = pair["reference"], pair["output"]
        line: dict[str, str] = {"Source": text_html(pair["source"])}
        if referenced:
            line["Reference"] = differences(reference, reference if pd.isna(output) else output, style)
        if pd.isna(output):
            line["Output"] = muted("Not decoded")
        else:
            line["Output"] = differences(output, reference if referenced else output, style)
        if scored:
            line[with_tooltip("Score", scores.name)] = lines(
                _sentence_score(scores, row), muted(_judgement(atlas, row))
            )
        if near:
            line["Similarity"] = f"{near[row]:.2f}"
        line[""] = (
            lines(filter_chip(pair["filter"]), muted(pair["split"])) if atlas.labels else muted(f"row {row}")
        )
        cells.append(line)
    st.html(div("lems-selected", table(list(cells[0]), [line.values() for line in cells])))
