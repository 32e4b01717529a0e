"""Where a job stands."""

from dataclasses import dataclass, field
from typing import Literal

State = Literal["queued", "running", "done", "failed", "cancelled", "interrupted"]
# For each task, a point for each epoch: (epoch, loss, dev loss).
Curves = dict[str, list[tuple[int, float | None, float | None]]]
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
