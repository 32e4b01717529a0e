"""A job's learning curves."""

import plotly.graph_objects as go

from lems_app.figures.theme import cluster_colour, plain, themed
from lems_app.jobs.status import Curves


def loss_figure(curves: Curves) -> go.Figure:
    """A colour for each task: solid for the training loss, dotted for the dev loss."""
    traces = []
    for index, (task, points) in enumerate(curves.items()):
        epochs, training, dev = zip(*points, strict=True)
        for losses, split, dash in [(training, "training", "solid"), (dev, "dev", "dot")]:
            if any(loss is not None for loss in losses):
                traces.append(
                    go.Scatter(
                        x=epochs,
                        y=losses,
                        name=plain(task),
                        legendgroup=str(index),
                        showlegend=split == "training",
                        mode="lines+markers" if len(epochs) <= 30 else "lines",
                        line={"color": cluster_colour(index), "dash": dash, "width": 2},
                        marker={"size": 5, "symbol": "circle" if split == "training" else "circle-open"},
                        hovertemplate=f"epoch %{{x}}: {split} loss %{{y:.3f}}",
                    )
                )
    last_epoch = max((point[0] for points in curves.values() for point in points), default=0)
    has_dev = any(trace.line.dash == "dot" for trace in traces)
    return themed(
        *traces,
        height=260,
        showlegend=True,
        xaxis={"title": "Epoch", "dtick": 1 if last_epoch <= 10 else None},
        yaxis={"title": "Loss (dotted: dev)" if has_dev else "Loss"},
    )
