"""Latent map: what is in each region, and how does the system do there?"""

import streamlit as st

from lems_app.ui.groups import offer_filter, show_groups
from lems_app.ui.latent_map.agreement import show_agreement
from lems_app.ui.latent_map.cluster_cards import show_clusters
from lems_app.ui.latent_map.controls import choose_colour_and_search, choose_options, follow_link
from lems_app.ui.latent_map.panels import show_selection, show_sentence, show_table, show_weakest
from lems_app.ui.latent_map.view import Map, close_sentence, offer_vectors, show_trust
from lems_app.ui.maps import umap_is_ready
from lems_app.ui.open_run import chosen_system, show_summary, warn_of_collapse
from lems_app.ui.shell import guarded, page
from lems_app.ui.traam.selection import show_distinctive_phrases
from lems_app.ui.tuning_view import show_tuning
from lems_core.tuning.history import TuningHistory

with page("Latent map", "What is in each region, and how does the system do there?") as store:
    linked = "system" in st.query_params
    stored, view = chosen_system(store)
    follow_link(view, linked)
    show_summary(view)
    warn_of_collapse(view)
    show_groups(view.run)
    ready = umap_is_ready(store, store.get(stored.manifest.id) or stored.manifest, stored.vectors_stage)
    colour, search = choose_colour_and_search(view)
    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
        shown = Map(stored, view, choose_options(view, ready))
        offer_vectors(view, shown.panels)

    if len(shown.panels) == 1:
        map_place, beside = st.columns([2, 1], gap="medium")
        inspector, trust_place = beside.container(height=526, border=True), st.container()
    else:
        map_place = trust_place = st.container()
        inspector = st.container(width=520, border=True)
    with map_place:
        picked = shown.show(colour, search)
    with inspector, guarded():
        if picked.row is not None:
            show_sentence(view, picked.row, close_sentence)
        elif chosen := picked.selection:
            show_selection(view, chosen)
            if chosen.by_source and chosen.mask.any():
                offer_filter(view, chosen.mask, ", ".join(chosen.parts), chosen.query, chosen.by_score)
            show_distinctive_phrases(store, stored.manifest, view, chosen.mask)
        else:
            show_weakest(view, flat=shown.options.dimensions == 2)
    with st.container(), guarded():
        if picked.selection and picked.selection.mask.any():
            show_table(view, picked.selection)
    with trust_place:
        show_trust(view, shown.panels)
    if view.evaluation.filters:
        show_clusters(view.alone)
    show_agreement(shown)
    if view.run and (history := TuningHistory.load(store.path(view.run.manifest.stages["backbone"]))):
        st.subheader("How T was tuned", anchor=False)
        show_tuning(history, key="tuning")
