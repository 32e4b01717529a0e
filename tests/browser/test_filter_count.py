import csv
import io
from itertools import product

import pytest
from playwright.sync_api import expect

from bitext import Corpus, Dataset
from fitting import Monitor
from lems_app.experiments.stages import Recipe
from lems_app.experiments.study.design import Arm
from lems_app.experiments.study.request import StudyRequest
from lems_app.experiments.study.stored import Study
from lems_app.jobs import submit
from lems_app.store import Store
from lems_core import LEMSConfig
from tests.lems_app.jobs.counting import Counting

pytestmark = pytest.mark.browser


@pytest.fixture(scope="module")
def study(app_store, tmp_path_factory):
    """Without its weights, as a demo ships. It has too few sentences for the page to start a UMAP."""
    words = product(["take", "drop", "find"], ["red", "blue", "old"], ["box", "cup", "pen"])
    pairs = Corpus.of((f"{verb} the {kind} {thing}", f"{thing} {kind} {verb}") for verb, kind, thing in words)
    train = [row for row in range(27) if row % 4]
    dataset = Dataset(
        name="*orders*", train=pairs.take(train), dev=pairs.take([0, 8, 16]), test=pairs.take([4, 12, 20, 24])
    )
    store = Store(tmp_path_factory.mktemp("elsewhere"), shipped=None)
    config = LEMSConfig(hidden=16, embedding=8, epochs=3, filter_epochs=1, beam=1)
    recipe = Recipe.of(store, store.put_dataset(dataset), config, "cpu")
    request = StudyRequest(recipe, (1, 2, 3), 2, ("random",), (Arm.of(beam=2),), workers=1)
    whole = Study(store, request.run(store, Monitor()))
    return Study(app_store, app_store.copy_from(store, whole.without_weights))


def unfold(app, *keys):
    for key in keys:
        app.keyed(key).locator("summary").first.click()


def names(app, key):
    return set(app.chart(key).evaluate("plot => plot.data.map(trace => trace.name)"))


def test_a_study_is_read_explored_and_exported(app, study):
    app.open("Filter_count", study=study.manifest.id)
    expect(app.keyed("verdict")).to_contain_text(study.verdict.headline)
    for key in ("scores", "cluster-map"):
        expect(app.chart(key)).to_be_in_viewport(ratio=0.5)
    unfold(app, "study-gains", "study-clusters", "study-tables")
    expect(app.keyed("study-gains")).to_contain_text("*orders*: k = 1 to 3; 2 seeds")
    assert names(app, "scores") == {"lems", "single", "random"}
    app.options(f"arm-{study.manifest.id}").get_by_text("beam=2").click()
    expect(app.chart("scores").get_by_text("lems (beam=2)")).to_be_visible()

    assert b"Silhouette" in app.download(app.keyed("scores").get_by_role("button", name="SVG"))
    app.page.get_by_role("button", name="This table").click()
    assert b"\\begin{tabular}" in app.download(app.page.locator("button:visible", has_text="LaTeX"))
    app.page.keyboard.press("Escape")
    expect(app.page.locator("button:visible", has_text="LaTeX")).to_have_count(0)
    app.page.get_by_role("button", name="Every figure").click()
    table = app.download(app.page.locator("button:visible", has_text="CSV")).decode("utf-8-sig")
    scores = [float(row[f"test_{study.report.metric}"]) for row in csv.DictReader(io.StringIO(table))]
    assert scores == pytest.approx([row.mean for row in study.report.rows])
    app.page.keyboard.press("Escape")

    places = "plot => plot._fullData.flatMap(trace => [...trace.x]).sort()"
    before = app.chart("cluster-map").evaluate(places)
    app.chart("specialisation")
    for _ in range(5 - study.report.best().filters):
        app.page.get_by_role("slider").press("ArrowRight")
    expect(app.page.get_by_text("did not train k=5")).to_be_visible()
    expect(app.chart("cluster-map").locator(".scatterlayer .trace")).to_have_count(5)
    assert app.chart("cluster-map").evaluate(places) == before


def test_a_model_whose_weights_are_absent_is_trained_and_opened(app, app_store, finish, study):
    ahead = Counting("ahead", held=True)
    job = submit(app_store, ahead)
    app.open("Filter_count", study=study.manifest.id)
    for _ in range(study.report.best().filters - study.report.offered_filters):
        app.page.get_by_role("slider").press("ArrowLeft")
        app.settle()
    unfold(app, "study-clusters")
    for button in ("slider-model", "chosen-model"):  # Both offer the same model.
        app.keyed(button).get_by_role("button", name="Train the model").click()
        app.settle()
    expect(app.page.get_by_role("button", name="Cancel")).to_have_count(1)
    ahead.release(app_store)
    job.wait()
    job.forget()
    app_store.delete(ahead.id)
    finish("run")
    app.page.wait_for_url(lambda url: "run=run-" in url and "Filter_count" not in url)
    assert app_store.has(study.recipe(study.report.offered_filters).filters)
    app.open("Filter_count", study=study.manifest.id)
    expect(app.keyed("verdict").get_by_role("button", name="Open the model")).to_be_visible()
