"""The dendrogram that one zooms into, searches and exports."""

from dataclasses import dataclass
from functools import partial

import numpy as np
import streamlit as st

from lems_app.experiments.traam.outline import Outline
from lems_app.figures.traam.dendrogram import USUAL_PIXELS, dendrogram_figure
from lems_app.ui.chart import chart, chart_events, chart_width
from lems_app.ui.downloads import download_menu, download_table
from lems_app.ui.inputs import Text
from lems_app.ui.memory import memory
from lems_app.ui.text import literal
from lems_app.ui.traam.controls import ShownTree, show_all
from lems_app.ui.traam.details import show_biconstituent

ROWS = 14
TAB_KEY, DENDROGRAM_TAB = "traam-tab", "Dendrogram"


@dataclass
class Zoom:
    """Where the user is in one dendrogram."""

    view: str
    trail: tuple[int, ...]
    selected: int | None = None
    query: str = ""
    phrase: int = -1  # of a typed pair
    # A chart keeps its last click until its view changes, so each click that is acted on starts a new one.
    clicks: int = 0

    def go_back(self, step: int) -> None:
        self.trail = self.trail[: step + 1]

    def select(self, item: int) -> None:
        self.selected = item


def zoom_of(view: ShownTree) -> Zoom:
    """Kept for each run, through reloads and visits to other pages."""
    key = f"traam-zoom-{view.run.manifest.id}"
    if key not in memory() or memory()[key].view != view.key:
        memory()[key] = Zoom(view.key, (view.hierarchy.dendrogram.root,))
    return memory()[key]


def follow_click(view: ShownTree, key: str) -> bool:
    """Act on a click in the chart with this key, and say whether it was on the dendrogram itself."""
    zoom = zoom_of(view)
    clicked = chart_events(key, chart_view(view)).clicked
    if clicked is None:
        return False
    zoom.clicks += 1
    action, number = clicked
    if action == "phrase":
        zoom.phrase = number
        return False
    if action == "select":
        zoom.select(number)
    elif number != zoom.trail[-1]:
        zoom.trail += (number,)
    return True


def chart_view(view: ShownTree) -> str:
    return f"{view.key} {zoom_of(view).clicks}"


def zoom_to(view: ShownTree, item: int) -> None:
    """Show the item as a row of its own, with its category as the step back."""
    tree, zoom = view.hierarchy.dendrogram, zoom_of(view)
    leaf = view.hierarchy.leaves_of([item])
    category = next(node for node in tree.cut([tree.root], view.categories) if tree.holds(node, leaf)[0])
    near = tree.around(int(leaf[0]), ROWS)
    steps = [category, near] if tree.sizes[category] > tree.sizes[near] else [near]
    zoom.trail = tuple(dict.fromkeys([tree.root, *steps]))
    zoom.select(item)


def show_outline(view: ShownTree, outline: Outline, key: str, searching: bool = False) -> None:
    figure = dendrogram_figure(outline, searching, chart_width(key) or USUAL_PIXELS)
    chart(figure, key=key, view=chart_view(view), click=True, zoom=False, measure=True)


def show_browser(view: ShownTree) -> None:
    hierarchy, zoom = view.hierarchy, zoom_of(view)
    follow_click(view, "dendrogram")
    left, right = st.columns([2, 1], gap="medium")
    with left:
        with st.container(horizontal=True):
            matches = _search(view, zoom)
            _offer_exports(view, zoom.trail[-1])
        _show_trail(view, zoom, matches)
        root = zoom.trail[-1]
        selected = hierarchy.exemplar(hierarchy.members(root)) if zoom.selected is None else zoom.selected
        outline = hierarchy.outline(
            root, view.categories, ROWS, {selected: hierarchy.label(selected)}, matches
        )
        show_outline(view, outline, "dendrogram", searching=matches is not None and len(matches) > 0)
        st.caption(
            "A category is named by a pattern, the share of its members that fit it, and one that does. "
            "Click a ring or a category to zoom in, and a phrase to select it. A wedge is a folded branch, "
            "shown by a typical member and the number of others."
        )
    with right, st.container(border=True, key="traam-selected"):
        show_biconstituent(hierarchy, selected, zoom.select, partial(zoom_to, view, selected))


def _search(view: ShownTree, zoom: Zoom) -> np.ndarray | None:
    with st.container(key="traam-search"):
        query = Text(
            "Search",
            max_chars=500,
            key=f"traam-search-{view.run.manifest.id}",
            placeholder="A word or phrase in either language, or a pair with / between",
            icon=":material/search:",
            label_visibility="collapsed",
        ).show()
    query = query.strip()
    asked, zoom.query = query != zoom.query, query
    if not query:
        return None
    matches = view.run.catalogue.search(query)
    if asked and len(leaves := view.hierarchy.leaves_of(matches)):
        in_view = leaves[view.hierarchy.dendrogram.holds(zoom.trail[-1], leaves)]
        if not len(in_view):
            zoom.go_back(0)
        zoom.select(int(view.hierarchy.items[(in_view if len(in_view) else leaves)[0]]))
    return matches


def _show_trail(view: ShownTree, zoom: Zoom, matches: np.ndarray | None) -> None:
    tree = view.hierarchy.dendrogram
    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall", key="traam-trail"):
        for step, node in enumerate(zoom.trail):
            st.button(
                f"{'Branch of' if step else 'All'} {tree.sizes[node]:,}",
                key=f"traam-step-{step}",
                help=literal(view.hierarchy.categories(node, 1)[node]) if step else None,
                icon=":material/chevron_right:" if step else ":material/home:",
                type="tertiary",
                on_click=zoom.go_back,
                args=[step],
            )
        if matches is not None:
            shown = view.hierarchy.leaves_of(matches)
            counts = {
                "found here": tree.holds(zoom.trail[-1], shown).sum(),
                "in other branches": (~tree.holds(zoom.trail[-1], shown)).sum(),
                "filtered out": len(matches) - len(shown),
            }
            st.space("stretch")
            found = ", ".join(f"{count:,} {where}" for where, count in counts.items() if count)
            st.caption(found or "No biconstituent has these words.", width="content")
            if counts["filtered out"]:
                st.button("Show them", type="tertiary", on_click=show_all, args=[view.run])


def _offer_exports(view: ShownTree, node: int) -> None:
    hierarchy, run = view.hierarchy, view.run
    download_table(lambda: hierarchy.table(node, view.categories), "biconstituent-vectors", "Vectors")
    download_menu(
        "Trees",
        {
            "This branch, as Newick": ("dendrogram.nwk", partial(hierarchy.newick, node)),
            "The corpus's biparses": ("biparses.txt", run.trees_text),
        },
    )
