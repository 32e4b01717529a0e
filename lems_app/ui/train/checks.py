"""The chosen data as it was read: its first pairs, its sizes, and what looks wrong in it."""

from collections.abc import Iterable, Sequence
from itertools import islice

import streamlit as st

from bitext.checks import Finding, summary_rows
from lems_app.figures.markup import shortened, table, text_html
from lems_app.ui.inputs import Tabs, Toggle
from lems_app.ui.markup import muted
from lems_app.ui.text import literal
from lems_app.ui.train.data import Chosen
from lems_app.ui.train.uploads import in_page_words

_PREVIEW = 50
_FURTHER_COLUMNS = 1
_LONGEST_CELL, _LONGEST_NOTE = 300, 24


def show_data(chosen: Chosen) -> bool:
    """Whether the data can be trained on."""
    sizes = " · ".join(f"**{split.pairs:,}** {name}" for name, split in chosen.summary.items())
    st.markdown(f"Pairs: {sizes}")
    for finding in chosen.findings:
        if finding.serious or finding.refused:
            with st.container(gap="xsmall"):
                alert = st.error if finding.refused else st.warning
                alert(literal(in_page_words(finding.message)), icon=":material/warning:")
                _examples(chosen, finding)
    usable = is_usable(chosen.findings, chosen.stage)
    if chosen.notes:
        st.caption(literal(in_page_words(" ".join(chosen.notes))))
    with Tabs(["Preview", "Checks"], key="data-tab").opened() as tab:
        if tab == "Preview":
            _preview(chosen)
        else:
            _checks(chosen)
    return usable


def is_usable(findings: Sequence[Finding], key: str) -> bool:
    """Sides that look shifted are refused, until the user says that they are right."""
    refused = {finding.kind for finding in findings if finding.refused}
    if refused == {"shifted"}:
        return Toggle("The pairs are right as they are: go on", key=f"allow-shifted-{key}").show()
    return not refused


def _checks(chosen: Chosen) -> None:
    st.html(table(["", *chosen.summary], summary_rows(chosen.summary)))
    for finding in chosen.findings:
        if not finding.serious:
            st.info(literal(finding.message), icon=":material/info:")
            _examples(chosen, finding)
    if not chosen.findings:
        st.success("No duplicates, misalignment or overlap with training found.", icon=":material/check:")


def _preview(chosen: Chosen) -> None:
    reading = chosen.reading
    first = reading.corpus.take(range(min(_PREVIEW, len(reading.corpus))))
    further = dict(islice(first.columns.items(), _FURTHER_COLUMNS))
    rows = [
        [
            *cells,
            *(text_html(shortened(column[row], _LONGEST_NOTE), "lems-muted") for column in further.values()),
        ]
        for row, cells in enumerate(_rows(chosen, reading.lines, first))
    ]
    with st.container(height=340 if len(rows) > 8 else "content", border=False, key="preview"):
        st.html(table([reading.unit.capitalize(), "Source", "Target", *map(text_html, further)], rows))


def _examples(chosen: Chosen, finding: Finding) -> None:
    if finding.examples:
        with st.expander("Show the first of them", type="compact"):
            st.html(table(["At", "Source", "Target"], _rows(chosen, finding.lines, finding.examples)))


def _rows(chosen: Chosen, lines: Sequence[int], pairs: Iterable[tuple[str, str]]) -> list[list[str]]:
    sources, targets = chosen.spellings
    return [
        [
            muted(str(line)),
            text_html(shortened(sources.readable(source), _LONGEST_CELL)),
            text_html(shortened(targets.readable(target), _LONGEST_CELL)),
        ]
        for line, (source, target) in zip(lines, pairs, strict=False)
    ]
