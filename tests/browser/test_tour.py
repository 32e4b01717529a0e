"""The loop of docs/tour.md: see, find, fix and prove."""

import io
import zipfile
from itertools import permutations

import pytest
from playwright.sync_api import expect

from tests.browser.test_train import fill, upload
from tests.tiny import WORDS
from tests.tiny_models import tiny_model

pytestmark = [pytest.mark.browser, pytest.mark.public_data]


def test_from_the_demo_to_a_report_and_an_adapter(app, app_store, finish, tmp_path):
    def press(name, role="button"):
        app.page.get_by_role(role, name=name).first.click()

    app.open()
    app.type("sentence", "14 march 2021")
    expect(app.page.locator(".lems-result")).to_contain_text("2021 - 03 - 14")

    app.visit("Train")
    press("A system's outputs", "radio")
    app.keyed("outputs-origin").get_by_text("A data set").click()
    expect(app.keyed("start").get_by_role("button")).to_be_enabled()
    press("Analyse the outputs")
    systems = finish("evaluation")
    press("See the errors", "link")
    expect(app.keyed("headlines")).to_contain_text("scores higher than")

    folder = tiny_model("t5", tmp_path / "checkpoint")["model"]
    lines = [f"{' '.join(words)}\t{' '.join(words[::-1]).upper()}\n" for words in permutations(WORDS, 4)]
    (tmp_path / "order.tsv").write_text("".join(lines))
    app.visit("Train")
    press("A pretrained model", "radio")
    app.keyed("origin").get_by_text("Your own files").click()
    upload(app, tmp_path / "order.tsv")
    app.options("model").get_by_text("Another model").click()
    fill(app, "own-model", tmp_path)
    expect(app.page.get_by_text("has no config.json")).to_be_visible()
    fill(app, "own-model", folder)
    fill(app, "prompt-", "Say:")
    expect(app.keyed("starting")).to_contain_text("About")
    press("Load and look")
    frozen = finish("run")
    assert {"prompt": "Say:", "frozen": True}.items() <= frozen.details["recipe"]["config"].items()

    press("See its map", "link")
    app.type("search", "score<50")
    expect(app.page.locator(".lems-count")).to_be_visible()
    expect(app.keyed("train-filter")).to_have_count(0)
    app.type("search", '"red" "green" "blue" "ball"')
    press("Train a filter for these")
    expect(app.page.get_by_text("Choose a larger group")).to_be_visible()
    app.type("search", '"red"')
    expect(app.page.locator(".lems-count")).to_have_text("240")
    expect(app.page.get_by_text("190 pairs to learn from")).to_be_visible()
    press("Train a filter for these")
    tuned = finish("run")
    card = app.keyed(f"job-{tuned.id}")
    for said in ("Inside the group, ", "keeps its filter and its output", "Equal training without a group"):
        expect(card).to_contain_text(said)

    card.get_by_role("link", name="Try it").click()
    expect(app.page.get_by_text("With filter 2 for")).to_be_visible()
    app.type("sentence", "Red ball")
    expect(app.page.get_by_text("The star is yours")).to_be_visible()
    app.visit("Errors")
    expect(app.page.get_by_text("Inside the group, ")).to_be_visible()
    assert b"Inside the group" in app.download(app.page.get_by_role("button", name="Report"))
    app.visit("Runs")
    app.keyed(f"export-{tuned.id}").get_by_role("button").click()
    archive = zipfile.ZipFile(
        io.BytesIO(app.download(app.page.get_by_role("button", name='Filter 2: "red"')))
    )
    assert "adapter_model.safetensors" in archive.namelist()
    for made in (systems, frozen, tuned):
        app_store.delete(made.id)
