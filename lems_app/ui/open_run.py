"""The chosen run, opened once for all sessions, and what the pages say of it as a whole."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import streamlit as st
from markupsafe import Markup

from lems_analysis.analysis import UNFLAGGED, Analysis
from lems_analysis.metrics import Rating
from lems_analysis.vectors import COLLAPSED_RANK
from lems_analysis.view import SystemView
from lems_app.experiments.explorable import Explorable
from lems_app.experiments.inspection import open_evaluation
from lems_app.experiments.runs import Run
from lems_app.store import Manifest, Store
from lems_app.ui.glossary import HELP
from lems_app.ui.inputs import Control, Select, Switch, Toggle
from lems_app.ui.markup import bold, div
from lems_app.ui.shell import choose, link_to, picker_of
from lems_app.ui.text import literal

_LOPSIDED = 0.97  # of the sentences in one cluster


def chosen_run(store: Store) -> SystemView:
    """A trained run's. Stops the page, saying what to do, if there is none."""
    return SystemView.of(open_stored(store, _required(choose(store))).analysis)


def chosen_system(store: Store) -> tuple[Explorable, SystemView]:
    """Of any evaluation. The sidebar offers its systems and measures, and a link may name them."""
    stored, slot = open_stored(store, _required(choose(store, outputs="too"))), st.container()
    names = ("system", "against", "measure", "better", "split")
    link = {name: st.query_params.pop(name) for name in names if name in st.query_params}
    with st.sidebar:
        view = choose_view(stored, link)
        against = against_box(stored, view, key=f"map-against-{stored.manifest.id}", first="")
        if "system" in link:
            against.reset()
        if (name := link.get("against")) is not None:
            runs = {run.name: run.id for run in store.manifests()}
            against.set(name if name in against.choices else runs.get(name, name))
        if len(against.choices) > 1:
            view = compared(store, view, against.show())
    shown = {
        "system": [view.system],
        "against": [view.against, against.value],
        "measure": [view.metric.key],
        "split": [view.evaluation.split],
    }
    for name, spellings in shown.items():
        if name in link and link[name] not in spellings:
            slot.warning(literal(f"This run does not have the link's {name}, “{link[name][:80]}”."))
    if view.against and (reason := view.analysis.why_incomparable(view.system, view.against, view.metric)):
        slot.info(literal(reason))
        view = view.alone
    return stored, view


def choose_view(stored: Explorable, link: Mapping[str, str] | None = None) -> SystemView:
    """A system, a measure and a split, wherever there is a choice. Errors and the map share them."""

    def linked(name: str, control: Control[str]) -> str:
        if link and name in link:
            control.set(link[name])
        return control.value

    run_id, splits = stored.manifest.id, stored.evaluation.splits
    split = Switch("Split", splits, key=f"split-{run_id}", help=HELP["split"])
    analysis = stored.analysis.on(linked("split", split))
    about = "What systems are ranked by. Single sentences are scored by it too, or by chrF in place of BLEU."
    measure = Select(
        "Measure",
        {key: each.name for key, each in analysis.metrics.items()},
        key=f"measure-{run_id}",
        help=about,
    )
    metric = analysis.metric(linked("measure", measure))
    lower = Toggle("Lower is better", first=metric.lower_is_better, key=f"lower-{run_id}-{metric.key}")
    if link and "better" in link and isinstance(metric, Rating):
        lower.set(link["better"] == "lower")
    if lower.value != metric.lower_is_better:
        metric = analysis.metric(f"{'-' if lower.value else '+'}{metric.key}")
    scored = [name for name in analysis.ranked(metric) if analysis.has_scores(name, metric)]
    system = Select("System", scored or analysis.ranked(), key=f"system-{run_id}")
    linked("system", system)
    if len(analysis.evaluation.systems) > 1:
        system.show()
    measure.show()
    if isinstance(metric, Rating) and metric.key != UNFLAGGED:
        lower.show()
    if len(splits) > 1:
        split.show()
    return SystemView(analysis, system.value, metric)


def against_box(stored: Explorable, view: SystemView, **options: Any) -> Select:
    """Its value is another system's name, another run's id, or empty."""
    systems = {name: name for name in view.analysis.ranked(view.metric) if name != view.system}
    runs = {
        run.id: f"Run: {run.name}"
        for run in stored.store.manifests()
        if picker_of(run) == "run" and len(run.details.get("systems", [run])) == 1
        if run.id != stored.manifest.id and run.name not in stored.evaluation.systems
    }
    about = "Another system on these sentences, or another run that shares some of them."
    return Select("Against", systems | {"": "Nothing"} | runs, help=about, **options)


def compared(store: Store, view: SystemView, against: str) -> SystemView:
    """With the value of `against_box`."""
    if not against or against in view.evaluation.systems:
        return replace(view, against=against or None)
    other = store.find(against)
    analysis = _with_run(store, view.analysis, other, view.id, other.id, other.name)
    return replace(view, analysis=analysis, against=other.name)


@st.cache_resource(max_entries=2, show_spinner="Opening the other run")
def _with_run(_store: Store, _analysis: Analysis, _other: Manifest, *key: str) -> Analysis:
    return _analysis.with_run(open_evaluation(_store, _other).evaluation, _other.name)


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
