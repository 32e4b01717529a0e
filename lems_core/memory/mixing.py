"""The nearest entries vote for a token, and their votes are mixed with the model's own probabilities."""

from dataclasses import dataclass
from typing import NamedTuple

import torch
from torch import Tensor

from lems_core.memory.datastore import Datastore

_LEAST_COSINE = 0.5  # with no neighbour nearer than this, the model decides alone


class Votes(NamedTuple):
    """Each is (states, neighbours)."""

    tokens: Tensor
    pairs: Tensor
    shares: Tensor  # of the whole probability; the model keeps the rest

    def mixed(self, tokens: Tensor, probabilities: Tensor) -> Tensor:
        """The probabilities of some tokens, (states, count), from those that the model gives them."""
        voted = torch.where(tokens[:, :, None] == self.tokens[:, None], self.shares[:, None], 0).sum(2)
        return (1 - self.shares.sum(1, keepdim=True)) * probabilities + voted

    def mix_into(self, scores: Tensor) -> None:
        """Changes log probabilities, (states, vocabulary), in place. A banned token stays banned."""
        own = scores.gather(1, self.tokens)
        mixed = torch.where(own.isinf(), own, self.mixed(self.tokens, own.exp()).log())
        scores.add_(torch.log1p(-self.shares.sum(1, keepdim=True))).scatter_(1, self.tokens, mixed)


@dataclass(frozen=True)
class Memory:
    datastore: Datastore
    weight: float  # the votes' share of the probability, where a state is in the datastore exactly
    temperature: float = 0.05
    corrections: tuple[int, ...] = ()  # if it holds corrections, their numbers, in the order of its pairs

    def votes(self, states: Tensor) -> Votes:
        store = self.datastore
        with torch.autocast(states.device.type, enabled=False):
            cosines, entries = store.nearest(states)
        nearness = ((cosines[:, :1] - _LEAST_COSINE) / (1 - _LEAST_COSINE)).clamp(0, 1)
        shares = self.weight * nearness * (cosines / self.temperature).softmax(1)
        return Votes(store.tokens[entries].long(), store.pairs[entries], shares)


class Draw(NamedTuple):
    """What a pair gave to one token of an output."""

    row: int  # among the training pairs, or else among the corrections
    share: float  # of the token's probability
    correction: bool = False


def drawn_on(
    memories: tuple[Memory, ...], states: Tensor, tokens: Tensor, probabilities: Tensor
) -> tuple[Tensor, list[list[Draw]]]:
    """Written tokens' probabilities with the memories, and the pairs that voted for each token."""
    given: list[dict[tuple[int, bool], float]] = [{} for _ in tokens]
    for memory in memories:
        votes = memory.votes(states)
        probabilities = votes.mixed(tokens[:, None], probabilities[:, None])[:, 0]
        agreeing = torch.where(votes.tokens == tokens[:, None], votes.shares, 0)
        rows = zip(given, votes.pairs.tolist(), agreeing.tolist(), votes.shares.sum(1).tolist(), strict=True)
        for own, pairs, shares, taken in rows:
            own.update({key: share * (1 - taken) for key, share in own.items()})
            for pair, share in zip(pairs, shares, strict=True):
                key = (memory.corrections[pair], True) if memory.corrections else (pair, False)
                own[key] = own.get(key, 0) + share
    return probabilities, [
        [Draw(row, share / total, correction) for (row, correction), share in own.items() if share]
        for own, total in zip(given, probabilities.tolist(), strict=True)
    ]
