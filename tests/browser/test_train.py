import tomllib

import numpy as np
import pytest
from playwright.sync_api import expect

from benchmarks.browser import ROOT
from bitext.datasets import load_dataset
from bitext.readers import ReadOptions, limits
from fitting import Monitor
from lems_app.experiments.study.stored import Study
from lems_app.jobs import submit
from tests.lems_app.jobs.counting import Counting
from tests.tiny import PAIRS, SETTINGS, tiny_request

pytestmark = pytest.mark.browser

FEW = list(PAIRS)[::5]  # so few that no page starts a UMAP job


def upload(app, *paths, split="train"):
    app.upload(f"{split}-files", paths)
    app.settle()


def fill(app, key, value):
    box = app.keyed(key).locator("input")
    box.fill(str(value))
    box.press("Enter")
    app.settle()


def open_with_own_files(app):
    app.open("Train")
    app.page.get_by_text("Your own files").click()
    expect(app.keyed("start").get_by_role("button")).to_be_disabled()


def make_tiny(app):
    app.page.get_by_text("More settings").click()
    for name, value in SETTINGS.items():
        fill(app, f"LEMSConfig-{name}", value)


def test_upload_a_file_start_a_study_reload_and_read_the_verdict(app, app_store, finish, tmp_path):
    rows = ["Word order", "Source;Target", "**b** <i>c</i>;$C$ B", "alone;", *map(";".join, FEW)]
    (tmp_path / "order.csv").write_text("\r\n".join(rows), encoding="utf-8-sig")
    open_with_own_files(app)
    upload(app, tmp_path / "order.csv")
    expect(app.keyed("preview")).to_contain_text("**b** <i>c</i>$C$ B")
    expect(app.page.get_by_text("Skipped 1 line (no target): line 4.")).to_be_visible()

    app.keyed("kind").get_by_text("Study").click()
    fill(app, "counts", "2-1")
    expect(app.keyed("starting")).to_contain_text("Cannot read the filter counts")
    fill(app, "counts", "1-2")
    fill(app, "seeds", 2)
    for variant in ("mgmae", "enc-dec"):
        app.keyed("variants").get_by_text(variant).click()
        app.settle()
    fill(app, "name", "word order")
    make_tiny(app)
    expect(app.keyed("starting")).to_contain_text("About")
    app.keyed("start").get_by_role("button").click()
    expect(app.keyed("jobs").get_by_role("button", name="Cancel")).to_be_visible()
    expect(app.keyed("starting")).to_contain_text("Under way")

    app.page.reload()
    study = Study(app_store, finish("study"))
    assert study.manifest.name == "word order"
    app.keyed("jobs").get_by_role("link", name="Read the verdict").click()
    expect(app.keyed("verdict")).to_contain_text(study.verdict.headline)
    assert sum(study.report.sentences.values()) == len(FEW) + 1 and len(study.report.seeds) == 2
    assert {row.variant for row in study.report.rows} == {"lems", "single", "random"}


def test_a_refused_upload_is_put_right_and_asks_for_the_run_that_the_library_would(app, app_store, tmp_path):
    files = {
        "a.en": [s for s, _ in FEW],
        "a.up": [t for _, t in FEW],
        "dev.tsv": [f"{FEW[0][1]}\t{FEW[0][0]}"],
    }
    for name, lines in files.items():
        (tmp_path / name).write_text("\n".join(lines))
    english, upper, dev = (str(tmp_path / name) for name in files)
    dataset = load_dataset([english, upper], dev=[dev], options=ReadOptions(source="a.up"))
    run = tiny_request(app_store, "backwards", dataset).run(app_store, Monitor())

    open_with_own_files(app)
    upload(app, english)
    expect(app.page.get_by_text("a.en has one column")).to_contain_text("with “Delimiter”")
    upload(app, upper)
    app.options(app.page.get_by_role("combobox", name="Source")).get_by_text("a.up").click()
    expect(app.keyed("preview")).to_contain_text(FEW[0][1] + FEW[0][0])
    app.page.get_by_text("Dev, test and facts").click()
    upload(app, dev, split="dev")
    expect(app.page.get_by_text("Left 1 pair out of training")).to_be_visible()

    make_tiny(app)
    app.page.get_by_text("Use a GPU if there is one").click()
    fill(app, "name", "another name")
    expect(app.keyed("starting")).to_contain_text("Already made, as backwards")
    expect(app.keyed("start").get_by_role("button")).to_be_disabled()
    assert run.id in app.keyed("starting").get_by_role("link", name="Try it").get_attribute("href")


def test_traams_link_opens_the_form_that_has_the_users_file(app, tmp_path):
    (tmp_path / "kept.tsv").write_text("\n".join(map("\t".join, FEW)))
    open_with_own_files(app)
    upload(app, tmp_path / "kept.tsv")
    app.keyed("have").get_by_text("A pretrained model").click()
    app.visit("TRAAM")
    app.page.get_by_role("tab", name="New run").click()
    app.page.get_by_role("link", name="Or bring your own sentence pairs").click()
    start = app.page.get_by_role("button", name="Start TRAAM")
    expect(start).to_be_enabled()
    app.keyed("train-files").get_by_role("button", name="Remove").click()
    expect(start).to_be_disabled()


