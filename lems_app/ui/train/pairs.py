"""The Train page for someone who has sentence pairs, and wants a model trained from nothing."""

import streamlit as st

from lems_app.store import Store
from lems_app.ui.shell import guarded
from lems_app.ui.train.checks import show_data
from lems_app.ui.train.data import Chosen, choose_data
from lems_app.ui.train.example_study import offer_example_study
from lems_app.ui.train.form import Offer, show_form

LABEL = "Sentence pairs"
ABOUT = "Train a small model on them from nothing. With none of your own, take a public data set."


def show(store: Store) -> None:
    data, model = st.columns([5, 3], gap="large")
    with data:
        chosen = data_step()
    with model, guarded():
        st.subheader("2. What to train", anchor=False)
        show_form(store, chosen, Offer())
    st.divider()
    offer_example_study(store)


def data_step() -> Chosen | None:
    st.subheader("1. Data", anchor=False)
    with guarded():
        if (chosen := choose_data()) and show_data(chosen):
            return chosen
    return None
