"""The results in a run's stages, which open without torch. Rows run through train, dev, then test."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import islice
from pathlib import Path
from typing import Any, Self

import numpy as np
from safetensors import safe_open
from safetensors.numpy import load_file, save

from bitext import Dataset
from bitext.spelling import typed_otherwise
from bitext.splits import evenly
from fitting.records import load_record, save_record
from lems_analysis.evaluation import Outputs
from lems_analysis.scores import Scorer, corpus_scores

TYPING = "typing"  # a departure that needs a new backbone, since each keeps its own way of reading sources


@dataclass(frozen=True, kw_only=True)
class Clustering:
    labels: np.ndarray  # (rows,)
    confidence: np.ndarray  # (rows,); the probability of the label
    # The rest are of the training sentences alone.
    sizes: list[int]
    silhouette: float | None
    effective_rank: float
    bic: float | None
    mixture: dict[str, Any] | None = None  # its kind, and the held-out likelihoods that chose it
    groups: dict[str, Any] | None = None  # or the column, its values, and the classifier's accuracy

    def save(self, folder: Path) -> None:
        save_record(self, folder / "clustering.safetensors", _KINDS)

    @classmethod
    def load(cls, partition_stage: Path) -> Self:
        return load_record(partition_stage / "clustering.safetensors", _KINDS)


@dataclass(frozen=True, kw_only=True)
class Scored:
    metric: str  # the main one
    signatures: dict[str, str]
    scores: dict[str, dict[str, float]]  # by split, then by metric
    splits: dict[str, Outputs]  # rows count within the split

    @classmethod
    def of(cls, splits: dict[str, Outputs], scorer: Scorer, dataset: Dataset) -> Self:
        scores = {split: corpus_scores(outputs.statistics) for split, outputs in splits.items()}
        *_, last = dataset.splits.values()
        signatures = scorer.signatures(scorer.references(last))
        return cls(metric=scorer.main, signatures=signatures, scores=scores, splits=splits)

    def again(self, scorer: Scorer, dataset: Dataset) -> Self:
        splits = {
            split: replace(found, statistics=scorer.of_rows(found.texts, dataset.splits[split], found.rows))
            for split, found in self.splits.items()
        }
        return self.of(splits, scorer, dataset)

    def save(self, folder: Path) -> None:
        save_record(self, folder / "scores.safetensors", _KINDS)

    @classmethod
    def load(cls, scores_stage: Path) -> Self:
        return load_record(scores_stage / "scores.safetensors", _KINDS)


_KINDS = {"Clustering": Clustering, "Scored": Scored, "Outputs": Outputs}


def scoring_of(dataset: Dataset) -> tuple[str, ...]:
    if not (train := dataset.train):
        return ()
    departures = Scorer.suiting(train.targets).departures(list(dataset.held_out.values()))
    return (*departures, TYPING) if typed_otherwise(evenly(train.sources, 1_000)) else departures


def save_group(members: np.ndarray, folder: Path) -> None:
    (folder / "group.safetensors").write_bytes(save({"members": members}))


def load_group(group_stage: Path) -> np.ndarray:
    return load_file(group_stage / "group.safetensors")["members"]


def with_group(dataset: Dataset, group_stage: Path, column: str) -> Dataset:
    """The rest get filter 0, and the group's members filter 1."""
    cells = iter(np.where(load_group(group_stage), "these", "others").tolist())
    splits: dict[str, Any] = {
        split: replace(pairs, columns=pairs.columns | {column: list(islice(cells, len(pairs)))})
        for split, pairs in dataset.splits.items()
    }
    return replace(dataset, **splits)


def save_vectors(splits: list[tuple[np.ndarray, np.ndarray]], folder: Path) -> None:
    before, after = (np.vstack(parts) for parts in zip(*splits, strict=True))
    (folder / "vectors.safetensors").write_bytes(save({"before": before, "after": after}))


def load_vectors(vectors_stage: Path) -> tuple[np.ndarray, np.ndarray]:
    """h and T(h), each (rows, hidden), at half precision. Callers share them, and must not change them."""
    spaces = Spaces(vectors_stage)
    return spaces.get("before", spaces["after"]), spaces["after"]


class Spaces(Mapping[str, np.ndarray]):
    """A stage's vectors `before` and `after` T. Each may take a gigabyte, so it is read when asked for."""

    def __init__(self, vectors_stage: Path) -> None:
        self._path = vectors_stage / "vectors.safetensors"
        with safe_open(self._path, "numpy") as file:
            self._names = sorted(file.keys(), reverse=True)

    def __getitem__(self, name: str) -> np.ndarray:
        if name not in self._names:
            raise KeyError(name)
        return _space(self._path, name)

    def __iter__(self) -> Iterator[str]:
        return iter(self._names)

    def __len__(self) -> int:
        return len(self._names)


@lru_cache(maxsize=4)
def _space(path: Path, name: str) -> np.ndarray:
    with safe_open(path, "numpy") as file:
        return file.get_tensor(name)
