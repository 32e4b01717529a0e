"""The latent map's controls."""

from dataclasses import dataclass
from typing import Any

import streamlit as st

from lems_analysis import query
from lems_analysis.view import SystemView
from lems_app.figures.maps.colourings import colourings_of
from lems_app.ui.glossary import HELP
from lems_app.ui.inputs import Control, Pills, Select, Switch, Text, Toggle, menu
from lems_app.ui.memory import memory

SIMILAR = 100  # sentences that a search by similarity finds
_SPACES = {"After T": ("after",), "Before and after": ("before", "after")}
_SEARCH_BY = Switch("Search by", ["Text", "Similarity"], key="search-by", label_visibility="collapsed")


@dataclass(frozen=True, kw_only=True)
class MapOptions:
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

    @property
    def as_query(self) -> str:
        """One query that finds the same sentences, or nothing if the search needs more than that."""
        if self.splits or self.wrong_only or (self.query and self.by_similarity):
            return ""
        if not self.clusters:
            return self.query
        if len(query.parse(self.query)) > 1:
            return ""
        return " or ".join(f"{self.query} filter={number}".strip() for number in self.clusters)

    def __str__(self) -> str:
        parts = [
            f"likeness to “{self.query}”" if self.query and self.by_similarity else self.query,
            " or ".join(self.splits),
            " or ".join(f"cluster {number}" for number in self.clusters),
            "wrong output" if self.wrong_only else "",
        ]
        return ", ".join(filter(None, parts))


def search_for(view: SystemView, text: str, afresh: bool = True) -> None:
    """In place of any other search; and if `afresh`, of the lasso and the zoom. Call before the widgets."""
    memory()["search"] = text
    for control in (_SEARCH_BY, *_only(view)):
        control.reset()
    if afresh:
        memory()["map-starts"] = memory().get("map-starts", 0) + 1


def follow_link(view: SystemView, linked: bool) -> None:
    """A link's `search` is a query, such as `row=3,8-12`. A longer one is put in the box."""
    if linked or "search" in st.query_params:
        search_for(view, st.query_params.pop("search", memory().get("search", "")))


def choose_colour_and_search(view: SystemView) -> tuple[str, Search]:
    splits, clusters, wrong = _only(view)
    offered: list[Control[Any]] = [pills for pills in (splits, clusters) if len(pills.choices) > 1]
    if view.scored.any():
        offered.append(wrong)
    about = query.HELP
    if view.run:
        about += f"\n**Similarity** finds the {SIMILAR} sentences that the model puts nearest to yours."
    with st.container(horizontal=True, vertical_alignment="bottom", key="map-controls"):
        colouring = Select(
            "Colour by", colourings_of(view), key="colour", width=190, help=HELP["colouring"]
        ).show()
        text = Text(
            "Search",
            key="search",
            placeholder='"a phrase", column=value, length>12',
            icon=":material/search:",
            help=about,
        ).show()
        by_similarity = view.run is not None and _SEARCH_BY.show() == "Similarity"
        if offered:
            menu("Only", offered, key="only", icon=":material/filter_alt:")
    return colouring, Search(
        query=text.strip(),
        by_similarity=by_similarity,
        splits=tuple(splits.value),
        clusters=tuple(clusters.value),
        wrong_only=wrong.value,
    )


def choose_options(view: SystemView, umap_is_ready: bool) -> MapOptions:
    def switch(name: str, options: list[str]) -> str:
        return Switch(name, options, key=f"view-{name}", label_visibility="collapsed").show()

    method = switch("projection", ["UMAP", "PCA"] if umap_is_ready else ["PCA"])
    dimensions = switch("dimensions", ["2-D", "3-D"])
    transformed = bool(view.run and view.run.config.has_transform)
    spaces = switch("space", list(_SPACES)) if transformed else "After T"
    about = [HELP["projection"], HELP["transform"]] if transformed else [HELP["projection"]]
    st.caption("", width="content", help="\n\n".join(about))
    st.space("stretch")
    return MapOptions(
        method=method.lower(),
        dimensions=int(dimensions[0]),
        spaces=_SPACES[spaces],
        labelled=Toggle("Labels", first=True, key="labels", help=HELP["region"]).show(),
        density=Toggle("Density", first=True, key="density", disabled=dimensions == "3-D").show(),
    )


def _only(view: SystemView) -> tuple[Pills, Pills, Toggle]:
    run = view.evaluation.id
    return (
        Pills(
            "Splits", view.sentences["split"].unique().tolist(), key=f"only-splits-{run}", help=HELP["split"]
        ),
        Pills("Clusters", range(view.evaluation.filters), key=f"only-clusters-{run}"),
        Toggle("Wrong outputs", key=f"only-wrong-{run}", help=HELP["correct"]),
    )
