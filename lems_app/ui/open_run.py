"""The chosen run, opened once for all sessions, and what the pages say of it as a whole."""

from dataclasses import dataclass

import streamlit as st
from markupsafe import Markup

from lems_analysis.analysis import Analysis
from lems_analysis.atlas import Atlas
from lems_analysis.scores import METRIC_NAMES
from lems_analysis.slices import Slices
from lems_analysis.vectors import COLLAPSED_RANK
from lems_app.experiments.inspection import analysis_of, open_evaluation
from lems_app.experiments.runs import Run
from lems_app.store import Manifest, Store
from lems_app.ui.glossary import HELP
from lems_app.ui.inputs import Select, Toggle
from lems_app.ui.markup import bold, div
from lems_app.ui.shell import choose, link_to
from lems_app.ui.text import literal

_LOPSIDED = 0.97  # of the sentences in one cluster


@dataclass(frozen=True)
class Opened:
    """One system of a stored evaluation, by one measure."""

    store: Store
    manifest: Manifest
    slices: Slices
    linked: bool  # whether a link has just named the system

    @property
    def atlas(self) -> Atlas:
        return self.slices.atlas

    @property
    def run(self) -> Run | None:
        """The trained run that made the outputs, whose model is live."""
        return self.atlas.evaluation.run

    @property
    def id(self) -> str:
        return f"{self.manifest.id} {self.atlas.system} {self.slices.key}"


def chosen_atlas(store: Store) -> tuple[Manifest, Atlas]:
    """A trained run's. Stops the page, saying what to do, if there is none."""
    manifest = _required(choose(store))
    return manifest, open_analysis(store, manifest).atlas()


def chosen_system(store: Store) -> Opened:
    """Of any evaluation. Where it has several systems, the sidebar offers them, and a link may name one."""
    manifest = _required(choose(store, outputs="too"))
    analysis, slot = open_analysis(store, manifest), st.empty()
    systems = Select("System", analysis.ranked(), key=f"system-{manifest.id}")
    if (linked := st.query_params.pop("system", None)) in systems.choices:
        systems.set(linked)
    system = systems.value
    with st.sidebar:
        if len(systems.choices) > 1:
            systems.show()
            if linked and linked != system:
                slot.warning(literal(f"There is no system “{linked[:80]}” here, so this is {system}."))
        measure = choose_measure(manifest, analysis, system)
    return Opened(
        store, manifest, _slices(analysis, manifest.id, manifest.name, system, measure), bool(linked)
    )


def choose_measure(manifest: Manifest, analysis: Analysis, system: str) -> str:
    """A measure's key. The Errors page and the map share the choice."""
    about = (
        "Each sentence's score, by which slices are found. It may be a column, such as COMET. With the "
        "first in the list, a selection on the map gets the run's main metric, such as BLEU."
    )
    measure = Select("Measure", analysis.measures(system), key=f"measure-{manifest.id}", help=about).show()
    if (
        analysis.measure(system, None, measure).column
        and Toggle("Lower is better", key=f"lower-{measure}").show()
    ):
        return f"-{measure}"
    return measure


def _required(manifest: Manifest | None) -> Manifest:
    if manifest is None:
        st.info("There is no trained run yet. Train one on your own data, or on a named data set.")
        link_to("Train", "Train a model")
        st.stop()
    return manifest


def open_analysis(store: Store, manifest: Manifest) -> Analysis:
    return _analysis(store, manifest, manifest.id, manifest.name)  # a run's system has the run's name


@st.cache_resource(max_entries=2, show_spinner="Opening the run")
def _analysis(_store: Store, _manifest: Manifest, run_id: str, name: str) -> Analysis:
    return analysis_of(open_evaluation(_store, _manifest))


@st.cache_resource(max_entries=4, show_spinner=False)
def _slices(_analysis: Analysis, run_id: str, name: str, system: str, measure: str) -> Slices:
    return Slices(_analysis.atlas(system), _analysis, measure)


def model_is_here(run: Run) -> bool:
    """If its model would first have to be downloaded, says so and offers that."""
    if not (download := run.download):
        return True
    st.info(literal(f"To write outputs, this run needs {download}."), icon=":material/cloud_download:")
    if st.button("Download it", key="get-model", type="primary"):
        with st.spinner("Downloading the model", show_time=True):
            _ = run.model
        st.rerun()
    return False


def show_summary(atlas: Atlas) -> None:
    evaluation, metric = atlas.evaluation, atlas.evaluation.metric
    name, facts = METRIC_NAMES[metric].split(" accuracy")[0], {"Sentences": (f"{len(atlas):,}", "split")}
    if evaluation.clusters:
        facts["Filters"] = str(evaluation.clusters), "filter"
    facts |= {f"{name}, {split}": (f"{value:.1f}", metric) for split, value in atlas.split_scores.items()}
    if run := evaluation.run:
        if run.latent["silhouette"] is not None:
            facts["Silhouette"] = f"{run.latent['silhouette']:.2f}", "silhouette"
        facts["Effective rank"] = f"{run.latent['effective_rank']:.1f}", "effective_rank"
    row = Markup('<div title="{}"><span>{}</span>{}</div>').format
    st.sidebar.html(
        div("lems-facts", *(row(HELP[term], name, bold(value)) for name, (value, term) in facts.items()))
    )


def warn_of_collapse(atlas: Atlas) -> None:
    slot, run = st.empty(), atlas.evaluation.run
    if not run or not run.config.trains:
        return
    latent, config = run.latent, run.config
    sizes = latent["cluster_sizes"]
    if latent["effective_rank"] < COLLAPSED_RANK:
        if "bag_of_words" in config.foreign_settings:
            remedy = "Train on more varied sentences, or try another model."
        elif config.bag_of_words:
            remedy = "Train for longer, or raise the setting `bag_of_words`."
        else:
            remedy = "Train with the `default` preset, whose bag-of-words loss keeps the space open."
        slot.warning(
            f"**This latent space has collapsed.** Its effective rank is {latent['effective_rank']:.1f}, "
            "so the sentences lie along a line or a plane, and its clusters and silhouette say little. "
            f"{remedy}",
            icon=":material/compress:",
        )
    elif len(sizes) > 1 and max(sizes) > _LOPSIDED * sum(sizes):
        slot.warning(
            f"**One cluster holds {max(sizes) / sum(sizes):.0%} of the sentences**, so the other filters do "
            "little. Train with fewer filters, or with another seed.",
            icon=":material/compress:",
        )
