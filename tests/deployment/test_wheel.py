"""The wheel, installed outside the checkout and used from another folder."""

import json
import os
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path
from urllib.error import HTTPError
from urllib.request import Request, urlopen

import pytest

from benchmarks.browser import App, chromium, serve

pytestmark = [pytest.mark.wheel, pytest.mark.browser]
ROOT = Path(__file__).parents[2]
DEMO_ON_PAGE = {
    "": "demo-tasks",
    "Latent_map": "demo-tasks",
    "Errors": "",
    "Filter_count": "demo-tasks-study",
    "TRAAM": "blocks-world",
    "Train": "",
    "Runs": "",
}


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    """The environment's `lems` and its site-packages. It borrows our dependencies, to save minutes."""
    place = tmp_path_factory.mktemp("wheel") / "un environnement à moi"
    pip = [sys.executable, "-m", "pip", "--quiet"]
    subprocess.run([*pip, "wheel", "--no-deps", "--wheel-dir", place.parent, ROOT], check=True)
    venv.create(place)
    paths = sysconfig.get_paths("venv", vars={"base": place, "platbase": place})
    scripts, packages = Path(paths["scripts"]), Path(paths["purelib"])
    [wheel] = place.parent.glob("*.whl")
    subprocess.run([*pip, "--python", place, "install", "--no-deps", wheel], check=True)
    # Python does not read the .pth files of a folder that a .pth file names, so the checkout stays hidden.
    (packages / "borrowed.pth").write_text(sysconfig.get_path("purelib"))
    return scripts / "lems", packages


@pytest.fixture
def lems(installed, tmp_path, monkeypatch):
    command, packages = installed

    def files():
        return {path: path.stat().st_mtime_ns for path in packages.rglob("*") if path.is_file()}

    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("PYTHONPATH", raising=False)
    monkeypatch.delenv("NUMBA_CACHE_DIR", raising=False)
    monkeypatch.delenv("LEMS_DATA_MIRROR", raising=False)
    before = files()
    yield command
    assert files() == before


def printed(*command, typed=None):
    return json.loads(
        subprocess.run(command, input=typed, stdout=subprocess.PIPE, text=True, check=True).stdout
    )


def test_every_page_opens_on_its_demo(lems, installed, lems_home):
    demos = {demo["name"]: demo for demo in printed(lems, "runs", "--json")}
    assert {demo["kind"] for demo in demos.values()} == {"run", "study", "traam", "evaluation"}
    assert all(Path(demo["folder"]).is_relative_to(installed[1]) for demo in demos.values())
    with serve(lems_home, [os.fspath(lems), "app"]) as server, chromium() as browser:
        with pytest.raises(HTTPError, match="403"):
            urlopen(Request(server.url, headers={"Host": "other.example"}))
        tab = App(browser, server.url)
        for page, name in DEMO_ON_PAGE.items():
            tab.open(page)
            if name:
                tab.page.locator(".lems-chart[data-drawn]").first.wait_for()
                assert demos[name]["run"] in tab.page.url
            else:
                card = f".st-key-card-{demos['demo-tasks-study']['run']}"
                tab.page.locator(f"{card}, .lems-table, .st-key-headlines").first.wait_for()
            # The packaged settings hide Streamlit's own list of pages.
            assert not tab.page.get_by_test_id("stSidebarNav").count()
            assert not tab.page.get_by_test_id("stAlertContentError").count(), page
            assert not tab.faults()


def test_it_trains_in_a_worker_and_predicts(lems):
    quick = ["--preset=quick", "--limit=200", "--set=beam=1"]
    job = printed(lems, "train", "demo-geography", *quick, "--detach", "--json")["job"]
    run = printed(lems, "jobs", "follow", job, "--json")["result"]
    assert printed(lems, "predict", run, "--json", typed="Which rivers run through Texas?")["output"]
