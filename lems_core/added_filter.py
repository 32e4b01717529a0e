"""One more filter for a trained model, and the same training without a group, as its control."""

import math
from collections.abc import Iterator
from copy import deepcopy
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import torch

from bitext import Corpus
from bitext.splits import sample
from fitting import Monitor
from fitting.devices import using_threads
from fitting.settings import picked
from lems_core.backbone import Filter
from lems_core.config import LEMSConfig
from lems_core.filters import dev_loss, train_in_rounds
from lems_core.fitted import Fitted
from lems_core.training import Objective, Schedule, Step, threads_for

_DEV_SAMPLE = 1_000
_ROUNDS = 4
# A run's own epochs suit a whole cluster. A small group needs more of them to take this many steps.
_LEAST_STEPS, _MOST_EPOCHS = 50, 10


@dataclass(frozen=True)
class Served:
    """Pairs, with the filter that the model gave each before the group had its own."""

    pairs: Corpus
    filters: np.ndarray

    def where(self, mask: np.ndarray) -> Self:
        return type(self)(self.pairs.take(np.flatnonzero(mask).tolist()), self.filters[mask])


def group_config(fitted: Fitted, group: Served, epochs: int | None) -> LEMSConfig:
    """The settings that the group's filter is trained with. It always has rounds, so that dev has a say."""
    config = fitted.config
    steps = math.ceil(len(group.pairs) / (config.batch_size or 1))
    enough = min(math.ceil(_LEAST_STEPS / steps), _MOST_EPOCHS)
    if not config.trains:
        rate: float | None = config.learning_rate
    else:
        rate = config.filter_learning_rate if config.filter_rounds else max(config.rate_of_rounds, 1e-6)
    return replace(
        config,
        filter_epochs=epochs or max(config.filter_epochs or 1, enough),
        filter_learning_rate=rate,
        filter_rounds=_ROUNDS,
    )


def fit_group_filter(
    fitted: Fitted, group: Served, dev: Corpus, config: LEMSConfig, monitor: Monitor
) -> tuple[Filter, int]:
    """The filter, and the rounds that it trained for.

    It starts as a filter that served the group, or as their mean, whichever has the lowest loss on `dev`.
    """
    numbers, counts = np.unique(_first_alike(fitted)[group.filters], return_counts=True)
    with using_threads(threads_for(config, len(fitted.train))):
        starts = [_trainable(fitted, number) for number in numbers]
        if len(starts) > 1:
            starts.append(_mean(starts, counts / counts.sum()))
            losses = fitted.backbone.losses(starts, judging_pairs(fitted, dev))
            starts = [starts[losses.sum(axis=0).argmin()]]
        objective = _objective(fitted, starts[0], group.pairs, dev, config)
        return starts[0], _train(objective, "Filter for the group", config, monitor)


def fit_control(
    fitted: Fitted, train: Served, dev: Served, group: Served, config: LEMSConfig, monitor: Monitor
) -> Iterator[tuple[list[int], Filter]]:
    """The filters that served the group, after as many steps as its own took, on all their own pairs.

    The steps are shared out as the group's pairs were. Each comes with the numbers that it stands for.
    """
    alike = _first_alike(fitted)
    # It runs every round of `config`, and dev still decides how much of each stays.
    config = replace(config, filter_round_gain=0.0)
    for number, count in zip(*np.unique(alike[group.filters], return_counts=True), strict=True):
        pairs, judges = (served.where(alike[served.filters] == number).pairs for served in (train, dev))
        with using_threads(threads_for(config, len(fitted.train))):
            filter = _trainable(fitted, number)
            objective = _Shortened(_objective(fitted, filter, pairs, judges, config), count / len(pairs))
            _train(objective, f"Filter {number}", config, monitor)
        yield np.flatnonzero(alike == number).tolist(), filter


def judging_pairs(fitted: Fitted, dev: Corpus) -> Corpus:
    """A sample, with its targets spelt as the training targets are, or its losses would mean little."""
    return sample(replace(dev, targets=fitted.scorer.spelt(dev.targets)), _DEV_SAMPLE)


class _Shortened:
    """An objective whose epochs have only a share of their steps, on other pairs each time."""

    def __init__(self, whole: Objective, share: float) -> None:
        self._whole, self._share, self.module = whole, share, whole.module

    def steps(self, rng: np.random.Generator) -> list[Step]:
        steps = self._whole.steps(rng)
        return steps[: math.ceil(self._share * len(steps))]

    def dev_loss(self) -> float | None:
        return self._whole.dev_loss()


def _objective(fitted: Fitted, filter: Filter, pairs: Corpus, dev: Corpus, config: LEMSConfig) -> Objective:
    dev = judging_pairs(fitted, dev) if dev else dev
    labels, dev_labels = np.zeros(len(pairs), int), np.zeros(len(dev), int)
    objective_of = fitted.backbone.filter_objectives(
        pairs, labels, dev, dev_labels, lambda vectors: np.zeros(len(vectors.after), int), config
    )
    return objective_of(filter, 0)


def _train(objective: Objective, task: str, config: LEMSConfig, monitor: Monitor) -> int:
    """The rounds that it took: none without dev pairs, since nothing could tell a gain from a loss."""
    if (loss := dev_loss(objective)) is None:
        return 0
    rates = {"epochs": config.filter_epochs, "learning_rate": config.filter_learning_rate}
    return train_in_rounds(objective, loss, picked(Schedule, config, task=task, **rates), config, monitor)


def _trainable(fitted: Fitted, number: int) -> Filter:
    torch.manual_seed(fitted.config.seed)
    return fitted.backbone.trainable(fitted.filters[number])


def _first_alike(fitted: Fitted) -> np.ndarray:
    """For each filter, the first with the same weights. A frozen model's filters are all one."""

    def same(one: Filter, other: Filter) -> bool:
        return all(map(torch.equal, one.parameters(), other.parameters()))

    filters = fitted.filters
    return np.array([next(at for at, other in enumerate(filters) if same(one, other)) for one in filters])


@torch.no_grad()
def _mean(filters: list[Filter], shares: np.ndarray) -> Filter:
    mean = deepcopy(filters[0])
    for weights, *parts in zip(mean.parameters(), *(each.parameters() for each in filters), strict=True):
        weights.copy_(sum(float(share) * part for share, part in zip(shares, parts, strict=True)))
    return mean
