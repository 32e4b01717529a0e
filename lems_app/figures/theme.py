"""The one look of every figure. Figures are drawn for white paper; the chart swaps `DARK`'s colours."""

import html
import re
from typing import Any

import plotly.graph_objects as go

INK, MUTED, FAINT, GRID, PAPER = "#1c2431", "#667085", "#c5cad6", "#e8eaf0", "#ffffff"
ACCENT = "#4f46c8"
DARK = {
    INK: "#e6e9f0",
    MUTED: "#98a2b3",
    FAINT: "#485062",
    GRID: "#272d3a",
    PAPER: "#12151c",
    ACCENT: "#9a94ff",
}

# Okabe and Ito's palette for colour-blind readers, then colours of Paul Tol's. Each shows on white and black.
_CLUSTER_COLOURS = (
    *("#0b7fc7", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00"),
    *("#cfc22b", "#8a8f99", "#aa4499", "#44aa99"),
)
_CLUSTER_SYMBOLS = ("circle", "diamond", "square", "cross")
WRONG = "#d55e00"
# Viridis without its darkest and lightest ends, which vanish on one background or the other.
SEQUENTIAL = ("#5b3a9b", "#3b62a8", "#2789a0", "#22a884", "#7ad151", "#e5d419")
FONT = '"Source Sans", "Source Sans 3", "Helvetica Neue", Arial, sans-serif'


def cluster_colour(cluster: int) -> str:
    return _CLUSTER_COLOURS[cluster % len(_CLUSTER_COLOURS)]


def cluster_symbol(cluster: int) -> str:
    """The marker that tells clusters apart once the colours start to repeat."""
    return _CLUSTER_SYMBOLS[cluster // len(_CLUSTER_COLOURS) % len(_CLUSTER_SYMBOLS)]


def translucent(colour: str, opacity: float) -> str:
    red, green, blue = bytes.fromhex(colour.removeprefix("#"))
    return f"rgba({red},{green},{blue},{opacity})"


def plain(text: str, width: int | None = None) -> str:
    """Text that Plotly shows as typed in a label or a hover, in at most six lines of `width` characters."""
    # Not MarkupSafe: Plotly reads only a few tags and entities, and a hover is not HTML.
    if width is None or len(text) <= width:
        return html.escape(text, quote=False)
    # textwrap would take half a second over a map's hovers.
    lines = re.findall(rf"\S.{{0,{width - 1}}}(?!\S)|\S{{{width}}}", text[: 7 * width])
    wrapped = "<br>".join(html.escape(line, quote=False) for line in lines[:6])
    return f"{wrapped} …" if len(lines) > 6 else wrapped


_AXIS = {
    "gridcolor": GRID,
    "linecolor": FAINT,
    "zerolinecolor": FAINT,
    "tickfont": {"color": MUTED},
    "title": {"font": {"color": MUTED, "size": 13}, "standoff": 8},
    "automargin": True,
}
_TEMPLATE = {
    "layout": {
        "font": {"family": FONT, "size": 13, "color": INK},
        "paper_bgcolor": PAPER,
        "plot_bgcolor": PAPER,
        "colorway": _CLUSTER_COLOURS,
        "margin": {"l": 8, "r": 8, "t": 8, "b": 8},
        "xaxis": _AXIS,
        "yaxis": _AXIS,
        "legend": {"orientation": "h", "x": 0, "y": 1, "yanchor": "bottom", "itemsizing": "constant"},
        "hovermode": "closest",
        "hoverlabel": {
            "bgcolor": PAPER,
            "bordercolor": FAINT,
            "align": "left",
            "font": {"family": FONT, "size": 13, "color": INK},
        },
    }
}


def themed(*traces: Any, height: int = 360, **layout: Any) -> go.Figure:
    """A figure in the app's theme. For subplots: `make_subplots(..., figure=themed())`."""
    return go.Figure(list(traces), {"template": _TEMPLATE, "height": height} | layout)
