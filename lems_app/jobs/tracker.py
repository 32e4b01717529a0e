"""From a training's progress reports to its job's status."""

import math
import time
from collections.abc import Callable
from dataclasses import replace

from fitting import Progress
from lems_app.jobs.status import Status

OVERALL = "overall"
# A study trains dozens of networks, and a chart can show only the latest.
CURVES_KEPT = 8
PUBLISH_SECONDS = 0.4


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
