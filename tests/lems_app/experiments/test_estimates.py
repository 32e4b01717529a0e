from dataclasses import replace

from fitting import Monitor
from lems_app.experiments.estimates import Size, run_seconds
from lems_app.experiments.runs import RunRequest
from lems_app.experiments.study.request import StudyRequest
from lems_app.experiments.study.tasks import study_seconds
from lems_app.store import Store
from tests.tiny import tiny_dataset, tiny_request


def test_an_estimate_grows_with_the_work_and_leaves_out_what_is_trained(tmp_path):
    store = Store(tmp_path, shipped=None)
    request = tiny_request(store)
    size = replace(Size.of(tiny_dataset(), vocabulary=6), train=4_000)
    assert size.words == (3, 3) and size.held_out == 40

    def run(**settings):
        return run_seconds(RunRequest(request.recipe.varied(**settings)), size, store)

    def study(seeds):
        return study_seconds(StudyRequest(request.recipe, (1, 2), seeds).tasks(), size, store)

    whole, studied = run(), study(20)
    assert run(epochs=60) > 3 * whole and run(hidden=512) > whole and study(40) > studied > whole
    request.run(store, Monitor())
    assert run() < run(filters=3) < whole and study(20) < studied
