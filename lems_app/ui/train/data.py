"""The Train page's first step: a named data set or uploaded files, read as the command line reads them."""

import re
from dataclasses import dataclass, replace
from functools import cached_property, partial
from pathlib import Path
from tempfile import TemporaryDirectory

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
from lems_app.ui.inputs import Files, Select, Switch, Text, menu
from lems_app.ui.memory import memory
from lems_app.ui.text import literal
from lems_app.ui.train.settings_form import number_box, whole_number
from lems_core.config import MAX_FILTERS
from lems_core.geo import Geobase

_NAMED, OWN_FILES = "A data set", "Your own files"
FORMATS = "TSV, CSV, JSON, Parquet, xlsx, TMX, XLIFF, PO, SGML or plain text, in UTF-8; also zipped."
files_box = partial(Files, max_upload_size=limits.MAX_BYTES // 2**20)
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
    origin = Switch(
        "Data", [_NAMED, OWN_FILES], key="origin", in_address=True, label_visibility="collapsed"
    ).show()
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
    limit = _limit_box("limit")
    with st.container(horizontal=True):
        named = NAMED_SETS[Select("Data set", list(NAMED_SETS), key="data-set").show()]
        limit.show()
    return _read(named.name, {}, ReadOptions(), _limit(limit)) if at_hand(named) else None


def _own_files() -> Chosen | None:
    pairs = files_box("One table of pairs, or two line-aligned files", key="train-files").show()
    st.caption(FORMATS)
    further = {
        "dev": files_box("Dev", key="dev-files"),
        "test": files_box("Test", key="test-files"),
        "facts": files_box(
            "Facts",
            key="facts-file",
            several=False,
            help="A fact file like GeoQuery's. Outputs are then executed, and scored by their answers.",
        ),
    }
    given = any(box.value for box in further.values())
    with st.expander("Dev, test and facts", expanded=given, key="further-files"):
        st.caption("A split that you do not give is held out from the pairs above.")
        files = {"train": pairs} | {role: box.show() for role, box in further.items()}
    if not pairs:
        return None
    controls = ReadingControls(pairs)
    limit = _limit_box(f"limit-{controls.key}")
    chosen = None
    try:
        chosen = _read(None, files, controls.options, _limit(limit))
    finally:
        controls.show(chosen.reading if chosen else None, limit)
    return chosen


class ReadingControls:
    """How to read some files of pairs. Each control shows what was found, until it is given a value."""

    def __init__(self, files: list[UploadedFile]) -> None:
        # Choices about one file mean nothing for the next.
        self.key = "-".join(file.file_id for file in files)
        self._header = Select(
            "First row", _HEADERS, first=None, placeholder="Find out", key=f"header-{self.key}"
        )
        self._delimiter = Select(
            "Delimiter",
            ["tab", "comma", "semicolon"],
            first=None,
            placeholder="Find out",
            accept_new_options=True,
            key=f"delimiter-{self.key}",
        )
        self._sheet = Text("Sheet", placeholder="The first with pairs", key=f"sheet-{self.key}")

    @property
    def options(self) -> ReadOptions:
        return ReadOptions(
            source=self._column("source").value,
            target=self._column("target").value,
            header=self._header.value,
            delimiter=self._delimiter.value,
            sheet=self._sheet.value or None,
        )

    def show(self, reading: Reading | None, *further: Text) -> None:
        if reading:  # A choice that is refused leaves the lists as they were, so that it can be put right.
            memory()[f"columns-{self.key}"] = sorted(reading.titles)
        with st.container(horizontal=True, vertical_alignment="bottom"):
            self._column("source", reading.source_column if reading else None).show()
            self._column("target", reading.target_column if reading else None).show()
            more = [self._header, self._delimiter, self._sheet, *further]
            menu("More", more, key="reading-more", icon=":material/tune:")

    def _column(self, side: str, found: str | None = None) -> Select:
        return Select(
            side.capitalize(),
            memory().get(f"columns-{self.key}", []),
            first=None,
            placeholder=found or "A name or a number",
            accept_new_options=True,
            key=f"{side}-{self.key}",
        )


def _limit_box(key: str) -> Text:
    return number_box(
        "Training pairs", key, "All", width=170, help="Keep a seeded sample, to try things sooner."
    )


def _limit(box: Text) -> int | None:
    return whole_number(box, None, 1, limits.MAX_ROWS)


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
