"""What LEMS needs of a network: an encoder with its transform T, and the dummy decoder Q0 (section 3.1)."""

import json
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from copy import deepcopy
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from pkgutil import resolve_name
from typing import Any, NamedTuple, Self

import numpy as np
import torch
from safetensors.torch import save
from torch import nn

from bitext import Corpus, InputError
from fitting import Monitor
from lems_analysis.executor import Executor
from lems_analysis.scores import Scorer
from lems_core.config import LEAST_DEV, PULLED_FILTER_RATE, LEMSConfig
from lems_core.geo import executor_for
from lems_core.memory.datastore import Entries
from lems_core.memory.mixing import Draw, Memory
from lems_core.partition import group_values, require_enough_sentences
from lems_core.training import Objective
from lems_core.tuning.history import TuningHistory

# With fewer training or dev pairs, filters are by default trained briefly and pulled back.
_TRAIN_FOR_ROUNDS, _DEV_FOR_ROUNDS, _ROUNDS = 2_000, 100, 4
_BAG_OF_WORDS = 0.3  # unless a backbone chooses another weight

Filter = nn.Module  # holds the weights in which decoders differ, and no others


class Vectors(NamedTuple):
    before: np.ndarray  # h, (sentences, hidden)
    after: np.ndarray  # T(h)
    fingerprints: np.ndarray  # a hash of each sentence's tokens


@dataclass(frozen=True, kw_only=True)
class Decoding:
    beam: int
    length_penalty: float
    no_repeat_ngram: int


@dataclass(frozen=True, kw_only=True)
class Hypothesis:
    text: str  # spelt as the corpus spells its targets
    log_probability: float
    ids: list[int]
    finished: bool = True  # False if it was cut off at the length limit
    without_memory: bool = False  # the filter has one, but with it the output did not end


class Trace(NamedTuple):
    """How one output was written. `Explanation` describes the fields."""

    source_tokens: list[str]
    output_tokens: list[str]
    confidences: list[float]
    attention: np.ndarray
    end_confidence: float = 1.0
    draws: Sequence[list[Draw]] = ()


def no_progress(sentences: int) -> None:
    """For decoding whose progress nobody follows."""


