import streamlit as st

from lems_app.ui.runs.comparison import run_comparison
from lems_app.ui.runs.listing import run_list
from lems_app.ui.shell import page

with page("Runs", "Name, compare, export, import and delete what you have trained.") as store:
    stored, compared = st.tabs(["Stored runs", "Compare two"], key="runs-tab", on_change="rerun")
    if stored.open:
        with stored:
            run_list(store)
    if compared.open:
        with compared:
            run_comparison(store)
