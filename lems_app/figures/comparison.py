"""How far one run scores above another."""

from collections.abc import Sequence

import plotly.graph_objects as go

from lems_analysis.comparison import ScorePair
from lems_analysis.scores import METRIC_NAMES
from lems_app.figures.theme import ACCENT, MUTED, themed


def gain_figure(scores: Sequence[ScorePair]) -> go.Figure:
    """A point and an interval for each metric, in colour where the interval clears zero."""
    traces = [
        go.Scatter(
            x=[pair.gain.value],
            y=[METRIC_NAMES[pair.metric]],
            mode="markers",
            marker={"size": 9, "color": ACCENT if pair.gain.sign else MUTED},
            error_x={
                "array": [pair.gain.interval[1] - pair.gain.value],
                "arrayminus": [pair.gain.value - pair.gain.interval[0]],
                "color": ACCENT if pair.gain.sign else MUTED,
                "width": 0,
            },
            hovertemplate="%{y}: %{x:+.1f}<extra></extra>",
        )
        for pair in scores
    ]
    reach = 1.1 * max(1.0, *(abs(end) for pair in scores for end in pair.gain.interval))
    axis = {"title": "← A is better · B is better →", "range": [-reach, reach], "zerolinecolor": MUTED}
    return themed(
        *traces, height=60 + 32 * len(scores), showlegend=False, xaxis=axis, yaxis={"autorange": "reversed"}
    )
