"""The latent map itself: what is drawn, and what its lassos, labels and clicks choose."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial, reduce
from operator import and_
from typing import Any

import numpy as np
import streamlit as st

from bitext.wording import counted
from lems_analysis.clusters import effect_of_transform
from lems_analysis.evaluation import USER_COLUMN
from lems_analysis.exports import vectors_parquet
from lems_analysis.projection import Projection
from lems_analysis.regions import Regions
from lems_analysis.selections import source_columns
from lems_analysis.view import SystemView
from lems_app.experiments.explorable import Explorable
from lems_app.figures.maps.colourings import Colouring, by_cluster, colouring_of
from lems_app.figures.maps.latent_map import MOST_DRAWN, latent_map
from lems_app.figures.maps.marks import with_labels, with_ring
from lems_app.ui.chart import ChartEvents, chart, chart_events
from lems_app.ui.glossary import HELP
from lems_app.ui.latent_map.controls import MapOptions, Search, search_for
from lems_app.ui.latent_map.panels import neighbours_of
from lems_app.ui.latent_map.selection import Selection, searched
from lems_app.ui.maps import projection_of, trust_in_words
from lems_app.ui.memory import memory
from lems_app.ui.shell import guarded

_KEY, _OPEN_UNDER = "latent-map", "search-at-last-click"


@dataclass(frozen=True)
class Picked:
    row: int | None  # the sentence clicked
    selection: Selection | None


class Map:
    """The panels that the options ask for."""

    def __init__(self, stored: Explorable, view: SystemView, options: MapOptions) -> None:
        self.view, self.options = view, options
        stage = stored.vectors_stage
        self._keys = [(stage, options.method, space, options.dimensions) for space in options.spaces]
        self.panels = {f"{key[2].capitalize()} T": projection_of(stored.store, *key) for key in self._keys}
        self.name = f"{view.evaluation.id} {options.method} {options.dimensions} {' '.join(options.spaces)}"

    def regions(self, panel: int = -1) -> Regions:
        return _regions(self.view, list(self.panels.values())[panel], *self._keys[panel])

    def broadest(self) -> tuple[np.ndarray, list[str]]:
        """Each sentence's region at the broadest scale, and their names."""
        broad = [each for each in self.regions().each if each.parent is None]
        return self.regions().broadest(), [each.label or f"Region {at}" for at, each in enumerate(broad)]

    def show(self, colour: str, search: Search) -> Picked:
        view = self.view
        drawing = f"{self.name} {memory().get('map-starts', 0)}"
        legend = f"{colour} {view.id}" if colour in ("weak", "gap") else colour  # which depend on the view
        events, found = chart_events(_KEY, drawing, legend), None
        with st.container(key="search-message"), guarded():
            found = searched(view, view.id, search)
        colouring = _colouring(self, view.id, colour, self.name if colour == "region" else "")
        hidden = tuple(sorted(map(int, events.hidden)))
        parts = [*filter(None, [found]), *self._marked(events)]
        # Plotly itself dims what a lasso leaves out, but only in that panel.
        greying = parts[:-1] if events.lassos and len(self.panels) == 1 else parts
        grey = reduce(and_, greying) if greying else None
        bits, by = (np.packbits(grey.mask).tobytes(), ", ".join(grey.parts)) if grey else (None, "")
        look = colour, bits, by, hidden, events.windows, self.options.density
        figure = _figure(self, colouring, f"{view.id} {self.name}", *look)
        unhidden = ~np.isin(colouring.codes, hidden)
        if parts and (names := [group.name for at, group in enumerate(colouring.groups) if at in hidden]):
            scored = self._shows_scores(colour)
            parts.append(Selection(unhidden, scored, (f"without {', '.join(names)}",), by_source=not scored))
        if self.options.labelled:
            if grey:  # What it leaves out has one more entry in the legend.
                unhidden = np.where(grey.mask, unhidden, unhidden & (len(colouring.groups) not in hidden))
            figure = with_labels(figure, [self.regions(panel) for panel in range(len(self.panels))], unhidden)
        # A clicked sentence stays open until the search changes, or it is closed.
        if memory().get("last-click") != (click := (drawing, events.clicked, events.clicks)):
            memory().update({"last-click": click, _OPEN_UNDER: search})
        row = events.clicked if memory()[_OPEN_UNDER] == search else None
        if row is not None:
            near = [other for other, _ in neighbours_of(view, view.id, row)]
            figure = with_ring(figure, self.panels, row, near)
        reset = partial(search_for, view, "", afresh=False)
        chart(figure, key=_KEY, view=drawing, legend=legend, click=True, lasso=True, on_reset=reset)
        return Picked(row, reduce(and_, parts) if parts else None)

    def _marked(self, events: ChartEvents) -> Iterator[Selection]:
        if events.region:
            panel, number = events.region
            label = self.regions(panel).each[number].label
            yield Selection(self.regions(panel).mask(number), parts=(f"region “{label}”",))
        if events.lassos:
            points = dict(zip(("x", "x2"), (each.points.T for each in self.panels.values()), strict=False))
            inside = np.logical_or.reduce([lasso.contains(*points[lasso.axis]) for lasso in events.lassos])
            by_score = any(self._shows_scores(lasso.legend) for lasso in events.lassos)
            yield Selection(inside, by_score, (counted(len(events.lassos), "lasso"),))

    def _shows_scores(self, colour: str) -> bool:
        column = colour.removeprefix(USER_COLUMN)
        return colour not in ("cluster", "region", "length") and column not in source_columns(self.view)


