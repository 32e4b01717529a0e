"""How a caller watches a training, and where the training may keep checkpoints."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path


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


SILENT = Monitor()
