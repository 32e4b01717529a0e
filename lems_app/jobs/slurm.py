"""A study whose tasks are Slurm jobs, over a store that every node can see."""

import json
import shlex
import shutil
import subprocess
import time
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar, Self

from bitext import InputError
from fitting import Monitor, Progress
from lems_app.experiments.study.request import StudyRequest
from lems_app.experiments.study.tasks import Tally, Task
from lems_app.jobs.job import import_path, python_command
from lems_app.jobs.slurm_task import FAILURE, PROGRESS, TASK
from lems_app.store import Manifest, Store
from lems_app.store.files import digest, write_json

DEFAULT_MINUTES = 120
MOST_AT_ONCE = 50
ATTEMPTS = 4
# The scheduler serves everyone, and should not be asked often.
POLL_SECONDS = 5.0

_ENDED = {
    *("COMPLETED", "CANCELLED", "FAILED", "TIMEOUT", "OUT_OF_MEMORY"),
    *("PREEMPTED", "NODE_FAIL", "BOOT_FAIL", "DEADLINE"),
}
_KEPT = "Finished work is kept, and the same command takes it up again."


@dataclass(frozen=True)
class SlurmStudy:
    """The same study, with the same id and stages. `sbatch` holds sbatch's long options."""

    kind: ClassVar[str] = StudyRequest.kind
    study: StudyRequest
    sbatch: dict[str, str | bool]

    @property
    def id(self) -> str:
        return self.study.id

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
        return self.study.run(store, monitor, self._execute)

    def _execute(self, store: Store, tasks: Sequence[Task], monitor: Monitor) -> None:
        tally, waiting = Tally(tasks, monitor), list(tasks)
        unmade = {task.stage for task in tasks}
        sent: list[_Sent] = []
        attempts: Counter[str] = Counter()
        monitor.report(Progress(task="Waiting in Slurm's queue", done=0, total=1))
        try:
            while waiting or sent:
                queue = _queue()
                for job in list(sent):
                    for progress in job.news():
                        tally.advance(job.task, progress)
                    state = queue.get(job.id, ("", "COMPLETED"))[1] if queue is not None else ""
                    if state not in _ENDED:
                        continue
                    sent.remove(job)
                    if job.task.finished(store):
                        unmade.discard(job.task.stage)
                        tally.finish(job.task)
                        shutil.rmtree(job.folder, ignore_errors=True)
                    else:
                        job.refuse_unless_passing(state, attempts[job.task.stage])
                        waiting.insert(0, job.task)
                ready = [task for task in waiting if unmade.isdisjoint(task.needs)]
                for task in ready[: (self.study.workers or MOST_AT_ONCE) - len(sent)]:
                    waiting.remove(task)
                    attempts[task.stage] += 1
                    sent.append(_send(store, task, self.sbatch, queue or {}))
                if sent:
                    time.sleep(POLL_SECONDS)
        finally:
            if sent:
                subprocess.run(["scancel", *(job.id for job in sent)], check=False, capture_output=True)


@dataclass
class _Sent:
    task: Task
    id: str
    folder: Path
    lines_read: int = 0

    def news(self) -> list[Progress]:
        path = self.folder / PROGRESS
        # The last piece is a line still being written, or nothing.
        lines = path.read_bytes().split(b"\n")[self.lines_read : -1] if path.exists() else []
        self.lines_read += len(lines)
        return [Progress(**json.loads(line)) for line in lines]

    def refuse_unless_passing(self, state: str, attempts: int) -> None:
        """A time limit, a pre-emption or a lost node is worth another try, from the checkpoint."""
        job = f"Slurm job {self.id} ({self.task.title})"
        if state == "CANCELLED":
            raise InputError(f"{job} was cancelled, so the study has stopped. {_KEPT}")
        if state == "OUT_OF_MEMORY":
            raise InputError(f"{job} ran out of memory. Ask for more, as with --sbatch mem=16G. {_KEPT}")
        if (self.folder / FAILURE).exists():
            cause = json.loads((self.folder / FAILURE).read_bytes())
            raise InputError(f"{job} failed. {cause} Its log is in {self.folder}.")
        if attempts >= ATTEMPTS:
            remedy = (
                "Allow more minutes, as with --sbatch time=600."
                if state == "TIMEOUT"
                else f"See its log in {self.folder}; with no log, the nodes cannot see LEMS_HOME."
            )
            raise InputError(f"{job} ended as {state} without its result, {attempts} times. {remedy} {_KEPT}")


def _queue() -> dict[str, tuple[str, str]] | None:
    """The name and state of each of the user's recent jobs; None while the scheduler does not answer.

    submitit would ask sacct, which needs an accounting database that a cluster may not have.
    """
    asked = subprocess.run(
        ["squeue", "--me", "--all", "--states=all", "--noheader", "--format=%i %T %j"],
        capture_output=True,
        text=True,
        errors="replace",
        check=False,
    )
    rows = [line.split(" ", 2) for line in asked.stdout.splitlines()]
    return None if asked.returncode else {row[0]: (row[2], row[1]) for row in rows if len(row) == 3}


def _send(
    store: Store, task: Task, sbatch: dict[str, str | bool], queue: dict[str, tuple[str, str]]
) -> _Sent:
    """Submit the task, unless an earlier process that was killed has left it in the queue."""
    from submitit import SlurmExecutor
    from submitit.core.utils import FailedJobError, FailedSubmissionError

    folder = store.root / "work" / f"slurm-{task.stage}"
    name = f"lems-{task.role}-{digest(str(folder))[:10]}"
    for job_id, (queued_name, state) in queue.items():
        if queued_name == name and state not in _ENDED:
            return _Sent(task, job_id, folder)
    write_json(folder / TASK, task.to_json())
    for stale in (PROGRESS, FAILURE):
        (folder / stale).unlink(missing_ok=True)
    # One thread each, as on one machine, so that the numbers are the same.
    environment = dict.fromkeys(["OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS"], "1")
    environment["PYTHONPATH"] = import_path()
    executor = SlurmExecutor(folder)
    executor.update_parameters(
        time=DEFAULT_MINUTES,
        cpus_per_task=1,
        stderr_to_stdout=True,
        use_srun=False,
        setup=[f"export {key}={shlex.quote(value)}" for key, value in environment.items()],
        additional_parameters=sbatch | {"job_name": name},
    )
    command = shlex.join(python_command("lems_app.jobs.slurm_task", store, folder))
    try:
        # `submit` would carry the task as a pickle, and the store holds none.
        return _Sent(task, executor._submit_command(command).job_id, folder)
    except (FailedJobError, FailedSubmissionError) as error:
        said = " ".join(str(error).split())
        raise InputError(f"Slurm refused a job: {said} Check the --sbatch options. {_KEPT}") from error