class Backbone(ABC):
    """Its methods take sources that are spelt as the corpus spells them, and cut overlong ones short."""

    q0: Filter
    transform: nn.Module
    tuning: TuningHistory | None = None
    untrained = False  # dev showed no gain from training Q0, so it was undone

    def __init__(self, config: LEMSConfig, executor: Executor, device: torch.device) -> None:
        self.config, self.executor, self.device = config, executor, device

    @classmethod
    def pinned(cls, config: LEMSConfig) -> LEMSConfig:
        """`config` with the exact version of anything outside it that it names."""
        return config

    @classmethod
    def cautions(cls, config: LEMSConfig, splits: Sequence[Corpus]) -> list[str]:
        """What to tell a user who is about to train on these splits, the training pairs first."""
        return []

    @classmethod
    def notes(cls, config: LEMSConfig, train: Corpus) -> list[str]:
        """What else a user should know before training starts."""
        return []

    @classmethod
    def known_prompts(cls, config: LEMSConfig) -> list[str]:
        return []

    @classmethod
    def download(cls, config: LEMSConfig) -> str | None:
        """What training or opening it would download, in words."""
        return None

    @classmethod  # noqa: B027
    def fetch(cls, config: LEMSConfig, monitor: Monitor) -> None:
        """Download that."""

    @classmethod
    @abstractmethod
    def choose_settings(cls, config: LEMSConfig, train: Corpus, device: torch.device) -> dict[str, Any]:
        """A value for each setting that may be left open."""

    @classmethod
    @abstractmethod
    def multiplications(
        cls, config: LEMSConfig, words: Sequence[float], characters: Sequence[float], vocabulary: int
    ) -> tuple[float, float, float]:
        """For a pair of these mean lengths: to train on it, to encode it, and to decode it greedily."""

    @classmethod
    @abstractmethod
    def fit(
        cls,
        config: LEMSConfig,
        pairs: Corpus,
        dev: Corpus,
        executor: Executor,
        device: torch.device,
        monitor: Monitor,
    ) -> Self: ...

    @abstractmethod
    def respell(self, typed: str) -> str:
        """A user's sentence as the corpus would spell it."""

    @abstractmethod
    def readable(self, output: str) -> str:
        """Without the corpus's escapes, such as `&apos;`."""

    @abstractmethod
    def require_length(self, typed: str) -> None:
        """Refuse a sentence that would be cut short."""

    @abstractmethod
    def unknown_words(self, source: str) -> list[str]: ...

    @abstractmethod
    def encode(self, sources: Sequence[str], dtype: type = np.float32) -> Vectors: ...

    @abstractmethod
    def new_filter(self) -> Filter:
        """An untrained one, on the backbone's device."""

    @abstractmethod
    def filter_objectives(
        self,
        pairs: Corpus,
        labels: np.ndarray,
        dev: Corpus,
        dev_labels: np.ndarray,
        route: Callable[[Vectors], np.ndarray],
        config: LEMSConfig,
    ) -> Callable[[Filter, int], Objective]:
        """Gives a filter its cluster's objective. `route` labels any pairs that the backbone makes up."""

    @abstractmethod
    def losses(self, filters: Sequence[Filter], pairs: Corpus) -> np.ndarray:
        """Each target's negative log likelihood, (pairs, filters)."""

    @abstractmethod
    def decode(
        self,
        filter: Filter,
        sources: Sequence[str],
        decoding: Decoding,
        prefix: str = "",
        decoded: Callable[[int], None] = no_progress,
    ) -> list[list[Hypothesis]]:
        """The outputs for each source, finished ones first, then by score. Each starts with `prefix`.

        `decoded` is told how many sources each batch held.
        """

    @abstractmethod
    def trace(self, filter: Filter, source: str, output: Hypothesis) -> Trace: ...

    @abstractmethod
    def write(self, folder: Path) -> dict[str, Any]:
        """Save its own files, and return what else `read` needs, as JSON."""

    @classmethod
    @abstractmethod
    def read(
        cls,
        folder: Path,
        record: dict[str, Any],
        config: LEMSConfig,
        executor: Executor,
        device: torch.device,
    ) -> Self: ...

    def trainable(self, filter: Filter) -> Filter:
        """A copy that writes the same, and has weights to train."""
        return deepcopy(filter)

    def as_scored(self, outputs: list[str], scorer: Scorer) -> list[str]:
        """Outputs in the spelling of the references, if it has a spelling of its own."""
        return outputs

    def decoder_states(
        self, filter: Filter, pairs: Corpus, scored: bool = False
    ) -> Iterator[tuple[Entries, torch.Tensor | None]]:
        """In batches, the state before each target token. With `scored`, its log probabilities too."""
        raise InputError("Only a pretrained model can have a memory.")

    def with_memories(self, filter: Filter, memories: tuple[Memory, ...]) -> Filter:
        """The same weights, which now draw on each memory in turn."""
        raise InputError("Only a pretrained model can have a memory.")

    def require_writable(self, source: str, target: str) -> None:
        """Refuse a correction that could not be followed."""
        raise InputError("Only a pretrained model's outputs can be corrected, since that takes a memory.")

    def export_filter(self, filter: Filter, decoding: Decoding, folder: Path) -> None:
        """Write a filter in a form that other programs read."""
        raise InputError("Only a pretrained model's filters can be used on their own. Export the whole run.")

    def save(self, folder: Path) -> None:
        if self.tuning:
            self.tuning.save(folder)
        record = {"config": asdict(self.config), "facts": self.executor.facts, "untrained": self.untrained}
        record |= self.write(folder)
        (folder / "backbone.json").write_text(json.dumps(record), encoding="utf-8")


def backbone_class(config: LEMSConfig) -> type[Backbone]:
    kind = config.backbone
    try:
        return resolve_name(kind.implementation)
    except ModuleNotFoundError as error:
        raise InputError(
            f"The extra {kind.extra} is not installed: {kind.called} needs {error.name}. "
            f"In a clone of LEMS Explorer, run: pip install '.[{kind.extra}]'"
        ) from None


def load_backbone(folder: Path, device: torch.device) -> Backbone:
    record = json.loads((folder / "backbone.json").read_bytes())
    config = LEMSConfig.from_record(record["config"])
    backbone = backbone_class(config).read(folder, record, config, executor_for(record["facts"]), device)
    backbone.tuning, backbone.untrained = TuningHistory.load(folder), record.get("untrained", False)
    return backbone


def resolve(config: LEMSConfig, train: Corpus, device: torch.device, dev_pairs: int = 0) -> LEMSConfig:
    """`config` with none of its backbone's settings left open."""
    if config.route_by:
        config = replace(config, filters=len(group_values(train, config.route_by)))
    require_enough_sentences(config, train)
    backbone = backbone_class(config)
    config = backbone.pinned(config)
    chosen = backbone.choose_settings(config, train, device)
    enough = len(train) >= _TRAIN_FOR_ROUNDS and dev_pairs >= _DEV_FOR_ROUNDS
    config = _filled(
        config, **{"bag_of_words": _BAG_OF_WORDS, "filter_rounds": _ROUNDS if enough else 0} | chosen
    )
    if config.remembers and dev_pairs < LEAST_DEV:
        config = _filled(config, memory=False)
    rate = config.rate_of_rounds if config.filter_rounds else PULLED_FILTER_RATE
    return _filled(config, filter_learning_rate=max(rate, 1e-6))


def _filled(config: LEMSConfig, **chosen: Any) -> LEMSConfig:
    return replace(config, **{name: value for name, value in chosen.items() if getattr(config, name) is None})


def save_weights(module: nn.Module, path: Path) -> None:
    path.write_bytes(save({name: weights.cpu().clone() for name, weights in module.state_dict().items()}))
