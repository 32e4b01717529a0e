"""The chosen run, opened once for all sessions, and what the pages say of it as a whole."""

import streamlit as st

from lems_analysis.atlas import Atlas
from lems_analysis.scores import METRIC_NAMES
from lems_analysis.vectors import COLLAPSED_RANK
from lems_app.experiments.runs import Run
from lems_app.store import Manifest, Store
from lems_app.ui.glossary import HELP
from lems_app.ui.shell import choose, link_to

_LOPSIDED = 0.97  # of the sentences in one cluster


def chosen_atlas(store: Store) -> tuple[Manifest, Atlas]:
    """Stops the page, saying what to do, if there is no run."""
    manifest = choose(store)
    if manifest is None:
        st.info("There is no trained run yet. Train one on your own data, or on a named data set.")
        link_to("Train", "Train a model")
        st.stop()
    return manifest, _atlas(store, manifest, manifest.id)


@st.cache_resource(max_entries=2, show_spinner="Opening the run")
def _atlas(_store: Store, _manifest: Manifest, run_id: str) -> Atlas:
    return Atlas(Run(_store, _manifest))


def show_summary(atlas: Atlas) -> None:
    run, latent = atlas.evaluation, atlas.evaluation.latent
    facts = {"Sentences": (f"{len(atlas):,}", "split"), "Filters": (len(latent["cluster_sizes"]), "filter")}
    for split, scores in run.scores.items():
        facts[f"{METRIC_NAMES[run.metric].split(' accuracy')[0]}, {split}"] = (
            f"{scores[run.metric]:.1f}",
            run.metric,
        )
    if latent["silhouette"] is not None:
        facts["Silhouette"] = f"{latent['silhouette']:.2f}", "silhouette"
    facts["Effective rank"] = f"{latent['effective_rank']:.1f}", "effective_rank"
    rows = (
        f'<div title="{HELP[term]}"><span>{name}</span><b>{value}</b></div>'
        for name, (value, term) in facts.items()
    )
    st.sidebar.html(f'<div class="lems-facts">{"".join(rows)}</div>')


def warn_of_collapse(atlas: Atlas) -> None:
    slot, latent, config = st.empty(), atlas.evaluation.latent, atlas.evaluation.config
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
