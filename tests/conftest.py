import os
import shutil
import sys
from pathlib import Path

import pytest


def _missing(marker):
    if marker == "public_data" and not os.environ.get("LEMS_DATA_MIRROR"):
        return "LEMS_DATA_MIRROR does not name a copy of the public data"
    if marker == "browser" and not shutil.which("chromium"):
        return "chromium is not on PATH"
    if marker == "hub":
        from huggingface_hub import hf_hub_download

        try:
            hf_hub_download("google-t5/t5-small", "model.safetensors")
        except OSError:
            return "the Hugging Face hub cannot be reached"
    if marker == "latex" and not shutil.which("pdflatex"):
        return "pdflatex is not on PATH"
    return None


def pytest_runtest_setup(item):
    for marker in item.iter_markers():
        if reason := _missing(marker.name):
            if os.environ.get("CI") and marker.name != "hub":
                pytest.fail(f"CI must run this test, but {reason}")
            pytest.skip(reason)


@pytest.fixture(scope="session")
def mirror():
    return Path(os.environ["LEMS_DATA_MIRROR"])


@pytest.fixture(scope="session")
def device():
    """What `make test-gpu` tests."""
    return os.environ.get("LEMS_TEST_DEVICE", "cuda")


@pytest.fixture(autouse=True)
def lems_home(tmp_path, monkeypatch):
    """No test touches the user's own runs."""
    home = tmp_path / "lems home"
    monkeypatch.setenv("LEMS_HOME", str(home))
    return home


@pytest.fixture(autouse=True)
def main_module(monkeypatch):
    """Streamlit's AppTest leaves its script as `__main__`, which every spawned process would then run."""
    monkeypatch.setitem(sys.modules, "__main__", sys.modules["__main__"])
