"""What the Errors page shows: a summary, and a tab for each question."""

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from itertools import groupby

import numpy as np
import streamlit as st

from lems_analysis.evaluation import USER_COLUMN
from lems_analysis.headlines import headlines
from lems_analysis.kinds import KINDS
from lems_analysis.query import HELP as QUERY_HELP
from lems_analysis.query import listing
from lems_analysis.view import SystemView
from lems_analysis.weak_slices import Finding
from lems_app.experiments.group.choice import members_of
from lems_app.figures import errors
from lems_app.figures.errors import TitledTable
from lems_app.figures.examples import examples_table
from lems_app.ui.downloads import download_table
from lems_app.ui.errors.controls import show_settings
from lems_app.ui.groups import offer_filter
from lems_app.ui.inputs import Select, Switch, Text
from lems_app.ui.latent_map.link import map_link
from lems_app.ui.markup import div
from lems_app.ui.shell import guarded
from lems_app.ui.text import literal
from lems_app.ui.train import new_test_set

_EXAMPLES = 50
_MOST_OFFERED = 30

# A button's label, what gives its rows, a query that finds them or else "", and a phrase to mark in them.
Offer = tuple[str, Callable[[], list[int]], str, str]


def sections_of(view: SystemView) -> dict[str, Callable[[SystemView], None]]:
    sections = {"Summary": _summary}
    if len(view.evaluation.own_systems) > 1:
        sections["Systems"] = _systems
    sections |= {"Where": _where, "In what way": _ways}
    if view.against:
        sections["Against"] = _against
    return sections | {"Sentences": _sentences}


def _summary(view: SystemView) -> None:
    with st.spinner("Looking for weak slices"):
        found = list(enumerate(headlines(view)))
    with st.container(key="headlines", gap="medium"):
        for topic, group in groupby(found, lambda each: each[1].topic):
            with st.container(gap="xsmall"):
                st.html(div("lems-label", topic))
                for at, each in group:
                    with st.container(horizontal=True, vertical_alignment="center"):
                        st.html(errors.headline_html(each))
                        if each.rows:
                            shown = view if each.paired else view.alone
                            if st.button(
                                "Examples", key=f"examples-{at}", icon=":material/list:", type="tertiary"
                            ):
                                _examples(shown, each.text, each.rows, each.query, each.phrase)
                            map_link(shown, each.query, f"map-{at}")
    for note in view.evaluation.notes:
        st.caption(literal(note))
    if view.evaluation.trained.any() and not view.run.config.trains:
        st.caption(
            "Only the dev and test pairs are scored, though a frozen model has not learnt from the others. "
            "To find smaller gaps, try it on a whole file."
        )
    if view.run and view.run.store.get(view.run.manifest.id):
        new_test_set.link(view.run.manifest)


def _systems(view: SystemView) -> None:
    _show(errors.systems_table(view), "systems")
    for metric, signature in view.evaluation.signatures.items():
        st.caption(literal(f"The signature of {metric}: {signature}"))


def _where(view: SystemView) -> None:
    _slices(view.alone)
    if columns := {name: name.removeprefix(USER_COLUMN) for name in view.breakdown_columns}:
        box = Select("Scores by", columns, key="scores-by", width=260)
        _show(errors.breakdown_table(view, box.show() if len(columns) > 1 else box.value), "scores-by-column")


def _slices(view: SystemView) -> None:
    def offers(findings: list[Finding]) -> list[Offer]:
        return [(each.label, each.rows.copy, each.search, "") for each in findings]

    name = "paired" if view.against else "own"
    _show(errors.slices_table(view), f"{name}-slices", view, offers(view.findings.slices))
    if view.findings.test_set:
        _show(errors.gaps_table(view), "test-set-gaps", view, offers(view.findings.test_set))
    _show(errors.groups_table(view), f"{name}-groups")


