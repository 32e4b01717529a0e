"""A card for each cluster: its size, its score, its silhouettes and some of its sentences."""

import numpy as np
import streamlit as st
from markupsafe import Markup

from lems_analysis.clusters import Cluster, cluster_labels, describe_clusters
from lems_analysis.view import SystemView
from lems_app.figures.markup import joined, table, text_html
from lems_app.figures.theme import cluster_colour
from lems_app.ui.glossary import HELP
from lems_app.ui.markup import div, field, filter_chip, large_figure, muted, percent, with_tooltip

_PROFILE_BARS = 48
_ABOVE_LINE = 65  # percent of a profile's height, as in style.css


def show_clusters(view: SystemView) -> None:
    st.subheader("Clusters", anchor=False, help=HELP["cluster"])
    every = np.concatenate([cluster.silhouettes for cluster in describe_clusters(view)])
    reach = max(every.max(initial=0.01), -2 * every.min(initial=0))
    cards = (_cluster_card(view, cluster, reach) for cluster in describe_clusters(view))
    st.html(div("lems-cards", *cards))


def _cluster_card(view: SystemView, cluster: Cluster, reach: float) -> Markup:
    def sentences(rows: list[int], sure: bool) -> str:
        frame = view.sentences.iloc[rows]
        cells = [
            [text_html(text[:300]), muted(percent(share))]
            for text, share in zip(frame["source"], frame["confidence"], strict=True)
        ]
        return table([], cells if sure else [row[:1] for row in cells])

    figures = [
        field("Sentences", large_figure(f"{cluster.size:,}", percent(cluster.size / len(view.evaluation))))
    ]
    if scored := cluster.tested:
        score = large_figure(view.metric.format(scored.inside), f"on {scored.sentences:,} tested")
        figures.append(field(with_tooltip(view.metric.name, view.metric.about), score))
    parts = [
        div("", filter_chip(cluster.number), " ", text_html(cluster_labels(view)[cluster.number])),
        div("lems-row", *figures),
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
    card = Markup('<div class="lems-card" style="border-top-color:{}">{}</div>')
    return card.format(cluster_colour(cluster.number), joined(parts))


def _profile(cluster: Cluster, reach: float) -> Markup:
    """Bars from the best-placed sentence to the worst. `reach` is the silhouette that fills the height."""
    bars = []
    for value in np.quantile(cluster.silhouettes, np.linspace(1, 0, _PROFILE_BARS)):
        height = value / reach * _ABOVE_LINE
        place = f"height:{abs(height):.0f}%;bottom:{100 - _ABOVE_LINE + min(height, 0):.0f}%"
        bars.append(Markup('<i title="{:.2f}" style="{}"></i>').format(value, place))
    profile = Markup('<div class="lems-profile" style="color:{}">{}</div>')
    return profile.format(cluster_colour(cluster.number), joined(bars))
