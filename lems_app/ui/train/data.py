"""The Train page's first step: a named data set or uploaded files, read as the command line reads them."""

from dataclasses import dataclass, replace
from functools import cached_property

import streamlit as st

from bitext import Dataset
from bitext.checks import Finding, SplitSummary, summarise
from bitext.datasets import load, load_facts
from bitext.named import NAMED_SETS, NamedSet
from bitext.readers import Reading, ReadOptions, limits
from bitext.spelling import Spelling
from bitext.splits import evenly, sample
from lems_app.experiments.estimates import Size
from lems_app.store import dataset_stage
from lems_app.ui.inputs import Select, Switch, Text
from lems_app.ui.text import literal
from lems_app.ui.train.settings_form import number_box, whole_number
from lems_app.ui.train.uploads import (
    BY_FILE_ID,
    FORMATS,
    ReadingControls,
    Uploads,
    files_box,
    saved,
    showing_refusals,
)
from lems_core.config import MAX_FILTERS
from lems_core.geo import Geobase

_NAMED, OWN_FILES = "A data set", "Your own files"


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
    with showing_refusals():
        return _named_set() if origin == _NAMED else _own_files()
    return None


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


def _limit_box(key: str) -> Text:
    return number_box(
        "Training pairs", key, "All", width=170, help="Keep a seeded sample, to try things sooner."
    )


def _limit(box: Text) -> int | None:
    return whole_number(box, None, 1, limits.MAX_ROWS)


@st.cache_resource(max_entries=2, show_spinner="Reading and checking…", hash_funcs=BY_FILE_ID)
def _read(name: str | None, files: Uploads, options: ReadOptions, limit: int | None) -> Chosen:
    notes: list[str] = []
    with saved(files) as paths:
        train, dev, test = ([*map(str, paths[split])] for split in ("train", "dev", "test"))
        loaded = load(
            [name] if name else train, dev=dev, test=test, options=options, limit=limit, report=notes.append
        )
        dataset = loaded.dataset
        for path in paths["facts"]:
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
