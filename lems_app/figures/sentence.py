"""Figures of one typed sentence."""

from collections.abc import Sequence

import numpy as np
import plotly.graph_objects as go

from bitext.spelling import is_right_to_left
from lems_app.figures.theme import ACCENT, GRID, MUTED, cluster_colour, plain, themed

_MOST_TICKS = 60


def attention_figure(source: Sequence[str], output: Sequence[str], weights: np.ndarray) -> go.Figure:
    """`weights` is (output tokens, source tokens + 1), the last column being the sentence's end."""
    across, down = [*map(_label, source), "(end)"], [*map(_label, output)]
    heatmap = go.Heatmap(
        z=weights,
        zmin=0,
        zmax=1,
        xgap=1,
        ygap=1,
        colorscale=[[0, GRID], [1, ACCENT]],
        colorbar={"thickness": 10, "outlinewidth": 0, "tickfont": {"color": MUTED}},
        text=[[f"{written}  ←  {read}" for read in across] for written in down],
        hovertemplate="%{text}<br>%{z:.2f}<extra></extra>",
    )
    return themed(
        heatmap,
        height=110 + 22 * min(len(down), _MOST_TICKS),
        xaxis=_ticks(across) | _direction(source) | {"side": "top", "title": "Source"},
        yaxis=_ticks(down) | {"autorange": "reversed", "title": "Output"},
    )


def influence_figure(influences: Sequence[tuple[str, float]], cluster: int) -> go.Figure:
    words, pushes = [_label(word) for word, _ in influences], [push for _, push in influences]
    bars = go.Bar(
        y=pushes,
        marker_color=[cluster_colour(cluster) if push > 0 else MUTED for push in pushes],
        hovertext=words,
        hovertemplate="%{hovertext}: %{y:+.2f}<extra></extra>",
    )
    return themed(
        bars,
        height=260,
        xaxis=_ticks(words) | _direction(words),
        yaxis_title=f"Push toward filter {cluster} (log odds)",
    )


def _direction(tokens: Sequence[str]) -> dict[str, object]:
    return {"autorange": "reversed"} if is_right_to_left("".join(tokens)) else {}


def _label(token: str) -> str:
    return plain(token.strip()[:30])


def _ticks(labels: list[str]) -> dict[str, object]:
    """By position, since a word may come twice."""
    step = -(-len(labels) // _MOST_TICKS) or 1
    return {
        "tickvals": list(range(0, len(labels), step)),
        "ticktext": labels[::step],
        "showgrid": False,
        "zeroline": False,
    }
