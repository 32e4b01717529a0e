"""Where a job stands, worked out from its training's progress reports."""

import math
import time
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Literal

from fitting import Progress

State = Literal["queued", "running", "done", "failed", "cancelled", "interrupted"]
# For each task, a point for each epoch: (epoch, loss, dev loss).
Curves = dict[str, list[tuple[int, float | None, float | None]]]
OVERALL = "overall"
# A study trains dozens of networks, and a chart can show only the latest.
CURVES_KEPT = 8
PUBLISH_SECONDS = 0.4
_RESUMING = "Resuming goes on from its last checkpoint."


@dataclass(frozen=True, kw_only=True)
class Status:
    """`fraction` and `seconds_left` are of the whole job if `overall`, and otherwise of the current task."""

    id: str
    kind: str
    title: str
    device: str
    submitted: float
    state: State = "queued"
    task: str = "Starting"
    fraction: float = 0.0
    seconds_left: float | None = None
    overall: bool = False
    seconds: float = 0.0
    curves: Curves = field(default_factory=dict)
    failure: str | None = None
    result: str | None = None

    @property
    def active(self) -> bool:
        return self.state in ("queued", "running")

    @property
    def resumable(self) -> bool:
        return self.state in ("failed", "cancelled", "interrupted")

    @property
    def time_left(self) -> str:
        if self.state != "running" or self.seconds_left is None:
            return ""
        return f"about {duration(self.seconds_left)} left{'' if self.overall else ' in this step'}"

    @property
    def summary(self) -> str:
        """One line for people."""
        return {
            "queued": self.task,
            "running": ", ".join(filter(None, [self.task, self.time_left])),
            "done": f"Finished in {duration(self.seconds)}" if self.seconds else "Already finished",
            "failed": self.failure or "",
            "cancelled": f"Cancelled. {_RESUMING}",
            "interrupted": f"It was killed, perhaps for want of memory, or lost power. {_RESUMING}",
        }[self.state]


def duration(seconds: float) -> str:
    if seconds < 90:
        return f"{max(round(seconds), 1)} s"
    hours, minutes = divmod(round(seconds / 60), 60)
    return f"{hours} h {minutes} min" if hours else f"{minutes} min"


class Tracker:
    def __init__(
        self, status: Status, publish: Callable[[Status], None], clock: Callable[[], float] = time.monotonic
    ) -> None:
        self.status = replace(
            status, state="running", task="Starting", fraction=0.0, seconds_left=None, overall=False
        )
        self._publish, self._clock = publish, clock
        self._began = clock() - status.seconds
        self._published = -math.inf
        self._first: dict[str, tuple[float, float]] = {}

    def report(self, progress: Progress) -> None:
        now, status = self._clock(), self.status
        new_task = progress.task not in self._first
        # From the first report, not from zero: a resumed task did its early epochs at another time.
        since, done_then = self._first.setdefault(progress.task, (now, progress.done))
        if progress.task == OVERALL or not status.overall:
            steps, remaining = progress.done - done_then, max(progress.total - progress.done, 0)
            status = replace(
                status,
                overall=progress.task == OVERALL,
                fraction=min(progress.done / progress.total, 1.0) if progress.total else 1.0,
                seconds_left=(now - since) / steps * remaining if steps > 0 else None,
            )
        if progress.task != OVERALL:
            status = replace(status, task=progress.task)
        if progress.epoch is not None and progress.loss is not None:
            curves = dict(status.curves)
            points = [point for point in curves.get(progress.task, []) if point[0] < progress.epoch]
            curves[progress.task] = [
                *points,
                (progress.epoch, _finite(progress.loss), _finite(progress.dev_loss)),
            ]
            status = replace(status, curves=dict(list(curves.items())[-CURVES_KEPT:]))
        self.status = replace(status, seconds=now - self._began)
        if new_task or now - self._published >= PUBLISH_SECONDS:
            self._published = now
            self._publish(self.status)

    def latest(self) -> Status:
        return replace(self.status, seconds=self._clock() - self._began)


def _finite(loss: float | None) -> float | None:
    return float(loss) if loss is not None and math.isfinite(loss) else None
