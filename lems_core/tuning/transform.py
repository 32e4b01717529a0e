"""The stage between backbone and partition: scale T's layers, and keep the scaling that clusters best."""

from copy import deepcopy
from dataclasses import replace

import numpy as np
import torch
from torch import nn

from bitext import Corpus
from bitext.splits import sample_rows
from fitting import Monitor, Progress
from lems_analysis.scores import Scorer, corpus_scores
from lems_analysis.vectors import effective_rank, silhouette
from lems_core.backbone import Backbone
from lems_core.config import LEMSConfig
from lems_core.fitted import n_best
from lems_core.partition import fit_partition
from lems_core.tuning.history import Trials, TuningHistory
from lems_core.tuning.searches import actor_critic, random_search

BANDS = 4  # each layer's output units are scaled in this many groups
_CLUSTERED_SAMPLE = 1_000
_DEV_SAMPLE = 200
_SEARCHES = {"actor-critic": actor_critic, "random-search": random_search}


def tune_transform(
    backbone: Backbone, pairs: Corpus, dev: Corpus, config: LEMSConfig, monitor: Monitor
) -> Backbone:
    """Change `backbone`'s T in place, and leave the trials in `backbone.tuning`.

    Random search always runs too, on the same budget, as the agent's control.
    """
    scaler = _Scaler(backbone, pairs, dev, config)
    names = dict.fromkeys([config.tuning, "random-search"])
    found = {name: _search(name, scaler, config, monitor) for name in names}
    scaler.scale(found[config.tuning][1])
    backbone.tuning = TuningHistory(
        kept=config.tuning,
        searches={name: trials for name, (trials, _) in found.items()},
        target=config.target_silhouette,
        metric=scaler.scorer.main,
    )
    return backbone


def _search(name: str, scaler: "_Scaler", config: LEMSConfig, monitor: Monitor) -> tuple[Trials, np.ndarray]:
    """The trials, and the best one's log scales."""
    rows: list[tuple[float, float, float]] = []
    best, best_scales = -np.inf, np.zeros(scaler.size)
    task = f"Tuning T: {name.replace('-s', ' s')}"

    def reward_of(log_scales: np.ndarray) -> float:
        nonlocal best, best_scales
        monitor.report(Progress(task=task, done=len(rows), total=config.tuning_trials + 1))
        scaler.scale(log_scales)
        reached, rank = scaler.clustering()
        rows.append((reached, rank, scaler.dev_score() if reached > best else np.nan))
        if reached > best:
            best, best_scales = reached, log_scales
        return config.reward_slope * reached + config.reward_offset  # equation 4

    search = _SEARCHES[name](scaler.size, reward_of(best_scales), np.random.default_rng(config.seed))
    log_scales = next(search)
    while best < config.target_silhouette and len(rows) <= config.tuning_trials:
        log_scales = search.send(reward_of(log_scales))
    monitor.report(Progress(task=task, done=len(rows), total=len(rows)))
    silhouettes, ranks, scores = np.array(rows).T
    return Trials(silhouette=silhouettes, effective_rank=ranks, score=scores), best_scales


class _Scaler:
    """Sets T to a scaling of its trained self, and measures it."""

    def __init__(self, backbone: Backbone, pairs: Corpus, dev: Corpus, config: LEMSConfig) -> None:
        self.backbone = backbone
        # The `random` control shuffles the clusters afterwards, and must get the same T.
        self.config = replace(config, variant="lems", beam=1)
        self.layers = [part for part in backbone.transform.modules() if isinstance(part, nn.Linear)]
        self.trained = deepcopy(self.layers)
        self.size = BANDS * len(self.layers)
        sample = pairs.take(sample_rows(len(pairs), _CLUSTERED_SAMPLE).tolist())
        self.summaries = torch.from_numpy(backbone.encode(sample.sources).before).to(backbone.device)
        self.dev, self.dev_rows = dev, sample_rows(len(dev), _DEV_SAMPLE)
        self.dev_sources = [backbone.respell(dev.sources[row]) for row in self.dev_rows]
        self.scorer = Scorer.for_corpus(pairs, backbone.executor)

    @torch.no_grad()
    def scale(self, log_scales: np.ndarray) -> None:
        by_layer = np.exp(log_scales).reshape(-1, BANDS)
        for layer, trained, bands in zip(self.layers, self.trained, by_layer, strict=True):
            factors = layer.bias.new_tensor(bands[np.arange(layer.out_features) % BANDS])
            layer.weight.copy_(trained.weight * factors[:, None])
            layer.bias.copy_(trained.bias * factors)

    @torch.no_grad()
    def clustering(self) -> tuple[float, float]:
        """Silhouette and effective rank. The silhouette of a single cluster counts as 0."""
        latent = self.backbone.transform(self.summaries).cpu().numpy()
        return silhouette(latent, fit_partition(latent, self.config).labels) or 0.0, effective_rank(latent)

    def dev_score(self) -> float:
        """Q0's, decoding greedily. It is recorded, and never steers the search."""
        if not len(self.dev):
            return np.nan
        decoded = n_best(self.backbone, self.backbone.q0, self.dev_sources, self.config)
        outputs = self.backbone.as_scored([ranked[0].text for ranked in decoded], self.scorer)
        statistics = self.scorer.scored(outputs, self.dev, self.dev_rows).statistics
        return corpus_scores(statistics)[self.scorer.main]
