import io
import re
from itertools import combinations
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from PIL import Image
from playwright.sync_api import expect
from sklearn.metrics import adjusted_rand_score

from lems_analysis.regions import Regions
from lems_app.experiments.maps import stored_umap
from lems_app.experiments.runs import Run

pytestmark = pytest.mark.browser

MAP, LABELS = "latent-map", ".lems-regions button"


@pytest.fixture(scope="module")
def demo(app_store):
    return Run(app_store, app_store.find("demo-geography"))


@pytest.fixture(scope="module")
def points(demo):
    return stored_umap(demo.store.path(demo.manifest.stages["projection"]), demo.evaluation.vectors).points


def box(left, right, bottom, top):
    return [(left, bottom), (right, bottom), (right, top), (left, top)]


def between(points, corners, slack):
    low, high = np.min(corners, axis=0) - slack, np.max(corners, axis=0) + slack
    return set(np.flatnonzero(((points > low) & (points < high)).all(axis=1)))


def use(app, name):
    tool = app.keyed(MAP).get_by_role("button", name=name, exact=True)
    tool.click()
    expect(tool).to_have_attribute("aria-pressed", "true")


def selected(app):
    app.settle()
    app.page.get_by_role("button", name="Download").click()
    saved = app.download(app.keyed("download-selected-sentences-csv").get_by_role("button"))
    app.page.keyboard.press("Escape")
    return pd.read_csv(io.BytesIO(saved))


def lit(app):
    """The rows that are drawn, and neither dimmed nor grey."""
    rows = """plot => plot._fullData
        .filter(each => each.visible === true && each.customdata && !each.name.startsWith('Not selected'))
        .flatMap(each => each.selectedpoints?.map(at => each.customdata[at]) ?? [...each.customdata])"""
    return set(app.chart(MAP).evaluate(rows))


def label_boxes(app):
    """Which must lie apart, and inside the chart."""
    app.chart(MAP)
    app.settle()
    boxes = app.page.locator(LABELS).evaluate_all(
        "all => all.map(each => each.getBoundingClientRect().toJSON())"
    )
    frame = app.chart(MAP).bounding_box()
    assert all(frame["x"] <= each["left"] < each["right"] <= frame["x"] + frame["width"] for each in boxes)
    for a, b in combinations(boxes, 2):
        assert a["right"] <= b["left"] or b["right"] <= a["left"] or abs(a["top"] - b["top"]) >= a["height"]
    return boxes


def test_a_lasso_becomes_a_table_a_score_and_an_export(app, demo, points):
    app.open("Latent_map", run="demo-geography")
    corners = app.within(MAP, box(0.03, 0.55, 0.03, 0.97))
    app.drag(MAP, corners)
    saved = selected(app)

    pixel = np.ptp(points, axis=0) / 200
    assert set() < between(points, corners, -pixel) <= set(saved["row"]) <= between(points, corners, pixel)
    assert saved["source"].tolist() == demo.sentences["source"].iloc[saved["row"]].tolist()
    assert app.page.locator(".lems-count").inner_text() == f"{len(saved):,}"
    assert app.page.locator(".lems-selected td").first.inner_text() == saved["source"][0]
    tested = demo.sentences[demo.sentences["split"] == "test"]
    rest, these = 100 * tested.groupby(tested.index.isin(saved["row"]))["correct"].mean()
    scores = app.page.locator(".lems-selection tr", has_text="Test").locator("td").all_inner_texts()
    assert scores[1:] == [f"{these:.1f}", f"{rest:.1f}"]

    # A point inside the lasso can still be clicked, and Back returns to the selection.
    inside = np.array(sorted(between(points, corners, -10 * pixel)))
    gaps = np.linalg.norm((points[inside, None] - points) / pixel, axis=2)
    row = inside[np.sort(gaps, axis=1)[:, 1].argmax()]
    app.page.get_by_text("Labels").click()
    expect(app.page.locator(LABELS)).to_have_count(0)
    app.click_point(MAP, *points[row])
    expect(app.page.locator(".lems-sentence")).to_contain_text(demo.sentences["reference"][row])
    app.page.get_by_role("button", name="Back").click()
    expect(app.page.locator(".lems-count")).to_have_text(f"{len(saved):,}")


def test_zoom_and_selection_survive_colour_and_search_and_reach_the_exported_figure(app, demo):
    app.open("Latent_map", run="demo-geography")
    tool = app.keyed(MAP).get_by_role
    whole = app.within(MAP, [(0, 0), (1, 1)])
    use(app, "Zoom")
    app.drag(MAP, app.within(MAP, [(0.1, 0.9), (0.5, 0.5), (0.9, 0.1)]))
    use(app, "Lasso")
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

    app.type("search", "river")
    expect(count).not_to_have_text(lassoed)
    tool("button", name="Reset").click()
    expect(count).to_have_count(0)
    expect(app.keyed("search").locator("input")).to_have_value("")
    assert np.allclose(app.within(MAP, [(0, 0), (1, 1)]), whole)