def close_sentence() -> None:
    memory()[_OPEN_UNDER] = None


@st.cache_resource(max_entries=6, show_spinner="Naming the regions")
def _regions(
    _view: SystemView, _projection: Projection, stage: str, method: str, space: str, axes: int
) -> Regions:
    return Regions(_view.sentences["source"], _projection.points)


@st.cache_resource(max_entries=8, show_spinner=False)
def _colouring(_map: Map, name: str, colour: str, drawing: str) -> Colouring:
    return by_cluster(*_map.broadest()) if colour == "region" else colouring_of(_map.view, colour)


@st.cache_resource(max_entries=8, show_spinner=False)
def _figure(
    _map: Map,
    _colouring: Colouring,
    name: str,
    colour: str,
    bits: bytes | None,
    chosen_by: str,
    hidden: tuple[int, ...],
    windows: dict[str, list[list[float]]],
    density: bool,
) -> dict[str, Any]:
    """The mask comes as bits, since Streamlit would tell large arrays apart by a sample."""
    view = _map.view
    return latent_map(
        view,
        _map.panels,
        colouring=_colouring,
        chosen=None
        if bits is None
        else np.unpackbits(np.frombuffer(bits, np.uint8), count=len(view.evaluation)) > 0,
        chosen_by=chosen_by,
        hidden=hidden,
        windows=windows,
        density=density,
    ).to_dict()


def show_trust(view: SystemView, panels: dict[str, Projection]) -> None:
    columns = st.columns(len(panels))
    if len(panels) > 1:
        for column, (silhouette, rank) in zip(columns, effect_of_transform(view), strict=True):
            separation = "" if silhouette is None else f"Silhouette **{silhouette:.2f}** · "
            about = f"The same clusters, on training sentences. {HELP['silhouette']} {HELP['effective_rank']}"
            column.markdown(f"{separation}Effective rank **{rank:.1f}**", help=about)
    drawn = MOST_DRAWN // len(panels)
    sampled = ""
    if len(view.evaluation) > drawn:
        sampled = f" Up to {drawn:,} of the sentences in view are points;"
        sampled += " the density and a selection use every sentence."
    for column, projection in zip(columns, panels.values(), strict=True):
        column.caption(trust_in_words(projection) + sampled, help=HELP["trustworthiness"])


def offer_vectors(view: SystemView, panels: dict[str, Projection]) -> None:
    maps = {
        f"{shown.method}_before_t" if title == "Before T" else shown.method: shown.points
        for title, shown in panels.items()
    }
    st.download_button(
        "Vectors",
        partial(vectors_parquet, view, maps),
        "vectors.parquet",
        on_click="ignore",
        icon=":material/download:",
        help="Parquet: every sentence with its scores, its vectors, and its place here.",
    )
