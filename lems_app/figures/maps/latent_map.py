"""The map of a run's sentences, in one panel or two, flat or solid."""

from dataclasses import replace
from typing import Any

import numpy as np
import plotly.graph_objects as go

from bitext.splits import sample_rows
from lems_analysis.atlas import Atlas
from lems_analysis.projection import Projection
from lems_app.figures.maps.colourings import Group, groups_of
from lems_app.figures.maps.frame import add_frame, cluster_labels, panels_from
from lems_app.figures.theme import DARK, FAINT, MUTED, SEQUENTIAL, plain, themed, translucent

MOST_DRAWN = 20_000
MOST_WITHOUT_WEBGL = 3_000  # WebGL takes a second to start, which a small map does not earn back
HOVER_WIDTH = 60


def latent_map(
    atlas: Atlas,
    projections: dict[str, Projection],
    *,
    colouring: str = "cluster",
    chosen: np.ndarray | None = None,
    chosen_by: str = "",
    labelled: bool = True,
    most: int = MOST_DRAWN,
    height: int = 500,
) -> go.Figure:
    """One panel for each titled projection. Sentences outside the mask `chosen` are grey.

    `chosen_by` goes in the legend, so that an exported figure says what it shows.
    """
    panels = panels_from(projections)
    rows = atlas.sample(most // len(panels), chosen)
    sources = atlas.sentences["source"].iloc[rows].tolist()
    hovers = np.array([plain(source, HOVER_WIDTH) for source in sources], object)
    groups = groups_of(atlas, colouring, rows, panels[-1].projection.points)
    figure = themed(
        height=height,
        margin={"l": 24, "b": 52, "t": 26 if len(panels) > 1 else 8},
        legend={"y": -28 / (height - 60), "yanchor": "top"},
        showlegend=True,
    )
    if not isinstance(groups[-1].colour, str) and groups[-1].members.any():
        figure.layout.coloraxis = _colour_axis(groups[-1])
    if chosen is not None:
        groups = [replace(group, members=group.members & chosen[rows]) for group in groups]
        groups.insert(
            0, Group(f"Not selected by {chosen_by}" if chosen_by else "Not selected", ~chosen[rows], FAINT)
        )
    groups = [group for group in groups if group.members.any()]
    coloured = sum(int(group.members.sum()) for group in groups if group.colour is not FAINT)
    flat_type = "scattergl" if len(rows) * len(panels) > MOST_WITHOUT_WEBGL else "scatter"

    for panel in panels:
        for index, group in enumerate(groups):
            members = rows[group.members]
            trace = {
                "type": "scatter3d" if panel.solid else flat_type,
                "customdata": members.astype(np.int32),
                "text": hovers[group.members],
                "legendgroup": str(index),
                "showlegend": panel.index == 0 and isinstance(group.colour, str),
            }
            style = _style(group, panel.solid, crowd=len(rows) if group.colour is FAINT else coloured)
            figure.add_trace(trace | style | panel.coordinates(members))
        labels = []
        if labelled and atlas.labels:
            some, filters = sample_rows(len(atlas), 2_000), atlas.sentences["filter"].to_numpy()
            labels = cluster_labels(panel, some, filters, atlas.labels)
        add_frame(figure, panel, labels)
    return figure


def _style(group: Group, solid: bool, crowd: int) -> dict[str, Any]:
    """Markers shrink as the `crowd` that they are among grows."""
    size = float(np.interp(np.log10(max(crowd, 1)), [2, 3.3, 4.3], [8, 5, 3.2]))
    marker: dict[str, Any] = {
        "size": size * (0.55 if solid else 1),
        "opacity": 0.5 if group.colour is FAINT else 0.8,
        "symbol": group.symbol,
        "color": group.colour,
    }
    value = ""
    if not isinstance(group.colour, str):
        marker |= {"color": group.colour[group.members], "coloraxis": "coloraxis"}
        value = ": %{marker.color:.3~r}"
    elif not solid and group.colour not in DARK:
        # A browser paints a translucent colour much faster than an element that has an opacity.
        marker |= {"color": translucent(group.colour, marker["opacity"]), "opacity": 1}
    return {
        "name": plain(group.name[:70]),
        "mode": "markers",
        "marker": marker,
        "hovertemplate": f"%{{text}}<br><i>%{{fullData.name}}{value}</i><extra></extra>",
    }


def _colour_axis(group: Group) -> dict[str, Any]:
    """The scale ignores the furthest hundredths, so that a few outliers do not flatten it."""
    values = np.asarray(group.colour)[group.members]
    low, high = np.quantile(values, [0.01, 0.99])
    if high - low < 0.1 * np.ptp(values):
        low, high = values.min(), values.max()
    title = {"text": plain(group.name[:40]), "side": "right", "font": {"color": MUTED, "size": 12}}
    bar = {
        "title": title,
        "thickness": 10,
        "len": 0.7,
        "outlinewidth": 0,
        "x": 1,
        "tickfont": {"color": MUTED},
    }
    return {"colorscale": SEQUENTIAL, "cmin": float(low), "cmax": float(high), "colorbar": bar}
