"""One server and one browser for every test in this folder, over a temporary home with the shipped demos."""

import pytest

from benchmarks.browser import App, chromium, serve
from lems_app.store import Store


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
def app(server, browser):
    """A fresh session. The test fails if a script throws, a page crashes, or the network is asked."""
    tab = App(browser, server.url)
    yield tab
    faults = tab.faults()
    tab.close()
    assert not faults
