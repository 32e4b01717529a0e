"""The one chart: Plotly, served offline, keeping its zoom and selection, and reporting clicks and lassos."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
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
from lems_app.ui.memory import memory

# Plotly styles itself through the document's head, which a shadow root would not see.
_mount = st.components.v2.component(
    "lems_chart",
    js="".join(Path(__file__).with_name(name).read_text("utf-8") for name in ("labels.js", "chart.js")),
    isolate_styles=False,
)


@dataclass(frozen=True)
class Lasso:
    """A polygon in the data's coordinates. `axis` names its subplot: "x", "x2" and so on."""

    x: Sequence[float]
    y: Sequence[float]
    axis: str = "x"
    legend: str = ""  # the chart's, when it was drawn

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
    """The `customdata` of the last point clicked; and on a chart with a lasso, all else done to it."""

    clicked: Any = None
    clicks: int = 0  # so that a second click on one point can be told from the first
    lassos: tuple[Lasso, ...] = ()
    region: tuple[int, int] | None = None  # the panel and the number of the label that was clicked
    hidden: tuple[str, ...] = ()  # the `legendgroup` of each entry that was switched off
    windows: dict[str, list[list[float]]] = field(default_factory=dict)  # zoomed subplots' ranges, by x axis


def chart(
    figure: go.Figure | dict[str, Any],
    *,
    key: str,
    view: str = "",
    legend: str = "",
    click: bool = False,
    lasso: bool = False,
    zoom: bool = True,
    measure: bool = False,
    on_reset: Callable[[], None] = lambda: None,
) -> ChartEvents:
    """Events last until `view` changes, and hidden entries until `legend` does. `key` names exported files.

    A chart with a lasso also keeps them when its page is left or reloaded. One that is asked to
    `measure` itself runs the page again once it is drawn, and whenever its width changes: see `chart_width`.
    """

    def keep() -> None:
        if lasso:
            memory()[f"chart {key}"] = st.session_state[key].get("events")

    spec = figure if isinstance(figure, dict) else figure.to_dict()
    options = {"name": key, "view": view, "click": click, "lasso": lasso, "zoom": zoom, "measure": measure}
    options |= {"legend": legend, "script": _plotly_address(), "dark": DARK, "ink": INK}
    # A line for each part lets the browser see which traces are unchanged, without parsing them.
    parts = [memory().get(f"chart {key}"), options, spec["layout"], *spec["data"]]
    data = "\n".join(map(to_json_plotly, parts)).encode()
    _mount(key=key, data=data, on_events_change=keep, on_reset_change=on_reset, on_width_change=lambda: None)
    return chart_events(key, view, legend)


def chart_events(key: str, view: str = "", legend: str = "") -> ChartEvents:
    """What `chart` will return, for a page that needs it to build the figure."""
    events = (st.session_state.get(key) or {}).get("events") or memory().get(f"chart {key}")
    if not events or events["view"] != view:
        return ChartEvents()
    return ChartEvents(
        clicked=events["clicked"],
        clicks=events["clicks"],
        lassos=tuple(Lasso(**each) for each in events["lassos"]),
        region=events["region"] and tuple(events["region"]),
        hidden=tuple(events["hidden"]) if events["legend"] == legend else (),
        windows=events["windows"],
    )


def chart_width(key: str) -> int | None:
    """In pixels, once the browser has drawn the chart."""
    return (st.session_state.get(key) or {}).get("width")


@st.cache_resource(show_spinner=False)
def _plotly_address() -> str:
    # Declaring a folder as a component is the one public way to have Streamlit serve another package's files.
    folder = declare_component("plotly", path=str(files("plotly") / "package_data"))
    return f"component/{folder.name}/plotly.min.js"
