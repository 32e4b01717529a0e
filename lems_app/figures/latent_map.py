"""The map of a run's sentences, in one panel or two, flat or solid."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import plotly.graph_objects as go

from lems_app.experiments.atlas import Atlas
from lems_app.experiments.projection import Projection
from lems_app.figures.colourings import Group, groups_of
from lems_app.figures.theme import FAINT, GRID, INK, MUTED, PAPER, SEQUENTIAL, cluster_colour, plain, themed
from lems_core.latent import sample_rows

MOST_DRAWN = 20_000
MOST_WITHOUT_WEBGL = 3_000  # WebGL takes a second to start, which a small map does not earn back
_HOVER_WIDTH = 60
_LABEL_GRID = 14


@dataclass(frozen=True, kw_only=True)
class Stop:
    """A typed sentence on the map."""

    text: str
    filter: int
    point: tuple[float, float]


def latent_map(
    atlas: Atlas,
    panels: Mapping[str, Projection],
    *,
    colouring: str = "cluster",
    chosen: np.ndarray | None = None,
    labelled: bool = True,
    most: int = MOST_DRAWN,
    height: int = 520,
) -> go.Figure:
    """One panel for each titled projection. Sentences outside the mask `chosen` are grey."""
    rows = atlas.sample(most // len(panels), chosen)
    hovers = np.array([plain(text, _HOVER_WIDTH) for text in atlas.sentences["source"].iloc[rows]], object)
    groups = groups_of(atlas, colouring, rows, list(panels.values())[-1].points)
    figure = themed(height=height, showlegend=True, legend={"y": 0, "yanchor": "top"})
    if scales := [group for group in groups if not isinstance(group.colour, str) and group.members.any()]:
        figure.update_layout(coloraxis=_colour_axis(scales[0]))
    if chosen is not None:
        groups = [replace(group, members=group.members & chosen[rows]) for group in groups]
        groups.insert(0, Group("Not selected", ~chosen[rows], FAINT))
    for panel, (title, projection) in enumerate(panels.items()):
        solid = projection.points.shape[1] == 3
        kind = (
            "scatter3d"
            if solid
            else "scattergl"
            if len(rows) * len(panels) > MOST_WITHOUT_WEBGL
            else "scatter"
        )
        for index, group in enumerate(groups):
            if group.members.any():
                members = rows[group.members]
                figure.add_trace(
                    _coordinates(projection.points[members], panel)
                    | _style(group, solid, crowd=len(rows) if group.colour is FAINT else _coloured(groups))
                    | {"type": kind, "customdata": members.astype(np.int32), "text": hovers[group.members]}
                    | {"legendgroup": str(index), "showlegend": panel == 0 and isinstance(group.colour, str)}
                )
        labels = _labels(atlas, projection.points, rows, len(panels)) if labelled else []
        _frame(figure, projection, panel, len(panels), labels)
        if len(panels) > 1:
            middle = (panel + 0.5) / len(panels)
            heading = {
                "text": f"<b>{title}</b>",
                "x": middle,
                "y": 1,
                "xanchor": "center",
                "yanchor": "bottom",
            }
            figure.add_annotation(heading, xref="paper", yref="paper", showarrow=False).update_layout(
                margin_t=26
            )
    return figure


def with_ring(
    figure: dict[str, Any], panels: Mapping[str, Projection], row: int, near: Sequence[int]
) -> dict[str, Any]:
    """A map with one sentence ringed, and smaller rings on its neighbours."""
    sizes = np.array([16] + [9] * len(near))
    kind = figure["data"][0]["type"]
    marker = {"symbol": "circle-open", "color": INK, "size": sizes * (0.7 if kind == "scatter3d" else 1)}
    style = {"type": kind, "mode": "markers", "marker": marker, "hoverinfo": "skip", "showlegend": False}
    style |= {"unselected": {"marker": {"opacity": 1}}}
    rings = [
        _coordinates(shown.points[[row, *near]], panel) | style for panel, shown in enumerate(panels.values())
    ]
    return figure | {"data": [*figure["data"], *rings]}


def with_trail(figure: dict[str, Any], stops: Sequence[Stop]) -> dict[str, Any]:
    """A flat map with typed sentences on it, joined in order. The last is a star."""
    if not stops:
        return figure
    earlier, colours = len(stops) - 1, [cluster_colour(stop.filter) for stop in stops]
    trail = {
        "type": figure["data"][0]["type"],
        "name": "Your sentences",
        "x": [stop.point[0] for stop in stops],
        "y": [stop.point[1] for stop in stops],
        "mode": "lines+markers",
        "line": {"color": INK, "width": 1.2, "dash": "dot"},
        "marker": {
            "symbol": ["circle"] * earlier + ["star"],
            "size": [11] * earlier + [22],
            "color": [*colours[:-1], INK],
            "opacity": 1,
            "line": {"color": [*[INK] * earlier, colours[-1]], "width": 1.8},
        },
        "text": [f"{plain(stop.text, _HOVER_WIDTH)}<br><i>Filter {stop.filter}</i>" for stop in stops],
        "hovertemplate": "%{text}<extra></extra>",
        "showlegend": False,
    }
    # A sentence unlike any in the data can fall outside PCA's frame.
    layout = dict(figure["layout"])
    for axis, values in [("xaxis", trail["x"]), ("yaxis", trail["y"])]:
        low, high = layout[axis]["range"]
        room = 0.04 * (high - low)
        layout[axis] = layout[axis] | {"range": [min(low, min(values) - room), max(high, max(values) + room)]}
    return {"data": [*figure["data"], trail], "layout": layout}


def _coloured(groups: list[Group]) -> int:
    return sum(int(group.members.sum()) for group in groups if group.colour is not FAINT)


def _suffix(panel: int) -> str:
    return str(panel + 1) if panel else ""


def _coordinates(points: np.ndarray, panel: int) -> dict[str, Any]:
    axes = dict(zip("xyz", np.ascontiguousarray(points.T), strict=False))
    if "z" in axes:
        return axes | {"scene": f"scene{_suffix(panel)}"}
    return axes | {"xaxis": f"x{_suffix(panel)}", "yaxis": f"y{_suffix(panel)}"}


def _style(group: Group, solid: bool, crowd: int) -> dict[str, Any]:
    size = float(np.interp(np.log10(max(crowd, 1)), [2, 3.3, 4.3], [8, 5, 3.2]))
    marker = {"size": size * (0.55 if solid else 1), "opacity": 0.5 if group.colour is FAINT else 0.8}
    marker |= {"symbol": "cross" if solid and group.symbol == "triangle-up" else group.symbol}  # type: ignore[dict-item]
    if isinstance(group.colour, str):
        paint, value = {"color": group.colour}, ""
    else:
        paint, value = (
            {"color": group.colour[group.members], "coloraxis": "coloraxis"},
            ": %{marker.color:.3~r}",
        )
    return {
        "name": plain(group.name[:40]),
        "mode": "markers",
        "marker": marker | paint,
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


def _frame(
    figure: go.Figure, projection: Projection, panel: int, panels: int, labels: list[dict[str, Any]]
) -> None:
    suffix, domain = (
        _suffix(panel),
        [panel / panels + 0.02 * panel, (panel + 1) / panels - 0.02 * (panels - 1 - panel)],
    )
    low, high = projection.points.min(axis=0).astype(float), projection.points.max(axis=0).astype(float)
    room = np.maximum(0.05 * (high - low), 1e-3)
    name = "PC" if projection.method == "pca" else "UMAP"
    axes = [
        {"range": [low[n] - room[n], high[n] + room[n]], "showticklabels": False, "zeroline": False}
        | {"title": {"text": f"{name} {n + 1}", "font": {"size": 11, "color": MUTED}}}
        for n in range(len(low))
    ]
    if len(axes) == 3:
        walls = {"gridcolor": GRID, "showbackground": False, "showspikes": False}
        scene = {f"{letter}axis": axis | walls for letter, axis in zip("xyz", axes, strict=True)}
        scene |= {"domain": {"x": domain}, "annotations": labels, "aspectmode": "cube"}  # type: ignore[dict-item]
        figure.update_layout({f"scene{suffix}": scene})
        return
    box = {"showgrid": False, "showline": True, "mirror": True, "linecolor": GRID, "automargin": False}
    across, up = (
        axes[0] | box | {"domain": domain, "anchor": f"y{suffix}"},
        axes[1] | box | {"anchor": f"x{suffix}"},
    )
    figure.update_layout({f"xaxis{suffix}": across, f"yaxis{suffix}": up}, margin={"l": 24, "b": 52})
    figure.update_layout(legend_y=-28 / (figure.layout.height - 60))
    for label in labels:
        figure.add_annotation(label, xref=f"x{suffix}", yref=f"y{suffix}")


def _labels(atlas: Atlas, points: np.ndarray, rows: np.ndarray, panels: int) -> list[dict[str, Any]]:
    """Each cluster's words, where it most outnumbers the others and no earlier label lies."""
    rows = rows[sample_rows(len(rows), 2_000)]
    points, filters = points[rows], atlas.sentences["filter"].to_numpy()[rows]
    low, span = points.min(axis=0), np.maximum(np.ptp(points, axis=0), 1e-6)
    cells = ((points - low) / span * (_LABEL_GRID - 1)).round().astype(int)
    occupied, cell_of = np.unique(cells, axis=0, return_inverse=True)
    taken: list[np.ndarray] = []
    labels = []
    for number, words in enumerate(atlas.labels):
        places = np.unique(cells[filters == number], axis=0)
        near = np.abs(places[:, None] - occupied).max(axis=2) <= 1
        lead = near @ np.bincount(cell_of, np.where(filters == number, 1, -1))
        free = (
            cell
            for cell in places[np.argsort(-lead, kind="stable")]
            if all(cell[1] != other[1] or abs(cell[0] - other[0]) > 4 * panels for other in taken)
        )
        if words and (cell := next(free, None)) is not None:
            taken.append(cell)
            place = dict(zip("xyz", (low + span * cell / (_LABEL_GRID - 1)).tolist(), strict=False))
            side = "left" if cell[0] < 3 else "right" if cell[0] > _LABEL_GRID - 4 else "center"
            text = f"<b>{number}</b>  {plain(words[:40])}"
            look = {"bgcolor": PAPER, "bordercolor": cluster_colour(number), "borderpad": 3, "opacity": 0.92}
            labels.append(
                place | look | {"text": text, "xanchor": side, "showarrow": False, "font": {"size": 12}}
            )
    return labels
