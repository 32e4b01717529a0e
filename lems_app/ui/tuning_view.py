"""How T was tuned, and what that did to the model."""

import math

import streamlit as st

from bitext.wording import counted
from lems_analysis.metrics import METRICS
from lems_app.figures.tuning import SEARCH_NAMES, tuning_figure
from lems_app.ui.chart import chart
from lems_core.tuning.history import TuningHistory


def show_tuning(history: TuningHistory, key: str) -> None:
    st.markdown(_summary(history))
    chart(tuning_figure(history, METRICS[history.metric].name), key=key, zoom=False)
    st.caption(
        "T is the part of the model that reshapes the encoder's vectors before they are clustered. "
        "Each dot is one scaling of T's layers, and the lines follow the best silhouette so far. "
        "A silhouette that rises while the rank falls means a flatter space, not a better one."
    )


def _summary(history: TuningHistory) -> str:
    trials = history.searches[history.kept]
    best, count = trials.best, len(trials.silhouette) - 1
    if not count:
        return f"The silhouette was already at the target of {history.target:g}, so T was left as trained."
    tried = counted(count, "trial")
    if not best:
        return f"None of the {tried} raised the silhouette, so T was left as trained."
    reached = "reaching" if trials.silhouette[best] >= history.target else "short of"
    text = (
        f"{SEARCH_NAMES[history.kept]} took the silhouette from {trials.silhouette[0]:.3f} to "
        f"**{trials.silhouette[best]:.3f}** in {tried}, {reached} the target of {history.target:g}"
    )
    for name, control in history.searches.items():
        if name != history.kept:
            text += f"; {SEARCH_NAMES[name].lower()} reached {control.silhouette.max():.3f}"
    text += (
        f". The effective rank went from {trials.effective_rank[0]:.1f} to {trials.effective_rank[best]:.1f}"
    )
    if math.isfinite(trials.score[0]):
        text += f", and the dev score from {trials.score[0]:.1f} to **{trials.score[best]:.1f}**"
    return text + "."
