"""Doing a job's work: in a detached `python -m lems_app.jobs.worker`, or in the caller's own process."""

import _thread
import os
import signal
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace

from filelock import FileLock

from bitext import InputError
from fitting import Monitor
from lems_app.experiments.request import Request
from lems_app.failures import explain_any
from lems_app.jobs.job import POLL_SECONDS, Job, statuses
from lems_app.jobs.status import Status, Tracker
from lems_app.store import Manifest, Store

# How long a cancelled job may take to tidy up. Every write is atomic, so cutting it short loses nothing.
GRACE_SECONDS = 10


def run_here(store: Store, request: Request, show: Callable[[Status], None]) -> Manifest:
    """Work in this process, at once, as a job that others can see and cancel.

    If the same request is already under way, this waits for it, and takes over if its process dies.
    """
    job = Job(store, request.id)
    while not request.finished(store):
        if lock := job.claim(request):
            try:
                return _work(job, lambda: request, show)
            finally:
                lock.release()
        if job.wait(show).state == "cancelled":
            raise InputError("The job was cancelled. The same command takes it up again.")
    return request.run(store, Monitor())


def _work(job: Job, prepare: Callable[[], Request], show: Callable[[Status], None]) -> Manifest:
    def publish(status: Status) -> None:
        job.record(status)
        show(status)

    tracker = None
    try:
        with _cancellable(job):
            request = prepare()
            tracker = Tracker(job.status(), publish)
            publish(tracker.status)
            with job.store.in_use():
                manifest = request.run(job.store, Monitor(report=tracker.report))
            # The job's name has a number if another job had the name that was asked for.
            if tracker.status.named and manifest.name != tracker.status.title:
                manifest = job.store.save(replace(manifest, name=tracker.status.title))
        job.finish(tracker.latest(), manifest.id)
        return manifest
    except BaseException as error:
        job.reserve.unlink(missing_ok=True)
        status = tracker.latest() if tracker else job.status()
        # An interrupt that lands inside a library may come out as some other error.
        if isinstance(error, KeyboardInterrupt) or job.cancel_mark.exists():
            job.record(replace(status, state="cancelled"))
            raise KeyboardInterrupt from error
        job.record(replace(status, state="failed", failure=explain_any(error)))
        raise


@contextmanager
def _cancellable(job: Job) -> Iterator[None]:
    over = threading.Event()

    def watch() -> None:
        while not over.wait(POLL_SECONDS):
            if job.cancel_mark.exists():
                _thread.interrupt_main()
                if not over.wait(GRACE_SECONDS):
                    os._exit(130)

    # A process that a script starts in the background inherits an order to ignore interrupts.
    handler = signal.signal(signal.SIGINT, signal.default_int_handler)
    threading.Thread(target=watch, daemon=True).start()
    try:
        yield
    finally:
        over.set()
        signal.signal(signal.SIGINT, handler)


def _wait_in_queue(job: Job) -> Request:
    """Wait behind earlier jobs on the same device. Nothing heavy is imported until then."""
    mine = job.status()
    while ahead := _ahead_of(job.store, mine):
        task = f"Waiting for {ahead[-1].title}" + (f" and {len(ahead) - 1} more" if len(ahead) > 1 else "")
        if task != mine.task:
            job.record(mine := replace(mine, task=task))
        time.sleep(POLL_SECONDS * 2)
    job.record(replace(mine, state="running", task="Starting"))
    return job.request()


def _ahead_of(store: Store, mine: Status) -> list[Status]:
    return [
        other
        for other in statuses(store)
        if other.active
        and other.device.removesuffix(":0") == mine.device.removesuffix(":0")
        and (other.submitted, other.id) < (mine.submitted, mine.id)
    ]


def main(job: Job) -> None:
    if hasattr(os, "nice"):
        os.nice(5)  # The app stays quick while a job has every core.
    with FileLock(job.life):
        with suppress(OSError):  # Whoever started this waits for a line, unless it has been killed.
            os.write(sys.stdout.fileno(), b"\n")
        os.dup2(sys.stderr.fileno(), sys.stdout.fileno())
        with suppress(KeyboardInterrupt):
            _work(job, lambda: _wait_in_queue(job), show=lambda status: None)


if __name__ == "__main__":
    main(Job(Store(sys.argv[1], sys.argv[2]), sys.argv[3]))
