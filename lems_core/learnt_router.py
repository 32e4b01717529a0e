"""A router that learns which filter decodes each sentence best (paper, section 5.1)."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from bitext import Corpus
from fitting import Monitor, Progress
from lems_core.backbone import Backbone
from lems_core.config import LEMSConfig
from lems_core.filters import fit_filters
from lems_core.partition import LinearRouter, Partition, fit_partition, grouped_partition, shuffled

_MOST_JUDGED = 5_000
_STEPS, _RATE, _WEIGHT_DECAY = 200, 0.01, 1e-3
_BALANCE = 1.0  # weight of the term that keeps every filter in use


def routed_partition(
    backbone: Backbone, pairs: Corpus, latent: np.ndarray, config: LEMSConfig, monitor: Monitor
) -> Partition:
    """The user's groups, the mixture's partition, or the one that a learnt router makes of that."""
    if config.route_by and config.clusters > 1:
        return grouped_partition(latent, pairs, config)
    if not config.learns_router:
        return fit_partition(latent, config)
    start = fit_partition(latent, replace(config, variant="lems"))
    # A filter always does best on the pairs that it trained on, so trial filters are judged on others.
    order = np.random.default_rng(config.seed).permutation(len(pairs))
    judged, trained = np.split(order, [min(len(pairs) // 2, _MOST_JUDGED)])

    def report(progress: Progress) -> None:
        monitor.report(replace(progress, task=f"Router: trial {progress.task.lower()}"))

    trial = replace(start, responsibilities=start.responsibilities[trained])
    filters = fit_filters(
        backbone, trial, pairs.take(trained.tolist()), Corpus(), config, Monitor(report=report)
    )
    costs = backbone.losses(filters, pairs.take(judged.tolist()))
    router = fit_router(latent[judged], start.responsibilities[judged], costs)
    responsibilities = np.exp(router.log_probabilities(latent, order), dtype=np.float32)
    learnt = replace(start, router=router, responsibilities=responsibilities, bic=None)
    return shuffled(learnt, config.seed) if config.variant == "random" else learnt


def fit_router(latent: np.ndarray, responsibilities: np.ndarray, costs: np.ndarray) -> LinearRouter:
    """Copy the mixture, then lower the expected cost. `costs` is (sentences, filters)."""
    centre, spread = latent.mean(axis=0), latent.std(axis=0).mean() + 1e-12
    points, mixture = torch.tensor((latent - centre) / spread).float(), torch.tensor(responsibilities).float()
    regrets = costs - costs.mean(axis=1, keepdims=True)
    regret = torch.tensor(regrets / (regrets.std() + 1e-12)).float()
    layer = nn.Linear(points.shape[1], costs.shape[1])
    nn.init.zeros_(layer.weight)
    nn.init.zeros_(layer.bias)

    def expected_regret(logits: Tensor) -> Tensor:
        probabilities = logits.softmax(-1)
        return (probabilities * regret).sum(-1).mean() - _BALANCE * probabilities.mean(0).clamp(
            min=1e-9
        ).log().mean()

    # A start that is already sure of itself would pass no gradient on.
    _descend(layer, points, lambda logits: functional.cross_entropy(logits, mixture, label_smoothing=0.2))
    _descend(layer, points, expected_regret)
    weight = layer.weight.detach().double().numpy().T / spread
    return LinearRouter(weight=weight, bias=layer.bias.detach().double().numpy() - centre @ weight)


def _descend(layer: nn.Linear, points: Tensor, loss: Callable[[Tensor], Tensor]) -> None:
    optimizer = torch.optim.Adam(layer.parameters(), _RATE, weight_decay=_WEIGHT_DECAY)
    for _ in range(_STEPS):
        optimizer.zero_grad()
        loss(layer(points)).backward()
        optimizer.step()
