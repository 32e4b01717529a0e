"""The Train page for someone who has a system already, and a file of its outputs."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import takewhile
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import streamlit as st
from streamlit.runtime.uploaded_file_manager import UploadedFile

from bitext import InputError
from bitext.named import NAMED_SETS
from bitext.outputs import SystemOutputs, read_outputs
from bitext.readers import ReadOptions, limits
from lems_analysis.outputs import read_vectors
from lems_app.experiments import estimates
from lems_app.experiments.inspection import InspectionRequest
from lems_app.figures import markup
from lems_app.store import Store
from lems_app.ui.inputs import Files, MultiSelect, Select, Switch, Text
from lems_app.ui.shell import guarded
from lems_app.ui.text import literal, text_html
from lems_app.ui.train.data import at_hand, in_page_words, saved
from lems_app.ui.train.start import Plan, name_box, start_button

LABEL = "A system's outputs"
ABOUT = "Score them, find where they fail, and compare systems. Nothing is trained."
_OWN, _NAMED = "Your own files", "A data set"
_IN_WORDS = {
    "--system NAME=FILE": "a file under “Outputs”",
    "--ref FILE": "a file under “References”",
    "--source": "“Source column”",
    "--column": "a file under “Columns”, named for it:",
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
        try:
            read = _choose()
        except InputError as error:
            st.error(literal(in_page_words(str(error), _IN_WORDS)), icon=":material/error:")
        if read:
            _preview(read)
    with right, guarded():
        st.subheader("2. Analyse", anchor=False)
        name_box()
        start_button(store, _plan(store, read) if read else None, "Analyse the outputs")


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
        return _read(named.name, {}, {}) if at_hand(named) else None

    def upload(role: str, label: str, about: str, several: bool = True) -> list[UploadedFile]:
        return Files(
            label,
            key=f"outputs-{role}",
            several=several,
            max_upload_size=limits.MAX_BYTES // 2**20,
            help=about,
        ).show()

    about = "A sentence on each line. A table, WMT's XML or a log of fairseq-generate may hold the rest too."
    files = {
        "source": upload("source", "Sources, or one file with everything", about, several=False),
        "systems": upload("systems", "Outputs", "A file for each system, with a line for each source."),
        "references": upload("references", "References", "None, one or several."),
    }
    with st.expander("Columns and vectors", key="outputs-more"):
        about = "A value on each line. The file's name is the column's: document.txt, domain.txt, comet.txt."
        files["columns"] = upload("columns", "Columns", about)
        files["vectors"] = upload(
            "vectors", "Sentence vectors", ".npy or Parquet. Without them, character n-grams.", False
        )
        if not files["source"]:
            return None
        st.caption(
            "If the first file is a table, its columns are found by their names. To choose others, type them."
        )
        key = files["source"][0].file_id
        columns: dict[str, str | list[str]] = {"source": Text("Source column", key=f"source-{key}").show()}
        for role in ("Output", "Reference"):
            columns[role] = MultiSelect(
                f"{role} columns", [], accept_new_options=True, key=f"{role}-{key}"
            ).show()
    return _read(None, files, columns)


@st.cache_resource(
    max_entries=2, show_spinner="Reading and checking…", hash_funcs={UploadedFile: lambda file: file.file_id}
)
def _read(name: str | None, files: dict[str, list[UploadedFile]], columns: dict) -> _Read:
    notes: list[str] = []
    with TemporaryDirectory() as folder:
        paths = {role: [str(saved(file, Path(folder))) for file in chosen] for role, chosen in files.items()}
        data = read_outputs(
            name or paths["source"][0],
            references=[*columns.get("Reference", []), *paths.get("references", [])],
            systems={title: title for title in columns.get("Output", [])} | _titled(paths.get("systems", [])),
            columns=_titled(paths.get("columns", []), columns=True),
            options=ReadOptions(source=columns.get("source") or None),
            report=notes.append,
        )
        vectors = next((np.array(read_vectors(Path(path))) for path in paths.get("vectors", [])), None)
    return _Read(data, vectors, notes, InspectionRequest.planned(data, vectors=vectors))


def _titled(paths: list[str], columns: bool = False) -> dict[str, str]:
    """Files by what tells their names apart: test.hyp.A.de and test.hyp.B.de are A and B."""
    parts = [Path(path).name.split(".") for path in paths]
    if columns:
        titles = [Path(path).name.removesuffix(".txt") for path in paths]
        titles = [
            "document" if "document" in each else title for title, each in zip(titles, parts, strict=True)
        ]
    else:
        start, end = (
            len(
                [
                    *takewhile(
                        lambda alike: len(set(alike)) == 1,
                        zip(*(each[::way] for each in parts), strict=False),
                    )
                ]
            )
            * (len(paths) > 1)
            for way in (1, -1)
        )
        titles = [".".join(each[start : len(each) - end] or each).removesuffix(".txt") for each in parts]
    numbered = [f"{title} {at + 1}" if titles.count(title) > 1 else title for at, title in enumerate(titles)]
    return dict(zip(numbered, paths, strict=True))


def _preview(read: _Read) -> None:
    for note in (in_page_words(note, _IN_WORDS) for note in read.notes):
        if note.startswith("Warning: "):
            st.warning(literal(note.removeprefix("Warning: ")), icon=":material/warning:")
        else:
            st.caption(literal(note))
    data = read.data
    sides: list[tuple[str, Sequence[str | None]]] = [
        ("Source", data.sources),
        *(("Reference", texts) for texts in data.references[:1]),
    ]
    sides += list(data.systems.items())[:3]
    rows = [[text_html((texts[row] or "")[:200]) for _, texts in sides] for row in range(min(3, len(data)))]
    st.html(markup.table([text_html(name) for name, _ in sides], rows))
