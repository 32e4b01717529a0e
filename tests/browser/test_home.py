import csv
import io

import numpy as np
import pytest
from playwright.sync_api import expect

from lems_analysis.projection import stored_umap
from lems_app.experiments.runs import Run

pytestmark = pytest.mark.browser

TRAIL = "plot => plot.data.find(trace => trace.name === 'Your sentences')"


@pytest.fixture(scope="module")
def demo(app_store):
    return Run(app_store, app_store.find("demo-geography"))


def ask(app, sentence):
    app.type("sentence", sentence)
    expect(app.page.locator(".lems-result")).to_have_attribute("data-sentence", sentence)
    app.settle()


def test_a_typed_question_gets_its_answer_its_filter_and_its_marker(app, demo):
    question = "Which rivers run through Texas?"
    form = "_answer ( A , ( _river ( A ) , _traverse ( A , B ) , _const ( B , _stateid ( texas ) ) ) )"
    rivers = demo.model.geobase.execute(form).answer
    [expected] = demo.model.predictions([question])
    app.open()
    ask(app, question)

    assert "rio grande" in rivers
    assert app.page.locator(".lems-answer").inner_text() == ", ".join(rivers)
    assert app.page.locator(".lems-output").inner_text() == expected.output
    assert app.page.locator(".lems-handler").inner_text() == f"Filter {expected.filter}"
    widths = app.page.locator(".lems-bar i").evaluate_all(
        "bars => bars.map(bar => parseFloat(bar.style.width))"
    )
    assert widths == pytest.approx(100 * np.array(expected.probabilities), abs=0.1)

    stops = (
        app.chart("sentence-map").locator(".scatterlayer .trace").nth(demo.config.clusters).locator(".point")
    )
    expect(stops).to_have_count(1)
    marker = app.chart("sentence-map").evaluate(TRAIL)
    assert marker["marker"]["symbol"] == ["star"]
    points = stored_umap(demo.store.path(demo.manifest.stages["projection"]), demo.vectors[1]).points
    nearest = np.linalg.norm(points - [marker["x"][0], marker["y"][0]], axis=1).argsort()[:10]
    assert demo.sentences["reference"].iloc[nearest].str.contains("_river").mean() > 0.7

    ask(app, "What is the capital of Zembla?")
    expect(app.page.get_by_text("Training never showed")).to_contain_text("zembla")
    expect(stops).to_have_count(2)


def test_steering_and_every_detail_of_a_sentence(app, demo):
    question = "How many people live in Chicago?"
    other = 1 - demo.model.predictions([question])[0].filter
    app.open(sentence=question)
    for tab, part in [
        ("Best outputs", ".lems-table mark"),
        ("Attention", ".heatmaplayer image"),
        ("Why this filter", ".barlayer .point"),
        ("Nearest sentences", ".lems-table td"),
    ]:
        app.page.get_by_role("tab", name=tab).click()
        expect(app.page.get_by_role("tabpanel", name=tab).locator(part).first).to_be_attached()

    app.keyed("steer").get_by_role("button").click()
    app.options(f"force-filter-{demo.manifest.id}").get_by_text(f"Filter {other}").click()
    expect(app.page.locator(".lems-handler")).to_contain_text(f"Filter {other} was forced")
    app.type(f"force-start-{demo.manifest.id}", "_answer ( A , _count (")
    expect(app.page.locator(".lems-output")).to_contain_text("_answer ( A , _count (")
    app.type(f"force-start-{demo.manifest.id}", "_nonsense (")
    expect(app.page.get_by_test_id("stAlert")).to_contain_text("cannot write")


def test_many_sentences_are_run_and_downloaded(app, demo):
    uploaded, pasted = ["What is the capital of Ohio?", "Which states border Utah?"], "How big is Texas?"
    app.open()
    app.page.get_by_role("tab", name="Many sentences").click()
    app.settle()
    file = {"name": "questions.txt", "mimeType": "text/plain", "buffer": "\r\n\r\n".join(uploaded).encode()}
    app.page.locator("input[type=file]").set_input_files(file)
    app.keyed("pasted").locator("textarea").fill(pasted)
    app.page.get_by_role("button", name="Run them all").click()
    app.page.get_by_role("button", name="Download").first.click()

    saved = app.download(app.page.get_by_role("button", name="CSV", exact=True)).decode("utf-8-sig")
    rows = list(csv.DictReader(io.StringIO(saved)))
    assert [row["line"] for row in rows] == ["1", "3", "4"]
    assert [row["output"] for row in rows] == demo.model.predict([*uploaded, pasted])
