import pytest
from playwright.sync_api import expect

from fitting import Monitor
from lems_app.store import Manifest
from tests.tiny import tiny_request

pytestmark = pytest.mark.browser
MARKED_UP = "**mine** <b>&</b> :smile:"


@pytest.fixture
def two_runs(app_store):
    requests = [tiny_request(app_store, "weak", epochs=1), tiny_request(app_store, "strong", epochs=20)]
    runs = [request.run(app_store, Monitor()) for request in requests]
    yield runs
    for run in runs:
        if app_store.get(run.id):
            app_store.delete(run.id)


def press(app, action, run_id):
    app.keyed(f"{action}-{run_id}").locator("button:visible").click()
    return app.page.get_by_role("dialog")


def upload(app, name, contents):
    file = {"name": name, "mimeType": "application/zip", "buffer": contents}
    app.page.get_by_role("dialog").locator("input[type=file]").set_input_files(file)


def test_a_run_is_renamed_exported_deleted_and_imported(app, app_store, two_runs):
    run = two_runs[0]
    app.open("Runs")
    dialog, card = press(app, "rename", run.id), app.keyed(f"card-{run.id}")
    dialog.get_by_label("Name").fill("strong")
    dialog.get_by_role("button", name="Save").click()
    expect(dialog).to_contain_text("already called strong")
    dialog.get_by_label("Name").fill(MARKED_UP)
    dialog.get_by_role("button", name="Save").click()
    expect(card).to_contain_text("**mine** <b>&</b>")
    app.settle()

    exported = app.download(press(app, "export", run.id).get_by_role("button", name="Download"))
    dialog.get_by_role("button", name="Close").click()
    expect(dialog).to_have_count(0)
    press(app, "delete", run.id).get_by_role("button", name="Delete for good").click()
    expect(card).to_have_count(0)
    assert not app_store.has(run.stages["backbone"])
    app.settle()

    press(app, "runs", "import")
    upload(app, "cut.lems", exported[:-100])
    expect(dialog).to_contain_text("cut.lems is damaged")
    upload(app, "whole.lems", exported)
    expect(card).to_be_visible()
    assert app_store.find(MARKED_UP).stages == run.stages
    assert all(map(app_store.has, run.stages.values()))


def test_two_runs_are_compared_until_one_is_deleted(app, app_store, two_runs):
    weak, strong = two_runs
    app.open("Errors", run=weak.id)
    app.options(f"against-{weak.id}").get_by_text("Run: strong").click()
    expect(app.keyed("headlines")).to_contain_text("strong scores higher than weak")
    app.page.get_by_role("tab", name="Against").click()
    app.page.get_by_role("radio", name="test").click()
    scores = "".join(f"{run.details['metrics']['test']['exact']:.1f}" for run in (weak, strong))
    expect(app.keyed("table-scores")).to_contain_text(f"Exact match{scores}")
    expect(app.page.get_by_role("row").filter(has_text="Passes over the data")).to_contain_text("epochs120")

    app_store.delete(strong.id)
    app.page.get_by_role("radio", name="dev").click()
    expect(app.page.get_by_role("tab", name="Against")).to_have_count(0)


def test_a_run_in_a_later_format_is_explained_and_can_be_deleted(app, app_store):
    later = app_store.save(Manifest(id="run-later", kind="run", name="later", stages={}))
    (app_store.folder(later) / "manifest.json").write_text('{"format": 99}')
    app.open("Runs")
    expect(app.page.get_by_text("Upgrade LEMS Explorer")).to_be_visible()
    press(app, "delete", later.id).get_by_role("button", name="Delete for good").click()
    expect(app.page.get_by_text("Deleted run-later")).to_be_visible()
    assert not app_store.unreadable()
