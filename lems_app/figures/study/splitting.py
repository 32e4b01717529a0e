"""How clusters change with the filter count: one map recoloured, their flow, and their filters' scores."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
import plotly.graph_objects as go

from bitext.splits import sample_rows
from lems_analysis.metrics import METRICS
from lems_app.experiments.study.report import Row
from lems_app.figures.theme import (
    ACCENT,
    INK,
    PAPER,
    cluster_colour,
    cluster_symbol,
    plain,
    themed,
    translucent,
)

MAP_SAMPLE = 3_000
_BAR, _GAPS = 0.035, 0.14  # a cluster's half-width in columns, and the share of a column left empty
_THINNEST_FLOW = 0.002  # of all sentences
_FULL_SHADE = 8.0  # points, at least: a lead of one sentence in a small cluster should look faint
_LABELLED_CELLS = 10  # filters; beyond that a cell is too small for its figure

Labels = dict[int, np.ndarray]  # each sentence's cluster, for each count


def overlap(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """How many sentences each cluster of `first` shares with each of `second`."""
    shared = np.zeros((int(first.max()) + 1, int(second.max()) + 1), dtype=np.int64)
    np.add.at(shared, (first, second), 1)
    return shared


def map_figure(points: np.ndarray, labels: np.ndarray, sources: Sequence[str]) -> go.Figure:
    rows = sample_rows(len(points), MAP_SAMPLE)
    low, high = points[rows].min(axis=0), points[rows].max(axis=0)
    edge = 0.04 * (high - low) + 1e-6
    x_axis, y_axis = (
        {"visible": False, "range": ends} for ends in np.stack([low - edge, high + edge], 1).tolist()
    )
    figure = themed(height=330, xaxis=x_axis, yaxis=y_axis, showlegend=False)
    for cluster in np.unique(labels).tolist():
        members = rows[labels[rows] == cluster]
        figure.add_scatter(
            x=points[members, 0],
            y=points[members, 1],
            name=f"Cluster {cluster}",
            hovertext=[plain(sources[row], 50) for row in members],
            hoverinfo="text+name",
            mode="markers",
            marker={
                "color": cluster_colour(cluster),
                "symbol": cluster_symbol(cluster),
                "size": 5,
                "opacity": 0.8,
            },
        )
    return figure


def flow_figure(labels: Labels, current: int) -> go.Figure:
    """A column of clusters for each count, joined by ribbons as thick as the sentences that they share."""
    counts = sorted(labels)
    total, tops = len(labels[counts[0]]), _stacked(labels)
    figure = themed(
        height=400,
        showlegend=False,
        xaxis={
            "tickvals": list(range(len(counts))),
            "ticktext": [f"<b>k={k}</b>" if k == current else f"k={k}" for k in counts],
            "range": [-0.3, len(counts) - 0.7],
            "showgrid": False,
            "zeroline": False,
        },
        yaxis={"visible": False, "range": [1.02, -0.02]},
    )
    scale = (1 - _GAPS) / total
    for column, (earlier, later) in enumerate(pairwise(counts)):
        shared = overlap(labels[earlier], labels[later])
        left, right = tops[earlier].copy(), tops[later].copy()
        for parent in np.argsort(tops[earlier]):
            for heir in np.argsort(tops[later]):
                size = shared[parent, heir]
                if size > _THINNEST_FLOW * total:
                    figure.add_trace(
                        _ribbon(
                            column + _BAR, column + 1 - _BAR, left[parent], right[heir], size * scale
                        ).update(
                            fillcolor=translucent(cluster_colour(heir), 0.35),
                            text=f"{size:,} from cluster {parent} of {earlier} to cluster {heir} of {later}",
                        )
                    )
                left[parent] += size * scale
                right[heir] += size * scale
    for column, k in enumerate(counts):
        half = _BAR * (2.4 if k == current else 1)
        for cluster, size in enumerate(np.bincount(labels[k])):
            top = tops[k][cluster]
            figure.add_trace(
                _ribbon(column - half, column + half, top, top, size * scale).update(
                    fillcolor=cluster_colour(cluster),
                    text=f"Cluster {cluster} of {k}: {size:,} sentences",
                )
            )
            if k == current and size > 0.04 * total:
                middle = top + size * scale / 2
                label = {"text": str(cluster), "font_color": INK, "bgcolor": PAPER, "borderpad": 1}
                figure.add_annotation(x=column, y=middle, showarrow=False, **label)
    return figure


def matrix_figure(row: Row, metric: str) -> go.Figure:
    """Shaded by each score's lead over its column's mean, since clusters differ in difficulty."""
    scores = np.array(row.matrix, dtype=float)
    filters = range(len(scores))
    advantage = scores - scores.mean(axis=0)
    reach = max(float(np.nanmax(np.abs(advantage))), _FULL_SHADE)
    shades = [translucent(cluster_colour(5), 0.55), translucent(ACCENT, 0), translucent(ACCENT, 0.55)]
    heatmap = go.Heatmap(
        z=advantage,
        x=[f"Cluster {c}<br>n={size}" for c, size in enumerate(row.matrix_sizes)],
        y=[f"Filter {index}" for index in filters],
        text=[["" if score is None else f"{score:.1f}" for score in line] for line in row.matrix],
        texttemplate="%{text}" if len(scores) <= _LABELLED_CELLS else None,
        textfont={"color": INK, "size": 14},
        hovertemplate=f"%{{y}} on %{{x}}<br>{METRICS[metric].name}: %{{text}}<extra></extra>",
        hoverongaps=False,
        colorscale=list(zip((0, 0.5, 1), shades, strict=True)),
        zmin=-reach,
        zmax=reach,
        showscale=False,
        xgap=3,
        ygap=3,
    )
    frames = [
        {
            "type": "rect",
            "x0": i - 0.49,
            "x1": i + 0.49,
            "y0": i - 0.47,
            "y1": i + 0.47,
            "line": {"color": INK, "width": 1},
        }
        for i in filters
    ]
    return themed(
        heatmap,
        height=min(70 + 48 * len(scores), 460),
        shapes=frames,
        xaxis={"side": "top", "showgrid": False},
        yaxis={"autorange": "reversed", "showgrid": False},
    )


def _stacked(labels: Labels) -> dict[int, np.ndarray]:
    """Where each cluster starts in its column. It sits level with its sentences in the column before."""
    tops = {}
    heights = np.zeros(len(next(iter(labels.values()))))
    for k in sorted(labels):
        sizes = np.bincount(labels[k])
        order = np.argsort(np.bincount(labels[k], heights) / sizes.clip(min=1), kind="stable")
        shares = (1 - _GAPS) * sizes / sizes.sum()
        gap = _GAPS / max(len(sizes) - 1, 1)
        tops[k] = np.full(len(sizes), _GAPS / 2 if len(sizes) == 1 else 0.0)
        tops[k][order] += np.cumsum(shares[order] + gap) - shares[order] - gap
        heights = (tops[k] + shares / 2)[labels[k]]
    return tops


def _ribbon(left: float, right: float, start: float, end: float, thickness: float) -> go.Scatter:
    steps = np.linspace(0, 1, 2 if start == end else 17)
    x, y = left + (right - left) * steps, start + (end - start) * steps**2 * (3 - 2 * steps)
    return go.Scatter(
        x=np.concatenate([x, x[::-1]]),
        y=np.concatenate([y, y[::-1] + thickness]),
        mode="none",
        fill="toself",
        hoveron="fills",
        hoverinfo="text",
    )
