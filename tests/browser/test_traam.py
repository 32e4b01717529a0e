import re
from functools import partial
from itertools import combinations

import dendropy
import pytest
from playwright.sync_api import expect

from bitext.datasets import load_dataset
from fitting import Monitor
from lems_app.experiments.traam.request import TraamRequest
from traam_core import TRAAMConfig

pytestmark = pytest.mark.browser

_LABELS = """plot => [...plot.querySelectorAll('svg .textpoint text, svg .xtick text, svg .ytick text')]
    .filter(label => label.textContent)
    .map(label => [label.textContent, label.getBoundingClientRect().toJSON()])"""
# Shaped, the consonants of స్త్ర are tucked under one letter. Unshaped, they stand in a row.
_CONJUNCT_SHARE = """plot => {
    const label = plot.querySelector('.textpoint text'), probe = label.cloneNode();
    label.after(probe);
    const width = text => { probe.textContent = text; return probe.getComputedTextLength(); };
    const share = width('స్త్ర') / width('సతర');
    probe.remove();
    return share;
}"""


def assert_legible(app, key):
    """No two labels overlap, allowing for the empty tenth above and below a line, and none is cut off."""
    plot = app.chart(key)
    labels, frame = plot.evaluate(_LABELS), plot.bounding_box()
    assert len(labels) > 8
    for text, box in labels:
        assert frame["x"] - 1 <= box["left"] and box["right"] <= frame["x"] + frame["width"] + 1, text
    for (first, a), (second, b) in combinations(labels, 2):
        across = min(a["right"], b["right"]) - max(a["left"], b["left"])
        down = min(a["bottom"], b["bottom"]) - max(a["top"], b["top"])
        assert across <= 0 or down <= 0.1 * (a["height"] + b["height"]), (first, second)


def redrawn(app, key, action):
    before = app.chart(key).get_attribute("data-drawn")
    action()
    expect(app.chart(key)).not_to_have_attribute("data-drawn", before)
    app.settle()


def enter(box, text):
    box.fill(text)
    box.press("Enter")


def test_zooming_searching_and_exporting(app):
    app.open("TRAAM", traam="blocks-world")
    trail, selected = app.keyed("traam-trail").get_by_role("button"), app.keyed("traam-selected")
    assert_legible(app, "dendrogram")
    assert app.chart("dendrogram").evaluate(_CONJUNCT_SHARE) < 0.9
    for width in (390, 1024, 1280):
        redrawn(app, "dendrogram", partial(app.page.set_viewport_size, {"width": width, "height": 800}))
        assert_legible(app, "dendrogram")

    rings = app.chart("dendrogram").evaluate("plot => [plot.data.at(-1).x, plot.data.at(-1).y]")
    ring = min(zip(*rings, strict=True), key=lambda point: point[1])
    redrawn(app, "dendrogram", lambda: app.click_point("dendrogram", *ring))
    branch = trail.filter(has_text="Branch of", visible=True)
    size = int(re.sub(r"\D", "", branch.inner_text()))
    assert_legible(app, "dendrogram")
    app.page.get_by_role("button", name="Trees").click()
    newick = app.download(app.page.get_by_role("button", name="as Newick")).decode()
    assert len(dendropy.Tree.get(data=newick, schema="newick").leaf_nodes()) == size
    app.page.keyboard.press("Escape")
    assert "పైన" in app.download(app.keyed("dendrogram").get_by_role("button", name="SVG")).decode()
    redrawn(app, "dendrogram", trail.first.click)
    expect(branch).to_have_count(0)

    redrawn(app, "dendrogram", lambda: enter(app.keyed("traam-search").locator("input"), "వృత్తం కింద"))
    expect(selected.locator(".lems-large")).to_have_text(["వృత్తం కింద", "under the circle"])
    expect(app.keyed("traam-trail")).to_contain_text("found here")
    redrawn(app, "dendrogram", selected.get_by_role("button", name="Zoom to it").click)
    expect(app.chart("dendrogram")).to_contain_text("under the circle")
    row = app.chart("dendrogram").evaluate("plot => [plot.data[6].y[1], plot.data[6].text[1]]")
    app.click_point("dendrogram", 0.5, row[0])
    expect(selected.locator(".lems-large").last).to_have_text(row[1])


