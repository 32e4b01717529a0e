"""What surrounds a map's points: each panel's axes and heading."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import plotly.graph_objects as go

from lems_analysis.projection import Projection
from lems_app.figures.theme import GRID, MUTED

_GAP = 0.04  # between panels, as a share of the figure's width

Window = Sequence[Sequence[float]]  # the ends of each axis


@dataclass(frozen=True)
class Panel:
    title: str
    projection: Projection
    index: int
    count: int

    @property
    def in_3d(self) -> bool:
        return self.projection.points.shape[1] == 3

    @property
    def suffix(self) -> str:
        """Of Plotly's names for its axes."""
        return str(self.index + 1) if self.index else ""

    def within(self, window: Window) -> np.ndarray:
        ((left, right), (bottom, top)), (x, y) = window, self.projection.points.T
        return (x >= left) & (x <= right) & (y >= bottom) & (y <= top)

    def coordinates(self, rows: Any) -> dict[str, Any]:
        """The part of a trace that puts these sentences on this panel."""
        axes = dict(zip("xyz", np.ascontiguousarray(self.projection.points[rows].T), strict=False))
        if self.in_3d:
            return axes | {"scene": f"scene{self.suffix}"}
        return axes | {"xaxis": f"x{self.suffix}", "yaxis": f"y{self.suffix}"}


def panels_from(projections: dict[str, Projection]) -> list[Panel]:
    return [Panel(*titled, index, len(projections)) for index, titled in enumerate(projections.items())]


def add_frame(figure: go.Figure, panel: Panel) -> None:
    width = (1 + _GAP) / panel.count
    domain = [panel.index * width, min((panel.index + 1) * width - _GAP, 1)]
    axes, suffix = _axes(panel.projection), panel.suffix
    if panel.in_3d:
        walls = {"gridcolor": GRID, "showbackground": False, "showspikes": False}
        scene: dict[str, Any] = {
            f"{letter}axis": axis | walls for letter, axis in zip("xyz", axes, strict=True)
        }
        camera = {"eye": {"x": 1.15, "y": 1.15, "z": 0.8}, "center": {"z": -0.15}}
        scene |= {"domain": {"x": domain}, "camera": camera}
        figure.layout[f"scene{suffix}"] = {**scene, "aspectmode": "cube"}
    else:
        box = {"showgrid": False, "showline": True, "mirror": True, "linecolor": GRID, "automargin": False}
        figure.layout[f"xaxis{suffix}"] = axes[0] | box | {"anchor": f"y{suffix}", "domain": domain}
        figure.layout[f"yaxis{suffix}"] = axes[1] | box | {"anchor": f"x{suffix}"}
    if panel.count > 1:
        place = {"x": sum(domain) / 2, "y": 1, "xanchor": "center", "yanchor": "bottom"}
        figure.add_annotation(
            place, text=f"<b>{panel.title}</b>", xref="paper", yref="paper", showarrow=False
        )


def _axes(projection: Projection) -> list[dict[str, Any]]:
    """Ranges are fixed, so that the frame stays still whichever sentences are drawn."""
    name, font = "PC" if projection.method == "pca" else "UMAP", {"size": 11, "color": MUTED}
    return [
        {
            "range": ends,
            "title": {"text": f"{name} {number}", "font": font},
            "showticklabels": False,
            "zeroline": False,
        }
        for number, ends in enumerate(projection.bounds, 1)
    ]
