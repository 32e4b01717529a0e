"""Make the exports that stand for format 1: `python -m tests.format_1.make`.

Once format 1 is released, users hold files like these. If their test fails, mend the reader, not the files.
"""

import json
from pathlib import Path
from tempfile import TemporaryDirectory

from bitext.generated.blocks import SLIDE_PAIRS, blocks_world
from fitting import Monitor
from lems_app.experiments.runs import Run
from lems_app.experiments.study.request import StudyRequest
from lems_app.experiments.study.stored import Study
from lems_app.experiments.summaries import summary
from lems_app.experiments.traam.request import TraamRequest
from lems_app.experiments.traam.run import TraamRun
from lems_app.store import Store
from lems_app.store.archive import export_run
from tests.tiny import tiny_request
from traam_core import TRAAMConfig
from traam_core.trees import notation

HERE = Path(__file__).parent
SENTENCES = ["red ball cube", "cone blue green", "cube red cone"]


def observe(store, manifest):
    """What a user would see of a run: text that must be equal, and numbers that must be close."""
    if manifest.kind == "run":
        run = Run(store, manifest)
        predictions = run.model.predictions(SENTENCES)
        text = [f"{made.filter}: {made.output}" for made in predictions] + [*run.sentences["output"][-3:]]
        numbers = [*predictions[0].probabilities, *run.model.transform(SENTENCES)[0]]
    elif manifest.kind == "study":
        study = Study(store, manifest)
        text = [f"{row.variant} {row.filters}" for row in study.report.rows] + study.sources[:3]
        numbers = [*(row.mean for row in study.report.rows), *study.clusters(2).labels[:20]]
    else:
        run = TraamRun(store, manifest)
        parsed = run.parse(*SLIDE_PAIRS[0])
        text = [notation(parsed.tree)]
        numbers = [*parsed.vectors[-1], *run.catalogue.vectors[0]]
    assert summary(manifest)
    return {"text": text, "numbers": [round(float(number), 5) for number in numbers]}


def make(store):
    run = tiny_request(store, "run", epochs=40)
    study = StudyRequest(run.recipe, (1, 2), seeds=2, variants=("lems", "single"), name="study", workers=1)
    blocks = blocks_world(train=40, dev=5, test=5)
    traam = TraamRequest.of(store, blocks, TRAAMConfig(dim=8, steps=30), device="cpu", name="traam")
    expected = {}
    for request in (run, study, traam):
        manifest = request.run(store, Monitor())
        if request is study:
            manifest = Study(store, manifest).without_weights
        export_run(store, manifest, HERE / f"{manifest.kind}.lems")
        expected[manifest.kind] = observe(store, manifest)
    (HERE / "expected.json").write_text(json.dumps(expected, indent=1, ensure_ascii=False) + "\n", "utf-8")


if __name__ == "__main__":
    with TemporaryDirectory() as folder:
        make(Store(folder, shipped=None))
