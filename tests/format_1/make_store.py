"""Make a whole store of format 1: `python -m tests.format_1.make_store`, at the commit of that release.

It has what exports lack: a study's weights, an unfinished job, and a model that the library saved.
"""

import json
import shutil
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from bitext import Corpus, Dataset
from fitting import Monitor
from lems_app.experiments.runs import Run
from lems_app.experiments.study.request import StudyRequest
from lems_app.jobs.worker import run_here
from lems_app.store import Store
from tests.format_1.make import HERE, observe
from tests.tiny import tiny_dataset, tiny_request

RUNS = {
    "plain": {},
    "random": {"variant": "random"},
    "learnt": {"router": "learnt"},
    "tuned": {"tuning": "random-search", "tuning_trials": 3},
    "poisson": {"mixture": "poisson"},
    "subwords": {"tokens": "subwords", "variant": "mgmae"},
}


def raw_test_set():
    """Its training targets are in lower case, and its test references are not."""
    data = tiny_dataset()
    train = Corpus(data.train.sources, [f"{target.lower()} ." for target in data.train.targets])
    test = Corpus(data.test.sources, [f"{target.capitalize()}." for target in data.test.targets])
    return Dataset(name="raw", train=train, test=test)


def study_request(store, name, dataset=None):
    recipe = tiny_request(store, dataset=dataset, epochs=40).recipe
    return StudyRequest(recipe, (2,), seeds=1, variants=("lems", "single"), name=name, workers=1)


def requests(store):
    runs = [tiny_request(store, name, epochs=40, **settings) for name, settings in RUNS.items()]
    return [*runs, study_request(store, "study")]


def misscored_requests(store):
    data = raw_test_set()
    return [tiny_request(store, "raw", data, epochs=40), study_request(store, "raw study", data)]


def make(store):
    def stop(status):
        if status.task == "Backbone":
            raise KeyboardInterrupt

    manifests = [request.run(store, Monitor()) for request in requests(store)]
    for request in misscored_requests(store):
        request.run(store, Monitor())
    with suppress(KeyboardInterrupt):
        run_here(store, tiny_request(store, "unfinished", seed=7), stop)
    Run(store, manifests[0]).model.save(store.root / "saved")
    expected = {manifest.name: observe(store, manifest) for manifest in manifests}
    (store.root / "expected.json").write_text(json.dumps(expected), "utf-8")
    for scratch in [store.root / "locks", store.root / "work"]:
        shutil.rmtree(scratch)
    for reserve in store.root.glob("jobs/*/reserve"):
        reserve.unlink()
    shutil.make_archive(str(HERE / "store"), "zip", store.root)


if __name__ == "__main__":
    with TemporaryDirectory() as folder:
        make(Store(Path(folder), shipped=None))
