"""One server and one browser for every test in this folder, over a temporary home with the shipped demos."""

import pytest

from benchmarks.browser import App, chromium, serve
from lems_app.experiments.maps import ProjectionRequest
from lems_app.jobs import Job, statuses
from lems_app.store import Store
from tests.lems_app.jobs.counting import until


@pytest.fixture(scope="session")
def app_store(tmp_path_factory):
    """The store that the server reads. Every browser test shares it, so leave the demos as they are."""
    return Store(tmp_path_factory.mktemp("app home"))


@pytest.fixture(scope="session")
def server(app_store):
    with serve(app_store.root) as running:
        yield running


@pytest.fixture(scope="session")
def browser():
    with chromium() as running:
        yield running


@pytest.fixture
def app(server, browser, app_store):
    """A fresh session. The test fails if a script throws, a page crashes, or the network is asked."""
    # Standing first in the maps' queue keeps pages from spending minutes on compiling UMAP.
    first = ProjectionRequest("no run", "no vectors")
    with Job(app_store, first.id).claim(first):
        tab = App(browser, server.url)
        yield tab
        faults = tab.faults()
        tab.close()
        # A job that outlived its test would slow the next, and its card would be on the next's pages.
        jobs = [Job(app_store, status.id) for status in statuses(app_store) if status.id != first.id]
        for job in jobs:
            job.cancel()
        for job in jobs:
            job.wait()
            job.forget()
    assert not faults


@pytest.fixture
def finish(app_store):
    """Waits for the job that a page has just started, for as long as this machine takes."""

    waited = set()

    def wait(kind):
        [started] = until(lambda: {job.id for job in statuses(app_store) if job.kind == kind} - waited)
        waited.add(started)
        ended = Job(app_store, started).wait()
        assert ended.state == "done", ended.summary
        return app_store.find(ended.result)

    return wait
