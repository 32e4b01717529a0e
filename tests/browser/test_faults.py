"""The app while things happen behind its back."""

import pytest
from playwright.sync_api import expect

from benchmarks.browser import App
from fitting import Monitor
from lems_app.experiments.projection import ProjectionRequest
from lems_app.experiments.runs import Run
from lems_app.jobs import Job, submit
from tests.lems_app.jobs.counting import until
from tests.tiny import tiny_request

pytestmark = pytest.mark.browser
STATES = "Texas Ohio Utah Iowa Maine Idaho Nevada Oregon Kansas Georgia".split()  # noqa: SIM905


def test_a_run_deleted_while_a_tab_shows_it_gives_way_to_the_demo(app, app_store):
    run = tiny_request(app_store, "doomed", seed=7).run(app_store, Monitor())
    # Standing in as its worker keeps the page from spending a minute on UMAP.
    request = ProjectionRequest(run.id, run.stages["vectors"])
    umap = Job(app_store, request.id)
    life = umap.claim(request)
    try:
        app.open(run=run.id)
        app.chart("sentence-map")
        app_store.delete(run.id)
        app.type("sentence", "Which rivers run through Texas?")
        expect(app.page.get_by_text("so this is demo-geography")).to_be_visible()
        expect(app.page.locator(".lems-answer")).to_contain_text("rio grande")
    finally:
        life.release()
        umap.forget()


def test_ten_sessions_each_get_their_own_answer_while_a_job_trains(server, browser, app_store):
    sentences = [f"Which rivers run through {state}?" for state in STATES]
    outputs = Run(app_store, app_store.find("demo-geography")).model.predict(sentences)
    assert len(set(outputs)) > 5
    job = submit(app_store, tiny_request(app_store, "endless", epochs=10_000))
    tabs = [App(browser, server.url) for _ in sentences]
    try:
        until(lambda: job.status().curves)
        boxes = [tab.keyed("sentence").locator("input") for tab in tabs]
        for tab, box, sentence in zip(tabs, boxes, sentences, strict=True):
            tab.page.goto(server.url)
            box.fill(sentence)
        for tab in tabs:
            tab.page.keyboard.press("Enter")
        for tab, output in zip(tabs, outputs, strict=True):
            expect(tab.page.locator(".lems-output")).to_have_text(output)
            assert not tab.faults()
        assert job.status().state == "running"
    finally:
        job.cancel()
        for tab in tabs:
            tab.close()
    assert job.wait().state == "cancelled"
    job.forget()
