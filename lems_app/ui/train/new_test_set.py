"""The Train page for someone who has a trained run, and more pairs to try it on."""

from dataclasses import dataclass, replace

import streamlit as st
from streamlit.runtime.uploaded_file_manager import UploadedFile

from bitext.checks import Finding, shift_findings
from bitext.datasets import load_pairs
from bitext.readers import Reading, ReadOptions
from lems_app.experiments import estimates
from lems_app.experiments.new_test_set import EvaluationRequest, numbered_pairs
from lems_app.experiments.runs import Run
from lems_app.figures.markup import shortened, table, text_html
from lems_app.store import Manifest, Store
from lems_app.store.manifest import LONGEST_NAME
from lems_app.ui.inputs import Select
from lems_app.ui.shell import guarded, link_to
from lems_app.ui.text import literal
from lems_app.ui.train.checks import is_usable
from lems_app.ui.train.start import Plan, name_box, start_button
from lems_app.ui.train.uploads import (
    BY_FILE_ID,
    FORMATS,
    ReadingControls,
    files_box,
    in_page_words,
    saved,
    showing_refusals,
)

LABEL = "A new test set"
ABOUT = "Try a trained run on pairs that it has not seen, and find where it fails. Nothing is trained."
_RUN, _PREVIEW, _LONGEST_CELL = "tested-run", 5, 300


@dataclass(frozen=True)
class _TestSet:
    reading: Reading
    notes: list[str]
    shifts: list[Finding]


def link(run: Manifest) -> None:
    link_to("Train", "Try this run on a new test set", **{"have": LABEL, _RUN: run.id})


def show(store: Store) -> None:
    left, right = st.columns([5, 3], gap="large")
    reading = None
    with left, guarded():
        st.subheader("1. Test pairs", anchor=False)
        with showing_refusals():
            reading = _choose()
    with right, guarded():
        st.subheader("2. The run to try", anchor=False)
        runs = {manifest.id: manifest.name for manifest in store.manifests("run")}
        if not runs:
            st.info("There is no trained run yet.")
            return
        run_id = Select("Run", runs, key=_RUN, in_address=True, label_visibility="collapsed").show()
        name_box()
        start_button(store, _plan(store, run_id, reading) if reading else None, "Decode and analyse")


def _choose() -> Reading | None:
    files = files_box("One table of pairs, or two line-aligned files", key="new-test-files").show()
    st.caption(FORMATS)
    if not files:
        return None
    controls, found = ReadingControls(files), None
    try:
        found = _read(files, controls.options)
    finally:
        controls.show(found.reading if found else None)
    pairs = found.reading.corpus
    st.markdown(f"Pairs: **{len(pairs):,}**")
    for finding in found.shifts:
        (st.error if finding.refused else st.warning)(literal(finding.message), icon=":material/warning:")
    usable = is_usable(found.shifts, controls.key)
    st.caption(literal(in_page_words(" ".join(found.notes))))
    first = pairs.take(range(min(_PREVIEW, len(pairs))))
    rows = [[text_html(shortened(side, _LONGEST_CELL)) for side in pair] for pair in first]
    st.html(table(["Source", "Reference"], rows))
    return found.reading if usable else None


@st.cache_resource(max_entries=2, show_spinner="Reading…", hash_funcs=BY_FILE_ID)
def _read(files: list[UploadedFile], options: ReadOptions) -> _TestSet:
    notes: list[str] = []
    with saved({"test": files}) as paths:
        reading = load_pairs([*map(str, paths["test"])], replace(options, allow_shifted=True), notes.append)
    return _TestSet(reading, notes, shift_findings(reading))


def _plan(store: Store, run_id: str, reading: Reading) -> Plan:
    run, pairs, dataset = _run(store, run_id), numbered_pairs(reading), reading.files[0]
    usual = f"{store.find(run_id).name[: LONGEST_NAME // 2]} on {dataset}"[:LONGEST_NAME].strip()
    request = EvaluationRequest.planned(run.manifest, pairs, dataset, usual, "auto")
    return Plan(
        request=request,
        seconds=estimates.evaluation_seconds(replace(run.recipe, device=request.device), run.dataset, pairs),
        prepare=lambda name: EvaluationRequest.of(store, run.manifest, pairs, dataset, name or usual, "auto"),
        download=run.download,
    )


@st.cache_resource(max_entries=2, show_spinner="Opening the run")
def _run(_store: Store, run_id: str) -> Run:
    return Run(_store, _store.find(run_id))
