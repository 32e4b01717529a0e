"""Where a job stands, worked out from its training's progress reports."""

import math
import time
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Literal

from fitting.monitor import OVERALL, Progress

State = Literal["queued", "running", "done", "failed", "cancelled", "interrupted"]
# For each task, a point for each epoch: (epoch, loss, dev loss).
Curves = dict[str, list[tuple[int, float | None, float | None]]]
# A study trains dozens of networks, and a chart can show only the latest.
CURVES_KEPT = 8
PUBLISH_SECONDS = 0.4
# A pace is believed after these seconds if they cover this share of the work, or else after the longer time.
_LEAST_SECONDS, _LEAST_SHARE, _LONG_SECONDS = 3, 0.05, 30
_CLOSING_SHARE = 0.1  # of a whole job: so near its end, a small error is most of what is left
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
    named: bool = False  # whether `title` is the name of its result
    estimated_seconds: float | None = None  # for the whole job, from before it started

    @property
    def active(self) -> bool:
        return self.state in ("queued", "running")

    @property
    def resumable(self) -> bool:
        return self.state in ("failed", "cancelled", "interrupted")

    @property
    def time_left(self) -> str:
        """Empty unless there is a time that should be right to within a factor of two."""
        seconds, scope = self.seconds_left, "the whole job" if self.overall else "this step"
        # The estimate serves only at first: its error stays the same while the time left shrinks.
        if seconds is None and self.estimated_seconds and self.seconds < self.estimated_seconds / 4:
            seconds, scope = self.estimated_seconds - self.seconds, "the whole job"
        if self.state != "running" or seconds is None:
            return ""
        return f"about {duration(5 * math.ceil(seconds / 5))} left in {scope}"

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


class _Pace:
    """How fast one task goes. Its first step is left out, since that also loads and compiles."""

    def __init__(self, done: float) -> None:
        self.done = done
        self._since: tuple[float, float] | None = None  # a time, and what was done by then

    def seconds_left(self, progress: Progress, now: float) -> float | None:
        if self._since is None and progress.done > self.done:
            self._since = now, progress.done
        self.done = progress.done
        if self._since is None or (steps := progress.done - self._since[1]) <= 0:
            return None
        watched = now - self._since[0]
        if watched < (_LEAST_SECONDS if steps >= _LEAST_SHARE * progress.total else _LONG_SECONDS):
            return None
        closing = _CLOSING_SHARE * progress.total if progress.task == OVERALL else 0
        remaining = progress.total - progress.done
        return watched / steps * remaining if remaining > closing else None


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
        self._paces: dict[str, _Pace] = {}

    def report(self, progress: Progress) -> None:
        now, status = self._clock(), self.status
        pace = self._paces.get(progress.task)
        # A task that goes backwards has begun again, for another model.
        if new_task := pace is None or (progress.done < pace.done and progress.task != OVERALL):
            self._paces[progress.task] = _Pace(progress.done)
        if progress.task == OVERALL or not status.overall:
            status = replace(
                status,
                overall=progress.task == OVERALL,
                fraction=min(progress.done / progress.total, 1.0) if progress.total else 1.0,
                seconds_left=self._paces[progress.task].seconds_left(progress, now),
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
