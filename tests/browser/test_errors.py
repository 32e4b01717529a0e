import io

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect

from lems_app.experiments.inspection import Inspection
from lems_app.experiments.runs import Run
from tests.made_up_outputs import COUNT, MARKUP, written

pytestmark = pytest.mark.browser


def test_uploaded_outputs_are_analysed_read_and_exported(app, app_store, finish, tmp_path):
    files = written(tmp_path)
    (short := tmp_path / "short.txt").write_text("one line\n")
    app.open("Train")
    app.page.get_by_role("radio", name="A system's outputs").click()
    for role, chosen in [
        ("source", [files["source"]]),
        ("systems", [files["faulty"], files["good"]]),
        ("references", [short]),
    ]:
        app.upload(f"outputs-{role}", chosen)
        expect(app.keyed(f"outputs-{role}").get_by_role("button", name="Remove", exact=True)).to_have_count(
            len(chosen)
        )
        app.settle()
    expect(app.page.get_by_test_id("stAlertContentError")).to_contain_text("short.txt")
    expect(app.keyed("start").get_by_role("button")).to_be_disabled()
    app.keyed("outputs-references").get_by_role("button", name="Remove", exact=True).click()
    app.settle()
    app.upload("outputs-references", files["first"])
    expect(app.page.get_by_text("References: first.txt. Systems: faulty, good.")).to_be_visible()
    app.type("name", "uploaded")
    app.settle()
    app.keyed("start").get_by_role("button").click()
    finish("evaluation")
    expect(app.page.get_by_text("Already made, as uploaded")).to_be_visible()
    app.page.get_by_role("link", name="See the errors").first.click()

    expect(app.keyed("headlines")).to_contain_text("good scores higher than faulty")
    expect(app.keyed("headlines")).to_contain_text("No weak slice of good was found")
    app.options(f"system-{app_store.find('uploaded').id}").get_by_text("faulty").click()
    expect(app.keyed("headlines")).to_contain_text("faulty is weaker where the source has “?”")
    app.settle()
    app.page.get_by_role("button", name="Examples").first.click()
    dialog = app.page.get_by_role("dialog")
    expect(dialog.locator(".lems-examples tr")).to_have_count(1 + COUNT // 6)
    expect(dialog).to_contain_text(MARKUP)
    dialog.get_by_role("link", name="Map").click()
    expect(app.page.locator(".lems-count")).to_have_text(str(COUNT // 6))
    app.page.get_by_test_id("stSidebar").get_by_role("link", name="Errors").click()

    app.page.get_by_role("tab", name="Where").click()
    app.keyed("table-own-slices").get_by_role("button", name="Download").click()
    table = pd.read_csv(io.BytesIO(app.download(app.page.get_by_role("button", name="CSV"))))
    assert table["Sentences"].tolist() == [COUNT // 6] and table["Difference"][0] < 0
    assert rb"\toprule" in app.download(app.page.get_by_role("button", name="LaTeX"))
    app.page.keyboard.press("Escape")
    assert b"faulty is weaker where" in app.download(app.page.get_by_role("button", name="Report"))

    # Someone who has not chosen a run finds their own outputs, even by way of Home.
    app.open()
    app.page.get_by_test_id("stSidebar").get_by_role("link", name="Errors").click()
    expect(app.keyed("headlines")).to_contain_text("good scores higher than faulty")
    app_store.delete("uploaded")


def test_a_comparisons_link_opens_the_same_comparison_in_a_new_tab(app, app_store):
    view = Inspection(app_store, app_store.find("demo-two-systems")).view().against_best
    app.open("Errors", run="demo-two-systems")
    app.page.get_by_role("tab", name="Against").click()
    expect(app.page.get_by_text("Sentences that differ most")).to_be_visible()
    app.settle()
    link = app.page.get_by_role("tabpanel").get_by_role("link", name="Map")
    app.page.goto(link.evaluate("link => link.href"))
    expect(app.page.locator(".lems-count")).to_have_text(f"{len(view.differing):,}")
    rows = app.page.locator(".lems-selection table").first.locator("tr")
    chosen = np.isin(np.arange(len(view.evaluation)), view.differing)
    for row, system in enumerate([view.system, view.against], start=1):
        score = view.metric.format(view.evaluation.score(system, view.metric, chosen))
        expect(rows.nth(row).locator("td").first).to_have_text(system)
        expect(rows.nth(row).locator("b")).to_have_text(score)


def test_a_run_is_tried_on_a_new_test_file_whose_map_offers_a_filter(app, app_store, finish, tmp_path):
    run = Run(app_store, app_store.find("demo-geography"))
    pairs = run.dataset.test.take(range(25))
    (tmp_path / "new.tsv").write_text("\n".join(map("\t".join, pairs)))
    app.open("Errors", run=run.name)
    app.page.get_by_role("link", name="Try this run on a new test set").click()
    app.upload("new-test-files", tmp_path / "new.tsv")
    expect(app.page.get_by_text("on the CPU").or_(app.page.get_by_text("on the GPU"))).to_be_visible()
    app.page.get_by_role("button", name="Decode and analyse").click()
    kept = Inspection(app_store, finish("evaluation"))
    assert kept.name == "demo-geography on new.tsv"
    assert kept.evaluation.systems[run.name].texts == run.model.predict(pairs.sources)
    app.page.get_by_role("link", name="See the map").first.click()
    app.type("search", '"state"')
    own = run.view().matching('"state"') & run.evaluation.trained
    expect(app.page.get_by_text(f"{own.sum():,} pairs to learn from")).to_be_visible()
    app_store.delete(kept.manifest.id)


def test_every_tab_of_the_demo_fits_a_phone(app):
    app.page.set_viewport_size({"width": 390, "height": 800})
    app.open("Errors", run="demo-two-systems")
    shown = {
        "Systems": "Ties with",
        "Where": "new phrasing",
        "In what way": "Malformed",
        "Against": "is better ·",
    }
    for tab, text in (shown | {"Sentences": "The worst come first"}).items():
        app.page.get_by_role("tab", name=tab).dispatch_event("click")
        expect(app.page.get_by_role("tabpanel", name=tab)).to_contain_text(text)
        assert app.page.get_by_test_id("stMain").evaluate("main => main.scrollWidth <= main.clientWidth")
    app.type("errors-search", "lenght>3")
    expect(app.page.get_by_test_id("stAlertContentError")).to_contain_text("There is no column lenght")
