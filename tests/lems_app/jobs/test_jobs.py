import json
import re
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from pkgutil import resolve_name

import psutil
import pytest

from bitext import InputError
from lems_app.jobs import Job, statuses, submit
from lems_app.jobs import job as job_module
from lems_app.jobs.job import REQUESTS
from lems_app.jobs.worker import run_here
from lems_app.store import Manifest, Store
from tests.lems_app.jobs.counting import Counting, until
from tests.tiny import tiny_request

EVERY_STEP_ONCE = [0, 1, 2, 3]


@pytest.fixture
def store():
    store = Store(shipped=None)
    yield store
    for status in statuses(store):
        Job(store, status.id).cancel()


def steps(request, store):
    return [step for step, _ in request.log(store)]


def has_ended(process):
    with suppress(psutil.NoSuchProcess):
        return process.status() == psutil.STATUS_ZOMBIE
    return True


def test_one_request_from_many_tabs_at_once_is_done_once(store):
    request, together = Counting("same"), threading.Barrier(5)

    def ask(_):
        together.wait()
        return submit(store, request).wait()

    with ThreadPoolExecutor(5) as pool:
        assert {(status.state, status.result) for status in pool.map(ask, range(5))} == {("done", request.id)}
    assert submit(store, request).status().state == "done"
    assert steps(request, store) == EVERY_STEP_ONCE


def test_a_request_whose_run_was_deleted_is_done_again(store):
    request = Counting("again")
    submit(store, request).wait()
    store.delete("again")
    submit(store, request).wait()
    assert steps(request, store) == EVERY_STEP_ONCE * 2


def test_a_job_outlives_the_process_that_started_it(store):
    script = (
        "from lems_app.jobs import submit; from lems_app.store import Store;"
        "from tests.lems_app.jobs.counting import Counting; submit(Store(), Counting('orphan', held=True))"
    )
    # Capturing would hang if the worker had kept its starter's output open.
    subprocess.run(
        [sys.executable, "-c", script], cwd=Path(__file__).parents[3], check=True, capture_output=True
    )
    request = Counting("orphan")
    request.half_way(store)
    assert Job(store, request.id).status().state == "running"
    request.release(store)
    assert Job(store, request.id).wait().state == "done"


def test_jobs_on_one_device_take_turns_in_order(store):
    first, second, third = (Counting(name, "cuda" + ":0" * (name == "b"), held=True) for name in "abc")
    jobs = [submit(store, request) for request in (first, second, third)]
    first.half_way(store)
    assert submit(store, Counting("elsewhere", "cpu")).wait().state == "done"
    until(lambda: jobs[2].status().task == "Waiting for a and 1 more")
    first.release(store)
    second.half_way(store)
    assert [job.status().state for job in jobs] == ["done", "running", "queued"]
    jobs[2].cancel()
    assert jobs[2].wait().state == "cancelled"
    assert not third.log(store)


@pytest.mark.parametrize("ending", ["cancelled", "interrupted"])
def test_a_stopped_job_resumes_from_its_checkpoint(store, ending):
    request = Counting("stopped", held=True)
    job = submit(store, request)
    worker = psutil.Process(request.half_way(store))
    job.cancel() if ending == "cancelled" else worker.kill()
    assert job.wait().state == ending
    request.release(store)
    job.resume()
    status = job.wait()
    assert status.state == "done"
    assert status.curves["Counting"][-1] == [4, 0.25, None]
    assert steps(request, store) == EVERY_STEP_ONCE


def test_a_killed_job_takes_its_children_with_it_and_frees_its_device(store):
    request = Counting("parent", held=True, trouble="children")
    submit(store, request)
    behind = submit(store, Counting("behind"))
    worker = psutil.Process(request.half_way(store))
    children = worker.children(recursive=True)
    assert children
    worker.kill()
    until(lambda: all(map(has_ended, children)))
    assert behind.wait().state == "done"


