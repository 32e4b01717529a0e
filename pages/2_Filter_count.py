"""How many filters, and is the gain real?"""

import streamlit as st

from lems_app.ui.filter_count.clusters import show_clusters
from lems_app.ui.filter_count.scores import show_arms, show_cluster_measures, show_scores, show_table
from lems_app.ui.filter_count.verdict import open_study, show_verdict
from lems_app.ui.job_view import show_jobs
from lems_app.ui.shell import choose, link_to, page

with page("Filter count", "How many filters should I use, and is the gain real?") as store:
    with st.container():  # always there, since a chart that moves down the page starts afresh
        show_jobs(store, ["study"])
    if manifest := choose(store, "study"):
        study = open_study(store, manifest)
        show_verdict(study)
        variants = show_scores(study)
        show_arms(study)
        show_clusters(study)
        if study.report.best():
            show_cluster_measures(study, variants)
        show_table(study.report)
    else:
        st.info("There is no finished study yet. A study trains each filter count beside its controls.")
        link_to("Train", "Start a study")