def test_both_sides_of_t_are_drawn_with_webgl_and_exported_as_vectors(app, demo):
    app.open("Latent_map", run="demo-geography")
    app.page.get_by_text("Density", exact=True).click()
    app.page.get_by_text("Before and after").click()
    expect(app.chart(MAP)).to_contain_text("Before T")
    expect(app.page.get_by_text(re.compile(r"trustworthiness [01]\.\d\d"))).to_have_count(2)
    assert app.chart(MAP).evaluate("plot => plot.data[0].type") == "scattergl"
    svg = app.download(app.keyed(MAP).get_by_role("button", name="SVG")).decode()
    assert len(re.findall('class="point[ "]', svg)) == 2 * len(demo.sentences)
    assert "<image" not in svg

    saved = pd.read_parquet(io.BytesIO(app.download(app.page.get_by_role("button", name="Vectors"))))
    assert np.array_equal(np.stack(saved["vector"]), demo.evaluation.vectors)
    assert {"umap", "umap_before_t", "vector_before_t", "filter", "mood"} < set(saved)


def test_what_is_lit_is_what_is_selected_and_it_outlives_the_page(app, demo):
    app.open("Latent_map", run="demo-geography")
    count, entry = app.page.locator(".lems-count"), app.chart(MAP).locator(".legendtoggle")
    app.drag(MAP, app.within(MAP, box(0.03, 0.2, 0.3, 0.7)))
    first = count.inner_text()
    app.page.keyboard.down("Shift")
    app.drag(MAP, app.within(MAP, box(0.15, 0.6, 0.55, 0.75)))
    expect(count).not_to_have_text(first)
    second = count.inner_text()
    app.drag(MAP, app.within(MAP, [(0.05, 0.02), (0.4, 0.25), (0.4, 0.02), (0.05, 0.25)]))  # crosses itself
    app.page.keyboard.up("Shift")
    expect(count).not_to_have_text(second)
    both = set(selected(app)["row"])
    assert both == lit(app) and len(both) > int(first.replace(",", ""))

    entry.nth(1).click()
    blue = {row for row in both if demo.sentences["filter"][row] == 0}
    expect(count).to_have_text(f"{len(blue):,}")
    assert lit(app) == blue
    app.page.get_by_role("link", name="Runs").click()
    expect(count).to_have_count(0)
    app.settle()
    for come_back in (app.page.get_by_role("link", name="Latent map").first.click, app.page.reload):
        come_back()
        expect(count).to_have_text(f"{len(blue):,}")
        assert lit(app) == blue

    app.options("colour").get_by_text("Column: mood").click()
    expect(count).to_have_text(f"{len(both):,}")
    assert lit(app) == both


def test_only_holds_with_its_menu_closed_and_decides_the_group_that_is_offered(app, demo):
    app.open("Latent_map", run="demo-geography")
    frame, count = demo.sentences, app.page.locator(".lems-count")
    app.keyed("only").get_by_role("button").click()
    for name in ("train", "1"):  # The menu stays open.
        app.page.get_by_test_id("stPopoverBody").get_by_role("button", name=name, exact=True).click()
        app.settle()
    app.page.keyboard.press("Escape")
    app.type("search", "length>=8")
    size = (demo.view().matching("length>=8") & (frame["split"] == "train") & (frame["filter"] == 1)).sum()
    expect(count).to_have_text(f"{size:,}")
    expect(app.page.get_by_text(f"{size:,} pairs to learn from")).to_be_visible()


def test_a_hidden_cluster_loses_its_labels(app, demo, points):
    app.open("Latent_map", run="demo-geography")
    regions, labels = Regions(demo.sentences["source"], points), app.page.locator(LABELS)
    shares = {
        each.label: demo.sentences["filter"][regions.mask(at)].mean() for at, each in enumerate(regions.each)
    }
    expect(labels.first).to_be_visible()
    gone = next(text for text in labels.all_inner_texts() if shares[text] > 0.5)
    app.chart(MAP).locator(".legendtoggle").nth(1).click()
    expect(labels.get_by_text(gone, exact=True)).to_have_count(0)
    assert max(shares[text] for text in labels.all_inner_texts()) < 0.5


