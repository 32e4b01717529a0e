"""The Train page for someone who has a system already, and a file of its outputs."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import streamlit as st
from streamlit.runtime.uploaded_file_manager import UploadedFile

from bitext import InputError
from bitext.named import NAMED_SETS
from bitext.outputs import DOCUMENT, Role, SystemOutputs, find_roles, read_outputs
from bitext.outputs.naming import system_names
from bitext.outputs.reading import direction_note
from bitext.readers.table import column_names
from lems_analysis.user_vectors import read_vectors
from lems_app.experiments import estimates
from lems_app.experiments.inspection import InspectionRequest
from lems_app.figures import markup
from lems_app.figures.markup import text_html
from lems_app.store import Store
from lems_app.ui.inputs import Select, Switch, Toggle
from lems_app.ui.shell import guarded
from lems_app.ui.text import literal
from lems_app.ui.train.column_roles import choose_directions, choose_roles
from lems_app.ui.train.data import at_hand
from lems_app.ui.train.meaning import with_meaning
from lems_app.ui.train.start import Plan, name_box, start_button
from lems_app.ui.train.uploads import BY_FILE_ID, Uploads, files_box, in_page_words, saved, showing_refusals

LABEL = "A system's outputs"
ABOUT = "Score them, find where they fail, and compare systems. Nothing is trained."
_OWN, _NAMED = "Your own files", "A data set"
_SHIFTED = "The lines are right as they are: go on"
_IN_WORDS = {
    "--system NAME=FILE": "a file under “Outputs”",
    "--ref FILE": "a file under “References”",
    "Name it with --source": "Choose it under “Columns of the first file”",
    "add --allow-shifted": f"turn on “{_SHIFTED}”",
    "as --column": "under “Columns”, named",
}


@dataclass(frozen=True)
class _Read:
    data: SystemOutputs
    vectors: np.ndarray | None
    notes: list[str]
    request: InspectionRequest


def show(store: Store) -> None:
    left, right = st.columns([5, 3], gap="large")
    read = None
    with left, guarded():
        st.subheader("1. Sources and outputs", anchor=False)
        with showing_refusals(_IN_WORDS):
            read = _choose()
        if read:
            _preview(read)
    with right, guarded():
        st.subheader("2. Analyse", anchor=False)
        plan = None
        with guarded():
            plan = with_meaning(store, _plan(store, read), read.data, read.vectors) if read else None
        name_box()
        start_button(store, plan, "Analyse the outputs")


def _plan(store: Store, read: _Read) -> Plan:
    return Plan(
        request=read.request,
        seconds=estimates.inspection_seconds(len(read.data) * len(read.data.systems)),
        prepare=lambda name: InspectionRequest.of(store, read.data, vectors=read.vectors, name=name),
    )


def _choose() -> _Read | None:
    if Switch("From", [_OWN, _NAMED], key="outputs-origin", label_visibility="collapsed").show() == _NAMED:
        names = [name for name, named in NAMED_SETS.items() if named.outputs]
        named = NAMED_SETS[Select("Data set", names, key="outputs-set").show()]
        return _read(named.name, {}) if at_hand(named) else None

    def upload(role: str, label: str, about: str, several: bool = True) -> list[UploadedFile]:
        return files_box(label, key=f"outputs-{role}", several=several, help=about).show()

    about = (
        "A sentence on each line, a table, or WMT's XML. Or logs of one test set, each of which is a system: "
        "lm-evaluation-harness, Inspect, lighteval, LLaMA-Factory or fairseq."
    )
    files = {"source": upload("source", "Sources, or files with everything", about)}
    about = "A file for each system. It has a line for each source, or ids, as batch results do."
    files["systems"] = upload("systems", "Outputs", about)
    files["references"] = upload("references", "References", "None, one or several.")
    with st.expander("Scores, documents and vectors", key="outputs-more"):
        about = (
            "A value on each line, what comet-score or MetricX wrote, or WMT's .docs. "
            "The file's name is the column's: domain.txt, comet.txt, or comet_SYSTEM.txt for one system."
        )
        files["columns"] = upload("columns", "Columns", about)
        about = ".npy or Parquet. Without them, character n-grams."
        files["vectors"] = upload("vectors", "Sentence vectors", about, several=False)
    return _read_uploads(files) if files["source"] else None


def _read_uploads(files: Uploads) -> _Read:
    key, roles = files["source"][0].file_id, None
    guessed, systems = _guess(files)
    if guessed:
        with st.expander("Columns of the first file", expanded=True, key="outputs-roles"):
            roles = choose_roles(guessed, systems, key)
    about = "Otherwise reasoning in think tags, padding and end tokens are taken out of the outputs."
    verbatim = Toggle("Score the text as it is", key="outputs-verbatim", help=about).show()
    # It is turned on for these files only.
    ids = "-".join(file.file_id[:8] for chosen in files.values() for file in chosen)
    shifted = Toggle(_SHIFTED, key=f"outputs-shifted-{ids}")
    try:
        read = _read(None, files, roles, verbatim, shifted.value)
    except InputError as error:
        if shifted.value or "--allow-shifted" in str(error):
            shifted.show()
        raise
    if shifted.value:
        shifted.show()
    data = choose_directions(read.data, key)
    if data == read.data:
        return read
    before = direction_note(read.data)
    return _planned(
        data, read.vectors, [direction_note(data) if note == before else note for note in read.notes]
    )


@st.cache_resource(max_entries=2, show_spinner="Reading…", hash_funcs=BY_FILE_ID)
def _guess(files: Uploads) -> tuple[dict[str, Role], list[str]]:
    """The roles of the first file's columns, and the names of the systems that have files."""
    with saved(files) as paths:
        systems = _systems(paths["systems"])
        return find_roles(paths["source"], systems, [*map(str, paths["references"])]), [*systems]


