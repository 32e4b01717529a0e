"""The Errors page's choices: a run, its system, what that is compared with, and the measure."""

from dataclasses import fields, replace
from functools import partial

import streamlit as st

from lems_analysis.analysis import Analysis
from lems_analysis.view import SystemView
from lems_app.experiments.inspection import open_evaluation
from lems_app.experiments.runs import differing_settings
from lems_app.experiments.summaries import group_verdict
from lems_app.figures import markup
from lems_app.figures.report import report
from lems_app.store import Manifest, Store
from lems_app.ui.downloads import file_stem
from lems_app.ui.inputs import Select
from lems_app.ui.open_run import choose_view, open_stored
from lems_app.ui.shell import choose, link_to, picker_of
from lems_app.ui.text import literal, text_html
from lems_core.config import LEMSConfig

_ABOUT = {setting.name: setting.metadata["about"] for setting in fields(LEMSConfig)}


def choose_comparison(store: Store) -> SystemView:
    """Stops the page, saying what to do, if there is nothing to analyse."""
    manifest = choose(store, outputs="first")
    if manifest is None:
        st.info("There is nothing to analyse yet. Bring a system's outputs, or train a model.")
        link_to("Train", "Bring outputs", have="A system's outputs")
        st.stop()
    stored = open_stored(store, manifest)
    if not stored.evaluation.splits:
        st.info(
            "This run has no dev or test split, and scores on training sentences flatter a model. "
            "Try it on a test set with `lems evaluate RUN FILE --keep NAME`."
        )
        st.stop()
    runs = {
        run.id: run
        for run in store.manifests()
        if picker_of(run) == "run" and len(run.details.get("systems", [run])) == 1
        if run.id != manifest.id and run.name not in stored.evaluation.systems
    }
    with st.container(horizontal=True, vertical_alignment="bottom", key="errors-controls"):
        view = choose_view(stored)
        others = {name: name for name in view.analysis.ranked(view.metric) if name != view.system}
        against = Select(
            "Against",
            others | {"": "Nothing"} | {run.id: f"Run: {run.name}" for run in runs.values()},
            key=f"against-{manifest.id}",
            help="Another system on these sentences, or another run that shares some of them.",
        ).show()
        button = st.empty()
    if other := runs.get(against):
        analysis = _with_run(store, view.analysis, other, view.id, other.id, other.name)
        view, against = replace(view, analysis=analysis), other.name
    if against and (reason := view.analysis.why_incomparable(view.system, against, view.metric)):
        st.info(literal(reason))
        show_settings(replace(view, against=against))
    elif against:
        view = replace(view, against=against)
    button.download_button(
        "Report",
        partial(report, view, group_verdict(manifest)),
        file_stem(f"{manifest.name} errors.html"),
        "text/html",
        on_click="ignore",
        icon=":material/download:",
        help="All of this as one page, with example sentences, to send to a colleague.",
    )
    return view


def show_settings(view: SystemView) -> None:
    """What two trained runs differ in."""
    one, other = view.run, view.evaluation.other_runs.get(str(view.against))
    if not (one and other) or one.manifest.id == other.manifest.id:
        return
    st.subheader("Settings that differ", anchor=False)
    rows = [
        [*map(text_html, (name, *values)), text_html(_ABOUT.get(name, ""), "lems-muted")]
        for name, values in differing_settings(one, other).items()
    ]
    if rows:
        st.html(markup.table(["Setting", text_html(one.name), text_html(other.name), "What it does"], rows))
    else:
        st.caption("None: the same settings, trained by different versions of LEMS Explorer.")


@st.cache_resource(max_entries=2, show_spinner="Opening the other run")
def _with_run(_store: Store, _analysis: Analysis, _other: Manifest, *key: str) -> Analysis:
    return _analysis.with_run(open_evaluation(_store, _other).evaluation, _other.name)
