"""A typed pair: its tree, its alignment, and where its phrases fall."""

import streamlit as st
from markupsafe import Markup

from lems_app.experiments.traam.outline import Outline
from lems_app.experiments.traam.run import Parsed
from lems_app.figures.markup import table, text_html
from lems_app.figures.traam.pair import alignment_figure, biparse_figure
from lems_app.ui.chart import chart, chart_width
from lems_app.ui.inputs import Text
from lems_app.ui.markup import chip, div, field
from lems_app.ui.memory import memory
from lems_app.ui.text import literal
from lems_app.ui.traam.browser import DENDROGRAM_TAB, ROWS, TAB_KEY, follow_click, show_outline, zoom_of
from lems_app.ui.traam.controls import ShownTree
from lems_app.ui.traam.details import pair_html
from traam_core.trees import words

_SIDE_BY_SIDE_WORDS, _NEIGHBOURS = 18, 6
_HALF_PAGE = 470  # pixels, until the browser has measured a chart
_CHART = "placed-phrases"


def open_clicked(view: ShownTree) -> None:
    """A click in another tab's dendrogram leads to the first tab. Call this before the tabs are drawn."""
    zoom = zoom_of(view)
    trail = zoom.trail
    zoom.go_back(0)
    if follow_click(view, _CHART):
        memory()[TAB_KEY] = DENDROGRAM_TAB
    else:
        zoom.trail = trail


def show_pair(view: ShownTree) -> None:
    parsed = _ask(view)
    if parsed is None:
        return
    source, target = words(parsed.readable)
    narrow = len(target) <= _SIDE_BY_SIDE_WORDS
    left, right = st.columns(2, gap="medium") if narrow else (st.columns([3, 2])[0], st.container())
    with left:
        st.markdown("**Biparse**", help="The children of an inverted node swap places in the target.")
        figure = biparse_figure(parsed.readable, chart_width("biparse") or _HALF_PAGE)
        chart(figure, key="biparse", zoom=False, measure=True)
    with right:
        st.markdown("**Alignment**", help="Dots are the tree's links. The shade is a link's probability.")
        if source and target:
            figure = alignment_figure(
                parsed.readable, parsed.posterior, chart_width("alignment") or _HALF_PAGE
            )
            chart(figure, key="alignment", zoom=False, measure=True)
            st.caption("Words that always occur together in training may be swapped, however dark the link.")
    st.code(str(parsed.tree), None, wrap_lines=True)
    if parsed.unseen:
        listed = ", ".join(str(leaf)[2:-1] for leaf in parsed.unseen[:12])
        if len(parsed.unseen) > 12:
            listed += ", …"
        st.caption(literal(f"Never seen in training, so their vectors are made from their words: {listed}"))
    _show_phrases(view, parsed)


def show_placed(view: ShownTree, outline: Outline) -> None:
    show_outline(view, outline, _CHART)


def category_html(view: ShownTree, item: int, root: int, categories: int) -> Markup:
    """The category that holds an item, when the branch at `root` is cut."""
    names, leaf = view.hierarchy.categories(root, categories), view.hierarchy.leaves_of([item])
    number, node = next(
        pair for pair in enumerate(names) if view.hierarchy.dendrogram.holds(pair[1], leaf)[0]
    )
    return chip(number, "") + text_html(names[node].pattern)


def _ask(view: ShownTree) -> Parsed | None:
    run = view.run
    example = next(
        (pair for pair in run.catalogue.sentences if 3 < len(pair[1].split()) < 12),
        run.catalogue.sentences[0],
    )
    typed = []
    for column, name, first in zip(st.columns(2, gap="medium"), ("Source", "Target"), example, strict=True):
        box = Text(
            name,
            first=first,
            key=f"traam-{name.lower()}-{run.manifest.id}",
            help="Or a tree of your own, such as A<A[a/x]A[b/y]>." if name == "Source" else None,
            on_change=lambda _: setattr(zoom_of(view), "phrase", -1),
        )
        with column:
            typed.append(box.show().strip())
    trees = [text for text in typed if text.startswith(("A[", "A<"))]
    if not trees and not all(typed):
        st.info("Type a sentence and its translation.", icon=":material/edit:")
        return None
    if trees and all(typed):
        st.caption("A tree has both languages in it, so the other box is ignored.")
    with st.spinner("Parsing. The first pair also loads the grammar and the network."):
        return run.read(trees[0]) if trees else run.parse(*typed)


def _show_phrases(view: ShownTree, parsed: Parsed) -> None:
    hierarchy, root = view.hierarchy, view.hierarchy.dendrogram.root
    labels = [(" ".join(source), " ".join(target)) for source, target in map(words, parsed.phrases)]
    nearest = [
        hierarchy.catalogue.neighbours(vector, _NEIGHBOURS, hierarchy.items) for vector in parsed.vectors
    ]
    placed = [(near[0][0], label) for near, label in zip(nearest, labels, strict=True)]
    st.markdown(
        "**Where its phrases fall**", help="Each phrase is placed at its nearest biconstituent, by cosine."
    )
    left, right = st.columns([2, 1], gap="medium")
    with left:
        show_placed(view, hierarchy.outline(root, view.categories, ROWS, {}, phrases=placed))
        st.caption(
            "The framed rows are this pair's phrases: click one to see its neighbours. Click a ring or "
            "another row to open it in the dendrogram."
        )
    chosen = zoom_of(view).phrase if 0 <= zoom_of(view).phrase < len(labels) else 0
    rows = [[pair_html(hierarchy.label(item)), f"{cosine:.2f}"] for item, cosine in nearest[chosen]]
    parts = [
        div("", pair_html(labels[chosen], "lems-large" if len(labels[chosen][0]) < 50 else "")),
        field("Category", category_html(view, placed[chosen][0], root, view.categories)),
        field("Nearest in the dendrogram", table([], rows), "similarity"),
    ]
    right.container(border=True, key="traam-phrase").html(div("lems-stack", *parts))
