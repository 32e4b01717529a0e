"""A request that trains nothing, so that the machinery of jobs can be tested quickly."""

import os
import time
from concurrent.futures import ProcessPoolExecutor
from dataclasses import asdict, dataclass
from multiprocessing import get_context
from typing import ClassVar

from fitting import Progress
from fitting.lifeline import end_with_parent
from lems_app.store import Manifest
from lems_app.store.files import write_json

STEPS = 4


def until(condition):
    deadline = time.monotonic() + 120
    while not (met := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.02)
    return met


@dataclass(frozen=True)
class Counting:
    """Logs each step with its process id. If `held`, it waits half way until it is released."""

    kind: ClassVar[str] = "run"
    name: str
    device: str = "cpu"
    held: bool = False
    trouble: str = ""
    data: str = ""

    @property
    def id(self):
        return f"run-{self.name}"

    def title(self, store):
        return self.name

    def to_json(self):
        return asdict(self)

    @classmethod
    def from_json(cls, record):
        return cls(**record)

    def finished(self, store):
        return store.get(self.id) is not None

    def run(self, store, monitor):
        stage = f"count-{self.name}"
        store.build(stage, lambda out, work: self._count(store, monitor, work / "done.json"))
        return store.save(Manifest(id=self.id, kind=self.kind, name=self.name, stages={"count": stage}))

    def release(self, store):
        (store.root / f"{self.name}.go").touch()

    def log(self, store):
        path = store.root / f"{self.name}.log"
        return (
            [tuple(map(int, line.split())) for line in path.read_text().splitlines()] if path.exists() else []
        )

    def half_way(self, store):
        """Waits for it, and returns the worker's process id."""
        until(lambda: (store.root / f"{self.name}.held").exists())
        return self.log(store)[-1][1]

    def _count(self, store, monitor, checkpoint):
        for step in range(int(checkpoint.read_text()) if checkpoint.exists() else 0, STEPS):
            if step == STEPS // 2 and not (store.root / f"{self.name}.go").exists():
                self._pause(store, checkpoint.parent)
            with (store.root / f"{self.name}.log").open("a") as log:
                log.write(f"{step} {os.getpid()}\n")
            write_json(checkpoint, step + 1)
            done = step + 1
            monitor.report(Progress(task="Counting", done=done, total=STEPS, epoch=done, loss=1 / done))

    def _pause(self, store, work):
        if self.trouble == "memory":
            raise RuntimeError("CUDA out of memory. Tried to allocate 2.00 GiB.")
        if self.trouble == "bug":
            raise KeyError("oops")
        if self.trouble == "disk":
            (work / "large").write_bytes(bytes(8 << 20))
        if self.trouble == "children":
            pool = ProcessPoolExecutor(1, get_context("spawn"), initializer=end_with_parent)
            pool.submit(os.getpid).result()
            pool.submit(time.sleep, 600)
        if self.held:
            (store.root / f"{self.name}.held").touch()
            until((store.root / f"{self.name}.go").exists)


class Called(Counting):
    """Like a real request, its id does not depend on its name."""

    @property
    def id(self):
        return f"run-{self.data}"
