"""Latent map: what is in each cluster, and where does the model fail?"""

import streamlit as st

from lems_app.ui.glossary import HELP
from lems_app.ui.latent_map.cluster_cards import show_clusters
from lems_app.ui.latent_map.controls import choose_colour_and_search, choose_view
from lems_app.ui.latent_map.panels import (
    show_selection,
    show_sentence,
    show_table,
    show_weakest,
    slices_of,
)
from lems_app.ui.latent_map.view import close_sentence, offer_vectors, panels_of, show_map, show_trust
from lems_app.ui.maps import umap_is_ready
from lems_app.ui.open_run import chosen_system, show_summary, warn_of_collapse
from lems_app.ui.shell import guarded, page
from lems_app.ui.tuning_view import show_tuning
from lems_core.tuning.history import TuningHistory

with page("Latent map", "What is in each cluster, and where does the model fail?") as store:
    opened = chosen_system(store)
    manifest, atlas = opened.manifest, opened.atlas
    show_summary(atlas)
    warn_of_collapse(atlas)
    ready = umap_is_ready(store, manifest, manifest.stages["vectors"])
    colouring, search = choose_colour_and_search(opened)
    with st.container(horizontal=True, vertical_alignment="center"):
        view = choose_view(opened, ready)
        panels = panels_of(opened, view)
        st.space("stretch")
        labelled = st.toggle("Labels", value=True, help=HELP["distinctive"])
        offer_vectors(atlas, panels)

    if len(panels) == 1:
        map_place, beside = st.columns([2, 1], gap="medium")
        inspector, trust_place = beside.container(height=526, border=True), st.container()
    else:
        map_place = trust_place = st.container()
        inspector = st.container(width=520, border=True)
    with map_place:
        picked = show_map(opened, panels, view, colouring, labelled, search)
    slices = slices_of(opened, opened.id)
    with inspector, guarded():
        if picked.row is not None:
            show_sentence(opened, picked.row, close_sentence)
        elif picked.chosen is not None:
            show_selection(slices, picked.chosen)
        else:
            show_weakest(slices, flat=view.dimensions == 2)
    with st.container(), guarded():
        if picked.chosen is not None and picked.chosen.any():
            show_table(atlas, picked.chosen)
    with trust_place:
        show_trust(slices, panels)
    if atlas.evaluation.clusters:
        show_clusters(slices)
    if opened.run and (history := TuningHistory.load(store.path(opened.run.manifest.stages["backbone"]))):
        st.subheader("How T was tuned", anchor=False)
        show_tuning(history, key="tuning")
