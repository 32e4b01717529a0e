"""The history of a tuning: silhouette, effective rank and dev score, trial by trial."""

import numpy as np
import plotly.graph_objects as go
from plotly.subplots import make_subplots

from lems_app.figures.theme import ACCENT, MUTED, themed
from lems_core.tuning.history import TuningHistory

SEARCH_NAMES = {"actor-critic": "Actor-critic", "random-search": "Random search"}


def tuning_figure(history: TuningHistory, metric_name: str) -> go.Figure:
    """Lines follow each search's best T so far; the dots are all its trials."""
    titles = {"silhouette": "Silhouette", "effective_rank": "Effective rank"}
    if np.isfinite(history.searches[history.kept].score[0]):
        titles["score"] = f"{metric_name} on dev, before filters"
    figure = make_subplots(
        cols=len(titles),
        subplot_titles=list(titles.values()),
        horizontal_spacing=0.07,
        figure=themed(height=320),
    )
    for name, trials in history.searches.items():
        colour = ACCENT if name == history.kept else MUTED
        shared = {"x": np.arange(len(trials.silhouette)), "name": SEARCH_NAMES[name], "legendgroup": name}
        for column, measure in enumerate(titles, start=1):
            values = getattr(trials, measure)
            value = "%{y:.3f}" if measure == "silhouette" else "%{y:.1f}"
            dots = go.Scatter(
                y=values,
                mode="markers",
                marker={"color": colour, "size": 4, "opacity": 0.35},
                showlegend=False,
                hovertemplate=f"trial %{{x}}: {value}",
                **shared,
            )
            best = go.Scatter(
                y=values[trials.leaders],
                mode="lines",
                line={"color": colour, "width": 2.5, "shape": "hv"},
                showlegend=column == 1,
                hovertemplate=f"best T by trial %{{x}}: {value}",
                **shared,
            )
            figure.add_traces([dots, best], rows=1, cols=column)
    figure.update_annotations(font_size=13)
    figure.update_xaxes(title="Trial", showgrid=False, zeroline=False)
    return figure.update_layout(legend={"y": 1.12}, margin={"t": 56})
