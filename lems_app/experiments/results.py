"""The results in a run's stages, which open without torch. Rows run through train, dev, then test."""

from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any, Self

import numpy as np
from safetensors.numpy import load_file, save

from lems_core.metrics import Scorer, Statistics, corpus_scores
from lems_core.records import load_record, save_record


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

    def save(self, folder: Path) -> None:
        save_record(self, folder / "clustering.safetensors")

    @classmethod
    def load(cls, partition_stage: Path) -> Self:
        return load_record(partition_stage / "clustering.safetensors", [cls])


@dataclass(frozen=True, kw_only=True)
class Outputs:
    rows: np.ndarray  # within the split
    texts: list[str]
    statistics: Statistics


@dataclass(frozen=True, kw_only=True)
class Scored:
    metric: str  # the main one
    signatures: dict[str, str]
    scores: dict[str, dict[str, float]]  # by split, then by metric
    splits: dict[str, Outputs]

    @classmethod
    def of(cls, splits: dict[str, Outputs], scorer: Scorer) -> Self:
        scores = {split: corpus_scores(outputs.statistics) for split, outputs in splits.items()}
        return cls(metric=scorer.main, signatures=scorer.signatures, scores=scores, splits=splits)

    def save(self, folder: Path) -> None:
        save_record(self, folder / "scores.safetensors")

    @classmethod
    def load(cls, scores_stage: Path) -> Self:
        return load_record(scores_stage / "scores.safetensors", [cls, Outputs])


def save_vectors(splits: list[tuple[np.ndarray, np.ndarray]], folder: Path) -> None:
    before, after = (np.vstack(parts) for parts in zip(*splits, strict=True))
    (folder / "vectors.safetensors").write_bytes(save({"before": before, "after": after}))


@lru_cache(maxsize=2)
def load_vectors(vectors_stage: Path) -> tuple[np.ndarray, np.ndarray]:
    """h and T(h), each (rows, hidden), at half precision. Callers share them, and must not change them."""
    vectors = load_file(vectors_stage / "vectors.safetensors")
    return vectors["before"], vectors["after"]
