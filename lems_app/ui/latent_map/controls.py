"""The latent map's controls, and the sentences that they choose."""

from dataclasses import dataclass

import numpy as np
import streamlit as st

from lems_analysis.atlas import Atlas
from lems_app.figures.maps.colourings import colourings_of
from lems_app.ui.glossary import HELP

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

    def chosen(self, atlas: Atlas) -> np.ndarray | None:
        frame, masks = atlas.sentences, []
        if self.query and self.by_similarity:
            nearest = atlas.neighbourhood.nearest(atlas.evaluation.model.transform([self.query])[0], SIMILAR)
            masks.append(np.isin(frame.index, [row for row, _ in nearest]))
        elif self.query:
            masks.append(atlas.matching(self.query))
        for column, wanted in [("split", self.splits), ("filter", self.clusters)]:
            if wanted:
                masks.append(frame[column].isin(wanted).to_numpy())
        if self.wrong_only:
            masks.append(~frame["correct"].to_numpy(bool, na_value=True))
        return np.logical_and.reduce(masks) if masks else None


def choose_colour_and_search(atlas: Atlas) -> tuple[str, Search]:
    run_id, colourings = atlas.evaluation.manifest.id, colourings_of(atlas)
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
        mode = st.segmented_control(
            "Search by", modes, default="Text", required=True, key="search-by", label_visibility="collapsed"
        )
        keys = [f"only-{part}-{run_id}" for part in ("splits", "clusters", "wrong")]
        narrowed = any(map(st.session_state.get, keys))
        with st.popover(
            "Only", icon=":material/filter_alt:", type="primary" if narrowed else "secondary", key="only"
        ):
            splits = st.pills(
                "Splits",
                ["train", *atlas.evaluation.scores],
                selection_mode="multi",
                key=keys[0],
                help=HELP["split"],
            )
            clusters = st.pills(
                "Clusters",
                range(len(atlas.labels)),
                selection_mode="multi",
                key=keys[1],
                help=HELP["cluster"],
            )
            wrong_only = st.toggle("Wrong outputs", key=keys[2], help=HELP["correct"])
    return colouring, Search(
        query=query.strip(),
        by_similarity=mode == "Similarity",
        splits=tuple(splits),
        clusters=tuple(clusters),
        wrong_only=wrong_only,
    )


def choose_view(atlas: Atlas, umap_is_ready: bool) -> View:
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
    spaces = switch("space", list(_SPACES)) if atlas.evaluation.config.has_transform else "After T"
    st.caption("", width="content", help=f"{HELP['projection']}\n\n{HELP['transform']}")
    return View(method=method.lower(), dimensions=int(dimensions[0]), spaces=_SPACES[spaces])
