"""The dendrogram that one zooms into, searches and exports."""

from dataclasses import dataclass
from functools import partial

import numpy as np
import streamlit as st

from lems_app.experiments.traam.stages import trees_text
from lems_app.figures.traam.dendrogram import dendrogram_figure
from lems_app.ui.chart import chart, chart_events
from lems_app.ui.downloads import download_table
from lems_app.ui.text import literal
from lems_app.ui.traam.controls import Scene
from lems_app.ui.traam.details import show_biconstituent

ROWS = 14
TAB_KEY, DENDROGRAM_TAB = "traam-tab", "Dendrogram"


@dataclass
class Place:
    """Where the user is in one dendrogram."""

    scene: str
    trail: list[int]
    selected: int | None = None
    query: str = ""
    # A chart keeps its last click until its view changes, so each click that is acted on starts a new one.
    clicks: int = 0

    def go_back(self, step: int) -> None:
        del self.trail[step + 1 :]

    def select(self, item: int) -> None:
        self.selected = item


def place_in(scene: Scene) -> Place:
    place = st.session_state.get("traam-place")
    if place is None or place.scene != scene.key:
        place = st.session_state["traam-place"] = Place(scene.key, [scene.hierarchy.dendrogram.root])
    return place


def follow_click(scene: Scene, key: str) -> bool:
    """Act on a click in the chart with this key, and say whether there was one."""
    place = place_in(scene)
    clicked = chart_events(key, view_of(scene)).clicked
    if clicked is None:
        return False
    place.clicks += 1
    action, number = clicked
    if action == "select":
        place.select(number)
    elif number != place.trail[-1]:
        place.trail.append(number)
    return True


def view_of(scene: Scene) -> str:
    return f"{scene.key} {place_in(scene).clicks}"


def zoom_to(scene: Scene, item: int) -> None:
    """Show the item as a row of its own, with its category as the step back."""
    tree, place = scene.hierarchy.dendrogram, place_in(scene)
    leaf = scene.hierarchy.leaves_of([item])
    category = next(node for node in tree.cut([tree.root], scene.categories) if tree.holds(node, leaf)[0])
    near = tree.around(int(leaf[0]), ROWS)
    place.trail = list(
        dict.fromkeys([tree.root, *[category] * int(tree.sizes[category] > tree.sizes[near]), near])
    )
    place.select(item)


def show_browser(scene: Scene) -> None:
    hierarchy, place = scene.hierarchy, place_in(scene)
    follow_click(scene, "dendrogram")
    left, right = st.columns([2, 1], gap="medium")
    with left:
        with st.container(horizontal=True):
            matches = _search(scene, place)
            _offer_exports(scene, place.trail[-1])
        _show_trail(scene, place, matches)
        root = place.trail[-1]
        selected = hierarchy.exemplar(root) if place.selected is None else place.selected
        outline = hierarchy.outline(
            root, scene.categories, ROWS, {selected: hierarchy.label(selected)}, matches
        )
        figure = dendrogram_figure(outline, searching=matches is not None and len(matches) > 0)
        chart(figure, key="dendrogram", view=view_of(scene), click=True, zoom=False)
        st.caption(
            "Click a ring or a category to zoom in, and a phrase to select it. A wedge is a folded branch, "
            "shown by a typical member and the number of others."
        )
    with right, st.container(border=True, key="traam-selected"):
        show_biconstituent(hierarchy, selected, place.select, partial(zoom_to, scene, selected))


def _search(scene: Scene, place: Place) -> np.ndarray | None:
    query = st.text_input(
        "Search",
        max_chars=500,
        key="traam-search",
        placeholder="A word or phrase in either language, or source / target",
        icon=":material/search:",
        label_visibility="collapsed",
        persist_state="page",
    ).strip()
    asked, place.query = query != place.query, query
    if not query:
        return None
    matches = scene.run.catalogue.search(query)
    if asked and len(leaves := scene.hierarchy.leaves_of(matches)):
        in_view = leaves[scene.hierarchy.dendrogram.holds(place.trail[-1], leaves)]
        if not len(in_view):
            place.go_back(0)
        place.select(int(scene.hierarchy.items[(in_view if len(in_view) else leaves)[0]]))
    return matches


def _show_trail(scene: Scene, place: Place, matches: np.ndarray | None) -> None:
    tree = scene.hierarchy.dendrogram
    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall", key="traam-trail"):
        for step, node in enumerate(place.trail):
            st.button(
                f"{'Branch of' if step else 'All'} {tree.sizes[node]:,}",
                key=f"traam-step-{step}",
                help=literal(scene.hierarchy.name(node, node)) if step else None,
                icon=":material/chevron_right:" if step else ":material/home:",
                type="tertiary",
                on_click=place.go_back,
                args=[step],
            )
        if matches is not None:
            shown = scene.hierarchy.leaves_of(matches)
            counts = {
                "found here": tree.holds(place.trail[-1], shown).sum(),
                "in other branches": (~tree.holds(place.trail[-1], shown)).sum(),
                "filtered out": len(matches) - len(shown),
            }
            st.space("stretch")
            found = ", ".join(f"{count:,} {where}" for where, count in counts.items() if count)
            st.caption(found or "No biconstituent has these words.", width="content")


def _offer_exports(scene: Scene, node: int) -> None:
    hierarchy, run = scene.hierarchy, scene.run
    download_table(
        lambda: run.catalogue.with_vectors(hierarchy.members(node)), "biconstituent-vectors", "Vectors"
    )
    with st.popover("Trees", icon=":material/download:"):
        st.download_button(
            "This branch, as Newick",
            lambda: hierarchy.newick(node),
            "dendrogram.nwk",
            on_click="ignore",
            width="stretch",
        )
        st.download_button(
            "The corpus's biparses",
            lambda: trees_text(run.store.path(run.manifest.stages["biparses"])),
            "biparses.txt",
            on_click="ignore",
            width="stretch",
        )
