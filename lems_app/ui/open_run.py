"""The chosen run, opened once for all sessions, and what the pages say of it as a whole."""

import streamlit as st
from markupsafe import Markup

from lems_analysis.analysis import UNFLAGGED
from lems_analysis.metrics import Rating
from lems_analysis.vectors import COLLAPSED_RANK
from lems_analysis.view import SystemView
from lems_app.experiments.explorable import Explorable
from lems_app.experiments.inspection import open_evaluation
from lems_app.experiments.runs import Run
from lems_app.store import Manifest, Store
from lems_app.ui.glossary import HELP
from lems_app.ui.inputs import Select, Switch, Toggle
from lems_app.ui.markup import bold, div
from lems_app.ui.memory import memory
from lems_app.ui.shell import choose, link_to
from lems_app.ui.text import literal

_LOPSIDED = 0.97  # of the sentences in one cluster


def chosen_run(store: Store) -> SystemView:
    """A trained run's. Stops the page, saying what to do, if there is none."""
    return SystemView.of(open_stored(store, _required(choose(store))).analysis)


def chosen_system(store: Store) -> tuple[Explorable, SystemView]:
    """Of any evaluation. The sidebar offers its systems and measures, and a link may name a system."""
    stored, slot = open_stored(store, _required(choose(store, outputs="too"))), st.empty()
    linked = st.query_params.pop("system", None)
    if linked in stored.evaluation.systems:
        memory()[f"system-{stored.manifest.id}"] = linked
    with st.sidebar:
        view = choose_view(stored)
    if linked and linked != view.system and len(stored.evaluation.systems) > 1:
        slot.warning(literal(f"There is no system “{linked[:80]}” here, so this is {view.system}."))
    return stored, view


def choose_view(stored: Explorable) -> SystemView:
    """A system, a measure and a split, wherever there is a choice. Errors and the map share them."""
    run_id, splits = stored.manifest.id, stored.evaluation.splits
    split = Switch("Split", splits, key=f"split-{run_id}", help=HELP["split"])
    analysis = stored.analysis.on(split.value)
    about = "What systems are ranked by. Single sentences are scored by it too, or by chrF in place of BLEU."
    measure = Select(
        "Measure",
        {key: each.name for key, each in analysis.metrics.items()},
        key=f"measure-{run_id}",
        help=about,
    )
    metric = analysis.metric(measure.value)
    lower = Toggle("Lower is better", first=metric.lower_is_better, key=f"lower-{run_id}-{metric.key}")
    if lower.value != metric.lower_is_better:
        metric = analysis.metric(f"{'-' if lower.value else '+'}{metric.key}")
    scored = [name for name in analysis.ranked(metric) if analysis.has_scores(name, metric)]
    system = Select("System", scored or analysis.ranked(), key=f"system-{run_id}")
    if len(analysis.evaluation.systems) > 1:
        system.show()
    measure.show()
    if isinstance(metric, Rating) and metric.key != UNFLAGGED:
        lower.show()
    if len(splits) > 1:
        split.show()
    return SystemView(analysis, system.value, metric)


def _required(manifest: Manifest | None) -> Manifest:
    if manifest is None:
        st.info("There is no trained run yet. Train one on your own data, or on a named data set.")
        link_to("Train", "Train a model")
        st.stop()
    return manifest


def open_stored(store: Store, manifest: Manifest) -> Explorable:
    return _opened(store, manifest, manifest.id, manifest.name, repr(manifest.stages.get("analysis")))


@st.cache_resource(max_entries=2, show_spinner="Opening the run")
def _opened(_store: Store, _manifest: Manifest, *key: str) -> Explorable:
    """A run's system has the run's name, so that is part of the key."""
    opened = open_evaluation(_store, _manifest)
    _ = opened.analysis
    return opened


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


def show_summary(view: SystemView) -> None:
    evaluation, metric = view.evaluation, view.metric
    facts = {"Sentences": (f"{len(evaluation):,}", HELP["split"])}
    if evaluation.filters:
        facts["Filters"] = str(evaluation.filters), HELP["filter"]
    for split in ("dev", "test"):
        if (
            score := evaluation.score(view.system, metric, (evaluation.table["split"] == split).to_numpy())
        ) is not None:
            facts[f"{metric.name.removesuffix(' accuracy')}, {split}"] = metric.format(score), metric.about
    if run := evaluation.run:
        if run.latent["silhouette"] is not None:
            facts["Silhouette"] = f"{run.latent['silhouette']:.2f}", HELP["silhouette"]
        facts["Effective rank"] = f"{run.latent['effective_rank']:.1f}", HELP["effective_rank"]
    row = Markup('<div title="{}"><span>{}</span>{}</div>').format
    st.sidebar.html(
        div("lems-facts", *(row(about, name, bold(value)) for name, (value, about) in facts.items()))
    )


def warn_of_collapse(view: SystemView) -> None:
    slot, run = st.empty(), view.run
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
