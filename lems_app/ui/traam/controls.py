"""The run's scores, and the controls that all of the page's dendrograms share."""

from dataclasses import dataclass
from functools import partial
from typing import Any

import streamlit as st

from bitext.wording import counted
from lems_app.experiments.traam.outline import Clustering, Hierarchy
from lems_app.experiments.traam.run import TraamRun
from lems_app.store import Manifest, Store
from lems_app.ui.markup import field, large_figure
from lems_app.ui.memory import kept, popover
from traam_core.catalogue import SHAPES
from traam_core.hierarchy import DISTANCES, EXACT_UP_TO, LINKAGES

_SCORES = {
    "bitoken_recovery": "Bitoken recovery",
    "order_accuracy": "Order accuracy",
    "phrase_decoding": "Phrase decoding",
    "category_ari": "Category ARI",
}
_COUNTS = (1, 2, 3, 5, 10, 20, 50, 100)
_ENOUGH = 30  # recurring phrases, for the page to open on them alone


@dataclass(frozen=True)
class View:
    run: TraamRun
    hierarchy: Hierarchy
    categories: int
    key: str  # changes whenever the dendrogram does


@st.cache_resource(max_entries=3, show_spinner=False)
def _opened(home: str, network: str, _store: Store, _manifest: Manifest) -> TraamRun:
    return TraamRun(_store, _manifest)


@st.cache_resource(max_entries=8, show_spinner="Clustering the biconstituents…")
def _clustered(key: str, _run: TraamRun, _clustering: Clustering) -> Hierarchy | None:
    return Hierarchy.of(_run.catalogue, _clustering)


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


def open_run(store: Store, manifest: Manifest) -> TraamRun:
    return _opened(str(store.root), manifest.stages["network"], store, manifest)


def own_key(manifest: Manifest, name: str, first: object) -> str:
    """A widget's key. Its value is kept, and belongs to one run."""
    return kept(f"traam-{name}-{manifest.id}", first)


def show_all(run: TraamRun) -> None:
    for name, value in _unfiltered(run).items():
        st.session_state[own_key(run.manifest, name, value)] = value


def choose_view(store: Store, manifest: Manifest) -> View | None:
    """The controls go in the sidebar. None when the filters leave nothing."""
    run = open_run(store, manifest)
    table, first = run.catalogue.table, _unfiltered(run)
    largest = first["sizes"][1]
    if ((table["count"] > 1) & (table["size"] > 1)).sum() >= _ENOUGH:
        first |= {"sizes": (2, largest), "least": 2}
    first |= {"categories": 6, "linkage": LINKAGES[0], "distance": DISTANCES[0]}
    key = {name: own_key(manifest, name, value) for name, value in first.items()}
    chosen = {name: st.session_state[key[name]] for name in key}
    ward = chosen["linkage"] == "ward"
    clustering = Clustering(
        sizes=tuple(chosen["sizes"]),
        least_count=chosen["least"],
        shapes=tuple(sorted(chosen["shapes"])),
        linkage=chosen["linkage"],
        distance=DISTANCES[0] if ward else chosen["distance"],
    )
    with st.sidebar:
        about = "Cuts the branch in view into this many groups."
        st.slider("Soft categories", 1, 10, key=key["categories"], help=about)
        if menu := popover("Filter", "traam-filter", icon=":material/filter_list:", width="stretch"):
            menu.slider("Size in words", 1, largest, key=key["sizes"], help="Counted on the longer side.")
            menu.select_slider("Seen at least this often", _COUNTS, key=key["least"])
            menu.pills("Shape", SHAPES.values(), selection_mode="multi", key=key["shapes"])
        if menu := popover("Clustering", "traam-clustering", icon=":material/account_tree:", width="stretch"):
            radio = partial(menu.radio, format_func=str.capitalize, horizontal=True)
            radio("Linkage", LINKAGES, key=key["linkage"])
            if not ward:
                radio("Distance", DISTANCES, key=key["distance"])
            menu.caption(
                f"Ward's linkage is Euclidean only. Past {EXACT_UP_TO:,} biconstituents, the clustering is "
                "approximate: they are first put into that many small groups."
            )
        _say_what_is_shown(run, clustering)
    name = f"{manifest.id} {clustering}"
    hierarchy = _clustered(name, run, clustering)
    return None if hierarchy is None else View(run, hierarchy, chosen["categories"], name)


def _unfiltered(run: TraamRun) -> dict[str, Any]:
    return {
        "sizes": (1, max(2, int(run.catalogue.table["size"].max()))),
        "least": 1,
        "shapes": [*SHAPES.values()],
    }


def _say_what_is_shown(run: TraamRun, clustering: Clustering) -> None:
    count, total = len(clustering.items(run.catalogue)), run.manifest.details["biconstituents"]
    if count < total:
        shortest, least = clustering.sizes[0], clustering.least_count
        limits = [f" of {shortest} words or more"] * (shortest > 1) + [f" seen at least {least} times"] * (
            least > 1
        )
        st.caption(
            f"Showing {count:,} of {total:,} biconstituents{': those' * bool(limits)}{','.join(limits)}."
        )
    if count < len(run.catalogue):
        st.button("Show all", type="tertiary", on_click=show_all, args=[run])
