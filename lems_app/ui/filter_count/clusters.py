"""The Filter count page's slider: the first seed's clusters at any count, and what their filters learnt."""

import streamlit as st

from lems_analysis.metrics import METRICS
from lems_app.experiments.study.design import counts_in_words
from lems_app.experiments.study.report import Row
from lems_app.experiments.study.stored import Study
from lems_app.experiments.study.verdict import quoted
from lems_app.figures.study import splitting
from lems_app.ui.chart import chart
from lems_app.ui.filter_count.verdict import model_button
from lems_app.ui.inputs import Slider
from lems_app.ui.maps import shown_projection

_FLOW_COLUMNS = 6


def show_map(study: Study) -> int:
    """Returns the count that the slider is at."""
    if study.most_filters < 2:
        return 1
    report, view = study.report, study.manifest.id
    trained, best = [row.filters for row in report.rows_of("lems")], report.best()
    label = f"Filters, k. The study trained {counts_in_words(trained)}."
    count = Slider(
        label, 1, study.most_filters, first=best.filters if best else 2, key=f"count-{view}"
    ).show()
    clusters = study.clusters(count)
    with st.container():
        projection = shown_projection(study.store, study.manifest, study.manifest.stages["vectors"])
    figure = splitting.map_figure(projection.points, clusters.labels, study.sources)
    chart(figure, key="cluster-map", view=f"{view} {projection.method}")
    sample = f" of {splitting.MAP_SAMPLE:,} sentences" if len(study.sources) > splitting.MAP_SAMPLE else ""
    silhouette = "" if clusters.silhouette is None else f" Silhouette {clusters.silhouette:.2f}."
    preview = "" if count in (1, *trained) else f" This is a preview: the study did not train k={count}."
    st.caption(
        f"Seed {report.seeds[0]}'s latent space: a {projection.method.upper()}{sample}.{silhouette}{preview}"
    )
    return count


def show_splitting(study: Study, count: int) -> None:
    rows = {row.filters: row for row in study.report.rows_of("lems")}
    nearest = sorted({*rows, count}, key=lambda k: abs(k - count))[:_FLOW_COLUMNS]
    chart(
        splitting.flow_figure({k: study.clusters(k).labels for k in nearest}, count), key="flow", zoom=False
    )
    st.caption("Ribbons follow sentences from one count to the next. Clean forks suggest real structure.")
    row = rows.get(count)
    if row and row.specialisation:
        _show_matrix(study, row)
    else:
        model_button(study, count, "slider-model")


def _show_matrix(study: Study, row: Row) -> None:
    assert row.specialisation
    metric = study.report.metric
    st.subheader(f"Did the {row.filters} filters specialise?", anchor=False)
    left, right = st.columns([3, 2], gap="large")
    with left:
        chart(splitting.matrix_figure(row, metric), key="specialisation", zoom=False)
    with right:
        answer = ("**Not clearly.**", "**Yes.**", "**No, the reverse.**")[row.specialisation.sign]
        st.markdown(
            f"{answer} A sentence's own filter against the others: {quoted(row.specialisation)}. "
            f"The filters disagree on {row.disagreement:.0f}% of sentences."
        )
        st.caption(
            f"{METRICS[metric].name} of each filter on each cluster's {study.report.split} "
            "sentences, for the first seed. Specialised filters lead their columns in the framed cells."
        )
        model_button(study, row.filters, "slider-model")
