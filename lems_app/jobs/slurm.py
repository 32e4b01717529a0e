"""A study whose tasks are Slurm jobs, over a store that every node can see. A node runs this module."""

import json
import math
import os
import re
import shlex
import shutil
import subprocess
import sys
import time
from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any, ClassVar, Self

from bitext import InputError
from fitting import Monitor, Progress
from lems_app.experiments.stages import Recipe
from lems_app.experiments.study.request import StudyRequest
from lems_app.experiments.study.tasks import Tally, Task
from lems_app.failures import explain_any
from lems_app.jobs.job import import_path, python_command
from lems_app.store import Manifest, Store
from lems_app.store.files import digest, write_json
from lems_core import LEMSConfig

Sbatch = dict[str, str | bool]  # sbatch's long options, with underscores for dashes
Queue = dict[tuple[str, str], tuple[str, str]]  # from a job's cluster and id to its name and state
DEFAULTS: Sbatch = {"time": "120", "nodes": "1", "cpus_per_task": "1"}
MOST_AT_ONCE = 50
ATTEMPTS = 4
# The scheduler serves everyone, and should not be asked often.
POLL_SECONDS = 5.0
# An NFS client may go on for a minute, by default, believing that a file is absent.
NFS_SECONDS = 90.0

# Questions in a row that squeue may fail to answer: at the start, and once jobs are running.
FIRST_TRIES, LATER_TRIES = 3, 120

_UNLISTED = "UNLISTED"  # squeue forgets a job some time after its end
_TASK, _PROGRESS, _FAILURE = "task.json", "progress.jsonl", "failure.json"
_ENDED = {
    *("COMPLETED", "CANCELLED", "FAILED", "TIMEOUT", "OUT_OF_MEMORY"),
    *("PREEMPTED", "NODE_FAIL", "BOOT_FAIL", "DEADLINE", _UNLISTED),
}
_KEPT = "Finished work is kept, and the same command takes it up again."


@dataclass(frozen=True)
class Cluster:
    device: str
    sbatch: Sbatch

    @classmethod
    def of(cls, options: Sequence[str] = (), device: str = "auto") -> Self:
        """From options such as "partition=gpu". `auto` is a GPU if they ask for one."""
        if not shutil.which("sbatch"):
            raise InputError("This machine has no sbatch. Use --slurm on a cluster's login node.")
        if device not in ("auto", "cpu", "cuda"):
            raise InputError(f"With --slurm, the device is auto, cpu or cuda, not {device!r}.")
        sbatch: Sbatch = {}
        for option in options:
            if not (parts := re.fullmatch(r"-{0,2}([a-z][a-z_-]+)(?:=(.+))?", option)):
                raise InputError(f"Write an sbatch option as NAME=VALUE, such as time=600, not {option!r}.")
            sbatch[parts[1].replace("-", "_")] = parts[2] or True
        has_gpu = "gpu" in str(sbatch.get("gres")) or any(name.startswith("gpus") for name in sbatch)
        if device == "cuda" and not has_gpu:
            sbatch["gpus_per_node"] = "1"
        return cls("cuda" if device == "cuda" or (device == "auto" and has_gpu) else "cpu", sbatch)

    def recipe(self, store: Store, data: str, config: LEMSConfig) -> Recipe:
        import torch

        # Whether a node multiplies in bfloat16 cannot be told from here.
        config = replace(config, precision=config.precision or "float32")
        return Recipe.for_dataset(store.dataset(data), data, config, torch.device(self.device))


