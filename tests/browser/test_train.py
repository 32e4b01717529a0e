import pytest
from playwright.sync_api import expect

from bitext.datasets import load_dataset
from bitext.readers import ReadOptions
from fitting import Monitor
from lems_app.experiments.study.stored import Study
from lems_app.jobs import Job
from tests.tiny import PAIRS, SETTINGS, tiny_request

pytestmark = pytest.mark.browser

FEW = list(PAIRS)[::5]  # so few that no page starts a UMAP job


def upload(app, *paths, split="train"):
    app.keyed(f"{split}-files").locator("input").set_input_files(paths)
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


def test_upload_a_file_start_a_study_reload_and_read_the_verdict(app, app_store, tmp_path):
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
    app.page.get_by_role("link", name="Read the verdict").click()
    manifest = app_store.find("word order", "study")
    study = Study(app_store, manifest)
    expect(app.keyed("verdict")).to_contain_text(study.verdict.headline)
    assert sum(study.report.sentences.values()) == len(FEW) + 1 and len(study.report.seeds) == 2
    assert {row.variant for row in study.report.rows} == {"lems", "single", "random"}
    Job(app_store, manifest.id).forget()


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
    source = app.page.get_by_role("combobox", name="Source")
    source.click()
    app.page.get_by_role("option", name="a.up").click()
    expect(app.keyed("preview")).to_contain_text(FEW[0][1] + FEW[0][0])
    app.page.get_by_text("Dev, test and facts").click()
    upload(app, dev, split="dev")
    expect(app.page.get_by_text("Dev sources that also occur in training: 1 pair")).to_be_visible()

    make_tiny(app)
    app.page.get_by_text("Use a GPU if there is one").click()
    expect(app.keyed("starting")).to_contain_text("Already trained")
    app.keyed("start").get_by_role("button").click()
    link = app.keyed(f"job-{run.id}").get_by_role("link", name="Try it")
    assert run.id in link.get_attribute("href")
    expect(app.keyed(f"job-{run.id}")).to_contain_text(f"{dataset.name}: lems, ")
    Job(app_store, run.id).forget()


def test_a_file_and_its_reading_outlast_a_visit_to_traam_whose_link_opens_the_right_form(app, tmp_path):
    (tmp_path / "kept.tsv").write_text("\n".join(map("\t".join, [("left", "right"), *FEW])))
    open_with_own_files(app)
    upload(app, tmp_path / "kept.tsv")
    app.page.get_by_role("combobox", name="Source").click()
    app.page.get_by_role("option").last.click()
    backwards = FEW[0][1] + FEW[0][0]
    expect(app.keyed("preview")).to_contain_text(backwards)

    sidebar = app.page.get_by_test_id("stSidebar")
    sidebar.get_by_role("link", name="TRAAM").click()
    expect(app.page.get_by_role("tab", name="New run")).to_be_visible()
    sidebar.get_by_role("link", name="Train").click()
    expect(app.keyed("kept-train-files")).to_contain_text("kept.tsv")
    expect(app.keyed("preview")).to_contain_text(backwards)

    sidebar.get_by_role("link", name="TRAAM").click()
    app.page.get_by_role("tab", name="New run").click()
    app.page.get_by_role("link", name="Or bring your own sentence pairs").click()
    start = app.page.get_by_role("button", name="Start TRAAM")
    expect(start).to_be_enabled()
    app.keyed("remove-train-files").get_by_role("button").click()
    expect(start).to_be_disabled()
