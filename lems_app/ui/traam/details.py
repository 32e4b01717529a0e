"""One biconstituent: its vector, its nearest neighbours and the sentences it comes from."""

from collections.abc import Callable

import numpy as np
import streamlit as st
from markupsafe import Markup

from bitext.wording import counted
from lems_app.experiments.traam.outline import Hierarchy, Label
from lems_app.figures.markup import table, text_html
from lems_app.ui.markup import div, field, lines, muted
from lems_app.ui.text import literal
from traam_core.trees import NOTHING

_NEIGHBOURS, _SENTENCES = 6, 3


def pair_html(label: Label, style: str = "") -> Markup:
    source, target = (text_html(side or NOTHING, style) for side in label)
    return lines(source, target if style else muted(target))


def sentence_html(source: str, target: str, span: tuple[int, ...]) -> Markup:
    def marked(text: str, start: int, end: int) -> Markup:
        words = text.split()
        if end > start:
            words[start:end] = [Markup("<mark>{}</mark>").format(" ".join(words[start:end]))]
        return text_html(Markup(" ").join(words))

    return lines(marked(source, *span[:2]), marked(target, *span[2:]))


def neighbours_of(hierarchy: Hierarchy, item: int, count: int) -> list[tuple[int, float]]:
    catalogue = hierarchy.catalogue
    return catalogue.neighbours(catalogue.vectors[item], count, hierarchy.items[hierarchy.items != item])


def show_biconstituent(
    hierarchy: Hierarchy, item: int, select: Callable[[int], None], zoom: Callable[[], None]
) -> None:
    catalogue = hierarchy.catalogue
    entry, vector = catalogue.table.iloc[item], catalogue.vectors[item]
    style = "lems-large" if entry["size"] <= 8 else ""
    facts = muted(f"{entry['shape'].capitalize()}, seen {counted(entry['count'], 'time')}")
    st.html(div("", lines(pair_html(hierarchy.label(item), style), facts)))
    st.button("Zoom to it", icon=":material/zoom_in:", on_click=zoom)
    with st.expander("As text", type="compact"):
        st.code(entry["tree"], None, wrap_lines=True)
        st.code(", ".join(f"{value:.3f}" for value in vector), None, wrap_lines=True)
    st.html(field(f"Vector, in {len(vector)} dimensions", _bars(vector)))
    with st.container(gap=None, key="traam-neighbours"):
        st.html(field("Nearest neighbours", "", "similarity"))
        for rank, (other, cosine) in enumerate(neighbours_of(hierarchy, item, _NEIGHBOURS)):
            source, target = (literal(_short(side)) for side in hierarchy.label(other))
            st.button(
                f"**{cosine:.2f}** {source}  \n{target}",
                key=f"traam-neighbour-{rank}",
                type="tertiary",
                width="stretch",
                on_click=select,
                args=[other],
            )
    sentences = [[sentence_html(*example)] for example in catalogue.examples(item)]
    st.html(field("It comes from", table([], sentences[:_SENTENCES])))
    if more := sentences[_SENTENCES:]:
        with st.expander(f"{len(more)} more"):
            st.html(table([], more))


def _short(side: str) -> str:
    words = side.split()
    return " ".join(words if len(words) <= 9 else [*words[:4], "…", *words[-4:]]) or NOTHING


def _bars(vector: np.ndarray) -> Markup:
    bar = Markup('<span title="{:.3f}"><i style="{}:50%;height:{:.0%}"></i></span>').format
    reach = 2 * abs(vector).max() or 1
    return div(
        "lems-vector", *(bar(value, "bottom" if value > 0 else "top", abs(value) / reach) for value in vector)
    )