@st.cache_resource(max_entries=2, show_spinner="Reading and checking…", hash_funcs=BY_FILE_ID)
def _read(
    name: str | None,
    files: Uploads,
    roles: dict[str, Role] | None = None,
    verbatim: bool = False,
    allow_shifted: bool = False,
) -> _Read:
    notes: list[str] = []
    with saved(files) as paths:
        data = read_outputs(
            name or paths["source"],
            references=[*map(str, paths["references"])],
            systems=_systems(paths["systems"]),
            columns=_columns(paths["columns"]),
            roles=roles,
            verbatim=verbatim,
            allow_shifted=allow_shifted,
            report=notes.append,
        )
        vectors = next((np.array(read_vectors(path)) for path in paths["vectors"]), None)
    return _planned(data, vectors, notes)


def _planned(data: SystemOutputs, vectors: np.ndarray | None, notes: list[str]) -> _Read:
    return _Read(data, vectors, notes, InspectionRequest.planned(data, vectors=vectors))


def _systems(paths: list[Path]) -> dict[str, str]:
    return dict(zip(system_names(paths), map(str, paths), strict=True))


def _columns(paths: list[Path]) -> dict[str, str]:
    titles = [DOCUMENT if DOCUMENT in path.name.split(".") else system_names([path])[0] for path in paths]
    return dict(zip(column_names(titles), map(str, paths), strict=True))


def _preview(read: _Read) -> None:
    data = read.data
    for note in read.notes:
        if note in data.notes:
            st.info(literal(in_page_words(note, _IN_WORDS)), icon=":material/info:")
        else:
            st.caption(literal(note))
    sides: list[tuple[str, Sequence[str | None]]] = [("Source", data.sources)]
    sides += [("Reference", texts) for texts in data.references[:1]]
    sides += list(data.systems.items())[:3]
    rows = [[text_html((texts[row] or "")[:200]) for _, texts in sides] for row in range(min(3, len(data)))]
    st.html(markup.table([text_html(name) for name, _ in sides], rows))
