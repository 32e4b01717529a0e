import json
import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from typer.testing import CliRunner

from fitting import Monitor
from lems_app.cli import app
from lems_app.jobs import Job, submit
from lems_app.store import Store
from tests.lems_app.jobs.counting import Called, Counting
from tests.tiny import tiny_request

ROOT = Path(__file__).parents[3]


def lems(*arguments, status=0):
    result = CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result


def python(script, **options):
    return subprocess.Popen(
        [sys.executable, "-c", script], cwd=ROOT, stderr=subprocess.PIPE, text=True, **options
    )


def own_names():
    return [run["name"] for run in json.loads(lems("runs", "--json").stdout) if not run["demo"]]


def test_help_imports_nothing_heavy():
    script = (
        "import sys; from lems_app.cli import app; app(['--help'], standalone_mode=False);"
        "heavy = {'torch', 'numpy', 'pandas', 'streamlit', 'pooch'};"
        "sys.exit(' '.join(heavy & sys.modules.keys()) or 0)"
    )
    process = python(script, stdout=subprocess.PIPE)
    shown, heavy = process.communicate()
    assert heavy == ""
    assert all(f" {name} " in shown for name in ("app", "train", "study", "runs", "jobs", "export", "import"))


def test_a_run_is_renamed_moved_to_another_home_and_deleted(tmp_path, monkeypatch):
    run, file = tiny_request(Store()).run(Store(), Monitor()), tmp_path / "résumé of a run.lems"
    lems("runs", "rename", run.id, "[bold]mine")
    assert "[bold]mine" in lems("runs").stdout
    lems("export", "[bold]mine", file)
    monkeypatch.setenv("LEMS_HOME", str(tmp_path / "elsewhere"))
    assert own_names() == []
    assert lems("import", file).stdout == f"{run.id}\n"
    assert own_names() == ["[bold]mine"]
    assert tiny_request(Store()).finished(Store())
    lems("runs", "delete", "[bold]mine")
    assert not list((tmp_path / "elsewhere" / "stages").iterdir())


def test_a_finished_request_that_is_submitted_again_takes_its_new_name():
    tiny_request(Store(), "first").run(Store(), Monitor())
    assert submit(Store(), tiny_request(Store(), "second")).status().state == "done"
    assert own_names() == ["second"]


@pytest.mark.parametrize(
    "arguments",
    [
        ["runs", "delete", "nothing"],
        ["export", "nothing", "out.lems"],
        ["import", "no such file.lems"],
        ["import", __file__],
        ["import", ROOT],
        ["jobs", "cancel"],
        ["jobs", "follow", "nothing"],
    ],
    ids=str,
)
def test_a_refusal_is_one_line_on_standard_error(arguments):
    result = lems(*arguments, status=1)
    assert result.stdout == ""
    assert len(result.stderr.splitlines()) == 1


def test_a_job_is_listed_cancelled_and_resumed():
    request, store = Counting("slow", held=True), Store()
    submit(store, request)
    request.half_way(store)
    assert [job["state"] for job in json.loads(lems("jobs", "--json").stdout)] == ["running"]
    assert "Cancelled" in lems("jobs", "cancel").stderr
    assert "lems jobs resume run-slow" in lems("jobs", "follow", "slow", status=1).stderr
    request.release(store)
    assert json.loads(lems("jobs", "resume", "--json").stdout)["result"] == "run-slow"
    lems("jobs", "clear")
    assert json.loads(lems("jobs", "--json").stdout) == []
    assert own_names() == ["slow"]


def test_two_jobs_never_hold_one_name_and_are_cancelled_by_it():
    def listed():
        return {job["id"]: job["title"] for job in json.loads(lems("jobs", "--json").stdout)}

    store = Store()
    first, second, third = (Called("mine", held=True, data=data) for data in "abc")
    jobs = [submit(store, request) for request in (first, second)]
    assert listed() == {"run-a": "mine", "run-b": "mine-2"}
    lems("jobs", "cancel", "mine")
    assert [job.status().active for job in jobs] == [False, True]
    jobs.append(submit(store, third))  # a stopped job gives way
    assert listed() == {"run-a": "mine-3", "run-b": "mine-2", "run-c": "mine"}
    first.release(store)
    jobs[0].resume()
    assert [store.get(job.wait().result).name for job in jobs] == ["mine-3", "mine-2", "mine"]


@pytest.mark.skipif(os.name != "posix", reason="sends a POSIX signal")
def test_ctrl_c_is_one_message_and_leaves_a_job_to_resume():
    process = python(
        "from lems_app.cli import app; from lems_app.cli.jobs import JobRunner;"
        "from lems_app.store import Store; from tests.lems_app.jobs.counting import Counting;"
        "app.command('count')(lambda: JobRunner().carry_out(Store(), Counting('typed', held=True)));"
        "app(['count'])"
    )
    Counting("typed").half_way(Store())
    process.send_signal(signal.SIGINT)
    said = process.communicate()[1]
    assert process.returncode == 130
    assert said.splitlines()[-1].startswith("Stopped.") and "Traceback" not in said
    assert Job(Store(), "run-typed").status().resumable


@pytest.mark.parametrize("arguments", [["runs", "--json"], ["jobs"]], ids=str)
def test_a_closed_pipe_is_one_message(arguments):
    submit(Store(), Counting("listed")).wait()
    reading, writing = os.pipe()
    os.close(reading)
    process = python(f"from lems_app.cli import app; app({arguments})", stdout=writing)
    os.close(writing)
    assert process.communicate()[1].startswith("Stopped: whatever was reading")
    assert process.returncode == 141
