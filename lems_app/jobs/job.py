"""A job is a folder: its request, its status, and a lock that its process holds for as long as it lives."""

import json
import os
import shutil
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from pkgutil import resolve_name

from filelock import FileLock

from bitext import InputError
from bitext.files import retried
from fitting import Monitor
from lems_app.experiments.request import Request
from lems_app.jobs.status import Status
from lems_app.store import Store
from lems_app.store.files import is_held, write_json
from lems_app.store.manifest import free_name
from lems_app.store.stages import ID

POLL_SECONDS = 0.2
# The name that request.json stores for each class of request. A class is imported only when it is run.
REQUESTS = {
    "run": "lems_app.experiments.runs:RunRequest",
    "group": "lems_app.experiments.group.request:GroupRequest",
    "study": "lems_app.experiments.study.request:StudyRequest",
    "slurm-study": "lems_app.jobs.slurm:SlurmStudy",
    "traam": "lems_app.experiments.traam.request:TraamRequest",
    "inspection": "lems_app.experiments.inspection:InspectionRequest",
    "evaluation": "lems_app.experiments.new_test_set:EvaluationRequest",
    "projection": "lems_app.experiments.maps:ProjectionRequest",
}


@dataclass(frozen=True)
class Job:
    store: Store
    id: str

    @property
    def folder(self) -> Path:
        return self.store.root / "jobs" / self.id

    @property
    def log(self) -> Path:
        return self.folder / "log.txt"

    @property
    def request_file(self) -> Path:
        """Kept until the job is done. The store spares the data that it names."""
        return self.folder / "request.json"

    @property
    def life(self) -> Path:
        return self.folder / "life.lock"

    @property
    def cancel_mark(self) -> Path:
        return self.folder / "cancel"

    @property
    def reserve(self) -> Path:
        """Space set aside, so that a job can still say that the disk is full."""
        return self.folder / "reserve"

    @property
    def changed(self) -> float:
        """When its status was last written."""
        with suppress(FileNotFoundError):
            return (self.folder / "status.json").stat().st_mtime
        return 0

    def exists(self) -> bool:
        return self._recorded() is not None

    def status(self) -> Status:
        status = self._recorded()
        if status and status.active:
            with _jobs_lock(self.store):
                status = self._checked()
        if status is None:
            raise InputError(f"There is no job {self.id}. `lems jobs` lists them.")
        return status

    def wait(self, show: Callable[[Status], None] = lambda status: None) -> Status:
        while (status := self.status()).active:
            show(status)
            time.sleep(POLL_SECONDS)
        return status

    def cancel(self) -> None:
        """Ask the job to stop; it keeps its finished stages and checkpoints."""
        if self.status().active:
            self.cancel_mark.touch()

    def resume(self) -> None:
        """Start a stopped job again, at the back of its queue."""
        with _jobs_lock(self.store):
            if (status := self._checked()) and status.resumable:
                self._start(replace(status, estimated_seconds=None))

    def forget(self) -> None:
        """Take a stopped job off the list. Its run, if it made one, stays."""
        with _jobs_lock(self.store):
            if self._active():
                raise InputError(f"The job {self.id} is still at work. Cancel it first.")
            shutil.rmtree(self.folder, ignore_errors=True)

    def request(self) -> Request:
        record = json.loads(self.request_file.read_bytes())
        name = _stable_name(record["class"])  # Format 1 stored import paths.
        return resolve_name(REQUESTS.get(name, name)).from_json(record["request"])

    def record(self, status: Status) -> None:
        write_json(self.folder / "status.json", asdict(status))

    def claim(self, request: Request) -> FileLock | None:
        """Make this process the job's worker, unless it has one. The caller releases the lock."""
        title = request.title(self.store)
        with _jobs_lock(self.store):
            if self._active():
                return None
            lock = FileLock(self.life)
            self._queue(self._register(request, title))
            lock.acquire()
            return lock

    def finish(self, status: Status, result: str) -> None:
        with _jobs_lock(self.store):
            self._finish(status, result)

    def _finish(self, status: Status, result: str) -> None:
        self.reserve.unlink(missing_ok=True)
        self.record(replace(status, state="done", fraction=1.0, result=result))
        self.request_file.unlink(missing_ok=True)

    def _register(self, request: Request, title: str) -> Status:
        """Under the jobs lock. The title is made outside it, since that reads the whole data set."""
        name = _stable_name(f"{type(request).__module__}:{type(request).__qualname__}")
        write_json(self.request_file, {"class": name, "request": request.to_json()})
        earlier, named = self._checked(), title == getattr(request, "name", None)
        return Status(
            id=self.id,
            kind=request.kind,
            title=self._own_title(title, named),
            named=named,
            device=request.device,
            submitted=time.time(),
            curves=earlier.curves if earlier and earlier.resumable else {},
        )

    def _own_title(self, title: str, named: bool) -> str:
        """Under the jobs lock. A job at work keeps its title; a stopped job gives it up and gets a number."""
        jobs = [job for job in _jobs(self.store) if job != self]
        others = {job: status for job in jobs if (status := job._checked()) and status.state != "done"}
        taken = {status.title for status in others.values() if status.active}
        if named:
            taken |= self.store.names_besides(self.id)
        title = free_name(title, taken)
        taken |= {title, *(status.title for status in others.values())}
        for job, status in others.items():
            if status.title == title:
                job.record(replace(status, title=free_name(title, taken)))
        return title

    def _queue(self, status: Status) -> None:
        self.cancel_mark.unlink(missing_ok=True)
        self.reserve.write_bytes(os.urandom(1 << 17))
        self.record(replace(status, state="queued", task="Starting", failure=None, submitted=time.time()))

    def _start(self, status: Status) -> None:
        self._queue(status)
        with self.log.open("wb") as log:
            worker = subprocess.Popen(
                python_command("lems_app.jobs.worker", self.store, self.id),
                env=os.environ | {"PYTHONPATH": import_path()},
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=log,
                start_new_session=True,
                creationflags=getattr(subprocess, "DETACHED_PROCESS", 0),
            )
        assert worker.stdout is not None
        with worker.stdout:
            # A line says that it holds the job's lock. The pipe may stay open: Windows' launcher shares it.
            worker.stdout.readline()
        threading.Thread(target=worker.wait, daemon=True).start()

    def _recorded(self) -> Status | None:
        if ID.fullmatch(self.id):
            with suppress(FileNotFoundError, NotADirectoryError, ValueError, TypeError):
                return Status(**json.loads(retried((self.folder / "status.json").read_bytes)))
        return None

    def _active(self) -> bool:
        return bool((status := self._checked()) and status.active)

    def _checked(self) -> Status | None:
        """Under the jobs lock: the record, corrected if its process has died without a word."""
        alive = is_held(self.life)
        status = self._recorded()
        if status and status.active and not alive:
            return replace(status, state="cancelled" if self.cancel_mark.exists() else "interrupted")
        return status


