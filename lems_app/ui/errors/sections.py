"""What the Errors page shows: a summary, and a tab for each question."""

from collections.abc import Callable, Sequence
from itertools import groupby
from typing import Any

import numpy as np
import streamlit as st

from lems_analysis.comparison import shared_splits
from lems_analysis.headlines import View
from lems_analysis.kinds import KINDS
from lems_analysis.query import HELP as QUERY_HELP
from lems_analysis.query import listing
from lems_app.experiments.group import members_near
from lems_app.experiments.runs import Run
from lems_app.figures import errors
from lems_app.figures.errors import Table
from lems_app.ui.downloads import download_table
from lems_app.ui.errors.controls import show_settings
from lems_app.ui.glossary import HELP
from lems_app.ui.groups import offer_filter
from lems_app.ui.inputs import Switch, Text
from lems_app.ui.memory import memory
from lems_app.ui.shell import PAGES, guarded, link_to
from lems_app.ui.text import literal

_EXAMPLES = 50
_LONGEST_LINK = 4_000  # characters of a query; a server refuses much longer addresses


def _summary(view: View) -> None:
    with st.spinner("Looking for weak slices"):
        headlines = list(enumerate(view.headlines()))
    with st.container(key="headlines", gap="medium"):
        for topic, group in groupby(headlines, lambda each: each[1].topic):
            with st.container(gap="xsmall"):
                st.html(f'<div class="lems-label">{topic}</div>')
                for at, each in group:
                    with st.container(horizontal=True, vertical_alignment="center"):
                        st.html(errors.headline_html(each))
                        if each.rows:
                            shown = view if each.paired else view.alone
                            if st.button(
                                "Examples", key=f"examples-{at}", icon=":material/list:", type="tertiary"
                            ):
                                _examples(shown, each.text, each.rows, each.query)
                            _map_link(view, each.query, f"map-{at}")
    if isinstance(run := view.analysis.evaluation, Run) and not run.config.trains:
        st.caption(
            "Only the dev and test pairs are scored, though a frozen model has not learnt from the others. "
            "To find smaller gaps, score a whole file with `lems evaluate RUN FILE --keep NAME`."
        )


def sections_of(view: View) -> dict[str, Callable[[View], None]]:
    sections = {"Summary": _summary} | ({"Systems": _systems} if len(view.analysis.standings()) > 1 else {})
    sections |= {"Where": _where, "In what way": _ways}
    return sections | ({"Against": _against} if view.against else {}) | {"Sentences": _sentences}


def _systems(view: View) -> None:
    _show(errors.systems_table(view), "systems")
    for metric, signature in view.analysis.evaluation.signatures.items():
        st.caption(literal(f"sacreBLEU's signature for {metric}: {signature}"))


def _where(view: View) -> None:
    _slices(view.alone)


def _slices(view: View) -> None:
    name = "paired" if view.against else "own"
    _show(errors.slices_table(view), f"{name}-slices")
    _offer(view, f"{name}-slice", [(each.label, each.rows.copy, each.search) for each in view.slices.slices])
    _show(errors.groups_table(view), f"{name}-groups")


def _ways(view: View) -> None:
    _show(errors.kinds_table(view), "kinds-of-error")
    kinds = view.analysis.kinds(view.system).items()
    _offer(
        view.alone, "kind", [(KINDS[kind].name, rows.copy, f"error:{kind}") for kind, rows in kinds if rows]
    )
    if not view.analysis.standings():
        st.caption("With references, this would also show missed words, and word accuracy by frequency.")
        return
    _usage(view.alone)
    _show(errors.frequency_table(view), "word-accuracy")


def _usage(view: View) -> None:
    name, usage = "paired" if view.against else "own", view.analysis.usage(view.system, view.against)
    _show(errors.usage_table(view), f"{name}-words")
    phrases = [
        (each.text, lambda each=each: view.analysis.rows_of(each, view.system, view.against), "")
        for each in (*usage.missed, *usage.overused)
    ]
    _offer(view, f"{name}-phrase", phrases)


