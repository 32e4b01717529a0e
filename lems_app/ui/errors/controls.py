"""The Errors page's choices: a run, its system, what that is compared with, and the measure."""

from dataclasses import fields
from functools import partial

import streamlit as st

from lems_analysis.view import SystemView
from lems_app.experiments.runs import differing_settings
from lems_app.experiments.summaries import group_verdict
from lems_app.figures import markup
from lems_app.figures.markup import text_html
from lems_app.figures.report import report
from lems_app.store import Store
from lems_app.ui.downloads import file_stem
from lems_app.ui.open_run import against_box, choose_view, compared, open_stored
from lems_app.ui.shell import choose, link_to
from lems_app.ui.text import literal
from lems_app.ui.train import new_test_set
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
        st.info("This run has no dev or test split, and scores on training sentences flatter a model.")
        new_test_set.link(manifest)
        st.stop()
    with st.container(horizontal=True, vertical_alignment="bottom", key="errors-controls"):
        view = choose_view(stored)
        against = against_box(stored, view, key=f"against-{manifest.id}").show()
        button = st.empty()
    view = compared(store, view, against)
    if view.against and (reason := view.analysis.why_incomparable(view.system, view.against, view.metric)):
        st.info(literal(reason))
        show_settings(view)
        view = view.alone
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
