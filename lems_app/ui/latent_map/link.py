"""Links to the latent map. The address says all that is to be shown, so it works in a new tab too."""

import streamlit as st

from lems_analysis.metrics import Rating
from lems_analysis.view import SystemView
from lems_app.ui.memory import memory
from lems_app.ui.shell import PAGES, link_to

_LONGEST = 4_000  # characters of a query; a server refuses much longer addresses


def map_link(view: SystemView, query: str, key: str) -> None:
    """To the sentences that the query finds, with the view's run, systems, measure and split."""
    evaluation = view.evaluation
    address = {"run": evaluation.id, "system": view.system, "measure": view.metric.key}
    if isinstance(view.metric, Rating):
        address["better"] = "lower" if view.metric.lower_is_better else "higher"
    if len(evaluation.splits) > 1:
        address["split"] = evaluation.split
    if view.against:
        address["against"] = view.against
    if len(query) <= _LONGEST:
        link_to("Latent map", "Map", **address, search=query)
    elif st.button("Map", key=key, icon=PAGES["Latent map"][1], type="tertiary"):
        memory()["search"] = query
        st.switch_page(PAGES["Latent map"][0], query_params=address)
