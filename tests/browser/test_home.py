import csv
import io
import json

import numpy as np
import pytest
from playwright.sync_api import expect

from bitext import Corpus, Dataset
from fitting import Monitor
from lems_app.experiments.maps import stored_umap
from lems_app.experiments.runs import Run
from tests.tiny import PAIRS, tiny_request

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
    rivers = demo.model.fitted.backbone.executor.execute(form).answer
    [expected] = demo.model.predictions([question])
    app.open(run="demo-geography")
    ask(app, question)

    assert "rio grande" in rivers
    assert app.page.locator(".lems-answer").inner_text() == ", ".join(rivers)
    assert app.page.locator(".lems-output").inner_text() == expected.output
    assert app.page.locator(".lems-handler").inner_text() == f"Filter {expected.filter}"
    widths = app.page.locator(".lems-bar i").evaluate_all(
        "bars => bars.map(bar => parseFloat(bar.style.width))"
    )
    assert widths == pytest.approx(100 * np.array(expected.probabilities), abs=0.1)

    stops = app.chart("sentence-map").locator(".scatterlayer .trace").last.locator(".point")
    expect(stops).to_have_count(1)
    marker = app.chart("sentence-map").evaluate(TRAIL)
    assert marker["marker"]["symbol"] == ["star"]
    points = stored_umap(demo.store.path(demo.manifest.stages["projection"]), demo.evaluation.vectors).points
    nearest = np.linalg.norm(points - [marker["x"][0], marker["y"][0]], axis=1).argsort()[:10]
    assert demo.sentences["reference"].iloc[nearest].str.contains("_river").mean() > 0.7

    ask(app, "What is the capital of Zembla?")
    expect(app.page.get_by_text("Training never showed")).to_contain_text("zembla")
    expect(stops).to_have_count(2)


def test_steering_and_every_detail_of_a_sentence(app, demo):
    question = "How many people live in Chicago?"
    other = 1 - demo.model.predictions([question])[0].filter
    app.open(run="demo-geography", sentence=question)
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
    app.page.reload()
    expect(app.keyed("steering")).to_contain_text(f"filter {other} writes every output")
    expect(app.keyed("steering")).to_contain_text("starts with “_answer ( A , _count (”")
    expect(app.page.locator(".lems-output")).to_contain_text("_answer ( A , _count (")

    app.page.get_by_role("tab", name="Every filter").click()
    app.settle()
    app.keyed("steer").get_by_role("button").click()
    expect(app.keyed(f"force-start-{demo.manifest.id}").locator("input")).to_have_value(
        "_answer ( A , _count ("
    )
    app.type(f"force-start-{demo.manifest.id}", "_nonsense (")
    expect(app.page.get_by_test_id("stAlert")).to_contain_text("cannot write")
    expect(app.page.locator(".lems-result, .lems-table")).to_have_count(0)
    expect(app.page.get_by_text("The star is yours")).to_have_count(0)
    app.settle()
    assert app.chart("sentence-map").evaluate(TRAIL) is None
    app.page.keyboard.press("Escape")
    app.page.get_by_role("button", name="Stop steering").click()
    expect(app.page.locator(".lems-handler")).to_have_text(f"Filter {1 - other}")
    app.settle()
    app.page.get_by_role("tab", name="Best outputs").click()
    first = app.page.get_by_role("tabpanel", name="Best outputs").locator("td").nth(1)
    titles = app.page.locator(".lems-output span").evaluate_all("spans => spans.map(span => span.title)")
    tokens = np.prod([float(title.split()[1]) for title in titles])
    assert int(first.inner_text().strip(">%")) == pytest.approx(100 * tokens, abs=8)


def test_escapes_are_shown_as_people_write_them(app, app_store):
    pairs = Corpus.of((f"it &apos;s {source} .", target) for source, target in list(PAIRS)[::5])
    run = tiny_request(app_store, "escaped", Dataset(name="escaped", train=pairs)).run(app_store, Monitor())
    app.open(run=run.id, sentence="It's red ball cone.")
    expect(app.page.locator(".lems-result")).to_contain_text("it 's red ball cone .")
    app_store.delete(run.id)


def test_many_sentences_show_and_export_only_what_is_entered(app, demo):
    questions = ["What is the capital of Ohio?", "big " * 1_001, "Which states border Utah?"]
    results, run = app.keyed("many-results"), app.page.get_by_role("button", name="Run them all")

    def upload(contents):
        file = {"name": "questions.txt", "mimeType": "text/plain", "buffer": contents}
        app.upload("many-file", file)
        expect(app.keyed("many-file")).to_contain_text(f"{len(contents) / 1000:.1f} kB")
        app.settle()

    def downloaded(kind):
        results.get_by_role("button", name="Download").click()
        saved = app.download(app.page.get_by_role("button", name=kind, exact=True)).decode("utf-8-sig")
        app.page.keyboard.press("Escape")
        return saved

    app.open(run="demo-geography")
    app.page.get_by_role("tab", name="Many sentences").click()
    app.keyed("many-from").get_by_text("Upload").click()
    upload("\r\n\r\n".join(questions).encode())
    run.click()
    expect(app.page.get_by_text("No output for line 3")).to_be_visible()
    rows = list(csv.DictReader(io.StringIO(downloaded("CSV"))))
    assert [(row["line"], bool(row["error"])) for row in rows] == [("1", False), ("3", True), ("5", False)]
    assert [row["output"] for row in rows[::2]] == demo.model.predict(questions[::2])
    assert json.loads(rows[0]["answer"]) == ["columbus"]

    upload("café\n".encode("latin-1") * 400)
    expect(app.page.get_by_test_id("stAlert")).to_contain_text("UTF-8")
    expect(results).to_have_count(0)

    app.keyed("many-from").get_by_text("Paste").click()
    app.keyed("steer").get_by_role("button").click()
    app.type(f"force-start-{demo.manifest.id}", prefix := "_answer ( A , _count (")
    app.page.keyboard.press("Escape")
    expect(app.keyed("steering")).to_be_visible()
    app.keyed("pasted").locator("textarea").fill(questions[2])
    run.click()
    expect(results).to_contain_text("1 sentence.")
    expected, row = demo.model.explain(questions[2], prefix=prefix), json.loads(downloaded("JSON Lines"))
    assert (row["output"], row["answer"]) == (expected.output, expected.result.answer)


def test_the_app_opens_on_a_demo_whose_filters_write_different_things(app, app_store):
    sentence = "the grey rabbit follows the white mouse"
    explained = Run(app_store, app_store.find("demo-tasks")).model.explain(sentence)
    assert len(set(explained.filter_outputs)) == 4
    app.open(sentence=sentence)
    expect(app.page.locator(".lems-result")).to_contain_text("le lapin gris suit la souris blanche")
    expect(app.chart("sentence-map").locator(".textpoint")).to_have_count(4)
