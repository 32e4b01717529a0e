"""Marks on a map that is already built. Its traces stay as they are, which keeps a redraw quick."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from lems_analysis.clusters import cluster_labels
from lems_analysis.projection import Projection
from lems_analysis.regions import Regions
from lems_analysis.view import SystemView
from lems_app.figures.maps.frame import panels_from
from lems_app.figures.maps.latent_map import HOVER_WIDTH
from lems_app.figures.theme import INK, cluster_colour, plain

_NAME_SHARE = np.array([0.3, 0.08])  # of a small map's width and height


@dataclass(frozen=True, kw_only=True)
class Stop:
    """A typed sentence on the map."""

    text: str
    filter: int
    point: tuple[float, float]


def with_labels(figure: dict[str, Any], panels: Sequence[Regions], shown: np.ndarray) -> dict[str, Any]:
    """A map with each panel's regions. The browser chooses among them as the view changes: see labels.js.

    A region has no label unless most of its sentences are `shown`.
    """
    labels = [
        [
            {"text": each.label[:40] if 2 * count > each.size else "", "centre": each.centre.tolist()}
            | {"size": count, "parent": each.parent, "spread": each.spread}
            for each, count in zip(regions.each, regions.counts(shown), strict=True)
        ]
        for regions in panels
    ]
    return figure | {"layout": figure["layout"] | {"meta": {"regions": labels}}}


def with_cluster_names(figure: dict[str, Any], view: SystemView, projection: Projection) -> dict[str, Any]:
    """A flat map with each cluster's words under its middle point, unless a larger one's are in the way."""
    points, clusters = projection.points, view.evaluation.table["filter"]
    room, named = _NAME_SHARE * np.ptp(points, axis=0), dict[int, np.ndarray]()
    for cluster in clusters.value_counts().index if view.evaluation.filters > 1 else []:
        own = points[clusters == cluster]
        middle = own[np.linalg.norm(own - np.median(own, axis=0), axis=1).argmin()]
        if cluster_labels(view)[cluster] and all(
            (np.abs(middle - other) > room).any() for other in named.values()
        ):
            named[cluster] = middle
    style = {
        "type": "scatter",
        "mode": "text",
        "textfont": {"color": INK, "weight": 600, "shadow": "auto"},
        "cliponaxis": False,
        "hoverinfo": "skip",
        "showlegend": False,
    }
    # In its cluster's legend group, so that it is hidden with it.
    names = [
        {"x": [float(x)], "y": [float(y - room[1])], "text": [plain(cluster_labels(view)[cluster][:24])]}
        | {"legendgroup": str(cluster), **style}
        for cluster, (x, y) in named.items()
    ]
    return figure | {"data": [*figure["data"], *names]}


def with_ring(
    figure: dict[str, Any], projections: dict[str, Projection], row: int, near: Sequence[int]
) -> dict[str, Any]:
    """A map with one sentence ringed, and smaller rings on its neighbours."""
    style = {
        "type": figure["data"][0]["type"],
        "mode": "markers",
        "marker": {"symbol": "circle-open", "color": INK, "opacity": 1, "size": [16] + [9] * len(near)},
        "unselected": {"marker": {"opacity": 1}},
        "hoverinfo": "skip",
        "showlegend": False,
    }
    rings = [panel.coordinates([row, *near]) | style for panel in panels_from(projections)]
    return figure | {"data": [*figure["data"], *rings]}


def with_trail(figure: dict[str, Any], stops: Sequence[Stop]) -> dict[str, Any]:
    """A flat map with typed sentences on it, joined in order. The last is a star."""
    earlier, colours = len(stops) - 1, [cluster_colour(stop.filter) for stop in stops]
    trail = {
        "type": figure["data"][0]["type"],
        "name": "Your sentences",
        "meta": "moving",  # see chart.js
        "x": [stop.point[0] for stop in stops],
        "y": [stop.point[1] for stop in stops],
        "mode": "lines+markers",
        "line": {"color": INK, "width": 1.2, "dash": "dot"},
        "marker": {
            "symbol": ["circle"] * earlier + ["star"],
            "size": [11] * earlier + [22],
            "color": [*colours[:-1], INK],
            "opacity": 1,
            "line": {"color": [INK] * earlier + colours[-1:], "width": 1.8},
        },
        "text": [f"{plain(stop.text, HOVER_WIDTH)}<br><i>Filter {stop.filter}</i>" for stop in stops],
        "hovertemplate": "%{text}<extra></extra>",
        "showlegend": False,
    }
    # A sentence unlike any in the data can fall outside PCA's frame.
    layout = dict(figure["layout"])
    for axis, values in [("xaxis", trail["x"]), ("yaxis", trail["y"])]:
        low, high = layout[axis]["range"]
        room = 0.04 * (high - low)
        reach = [low, high, *(value + side for value in values for side in (-room, room))]
        layout[axis] = layout[axis] | {"range": [min(reach), max(reach)]}
    return {"data": [*figure["data"], trail], "layout": layout}


def with_numbered_rings(
    figure: dict[str, Any], projection: Projection, rows: Mapping[int, int]
) -> dict[str, Any]:
    """A flat map with a ring on some rows, each under its number."""
    points = projection.points[list(rows.values())]
    rings = {
        "type": "scatter",
        "name": "Drawn on",
        "x": points[:, 0].tolist(),
        "y": points[:, 1].tolist(),
        "mode": "markers+text",
        "text": [*map(str, rows)],
        "textposition": "top center",
        "textfont": {"color": INK, "weight": 600, "shadow": "auto"},
        "marker": {"symbol": "circle-open", "color": INK, "size": 11, "line": {"width": 1.8}},
        "hoverinfo": "skip",
        "showlegend": False,
    }
    return figure | {"data": [*figure["data"], rings]}
