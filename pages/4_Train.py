"""Bring data, start a job, watch it."""

import streamlit as st

from lems_app.ui.shell import guarded, page
from lems_app.ui.train.checks import show_data
from lems_app.ui.train.data import choose_data
from lems_app.ui.train.form import show_form
from lems_app.ui.train.jobs import show_jobs

with page("Train", "Choose data, start a job and watch it. It goes on if you close this tab.") as store:
    with st.container(key="jobs"), guarded():
        show_jobs(store)
    data, model = st.columns([5, 3], gap="large")
    chosen = None
    with data, guarded():
        st.subheader("1. Data", anchor=False)
        if chosen := choose_data():
            show_data(chosen)
    with model, guarded():
        st.subheader("2. What to train", anchor=False)
        show_form(store, chosen)
