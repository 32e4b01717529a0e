import os
import subprocess
import sys
import tomllib

import pytest
from streamlit.testing.v1 import AppTest

from lems_app.bundled import BUNDLED


def failing_script():
    import streamlit as st

    from bitext import InputError
    from lems_app.ui.shell import guarded

    for failure in (InputError("Give *another* file."), KeyError("lost")):
        with guarded():
            raise failure
    st.text("after")


def test_a_failure_is_a_message_and_the_page_goes_on():
    page = AppTest.from_function(failing_script).run(timeout=60)
    refusal, fault = (error.value for error in page.error)
    assert refusal == r"Give \*another\* file\."
    assert fault.startswith(r"Something went wrong \(KeyError")
    assert not page.exception
    assert page.text[0].value == "after"


def test_the_server_keeps_to_this_machine():
    settings = tomllib.loads((BUNDLED / ".streamlit" / "config.toml").read_text())
    assert settings["server"]["address"] == "127.0.0.1"
    assert settings["browser"]["gatherUsageStats"] is False


def test_the_first_map_is_drawn_without_the_slow_libraries():
    script = """
import sys
import lems_app.ui.home.many_sentences, lems_app.ui.open_run, lems_app.ui.groups
from lems_app.experiments.runs import Run
from lems_app.store import Store
from lems_app.ui import maps
from lems_app.ui.home import typing_box
run = Run(Store(), Store().find("demo-geography"))
shown = maps.projection_of(run.store, run.manifest.stages["vectors"], "umap", "after", 2)
typing_box.latent_map(run.view(), {"": shown})
parts = {f"scipy.{part}" for part in ("special", "cluster", "ndimage")}  # SciPy loads each on first use
print(*{"torch", "sklearn", "umap", "numba", *parts} & sys.modules.keys())
"""
    assert (
        subprocess.run([sys.executable, "-c", script], capture_output=True, check=True).stdout.strip() == b""
    )


@pytest.mark.skipif(sys.platform != "linux", reason="It reads what GNU's OpenMP prints.")
@pytest.mark.parametrize(("given", "spins"), [({}, False), ({"OMP_WAIT_POLICY": "ACTIVE"}, True)])
def test_torch_in_the_app_leaves_a_core_that_it_waits_on_unless_told_otherwise(given, spins):
    own = {name: value for name, value in os.environ.items() if "OMP_" not in name}
    shown = subprocess.run(
        [sys.executable, "-c", "import lems_app.ui.shell, torch"],
        env=own | given | {"OMP_DISPLAY_ENV": "VERBOSE"},
        capture_output=True,
        text=True,
        check=True,
    ).stderr
    assert "GOMP_SPINCOUNT" in shown
    assert ("GOMP_SPINCOUNT = '0'" not in shown) == spins
