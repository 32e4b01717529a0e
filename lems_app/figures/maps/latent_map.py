"""The map of a run's sentences, in one panel or two, in 2-D or 3-D."""

from collections.abc import Collection, Mapping
from dataclasses import replace
from functools import lru_cache
from typing import Any

import numpy as np
import plotly.graph_objects as go

from bitext import InputError
from bitext.wording import listed
from lems_analysis.evaluation import USER_COLUMN
from lems_analysis.projection import Projection
from lems_analysis.view import SystemView
from lems_app.figures.maps.colourings import Colouring, Group, by_filter, colouring_of, colourings_of
from lems_app.figures.maps.density import density_image
from lems_app.figures.maps.frame import Window, add_frame, panels_from
from lems_app.figures.markup import shortened
from lems_app.figures.theme import DARK, FAINT, MUTED, SEQUENTIAL, plain, themed, translucent

MOST_DRAWN = 8_000
MOST_WITHOUT_WEBGL = 3_000  # WebGL takes a second to start, which a small map does not earn back
HOVER_WIDTH = 60
_NAME_WIDTH = 42  # characters of a legend entry that fit a phone


def latent_map(
    view: SystemView,
    projections: dict[str, Projection],
    *,
    colouring: Colouring | None = None,
    chosen: np.ndarray | None = None,
    chosen_by: str = "",
    hidden: Collection[int] = (),
    windows: Mapping[str, Window] | None = None,
    density: bool = False,
    most: int = MOST_DRAWN,
    height: int = 500,
) -> go.Figure:
    """One panel for each titled projection. Sentences outside `chosen` are grey.

    `chosen_by` goes in the legend, so that an exported figure says what it shows. `hidden` numbers groups of
    the colouring. `windows` has the part in view of each panel that is zoomed, by the name of its x axis.
    """
    panels, colouring = panels_from(projections), colouring or by_filter(view)
    figure = themed(
        height=height,
        margin={"l": 24, "b": 52, "t": 26 if len(panels) > 1 else 8},
        legend={"y": -28 / (height - 60), "yanchor": "top"},
        showlegend=True,
    )
    if colouring.values is not None:
        figure.layout.coloraxis = _colour_axis(colouring)
    shown = ~np.isin(colouring.codes, list(hidden))
    order = list(range(len(colouring.groups)))
    if chosen is not None:
        rest = Group(f"Not selected by {chosen_by}" if chosen_by else "Not selected", FAINT)
        codes = np.where(chosen, colouring.codes, np.int16(len(order)))
        colouring, order = (
            replace(colouring, groups=[*colouring.groups, rest], codes=codes),
            [len(order), *order],
        )
        shown &= ~np.isin(codes, list(hidden))
    sizes = np.bincount(colouring.codes, minlength=len(order))
    coloured = np.array([group.colour != FAINT for group in colouring.groups])[colouring.codes]
    flat_type = (
        "scattergl" if min(len(view.evaluation) * len(panels), most) > MOST_WITHOUT_WEBGL else "scatter"
    )

    for panel in panels:
        window, room = (windows or {}).get(f"x{panel.suffix}"), most // len(panels)
        in_view = shown if window is None else shown & panel.within(window)
        rows = _drawn(shown if len(view.evaluation) <= room else in_view, coloured, room)
        sources = view.sentences["source"].iloc[rows].tolist()
        hovers = np.array([plain(source, HOVER_WIDTH) for source in sources], object)
        for code in (code for code in order if sizes[code]):
            group, members = colouring.groups[code], colouring.codes[rows] == code
            crowd = len(rows) if group.colour == FAINT else int(coloured[rows].sum())
            trace = _style(group, panel.in_3d, crowd) | panel.coordinates(rows[members])
            if group.colour is None and colouring.values is not None:
                trace["marker"] |= {"color": colouring.values[rows[members]], "coloraxis": "coloraxis"}
            trace |= {
                "type": "scatter3d" if panel.in_3d else flat_type,
                "customdata": rows[members].astype(np.int32),
                "text": hovers[members],
                "legendgroup": str(code),
                "showlegend": panel.index == 0 and group.colour is not None,
            }
            if len(panels) > 1 and not panel.in_3d:  # Plotly would dim what the other panel's lasso chose
                trace["unselected"] = {"marker": {"opacity": trace["marker"]["opacity"]}}
            # Plotly leaves an empty trace out of the legend.
            figure.add_trace(
                trace if members.any() else trace | {axis: [None] for axis in "xyz" if axis in trace}
            )
        add_frame(figure, panel)
        if density and not panel.in_3d:
            among = np.flatnonzero(in_view)
            strength = 0.8 if len(among) > room else 0.3
            window = window or panel.projection.bounds
            image = density_image(panel.projection.points, among, colouring, window, strength)
            figure.add_layout_image(image, xref=f"x{panel.suffix}", yref=f"y{panel.suffix}")
    return figure