@pytest.mark.parametrize(
    ("trouble", "message"), [("memory", "The GPU ran out of memory. Close"), ("bug", "KeyError: 'oops'")]
)
def test_a_failure_gives_its_cause_and_can_be_resumed(store, trouble, message):
    request = Counting("failing", trouble=trouble)
    job = submit(store, request)
    assert job.wait().state == "failed"
    assert message in job.status().summary
    until(lambda: "Traceback" in job.log.read_text())
    request.release(store)
    assert submit(store, request).wait().state == "done"
    assert steps(request, store) == EVERY_STEP_ONCE


def test_a_stopped_job_keeps_its_data_when_a_run_with_that_data_is_deleted(store):
    store.build("data-1", lambda out, work: None)
    store.save(Manifest(id="run-old", kind="run", name="old", stages={"data": "data-1"}))
    job = submit(store, Counting("new", trouble="bug", data="data-1"))
    job.wait()
    store.delete("old")
    assert store.has("data-1")
    job.forget()
    assert not statuses(store)


def test_the_foreground_joins_a_job_under_way_and_takes_over_if_it_dies(store):
    request = Counting("joined", held=True)
    job = submit(store, request)
    worker = psutil.Process(request.half_way(store))
    with pytest.raises(InputError, match="Cancel it first"):
        job.forget()

    def show(status):
        if not has_ended(worker):
            worker.kill()
            until(lambda: has_ended(worker))
            request.release(store)

    assert run_here(store, request, show).id == request.id
    assert steps(request, store) == EVERY_STEP_ONCE
    assert job.status().state == "done"


def test_a_request_is_stored_under_a_short_name(store):
    request = tiny_request(store)
    job = Job(store, request.id)
    job.claim(request).release()
    assert json.loads(job.request_file.read_bytes())["class"] == "run"
    assert job.request() == request


@pytest.mark.parametrize(
    ("stored", "name"),
    [
        ("lems_app.experiments.runs:RunRequest", "run"),
        ("lems_app.experiments.study.request:StudyRequest", "study"),
        ("lems_app.jobs.slurm:SlurmStudy", "slurm-study"),
        ("lems_app.experiments.traam.request:TraamRequest", "traam"),
        ("lems_app.experiments.exploring.projection:ProjectionRequest", "projection"),
    ],
)
def test_format_1s_import_paths_are_still_read(store, monkeypatch, stored, name):
    monkeypatch.setattr(resolve_name(REQUESTS[name]), "from_json", lambda record: (name, record))
    job = Job(store, "run-old")
    job.folder.mkdir(parents=True)
    job.request_file.write_text(json.dumps({"class": stored, "request": {"old": 1}}))
    assert job.request() == (name, {"old": 1})


def test_every_request_has_a_short_name():
    sources = (Path(__file__).parents[3] / "lems_app").rglob("*.py")
    classes = {
        name for path in sources for name in re.findall(r"^class (\w+Request)\b", path.read_text(), re.M)
    }
    assert classes <= {resolve_name(path).__name__ for path in REQUESTS.values()}


def test_a_job_starts_though_a_launcher_keeps_its_pipe_open(store, monkeypatch):
    """As python.exe does in a Windows virtual environment."""
    launcher = [sys.executable, "-c", "import subprocess, sys; subprocess.run(sys.argv[1:])"]
    command = job_module.python_command
    monkeypatch.setattr(job_module, "python_command", lambda *given: [*launcher, *command(*given)])
    request = Counting("launched", held=True)
    job = submit(store, request)
    assert job.status().active
    request.release(store)
    assert job.wait().state == "done"


def test_a_job_ends_well_though_its_status_is_open_whenever_it_is_first_replaced(store, monkeypatch):
    replace, refused = Path.replace, set()

    def as_on_windows(draft, path):
        if path.name == "status.json" and draft not in refused:
            refused.add(draft)
            raise PermissionError(13, "Access is denied")
        return replace(draft, path)

    monkeypatch.setattr(Path, "replace", as_on_windows)
    manifest = run_here(store, Counting("read"), show=lambda status: None)
    assert refused and Job(store, manifest.id).status().state == "done"
