"""TRAAM: which biconstituents group together?"""

import streamlit as st

from lems_app.ui.inputs import Tabs
from lems_app.ui.shell import choose, page
from lems_app.ui.traam.browser import DENDROGRAM_TAB, TAB_KEY, show_browser
from lems_app.ui.traam.controls import choose_view, show_scores
from lems_app.ui.traam.new_run import NEW_RUN_TAB, leave_for, show_new_run
from lems_app.ui.traam.pair import open_clicked, show_pair
from lems_app.ui.traam.reordering import show_reordering
from lems_app.ui.traam.senses import show_senses

with page("TRAAM", "Which bilingual phrases behave alike?") as store:
    manifest = choose(store, "traam")
    if manifest is None:
        st.info("There is no TRAAM run yet. Train one here.")
        show_new_run(store)
        st.stop()
    show_scores(manifest)
    view = choose_view(store, manifest)
    leave_for(manifest)
    if view:
        open_clicked(view)
    tabs = {
        DENDROGRAM_TAB: show_browser,
        "What gets reordered": show_reordering,
        "Parse a pair": show_pair,
        "The two senses of “on”": lambda view: show_senses(store, view),
    }
    with Tabs([*tabs, NEW_RUN_TAB], key=TAB_KEY).opened() as tab:
        if tab == NEW_RUN_TAB:
            show_new_run(store)
        elif view is None:
            st.info("No biconstituent passes the filters. Loosen them under Filter, in the sidebar.")
        else:
            tabs[tab](view)
