"""The run's scores, and the controls that all of the page's dendrograms share."""

from dataclasses import dataclass

import streamlit as st

from bitext.wording import counted
from lems_app.experiments.traam.outline import Choice, Hierarchy
from lems_app.experiments.traam.run import TraamRun
from lems_app.store import Manifest, Store
from lems_app.ui.markup import field, large_figure
from traam_core.catalogue import SHAPES
from traam_core.hierarchy import DISTANCES, EXACT_UP_TO, LINKAGES

_SCORES = {
    "bitoken_recovery": "Bitoken recovery",
    "order_accuracy": "Order accuracy",
    "phrase_decoding": "Phrase decoding",
    "category_ari": "Category ARI",
}


@dataclass(frozen=True)
class Scene:
    run: TraamRun
    hierarchy: Hierarchy
    categories: int
    key: str  # changes whenever the dendrogram does


@st.cache_resource(max_entries=3, show_spinner=False)
def _opened(home: str, network: str, _store: Store, _manifest: Manifest) -> TraamRun:
    return TraamRun(_store, _manifest)


@st.cache_resource(max_entries=8, show_spinner="Clustering the biconstituents…")
def _clustered(key: str, _run: TraamRun, _choice: Choice) -> Hierarchy | None:
    return Hierarchy.of(_run.catalogue, _choice)


def show_scores(manifest: Manifest) -> None:
    details = manifest.details
    scores, scored = details["metrics"], details["scored_on"]

    fields = [
        field(name, large_figure(f"{scores[key]:.1f}", f"untrained {scores[f'{key}_untrained']:.1f}"), key)
        for key, name in _SCORES.items()
        if key in scores
    ]
    found = large_figure(f"{details['biconstituents']:,}", f"from {counted(details['pairs'], 'pair')}")
    st.html(
        f'<div class="lems-scores">{field("Biconstituents", found, "biconstituent")}{"".join(fields)}</div>'
    )
    kind = "held-out pair" if scored["split"] == "test" else "training pair"
    notes = [f"Scores are on {counted(scored['pairs'], kind)}, and judge the vectors, not the alignment."]
    if details["too_long"]:
        limit = details["biparser"]["max_words"]
        notes.append(f"Left out: {counted(details['too_long'], 'pair')} with over {limit} words on a side.")
    if details["dataset"] == "blocks-world":
        notes.append("The Telugu of blocks-world is model-written and has not been checked by a speaker.")
    st.caption(" ".join(notes))


def choose_scene(store: Store, manifest: Manifest) -> Scene | None:
    """The controls go in the sidebar. None when the filters leave nothing."""
    run = _opened(str(store.root), manifest.stages["network"], store, manifest)
    table = run.catalogue.table
    with st.sidebar:
        categories = st.slider(
            "Soft categories", 1, 10, 6, help="Cuts the branch in view into this many groups."
        )
        with st.popover("Filter", icon=":material/filter_list:", width="stretch"):
            largest = max(2, int(table["size"].max()))
            sizes = st.slider("Size in words", 1, largest, (1, largest), help="Counted on the longer side.")
            least = st.number_input("Seen at least this often", 1, int(table["count"].max()), 1)
            shapes = st.pills("Shape", SHAPES.values(), selection_mode="multi", default=list(SHAPES.values()))
        with st.popover("Clustering", icon=":material/account_tree:", width="stretch"):
            linkage = st.radio("Linkage", LINKAGES, format_func=str.capitalize, horizontal=True)
            distances = DISTANCES[:1] if linkage == "ward" else DISTANCES
            distance = st.radio("Distance", distances, format_func=str.capitalize, horizontal=True)
            st.caption(
                f"Ward's linkage is Euclidean only. Past {EXACT_UP_TO:,} biconstituents, the clustering is "
                "approximate: they are first put into that many small groups."
            )
        choice = Choice(
            sizes=sizes, least_count=least, shapes=tuple(sorted(shapes)), linkage=linkage, distance=distance
        )
        count, total = len(choice.items(run.catalogue)), manifest.details["biconstituents"]
        if count < total:
            st.caption(f"Showing {count:,} of {total:,} biconstituents.")
    key = f"{manifest.id} {choice}"
    hierarchy = _clustered(key, run, choice)
    return None if hierarchy is None else Scene(run, hierarchy, categories, key)
