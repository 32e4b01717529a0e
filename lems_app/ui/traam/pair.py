"""A typed pair: its tree, its alignment, and where its phrases fall."""

import streamlit as st

from lems_app.experiments.traam.outline import Label
from lems_app.experiments.traam.run import Parsed, TraamRun
from lems_app.figures.theme import cluster_colour
from lems_app.figures.traam.dendrogram import dendrogram_figure
from lems_app.figures.traam.pair import alignment_figure, biparse_figure
from lems_app.ui.chart import chart
from lems_app.ui.markup import muted, table
from lems_app.ui.text import literal, text_html
from lems_app.ui.traam.browser import DENDROGRAM_TAB, ROWS, TAB_KEY, follow_click, place_in, view_of
from lems_app.ui.traam.controls import Scene
from lems_app.ui.traam.details import pair_html
from traam_core.trees import words

_SIDE_BY_SIDE_WORDS = 18
_CHART = "placed-phrases"


def open_clicked(scene: Scene) -> None:
    """A click in another tab's dendrogram leads to the first tab. Call this before the tabs are drawn."""
    place = place_in(scene)
    trail = list(place.trail)
    place.go_back(0)
    if follow_click(scene, _CHART):
        st.session_state[TAB_KEY] = DENDROGRAM_TAB
    else:
        place.trail = trail


def show_pair(scene: Scene) -> None:
    parsed = _ask(scene.run)
    if parsed is None:
        return
    source, target = words(parsed.tree)
    narrow = len(target) <= _SIDE_BY_SIDE_WORDS
    left, right = st.columns(2, gap="medium") if narrow else (st.columns([3, 2])[0], st.container())
    with left:
        st.markdown("**Biparse**", help="The children of an inverted node swap places in the target.")
        chart(biparse_figure(parsed.tree), key="biparse", zoom=False)
    with right:
        st.markdown("**Alignment**", help="Dots are the tree's links. The shade is a link's probability.")
        if source and target:
            chart(
                alignment_figure(parsed.tree, parsed.posterior, 470 if narrow else 990),
                key="alignment",
                zoom=False,
            )
            st.caption("Words that always occur together in training may be swapped, however dark the link.")
    st.code(str(parsed.tree), None, wrap_lines=True)
    if parsed.unseen:
        listed = ", ".join(str(leaf)[2:-1] for leaf in parsed.unseen[:12]) + ", …" * (len(parsed.unseen) > 12)
        st.caption(literal(f"Never seen in training, so their vectors are made from their words: {listed}"))
    _show_phrases(scene, parsed)


def show_placed(scene: Scene, pins: dict[int, Label], root: int, categories: int) -> None:
    outline = scene.hierarchy.outline(root, categories, ROWS, pins)
    chart(dendrogram_figure(outline), key=_CHART, view=view_of(scene), click=True, zoom=False)


def category_html(scene: Scene, item: int, root: int, categories: int) -> str:
    """The category that holds an item, when the branch at `root` is cut."""
    hierarchy, tree = scene.hierarchy, scene.hierarchy.dendrogram
    groups = tree.cut([root], categories)
    number = next(n for n, node in enumerate(groups) if tree.holds(node, hierarchy.leaves_of([item]))[0])
    dot = f'<span class="lems-chip"><i style="background:{cluster_colour(number)}"></i></span>'
    return dot + text_html(hierarchy.name(groups[number], root))


def _ask(run: TraamRun) -> Parsed | None:
    example = next(
        (pair for pair in run.catalogue.sentences if 3 < len(pair[1].split()) < 12),
        run.catalogue.sentences[0],
    )
    left, right = st.columns(2, gap="medium")
    source, target = (
        column.text_input(
            name, text, key=f"traam-{name.lower()}-{run.manifest.id}", help=about, persist_state="page"
        ).strip()
        for column, name, text, about in [
            (
                left,
                "Source",
                example[0],
                "Or a tree of your own, such as A<A[a/x]A[b/y]>, with the target empty.",
            ),
            (right, "Target", example[1], None),
        ]
    )
    written = source.startswith(("A[", "A<")) and not target
    if not written and not (source and target):
        st.info("Type a sentence and its translation, with spaces between the words.", icon=":material/edit:")
        return None
    with st.spinner("Parsing. The first pair also loads the grammar and the network."):
        return run.read(source) if written else run.parse(source, target)


def _show_phrases(scene: Scene, parsed: Parsed) -> None:
    hierarchy = scene.hierarchy
    cut = hierarchy.dendrogram.root, scene.categories
    pins: dict[int, Label] = {}
    rows = []
    for phrase, vector in zip(parsed.phrases, parsed.vectors, strict=True):
        source, target = map(" ".join, words(phrase))
        [(item, cosine)] = hierarchy.catalogue.neighbours(vector, 1, hierarchy.items)
        pins.setdefault(item, (source, target))
        known = hierarchy.label(item) == (source, target)
        nearest = muted("itself") if known else pair_html(hierarchy.label(item))
        rows.append([pair_html((source, target)), category_html(scene, item, *cut), nearest, f"{cosine:.2f}"])
    st.markdown(
        "**Where its phrases fall**", help="Each phrase is placed at its nearest biconstituent, by cosine."
    )
    st.html(table(["Phrase", "Category", "Nearest in the dendrogram", "Cosine"], rows))
    left, right = st.columns([2, 1], gap="medium")
    with left:
        show_placed(scene, pins, *cut)
    right.caption(
        "The framed rows are this pair's phrases. Click a ring or a row to open it in the dendrogram."
    )
