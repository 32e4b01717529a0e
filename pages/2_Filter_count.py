"""How many filters, and is the gain real?"""

import streamlit as st

from lems_app.ui.filter_count import clusters, scores
from lems_app.ui.filter_count.verdict import open_study, show_findings, show_verdict
from lems_app.ui.job_view import show_jobs
from lems_app.ui.shell import choose, link_to, page

with page("Filter count", "How many filters should I use, and is the gain real?") as store:
    with st.container():  # always there, since a chart that moves down the page starts afresh
        show_jobs(store, ["study"])
    if manifest := choose(store, "study"):
        study = open_study(store, manifest)
        show_verdict(study)
        curves, latent_map = st.columns([3, 2], gap="large")
        with curves:
            variants, metrics = scores.show_curves(study)
        with latent_map:
            count = clusters.show_map(study)
        with st.expander("The verdict in full, with the gains and their intervals", key="study-gains"):
            show_findings(study)
            scores.show_gains(study, variants, metrics)
            scores.show_arms(study)
        with st.expander(
            "How the clusters split, and whether their filters specialise", key="study-clusters"
        ):
            clusters.show_splitting(study, count)
            if study.report.best():
                scores.show_cluster_measures(study, variants)
        with st.expander("Tables for a paper, and decoding time", key="study-tables"):
            scores.show_tables(study)
            scores.show_costs(study, variants)
    else:
        st.info("There is no finished study yet. A study trains each filter count beside its controls.")
        link_to("Train", "Start a study")
