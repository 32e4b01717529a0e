"""The results in a run's stages, which open without torch. Rows run through train, dev, then test."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any, Self

import numpy as np
from safetensors import safe_open
from safetensors.numpy import save

from bitext import Dataset
from bitext.spelling import typed_otherwise
from bitext.splits import evenly
from bitext.terms import are_queries
from fitting.records import load_record, save_record
from lems_analysis.metrics import References
from lems_analysis.metrics.bleu import sentence_tokenisers
from lems_analysis.scores import Outputs, Scorer, corpus_scores

TYPING = "typing"  # a correction that needs a new backbone, since each keeps its own way of reading sources
_FORMAT_2_METRICS = {"denotation", "bleu", "chrf", "exact", "token", "cer"}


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
    """The stage `scores`. Its parts are a run's splits, or an inspection's systems."""

    metric: str  # the main one
    signatures: dict[str, str]
    scores: dict[str, dict[str, float]]  # by part, then by metric
    splits: dict[str, Outputs]  # by part, within which its rows count

    @classmethod
    def of(cls, parts: dict[str, Outputs], scorer: Scorer, references: References) -> Self:
        scores = {name: corpus_scores(outputs.statistics) for name, outputs in parts.items()}
        return cls(metric=scorer.main, signatures=scorer.signatures(references), scores=scores, splits=parts)

    @classmethod
    def of_splits(cls, splits: dict[str, Outputs], scorer: Scorer, dataset: Dataset) -> Self:
        return cls.of(splits, scorer, scorer.references(dataset.last_split))

    def again(self, scorer: Scorer, dataset: Dataset) -> Self:
        splits = {
            split: scorer.scored(found.texts, dataset.splits[split], found.rows)
            for split, found in self.splits.items()
        }
        return self.of_splits(splits, scorer, dataset)

    def save(self, folder: Path) -> None:
        save_record(self, folder / "scores.safetensors", _KINDS)

    @classmethod
    def load(cls, scores_stage: Path) -> Self:
        return load_record(scores_stage / "scores.safetensors", _KINDS)


_KINDS = {"Clustering": Clustering, "Scored": Scored, "Outputs": Outputs}


def scoring_of(dataset: Dataset) -> tuple[str, ...]:
    """The corrections since format 1 that apply to this data. They are part of the id of its scores."""
    if not (train := dataset.train):
        return ()
    scorer, held_out = Scorer.for_corpus(train), dataset.held_out.values()
    tokenisers = {
        name for pairs in held_out for name in sentence_tokenisers([pairs.targets], scorer.bleu_tokeniser)
    }
    corrections = {
        "zh": scorer.bleu_tokeniser == "zh",
        "references": any(scorer.references(pairs) != [pairs.targets] for pairs in held_out),
        "pieces": bool(scorer.segmenter),
        "letters": bool(scorer.letters),
        "queries": are_queries(evenly(train.targets, 1_000)),
        TYPING: typed_otherwise(evenly(train.sources, 1_000)),
        "scripts": scorer.bleu_tokeniser.endswith("mecab") or bool(tokenisers - {scorer.bleu_tokeniser}),
        "copies": any(len(set(pairs.sources)) < len(pairs) for pairs in held_out),
    }
    added = [metric.key for metric in scorer.metrics if metric.key not in _FORMAT_2_METRICS]
    return (*(name for name, applies in corrections.items() if applies), *added)


def save_vectors(splits: list[tuple[np.ndarray, np.ndarray]], folder: Path) -> None:
    before, after = (np.vstack(parts, dtype=np.float16) for parts in zip(*splits, strict=True))
    (folder / "vectors.safetensors").write_bytes(save({"before": before, "after": after}))


class Spaces(Mapping[str, np.ndarray]):
    """A stage's vectors `before` and `after` T. Each may take a gigabyte, so it is read when asked for."""

    def __init__(self, vectors_stage: Path | Callable[[], Path]) -> None:
        """A function may make the stage, when the first vector is needed."""
        self._stage = vectors_stage

    def __getitem__(self, name: str) -> np.ndarray:
        if name not in self._names:
            raise KeyError(name)
        return _space(self._path, name)

    def __iter__(self) -> Iterator[str]:
        return iter(self._names)

    def __len__(self) -> int:
        return len(self._names)

    @cached_property
    def _path(self) -> Path:
        return (self._stage() if callable(self._stage) else self._stage) / "vectors.safetensors"

    @cached_property
    def _names(self) -> list[str]:
        with safe_open(self._path, "numpy") as file:
            return sorted(file.keys(), reverse=True)


@lru_cache(maxsize=4)
def _space(path: Path, name: str) -> np.ndarray:
    with safe_open(path, "numpy") as file:
        return file.get_tensor(name)
