"""Jobs as cards. Each has its progress and curves while it works, then its result or what went wrong."""

from collections.abc import Container
from typing import Literal

import streamlit as st

from lems_app.experiments.summaries import group_verdict
from lems_app.figures.losses import loss_figure
from lems_app.jobs import Job, Status, statuses
from lems_app.store import Manifest, Store
from lems_app.ui.chart import chart
from lems_app.ui.group_verdict import show_verdict
from lems_app.ui.inputs import Toggle
from lems_app.ui.memory import memory
from lems_app.ui.shell import guarded, link_to, picker_of
from lems_app.ui.text import literal

_EARLIER = 20
_COLOURS: dict[str, Literal["blue", "green", "red", "orange"]] = {
    "running": "blue",
    "done": "green",
    "failed": "red",
    "interrupted": "orange",
}
# For each kind of result, the pages that show it and what their links say.
_LINKS = {
    "run": {"Home": "Try it", "Latent map": "See its map", "Errors": "See its errors"},
    "evaluation": {"Errors": "See the errors", "Latent map": "See the map"},
    "study": {"Filter count": "Read the verdict"},
    "traam": {"TRAAM": "Explore its phrases"},
}


def watch(job_id: str) -> None:
    """Keep this job in view in this tab, until it is dismissed."""
    memory()["watched-jobs"] = {*memory().get("watched-jobs", ()), job_id}


def show_jobs(store: Store, kinds: Container[str], earlier: bool = False) -> None:
    """Those at work, and the last of them to stop, so that stopped ones never pile up above the page.

    `earlier` adds the rest, folded away. A tab that has watched no job then starts with the last.
    """
    every = [status for status in statuses(store) if status.kind in kinds]
    if earlier and every and "watched-jobs" not in memory():
        watch(every[0].id)
    wanted = {status.id for status in every if status.active or status.id == st.query_params.get("job")}
    for job_id in wanted:
        watch(job_id)
    watched = memory().get("watched-jobs", set())
    stopped = [Job(store, status.id) for status in every if status.id in watched - wanted]
    for job in sorted(stopped, key=lambda job: job.changed)[:-1]:
        watched.remove(job.id)
    for status in every:
        if status.id in watched:
            show_job(Job(store, status.id))
    if earlier and (rest := [status for status in every if status.id not in watched]):
        _show_folded(store, rest)


def _show_folded(store: Store, jobs: list[Status]) -> None:
    label = f"Earlier jobs: {len(jobs)}"
    if resumable := sum(status.resumable for status in jobs):
        label += f", of which {resumable} can be resumed"
    folded = st.expander(label, key="earlier-jobs", type="compact", on_change="rerun")
    if folded.open:
        with folded:
            for status in sorted(jobs, key=lambda status: not status.resumable)[:_EARLIER]:
                show_job(Job(store, status.id))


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
            result = job.store.get(status.result) if status.result else None
            _heading(job, status, result)
            _body(job, status, result)

    card()


def result_links(manifest: Manifest) -> None:
    for title, label in _LINKS[manifest.kind].items():
        link_to(title, label, **{picker_of(manifest): manifest.id})


def _heading(job: Job, status: Status, result: Manifest | None) -> None:
    with st.container(horizontal=True, vertical_alignment="center"):
        state = "deleted" if status.result and not result else status.state
        st.markdown(f"**{literal(result.name if result else status.title)}**", width="content")
        st.badge(state.capitalize(), color=_COLOURS.get(state, "gray"))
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


def _body(job: Job, status: Status, result: Manifest | None) -> None:
    with_curves = status.active
    if status.active:
        st.progress(status.fraction, literal(status.summary))
    else:
        if status.state == "failed":
            st.error(literal(status.summary), icon=":material/error:")
        with st.container(horizontal=True, vertical_alignment="center"):
            _outcome(job, status, result)
            if status.curves:
                with_curves = Toggle("Learning curves", key=f"curves-{job.id}").show()
        if result and (verdict := group_verdict(result)):
            show_verdict(verdict, whole=True)
        elif result:
            for line in result.details.get("findings", []):
                st.markdown(literal(line))
    if status.curves and with_curves:
        chart(loss_figure(status.curves), key=f"losses-{job.id}", zoom=False)


def _outcome(job: Job, status: Status, result: Manifest | None) -> None:
    if status.state == "failed":
        if job.log.exists():
            st.caption(literal(f"The details are in {job.log}"), width="content")
    elif status.result and not result:
        st.caption(f"{status.summary}. What it made has since been deleted.", width="content")
    else:
        st.caption(status.summary, width="content")
    if result:
        result_links(result)
