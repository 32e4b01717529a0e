"""Starting a TRAAM job from a named data set, or from the user's own biparses."""

from pathlib import Path

import streamlit as st

from bitext.datasets import NAMED_SETS, load_dataset, word_list
from bitext.readers.text import decode
from lems_app.experiments.traam.corpora import biparse_dataset
from lems_app.experiments.traam.request import TraamRequest
from lems_app.jobs import submit
from lems_app.store import Manifest, Store
from lems_app.ui.inputs import Files, Switch
from lems_app.ui.job_view import show_jobs, watch
from lems_app.ui.memory import memory
from lems_app.ui.shell import guarded, link_to
from lems_app.ui.text import literal
from lems_app.ui.traam.browser import DENDROGRAM_TAB, TAB_KEY
from lems_app.ui.train import pairs
from lems_app.ui.train.data import OWN_FILES
from traam_core import TRAAMConfig
from traam_core.config import PRESETS

NEW_RUN_TAB = "New run"
_OWN = "My own biparses"
_PRESET_HELP = "paper is the slides' model, in 5 dimensions. default adds what keeps it from collapsing."


def leave_for(manifest: Manifest) -> None:
    """Following a finished job's link, or choosing another run, leaves this tab. Call it before the tabs."""
    changed = memory().get("traam-shown") != manifest.id
    memory()["traam-shown"] = manifest.id
    if changed and memory().get(TAB_KEY) == NEW_RUN_TAB:
        memory()[TAB_KEY] = DENDROGRAM_TAB


def show_new_run(store: Store) -> None:
    left, right = st.columns([2, 1], gap="medium")
    with left:
        data = ["blocks-world", "telugu", "pud-en-fr", "hansards", _OWN]
        choice = Switch("Data", data, first="telugu", key="traam-data").show()
    with right:
        preset = Switch(
            "Preset", list(PRESETS), first="default", key="traam-preset", help=_PRESET_HELP
        ).show()
    upload = None
    if choice == _OWN:
        label = literal("One tree a line, such as A<A[చతురస్రము/square]A[పైన/on]>")
        upload = next(iter(Files(label, key="traam-biparses", several=False).show()), None)
    else:
        st.caption(literal(f"{NAMED_SETS[choice].description}. {NAMED_SETS[choice].credit}"))
    with st.container(horizontal=True, vertical_alignment="center"):
        pressed = st.button("Train", type="primary", disabled=choice == _OWN and not upload)
        link_to("Train", "Or bring your own sentence pairs", have=pairs.LABEL, origin=OWN_FILES, kind="TRAAM")
    if pressed:
        with guarded(), st.spinner("Reading the data…"):
            if upload:
                dataset = biparse_dataset(decode(upload.getvalue(), Path(upload.name)), upload.name)
            else:
                dataset = load_dataset([choice])
            request = TraamRequest.of(store, dataset, TRAAMConfig.preset(preset), word_list=word_list(choice))
            watch(submit(store, request).id)
    show_jobs(store, ["traam"])