def test_an_entry_that_cannot_be_used_is_named_and_nothing_starts(app, app_store):
    app.open("Train")
    app.page.get_by_text("More settings").click()
    start, before = app.keyed("start").get_by_role("button"), set(app_store.root.glob("jobs/*"))
    fill(app, "LEMSConfig-seed", 7)
    for kind, key, typed, message in [
        ("Run", "filters", "40", "Filters must be a whole number from 1 to 32, not 40"),
        ("Run", "filters", "2.5", "not 2.5"),
        ("Run", "LEMSConfig-dropout", "1.5", "dropout must be a number from 0 to 0.9, not 1.5"),
        ("Run", "limit", "many", "not 'many'"),
        ("Run", "name", "demo-geography", "Another run is already called demo-geography"),
        ("Study", "seeds", "0", "Seeds must be a whole number from 1"),
    ]:
        if kind == "Study":
            app.keyed("kind").get_by_text(kind).click()
        expect(start).to_be_enabled()
        app.keyed(key).locator("input").fill(typed)
        start.click(force=True)  # with no Enter, so that the entry and the click arrive together
        expect(app.page.get_by_test_id("stAlert").filter(has_text=message)).to_be_visible()
        expect(start).to_be_disabled()
        fill(app, key, "")
    assert set(app_store.root.glob("jobs/*")) == before


def test_sides_that_look_shifted_are_trained_on_only_if_the_user_says_so(app, tmp_path):
    lengths = np.random.default_rng(0).integers(2, 30, 400)
    lines = [f"{'word ' * length}{row}" for row, length in enumerate(lengths)]
    (tmp_path / "late.tsv").write_text(
        "\n".join(map("\t".join, zip(lines, map(str.upper, lines[1:]), strict=False)))
    )
    open_with_own_files(app)
    upload(app, tmp_path / "late.tsv")
    start = app.keyed("start").get_by_role("button")
    expect(app.page.get_by_test_id("stAlertContentError")).to_contain_text("seem shifted")
    expect(start).to_be_disabled()
    app.page.get_by_text("The pairs are right as they are").click()
    expect(start).to_be_enabled()


def test_a_jobs_card_stays_when_it_stops_and_follows_its_run(app, app_store):
    first, second = Counting("first", held=True), Counting("second", "elsewhere", held=True)
    jobs = [submit(app_store, request) for request in (first, second)]
    app.open("Train")
    card = app.keyed(f"job-{first.id}")
    expect(card).to_contain_text("Cancel")
    first.release(app_store)
    expect(card).to_contain_text("Done")
    second.release(app_store)
    jobs[1].wait()
    app_store.rename(first.id, "renamed")
    app_store.delete(second.id)
    app.page.reload()
    expect(app.keyed(f"job-{second.id}")).to_contain_text("has since been deleted")
    expect(card).to_have_count(0)  # only the last to stop keeps its place above the form
    app.page.get_by_text("Earlier jobs").click()
    expect(card).to_contain_text("renamed")
    app_store.delete(first.id)


def test_the_server_takes_files_as_large_as_the_page_offers_to():
    server = tomllib.loads((ROOT / ".streamlit" / "config.toml").read_text())["server"]
    assert server["maxUploadSize"] * 2**20 >= limits.MAX_BYTES


def test_a_column_is_offered_in_place_of_clusters_only_where_there_is_one(app, app_store, tmp_path):
    rows = [f"{source}\t{target}\t{'ab'[row % 2]}\t{row}" for row, (source, target) in enumerate(PAIRS)]
    (tmp_path / "domains.tsv").write_text("\n".join(["source\ttarget\tdomain\tid", *rows]))
    dataset = load_dataset([str(tmp_path / "domains.tsv")])
    run = tiny_request(app_store, "by domain", dataset, route_by="domain").run(app_store, Monitor())
    open_with_own_files(app)
    expect(app.keyed("route-by")).to_have_count(0)
    upload(app, tmp_path / "domains.tsv")
    options = app.options("route-by")
    expect(options).to_have_text(["Each value of the column “domain”"])
    options.click()
    expect(app.keyed("filters")).to_have_count(0)
    make_tiny(app)
    app.page.get_by_text("Use a GPU if there is one").click()
    expect(app.keyed("starting")).to_contain_text("Already made, as by domain")
    app.keyed("kind").get_by_text("Study").click()
    expect(app.keyed("starting")).to_contain_text("About")
    app_store.delete(run.id)


@pytest.mark.public_data
def test_the_pronunciation_study_starts_with_one_click(app):
    app.open("Train")
    app.page.get_by_role("button", name="Run the pronunciation study").click()
    expect(app.keyed("jobs")).to_contain_text("g2p: study of k = 1, 5 and 10; 3 seeds")
