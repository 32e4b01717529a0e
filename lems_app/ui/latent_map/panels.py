"""What the latent map tells of a sentence or a selection."""

from collections.abc import Callable

import numpy as np
import pandas as pd
import streamlit as st

from lems_analysis.atlas import Atlas
from lems_analysis.scores import METRIC_NAMES
from lems_analysis.slices import LEAST_FOR_INTERVAL, Contrast, Slices
from lems_app.experiments.runs import Run
from lems_app.figures.maps.colourings import sentence_metric
from lems_app.ui.downloads import download_table
from lems_app.ui.glossary import HELP
from lems_app.ui.markup import differences, field, filter_chip, muted, output_style, percent, table
from lems_app.ui.open_run import Opened
from lems_app.ui.shell import PAGES
from lems_app.ui.text import literal, text_html

NEIGHBOURS = 6
_TABLE_ROWS = 100


@st.cache_resource(max_entries=4, show_spinner=False)
def slices_of(_opened: Opened, name: str) -> Slices:
    return Slices(_opened.atlas, _opened.analysis)


def show_sentence(opened: Opened, row: int, close: Callable[[], None]) -> None:
    atlas = opened.atlas
    pair, style = atlas.sentences.iloc[row], output_style(atlas.evaluation)
    reference, output, verdict = pair["reference"], pair["output"], ""
    if pd.isna(output):
        output = _decoded(opened.run, atlas, opened.id, row) if opened.run else ""
    if atlas.scored[row]:
        verdict = f": {_judgement(atlas, pair['correct'])}, {sentence_metric(atlas)} {pair['score']:.0f}"
    near = [
        [muted(f"{similarity:.2f}"), text_html(atlas.sentences["source"].iloc[other])]
        for other, similarity in atlas.neighbours(row, NEIGHBOURS)
    ]
    extras = " · ".join(
        f"{name.partition(':')[2]}: {pair[name]}" for name in atlas.user_columns if pd.notna(pair[name])
    )
    sure = f" {percent(pair['confidence'])} sure · " if atlas.labels else ""
    where = muted(f"{sure}{pair['split']} · row {row}")
    parts = [
        f"<div>{filter_chip(pair['filter']) if atlas.labels else ''}{where}</div>",
        field("Source", text_html(pair["source"])),
        field("Reference", differences(reference, output, style), "reference") if reference else "",
        field(f"Output{verdict}", differences(output, reference or output, style), "correct"),
        field("Your columns", text_html(extras[:600], "lems-muted")) if extras else "",
        field("Nearest sentences", table([], near), "similarity"),
    ]
    with st.container(horizontal=True, vertical_alignment="center", horizontal_alignment="distribute"):
        st.button("Back", icon=":material/arrow_back:", type="tertiary", on_click=close)
        if opened.run and opened.store.get(opened.run.manifest.id):
            query = {"run": opened.run.manifest.id, "sentence": pair["source"]}
            st.page_link(PAGES["Home"][0], label="Open on Home", query_params=query)
    st.html(f'<div class="lems-stack lems-sentence">{"".join(parts)}</div>')


@st.cache_resource(max_entries=64, show_spinner="Decoding")
def _decoded(_run: Run, _atlas: Atlas, name: str, row: int) -> str:
    """Most training sentences have no stored output."""
    pair, model = _atlas.as_spelt.iloc[row], _run.model
    return model.readable(model.predict([pair["source"]], filter=int(pair["filter"]))[0])


def show_selection(slices: Slices, chosen: np.ndarray) -> None:
    atlas, size = slices.atlas, int(chosen.sum())
    if not size:
        st.info("No sentence is selected. Widen the search or the lasso, or press Reset above the map.")
        return
    count = f'<span class="lems-large lems-count">{size:,}</span> sentence{"s" * (size > 1)} '
    parts = [f"<div>{count}{muted(percent(size / len(atlas)) + ' of all, listed below')}</div>"]
    contrasts = {"Held out": slices.contrast(chosen), "Train": slices.contrast(chosen, held_out=False)}
    rows = [
        [f"{name} {muted(f'({found.sentences:,})')}", f"<b>{found.inside:.1f}</b>", _score(found.outside)]
        for name, found in contrasts.items()
        if found
    ]
    scores = table(["", "These", "The rest"], rows) if rows else ""
    if atlas.scored.any():
        metric = atlas.evaluation.metric
        parts.append(field(METRIC_NAMES[metric], scores + _verdict(contrasts["Held out"]), metric))
    if words := atlas.words.distinctive(chosen, 7):
        rows = [
            [text_html(found.word), *(percent(share) for share in (found.inside, found.outside))]
            for found in words
        ]
        parts.append(
            field("Words that set them apart", table(["", "These", "The rest"], rows), "distinctive")
        )
    st.html(f'<div class="lems-stack lems-selection">{"".join(parts)}</div>')


