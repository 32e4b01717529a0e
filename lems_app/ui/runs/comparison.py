"""Two runs side by side: their settings, their scores, and the sentences where they disagree."""

from dataclasses import fields

import pandas as pd
import streamlit as st

from lems_analysis.atlas import Atlas
from lems_analysis.comparison import Comparison, shared_splits
from lems_app.experiments.runs import Run, differing_settings
from lems_app.figures.comparison import gain_figure
from lems_app.store import Store
from lems_app.ui import markup
from lems_app.ui.chart import chart
from lems_app.ui.downloads import download_table
from lems_app.ui.glossary import HELP
from lems_app.ui.shell import link_to
from lems_app.ui.text import literal, text_html
from lems_core.config import LEMSConfig

_ABOUT = {setting.name: setting.metadata["about"] for setting in fields(LEMSConfig)}
_GROUPS = {"A": "Only A is right", "B": "Only B is right", "both": "Both right", "neither": "Neither right"}
_MOST_SHOWN = 50


def run_comparison(store: Store) -> None:
    runs = {manifest.id: manifest for manifest in store.manifests("run")}
    if len(runs) < 2:
        st.info("A comparison needs two LEMS runs. Train another on the same data, with one setting changed.")
        link_to("Train", "Train a run")
        return
    newest, *others = runs
    # At first, the newest run against the latest earlier one on the same data.
    peer = max(others, key=lambda other: runs[other].stages["data"] == runs[newest].stages["data"])
    chosen = [
        column.selectbox(
            label, runs, list(runs).index(first), lambda id_: runs[id_].name, key=f"compare-{label}"
        )
        for column, label, first in zip(st.columns(2), "AB", (peer, newest), strict=True)
    ]
    if chosen[0] == chosen[1]:
        st.info("Choose two different runs.")
        return
    a, b = (_opened(store, run_id) for run_id in chosen)
    splits = shared_splits(a, b)
    if not splits:
        st.info("These runs share no dev or test sentences, so only their settings can be compared.")
        _settings(a, b)
        return
    split = st.segmented_control("Sentences", splits, default=splits[0], required=True, help=HELP["split"])
    comparison = _compared(a, b, chosen[0], chosen[1], split)
    st.info(literal(comparison.verdict), icon=":material/balance:")
    _scores(comparison)
    _settings(a, b)
    _disagreements(comparison)


@st.cache_resource(max_entries=4, show_spinner=False)
def _opened(_store: Store, run_id: str) -> Atlas[Run]:
    return Atlas(Run(_store, _store.find(run_id)))


@st.cache_resource(max_entries=4, show_spinner=False)
def _compared(_a: Atlas[Run], _b: Atlas[Run], a_id: str, b_id: str, split: str) -> Comparison:
    return Comparison(_a, _b, split)


def _scores(comparison: Comparison) -> None:
    st.subheader("Scores", anchor=False)
    table = pd.DataFrame(pair.cells for pair in comparison.scores)
    left, right = st.columns([6, 5])
    left.table(table.set_index("Metric").map(literal), border="horizontal")
    with right:
        chart(gain_figure(comparison.scores), key="score-differences", zoom=False)
    st.caption(
        "The intervals cover the choice of sentences, one metric at a time. Each run is a single seed, and "
        "another seed can move a score as much as a setting does: a study measures that too."
    )


def _settings(a: Atlas[Run], b: Atlas[Run]) -> None:
    st.subheader("Settings that differ", anchor=False)
    rows = [
        {"Setting": name, "A": first, "B": second, "What it does": _ABOUT.get(name, "")}
        for name, (first, second) in differing_settings(a.evaluation, b.evaluation).items()
    ]
    if rows:
        st.table(pd.DataFrame(rows, dtype=object).map(literal), border="horizontal", hide_index=True)
    else:
        st.caption("None: the same settings, trained by different versions of LEMS Explorer.")


def _disagreements(comparison: Comparison) -> None:
    st.subheader("Where they disagree", anchor=False)
    table = comparison.disagreements
    st.caption(f"The outputs differ on {len(table):,} of {len(comparison.pairs):,} sentences.")
    if table.empty:
        return
    counts = table["right"].value_counts()
    with st.container(horizontal=True, vertical_alignment="center"):
        group = st.pills(
            "Which is right",
            [name for name in _GROUPS if name in counts],
            format_func=lambda name: f"{_GROUPS[name]} · {counts[name]:,}",
            label_visibility="collapsed",
        )
        shown = table[table["right"] == group] if group else table
        st.space("stretch")
        download_table(shown, "disagreements")
    style = markup.output_style(comparison.a.evaluation)
    rows = (
        [
            text_html(pair["source"]),
            *(_output(pair, side, other, style) for side, other in ("ab", "ba")),
            text_html(pair["reference"], style),
        ]
        for pair in shown.head(_MOST_SHOWN).to_dict("records")
    )
    st.html(f'<div class="lems-disagreements">{markup.table(["Source", "A", "B", "Reference"], rows)}</div>')
    if len(shown) > _MOST_SHOWN:
        st.caption(f"These are the {_MOST_SHOWN} that differ most. The download has all {len(shown):,}.")


def _output(pair: dict[str, str], side: str, other: str, style: str) -> str:
    tick = '<b title="Right">✓</b> ' * (pair["right"] in (side.upper(), "both"))
    return tick + markup.differences(pair[f"output_{side}"], pair[f"output_{other}"], style)
