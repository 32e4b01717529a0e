"""The one way from a config and pairs to a trained model."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property, partial
from pathlib import Path
from typing import TypeVar

import numpy as np
import torch

from bitext import Corpus
from bitext.splits import sample
from fitting import Monitor, Progress
from fitting.devices import using_threads
from lems_analysis.scores import Scorer
from lems_core.backbone import Backbone, Filter, backbone_class, load_backbone
from lems_core.config import LEMSConfig
from lems_core.filters import fit_filters, load_filters, save_filters
from lems_core.fitted import Fitted
from lems_core.geo import executor_for
from lems_core.learnt_router import routed_partition
from lems_core.memory.building import fit_memory, load_memories, save_memories
from lems_core.memory.mixing import Memory
from lems_core.partition import Partition
from lems_core.training import threads_for
from lems_core.tuning.transform import tune_transform

T = TypeVar("T")
_DEV_SAMPLE = 1_000  # pairs behind a dev loss


@dataclass
class Steps:
    """Each step runs when it is first needed. To cache between them, override `keep`."""

    config: LEMSConfig  # resolved
    train: Corpus
    dev: Corpus
    facts: str | None
    device: torch.device
    monitor: Monitor

    def keep(
        self,
        step: str,
        make: Callable[[Monitor], T],
        save: Callable[[T, Path], None],
        load: Callable[[Path], T],
    ) -> T:
        return self.run(make, self.monitor)

    def run(self, work: Callable[[Monitor], T], monitor: Monitor) -> T:
        with using_threads(threads_for(self.config, len(self.train))):
            return work(monitor)

    def announce(self, task: str) -> None:
        self.monitor.report(Progress(task=task, done=0, total=1))

    @cached_property
    def backbone(self) -> Backbone:
        def fit(monitor: Monitor) -> Backbone:
            self.announce("Tokenising")
            config, executor = self.config, executor_for(self.facts)
            return backbone_class(config).fit(config, self.train, self._dev, executor, self.device, monitor)

        def tune(monitor: Monitor) -> Backbone:
            untuned = self.keep("untuned", fit, Backbone.save, load)
            return tune_transform(untuned, self.train, self.dev, self.config, monitor)

        load = partial(load_backbone, device=self.device)
        return self.keep("backbone", tune if self.config.tunes_transform else fit, Backbone.save, load)

    @cached_property
    def latent(self) -> np.ndarray:
        return self.backbone.encode(self.train.sources).after

    @cached_property
    def partition(self) -> Partition:
        def fit(monitor: Monitor) -> Partition:
            backbone = self.backbone
            self.announce("Clustering")
            return routed_partition(backbone, self.train, self.latent, self.config, monitor)

        return self.keep("partition", fit, Partition.save, Partition.load)

    @cached_property
    def filters(self) -> list[Filter]:
        backbone, partition = self.backbone, self.partition
        return self.keep(
            "filters",
            lambda monitor: fit_filters(backbone, partition, self.train, self._dev, self.config, monitor),
            save_filters,
            lambda folder: load_filters(folder, backbone, partition),
        )

    @cached_property
    def memory(self) -> list[Memory | None]:
        """Each filter's. They share one, with Q0's states, so that every variant gets the same."""
        if not self.config.remembers:
            return []
        backbone, filters, dev = self.backbone, self.filters, self._dev

        def fit(monitor: Monitor) -> list[Memory | None]:
            _, latent, fingerprints = backbone.encode([*map(backbone.respell, dev.sources)])
            labels = self.partition.route(latent, fingerprints, dev.columns).argmax(axis=1)
            judges = [
                (own, dev.take(np.flatnonzero(labels == number).tolist()))
                for number, own in enumerate(filters)
            ]
            return [fit_memory(backbone, backbone.q0, self.train, judges, self.config, monitor)] * len(
                filters
            )

        return self.keep("memory", fit, save_memories, partial(load_memories, device=self.device))

    @cached_property
    def fitted(self) -> Fitted:
        return Fitted(
            config=self.config,
            backbone=self.backbone,
            partition=self.partition,
            filters=self.filters,
            train=self.train,
            dev=self.dev,
            train_latent=vars(self).get("latent"),
            memories=self.memory,
        )

    @cached_property
    def _dev(self) -> Corpus:
        """A sample, with its targets spelt as the training targets are, or its losses would mean little."""
        if not self.dev:
            return self.dev
        spelt = replace(self.dev, targets=Scorer.for_corpus(self.train).spelt(self.dev.targets))
        return sample(spelt, _DEV_SAMPLE)
