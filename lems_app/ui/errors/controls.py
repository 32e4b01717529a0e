"""The Errors page's choices: a run, its system, what that is compared with, and the measure."""

from dataclasses import fields
from functools import partial

import streamlit as st

from lems_analysis.analysis import Analysis
from lems_analysis.atlas import Atlas
from lems_analysis.comparison import shared_splits
from lems_analysis.headlines import View
from lems_app.experiments.inspection import open_evaluation
from lems_app.experiments.runs import differing_settings
from lems_app.experiments.summaries import group_verdict
from lems_app.figures import markup
from lems_app.figures.report import report
from lems_app.store import Manifest, Store
from lems_app.ui.downloads import file_stem
from lems_app.ui.inputs import Select
from lems_app.ui.open_run import choose_measure, open_analysis
from lems_app.ui.shell import choose, link_to, picker_of
from lems_app.ui.text import literal, text_html
from lems_core.config import LEMSConfig

_ABOUT = {setting.name: setting.metadata["about"] for setting in fields(LEMSConfig)}


def choose_view(store: Store) -> View:
    """Stops the page, saying what to do, if there is nothing to analyse."""
    manifest = choose(store, outputs="first")
    if manifest is None:
        st.info("There is nothing to analyse yet. Bring a system's outputs, or train a model.")
        link_to("Train", "Bring outputs", have="A system's outputs")
        st.stop()
    analysis = open_analysis(store, manifest)
    if not analysis.atlas().held_out.any():
        st.info(
            "This run has no dev or test split, and scores on training sentences flatter a model. "
            "Try it on a test set with `lems evaluate RUN FILE --keep NAME`."
        )
        st.stop()
    systems = analysis.ranked()
    runs = {
        run.id: run
        for run in store.manifests()
        if picker_of(run) == "run" and len(run.details.get("systems", [run])) == 1
        if run.id != manifest.id and run.name not in systems
    }
    with st.container(horizontal=True, vertical_alignment="bottom", key="errors-controls"):
        system = Select(
            "System", systems, key=f"errors-system-{manifest.id}", disabled=len(systems) < 2
        ).show()
        others = {name: name for name in systems if name != system}
        against = Select(
            "Against",
            others | {"": "Nothing"} | {run.id: f"Run: {run.name}" for run in runs.values()},
            key=f"against-{manifest.id}",
            help="Another system on these sentences, or another run that shares some of them.",
        ).show()
        key = choose_measure(manifest, analysis, system)
        button = st.empty()
    if guest := runs.get(against):
        analysis = _with_guest(store, analysis, guest, manifest.id, manifest.name, guest.id, guest.name)
        against = guest.name
        if not shared_splits(analysis.atlas(system), analysis.atlas(against)):
            apart = f"{against} shares no dev or test sentence with this run, so no scores can be compared."
            st.info(literal(apart))
            show_settings(View(analysis, system, against))
            against = ""
    if against and (obstacle := analysis.obstacle(system, against, key)):
        st.info(literal(obstacle))
        against = ""
    view = View(analysis, system, against or None, key)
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


def show_settings(view: View) -> None:
    """What two trained runs differ in."""
    one, other = (view.analysis.atlas(name).evaluation.run for name in (view.system, view.against))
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
def _with_guest(_store: Store, _analysis: Analysis, _guest: Manifest, *key: str) -> Analysis:
    """A copy, since answers go by names, and a run's name may pass to another."""
    analysis = Analysis(_analysis.evaluation, _analysis.answers)
    analysis.guests[_guest.name] = Atlas(open_evaluation(_store, _guest))
    return analysis
