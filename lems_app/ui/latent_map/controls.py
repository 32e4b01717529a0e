"""The latent map's controls, and the sentences that they choose."""

from dataclasses import dataclass

import numpy as np
import streamlit as st

from lems_app.figures.maps.colourings import colourings_of
from lems_app.ui.glossary import HELP
from lems_app.ui.open_run import Opened

SIMILAR = 100  # sentences that a search by similarity finds
_SPACES = {"After T": ("after",), "Before and after": ("before", "after")}


@dataclass(frozen=True, kw_only=True)
class View:
    method: str
    dimensions: int
    spaces: tuple[str, ...]


@dataclass(frozen=True, kw_only=True)
class Search:
    """An empty part leaves every sentence in."""

    query: str
    by_similarity: bool
    splits: tuple[str, ...]
    clusters: tuple[int, ...]
    wrong_only: bool

    def __str__(self) -> str:
        parts = [
            f"likeness to “{self.query}”" if self.query and self.by_similarity else self.query,
            " or ".join(self.splits),
            " or ".join(f"cluster {number}" for number in self.clusters),
            "wrong output" * self.wrong_only,
        ]
        return ", ".join(filter(None, parts))

    def chosen(self, opened: Opened) -> np.ndarray | None:
        atlas, frame, masks = opened.atlas, opened.atlas.sentences, []
        if self.query and self.by_similarity and opened.run:
            nearest = atlas.neighbourhood.nearest(opened.run.model.transform([self.query])[0], SIMILAR)
            masks.append(np.isin(frame.index, [row for row, _ in nearest]))
        elif self.query:
            masks.append(atlas.matching(self.query))
        for column, wanted in [("split", self.splits), ("filter", self.clusters)]:
            if wanted:
                masks.append(frame[column].isin(wanted).to_numpy())
        if self.wrong_only:
            masks.append(~frame["correct"].to_numpy(bool, na_value=True))
        return np.logical_and.reduce(masks) if masks else None


def choose_colour_and_search(opened: Opened) -> tuple[str, Search]:
    """A link's `search` is a query, such as `length>12` or `row=3,8-12`, and replaces any other choice."""
    atlas, colourings = opened.atlas, colourings_of(opened.atlas)
    keys = [f"only-{part}-{opened.manifest.id}" for part in ("splits", "clusters", "wrong")]
    if (linked := st.query_params.pop("search", None)) is not None:
        st.session_state.update(
            {"search": linked, "search-by": "Text", keys[0]: [], keys[1]: [], keys[2]: False}
        )
    with st.container(horizontal=True, vertical_alignment="bottom"):
        colouring = st.selectbox(
            "Colour by",
            colourings,
            format_func=colourings.__getitem__,
            key="colour",
            persist_state="session",
            width=210,
            help=HELP["colouring"],
        )
        query = st.text_input(
            "Search",
            key="search",
            placeholder='Any text, a whole "word", length>12, column=value',
            icon=":material/search:",
            help=f"Text looks in sources, references and outputs. Similarity finds the {SIMILAR} sentences "
            "that the model puts nearest to yours.",
        )
        modes = ["Text", "Similarity"]
        st.session_state.setdefault("search-by", "Text")
        mode = opened.run and st.segmented_control(
            "Search by", modes, required=True, key="search-by", label_visibility="collapsed"
        )
        narrowed = any(map(st.session_state.get, keys))
        with st.popover(
            "Only", icon=":material/filter_alt:", type="primary" if narrowed else "secondary", key="only"
        ):
            splits = st.pills(
                "Splits",
                atlas.sentences["split"].unique().tolist(),
                selection_mode="multi",
                key=keys[0],
                help=HELP["split"],
            )
            clusters, wrong_only = [], False
            if atlas.labels:
                numbers = range(len(atlas.labels))
                clusters = st.pills("Clusters", numbers, selection_mode="multi", key=keys[1])
            if atlas.scored.any():
                wrong_only = st.toggle("Wrong outputs", key=keys[2], help=HELP["correct"])
    return colouring, Search(
        query=query.strip(),
        by_similarity=mode == "Similarity",
        splits=tuple(splits),
        clusters=tuple(clusters),
        wrong_only=wrong_only,
    )


def choose_view(opened: Opened, umap_is_ready: bool) -> View:
    def switch(name: str, options: list[str]) -> str:
        return st.segmented_control(
            name,
            options,
            default=options[0],
            required=True,
            key=f"view-{name}-{len(options)}",
            persist_state="session",
            label_visibility="collapsed",
        )

    method = switch("projection", ["UMAP", "PCA"] if umap_is_ready else ["PCA"])
    dimensions = switch("dimensions", ["2-D", "3-D"])
    spaces = switch("space", list(_SPACES)) if opened.run and opened.run.config.has_transform else "After T"
    st.caption("", width="content", help=f"{HELP['projection']}\n\n{HELP['transform']}")
    return View(method=method.lower(), dimensions=int(dimensions[0]), spaces=_SPACES[spaces])
