"""A model's steps with the store between them, and the stages that describe the trained model."""

from collections.abc import Callable
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np

from bitext import Dataset
from bitext.splits import sample_rows
from fitting import Monitor, Progress
from lems_analysis.scores import Outputs
from lems_analysis.vectors import effective_rank, silhouette
from lems_app.experiments.results import Clustering, Scored, save_vectors
from lems_app.store import Store
from lems_core.backbone import Vectors
from lems_core.fitted import Fitted
from lems_core.memory.corrections import Correction
from lems_core.partition import Partition
from lems_core.steps import Steps, T


@dataclass
class CachedSteps(Steps):
    store: Store
    stages: dict[str, str]
    dataset: Dataset
    corrections: tuple[Correction, ...] = ()

    @cached_property
    def fitted(self) -> Fitted:
        return replace(super().fitted, corrections=self.corrections)

    def keep(
        self,
        step: str,
        make: Callable[[Monitor], T],
        save: Callable[[T, Path], None],
        load: Callable[[Path], T],
    ) -> T:
        made: T | None = None

        def fill(out: Path, monitor: Monitor) -> None:
            nonlocal made
            save(made := make(monitor), out)
            if isinstance(made, Partition):
                self._clustering(made).save(out)

        folder = self._build(step, fill)
        return load(folder) if made is None else made

    def build(self, role: str) -> None:
        describing = {"vectors": self._vectors, "scores": self._scores, "recall": self._training_scores}
        if role in describing:
            self._build(role, lambda out, monitor: describing[role](out))
        else:
            getattr(self, role)

    def _build(self, role: str, fill: Callable[[Path, Monitor], None]) -> Path:
        return self.store.build(
            self.stages[role],
            lambda out, work: self.run(
                lambda monitor: fill(out, monitor), replace(self.monitor, checkpoints=work)
            ),
        )

    @cached_property
    def _held_out_vectors(self) -> list[Vectors]:
        backbone = self.backbone
        return [
            backbone.encode([*map(backbone.respell, pairs.sources)])
            for pairs in self.dataset.held_out.values()
        ]

    def _vectors(self, out: Path) -> None:
        backbone = self.backbone
        self.announce("Encoding")
        splits = [backbone.encode(self.train.sources, np.float16), *self._held_out_vectors]
        save_vectors([vectors[:2] for vectors in splits], out)

    def _clustering(self, partition: Partition) -> Clustering:
        routed = [
            partition.route(vectors.after, vectors.fingerprints, pairs.columns)
            for vectors, pairs in zip(self._held_out_vectors, self.dataset.held_out.values(), strict=True)
        ]
        probabilities = np.vstack([partition.responsibilities, *routed])
        return Clustering(
            labels=probabilities.argmax(axis=1).astype(np.int8),
            confidence=probabilities.max(axis=1).astype(np.float32),
            sizes=partition.sizes,
            silhouette=silhouette(self.latent, partition.labels),
            effective_rank=effective_rank(self.latent),
            bic=partition.bic,
            mixture=asdict(partition.choice) if partition.choice else None,
            groups=asdict(partition.groups) if partition.groups else None,
        )

    def _scores(self, out: Path) -> None:
        self._score({split: np.arange(len(pairs)) for split, pairs in self.dataset.held_out.items()}, out)

    def _training_scores(self, out: Path) -> None:
        self._score({"train": sample_rows(len(self.train), self.config.backbone.training_sample)}, out)

    def _score(self, rows_of: dict[str, np.ndarray], out: Path) -> None:
        splits = {split: self._outputs(split, rows) for split, rows in rows_of.items()}
        Scored.of_splits(splits, self.fitted.scorer, self.dataset).save(out)

    def _outputs(self, split: str, rows: np.ndarray) -> Outputs:
        fitted, filters = self.fitted, None
        if split != "train":  # each held-out sentence's filter, as the partition's stage has it
            labels = Clustering.load(self.store.path(self.stages["partition"])).labels
            filters = labels[self.dataset.split_rows[split]]
        return score_split(fitted, self.dataset, split, rows, filters, self.monitor)


def score_split(
    fitted: Fitted,
    dataset: Dataset,
    split: str,
    rows: np.ndarray,
    filters: np.ndarray | None,
    monitor: Monitor,
) -> Outputs:
    """As `Fitted.scored`, with its progress reported."""
    done = 0

    def decoded(sentences: int) -> None:
        nonlocal done
        done += sentences
        monitor.report(Progress(task=f"Scoring {split}", done=done, total=len(rows)))

    decoded(0)
    return fitted.scored(dataset.splits[split], rows, filters, decoded)
