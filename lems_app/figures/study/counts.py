"""A study's figures over the filter count: scores, gains, and measures of the clusters."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import plotly.graph_objects as go
from plotly.subplots import make_subplots

from lems_analysis.metrics import METRICS
from lems_analysis.statistics import Estimate
from lems_analysis.vectors import COLLAPSED_RANK
from lems_app.experiments.study.report import Report, Row
from lems_app.experiments.study.tables import p_in_words
from lems_app.experiments.study.verdict import quoted
from lems_app.figures.theme import (
    ACCENT,
    FAINT,
    INK,
    MUTED,
    cluster_colour,
    cluster_symbol,
    plain,
    themed,
    translucent,
)

_LOOKS = {  # colour, dash and marker
    "lems": (ACCENT, "solid", "circle"),
    "single": (INK, "dash", "circle"),
    "random": (cluster_colour(1), "solid", "diamond"),
    "mgmae": (cluster_colour(2), "solid", "square"),
    "enc-dec": (MUTED, "dot", "square"),
    "wide": (cluster_colour(4), "solid", "star"),
}
_EXTRA_ARM = (cluster_colour(3), "solid", "triangle-up")
_ONE_DECODER = ("single", "enc-dec")
_DODGE = 0.11  # between the seeds of two variants at one count


@dataclass(frozen=True)
class _Series:
    rows: list[Row]
    shift: float

    @property
    def name(self) -> str:
        return plain(self.rows[0].variant)

    @property
    def look(self) -> tuple[str, str, str]:
        return _EXTRA_ARM if self.rows[0].arm else _LOOKS[self.rows[0].base]

    def style(self, **line: Any) -> dict[str, Any]:
        colour, dash, symbol = self.look
        return {
            "name": self.name,
            "legendgroup": self.name,
            "marker": {"color": colour, "symbol": symbol, "size": 8},
            "line": {"color": colour, "dash": dash, "width": 2} | line,
        }


def scores_figure(report: Report, variants: Sequence[str], split: str, metrics: Sequence[str]) -> go.Figure:
    """A panel for each metric and one for silhouette. Dots are seeds; a band is one standard deviation."""
    titles = {f"{split} {metric}": f"{METRICS[metric].name} on {split}" for metric in metrics}
    titles["silhouette"] = "Silhouette"
    figure = _panels(report, list(titles.values()), height=340)
    for column, figure_name in enumerate(titles, 1):
        for series in _chosen(report, variants):
            seeds = np.array([row.by_seed[figure_name] for row in series.rows], dtype=float)
            traces = _with_seeds(series, seeds, report, places=2 if figure_name == "silhouette" else 1)
            traces[-1].showlegend = column == 1
            figure.add_traces(traces, rows=1, cols=column)
    return figure


def clusters_figure(report: Report, variants: Sequence[str]) -> go.Figure:
    """BIC, stability, effective rank and disagreement, which the score does not enter."""
    titles = ["BIC above its lowest", "Stability between seeds", "Effective rank", "Disagreement, %"]
    figure = _panels(report, titles, height=270)
    for series in _chosen(report, [name for name in variants if name not in (*_ONE_DECODER, "wide")]):
        bic = np.array([row.by_seed["bic"] for row in series.rows], dtype=float)
        # Each seed has its own latent space, so only differences within a seed mean anything.
        above_lowest = bic - np.fmin.reduce(bic, axis=0)
        columns = [
            above_lowest.mean(axis=1),
            [row.stability for row in series.rows],
            [row.effective_rank if row.base != "random" else None for row in series.rows],
            [row.disagreement if row.filters > 1 else None for row in series.rows],
        ]
        for column, figures in enumerate(columns, 1):
            counts = [row.filters for row in series.rows]
            hover = "k=%{x}: %{y:,.1f}"
            trace = go.Scatter(x=counts, y=figures, showlegend=column == 4, hovertemplate=hover)
            figure.add_trace(
                trace.update(mode="lines+markers", cliponaxis=False, **series.style()), row=1, col=column
            )
    label = {"text": "collapsed", "font": {"color": MUTED, "size": 12}, "textposition": "bottom right"}
    shade = {"fillcolor": translucent(MUTED, 0.14), "line_width": 0, "layer": "below", "label": label}
    figure.add_hrect(0, COLLAPSED_RANK, row=1, col=3, **shade)
    return figure.update_yaxes(rangemode="tozero")


def gains_figure(report: Report, variants: Sequence[str]) -> go.Figure:
    figure = themed(height=300, xaxis=_count_axis(report, least=2), showlegend=True)
    for series in _chosen(report, [name for name in variants if name not in _ONE_DECODER]):
        rows = [row for row in series.rows if row.filters > 1]
        gains = [row.against["single"] for row in rows]
        figure.add_scatter(
            x=[row.filters + series.shift for row in rows],
            y=[gain.value for gain in gains],
            error_y=_bars(gains, series.look[0]),
            hovertext=[f"k={row.filters}: {_hover(gain)}" for row, gain in zip(rows, gains, strict=True)],
            hoverinfo="text+name",
            mode="markers",
            **series.style(),
        )
    title = f"{METRICS[report.metric].name}, points"
    return figure.update_yaxes(title=title, zerolinecolor=INK, rangemode="tozero")


def arms_figure(report: Report) -> go.Figure:
    """Each extra arm against the main one, over all counts above 1."""
    arms = report.arms[1:]
    gains = [report.averages[arm]["lems"] for arm in arms]
    trace = go.Scatter(
        x=[gain.value for gain in gains],
        y=[plain(arm, 40) for arm in arms],
        error_x=_bars(gains, _EXTRA_ARM[0]),
        marker={"color": _EXTRA_ARM[0], "symbol": _EXTRA_ARM[2], "size": 10},
        hovertext=[_hover(gain) for gain in gains],
        hoverinfo="text",
        mode="markers",
    )
    title = f"{METRICS[report.metric].name}, points over lems"
    return themed(
        trace,
        height=80 + 36 * len(arms),
        xaxis={"title": title, "zerolinecolor": INK, "rangemode": "tozero"},
        yaxis={"autorange": "reversed", "type": "category"},
    )


def correlation_figure(report: Report, metric: str) -> go.Figure:
    figure = themed(height=300, showlegend=True)
    rows = [row for row in report.rows_of("lems") if row.silhouette is not None]
    silhouettes, scores = (
        np.array([row.by_seed[name] for row in rows], dtype=float)  # (counts, seeds)
        for name in ("silhouette", f"{report.split} {metric}")
    )
    thread = {"mode": "lines", "line": {"color": FAINT, "width": 1}, "hoverinfo": "skip", "showlegend": False}
    for x, y in zip(silhouettes.T, scores.T, strict=True):
        figure.add_scatter(x=np.sort(x), y=y[np.argsort(x)], **thread)
    for index, row in enumerate(rows):
        figure.add_scatter(
            x=silhouettes[index],
            y=scores[index],
            name=f"k={row.filters}",
            customdata=report.seeds,
            hovertemplate="seed %{customdata}: silhouette %{x:.2f}, score %{y:.1f}",
            marker={"color": cluster_colour(index), "symbol": cluster_symbol(index), "size": 9},
            mode="markers",
        )
    figure.update_xaxes(title="Silhouette", zeroline=False)
    return figure.update_yaxes(title=f"{METRICS[metric].name} on {report.split}")


def costs_figure(report: Report, variants: Sequence[str]) -> go.Figure:
    """Each model's score against its decoding time, and against its size."""
    titles = ["Milliseconds for a sentence", "Weights in all its decoders"]
    figure = themed(height=320, showlegend=True).set_subplots(
        1, 2, shared_yaxes=True, horizontal_spacing=0.04
    )
    for series in _chosen(report, variants):
        rows = [row for row in series.rows if row.filters > 1 or row.base in _ONE_DECODER]
        costs = [report.costs[report.rows.index(row)] for row in rows]
        for column, x in enumerate(([c.milliseconds for c in costs], [c.weights for c in costs]), 1):
            figure.add_scatter(
                x=x,
                y=[row.mean for row in rows],
                text=[f"k={row.filters}" if row.filters > 1 else "" for row in rows],
                mode="markers" if column == 1 else "markers+text",  # times are too alike for labels
                textposition="top center",
                cliponaxis=False,
                hovertemplate="%{text} score %{y:.1f} at %{x:,.3~r}",
                showlegend=column == 1,
                row=1,
                col=column,
                **series.style(),
            )
            figure.update_xaxes(title=titles[column - 1], rangemode="tozero", row=1, col=column)
    return figure.update_yaxes(title=f"{METRICS[report.metric].name} on {report.split}", row=1, col=1)