def test_in_3d_the_labels_and_the_exported_figure_follow_the_camera(app):
    app.open("Latent_map", run="demo-geography")
    app.page.get_by_text("3-D", exact=True).click()
    tool = app.keyed(MAP).get_by_role
    expect(tool("button", name="Rotate")).to_be_visible()
    tool("button", name="Reset").click()
    app.settle()
    plot = app.chart(MAP)
    eye = "plot => Object.values(plot._fullLayout.scene._scene.getCamera().eye)"
    first, frame = plot.evaluate(eye), plot.bounding_box()
    app.page.mouse.move(frame["x"] + 60, frame["y"] + 60)
    app.page.mouse.down()
    app.page.mouse.move(frame["x"] + 90, frame["y"] + 65)
    app.page.mouse.up()
    app.page.mouse.wheel(0, -50)
    app.page.wait_for_timeout(1500)  # The camera glides to rest.
    app.settle()
    turned, places = plot.evaluate(eye), sorted(each["x"] for each in label_boxes(app))
    assert turned != pytest.approx(first, abs=0.05)
    app.page.evaluate(
        "() => { Plotly.downloadImage = figure => window.exported = figure.layout.scene.camera.eye }"
    )
    tool("button", name="PNG").click()
    assert app.page.evaluate("Object.values(exported)") == pytest.approx(turned)
    app.reload()  # which places the labels afresh
    assert app.chart(MAP).evaluate(eye) == pytest.approx(turned, abs=0.01)
    assert sorted(each["x"] for each in label_boxes(app)) == pytest.approx(places, abs=2)


def test_labels_are_finer_on_zooming_and_select_their_regions(app, demo, points):
    app.open("Latent_map", run="demo-geography")
    regions, labels = Regions(demo.sentences["source"], points), app.page.locator(LABELS)
    numbers = {region.label: number for number, region in enumerate(regions.each)}
    expect(labels.first).to_be_visible()
    broad = labels.all_inner_texts()
    assert len(label_boxes(app)) >= 6
    use(app, "Zoom")
    app.drag(MAP, regions.each[0].centre + regions.each[0].spread * np.array([[-1, 1], [0, 0], [1, -1]]))
    app.settle()
    finer = [text for text in labels.all_inner_texts() if text not in broad]
    assert len(label_boxes(app)) >= len(finer) > 3
    app.page.get_by_role("button", name=finer[0], exact=True).click()
    assert set(selected(app)["row"]) == set(np.flatnonzero(regions.mask(numbers[finer[0]]))) == lit(app)
    assert finer[0] in app.download(app.keyed(MAP).get_by_role("button", name="SVG")).decode()


def test_links_searches_and_which_of_them_get_a_test(app, demo):
    app.open("Latent_map", run="demo-geography", search="row=3,1900-1950")
    verdict = app.page.locator(".lems-verdict")
    assert set(selected(app)["row"]) == {3, *range(1900, 1951)}
    expect(verdict).to_contain_text("No test")
    app.type("search", '"river" length>=5')
    expect(verdict).to_contain_text("±")
    app.type("search", "score<90")
    expect(verdict).to_contain_text("No test")
    app.type("search", "colour=red")
    expect(app.page.get_by_test_id("stAlertContentError")).to_contain_text("There is no column colour")
    app.keyed("weakest-0").get_by_role("button").click()
    expect(verdict).to_contain_text("A weak slice")

    app.type("search", "")
    app.options("colour").get_by_text("Right or wrong").click()
    expect(app.chart(MAP).locator(".legend")).to_contain_text("Wrong")
    app.drag(MAP, app.within(MAP, box(0.03, 0.55, 0.5, 0.97)))
    expect(verdict).to_contain_text("No test")
    app.keyed(MAP).get_by_role("button", name="Reset").click()
    expect(verdict).to_have_count(0)
    app.keyed("only").get_by_role("button").first.click()
    app.page.get_by_text("Wrong outputs").click()
    expect(verdict).to_contain_text("No test")
    app.page.keyboard.press("Escape")
    app.keyed(MAP).get_by_role("button", name="Reset").click()
    expect(verdict).to_have_count(0)

    app.keyed("search-by").get_by_text("Similarity").click()
    app.type("search", demo.sentences["source"][7])
    expect(app.page.locator(".lems-selected td").first).to_have_text(demo.sentences["source"][7])
    assert selected(app)["similarity"].is_monotonic_decreasing


@pytest.mark.parametrize("width", [1024, 390])
def test_nothing_is_cut_off_on_a_narrow_screen(app, demo, width):
    app.page.set_viewport_size({"width": width, "height": 800})
    app.open("Latent_map", run="demo-geography", search="river")
    ari = 100 * adjusted_rand_score(demo.sentences["filter"], demo.sentences["mood"])
    expect(app.keyed("agreement")).to_contain_text(f"{ari:.0f} of 100")
    assert label_boxes(app)
    beyond = """main => [...main.querySelectorAll('button, input, p, .legendtext, .lems-card, .lems-scroll')]
        .filter(each => each.getBoundingClientRect().right > innerWidth).map(each => each.textContent)"""
    assert app.page.get_by_test_id("stMainBlockContainer").evaluate(beyond) == []
