"""What goes into each stage of a LEMS run."""

from dataclasses import asdict, dataclass
from pathlib import Path

import numpy as np

from bitext import Corpus, Dataset
from fitting import Monitor, Progress
from fitting.devices import pick_device
from fitting.threads import using_threads
from lems_app.experiments.results import Clustering, Outputs, Scored, save_vectors
from lems_app.experiments.stages import Recipe
from lems_app.store import Store
from lems_core import LEMSConfig
from lems_core.backbone import Backbone, fit_backbone
from lems_core.batches import Examples
from lems_core.filters import fit_filters, load_filters, save_filters
from lems_core.fitted import Fitted
from lems_core.latent import effective_rank, sample_rows, silhouette
from lems_core.learnt_router import routed_partition
from lems_core.partition import Partition
from lems_core.training import threads_for
from lems_core.tuning.transform import tune_transform

RECALL_SAMPLE = 2_000


def make_stage(role: str, recipe: Recipe, store: Store, out: Path, monitor: Monitor) -> None:
    dataset = store.dataset(recipe.data)
    with using_threads(threads_for(len(dataset.train))):
        getattr(_Maker(recipe, store, dataset, monitor), role)(out)


def open_fitted(
    stages: dict[str, str],
    config: LEMSConfig,
    store: Store,
    train: Corpus,
    device: str,
    train_latent: np.ndarray | None = None,
) -> Fitted:
    backbone = Backbone.load(store.path(stages["backbone"]), pick_device(device))
    partition = Partition.load(store.path(stages["partition"]))
    filters = load_filters(store.path(stages["filters"]), backbone, len(partition.sizes))
    return Fitted(
        config=config,
        backbone=backbone,
        partition=partition,
        filters=filters,
        train=train,
        train_latent=train_latent,
    )


@dataclass(frozen=True)
class _Maker:
    """A method for each role, which fills that stage's folder."""

    recipe: Recipe
    store: Store
    dataset: Dataset
    monitor: Monitor

    def backbone(self, out: Path) -> None:
        config, data, device = self.recipe.config, self.dataset, pick_device(self.recipe.device)
        if config.tunes_transform:
            backbone = Backbone.load(self.recipe.untuned.build("backbone", self.store, self.monitor), device)
            tune_transform(backbone, data.train, data.dev, config, self.monitor)
        else:
            self._announce("Tokenising")
            backbone = fit_backbone(config, data.train, data.dev, data.facts, device, self.monitor)
        backbone.save(out)

    def vectors(self, out: Path) -> None:
        self._announce("Encoding")
        backbone = self._open_backbone()
        splits = [self._read(backbone, split) for split in self.dataset.splits]
        save_vectors([backbone.vectors(examples, np.float16) for examples in splits], out)

    def partition(self, out: Path) -> None:
        self._announce("Clustering")
        backbone = self._open_backbone()
        latent = backbone.vectors(self._read(backbone, "train"))[1]
        partition = routed_partition(backbone, self.dataset.train, latent, self.recipe.config, self.monitor)
        partition.save(out)
        held_out = [self._read(backbone, split) for split in self.dataset.splits if split != "train"]
        routed = [np.exp(backbone.route(examples, partition.router)) for examples in held_out]
        probabilities = np.vstack([partition.responsibilities, *routed])
        Clustering(
            labels=probabilities.argmax(axis=1).astype(np.int8),
            confidence=probabilities.max(axis=1).astype(np.float32),
            sizes=partition.sizes,
            silhouette=silhouette(latent, partition.labels),
            effective_rank=effective_rank(latent),
            bic=partition.bic,
            mixture=asdict(partition.choice) if partition.choice else None,
        ).save(out)

    def filters(self, out: Path) -> None:
        partition, data = Partition.load(self.store.path(self.recipe.partition)), self.dataset
        filters = fit_filters(
            self._open_backbone(), partition, data.train, data.dev, self.recipe.config, self.monitor
        )
        save_filters(filters, out)

    def scores(self, out: Path) -> None:
        splits = self.dataset.splits
        self._score({split: np.arange(len(splits[split])) for split in splits if split != "train"}, out)

    def recall(self, out: Path) -> None:
        self._score({"train": sample_rows(len(self.dataset.train), RECALL_SAMPLE)}, out)

    def _score(self, rows_of: dict[str, np.ndarray], out: Path) -> None:
        recipe = self.recipe
        fitted = open_fitted(recipe.stages, recipe.config, self.store, self.dataset.train, recipe.device)
        scorer = fitted.scorer
        splits = {}
        for split, rows in rows_of.items():
            self._announce(f"Scoring {split}")
            pairs = self.dataset.splits[split].take(rows.tolist())
            tokens = [fitted.backbone.source_tokens(source) for source in pairs.sources]
            texts = [found.output for found in fitted.predictions(pairs.sources, tokens)]
            splits[split] = Outputs(
                rows=rows, texts=texts, statistics=scorer.statistics(texts, pairs.targets)
            )
        Scored.of(splits, scorer).save(out)

    def _open_backbone(self) -> Backbone:
        return Backbone.load(self.store.path(self.recipe.backbone), pick_device(self.recipe.device))

    def _read(self, backbone: Backbone, split: str) -> Examples:
        sources = self.dataset.splits[split].sources
        return (
            backbone.read_corpus(sources)
            if split == "train"
            else backbone.read(map(backbone.source_tokens, sources))
        )

    def _announce(self, task: str) -> None:
        self.monitor.report(Progress(task=task, done=0, total=1))
