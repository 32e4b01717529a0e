"""The projection that a page can show now: PCA at once, and UMAP as soon as its job has made it."""

import streamlit as st

from lems_analysis.projection import FITTED, LEAST_FOR_UMAP, Projection, pca
from lems_app.experiments.maps import ProjectionRequest, stored_umap, umap_stage
from lems_app.experiments.results import Spaces
from lems_app.jobs import Job, submit
from lems_app.store import Manifest, Store
from lems_app.ui.shell import guarded
from lems_app.ui.text import literal


def shown_projection(store: Store, manifest: Manifest, vectors_stage: str) -> Projection:
    """The 2-D map of T(h). Until that is UMAP, a line here says how its job is going."""
    method = "umap" if umap_is_ready(store, manifest, vectors_stage) else "pca"
    return projection_of(store, vectors_stage, method, "after", 2)


def umap_is_ready(store: Store, manifest: Manifest, vectors_stage: str) -> bool:
    """If it is not, start its job, show how that goes, and rerun the page when it ends."""
    request, slot = ProjectionRequest(manifest.id, vectors_stage), st.empty()
    if request.finished(store):
        if "projection" not in manifest.stages and not store.is_shipped(manifest.id):
            store.attach(manifest.id, "projection", request.id)  # made for another run on this backbone
        return True
    with slot.container(), guarded():
        if len(Spaces(store.path(vectors_stage))["after"]) < LEAST_FOR_UMAP:
            st.caption(f"This is PCA: UMAP needs at least {LEAST_FOR_UMAP} sentences.")
        elif (job := Job(store, request.id)).exists() and job.status().resumable:
            st.caption(literal(f"This is PCA, because UMAP did not finish. {job.status().summary}"))
            st.button("Try UMAP again", on_click=guarded()(job.resume))
        else:
            _follow(submit(store, request))
    return False


@st.fragment(run_every=2)
@guarded()
def _follow(job: Job) -> None:
    if not job.exists() or not (status := job.status()).active:
        st.rerun()
    st.caption(f":material/hourglass_top: This is PCA, until UMAP is ready. {literal(status.summary)}.")


@st.cache_resource(max_entries=8, show_spinner=False)
def projection_of(_store: Store, vectors_stage: str, method: str, space: str, dimensions: int) -> Projection:
    vectors = Spaces(_store.path(vectors_stage))[space]
    if method == "pca":
        return pca(vectors, dimensions)
    return stored_umap(_store.path(umap_stage(vectors_stage)), vectors, space, dimensions)


def trust_in_words(projection: Projection) -> str:
    """How far to believe a map, in a sentence or two."""
    if (trust := projection.trust) is None:
        return "There are too few sentences to say how far this map can be trusted."
    score = trust.trustworthiness
    verdict = (
        "Points that are close here are nearly always alike"
        if score >= 0.95
        else "Points that are close here are usually alike"
        if score >= 0.85
        else "Many points that are close here are far apart as vectors"
    )
    kept = f"{trust.kept * trust.neighbours:.1f} of a sentence's {trust.neighbours} nearest stay nearest"
    sample = f", in a sample of {trust.sentences:,}" if trust.sentences < len(projection.points) else ""
    if projection.variance is not None:
        caution = f"These axes hold {projection.variance:.0%} of the variance."
    else:
        caution = "The gaps between islands, and their sizes, mean little."
        if len(projection.points) > FITTED:
            caution += f" UMAP was fitted on {FITTED:,} sentences, and the rest placed by their neighbours."
    return f"{verdict} (trustworthiness {score:.2f}; {kept}{sample}). {caution}"
