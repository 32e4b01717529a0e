import io
from pathlib import Path

import openpyxl
import pytest
from playwright.sync_api import expect

from bitext import Corpus, Dataset
from fitting import Monitor
from lems_app.figures.theme import DARK, PAPER
from lems_app.ui.shell import PAGES
from tests.tiny import tiny_request

pytestmark = pytest.mark.browser

MARKUP = "**a** <b>b</b> $c$ :red[d]"


@pytest.fixture(scope="module")
def marked_up(app_store):
    """A run with markup in its name, its sentences and a column, and too few sentences to start UMAP."""

    def corpus(numbers):
        sources = [f"{MARKUP} {number}" for number in numbers]
        return Corpus(sources, [f"=1+1 {source}" for source in sources], {MARKUP: [MARKUP] * len(sources)})

    dataset = Dataset(name="markup", train=corpus(range(20)), dev=corpus(range(20, 24)))
    return tiny_request(app_store, MARKUP, dataset, epochs=60, dropout=0).run(app_store, Monitor())


@pytest.mark.parametrize("title", list(PAGES)[1:])
def test_a_cold_deep_link_opens_its_page(app, title):
    app.open(Path(PAGES[title][0]).stem.partition("_")[2])
    expect(app.page).to_have_title(f"{title} · LEMS Explorer")
    expect(app.page.get_by_test_id("stSidebar").get_by_role("link")).to_have_count(len(PAGES))
    expect(app.page.get_by_test_id("stAlertContentError")).to_have_count(0)
    assert app.page.get_by_test_id("stMain").evaluate("main => main.scrollWidth <= main.clientWidth")


def test_the_chosen_run_follows_between_pages_and_is_in_the_address(app, marked_up):
    app.open(run="no such run")
    expect(app.page.get_by_test_id("stAlert")).to_contain_text("so this is demo-tasks")
    app.options("run").get_by_text(MARKUP).click()
    app.page.wait_for_url(f"**run={marked_up.id}*")
    for title in ("Train", "Latent map"):
        app.page.get_by_test_id("stSidebar").get_by_role("link", name=title).click()
        app.page.wait_for_url(f"**/{title.replace(' ', '_')}?*run={marked_up.id}*")
    expect(app.page.locator(".lems-facts")).to_contain_text("Sentences24")


def test_text_stays_text(app, marked_up):
    app.open(run=marked_up.id)
    expect(app.keyed("example-0")).to_contain_text(MARKUP)
    app.type("sentence", f"{MARKUP} <i>new</i>")
    expect(app.page.locator(".lems-result")).to_contain_text(MARKUP)
    expect(app.page.get_by_text("Training never showed")).to_contain_text("new")
    app.page.get_by_role("tab", name="Why this filter").click()
    expect(app.chart("word-influence")).to_contain_text("<b>b</b>")

    app.open("Latent_map", run=marked_up.id)
    expect(app.page.locator(".lems-cards")).to_contain_text(MARKUP)
    app.options("colour").get_by_text(f"Column: {MARKUP}").click()
    plot = app.chart("latent-map")
    expect(plot.locator(".legend")).to_have_text(MARKUP)
    app.page.get_by_text("Labels").click()
    expect(plot.get_by_role("button")).to_have_count(0)
    x, y = plot.evaluate("plot => [plot._fullData[0].x[0], plot._fullData[0].y[0]]")
    app.page.mouse.move(*app.pixels("latent-map", [(x, y)])[0])
    expect(plot.locator(".hovertext")).to_contain_text(MARKUP)

    app.type("search", "$c$")
    expect(app.page.locator(".lems-selected")).to_contain_text(f"=1+1 {MARKUP}")
    app.page.get_by_role("button", name="Download").click()
    sheet = openpyxl.load_workbook(
        io.BytesIO(app.download(app.page.get_by_role("button", name="Excel")))
    ).active
    reference = sheet.cell(2, [cell.value for cell in sheet[1]].index("reference") + 1)
    assert (reference.data_type, reference.value[:5]) == ("s", "=1+1 ")


def test_a_chart_follows_the_dark_theme(app):
    app.page.emulate_media(color_scheme="dark")
    app.open()
    assert app.chart("sentence-map").evaluate("plot => plot._fullLayout.paper_bgcolor").replace(" ", "") in (
        DARK[PAPER],
        "rgb({},{},{})".format(*bytes.fromhex(DARK[PAPER][1:])),
    )