def _chosen(report: Report, variants: Sequence[str]) -> list[_Series]:
    groups = [rows for name in variants if (rows := [row for row in report.rows if row.variant == name])]
    varying = [rows[0].variant for rows in groups if rows[0].base not in _ONE_DECODER]
    shifts = {name: _DODGE * (index - (len(varying) - 1) / 2) for index, name in enumerate(varying)}
    return [_Series(rows, shifts.get(rows[0].variant, 0.0)) for rows in groups]


def _with_seeds(series: _Series, seeds: np.ndarray, report: Report, places: int) -> list[go.Scatter]:
    """`seeds` is (counts, seeds). The last trace is the mean."""
    known = ~np.isnan(seeds).all(axis=1)
    counts, seeds = np.array([row.filters for row in series.rows])[known], seeds[known]
    mean, spread = np.nanmean(seeds, axis=1), np.nanstd(seeds, axis=1, ddof=int(seeds.shape[1] > 1))
    figure = f"%{{y:.{places}f}}"
    if series.rows[0].base in _ONE_DECODER:
        level = np.repeat(mean, 2)
        return [
            go.Scatter(x=_count_range(report), y=level, mode="lines", hovertemplate=figure, **series.style())
        ]
    colour, _, symbol = series.look
    quiet = {"showlegend": False, "legendgroup": series.name, "name": series.name}
    band = go.Scatter(
        x=np.concatenate([counts, counts[::-1]]) + series.shift,
        y=np.concatenate([mean + spread, (mean - spread)[::-1]]),
        mode="none",
        fill="toself",
        fillcolor=translucent(colour, 0.13),
        hoverinfo="skip",
        **quiet,
    )
    dots = go.Scatter(
        x=np.repeat(counts, seeds.shape[1]) + series.shift,
        y=seeds.ravel(),
        customdata=np.tile(report.seeds, len(counts)),
        mode="markers",
        marker={"color": colour, "symbol": symbol, "size": 4.5, "opacity": 0.55},
        hovertemplate=f"seed %{{customdata}}: {figure}",
        **quiet,
    )
    hover = f"k=%{{x:.0f}}: mean {figure}"
    line = go.Scatter(x=counts + series.shift, y=mean, mode="lines+markers", hovertemplate=hover)
    return [band, dots, line.update(**series.style())]


