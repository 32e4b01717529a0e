"""The one loop that trains a backbone and each filter."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Protocol

import numpy as np
import torch
from torch import Tensor, nn

from bitext import InputError
from fitting import Monitor, Progress
from fitting.epochs import resumable_epochs
from lems_core.config import SMALL_CORPUS, LEMSConfig

_WARM_UP, _DECAY_FROM = 0.04, 0.4  # shares of the whole training
_WEIGHT_DECAY = 0.05
_STEPS_BETWEEN_REPORTS = 10

Step = Callable[[], tuple[Tensor, Tensor]]  # gives the loss to descend and the loss to report


class Objective(Protocol):
    """A module, and the loss that it descends."""

    module: nn.Module

    def steps(self, rng: np.random.Generator) -> list[Step]:
        """One epoch's, a step for each batch."""

    def dev_loss(self) -> float | None: ...


@dataclass(frozen=True, kw_only=True)
class Schedule:
    task: str
    epochs: int
    learning_rate: float
    schedule: str
    precision: str
    seed: int


def by_pairs(table: Mapping[int, float], pairs: int) -> float:
    """A setting for this many training pairs, between those in the table, on logarithmic scales."""
    return float(np.exp(np.interp(np.log(pairs), np.log(list(table)), np.log(list(table.values())))))


def threads_for(config: LEMSConfig, pairs: int) -> int:
    """Small batches gain little from threads, and one each lets a study train several models at once."""
    return 1 if config.backbone.small and pairs < SMALL_CORPUS else torch.get_num_threads()


def is_gain(differences: np.ndarray) -> bool:
    """Whether their mean is above zero by more than chance, in a one-sided test at 5%."""
    return bool(differences.mean() > 1.645 * differences.std() / math.sqrt(len(differences)))


def rate_share(progress: float) -> float:
    """Up, level, then down to zero."""
    return min(progress / _WARM_UP, 1.0, (1 - progress) / (1 - _DECAY_FROM))


def train(objective: Objective, plan: Schedule, monitor: Monitor) -> None:
    module = objective.module
    parameters = list(module.parameters())
    device = parameters[0].device
    decaying = plan.schedule == "decay"
    optimizer = torch.optim.AdamW(
        parameters,
        plan.learning_rate,
        betas=(0.9, 0.98),
        weight_decay=_WEIGHT_DECAY if decaying else 0,
        fused=True,
    )
    for epoch, rng in resumable_epochs(plan.task, plan.epochs, module, optimizer, plan.seed, monitor):
        module.train()
        if not (steps := objective.steps(rng)):
            break
        total = torch.zeros((), device=device)
        for number, step in enumerate(steps):
            done = epoch + (number + 0.5) / len(steps)
            if decaying:
                optimizer.param_groups[0]["lr"] = plan.learning_rate * rate_share(done / plan.epochs)
            with torch.autocast(device.type, torch.bfloat16, enabled=plan.precision == "bfloat16"):
                loss, reported = step()
            loss.backward()
            nn.utils.clip_grad_norm_(parameters, 1.0, foreach=device.type != "mps")
            optimizer.step()
            optimizer.zero_grad()
            total += reported
            if number % _STEPS_BETWEEN_REPORTS == 0:
                monitor.report(Progress(task=plan.task, done=done, total=plan.epochs))
        module.eval()
        mean = total.item() / len(steps)
        if not math.isfinite(mean):
            raise InputError(f"Training diverged in epoch {epoch + 1}. Try a lower learning rate.")
        with torch.no_grad():
            dev_loss = objective.dev_loss()
        monitor.report(
            Progress(
                task=plan.task,
                done=epoch + 1,
                total=plan.epochs,
                epoch=epoch + 1,
                loss=mean,
                dev_loss=dev_loss,
            )
        )
    module.eval()
