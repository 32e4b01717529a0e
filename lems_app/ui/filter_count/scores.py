"""The Filter count page's scores: over k, against the controls, against silhouette, and as a table."""

import pandas as pd
import streamlit as st

from lems_analysis.metrics import METRICS
from lems_app.experiments.study import tables
from lems_app.experiments.study.report import Report
from lems_app.experiments.study.stored import Study
from lems_app.experiments.study.verdict import quoted
from lems_app.figures import markup
from lems_app.figures.spreadsheets import shown_rows
from lems_app.figures.study import counts
from lems_app.ui.chart import chart
from lems_app.ui.downloads import download_table
from lems_app.ui.glossary import HELP
from lems_app.ui.inputs import Select, Switch, Toggle
from lems_app.ui.text import literal
from lems_app.ui.tuning_view import show_tuning

_CONTROLS = ("lems", "single", "random", "wide")
_BASELINES = ("mgmae", "enc-dec")


def show_curves(study: Study) -> tuple[list[str], list[str]]:
    """Returns the variants and the metrics that the reader chose to see."""
    report, view = study.report, study.manifest.id
    curves = st.container()
    with st.container(horizontal=True, vertical_alignment="bottom"):
        others = {key: name for key, name in _metric_names(report).items() if key != report.metric}
        first = "bleu" if "bleu" in others else "exact"
        box = Select("Second score", others, first=first, placeholder="None", key=f"second-{view}", width=190)
        metrics = [report.metric, *filter(None, [box.show()])]
        split = report.split
        if len(splits := list(report.rows[0].metrics)) > 1:
            split = Switch("Split", splits, first=split, key=f"split-{view}", help=HELP["split"]).show()
        variants = _choose_variants(report, view)
    with curves:
        chart(counts.scores_figure(report, variants, split, metrics), key="scores", view=view, zoom=False)
        st.caption(f"{HELP['variants']} Small dots are seeds, and a band is their standard deviation.")
    return variants, metrics


def show_gains(study: Study, variants: list[str], metrics: list[str]) -> None:
    report, view = study.report, study.manifest.id
    if not report.best():
        return
    left, right = st.columns(2, gap="large")
    with left:
        st.subheader("Gain over one decoder", anchor=False)
        chart(counts.gains_figure(report, variants), key="gains", view=view, zoom=False)
        st.caption(
            f"On {report.split}, with 95% intervals corrected for the counts tried. "
            "A bar that crosses zero shows no difference either way."
        )
    with right:
        _show_correlation(report, metrics, view)


def show_costs(study: Study, variants: list[str]) -> None:
    if study.report.costs:
        st.subheader("Score against cost", anchor=False)
        chart(counts.costs_figure(study.report, variants), key="costs", view=study.manifest.id, zoom=False)
        st.caption(
            "The first seed's models decoded held-out sentences in batches, on one core. "
            "A sentence uses one filter, so filters add weights and little time."
        )


def _metric_names(report: Report) -> dict[str, str]:
    return {key: METRICS[key].name for key in report.rows[0].metrics[report.split]}


def _choose_variants(report: Report, view: str) -> list[str]:
    variants = list(_CONTROLS)
    if len(report.arms) > 1:
        arm = Select(
            "Add another setting",
            report.arms[1:],
            first=None,
            key=f"arm-{view}",
            placeholder="None",
            width=260,
        ).show()
        variants += [report.rows_of("lems", arm)[0].variant] if arm else []
    if (
        any(map(report.rows_of, _BASELINES))
        and Toggle("Baselines", key="baselines", help=HELP["baselines"]).show()
    ):
        variants += _BASELINES
    return variants


def _show_correlation(report: Report, metrics: list[str], view: str) -> None:
    st.subheader("Is silhouette a guide?", anchor=False, help=HELP["silhouette"])
    chart(counts.correlation_figure(report, report.metric), key="correlation", view=view, zoom=False)
    found = [
        f"with {METRICS[m].name}, r = {quoted(r, 2)}" for m in metrics if (r := report.correlations.get(m))
    ]
    st.caption(
        f"Lines join one seed's models. Correlation within seeds: {'; '.join(found)}."
        if found
        else "A correlation needs more counts above 1, and scores that differ."
    )


def show_arms(study: Study) -> None:
    if sentences := study.verdict.arms:
        st.subheader("Other settings", anchor=False)
        chart(counts.arms_figure(study.report), key="settings", view=study.manifest.id, zoom=False)
        st.caption("Each against lems, averaged over the counts above 1, with corrected 95% intervals.")
        with st.expander("In words"):
            st.markdown("\n".join(f"- {literal(sentence)}" for sentence in sentences))
    histories = study.tuning_histories
    if histories and Toggle("Show how T was tuned", key="tuning-shown").show():
        name = Select("Model", list(histories), key=f"tuned-{study.manifest.id}", width=420).show()
        show_tuning(histories[name], key="tuning")


def show_cluster_measures(study: Study, variants: list[str]) -> None:
    st.subheader("How real are the clusters?", anchor=False)
    chart(counts.clusters_figure(study.report, variants), key="measures", view=study.manifest.id, zoom=False)
    notes = [HELP[term] for term in ("bic", "stability", "effective_rank", "disagreement")]
    if len(study.report.seeds) == 1:
        notes[1] = "Stability needs two or more seeds."
    for column, note in zip(st.columns(len(notes)), notes, strict=True):
        column.caption(note)


def show_tables(study: Study) -> None:
    report, view = study.report, study.manifest.id
    summary, about = tables.summary(report), tables.caption(report)
    _show_table(summary, about)
    with st.container(horizontal=True, key="study-downloads"):
        download_table(summary, "study-summary", "This table", about)
        download_table(lambda: pd.DataFrame(tables.full(report)), "study", "Every figure")
        download_table(lambda: pd.DataFrame(tables.per_seed(report)), "study-seeds", "Every seed")
    if not (columns := list(report.rows[0].breakdowns)):
        return
    st.subheader("Scores for each value of a column", anchor=False)
    with st.container(horizontal=True, vertical_alignment="bottom"):
        column = Select("Column", columns, key=f"by-{view}", width=220).show()
        metric = Select(
            "Metric", _metric_names(report), first=report.metric, key=f"by-metric-{view}", width=220
        ).show()
        table, caption = (
            tables.by_column(report, column, metric),
            tables.by_column_caption(report, column, metric),
        )
        download_table(table, "study-by-column", caption=caption)
    _show_table(table, caption)


def _show_table(table: pd.DataFrame, caption: str) -> None:
    st.html(markup.table([*table], shown_rows(table)))
    st.caption(literal(caption))
