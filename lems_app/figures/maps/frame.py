"""What surrounds a map's points: each panel's axes and heading, and the clusters' labels."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import plotly.graph_objects as go

from lems_analysis.projection import Projection
from lems_app.figures.theme import GRID, MUTED, PAPER, cluster_colour, plain

_GAP = 0.04  # between panels, as a share of the figure's width
_GRID = 14  # cells along each axis, where a label may go
_LABEL_CELLS = 4  # that a label covers, in a panel of full width


@dataclass(frozen=True)
class Panel:
    title: str
    projection: Projection
    index: int
    count: int

    @property
    def solid(self) -> bool:
        return self.projection.points.shape[1] == 3

    @property
    def suffix(self) -> str:
        """Of Plotly's names for its axes."""
        return str(self.index + 1) if self.index else ""

    def coordinates(self, rows: Any) -> dict[str, Any]:
        """The part of a trace that puts these sentences on this panel."""
        axes = dict(zip("xyz", np.ascontiguousarray(self.projection.points[rows].T), strict=False))
        if self.solid:
            return axes | {"scene": f"scene{self.suffix}"}
        return axes | {"xaxis": f"x{self.suffix}", "yaxis": f"y{self.suffix}"}


def panels_from(projections: dict[str, Projection]) -> list[Panel]:
    return [Panel(*titled, index, len(projections)) for index, titled in enumerate(projections.items())]


def add_frame(figure: go.Figure, panel: Panel, labels: list[dict[str, Any]]) -> None:
    width = (1 + _GAP) / panel.count
    domain = [panel.index * width, min((panel.index + 1) * width - _GAP, 1)]
    axes, suffix = _axes(panel.projection), panel.suffix
    if panel.solid:
        walls = {"gridcolor": GRID, "showbackground": False, "showspikes": False}
        scene: dict[str, Any] = {
            f"{letter}axis": axis | walls for letter, axis in zip("xyz", axes, strict=True)
        }
        camera = {"eye": {"x": 1.15, "y": 1.15, "z": 0.8}, "center": {"z": -0.15}}
        scene |= {"domain": {"x": domain}, "camera": camera}
        figure.layout[f"scene{suffix}"] = {**scene, "annotations": labels, "aspectmode": "cube"}
    else:
        box = {"showgrid": False, "showline": True, "mirror": True, "linecolor": GRID, "automargin": False}
        figure.layout[f"xaxis{suffix}"] = axes[0] | box | {"anchor": f"y{suffix}", "domain": domain}
        figure.layout[f"yaxis{suffix}"] = axes[1] | box | {"anchor": f"x{suffix}"}
        figure.layout.annotations += tuple(
            label | {"xref": f"x{suffix}", "yref": f"y{suffix}"} for label in labels
        )
    if panel.count > 1:
        place = {"x": sum(domain) / 2, "y": 1, "xanchor": "center", "yanchor": "bottom"}
        figure.add_annotation(
            place, text=f"<b>{panel.title}</b>", xref="paper", yref="paper", showarrow=False
        )


def _axes(projection: Projection) -> list[dict[str, Any]]:
    """Ranges are fixed, so that the frame stays still whichever sentences are drawn."""
    name, axes = "PC" if projection.method == "pca" else "UMAP", []
    for number, values in enumerate(projection.points.T, 1):
        low, high = float(values.min()), float(values.max())
        room = max(0.05 * (high - low), 1e-3)
        title = {"text": f"{name} {number}", "font": {"size": 11, "color": MUTED}}
        axes.append(
            {"range": [low - room, high + room], "title": title, "showticklabels": False, "zeroline": False}
        )
    return axes


def cluster_labels(
    panel: Panel, rows: np.ndarray, filters: np.ndarray, names: list[str]
) -> list[dict[str, Any]]:
    """Each cluster's name, where among `rows` it most outnumbers the others and no earlier label lies."""
    points, filters = panel.projection.points[rows], filters[rows]
    low, step = points.min(axis=0), np.maximum(np.ptp(points, axis=0), 1e-6) / (_GRID - 1)
    cells = ((points - low) / step).round().astype(int)
    occupied, cell_of = np.unique(cells, axis=0, return_inverse=True)
    taken: dict[int, np.ndarray] = {}

    def is_free(cell: np.ndarray) -> bool:
        level = [other for other in taken.values() if other[1] == cell[1]]
        return all(abs(cell[0] - other[0]) > _LABEL_CELLS * panel.count for other in level)

    for number, name in enumerate(names):
        places = np.unique(cells[filters == number], axis=0)
        around = np.abs(places[:, None] - occupied).max(axis=2) <= 1
        majority = around @ np.bincount(cell_of, np.where(filters == number, 1, -1))
        best = next(filter(is_free, places[np.argsort(-majority, kind="stable")]), None)
        if name and best is not None:
            taken[number] = best
    return [
        {
            **dict(zip("xyz", (low + step * cell).tolist(), strict=False)),
            "text": f"<b>{number}</b>  {plain(names[number][:40])}",
            "xanchor": "left" if cell[0] < 3 else "right" if cell[0] >= _GRID - 3 else "center",
            "showarrow": False,
            "font": {"size": 12},
            "bgcolor": PAPER,
            "bordercolor": cluster_colour(number),
            "borderpad": 3,
            "opacity": 0.92,
        }
        for number, cell in taken.items()
    ]
