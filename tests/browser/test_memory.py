import pytest
from playwright.sync_api import expect

import lems_app as lems
from tests.browser.test_home import ask
from tests.tiny import tiny_dataset
from tests.tiny_models import tiny_model

pytestmark = pytest.mark.browser

RINGS = "plot => plot.data.find(trace => trace.name === 'Drawn on').text"


def test_an_output_shows_its_pairs_and_can_be_corrected(app, app_store, tmp_path):
    data = tiny_dataset("remembered")
    run = lems.train(data, store=app_store, preset="memory", **tiny_model("chat", tmp_path))
    source, target = data.train.sources[5], data.train.targets[5]
    app.open(run=run.name)
    ask(app, source)
    listed = app.page.get_by_role("tabpanel").locator("tr")
    expect(listed.filter(has_text=source)).to_contain_text(target)
    assert app.chart("sentence-map").evaluate(RINGS) == [*map(str, range(1, listed.count()))]

    app.keyed("correct").get_by_role("button").click()
    app.page.get_by_label("What it should be").fill("<b>Cube</b>")
    app.page.get_by_role("button", name="Save as a new run").click()
    expect(app.page.locator(".lems-output")).to_have_text("<b>Cube</b>")
    expect(listed.nth(1)).to_contain_text("Your correction")
    for name in (f"{run.name}, corrected", run.name):
        app_store.delete(name)
