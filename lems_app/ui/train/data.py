"""The Train page's first step: a named data set or uploaded files, read as the command line reads them."""

import re
from dataclasses import dataclass, replace
from functools import cached_property, partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import streamlit as st
from streamlit.runtime.uploaded_file_manager import UploadedFile

from bitext import Dataset, InputError
from bitext.checks import Finding, SplitSummary, summarise
from bitext.datasets import load, load_facts
from bitext.named import NAMED_SETS, NamedSet
from bitext.readers import Reading, ReadOptions, limits
from bitext.spelling import Spelling
from bitext.splits import evenly, sample
from lems_app.experiments.estimates import Size
from lems_app.store import dataset_stage
from lems_app.ui.memory import entered, kept, memory, popover, uploader
from lems_app.ui.text import literal
from lems_app.ui.train.settings_form import number_box, whole_number
from lems_core.config import MAX_FILTERS
from lems_core.geo import Geobase

_NAMED, OWN_FILES = "A data set", "Your own files"
_upload = partial(uploader, max_upload_size=limits.MAX_BYTES // 2**20)
_HEADERS = {True: "Names the columns", False: "Is a pair"}
_IN_WORDS = {f"--{flag}": f"“{flag.capitalize()}”" for flag in ("source", "target", "dev", "test")} | {
    "--header": "“First row” under More",
    "--no-header": "“First row” under More",
    "--delimiter": "“Delimiter” under More",
    "--sheet": "“Sheet” under More",
}


@dataclass(frozen=True, kw_only=True)
class Chosen:
    """A data set with all that the page says about it."""

    dataset: Dataset
    reading: Reading  # of the training pairs
    notes: list[str]
    findings: list[Finding]
    summary: dict[str, SplitSummary]
    limit: int | None  # the user's, on the training pairs

    @cached_property
    def stage(self) -> str:
        return dataset_stage(self.dataset)

    @cached_property
    def spellings(self) -> list[Spelling]:
        train = self.dataset.train
        return [Spelling.learn(evenly(side, 2_000)) for side in (train.sources, train.targets)]

    @cached_property
    def grouping_columns(self) -> list[str]:
        """Those with few enough values for each to have a filter."""
        values = {
            name: {cell.strip() for cell in cells} - {""}
            for name, cells in self.dataset.train.columns.items()
        }
        return [name for name, found in values.items() if 2 <= len(found) <= MAX_FILTERS]

    @cached_property
    def size(self) -> Size:
        return Size.of(self.dataset, self.summary["train"].target.vocabulary)

    def within(self, most: int | None) -> "Chosen":
        """With a sample of the training pairs, if there are more than `most` and the user set no limit."""
        if not most or len(self.dataset.train) <= most or self.limit:
            return self
        st.caption(f"Reads a sample of {most:,} of the {len(self.dataset.train):,} training pairs.")
        return _sampled(self, self.stage, most)


@st.cache_resource(max_entries=2, show_spinner=False)
def _sampled(_chosen: Chosen, stage: str, most: int) -> Chosen:
    return replace(_chosen, dataset=replace(_chosen.dataset, train=sample(_chosen.dataset.train, most)))


def choose_data() -> Chosen | None:
    """None until there is something to train on."""
    origin = st.segmented_control(
        "Data",
        [_NAMED, OWN_FILES],
        default=_NAMED,
        required=True,
        key="origin",
        bind="query-params",
        label_visibility="collapsed",
    )
    try:
        return _named_set() if origin == _NAMED else _own_files()
    except InputError as error:
        st.error(literal(in_page_words(str(error))), icon=":material/error:")
        return None


def in_page_words(message: str, words: dict[str, str] = _IN_WORDS) -> str:
    """The library's messages name the command line's flags."""
    return re.sub(rf"(?<!\S)({'|'.join(words)})(?![\w-])", lambda flag: words[flag[0]], message)


def at_hand(named: NamedSet) -> bool:
    """Describes the data set, and asks before it is downloaded."""
    st.caption(literal(f"{named.description}. {named.credit}"))
    return named.ready or st.button("Download it", icon=":material/download:", key="download")


def _named_set() -> Chosen | None:
    with st.container(horizontal=True):
        named = NAMED_SETS[st.selectbox("Data set", list(NAMED_SETS), key=kept("data-set"))]
        _limit_box("limit")
    return _read(named.name, {}, ReadOptions(), _limit("limit")) if at_hand(named) else None


def _own_files() -> Chosen | None:
    pairs = _upload("One table of pairs, or two line-aligned files", "train-files")
    st.caption("TSV, CSV, JSON, Parquet, xlsx, TMX, XLIFF, PO, SGML or plain text, in UTF-8; also zipped.")
    further = sum(len(memory().get(key, [])) for key in ("dev-files", "test-files", "facts-file"))
    with st.expander("Dev, test and facts", expanded=bool(further), key="further-files"):
        st.caption("A split that you do not give is held out from the pairs above.")
        files = {"train": pairs, "dev": _upload("Dev", "dev-files"), "test": _upload("Test", "test-files")}
        files["facts"] = _upload(
            "Facts",
            "facts-file",
            several=False,
            help="A fact file like GeoQuery's. Outputs are then executed, and scored by their answers.",
        )
    if not pairs:
        return None
    # Choices about one file mean nothing for the next.
    key = "-".join(file.file_id for file in pairs)
    controls = ("source", "target", "header", "delimiter", "sheet")
    choices: dict[str, Any] = {name: entered(f"{name}-{key}") for name in controls}
    choices["sheet"] = choices["sheet"] or None
    options = ReadOptions(**choices)
    chosen = None
    try:
        chosen = _read(None, files, options, _limit(f"limit-{key}"))
    finally:
        _reading_controls(key, chosen.reading if chosen else None)
    return chosen


def _reading_controls(key: str, reading: Reading | None) -> None:
    """Each shows what was found, until it is given a value."""
    found = {"source": reading.source_column, "target": reading.target_column} if reading else {}
    if reading:  # A choice that is refused leaves the lists as they were, so that it can be put right.
        memory()[f"columns-{key}"] = sorted(reading.titles)
    columns = memory().get(f"columns-{key}", [])
    with st.container(horizontal=True, vertical_alignment="bottom"):
        for side in ("source", "target"):
            st.selectbox(
                side.capitalize(),
                columns,
                index=None,
                placeholder=found.get(side, "A name or a number"),
                accept_new_options=True,
                key=kept(f"{side}-{key}"),
            )
        menu = popover("More", "reading-more", icon=":material/tune:")
    if menu:
        with menu:
            st.selectbox(
                "First row",
                _HEADERS,
                index=None,
                format_func=_HEADERS.__getitem__,
                placeholder="Find out",
                key=kept(f"header-{key}"),
            )
            st.selectbox(
                "Delimiter",
                ["tab", "comma", "semicolon"],
                index=None,
                placeholder="Find out",
                accept_new_options=True,
                key=kept(f"delimiter-{key}"),
            )
            st.text_input("Sheet", placeholder="The first with pairs", key=kept(f"sheet-{key}"))
            _limit_box(f"limit-{key}")


def _limit_box(key: str) -> None:
    number_box("Training pairs", key, "All", width=170, help="Keep a seeded sample, to try things sooner.")


def _limit(key: str) -> int | None:
    return whole_number("Training pairs", key, None, 1, limits.MAX_ROWS)


@st.cache_resource(
    max_entries=2, show_spinner="Reading and checking…", hash_funcs={UploadedFile: lambda file: file.file_id}
)
def _read(
    name: str | None, files: dict[str, list[UploadedFile]], options: ReadOptions, limit: int | None
) -> Chosen:
    notes: list[str] = []
    with TemporaryDirectory() as folder:
        paths = {role: [saved(file, Path(folder)) for file in chosen] for role, chosen in files.items()}
        loaded = load(
            [name] if name else paths["train"],
            dev=paths.get("dev", ()),
            test=paths.get("test", ()),
            options=options,
            limit=limit,
            report=notes.append,
        )
        dataset = loaded.dataset
        for path in paths.get("facts", ()):
            dataset = replace(dataset, facts=(facts := load_facts(path)))
            Geobase.from_text(facts)  # refuse a faulty file before the training, not after it
    return Chosen(
        dataset=dataset,
        reading=loaded.readings["train"],
        notes=notes,
        findings=loaded.findings(),
        summary=summarise(dataset),
        limit=limit,
    )


def saved(file: UploadedFile, folder: Path) -> str:
    """Under its own name, which messages quote, in a folder of its own, since two may share a name."""
    path = folder / file.file_id / (Path(file.name).name or "upload")
    path.parent.mkdir()
    path.write_bytes(file.getvalue())
    return str(path)
