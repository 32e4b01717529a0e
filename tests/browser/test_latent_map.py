import io
import re
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from PIL import Image
from playwright.sync_api import expect

from lems_app.experiments.maps import stored_umap
from lems_app.experiments.runs import Run

pytestmark = pytest.mark.browser

MAP = "latent-map"


@pytest.fixture(scope="module")
def demo(app_store):
    return Run(app_store, app_store.find("demo-geography"))


@pytest.fixture(scope="module")
def points(demo):
    return stored_umap(demo.store.path(demo.manifest.stages["projection"]), demo.vectors[1]).points


def box(left, right, bottom, top):
    return [(left, bottom), (right, bottom), (right, top), (left, top)]


def between(points, corners, slack):
    low, high = np.min(corners, axis=0) - slack, np.max(corners, axis=0) + slack
    return set(np.flatnonzero(((points > low) & (points < high)).all(axis=1)))


def test_a_lasso_becomes_a_table_a_score_and_an_export(app, demo, points):
    app.open("Latent_map")
    corners = app.within(MAP, box(0.03, 0.55, 0.03, 0.97))
    app.drag(MAP, corners)
    app.page.get_by_role("button", name="Download").click()
    saved = pd.read_csv(io.BytesIO(app.download(app.page.get_by_role("button", name="CSV", exact=True))))

    pixel = np.ptp(points, axis=0) / 200
    assert set() < between(points, corners, -pixel) <= set(saved["row"]) <= between(points, corners, pixel)
    assert saved["source"].tolist() == demo.sentences["source"].iloc[saved["row"]].tolist()
    assert app.page.locator(".lems-count").inner_text() == f"{len(saved):,}"
    assert app.page.locator(".lems-selected td").first.inner_text() == saved["source"][0]
    held_out = demo.sentences[demo.sentences["split"] != "train"]
    rest, these = 100 * held_out.groupby(held_out.index.isin(saved["row"]))["correct"].mean()
    scores = app.page.locator(".lems-selection tr", has_text="Held out").locator("td").all_inner_texts()
    assert scores[1:] == [f"{these:.1f}", f"{rest:.1f}"]

    # A point inside the lasso can still be clicked, and Back returns to the selection.
    app.page.keyboard.press("Escape")
    inside = np.array(sorted(between(points, corners, -10 * pixel)))
    gaps = np.linalg.norm((points[inside, None] - points) / pixel, axis=2)
    row = inside[np.sort(gaps, axis=1)[:, 1].argmax()]
    app.page.get_by_text("Labels").click()
    expect(app.chart(MAP).locator(".annotation")).to_have_count(0)
    app.click_point(MAP, *points[row])
    expect(app.page.locator(".lems-sentence")).to_contain_text(demo.sentences["reference"][row])
    app.page.get_by_role("button", name="Back").click()
    expect(app.page.locator(".lems-count")).to_have_text(f"{len(saved):,}")


def test_zoom_and_selection_survive_colour_and_search_and_reach_the_exported_figure(app, demo):
    app.open("Latent_map")
    tool = app.keyed(MAP).get_by_role
    whole = app.within(MAP, [(0, 0), (1, 1)])
    tool("button", name="Zoom").click()
    expect(tool("button", name="Zoom")).to_have_attribute("aria-pressed", "true")
    app.drag(MAP, app.within(MAP, [(0.1, 0.9), (0.5, 0.5), (0.9, 0.1)]))
    tool("button", name="Lasso").click()
    expect(tool("button", name="Lasso")).to_have_attribute("aria-pressed", "true")
    zoomed = app.within(MAP, [(0, 0), (1, 1)])
    app.drag(MAP, app.within(MAP, box(0.05, 0.95, 0.05, 0.95)))
    count = app.page.locator(".lems-count")
    lassoed = count.inner_text()

    app.options("colour").get_by_text("Column: mood").click()
    expect(app.chart(MAP).locator(".legend")).to_contain_text("command")
    app.type("search", "river")
    expect(count).not_to_have_text(lassoed)
    app.type("search", "")
    expect(count).to_have_text(lassoed)
    expect(app.chart(MAP).locator(".legend")).not_to_contain_text("Not selected")
    assert app.within(MAP, [(0, 0), (1, 1)]) == zoomed != whole
    expect(app.chart(MAP).locator(".selectionlayer path").first).to_be_attached()

    svg = ElementTree.fromstring(app.download(tool("button", name="SVG")))
    assert sum("point" in element.get("class", "").split() for element in svg.iter()) == len(demo.sentences)
    png = Image.open(io.BytesIO(app.download(tool("button", name="PNG"))))
    assert png.width == 3 * int(svg.get("width"))

    tool("button", name="Reset").click()
    expect(count).to_have_count(0)
    assert np.allclose(app.within(MAP, [(0, 0), (1, 1)]), whole)


def test_both_sides_of_t_are_drawn_with_webgl_and_exported_as_vectors(app, demo):
    app.open("Latent_map")
    app.page.get_by_text("Before and after").click()
    expect(app.chart(MAP)).to_contain_text("Before T")
    expect(app.page.get_by_text(re.compile(r"trustworthiness [01]\.\d\d"))).to_have_count(2)
    assert app.chart(MAP).evaluate("plot => plot.data[0].type") == "scattergl"
    svg = app.download(app.keyed(MAP).get_by_role("button", name="SVG")).decode()
    assert len(re.findall('class="point[ "]', svg)) == 2 * len(demo.sentences)
    assert "<image" not in svg

    saved = pd.read_parquet(io.BytesIO(app.download(app.page.get_by_role("button", name="Vectors"))))
    assert np.array_equal(np.stack(saved["vector"]), demo.vectors[1])
    assert {"umap", "umap_before_t", "vector_before_t", "filter", "mood"} < set(saved)
