"""A job's card: its progress and curves while it works, then its result or what went wrong."""

from typing import Literal

import streamlit as st

from lems_app.figures.losses import loss_figure
from lems_app.jobs import Job, Status
from lems_app.store import Manifest
from lems_app.ui.chart import chart
from lems_app.ui.shell import guarded, link_to
from lems_app.ui.text import literal

_COLOURS: dict[str, Literal["blue", "green", "red", "orange"]] = {
    "running": "blue",
    "done": "green",
    "failed": "red",
    "interrupted": "orange",
}
# For each kind of result, the pages that show it and what their links say.
_LINKS = {
    "run": {"Home": "Try it", "Latent map": "See its map"},
    "study": {"Filter count": "Read the verdict"},
    "traam": {"TRAAM": "Explore its phrases"},
}


def show_job(job: Job) -> None:
    """Refreshes by itself while the job is active, and reruns the whole page when it ends."""
    if not job.exists():
        return
    was_active = job.status().active

    @st.fragment(run_every=1.0 if was_active else None)
    @guarded()
    def card() -> None:
        if not job.exists() or (status := job.status()).active != was_active:
            st.rerun()
        with st.container(border=True, key=f"job-{job.id}"):
            _heading(job, status)
            _body(job, status)

    card()


def result_links(manifest: Manifest) -> None:
    for title, label in _LINKS[manifest.kind].items():
        link_to(title, label, **{manifest.kind: manifest.id})


def _heading(job: Job, status: Status) -> None:
    with st.container(horizontal=True, vertical_alignment="center"):
        st.markdown(f"**{literal(status.title)}**", width="content")
        st.badge(status.state.capitalize(), color=_COLOURS.get(status.state, "gray"))
        st.badge(literal(status.device), icon=":material/memory:", color="gray")
        st.space("stretch")
        if status.active:
            stopping = job.cancel_mark.exists()
            label = "Stopping…" if stopping else "Cancel"
            st.button(label, key=f"cancel-{job.id}", on_click=guarded()(job.cancel), disabled=stopping)
            return
        if status.resumable:
            st.button("Resume", key=f"resume-{job.id}", on_click=guarded()(job.resume), type="primary")
        st.button("Dismiss", key=f"dismiss-{job.id}", on_click=guarded()(job.forget), type="tertiary")


def _body(job: Job, status: Status) -> None:
    if status.active:
        st.progress(status.fraction, literal(status.summary))
        if status.curves:
            chart(loss_figure(status.curves), key=f"losses-{job.id}", zoom=False)
    elif status.state == "failed":
        st.error(literal(status.summary), icon=":material/error:")
        if job.log.exists():
            st.caption(literal(f"The details are in {job.log}"))
    else:
        with st.container(horizontal=True, vertical_alignment="center"):
            st.caption(status.summary, width="content")
            if status.result and (manifest := job.store.get(status.result)):
                result_links(manifest)
    if status.curves and not status.active and st.toggle("Learning curves", key=f"curves-{job.id}"):
        chart(loss_figure(status.curves), key=f"losses-{job.id}", zoom=False)
