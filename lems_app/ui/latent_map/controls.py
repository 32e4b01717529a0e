"""The latent map's controls."""

from dataclasses import dataclass

import streamlit as st

from lems_analysis import query
from lems_app.figures.maps.colourings import colourings_of
from lems_app.ui.glossary import HELP
from lems_app.ui.memory import entered, kept, memory, popover
from lems_app.ui.open_run import Opened

SIMILAR = 100  # sentences that a search by similarity finds
_SPACES = {"After T": ("after",), "Before and after": ("before", "after")}


@dataclass(frozen=True, kw_only=True)
class View:
    method: str
    dimensions: int
    spaces: tuple[str, ...]
    labelled: bool
    density: bool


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


def search_for(opened: Opened, text: str, afresh: bool = True) -> None:
    """In place of any other search; and if `afresh`, of the lasso and the zoom. Call before the widgets."""
    splits, clusters, wrong = _only_keys(opened)
    st.session_state.update({"search": text, "search-by": "Text", splits: [], clusters: [], wrong: False})
    memory()["map-starts"] = memory().get("map-starts", 0) + afresh


def follow_link(opened: Opened) -> None:
    """A link's `search` is a query, such as `row=3,8-12`. A longer one is put in the box."""
    if opened.linked or "search" in st.query_params:
        search_for(opened, st.query_params.pop("search", entered("search", "")))


def choose_colour_and_search(opened: Opened) -> tuple[str, Search]:
    atlas, colourings, keys = opened.atlas, colourings_of(opened.slices), _only_keys(opened)
    with st.container(horizontal=True, vertical_alignment="bottom", key="map-controls"):
        colouring = st.selectbox(
            "Colour by",
            colourings,
            format_func=colourings.__getitem__,
            key=kept("colour"),
            width=190,
            help=HELP["colouring"],
        )
        similarity = f"\n**Similarity** finds the {SIMILAR} sentences that the model puts nearest to yours."
        text = st.text_input(
            "Search",
            key=kept("search"),
            placeholder='"a phrase", column=value, length>12',
            icon=":material/search:",
            help=query.HELP + similarity * bool(opened.run),
        )
        mode = _switch("Search by", ["Text", "Similarity"], "search-by") if opened.run else "Text"
        splits, clusters, wrong_only = map(entered, keys)
        kind = "primary" if splits or clusters or wrong_only else "secondary"
        offered = atlas.labels or atlas.scored.any()
        if offered and (menu := popover("Only", "only", icon=":material/filter_alt:", type=kind)):
            if len(names := atlas.sentences["split"].unique().tolist()) > 1:
                menu.pills("Splits", names, selection_mode="multi", key=keys[0], help=HELP["split"])
            if atlas.labels:
                menu.pills("Clusters", range(len(atlas.labels)), selection_mode="multi", key=keys[1])
            if atlas.scored.any():
                menu.toggle("Wrong outputs", key=keys[2], help=HELP["correct"])
    return colouring, Search(
        query=text.strip(),
        by_similarity=mode == "Similarity",
        splits=tuple(splits or ()),
        clusters=tuple(clusters or ()),
        wrong_only=bool(wrong_only),
    )


def choose_view(opened: Opened, umap_is_ready: bool) -> View:
    def switch(name: str, options: list[str]) -> str:
        return _switch(name, options, f"view-{name}-{len(options)}")

    method = switch("projection", ["UMAP", "PCA"] if umap_is_ready else ["PCA"])
    dimensions = switch("dimensions", ["2-D", "3-D"])
    transformed = bool(opened.run and opened.run.config.has_transform)
    spaces = switch("space", list(_SPACES)) if transformed else "After T"
    st.caption("", width="content", help=HELP["projection"] + f"\n\n{HELP['transform']}" * transformed)
    st.space("stretch")
    for key in ("labels", "density"):
        st.session_state.setdefault(kept(key), True)
    return View(
        method=method.lower(),
        dimensions=int(dimensions[0]),
        spaces=_SPACES[spaces],
        labelled=st.toggle("Labels", key="labels", help=HELP["region"]),
        density=st.toggle("Density", key="density", disabled=dimensions == "3-D"),
    )


def _switch(name: str, options: list[str], key: str) -> str:
    st.session_state.setdefault(kept(key), options[0])
    return (
        st.segmented_control(name, options, required=True, key=key, label_visibility="collapsed")
        or options[0]
    )


def _only_keys(opened: Opened) -> list[str]:
    return [f"only-{part}-{opened.manifest.id}" for part in ("splits", "clusters", "wrong")]