def _judgement(atlas: Atlas, correct: bool) -> str:
    """A translation that differs from its reference need not be wrong."""
    words = ("differs", "exact") if atlas.evaluation.metric == "bleu" else ("wrong", "right")
    return words[bool(correct)]


def _score(value: float | None) -> str:
    return "–" if value is None else f"{value:.1f}"


def _verdict(held_out: Contrast | None) -> str:
    if held_out is None:
        return muted("None of these is held out, and scores on training sentences flatter a model.")
    if held_out.outside is None:
        return muted("Every held-out sentence is here, so there is no rest to compare with.")
    if held_out.margin is None:
        return muted(f"Too few to compare: that needs {LEAST_FOR_INTERVAL} held-out sentences on each side.")
    gap = held_out.inside - held_out.outside
    reading = (
        "Within chance of the rest"
        if abs(gap) <= held_out.margin
        else "Better than the rest"
        if gap > 0
        else "Worse than the rest"
    )
    return f'<div title="{HELP["slice_interval"]}">{reading}: {gap:+.1f} ± {held_out.margin:.1f}</div>'


def show_weakest(slices: Slices, flat: bool) -> None:
    """The panel while nothing is selected."""
    atlas = slices.atlas
    choosing = "**Drag a lasso** around a region" if flat else "**Search** for sentences"
    st.markdown(f"{choosing} to see a score against the rest, or **click a point** to read it.")
    if not atlas.held_out.any():
        st.caption("This run has no dev or test split, so its weak spots cannot be found. Train it with one.")
        return
    if not atlas.scored.any():
        return
    st.button(
        "Colour the weak regions",
        icon=":material/format_color_fill:",
        on_click=st.session_state.update,
        args=({"colour": "nearby"},),
        help="Colours each point by the scores of the held-out sentences around it. Lasso the darkest.",
    )
    if not slices.weakest:
        st.caption("No word, length or column stands out as weak among the held-out sentences.")
        return
    overall = slices.contrast(atlas.held_out)
    assert overall is not None
    name = METRIC_NAMES[atlas.evaluation.metric]
    about = f"{name} is {overall.inside:.1f} on the held-out sentences, but lower on these. Click to select."
    st.html(field("Where it is weakest", muted(about), "leads"))
    with st.container(gap=None, key="leads"):
        for index, lead in enumerate(slices.weakest):
            st.button(
                f"{literal(lead.query[:34])} :gray[({lead.sentences:,})] **{lead.score:.1f}**",
                key=f"lead-{index}",
                type="tertiary",
                width="stretch",
                on_click=st.session_state.update,
                args=({"search": lead.query, "search-by": "Text"},),
            )


def show_table(atlas: Atlas, chosen: np.ndarray) -> None:
    rows = atlas.worst_first(chosen)
    with st.container(horizontal=True, vertical_alignment="center"):
        st.subheader("Selected sentences", anchor=False, width="content")
        cut = f" The table has the first {_TABLE_ROWS}, and the download all {len(rows):,}." * (
            len(rows) > _TABLE_ROWS
        )
        st.caption(f"Held-out ones come first, from the worst.{cut}")
        download_table(lambda: atlas.export(rows), "selected-sentences")
    style, cells = output_style(atlas.evaluation), []
    for pair in atlas.sentences.iloc[rows[:_TABLE_ROWS]].to_dict("records"):
        reference, output = pair["reference"], pair["output"]
        if pd.isna(output):
            texts, score = [text_html(reference, style), muted("Not decoded")], ""
        elif pd.isna(pair["score"]):
            texts, score = ["", text_html(output, style)], ""
        else:
            texts = [differences(reference, output, style), differences(output, reference, style)]
            score = f"{pair['score']:.0f}<br>{muted(_judgement(atlas, pair['correct']))}"
        cells.append(
            [
                text_html(pair["source"]),
                *texts,
                score,
                f"{filter_chip(pair['filter'])}<br>{muted(pair['split'])}" if atlas.labels else "",
            ]
        )
    headings = [
        "Source",
        "Reference",
        "Output",
        f'<span title="The sentence’s {sentence_metric(atlas)}">Score</span>',
        "",
    ]
    st.html(f'<div class="lems-selected">{table(headings, cells)}</div>')