def _panels(report: Report, titles: list[str], height: int) -> go.Figure:
    legend = {"y": 1, "yref": "container", "yanchor": "top"}
    blank = themed(height=height, margin={"t": 62}, legend=legend, showlegend=True)
    figure = make_subplots(1, len(titles), subplot_titles=titles, horizontal_spacing=0.06, figure=blank)
    figure.update_annotations(font_size=14, yshift=4)
    return figure.update_xaxes(_count_axis(report)).update_yaxes(zeroline=False)


def _count_range(report: Report, least: int = 1) -> list[float]:
    counts = [row.filters for row in report.rows_of("lems") if row.filters >= least]
    return [counts[0] - 0.35, counts[-1] + 0.35]


def _count_axis(report: Report, least: int = 1) -> dict[str, Any]:
    ticks = [row.filters for row in report.rows_of("lems")]
    return {"title": "Filters, k", "tickvals": ticks, "range": _count_range(report, least), "showgrid": False}


def _bars(gains: list[Estimate], colour: str) -> dict[str, Any]:
    return {
        "array": [gain.interval[1] - gain.value for gain in gains],
        "arrayminus": [gain.value - gain.interval[0] for gain in gains],
        "color": colour,
        "thickness": 1.6,
        "width": 4,
    }


def _hover(gain: Estimate) -> str:
    return plain(f"{quoted(gain)}, p {p_in_words(gain)}")
