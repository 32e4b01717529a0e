"""The jobs at the top of the Train page: those at work and the latest, with the rest folded away."""

import streamlit as st

from lems_app.jobs import Job, statuses
from lems_app.store import Store
from lems_app.store.manifest import KINDS
from lems_app.ui.job_view import show_job

_EARLIER = 20


def pin(job: Job) -> None:
    """Keep this job in view, also after a reload, and though it may have finished long ago."""
    st.query_params["job"] = job.id


def show_jobs(store: Store) -> None:
    every = [status for status in statuses(store) if status.kind in KINDS]
    ids = [status.id for status in every]
    pinned = st.query_params.get("job")
    latest = [pinned] if pinned in ids else ids[:1]
    in_view = [status.id for status in every if status.active or status.id in latest]
    for job_id in in_view:
        show_job(Job(store, job_id))
    if earlier := [status for status in every if status.id not in in_view]:
        stopped = sum(status.resumable for status in earlier)
        label = f"Earlier jobs: {len(earlier)}" + f", of which {stopped} can be resumed" * bool(stopped)
        folded = st.expander(label, key="earlier-jobs", type="compact", on_change="rerun")
        if folded.open:
            with folded:
                for status in sorted(earlier, key=lambda status: not status.resumable)[:_EARLIER]:
                    show_job(Job(store, status.id))
