import io
import zipfile

import pytest
from playwright.sync_api import expect

from tests.browser.test_train import FEW, fill, upload
from tests.tiny_models import tiny_model

pytestmark = pytest.mark.browser


def test_train_on_a_checkpoint_type_a_sentence_and_take_an_adapter_away(app, app_store, tmp_path):
    folder = tiny_model("t5", tmp_path / "checkpoint")["model"]
    (tmp_path / "order.tsv").write_text("".join(f"{source}\t{target}\n" for source, target in FEW))
    app.open("Train", have="A pretrained model", origin="Your own files")
    upload(app, tmp_path / "order.tsv")
    app.options("model").get_by_text("Another model").click()
    fill(app, "own-model", tmp_path)
    expect(app.keyed("starting")).to_contain_text("has no config.json")
    fill(app, "own-model", folder)
    fill(app, "prompt-", "Say:")
    app.keyed("preset").get_by_text("quick").click()
    fill(app, "name", "adapted")
    expect(app.keyed("starting")).to_contain_text("About")
    app.keyed("start").get_by_role("button").click()
    expect(app.keyed("jobs").get_by_role("link").first).to_be_visible(timeout=600_000)
    run = app_store.find("adapted")
    assert run.details["recipe"]["config"]["prompt"] == "Say:"

    app.open(run=run.id)
    app.type("sentence", "Red ball")
    expect(app.page.get_by_text("The star is yours")).to_be_visible()
    app.open("Runs")
    app.keyed(f"export-{run.id}").get_by_role("button").click()
    archive = zipfile.ZipFile(io.BytesIO(app.download(app.page.get_by_role("button", name="Filter 1"))))
    assert "adapter_model.safetensors" in archive.namelist()
    app_store.delete(run.id)
