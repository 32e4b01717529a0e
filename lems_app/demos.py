"""Rebuild the demo runs that ship in artifacts/: `python -m lems_app.demos`.

They are trained in the user's own store, so an interrupted rebuild resumes.
"""

import shutil
from dataclasses import replace

from bitext.datasets import load_dataset
from bitext.outputs import SystemOutputs
from lems_analysis.evaluation import USER_COLUMN
from lems_analysis.ngram_vectors import ngram_vectors
from lems_app.bundled import BUNDLED
from lems_app.cli.jobs import carry_out
from lems_app.experiments.inspection import InspectionRequest
from lems_app.experiments.maps import ProjectionRequest
from lems_app.experiments.request import Request
from lems_app.experiments.runs import Run, RunRequest
from lems_app.experiments.stages import Recipe
from lems_app.experiments.study.request import StudyRequest
from lems_app.experiments.study.stored import Study
from lems_app.experiments.traam.request import TraamRequest
from lems_app.store import Manifest, Store
from lems_core import LEMSConfig
from traam_core import TRAAMConfig

STUDY_COUNTS = (1, 2, 3, 4)
STUDY_SEEDS = 3


def rebuild() -> None:
    store = Store(shipped=None)

    def finish(request: Request) -> Manifest:
        carry_out(store, request, detach=False)
        return store.find(request.id)

    recipe = Recipe.of(store, store.put_dataset(load_dataset(["demo-geography"])), LEMSConfig(), "cpu")
    run = finish(RunRequest(recipe))
    study = finish(StudyRequest(recipe, filters=STUDY_COUNTS, seeds=STUDY_SEEDS))
    projection = ProjectionRequest(run.id, recipe.vectors)
    carry_out(store, projection, detach=False)
    run, study = (store.attach(owner.id, "projection", projection.id) for owner in (run, study))
    traam = finish(TraamRequest.of(store, load_dataset(["blocks-world"]), TRAAMConfig(), device="cpu"))
    demos = {
        "demo-geography": run,
        "demo-geography-study": Study(store, study).without_weights,
        "blocks-world": replace(traam, stages={role: traam.stages[role] for role in ("biparses", "network")}),
    }
    ship(store, demos | {"demo-two-systems": two_systems(store, run)})


def two_systems(store: Store, run: Manifest) -> Manifest:
    """The run's held-out outputs, beside the form of each question's nearest in training."""
    trained = Run(store, run)
    frame, vectors = trained.sentences, ngram_vectors(trained.sentences["source"].tolist())
    seen = (frame["split"] == "train").to_numpy()
    nearest = (vectors[~seen] @ vectors[seen].T).argmax(axis=1)
    data = SystemOutputs(
        name="demo-geography",
        sources=frame["source"][~seen].tolist(),
        references=[frame["reference"][~seen].tolist()],
        systems={
            "lems": frame["output"][~seen].tolist(),
            "nearest neighbour": frame["reference"].iloc[nearest].tolist(),
        },
        columns={name: frame[USER_COLUMN + name][~seen].tolist() for name in trained.dataset.test.columns},
    )
    outputs = InspectionRequest.of(store, data, facts=trained.dataset.facts)
    carry_out(store, outputs, detach=False)
    carry_out(store, ProjectionRequest(outputs.id, outputs.vectors), detach=False)
    return store.find(outputs.id)


def ship(store: Store, demos: dict[str, Manifest]) -> None:
    folder = BUNDLED / "artifacts"
    shutil.rmtree(folder, ignore_errors=True)
    shipped = Store(folder, shipped=None)
    for name, manifest in demos.items():
        shipped.copy_from(store, replace(manifest, name=name))
    for scratch in ("locks", "work"):
        shutil.rmtree(folder / scratch)


if __name__ == "__main__":
    rebuild()
