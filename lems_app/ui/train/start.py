"""The Train page's button, with what pressing it will do."""

from collections.abc import Callable
from dataclasses import dataclass

import streamlit as st

from bitext import InputError
from lems_app.experiments import estimates
from lems_app.experiments.request import Request
from lems_app.jobs import Status, statuses, submit
from lems_app.jobs.status import duration
from lems_app.store import Manifest, Store
from lems_app.store.manifest import LONGEST_NAME, checked_name
from lems_app.ui.glossary import HELP
from lems_app.ui.inputs import Text
from lems_app.ui.job_view import result_links, watch
from lems_app.ui.memory import memory
from lems_app.ui.shell import guarded
from lems_app.ui.text import literal

_NAME = Text("Name", key="name", max_chars=LONGEST_NAME, placeholder="From the data and settings")


@dataclass(frozen=True, kw_only=True)
class Plan:
    request: Request  # with no name
    seconds: float
    # Stores the data, which waits for the button, and gives the request its name.
    prepare: Callable[[str | None], Request]
    download: str | None = None


def name_box() -> None:
    _NAME.show()


def start_button(store: Store, plan: Plan | None, label: str) -> None:
    """With no plan, or one that is under way or done, or a name that is taken, it cannot be pressed."""
    active, ready, name = [status for status in statuses(store) if status.active], False, None
    # The id of some results depends on their name, so it may not be the plan's.
    started = memory().get(f"started-{plan.request.id}") if plan else None
    with guarded():
        if plan and {plan.request.id, started} & {status.id for status in active}:
            st.markdown(":material/hourglass_top: Under way, at the top of this page.")
        elif plan and (run := _made(store, plan, started)):
            st.markdown(f":material/check_circle: Already made, as **{literal(run.name)}**.")
            if _NAME.value.strip() not in ("", run.name):
                st.caption("It keeps that name. The Runs page can rename it.")
            with st.container(horizontal=True):
                result_links(run)
        elif plan:
            # A run with a damaged stage is mended, under the name that it has.
            name = None if store.get(plan.request.id) else _free_name(store, active)
            _show_estimate(plan, queued=any(status.device == plan.request.device for status in active))
            ready = True
    if st.button(label, type="primary", disabled=not ready, key="start", width="stretch") and plan and ready:
        job = submit(store, plan.prepare(name), plan.seconds)
        memory()[f"started-{plan.request.id}"] = job.id
        watch(job.id)
        _NAME.reset()  # It is this job's now, and the next would be refused it.
        st.rerun()


def _made(store: Store, plan: Plan, started: str | None) -> Manifest | None:
    if plan.request.finished(store):
        return store.get(plan.request.id)
    return store.get(started) if started and started != plan.request.id else None


def _free_name(store: Store, active: list[Status]) -> str | None:
    if not (typed := _NAME.value.strip()):
        return None
    name = checked_name(typed)
    taken = {called for run in store.manifests() for called in (run.name, run.id)}
    if name in taken | {status.title for status in active}:
        raise InputError(f"Another run is already called {name}. Choose another name.")
    return name


def _show_estimate(plan: Plan, queued: bool) -> None:
    least, most = (_rounded(plan.seconds * estimates.SPREAD**power) for power in (-1, 1))
    where = "the CPU" if plan.request.device.startswith("cpu") else f"the GPU ({plan.request.device})"
    wait = ", after the jobs above" if queued else ""
    st.markdown(f":material/schedule: About **{least} to {most}** on {where}{wait}", help=HELP["estimate"])
    if plan.download:
        st.markdown(f":material/download: First downloads {literal(plan.download)}")


def _rounded(seconds: float) -> str:
    """No finer than an estimate deserves."""
    step = 5 if seconds < 600 else 300 if seconds < 3 * 3600 else 3600
    return duration(step * round(seconds / step)).removesuffix(" 0 min")
