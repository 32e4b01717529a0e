"""The one chart: Plotly, served offline, keeping its zoom and selection, and reporting clicks and lassos."""

from dataclasses import dataclass
from importlib.resources import files
from pathlib import Path
from typing import Any

import numpy as np
import plotly.graph_objects as go
import streamlit as st
from numpy.typing import ArrayLike
from plotly.io.json import to_json_plotly
from streamlit.components.v1 import declare_component

from lems_app.figures.theme import DARK, INK

# Plotly styles itself through the document's head, which a shadow root would not see.
_mount = st.components.v2.component(
    "lems_chart", js=Path(__file__).with_name("chart.js").read_text(encoding="utf-8"), isolate_styles=False
)


@dataclass(frozen=True)
class Lasso:
    """A polygon in the data's coordinates. `axis` names its subplot: "x", "x2" and so on."""

    x: tuple[float, ...]
    y: tuple[float, ...]
    axis: str = "x"

    def contains(self, x: ArrayLike, y: ArrayLike) -> np.ndarray:
        """Which points are inside, drawn or not, by the even-odd rule that Plotly uses."""
        x, y = np.asarray(x), np.asarray(y)
        near = np.flatnonzero(
            (x >= min(self.x)) & (x <= max(self.x)) & (y >= min(self.y)) & (y <= max(self.y))
        )
        near = near[np.argsort(y[near])]  # so that the points level with an edge are one slice
        near_x, near_y = x[near].astype(float), y[near].astype(float)
        odd = np.zeros(len(near), bool)
        corners = list(zip(self.x, self.y, strict=True))
        for (x0, y0), (x1, y1) in zip(corners, corners[1:] + corners[:1], strict=True):
            if y0 != y1:
                level = slice(*np.searchsorted(near_y, sorted([y0, y1])))
                odd[level] ^= near_x[level] < x0 + (near_y[level] - y0) * (x1 - x0) / (y1 - y0)
        inside = np.zeros(len(x), bool)
        inside[near] = odd
        return inside


@dataclass(frozen=True)
class ChartEvents:
    """The `customdata` of the last point clicked, and the lasso now drawn."""

    clicked: Any = None
    lasso: Lasso | None = None
    clicks: int = 0  # so that a second click on one point can be told from the first
    drawn: bool = False  # known only of a chart that is asked to `announce` it


def chart(
    figure: go.Figure | dict[str, Any],
    *,
    key: str,
    view: str = "",
    click: bool = False,
    lasso: bool = False,
    zoom: bool = True,
    announce: bool = False,
) -> ChartEvents:
    """Zoom, click and lasso last until `view` changes. `key` also names the exported files."""
    spec = figure if isinstance(figure, dict) else figure.to_dict()
    options = {"name": key, "view": view, "click": click, "lasso": lasso, "zoom": zoom, "announce": announce}
    options |= {"script": _plotly_address(), "dark": DARK, "ink": INK}
    # A line for each part lets the browser see which traces are unchanged, without parsing them.
    lines = [to_json_plotly(part) for part in [options, spec["layout"], *spec["data"]]]
    _mount(key=key, data="\n".join(lines).encode(), on_events_change=lambda: None)
    return chart_events(key, view)


def chart_events(key: str, view: str = "") -> ChartEvents:
    """What `chart` will return, for a page that needs it to build the figure."""
    events = (st.session_state.get(key) or {}).get("events")
    if not events or events["view"] != view:
        return ChartEvents()
    outline = events["lasso"]
    lasso = outline and Lasso(tuple(outline["x"]), tuple(outline["y"]), outline["axis"])
    return ChartEvents(events["clicked"], lasso, events["clicks"], "drawn" in events)


@st.cache_resource(show_spinner=False)
def _plotly_address() -> str:
    # Declaring a folder as a component is the one public way to have Streamlit serve another package's files.
    folder = declare_component("plotly", path=str(files("plotly") / "package_data"))
    return f"component/{folder.name}/plotly.min.js"
