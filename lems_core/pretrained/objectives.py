"""What is trained beside a frozen model: an adapter on pairs, and T on their sentence vectors."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, Self

import numpy as np
import torch
from torch import Tensor, nn

from bitext import Corpus
from lems_core.memory.mixing import drawn_on
from lems_core.pretrained.codec import Codec, Source
from lems_core.pretrained.network import Forced, FrozenModel, like_lengths
from lems_core.training import Step

_SORTED_BATCHES = 20  # pairs are sorted by length within runs of this many batches
_SCORED_TOKENS = 1_024  # in a batch
_T_HIDDEN, _T_WORDS, _T_BATCH = 256, 2_000, 64


@dataclass(frozen=True)
class Examples:
    network: FrozenModel
    opening: list[int]
    sources: list[Source]
    targets: list[list[int]]

    @classmethod
    def of(cls, pairs: Corpus, codec: Codec, network: FrozenModel) -> Self:
        sources = codec.sources(pairs.sources)
        whole = zip(sources, codec.targets(pairs.targets), strict=True)
        return cls(
            network, codec.opening, sources, [target[: codec.room(source)] for source, target in whole]
        )

    @classmethod
    def whole(cls, pairs: Corpus, codec: Codec, network: FrozenModel) -> tuple[Self, np.ndarray]:
        """Those to learn from, and their rows. Others would teach it to drop letters, or not to end."""
        uncut = cls(
            network, codec.opening, codec.sources(pairs.sources, cut=False), codec.targets(pairs.targets)
        )
        rows = np.flatnonzero([*map(codec.is_whole, uncut.sources, uncut.targets)])
        return uncut.take(rows), rows

    def take(self, rows: Sequence[int] | np.ndarray) -> Self:
        sources, targets = [self.sources[row] for row in rows], [self.targets[row] for row in rows]
        return type(self)(self.network, self.opening, sources, targets)

    @property
    def lengths(self) -> list[int]:
        """Of what the decoder reads."""
        if self.network.has_encoder:
            return [len(target) for target in self.targets]
        return [len(one.ids) + len(two) for one, two in zip(self.sources, self.targets, strict=True)]

    def forced(self, adapter: nn.Module, logits: bool = True) -> Forced:
        with self.network.using(adapter):
            return self.network.forced(self.sources, self.opening, self.targets, logits=logits)

    @torch.no_grad()
    def batches(self, adapter: nn.Module, logits: bool = True) -> Iterator[tuple[Forced, Tensor]]:
        """Each with the row of every token's pair."""
        for rows in like_lengths(self.lengths, _SCORED_TOKENS):
            owners = [row for row in rows for _ in self.targets[row]]
            yield self.take(rows).forced(adapter, logits), torch.tensor(owners)

    def losses(self, adapter: Any) -> np.ndarray:
        """Each target's negative log likelihood."""
        losses = torch.zeros(len(self.sources), dtype=torch.float64)
        for forced, rows in self.batches(adapter):
            own = forced.losses
            if adapter.memories:
                own = -drawn_on(adapter.memories, forced.states, forced.tokens, torch.exp(-own))[0].log()
            losses.index_add_(0, rows, own.cpu().double())
        return losses.numpy()

    def right_tokens(self, adapter: nn.Module) -> np.ndarray:
        """How many of each target's tokens it predicts, given those before."""
        right = torch.zeros(len(self.sources))
        for forced, rows in self.batches(adapter):
            right.index_add_(0, rows, (forced.logits.argmax(1) == forced.tokens).cpu().float())
        return right.numpy()


@dataclass
class AdapterObjective:
    module: nn.Module
    pairs: Examples
    dev: Examples
    batch_size: int

    def steps(self, rng: np.random.Generator) -> list[Step]:
        lengths, size = np.array(self.pairs.lengths), self.batch_size
        batches: list[np.ndarray] = []
        for run in _in_batches(rng.permutation(len(lengths)), size * _SORTED_BATCHES):
            batches += _in_batches(run[np.argsort(lengths[run], kind="stable")], size)
        usual = float(lengths.size and np.mean([len(target) for target in self.pairs.targets])) * size
        return [partial(self._loss, batches[number], usual) for number in rng.permutation(len(batches))]

    def dev_loss(self) -> float | None:
        tokens = sum(map(len, self.dev.targets))
        return float(self.dev.losses(self.module).sum()) / tokens if tokens else None

    def _loss(self, rows: np.ndarray, usual_tokens: float) -> tuple[Tensor, Tensor]:
        # A token weighs the same in a batch of short sentences as in one of long ones.
        losses = self.pairs.take(rows).forced(self.module).losses
        return losses.sum() / usual_tokens, losses.detach().mean()


class Transform(nn.Module):
    """T: standardises h, adds what two layers make of it, and normalises."""

    centre: Tensor
    spread: Tensor

    def __init__(self, width: int) -> None:
        super().__init__()
        self.layers = nn.Sequential(nn.Linear(width, _T_HIDDEN), nn.ReLU(), nn.Linear(_T_HIDDEN, width))
        self.register_buffer("centre", torch.zeros(width))
        self.register_buffer("spread", torch.ones(width))

    def forward(self, vectors: Tensor) -> Tensor:
        standard = (vectors - self.centre) / self.spread
        return nn.functional.layer_norm(standard + self.layers(standard), standard.shape[-1:])


class WordsObjective:
    """T, with an output layer that predicts which of the commonest tokens a target holds."""

    def __init__(self, transform: Any, vectors: Tensor, targets: list[list[int]]) -> None:
        counts = Counter(token for target in targets for token in set(target)).most_common(_T_WORDS)
        numbers = {token: number for number, (token, _) in enumerate(counts)}
        self.words = [[numbers[token] for token in set(target) if token in numbers] for target in targets]
        self.vectors, self.device = vectors, transform.centre.device
        transform.centre.copy_(vectors.mean(0))
        transform.spread.copy_(vectors.std(0, correction=0) + 1e-6)
        self.module: nn.Module = nn.Sequential(transform, nn.Linear(vectors.shape[1], len(counts)))
        self.module.to(self.device)

    def steps(self, rng: np.random.Generator) -> list[Step]:
        return [partial(self._loss, rows) for rows in _in_batches(rng.permutation(len(self.words)), _T_BATCH)]

    def dev_loss(self) -> None:
        return None

    def _loss(self, rows: np.ndarray) -> tuple[Tensor, Tensor]:
        scores = self.module(self.vectors[rows].to(self.device)).float().log_softmax(-1)
        words = [self.words[row] for row in rows]
        owners = [number for number, own in enumerate(words) for _ in own]
        loss = -scores[owners, [word for own in words for word in own]].sum() / max(len(owners), 1)
        return loss, loss.detach()


def _in_batches(rows: np.ndarray, size: int) -> list[np.ndarray]:
    return [rows[start : start + size] for start in range(0, len(rows), size)]
