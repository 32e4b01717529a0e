"""The top of the Filter count page: the verdict, and the way to the model that it chose."""

from dataclasses import replace

import streamlit as st

from bitext.wording import counted
from lems_analysis.metrics import METRICS
from lems_app.experiments.runs import RunRequest
from lems_app.experiments.study.design import counts_in_words
from lems_app.experiments.study.stored import Study
from lems_app.jobs import Job, submit
from lems_app.store import Manifest, Store
from lems_app.ui.job_view import show_job
from lems_app.ui.memory import memory
from lems_app.ui.shell import PAGES, select
from lems_app.ui.text import literal, show_text


@st.cache_resource(max_entries=4, show_spinner=False, hash_funcs={Manifest: lambda m: m.stages["report"]})
def open_study(_store: Store, manifest: Manifest) -> Study:
    return Study(_store, manifest)


def show_verdict(study: Study) -> None:
    report, verdict = study.report, study.verdict
    with st.container(border=True, key="verdict", gap="xsmall"):
        with st.container(horizontal=True, vertical_alignment="center"):
            with st.container(gap=None):
                show_text(verdict.headline, "lems-large")
                show_text(" ".join([verdict.advice, *verdict.routing]))
            with st.container(width="content"):
                model_button(study, report.offered_filters, "chosen-model")
        for warning in verdict.warnings:
            st.warning(literal(warning), icon=":material/warning:")


def show_findings(study: Study) -> None:
    report = study.report
    counts = [row.filters for row in report.rows_of("lems")]
    st.markdown("\n".join(f"- {literal(line)}" for line in study.verdict.findings))
    st.caption(
        literal(
            f"{report.dataset}: k = {counts_in_words(counts)}; {counted(len(report.seeds), 'seed')}. "
            f"{METRICS[report.metric].name} on {report.sentences[report.split]:,} "
            f"{report.split} sentences; gains are in points, with 95% intervals."
        )
    )


def model_button(study: Study, count: int, key: str) -> None:
    """Opens the first seed's model, after a job has made whatever is not at hand."""
    store, request = study.store, RunRequest(study.recipe(count))
    awaited = f"awaited-{request.id}"  # the button that was pressed for this model, and its job
    pressed, job_id = memory().get(awaited, (None, request.id))
    job = Job(store, job_id)
    status = job.status() if job.exists() else None
    if status and pressed == key:  # Two buttons may offer one model, and its card is shown once.
        if status.state != "done":
            show_job(job)
            return
        del memory()[awaited]
        if run := store.get(job_id):
            _open(run)
    trained = store.has(request.recipe.filters)
    model = f"the model with {count} filters" if count > 1 else "the model with one decoder"
    if st.button(
        f"Open {model}" if trained else f"Train {model}",
        key=key,
        type="primary" if key == "chosen-model" else "secondary",
        icon=":material/open_in_new:" if trained else ":material/model_training:",
        help=None if trained else "Its weights are not here. It trains in the background, and then opens.",
    ):
        if not request.finished(store):
            request = _for_this_machine(request)
        if request.finished(store):
            _open(store.find(request.id))
        memory()[awaited] = key, submit(store, request).id
        st.rerun()


def _for_this_machine(request: RunRequest) -> RunRequest:
    """A study may have come from a machine with another device."""
    if request.device == "cpu":
        return request
    from fitting.devices import pick_device

    return RunRequest(replace(request.recipe, device=str(pick_device())))


def _open(run: Manifest) -> None:
    select(run)
    st.switch_page(PAGES["Home"][0])
