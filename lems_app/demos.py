"""Make the demos that artifacts/ lacks: `python -m lems_app.demos`. To renew one, delete its folder in runs/.

No shipped stage is ever removed, since users' runs may rest on it. Demos are trained in the user's own
store, so an interrupted rebuild resumes.
"""

import shutil
from collections.abc import Callable
from dataclasses import replace

from bitext.datasets import load_dataset
from bitext.outputs import SystemOutputs
from lems_analysis.ngram_vectors import ngram_vectors
from lems_app.bundled import BUNDLED
from lems_app.cli.jobs import JobRunner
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
from lems_core.config import VARIANTS
from traam_core import TRAAMConfig

# A decoder this small cannot hold all four tasks, which is when filters matter.
_TASKS = LEMSConfig(
    filters=4,
    tokens="words",
    embedding=16,
    hidden=26,
    copy=False,
    dropout=0.05,
    epochs=5,
    batch_size=32,
    learning_rate=0.01,
    filter_epochs=8,
    filter_learning_rate=0.01,
    filter_rounds=1,
)


def rebuild() -> None:
    store, shipped = Store(), Store(BUNDLED / "artifacts", shipped=None)
    makers: dict[str, Callable[[], Manifest]] = {
        "demo-geography": lambda: _run(store, "demo-geography", LEMSConfig()),
        "demo-geography-study": lambda: _study(store, "demo-geography", most=4, seeds=3, variants=VARIANTS),
        "demo-two-systems": lambda: _two_systems(store, store.find("demo-geography")),
        "demo-tasks": lambda: _run(store, "demo-tasks", _TASKS),
        "demo-tasks-study": lambda: _study(store, "demo-tasks", most=6, seeds=12, variants=("random",)),
        "blocks-world": lambda: _traam(store),
    }
    present = {manifest.name for manifest in shipped.manifests()}
    for name in [name for name in makers if name not in present]:
        shipped.copy_from(store, replace(makers[name](), name=name))
    for scratch in ("locks", "work"):
        shutil.rmtree(shipped.root / scratch, ignore_errors=True)


def _finished(store: Store, request: Request) -> Manifest:
    JobRunner().carry_out(store, request)
    return store.find(request.id)


def _with_map(store: Store, owner: Manifest) -> Manifest:
    JobRunner().carry_out(store, projection := ProjectionRequest(owner.id, owner.stages["vectors"]))
    return store.attach(owner.id, "projection", projection.id)


def _run(store: Store, data: str, config: LEMSConfig) -> Manifest:
    recipe = Recipe.of(store, store.put_dataset(load_dataset([data])), config, "cpu")
    return _with_map(store, _finished(store, RunRequest(recipe)))


def _study(store: Store, run: str, most: int, seeds: int, variants: tuple[str, ...]) -> Manifest:
    request = StudyRequest(Run(store, store.find(run)).recipe, tuple(range(1, most + 1)), seeds, variants)
    return Study(store, _with_map(store, _finished(store, request))).without_weights


def _traam(store: Store) -> Manifest:
    made = _finished(
        store, TraamRequest.of(store, load_dataset(["blocks-world"]), TRAAMConfig(), device="cpu")
    )
    return replace(made, stages={role: made.stages[role] for role in ("biparses", "network")})


def _two_systems(store: Store, run: Manifest) -> Manifest:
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
        columns={name: frame[name][~seen].tolist() for name in trained.dataset.test.columns},
    )
    return _with_map(store, _finished(store, InspectionRequest.of(store, data, facts=trained.dataset.facts)))


if __name__ == "__main__":
    rebuild()
