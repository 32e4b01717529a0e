"""Doing a study's tasks on this machine. Each gets one thread, so the numbers ignore how many run at once."""

import multiprocessing
import os
import sys
import traceback
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from multiprocessing.connection import Connection, wait
from multiprocessing.process import BaseProcess
from types import ModuleType

from threadpoolctl import threadpool_limits

from bitext import InputError
from fitting import Monitor, Progress
from fitting.lifeline import end_with_parent
from lems_app.experiments.study.tasks import Tally, Task, default_workers
from lems_app.failures import explain
from lems_app.store import Store

_WAKE_SECONDS = 0.5  # a cancellation is only noticed between waits


@dataclass(frozen=True)
class LocalWorkers:
    """By default, a process for each core of a CPU. One worker, a GPU or a large model means this process."""

    workers: int | None = None

    def __call__(self, store: Store, tasks: Sequence[Task], monitor: Monitor) -> None:
        count = min(self.workers or default_workers(tasks[0].recipe), len(tasks))
        tally = Tally(store, tasks, count, monitor)
        if count > 1:
            with _started(store, count) as workers:
                _share_out(workers, tally)
            return
        with _one_thread():
            while tally.active:
                [task] = tally.take(1)
                task.build(store, Monitor(report=partial(tally.advance, task)))
                tally.finish(task)


def _share_out(workers: list[Connection], tally: Tally) -> None:
    idle = list(workers)
    busy: dict[Connection, Task] = {}
    while tally.active:
        for task in tally.take(len(idle)):
            busy[worker := idle.pop()] = task
            with _alive(task):
                worker.send(task)
        heard = wait(list(busy), _WAKE_SECONDS)
        for worker, task in [(worker, task) for worker, task in busy.items() if worker in heard]:
            with _alive(task):
                message = worker.recv()
            if isinstance(message, Progress):
                tally.advance(task, message)
            elif isinstance(message, Exception):
                raise message
            else:
                del busy[worker]
                idle.append(worker)
                tally.finish(task)


@contextmanager
def _alive(task: Task) -> Iterator[None]:
    try:
        yield
    except (EOFError, ConnectionError) as error:
        raise InputError(
            f"The worker on “{task.title}” was killed, perhaps for want of memory. "
            "What is finished is kept: ask again, with fewer workers (--workers)."
        ) from error


@contextmanager
def _started(store: Store, count: int) -> Iterator[list[Connection]]:
    # A fork would inherit the parent's threads and its locks.
    context = multiprocessing.get_context("spawn")
    processes: list[BaseProcess] = []
    pipes = []
    try:
        for _ in range(count):
            ours, theirs = context.Pipe()
            process = context.Process(target=_serve, args=(store, theirs), daemon=True)
            with _main_hidden():
                process.start()
            theirs.close()
            processes.append(process)
            pipes.append(ours)
        yield pipes
    finally:
        for started in processes:
            started.kill()  # Every write is atomic, and an epoch's checkpoint stays.
        for started in processes:
            started.join()


@contextmanager
def _main_hidden() -> Iterator[None]:
    """A spawned process first runs its parent's script, which would start the study again."""
    main, sys.modules["__main__"] = sys.modules["__main__"], ModuleType("__main__")
    try:
        yield
    finally:
        sys.modules["__main__"] = main


def _serve(store: Store, parent: Connection) -> None:
    end_with_parent()
    os.environ["OMP_NUM_THREADS"] = "1"  # for the libraries that are yet to be loaded
    with _one_thread():
        while True:
            try:
                parent.recv().build(store, Monitor(report=parent.send))
                parent.send(None)
            except (EOFError, ConnectionError):
                return
            except Exception as error:
                # In words, because not every library's errors can cross a pipe.
                message = explain(error)
                parent.send(InputError(message) if message else RuntimeError(traceback.format_exc()))


@contextmanager
def _one_thread() -> Iterator[None]:
    from fitting.devices import using_threads

    with using_threads(1), threadpool_limits(1):
        yield