@dataclass(frozen=True)
class SlurmStudy:
    """The same study, with the same id and stages."""

    kind: ClassVar[str] = StudyRequest.kind
    study: StudyRequest
    sbatch: Sbatch

    @property
    def id(self) -> str:
        return self.study.id

    @property
    def name(self) -> str | None:
        return self.study.name

    def title(self, store: Store) -> str:
        return self.study.title(store)

    @property
    def device(self) -> str:
        return f"slurm ({self.study.device})"

    def to_json(self) -> dict[str, Any]:
        return {"study": self.study.to_json(), "sbatch": self.sbatch}

    @classmethod
    def from_json(cls, record: dict[str, Any]) -> Self:
        return cls(StudyRequest.from_json(record["study"]), record["sbatch"])

    def finished(self, store: Store) -> bool:
        return self.study.finished(store)

    def run(self, store: Store, monitor: Monitor) -> Manifest:
        from lems_core.backbone import backbone_class

        config = self.study.recipe.config
        backbone_class(config).fetch(config, monitor)  # here, since the nodes may have no network
        return self.study.run(store, monitor, self._execute)

    def _execute(self, store: Store, tasks: Sequence[Task], monitor: Monitor) -> None:
        tally = Tally(store, tasks, self.study.workers or MOST_AT_ONCE, monitor)
        submitted: list[_SlurmJob] = []
        attempts: Counter[str] = Counter()
        named = self.sbatch.get("clusters") or self.sbatch.get("cluster") or os.environ.get("SBATCH_CLUSTERS")
        clusters = set(str(named or "").split(","))
        monitor.report(Progress(task="Waiting in Slurm's queue", done=0, total=1))
        try:
            while tally.active:
                queue = _squeue(clusters, LATER_TRIES if submitted else FIRST_TRIES)
                for job in list(submitted):
                    for progress in job.new_progress():
                        tally.advance(job.task, progress)
                    state = queue.get((job.cluster, job.id), ("", _UNLISTED))[1]
                    job.listed |= state != _UNLISTED
                    if state not in _ENDED:
                        continue
                    if _appear(
                        store, job.task.makes, NFS_SECONDS if state in ("COMPLETED", _UNLISTED) else 0
                    ):
                        tally.finish(job.task)
                        shutil.rmtree(job.folder, ignore_errors=True)
                    else:
                        job.raise_unless_transient(state, attempts[job.task.stage])
                        tally.put_back(job.task)
                    submitted.remove(job)
                for task in tally.take((self.study.workers or MOST_AT_ONCE) - len(submitted)):
                    attempts[task.stage] += 1
                    submitted.append(_submit(store, task, self.sbatch, queue))
                    clusters.add(submitted[-1].cluster)
                if submitted:
                    time.sleep(POLL_SECONDS)
        finally:
            for cluster in {job.cluster for job in submitted}:
                _call("scancel", *_on(cluster), *(job.id for job in submitted if job.cluster == cluster))


@dataclass
class _SlurmJob:
    task: Task
    id: str
    cluster: str  # empty for the local one
    folder: Path
    lines_read: int = 0
    listed: bool = False

    def new_progress(self) -> list[Progress]:
        path = self.folder / _PROGRESS
        # The last piece is a line still being written, or nothing.
        lines = path.read_bytes().split(b"\n")[self.lines_read : -1] if path.exists() else []
        self.lines_read += len(lines)
        return [Progress(**json.loads(line)) for line in lines]

    def raise_unless_transient(self, state: str, attempts: int) -> None:
        """A time limit, a pre-emption or a lost node is worth another try, from the checkpoint."""
        job = f"Slurm job {self.id} ({self.task.title})"
        if state == "CANCELLED":
            raise InputError(f"{job} was cancelled, so the study has stopped. {_KEPT}")
        if state == "OUT_OF_MEMORY":
            raise InputError(f"{job} ran out of memory. Ask for more, as with --sbatch mem=16G. {_KEPT}")
        if (self.folder / _FAILURE).exists():
            cause = json.loads((self.folder / _FAILURE).read_bytes())
            raise InputError(f"{job} failed. {cause} Its log is in {self.folder}.")
        if not self.listed:  # it may be running, and must not be submitted twice
            raise InputError(f"squeue does not list {job}, so it cannot be followed. {_KEPT}")
        if attempts >= ATTEMPTS:
            remedy = (
                "Allow more minutes, as with --sbatch time=600."
                if state == "TIMEOUT"
                else f"See its log in {self.folder}; with no log, the nodes cannot see LEMS_HOME."
            )
            raise InputError(f"{job} ended as {state} without its result, {attempts} times. {remedy} {_KEPT}")