def _against(view: View) -> None:
    assert view.against is not None
    analysis, split = view.analysis, None
    comparison = analysis.comparison(view.system, view.against)
    if view.against in analysis.guests and len(splits := shared_splits(comparison.a, comparison.b)) > 1:
        split = Switch("Scores on", ["both", *splits], key="split", help=HELP["split"]).show()
    if (scored := analysis.comparison(view.system, view.against, None if split == "both" else split)).scores:
        _show(errors.scores_table(scored, view.against, view.system), "scores")
    show_settings(view)
    _slices(view)
    _usage(view)
    st.subheader("Sentences that differ most", anchor=False)
    st.caption(f"The outputs differ on {len(comparison.differing):,} of {len(comparison.pairs):,} sentences.")
    rows, measure = np.sort(comparison.differing), analysis.measure(view.system, view.against, view.key)
    gaps = measure.values[rows] * (-1 if measure.lower_is_better else 1)
    sides = {f"{view.system} is better": gaps > 0, f"{view.against} is better": gaps < 0, "Equal": gaps == 0}
    counts = {name: literal(f"{name} · {among.sum():,}") for name, among in sides.items() if among.any()}
    side = Switch("Which is better", {"": "All"} | counts, key="better", label_visibility="collapsed").show()
    if len(rows := rows[sides[side]] if side else rows):
        _listed(view, rows, listing(rows.tolist()), "differences")


def _sentences(view: View) -> None:
    atlas = view.analysis.atlas(view.system)
    query = Text("Search", key="errors-search", placeholder='"if" length>12', help=QUERY_HELP).show()
    if len(rows := np.flatnonzero(atlas.matching(query) & atlas.held_out)):
        _listed(view.alone, rows, query, "sentences")
    else:
        st.info("No held-out sentence fits.")


def _show(table: Table, name: str) -> None:
    with st.container(key=f"table-{name}", gap="xsmall"):
        with st.container(horizontal=True, vertical_alignment="center", horizontal_alignment="distribute"):
            st.subheader(literal(table.title), anchor=False, width="content")
            if len(table.frame):
                download_table(table.frame, name, caption=table.title)
        st.caption(literal(table.about))
        st.html(table.html)


def _offer(view: View, key: str, choices: Sequence[tuple[str, Callable[..., Any], str]]) -> None:
    """A button for each label, which opens its rows. The query finds them, if it is not empty."""
    if choices:
        with st.container(horizontal=True, vertical_alignment="center", gap="xsmall", key=f"offer-{key}"):
            st.caption("Examples:", width="content")
            for at, (label, rows, query) in enumerate(choices):
                if st.button(literal(label), key=f"{key}-{at}"):
                    _examples(view, label, rows(), query)


@st.dialog("Examples", width="large")
@guarded()
def _examples(view: View, title: str, rows: list[int], query: str) -> None:
    st.markdown(f"**{literal(title)}**")
    if rows:
        _offer_filter(view, rows)
        _listed(view, rows, query or listing(rows), "examples")
    else:
        st.caption("No sentence has it on one side only: the counts differ within sentences.")


def _offer_filter(view: View, rows: list[int]) -> None:
    """For a slice, which its sources decide. A kind of error or a missed word cannot be routed by."""
    atlas = view.analysis.atlas(view.system)
    slices = *view.alone.slices.slices, *view.slices.slices
    if found := next((each for each in slices if each.rows == rows), None):
        members = atlas.matching(found.query) if found.query else members_near(atlas, rows)
        offer_filter(atlas, members, found.label)


def _listed(view: View, rows: Sequence[int] | np.ndarray, query: str, name: str) -> None:
    table = errors.examples_table(view, rows, _EXAMPLES)
    with st.container(horizontal=True, vertical_alignment="center"):
        st.caption(table.about)
        _map_link(view, query, f"map-{name}")
        download_table(table.frame, name)
    st.html(table.html)


def _map_link(view: View, query: str, key: str) -> None:
    if len(query) <= _LONGEST_LINK:
        link_to("Latent map", "Map", system=view.system, search=query)
    elif st.button("Map", key=key, icon=PAGES["Latent map"][1], type="tertiary"):
        memory()["search"] = query
        st.switch_page(PAGES["Latent map"][0], query_params={"system": view.system})
