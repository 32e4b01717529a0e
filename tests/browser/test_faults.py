"""The app while things happen behind its back."""

import re
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from html import unescape
from urllib.parse import urlencode

import pytest
from playwright.sync_api import expect
from streamlit.proto.BackMsg_pb2 import BackMsg
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg
from websockets.sync.client import connect

from fitting import Monitor
from lems_app.experiments.runs import Run
from lems_app.jobs import submit
from tests.lems_app.jobs.counting import until
from tests.tiny import tiny_request

pytestmark = pytest.mark.browser
STATES = "Texas Ohio Utah Iowa Maine Idaho Nevada Oregon Kansas Georgia".split()  # noqa: SIM905


def test_a_run_deleted_while_a_tab_shows_it_gives_way_to_the_demo(app, app_store):
    run = tiny_request(app_store, "doomed", seed=7).run(app_store, Monitor())
    app.open(run=run.id)
    app.chart("sentence-map")
    app_store.delete(run.id)
    app.type("sentence", "14 march 2021")
    expect(app.page.get_by_text("so this is demo-tasks")).to_be_visible()
    expect(app.page.locator(".lems-result")).to_contain_text("2021 - 03 - 14")


def home_page(url, sentence):
    """All that Home sends to a session. Speaking the browser's protocol is far cheaper than a tab."""
    request, sent = BackMsg(), b""
    request.rerun_script.query_string = urlencode({"run": "demo-geography", "sentence": sentence})
    address = f"{url.replace('http', 'ws')}/_stcore/stream"
    with connect(address, subprotocols=["streamlit"], max_size=None, proxy=None, open_timeout=120) as session:
        session.send(request.SerializeToString())
        while not ForwardMsg.FromString(message := session.recv(300)).HasField("script_finished"):
            sent += message
    return sent.decode(errors="replace")


def test_ten_sessions_at_once_each_get_their_own_answer_while_a_job_trains(server, app_store):
    sentences = [f"Which rivers run through {state}?" for state in STATES]
    outputs = Run(app_store, app_store.find("demo-geography")).model.predict(sentences)
    assert len(set(outputs)) > 5
    job = submit(app_store, tiny_request(app_store, "endless", epochs=10_000, batch_size=1))
    try:
        until(lambda: job.status().curves)
        with ThreadPoolExecutor(len(sentences)) as pool:
            pages = list(pool.map(partial(home_page, server.url), sentences))
        assert job.status().state == "running"
    finally:
        job.cancel()
    for page, sentence, output in zip(pages, sentences, outputs, strict=True):
        assert re.findall(r'data-sentence="(.*?)"', page) == [sentence]
        [marked_up] = re.findall(r'<div class="lems-text lems-output.*?</div>', page)
        assert unescape(re.sub("<.*?>", "", marked_up)) == output
        assert "Something went wrong" not in page
    assert job.wait().state == "cancelled"
    job.forget()