def _appear(store: Store, stages: Sequence[str], seconds: float) -> bool:
    """Whether stages that another machine wrote are seen here within the time."""
    deadline = time.monotonic() + seconds
    while not (seen := all(map(store.has, stages))) and time.monotonic() < deadline:
        time.sleep(POLL_SECONDS / 5)
    return seen


def _call(*command: str) -> "subprocess.CompletedProcess[str]":
    # In a user's profile, these would narrow which jobs are listed or cancelled.
    plain = {
        name: value for name, value in os.environ.items() if not name.startswith(("SQUEUE_", "SCANCEL_"))
    }
    return subprocess.run(command, capture_output=True, text=True, errors="replace", check=False, env=plain)


def _on(cluster: str) -> list[str]:
    return [f"--clusters={cluster}"] if cluster else []


def _squeue(clusters: set[str], tries: int) -> Queue:
    """The user's recent jobs. sacct would need an accounting database, which a cluster may not have."""
    queue: Queue = {}
    for cluster in sorted(clusters - {"all"}):
        for left in reversed(range(tries)):
            asked = _call(
                "squeue", *_on(cluster), "--me", "--all", "--states=all", "--noheader", "--format=%i %T %j"
            )
            if not asked.returncode:
                break
            if not left:
                raise InputError(
                    f"squeue failed {tries} times in a row: {' '.join(asked.stderr.split())} {_KEPT}"
                )
            time.sleep(POLL_SECONDS)
        rows = [line.split(" ", 2) for line in asked.stdout.splitlines()]
        queue |= {(cluster, row[0]): (row[2], row[1]) for row in rows if len(row) == 3}
    return queue


def _submit(store: Store, task: Task, sbatch: Sbatch, queue: Queue) -> _SlurmJob:
    """Submit the task, unless an earlier process that was killed has left it in the queue."""
    folder = store.root / "work" / f"slurm-{task.stage}"
    name = f"lems-{task.role}-{digest(str(folder))[:10]}"
    for (cluster, job_id), (queued_name, state) in queue.items():
        if queued_name == name and state not in _ENDED:
            return _SlurmJob(task, job_id, cluster, folder)
    write_json(folder / _TASK, task.to_json())
    for stale in (_PROGRESS, _FAILURE):
        (folder / stale).unlink(missing_ok=True)
    # One thread each, as on one machine, so that the numbers are the same.
    threads = [f"{library}_NUM_THREADS=1" for library in ("OMP", "MKL", "OPENBLAS")]
    command = ["env", *threads, f"PYTHONPATH={import_path()}", *python_command(__name__, store, folder)]
    log: Sbatch = {"output": str(folder).replace("%", "%%") + "/%j.log"}
    options = DEFAULTS | log | sbatch | {"job_name": name, "wrap": f"exec {shlex.join(command)}"}
    given = {f"--{key.replace('_', '-')}": value for key, value in options.items()}
    flags = [flag if value is True else f"{flag}={value}" for flag, value in given.items()]
    if (sent := _call("sbatch", "--parsable", *flags)).returncode:
        said = " ".join(sent.stderr.split())
        raise InputError(f"Slurm refused a job: {said} Check the --sbatch options. {_KEPT}")
    job_id, _, cluster = sent.stdout.split()[-1].partition(";")
    return _SlurmJob(task, job_id, cluster, folder)


def work_on_node(store: Store, folder: Path) -> None:
    """Do the task in `folder`, and report through files there."""
    reported = -math.inf

    def report(progress: Progress) -> None:
        nonlocal reported
        if progress.epoch is not None or time.monotonic() - reported >= POLL_SECONDS:
            reported = time.monotonic()
            with (folder / _PROGRESS).open("a", encoding="utf-8") as lines:
                lines.write(json.dumps(asdict(progress), default=float) + "\n")

    try:
        task = Task.from_json(json.loads((folder / _TASK).read_bytes()))
        _appear(store, [task.recipe.data, *task.needs], NFS_SECONDS)  # or it would train them again
        with store.in_use():
            task.build(store, Monitor(report=report))
    except Exception as error:
        write_json(folder / _FAILURE, explain_any(error))
        raise


if __name__ == "__main__":
    work_on_node(Store(sys.argv[1], sys.argv[2]), Path(sys.argv[3]))
