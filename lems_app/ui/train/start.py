"""The Train page's button, with how long the job will take."""

from collections.abc import Callable
from dataclasses import dataclass

import streamlit as st

from lems_app.experiments import estimates
from lems_app.experiments.request import Request
from lems_app.jobs import statuses, submit
from lems_app.jobs.status import duration
from lems_app.store import Store
from lems_app.ui.glossary import HELP
from lems_app.ui.train.jobs import pin


@dataclass(frozen=True, kw_only=True)
class Plan:
    seconds: float
    device: str
    id: str = ""  # of the request, where that is known before the data is stored
    finished: bool = False
    request: Callable[[], Request]  # stores the data, so it waits for the button


def start_button(store: Store, plan: Plan | None, label: str) -> None:
    active = [status for status in statuses(store) if status.active]
    if plan and plan.id in [status.id for status in active]:
        st.markdown(":material/hourglass_top: Under way, at the top of this page.")
        plan = None
    elif plan and plan.finished:
        st.markdown(":material/check_circle: Already trained, so it is ready at once.")
    elif plan:
        least, most = (_rounded(plan.seconds * estimates.SPREAD**power) for power in (-1, 1))
        where = "the CPU" if plan.device == "cpu" else f"the GPU ({plan.device})"
        queued = any(status.device == plan.device for status in active)
        wait = ", after the jobs above" if queued else ""
        st.markdown(
            f":material/schedule: About **{least} to {most}** on {where}{wait}", help=HELP["estimate"]
        )
    if st.button(label, type="primary", disabled=plan is None, key="start", width="stretch") and plan:
        pin(submit(store, plan.request()))
        st.rerun()


def _rounded(seconds: float) -> str:
    """No finer than an estimate deserves."""
    step = 5 if seconds < 600 else 300 if seconds < 3 * 3600 else 3600
    return duration(step * round(seconds / step)).removesuffix(" 0 min")
