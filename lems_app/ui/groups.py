"""Filters for groups that the user chose: asking for one, and what a run that has them says of them."""

import numpy as np
import streamlit as st

from bitext.wording import counted
from lems_analysis.view import SystemView
from lems_app.experiments.group.choice import Choice
from lems_app.experiments.group.request import GroupRequest
from lems_app.experiments.runs import Run
from lems_app.experiments.summaries import describe_groups, group_verdict
from lems_app.jobs import submit
from lems_app.ui.group_verdict import show_verdict
from lems_app.ui.job_view import watch
from lems_app.ui.shell import PAGES, guarded
from lems_app.ui.text import literal

_HELP = (
    "Adds a filter for these sentences, in the background, and keeps it only if dev shows a gain. "
    "Every other sentence keeps its filter and its output. The result is a new run."
)


def offer_filter(
    view: SystemView, chosen: np.ndarray, label: str, query: str = "", by_score: bool = False
) -> None:
    """`chosen` must rest on sources and columns alone. `query` is one that finds just them, if any does."""
    if not (run := view.run):
        return
    choice = Choice(view, chosen, label, query, by_score or None)
    if st.button(
        "Train a filter for these", key="train-filter", icon=":material/model_training:", help=_HELP
    ):
        with guarded():
            watch(submit(run.store, GroupRequest.of(choice)).id)
            st.switch_page(PAGES["Train"][0])
    members, own = choice.members, run.evaluation
    pairs, judges = int(members[own.trained].sum()), int(members[own.tested].sum())
    where = "" if view.evaluation.trained.any() else " They are the run's own pairs that are like these."
    st.caption(f"{counted(pairs, 'pair')} to learn from, {judges:,} to test on.{where}")


def show_groups(run: Run | None) -> None:
    slot = st.empty()  # always there, since a chart that moves down the page starts afresh
    if run and (lines := group_verdict(run.manifest)):
        with slot.container(border=True, gap="xsmall", key="group-verdict"):
            show_verdict(lines)
    elif run and (groups := run.latent.get("groups")):
        slot.caption(literal(describe_groups(groups)))
