"""How a caller watches a training, and where the training may keep checkpoints."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

OVERALL = "overall"  # the task under which a job of many tasks reports how much of them all is done


@dataclass(frozen=True, kw_only=True)
class Progress:
    """`done` of `total` steps of one task. A report that ends an epoch also carries that epoch's losses."""

    task: str
    done: float
    total: float
    epoch: int | None = None
    loss: float | None = None
    dev_loss: float | None = None


@dataclass(frozen=True, kw_only=True)
class Monitor:
    """`report` may raise to stop the training. With a `checkpoints` folder, a stopped training resumes."""

    report: Callable[[Progress], None] = lambda progress: None
    checkpoints: Path | None = None
    # An epoch shorter than this is cheaper to repeat than to write out.
    checkpoint_seconds: float = 2.0

    def about(self, model: str) -> Self:
        """For a job that trains several models: each task's name starts with this one's."""
        return replace(self, report=lambda step: self.report(replace(step, task=f"{model}: {step.task}")))


SILENT = Monitor()
