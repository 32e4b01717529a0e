"""The third stage: a decoder for each cluster, each trained alone on the frozen backbone (section 3.3)."""

from copy import deepcopy
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch
from safetensors.torch import load_file
from torch import nn

from bitext import Corpus
from fitting import Monitor
from fitting.settings import picked
from lems_core.backbone import Backbone, Filter, Vectors, save_weights
from lems_core.config import LEMSConfig
from lems_core.partition import Partition
from lems_core.training import Objective, Schedule, train

_STEPS_BACK = 8


def fit_filters(
    backbone: Backbone, partition: Partition, pairs: Corpus, dev: Corpus, config: LEMSConfig, monitor: Monitor
) -> list[Filter]:
    """A cluster with no sentences keeps Q0 as its filter."""
    filters = [deepcopy(backbone.q0) for _ in partition.sizes]
    if not config.trains_filters or backbone.untrained:
        return filters

    _, latent, fingerprints = backbone.encode([*map(backbone.respell, dev.sources)])
    dev_labels = partition.route(latent, fingerprints, dev.columns).argmax(axis=1)

    def route(vectors: Vectors) -> np.ndarray:
        return partition.router.log_probabilities(vectors.after, vectors.fingerprints).argmax(axis=1)

    objective_of = backbone.filter_objectives(pairs, partition.labels, dev, dev_labels, route, config)
    rates = {"epochs": config.filter_epochs, "learning_rate": config.filter_learning_rate}
    for cluster in np.flatnonzero(partition.sizes).tolist():
        seed = int(np.random.default_rng([config.seed, cluster]).integers(2**31))
        if config.filter_start == "scratch":
            torch.manual_seed(seed)
            filters[cluster] = backbone.new_filter()
        schedule = picked(Schedule, config, task=f"Filter {cluster}", seed=seed, **rates)
        objective = objective_of(filters[cluster], cluster)
        if config.filter_rounds and (loss := dev_loss(objective)) is not None:
            train_in_rounds(objective, loss, schedule, config, monitor)
            continue
        train(objective, schedule, monitor)
        if config.filter_start == "copy":
            prior = config.filter_pull * len(pairs) / len(filters)
            _pull(filters[cluster], backbone.q0, prior / (prior + partition.sizes[cluster]))
    return filters


def train_in_rounds(
    objective: Objective, loss: float, schedule: Schedule, config: LEMSConfig, monitor: Monitor
) -> int:
    """Go on while a round lowers `loss`, the filter's on its cluster's dev pairs. Return the rounds run."""
    rounds = config.filter_rounds or 0
    for number in range(rounds):
        start, before = deepcopy(objective.module), loss
        task = f"{schedule.task}, round {number + 1}" if number else schedule.task
        train(objective, replace(schedule, task=task, seed=schedule.seed + number), monitor)
        loss = _step_back(objective, start, before)
        if loss > before * (1 - config.filter_round_gain):
            return number + 1
    return rounds


def _step_back(objective: Objective, start: Filter, start_loss: float) -> float:
    """Move the weights toward `start` for as long as the dev loss falls, and return that loss."""
    module, best = objective.module, dev_loss(objective) or 0.0
    for left in range(_STEPS_BACK, 0, -1):
        kept = deepcopy(module.state_dict())
        _pull(module, start, 1 / left)
        if (loss := dev_loss(objective) or 0.0) >= best:
            module.load_state_dict(kept)
            break
        best = loss
    if best > start_loss:  # the way back leads over a ridge
        _pull(module, start, 1.0)
    return min(best, start_loss)


@torch.no_grad()
def dev_loss(objective: Objective) -> float | None:
    objective.module.eval()
    return objective.dev_loss()


def save_filters(filters: list[Filter], folder: Path) -> None:
    save_weights(nn.ModuleList(filters), folder / "filters.safetensors")


def load_filters(folder: Path, backbone: Backbone, partition: Partition) -> list[Filter]:
    filters = nn.ModuleList(backbone.new_filter() for _ in partition.sizes[len(partition.added) :])
    filters.extend(backbone.trainable(backbone.q0) for _ in partition.added)
    filters.load_state_dict(load_file(folder / "filters.safetensors"))
    return list(filters.eval())


@torch.no_grad()
def _pull(filter: Filter, q0: Filter, share: float) -> None:
    for weights, start in zip(filter.parameters(), q0.parameters(), strict=True):
        weights.lerp_(start, share)
