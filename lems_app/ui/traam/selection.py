"""On the latent map: the biconstituents that set a selection apart."""

import numpy as np
import streamlit as st

from lems_analysis.view import SystemView
from lems_app.experiments.traam.run import Presence
from lems_app.figures.markup import table
from lems_app.store import Manifest, Store
from lems_app.ui.markup import div, field, percent
from lems_app.ui.shell import link_to
from lems_app.ui.traam.controls import open_run
from lems_app.ui.traam.details import pair_html


def show_distinctive_phrases(store: Store, manifest: Manifest, view: SystemView, chosen: np.ndarray) -> None:
    """Nothing, unless a TRAAM run was trained on this run's corpus."""
    data, name = manifest.stages.get("data"), manifest.details.get("dataset")
    runs = store.manifests("traam")
    same = [run for run in runs if data and run.stages.get("data") == data]
    for traam in (same or [run for run in runs if run.details["dataset"] == name])[:1]:
        presence = _presence(store, traam, view, f"{store.root} {view.evaluation.id} {traam.id}")
        if found := presence.distinctive(chosen, 6):
            rows = [[pair_html(label), percent(inside), percent(outside)] for label, inside, outside in found]
            html = field(
                "Biconstituents that set them apart", table(["", "These", "The rest"], rows), "biconstituent"
            )
            st.html(div("lems-biconstituents", html))
            link_to("TRAAM", "Open the TRAAM run", traam=traam.id)


@st.cache_resource(max_entries=2, show_spinner="Reading the TRAAM run's phrases")
def _presence(_store: Store, _traam: Manifest, _view: SystemView, key: str) -> Presence:
    return Presence(open_run(_store, _traam), _view.sentences["source"].tolist())
