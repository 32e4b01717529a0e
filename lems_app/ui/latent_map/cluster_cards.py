"""A card for each cluster: its size, its score, its silhouettes and some of its sentences."""

from html import escape

import numpy as np
import streamlit as st

from lems_analysis.slices import Cluster, Slices
from lems_app.figures.markup import table
from lems_app.figures.theme import cluster_colour
from lems_app.ui.glossary import HELP
from lems_app.ui.markup import field, filter_chip, large_figure, muted, percent
from lems_app.ui.text import text_html

_PROFILE_BARS = 48
_ABOVE_LINE = 65  # percent of a profile's height, as in style.css


def show_clusters(slices: Slices) -> None:
    st.subheader("Clusters", anchor=False, help=HELP["cluster"])
    every = np.concatenate([cluster.silhouettes for cluster in slices.clusters])
    reach = max(every.max(initial=0.01), -2 * every.min(initial=0))
    cards = (_cluster_card(slices, cluster, reach) for cluster in slices.clusters)
    st.html(f'<div class="lems-cards">{"".join(cards)}</div>')


def _cluster_card(slices: Slices, cluster: Cluster, reach: float) -> str:
    atlas = slices.atlas

    def sentences(rows: list[int], sure: bool) -> str:
        frame = atlas.sentences.iloc[rows]
        cells = zip(frame["source"], frame["confidence"], strict=True)
        return table([], [[text_html(text[:300]), *[muted(percent(share))] * sure] for text, share in cells])

    figures = [field("Sentences", large_figure(f"{cluster.size:,}", percent(cluster.size / len(atlas))))]
    if scored := cluster.held_out:
        score = large_figure(slices.measure.figure(scored.inside), f"on {scored.sentences:,} held out")
        figures.append(field(escape(slices.name), score, slices.metric if slices.metric in HELP else None))
    parts = [
        f"<div>{filter_chip(cluster.number)} {text_html(atlas.labels[cluster.number])}</div>",
        f'<div class="lems-row">{"".join(figures)}</div>',
    ]
    if len(cluster.silhouettes):
        parts.append(
            field(
                f"Silhouette profile, mean {cluster.silhouettes.mean():.2f}",
                _profile(cluster, reach),
                "profile",
            )
        )
    for name, rows in [("Typical", cluster.typical), ("Borderline", cluster.borderline)]:
        if rows:
            parts.append(field(name, sentences(rows, sure=name == "Borderline"), name.lower()))
    edge = f"border-top-color:{cluster_colour(cluster.number)}"
    return f'<div class="lems-card" style="{edge}">{"".join(parts)}</div>'


def _profile(cluster: Cluster, reach: float) -> str:
    """Bars from the best-placed sentence to the worst. `reach` is the silhouette that fills the height."""
    bars = []
    for value in np.quantile(cluster.silhouettes, np.linspace(1, 0, _PROFILE_BARS)):
        height = value / reach * _ABOVE_LINE
        place = f"height:{abs(height):.0f}%;bottom:{100 - _ABOVE_LINE + min(height, 0):.0f}%"
        bars.append(f'<i title="{value:.2f}" style="{place}"></i>')
    return f'<div class="lems-profile" style="color:{cluster_colour(cluster.number)}">{"".join(bars)}</div>'
