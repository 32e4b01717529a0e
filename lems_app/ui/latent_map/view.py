"""The latent map itself: what is drawn, and what its lasso and clicks choose."""

from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import streamlit as st

from lems_analysis.atlas import Atlas
from lems_analysis.projection import Projection
from lems_analysis.slices import Slices
from lems_app.figures.maps.latent_map import MOST_DRAWN, latent_map
from lems_app.figures.maps.marks import with_ring
from lems_app.ui.chart import chart, chart_events
from lems_app.ui.glossary import HELP
from lems_app.ui.latent_map.controls import Search, View
from lems_app.ui.latent_map.panels import NEIGHBOURS
from lems_app.ui.maps import projection_of, trust_in_words
from lems_app.ui.open_run import Opened
from lems_app.ui.shell import guarded

_KEY, _OPEN_UNDER = "latent-map", "search-at-last-click"


@dataclass(frozen=True)
class Picked:
    row: int | None  # the sentence clicked
    chosen: np.ndarray | None  # the sentences that the lasso and the search both hold


def panels_of(opened: Opened, view: View) -> dict[str, Projection]:
    stage = opened.manifest.stages["vectors"]
    return {
        f"{space.capitalize()} T": projection_of(opened.store, stage, view.method, space, view.dimensions)
        for space in view.spaces
    }


def show_map(
    opened: Opened, panels: dict[str, Projection], view: View, colouring: str, labelled: bool, search: Search
) -> Picked:
    atlas, name = opened.atlas, f"{opened.manifest.id} {view}"
    events = chart_events(_KEY, name)
    coloured = chosen = None
    with st.container(), guarded():
        coloured = chosen = _found(opened, opened.id, search)
    if events.lasso:
        points = list(panels.values())[0 if events.lasso.axis == "x" else 1].points
        inside = events.lasso.contains(*points.T)
        chosen = inside if chosen is None else inside & chosen
        if len(panels) > 1:  # Plotly itself dims only the panel that was lassoed
            coloured = chosen
    bits = None if coloured is None else np.packbits(coloured).tobytes()
    figure = _figure(atlas, panels, f"{opened.id} {view}", colouring, labelled, bits, str(search))
    # A clicked sentence stays open until the search changes, or it is closed.
    click = name, events.clicked, events.clicks
    if st.session_state.get("last-click") != click:
        st.session_state.update({"last-click": click, _OPEN_UNDER: search})
    row = events.clicked if st.session_state[_OPEN_UNDER] == search else None
    if row is not None:
        figure = with_ring(figure, panels, row, [near for near, _ in atlas.neighbours(row, NEIGHBOURS)])
    chart(figure, key=_KEY, view=name, click=True, lasso=True)
    return Picked(row, chosen)


def close_sentence() -> None:
    st.session_state[_OPEN_UNDER] = None


@st.cache_resource(max_entries=8, show_spinner=False)
def _found(_opened: Opened, run_id: str, search: Search) -> np.ndarray | None:
    return search.chosen(_opened)


@st.cache_resource(max_entries=8, show_spinner=False)
def _figure(
    _atlas: Atlas,
    _panels: dict[str, Projection],
    name: str,
    colouring: str,
    labelled: bool,
    bits: bytes | None,
    chosen_by: str,
) -> dict[str, Any]:
    """The mask comes as bits, since Streamlit would tell large arrays apart by a sample."""
    chosen = None if bits is None else np.unpackbits(np.frombuffer(bits, np.uint8), count=len(_atlas)) > 0
    return latent_map(
        _atlas, _panels, colouring=colouring, chosen=chosen, chosen_by=chosen_by, labelled=labelled
    ).to_dict()


def show_trust(slices: Slices, panels: dict[str, Projection]) -> None:
    atlas, columns = slices.atlas, st.columns(len(panels))
    if len(panels) > 1:
        for column, (silhouette, rank) in zip(columns, slices.effect_of_transform, strict=True):
            separation = "" if silhouette is None else f"Silhouette **{silhouette:.2f}** · "
            about = (
                f"Of the same clusters, on training sentences. {HELP['silhouette']} {HELP['effective_rank']}"
            )
            column.markdown(f"{separation}Effective rank **{rank:.1f}**", help=about)
    drawn = MOST_DRAWN // len(panels)
    sampled = f" {drawn:,} of the {len(atlas):,} are drawn; a lasso or a search reaches them all."
    for column, projection in zip(columns, panels.values(), strict=True):
        column.caption(
            trust_in_words(projection) + sampled * (len(atlas) > drawn), help=HELP["trustworthiness"]
        )


def offer_vectors(atlas: Atlas, panels: dict[str, Projection]) -> None:
    maps = {
        shown.method + "_before_t" * (title == "Before T"): shown.points for title, shown in panels.items()
    }
    st.download_button(
        "Vectors",
        partial(atlas.parquet, maps),
        "vectors.parquet",
        on_click="ignore",
        icon=":material/download:",
        help="Parquet: every sentence with its scores, its vectors before and after T, and its place here.",
    )
