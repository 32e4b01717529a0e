"""Errors: where does a system fail, in what way, and where does it differ from another?"""

import streamlit as st

from lems_app.figures.report import stylesheet
from lems_app.ui.errors.controls import choose_view
from lems_app.ui.errors.sections import sections_of
from lems_app.ui.groups import show_groups
from lems_app.ui.inputs import Tabs
from lems_app.ui.shell import guarded, page

with page("Errors", "Where does a system fail, in what way, and is that more than chance?") as store:
    st.html(f"<style>{stylesheet()}</style>")
    view = choose_view(store)
    show_groups(view.analysis.atlas().evaluation.run)
    sections = sections_of(view)
    with Tabs(list(sections), key="errors-tab").opened() as tab, guarded():
        sections[tab](view)
