"""Filters for groups that the user chose: asking for one, and what a run that has them says of them."""

import numpy as np
import streamlit as st

from bitext.wording import counted
from lems_analysis.evaluation import seen_among
from lems_analysis.view import SystemView
from lems_app.experiments.group import GroupRequest, members_in_run
from lems_app.experiments.runs import Run
from lems_app.experiments.summaries import describe_groups, group_verdict
from lems_app.jobs import submit
from lems_app.ui.job_view import watch
from lems_app.ui.shell import PAGES, guarded
from lems_app.ui.text import literal

_HELP = (
    "Trains one filter on the training pairs among these and another on the rest, in the background. "
    "It then compares them with one decoder, inside the group and outside it. A frozen model first "
    "gets one adapter for all the pairs."
)


def offer_filter(view: SystemView, members: np.ndarray, label: str, query: str = "") -> None:
    """`members` must rest on sources and columns alone. `query` is one that finds just them, if any does."""
    if not (run := view.run):
        return
    # The page shows the scores of the very sentences that will judge the filter, unless they are new ones.
    optimistic, where = True, ""
    if not view.evaluation.trained.any():
        new, members = view.sentences["source"].tolist(), members_in_run(view, members, query)
        view, where = SystemView.of(run.analysis), " They are the run's own pairs that are like these."
        optimistic = bool(seen_among(new, view.sentences["source"][~view.evaluation.trained].tolist()).any())
    if st.button(
        "Train a filter for these", key="train-filter", icon=":material/model_training:", help=_HELP
    ):
        with guarded():
            watch(submit(run.store, GroupRequest.of(run, members, label, optimistic)).id)
            st.switch_page(PAGES["Train"][0])
    pairs, judges = (
        int((members & view.evaluation.trained).sum()),
        int((members & view.evaluation.tested).sum()),
    )
    st.caption(f"{counted(pairs, 'pair')} to learn from, {judges:,} to test on.{where}")


def show_groups(run: Run | None) -> None:
    slot = st.empty()  # always there, since a chart that moves down the page starts afresh
    if run and (verdict := [*map(literal, group_verdict(run.manifest))]):
        slot.info("\n- ".join([f"**{verdict[0]}**", *verdict[1:]]), icon=":material/balance:")
    elif run and (groups := run.latent.get("groups")):
        slot.caption(literal(describe_groups(groups)))
