"""TRAAM: which biconstituents group together?"""

import streamlit as st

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
    names = [DENDROGRAM_TAB, "What gets reordered", "Parse a pair", "The two senses of “on”", NEW_RUN_TAB]
    browser, reordering, pair, _, new_run = tabs = st.tabs(names, key=TAB_KEY, on_change="rerun")
    with next(tab for tab in tabs if tab.open):
        if new_run.open:
            show_new_run(store)
        elif view is None:
            st.info("No biconstituent passes the filters. Loosen them under Filter, in the sidebar.")
        elif browser.open:
            show_browser(view)
        elif reordering.open:
            show_reordering(view)
        elif pair.open:
            show_pair(view)
        else:
            show_senses(store, view)