def _stable_name(path: str) -> str:
    """Of one of our requests, wherever its class has moved. Another program's has only its import path."""
    names = {ours.partition(":")[2]: name for name, ours in REQUESTS.items()}
    return names.get(path.partition(":")[2], path) if path.startswith("lems_app.") else path


def python_command(module: str, store: Store, argument: Path | str) -> list[str]:
    """Runs the module with the store's two folders, then the argument."""
    return [sys.executable, "-P", "-m", module, str(store.root), str(store.shipped or ""), str(argument)]


def import_path() -> str:
    """A PYTHONPATH under which another process imports what this one does, installed or not."""
    return os.pathsep.join(map(os.path.abspath, sys.path))


def _jobs_lock(store: Store) -> FileLock:
    """Held to start a job or to test its lock, so that neither is mistaken for a living process."""
    return store.lock("jobs")


def _jobs(store: Store) -> list[Job]:
    return [Job(store, folder.name) for folder in (store.root / "jobs").glob("*")]


def submit(store: Store, request: Request, estimated_seconds: float | None = None) -> Job:
    """Start the request in a detached worker, unless it is finished or already under way."""
    job = Job(store, request.id)
    if finished := request.finished(store):
        request.run(store, Monitor())  # trains nothing, but a new name takes effect
    title = request.title(store)
    with _jobs_lock(store):
        earlier = job._checked()
        if earlier and (earlier.active or (earlier.state == "done" and request.finished(store))):
            return job
        status = job._register(request, title)
        if finished:
            job._finish(status, request.id)
        else:
            job._start(replace(status, estimated_seconds=estimated_seconds))
    return job


def statuses(store: Store) -> list[Status]:
    """Of every job, newest first."""
    found = []
    for job in _jobs(store):
        with suppress(InputError):  # forgotten since it was listed
            found.append(job.status())
    return sorted(found, key=lambda status: status.submitted, reverse=True)