def _ways(view: SystemView) -> None:
    kinds = view.analysis.kinds(view.system).items()
    flagged = [(KINDS[kind].name, rows.copy, f"error:{kind}", "") for kind, rows in kinds if rows]
    _show(errors.kinds_table(view), "kinds-of-error", view.alone, flagged)
    view = view.alone
    if categories := view.categories:
        marked = [
            (category, partial(sorted, {span.row for span in spans}), "", "")
            for (_, category), spans in categories.items()
        ]
        _show(errors.categories_table(view), "marked-errors", view, marked)
    if edits := view.edits():
        _show(
            errors.edits_table(view),
            "common-edits",
            view,
            [(errors.edit_label(edit), partial(list, edit.rows), "", "") for edit in edits],
        )
    if view.evaluation.reference_columns:
        _usage(view)
        _show(errors.frequency_table(view), "word-accuracy")
    else:
        st.caption("With references, this would also show missed words, and word accuracy by frequency.")


def _usage(view: SystemView) -> None:
    phrases = [
        (each.text, partial(view.rows_of, each), "", each.text)
        for each in (*view.usage.missed, *view.usage.overused)
    ]
    _show(errors.usage_table(view), "paired-words" if view.against else "own-words", view, phrases)


def _against(view: SystemView) -> None:
    _show(errors.scores_table(view), "scores")
    show_settings(view)
    _slices(view)
    _usage(view)
    rows = view.differing
    st.subheader("Sentences that differ most", anchor=False)
    st.caption(f"The outputs differ on {len(rows):,} of {view.compared.sum():,} sentences.")
    gaps = view.measure.direction * view.values[rows]
    sides = {f"{view.system} is better": gaps > 0, f"{view.against} is better": gaps < 0, "Equal": gaps == 0}
    counts = {name: literal(f"{name} · {among.sum():,}") for name, among in sides.items() if among.any()}
    side = Switch("Which is better", {"": "All"} | counts, key="better", label_visibility="collapsed").show()
    if len(rows := rows[sides[side]] if side else rows):
        _listed(view, rows, listing(rows.tolist()), "differences")


def _sentences(view: SystemView) -> None:
    query = Text("Search", key="errors-search", placeholder='"if" length>12', help=QUERY_HELP).show()
    if len(rows := np.flatnonzero(view.matching(query) & view.evaluation.tested)):
        _listed(view.alone, rows, query, "sentences")
    else:
        st.info("No sentence fits.")


def _show(
    table: TitledTable, name: str, view: SystemView | None = None, offers: Iterable[Offer] = ()
) -> None:
    """Under the table, each offer is a button that opens its examples."""
    with st.container(key=f"table-{name}", gap="xsmall"):
        with st.container(horizontal=True, vertical_alignment="center", horizontal_alignment="distribute"):
            st.subheader(literal(table.title), anchor=False, width="content")
            if len(table.frame):
                download_table(table.frame, name, caption=table.title)
        st.caption(literal(table.about))
        st.html(table.html)
    if view and (offers := [*offers][:_MOST_OFFERED]):
        with st.container(horizontal=True, vertical_alignment="center", gap="xsmall", key=f"offer-{name}"):
            st.caption("Examples:", width="content")
            for at, (label, rows, query, phrase) in enumerate(offers):
                if st.button(literal(label), key=f"{name}-{at}"):
                    _examples(view, label, rows(), query, phrase)


@st.dialog("Examples", width="large")
@guarded()
def _examples(view: SystemView, title: str, rows: list[int], query: str, phrase: str) -> None:
    st.markdown(f"**{literal(title)}**")
    findings = *view.alone.findings.slices, *view.alone.findings.test_set, *view.findings.slices
    # A slice is decided by its sources. A kind of error or a missed word cannot be routed by.
    if found := next((each for each in findings if each.rows == rows), None):
        offer_filter(view, members_of(view, found), found.label, found.query or "", by_score=True)
        if edits := view.edits(rows)[:5]:
            common = "; ".join(f"{errors.edit_label(edit)} ({edit.count:,})" for edit in edits)
            st.caption(literal(f"Common edits here: {common}."))
    _listed(view, rows, query or listing(rows), "examples", phrase)


def _listed(
    view: SystemView, rows: Sequence[int] | np.ndarray, query: str, name: str, phrase: str = ""
) -> None:
    table = examples_table(view, rows, _EXAMPLES, phrase)
    with st.container(horizontal=True, vertical_alignment="center"):
        st.caption(literal(table.about))
        map_link(view, query, f"map-{name}")
        download_table(table.frame, name)
    st.html(table.html)
