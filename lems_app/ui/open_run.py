"""The chosen run, opened once for all sessions, and what the pages say of it as a whole."""

from dataclasses import dataclass
from typing import Any

import streamlit as st

from lems_analysis.analysis import Analysis
from lems_analysis.atlas import Atlas
from lems_analysis.scores import METRIC_NAMES, score
from lems_analysis.vectors import COLLAPSED_RANK
from lems_app.experiments.inspection import Inspection, analysis_of, open_evaluation
from lems_app.experiments.runs import Run
from lems_app.store import Manifest, Store
from lems_app.ui.glossary import HELP
from lems_app.ui.memory import kept
from lems_app.ui.shell import choose, link_to
from lems_app.ui.text import literal

_LOPSIDED = 0.97  # of the sentences in one cluster


@dataclass(frozen=True)
class Opened:
    """One system of a stored evaluation."""

    store: Store
    manifest: Manifest
    analysis: Analysis
    atlas: Atlas
    run: Run | None  # the trained run that made the outputs, whose model is live
    linked: bool  # whether a link has just named the system

    @property
    def id(self) -> str:
        return f"{self.manifest.id} {self.atlas.system}"


def chosen_atlas(store: Store) -> tuple[Manifest, Atlas]:
    """A trained run's. Stops the page, saying what to do, if there is none."""
    manifest = _required(choose(store))
    return manifest, _analysis(store, manifest, manifest.id).atlas()


def chosen_system(store: Store) -> Opened:
    """Of any evaluation. Where it has several systems, the sidebar offers them, and a link may name one."""
    manifest = _required(choose(store, outputs="too"))
    analysis, key = _analysis(store, manifest, manifest.id), kept(f"system-{manifest.id}")
    evaluation, system, slot = analysis.evaluation, None, st.empty()
    if (linked := st.query_params.pop("system", None)) in evaluation.systems:
        st.session_state[key] = linked
    if len(evaluation.systems) > 1:
        system = st.sidebar.selectbox("System", analysis.ranked(), key=key)
        if linked and linked != system:
            slot.warning(literal(f"There is no system “{linked[:80]}” here, so this is {system}."))
    run = evaluation.run if isinstance(evaluation, Inspection) else evaluation
    return Opened(
        store, manifest, analysis, analysis.atlas(system), run if isinstance(run, Run) else None, bool(linked)
    )


def _required(manifest: Manifest | None) -> Manifest:
    if manifest is None:
        st.info("There is no trained run yet. Train one on your own data, or on a named data set.")
        link_to("Train", "Train a model")
        st.stop()
    return manifest


@st.cache_resource(max_entries=2, show_spinner="Opening the run")
def _analysis(_store: Store, _manifest: Manifest, run_id: str) -> Analysis:
    return analysis_of(open_evaluation(_store, _manifest))


def model_is_here(run: Any) -> bool:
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
    if isinstance(evaluation, Run):
        for split, scores in evaluation.scores.items():
            facts[f"{name}, {split}"] = f"{scores[metric]:.1f}", metric
        if evaluation.latent["silhouette"] is not None:
            facts["Silhouette"] = f"{evaluation.latent['silhouette']:.2f}", "silhouette"
        facts["Effective rank"] = f"{evaluation.latent['effective_rank']:.1f}", "effective_rank"
    elif counts := atlas.outputs.statistics:
        facts[name] = f"{score(metric, counts[metric].sum(axis=0)):.1f}", metric
    rows = (
        f'<div title="{HELP[term]}"><span>{name}</span><b>{value}</b></div>'
        for name, (value, term) in facts.items()
    )
    st.sidebar.html(f'<div class="lems-facts">{"".join(rows)}</div>')


def warn_of_collapse(atlas: Atlas) -> None:
    slot = st.empty()
    if not isinstance(atlas.evaluation, Run) or atlas.evaluation.config.frozen:
        return
    latent, config = atlas.evaluation.latent, atlas.evaluation.config
    sizes = latent["cluster_sizes"]
    if latent["effective_rank"] < COLLAPSED_RANK:
        remedy = (
            "Train for longer, or raise the setting `bag_of_words`."
            if config.bag_of_words
            else "Train with the `default` preset, whose bag-of-words loss keeps the space open."
        )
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
