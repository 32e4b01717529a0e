"""Say what you have, start a job, watch it."""

import streamlit as st

from lems_app.store.manifest import KINDS
from lems_app.ui.inputs import Switch
from lems_app.ui.job_view import show_jobs
from lems_app.ui.shell import guarded, page
from lems_app.ui.train import new_test_set, outputs, pairs, pretrained

# What a user may have. Each is a module with a LABEL, an ABOUT and show(store).
CHOICES = [
    pairs,
    pretrained,
    outputs,
    new_test_set,
]

with page("Train", "Say what you have, start a job and watch it. It goes on if you close this tab.") as store:
    with st.container(key="jobs"), guarded():
        show_jobs(store, KINDS, earlier=True)
    choices = {choice.LABEL: choice for choice in CHOICES}
    have = Switch("What do you have?", list(choices), key="have", in_address=True).show()
    st.caption(choices[have].ABOUT)
    choices[have].show(store)