def test_typing_a_pair_and_the_slides_example(app):
    app.open("TRAAM", traam="blocks-world")
    app.page.get_by_role("tab", name="Parse a pair").click()
    app.chart("biparse")
    redrawn(
        app, "biparse", lambda: enter(app.page.get_by_label("Source", exact=True), "ఎర్రని బంతిని వృత్తం కింద ఉంచు")
    )
    target = app.page.get_by_label("Target", exact=True)
    redrawn(app, "biparse", lambda: enter(target, "put the red ball under the circle <b>now</b>"))
    expect(app.page.locator("code")).to_contain_text("A<A[A[ε/the]A[వృత్తం/circle]]A[కింద/under]>")
    expect(app.chart("biparse")).to_contain_text("<b>now</b>")
    expect(app.page.get_by_text("Never seen in training")).to_be_visible()
    for key in ("biparse", "alignment", "placed-phrases"):
        assert_legible(app, key)
    rows = "({data}) => data[4].customdata.map((click, n) => [click[0], data[4].y[n], data[6].text[n]])"
    phrases = [row for row in app.chart("placed-phrases").evaluate(rows) if row[0] == "phrase"]
    assert len(phrases) == app.page.locator("code").inner_text().count("/") - 2  # </b> has one too
    _, y, text = next(row for row in phrases if row[2] == "under the circle")
    app.click_point("placed-phrases", 0.5, y)
    expect(app.keyed("traam-phrase").locator(".lems-large").last).to_have_text(text)
    redrawn(app, "biparse", lambda: enter(app.page.get_by_label("Source", exact=True), "A<A[a/x]A[b/y]>"))
    expect(app.page.locator("code")).to_have_text("A<A[a/x]A[b/y]>")

    app.page.get_by_role("tab", name="two senses").click()
    cards = app.page.locator(".lems-card")
    expect(cards.first).to_contain_text(re.compile(r"(with|in) “\S*న్న”"))
    expect(cards.last).to_contain_text(re.compile("ends with “(పైన|కింద|పక్కన|వెనుక)”"))
    app.settle()
    heading = app.chart("placed-phrases").evaluate("plot => plot.data[0].y[0]")
    app.click_point("placed-phrases", 0.5, heading)
    expect(app.keyed("traam-trail")).to_contain_text("Branch of")


@pytest.fixture(scope="module")
def geography(app_store):
    """A TRAAM run on the corpus of the demo LEMS run."""
    dataset = load_dataset(["demo-geography"], limit=300)
    request = TraamRequest.of(app_store, dataset, TRAAMConfig(dim=8, steps=0), device="cpu", name="geo-traam")
    yield (manifest := request.run(app_store, Monitor()))
    app_store.delete(manifest.id)


def test_a_selection_on_the_map_shows_its_biconstituents(app, geography):
    app.open("Latent_map", run="demo-geography")
    app.type("search", "capital")
    expect(app.page.locator(".lems-biconstituents")).to_contain_text("capital")


def test_a_zoom_is_among_the_filtered_phrases_outlasts_a_reload_and_belongs_to_one_run(app, geography):
    app.open("TRAAM", traam="blocks-world")
    trail, search = app.keyed("traam-trail"), app.keyed("traam-search").locator("input")
    expect(trail).to_contain_text("All 997")
    app.keyed("traam-filter").get_by_role("button").click()
    app.page.get_by_role("button", name="straight", exact=True).click()
    expect(trail).to_contain_text("All 591")
    app.page.keyboard.press("Escape")
    app.settle()
    heading = app.chart("dendrogram").evaluate("plot => plot.data[0].y[0]")
    redrawn(app, "dendrogram", lambda: app.click_point("dendrogram", 0.5, heading))
    branch = re.search(r"Branch of [\d,]+", trail.inner_text())[0]
    enter(search, "circle")
    expect(trail).to_contain_text("found here")
    app.reload()
    expect(trail).to_contain_text("All 591")
    expect(trail).to_contain_text(branch)
    app.page.get_by_role("button", name="Show all").click()
    expect(app.page.get_by_text("seen at least 2 times")).to_have_count(0)
    app.settle()

    app.options("traam").get_by_text(geography.name, exact=True).click()
    expect(app.page.get_by_role("button", name="Show all")).to_be_visible()
    app.settle()
    expect(search).to_have_value("")
    app.page.get_by_role("tab", name="What gets reordered").click()
    expect(app.page.locator(".lems-swap")).to_have_count(6)