def notebook_map(view: SystemView, projection: Projection, colour: str | None) -> go.Figure:
    """`colour` is a column's name, or a key of `colourings_of`. By default, clusters or else scores."""
    offered = [key for key in colourings_of(view) if key != "region"]
    wanted = [USER_COLUMN + colour, colour] if colour else ["cluster", "score", "length"]
    if not (key := next((key for key in wanted if key in offered), None)):
        known = listed([key.removeprefix(USER_COLUMN) for key in offered])
        raise InputError(f"The map cannot be coloured by {colour}. Choose from: {known}.")
    return latent_map(view, {"": projection}, colouring=colouring_of(view, key))


def _drawn(among: np.ndarray, coloured: np.ndarray, most: int) -> np.ndarray:
    """At most `most` rows, half of them kept for coloured ones. Zooming in only adds to them."""
    if among.sum() <= most:
        return np.flatnonzero(among)
    order = _shuffled(len(among))
    order = order[among[order]]
    first = coloured[order]
    first[np.flatnonzero(first)[most // 2 :]] = False
    return np.sort(np.r_[order[first], order[~first][: most - first.sum()]])


@lru_cache(maxsize=2)
def _shuffled(count: int) -> np.ndarray:
    return np.random.default_rng(0).permutation(count)


def _style(group: Group, in_3d: bool, crowd: int) -> dict[str, Any]:
    """Markers shrink as the `crowd` that they are among grows."""
    size = float(np.interp(np.log10(max(crowd, 1)), [2, 3.3, 3.9], [8, 5, 3.2]))
    marker: dict[str, Any] = {
        "size": size * (0.55 if in_3d else 1) * (0.88 if group.symbol == "square" else 1),
        "opacity": 0.5 if group.colour == FAINT else 0.8,
        "symbol": group.symbol,
        "color": group.colour,
    }
    if group.colour and not in_3d and group.colour not in DARK:
        # A browser paints a translucent colour much faster than an element that has an opacity.
        marker |= {"color": translucent(group.colour, marker["opacity"]), "opacity": 1}
    value = "" if group.colour else ": %{marker.color:.3~r}"
    return {
        "name": plain(shortened(group.name, _NAME_WIDTH)),
        "mode": "markers",
        "marker": marker,
        "hovertemplate": f"%{{text}}<br><i>%{{fullData.name}}{value}</i><extra></extra>",
    }


def _colour_axis(colouring: Colouring) -> dict[str, Any]:
    name, (low, high) = plain(colouring.groups[-1].name[:40]), colouring.ends
    bar = {
        "title": {"text": name, "side": "right", "font": {"color": MUTED, "size": 12}},
        "thickness": 10,
        "len": 0.7,
        "outlinewidth": 0,
        "x": 1,
        "tickfont": {"color": MUTED},
    }
    return {"colorscale": SEQUENTIAL, "cmin": low, "cmax": high, "colorbar": bar}
