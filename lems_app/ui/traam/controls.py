"""The run's scores, and the controls that all of the page's dendrograms share."""

from dataclasses import dataclass

import streamlit as st

from bitext.wording import counted
from lems_app.experiments.traam.outline import Clustering, Hierarchy
from lems_app.experiments.traam.run import TraamRun
from lems_app.store import Manifest, Store
from lems_app.ui.inputs import Pills, Slider, Steps, Switch, menu
from lems_app.ui.markup import div, field, large_figure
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
class ShownTree:
    """A run's dendrogram, as the sidebar has filtered, clustered and cut it."""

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
    st.html(div("lems-scores", field("Biconstituents", found, "biconstituent"), *fields))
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


class _Filters:
    """Which of a run's biconstituents go into the dendrogram."""

    def __init__(self, run: TraamRun) -> None:
        table, run_id = run.catalogue.table, run.manifest.id
        least = 2 if ((table["count"] > 1) & (table["size"] > 1)).sum() >= _ENOUGH else 1
        self.largest = max(2, int(table["size"].max()))
        self.sizes = Slider(
            "Size in words",
            1,
            self.largest,
            first=(least, self.largest),
            key=f"traam-sizes-{run_id}",
            help="Counted on the longer side.",
        )
        self.least = Steps("Seen at least this often", _COUNTS, first=least, key=f"traam-least-{run_id}")
        shapes = list(SHAPES.values())
        self.shapes = Pills("Shape", shapes, first=shapes, key=f"traam-shapes-{run_id}")


def show_all(run: TraamRun) -> None:
    filters = _Filters(run)
    filters.sizes.set((1, filters.largest))
    filters.least.set(1)
    filters.shapes.reset()


def choose_view(store: Store, manifest: Manifest) -> ShownTree | None:
    """The controls go in the sidebar. None when the filters leave nothing."""
    run = open_run(store, manifest)
    filters = _Filters(run)
    linkage = Switch(
        "Linkage", {name: name.capitalize() for name in LINKAGES}, key=f"traam-linkage-{manifest.id}"
    )
    distances = DISTANCES[:1] if linkage.value == "ward" else DISTANCES
    distance = Switch(
        "Distance", {name: name.capitalize() for name in distances}, key=f"traam-distance-{manifest.id}"
    )
    clustering = Clustering(
        sizes=filters.sizes.value,
        least_count=filters.least.value,
        shapes=tuple(sorted(filters.shapes.value)),
        linkage=linkage.value,
        distance=distance.value,
    )
    with st.sidebar:
        about = "Cuts the branch in view into this many groups."
        categories = Slider(
            "Soft categories", 1, 10, first=6, key=f"traam-categories-{manifest.id}", help=about
        ).show()
        menu(
            "Filter",
            [filters.sizes, filters.least, filters.shapes],
            key="traam-filter",
            icon=":material/filter_list:",
            width="stretch",
        )
        menu(
            "Clustering",
            [linkage, distance],
            key="traam-clustering",
            note=f"Ward's linkage is Euclidean only. Past {EXACT_UP_TO:,} biconstituents, the clustering is "
            "approximate: they are first put into that many small groups.",
            icon=":material/account_tree:",
            width="stretch",
        )
        _say_what_is_shown(run, clustering)
    name = f"{manifest.id} {clustering}"
    hierarchy = _clustered(name, run, clustering)
    return None if hierarchy is None else ShownTree(run, hierarchy, categories, name)


def _say_what_is_shown(run: TraamRun, clustering: Clustering) -> None:
    count, total = len(clustering.items(run.catalogue)), run.manifest.details["biconstituents"]
    if count < total:
        shortest, least = clustering.sizes[0], clustering.least_count
        limits = []
        if shortest > 1:
            limits.append(f"of {shortest} words or more")
        if least > 1:
            limits.append(f"seen at least {least} times")
        which = f": those {', '.join(limits)}" if limits else ""
        st.caption(f"Showing {count:,} of {total:,} biconstituents{which}.")
    if count < len(run.catalogue):
        st.button("Show all", type="tertiary", on_click=show_all, args=[run])
