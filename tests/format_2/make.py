"""Make the store and the exports that stand for format 2: `python -m tests.format_2.make`.

Once format 2 is released, users hold files like these. If their test fails, mend the reader, not the files.
They also hold the run `group`, whose two filters replaced a run's own. Only format 2's release makes those.
"""

import json
import shutil
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import huggingface_hub.constants
import pytest

from bitext import Corpus, Dataset
from bitext.generated.blocks import blocks_world
from bitext.outputs import SystemOutputs
from fitting import Monitor
from lems_app.experiments.inspection import Inspection, InspectionRequest
from lems_app.experiments.new_test_set import EvaluationRequest
from lems_app.experiments.runs import Run, RunRequest
from lems_app.experiments.stages import Recipe
from lems_app.experiments.study.request import StudyRequest
from lems_app.experiments.study.stored import Study
from lems_app.experiments.traam.request import TraamRequest
from lems_app.jobs.worker import run_here
from lems_app.store import Store
from lems_app.store.archive import export_run
from lems_core import LEMSConfig
from tests.format_1 import make as format_1
from tests.made_up_outputs import made_up_outputs
from tests.tiny import PAIRS, tiny_request
from tests.tiny_hub import COMMIT
from tests.tiny_models import BRIEF, tiny_model
from traam_core import TRAAMConfig

HERE = Path(__file__).parent
EXPORTED = ["pretrained", "group", "outputs", "kept"]


def dataset():
    pairs = Corpus(PAIRS.sources, PAIRS.targets, {"red": [str("red" in text) for text in PAIRS.sources]})
    rows = range(len(pairs))
    train = pairs.take([row for row in rows if row % 6 > 1])
    return Dataset(name="reversed", train=train, dev=pairs.take(rows[::6]), test=pairs.take(rows[1::6]))


@contextmanager
def hub_cache(store):
    """The model is kept in the store's folder, laid out as the hub's client caches it."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(huggingface_hub.constants, "HF_HUB_CACHE", str(store.root / "hub"))
        patch.setattr(huggingface_hub.constants, "HF_HUB_OFFLINE", True)
        yield store.root / "hub" / "models--maker--kept"


def requests(store):
    """Each may rest on the results of those before it."""
    data, lines = dataset(), made_up_outputs()
    yield (plain := tiny_request(store, "rounds", data, epochs=40, filter_rounds=2))
    yield tiny_request(store, "by column", data, epochs=40, route_by="red")
    yield tiny_request(store, "characters", data, epochs=40, tokens="characters", no_repeat_ngram=9)
    recipe = plain.recipe.varied(route_by="red")
    yield StudyRequest(recipe, (2,), 1, ("wide",), name="study", workers=1).with_groups(data.train)
    for name, settings in {"pretrained": BRIEF, "frozen": BRIEF | {"frozen": True}}.items():
        config = LEMSConfig(model="maker/kept", prompt="Say:", beam=1, **settings)
        yield RunRequest(Recipe.of(store, plain.recipe.data, config, "cpu"), name)
    yield EvaluationRequest.of(store, store.find("rounds"), data.test, "new", "kept", "cpu")
    outputs = SystemOutputs(
        name="outputs",
        sources=lines["source"],
        references=[lines["first"], lines["second"]],
        systems={system: lines[system] for system in ("good", "faulty")},
        columns={"document": lines["document"]},
    )
    yield InspectionRequest.of(store, outputs, name="outputs")
    blocks = blocks_world(train=40, dev=5, test=5)
    yield TraamRequest.of(store, blocks, TRAAMConfig(dim=8, steps=30), device="cpu", name="traam")


def observe(store, manifest):
    """What a user would see: text that must be equal, and numbers that must be close."""
    if manifest.kind != "evaluation":
        seen = format_1.observe(store, manifest)
        if manifest.kind == "study":
            seen["numbers"] += [cost.weights for cost in Study(store, manifest).report.costs]
        return seen | {"text": seen["text"] + manifest.details.get("findings", [])}
    made = Inspection(store, manifest)
    table = made.evaluation.table
    text, numbers = [*sorted(table.columns), *table["source"][:3]], [*made.evaluation.vectors[0][:8]]
    for system, outputs in made.evaluation.systems.items():
        text += [system, *outputs.texts[:3], *(each.label for each in made.analysis.slices(system).slices)]
        numbers += [made.scores[system][key] for key in manifest.details["systems"][system]]
    return {"text": text, "numbers": [round(float(number), 5) for number in numbers]}


def make(store):
    def stop(status):
        if status.task == "Backbone":
            raise KeyboardInterrupt

    with hub_cache(store) as cache:
        tiny_model("t5", cache / "snapshots" / COMMIT)
        (cache / "refs").mkdir()
        (cache / "refs" / "main").write_text(COMMIT)
        manifests = [request.run(store, Monitor()) for request in requests(store)]
        expected = {manifest.name: observe(store, manifest) for manifest in manifests}
    with suppress(KeyboardInterrupt):
        run_here(store, tiny_request(store, "unfinished", dataset(), seed=7, route_by="red"), stop)
    Run(store, store.find("by column")).model.save(store.root / "saved")
    for name in expected.keys() & set(EXPORTED):
        export_run(store, store.find(name), HERE / f"{name}.lems")
    (store.root / "expected.json").write_text(json.dumps(expected), "utf-8")
    for scratch in [store.root / "locks", store.root / "work"]:
        shutil.rmtree(scratch)
    for reserve in store.root.glob("jobs/*/reserve"):
        reserve.unlink()
    shutil.make_archive(str(HERE / "store"), "zip", store.root)


if __name__ == "__main__":
    with TemporaryDirectory() as folder:
        make(Store(Path(folder), shipped=None))
