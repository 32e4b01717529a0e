"""The decoder's state before each target token, and a search for the nearest ones."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, fields
from functools import cached_property
from typing import NamedTuple, Self

import torch
from torch import Tensor
from torch.nn import functional

DIMENSIONS = 256
ENTRY_BYTES = DIMENSIONS + 8  # a key, its token and its pair
NEIGHBOURS = 16
_SEARCHED = 1_024  # keys that a query is compared with, however many there are
_STEPS = 127  # a key's numbers are whole, from -127 to 127
_QUERIES = 128  # at a time, on a GPU
_CELLS_A_ROOT, _KEYS_A_CELL, _ROUNDS = 3, 32, 4  # of k-means
_BLOCK = 2_048


class Entries(NamedTuple):
    states: Tensor  # (tokens, width)
    tokens: Tensor  # the one that follows each state
    pairs: Tensor  # the row of the pair that it is from


@dataclass(frozen=True)
class Projection:
    """Standardises a state, keeps its principal components, and scales it to length 1."""

    centre: Tensor  # (width,)
    axes: Tensor  # (width, dimensions)

    @classmethod
    def fit(cls, states: Tensor, dimensions: int = DIMENSIONS) -> Self:
        centre, spread = states.mean(0), states.std(0, correction=0)
        spread = spread.clamp(min=1e-3 * float(spread.mean()) or 1.0)
        standard = ((states - centre) / spread).cpu().double()
        _, components = torch.linalg.eigh(standard.T @ standard)  # the largest come last
        return cls(centre, components[:, -dimensions:].float().to(states.device) / spread[:, None])

    def __call__(self, states: Tensor) -> Tensor:
        return functional.normalize((states.float() - self.centre) @ self.axes)


@dataclass(frozen=True, kw_only=True)
class Datastore:
    """An inverted file: the keys are sorted into cells by k-means, and a query reads its nearest cells."""

    projection: Projection
    keys: Tensor  # (entries, dimensions), in int8
    tokens: Tensor
    pairs: Tensor
    centroids: Tensor  # (cells, dimensions)
    sizes: Tensor  # of the cells

    @classmethod
    def of(cls, parts: Iterable[Entries], projection: Projection | None = None) -> Self:
        """Without a projection, it fits one to the first part."""
        kept = []
        for states, tokens, pairs in parts:
            projection = projection or Projection.fit(states)
            kept.append((_rounded(projection(states)), tokens.int(), pairs.int()))
        assert projection
        keys, tokens, pairs = map(torch.cat, zip(*kept, strict=True))
        centroids = _k_means(keys)
        cells = _nearest_cells(keys, centroids)
        order, sizes = cells.argsort(stable=True), cells.bincount(minlength=len(centroids))
        return cls(
            projection=projection,
            keys=keys[order],
            tokens=tokens[order],
            pairs=pairs[order],
            centroids=centroids[sizes > 0],
            sizes=sizes[sizes > 0],
        )

    def nearest(self, states: Tensor) -> tuple[Tensor, Tensor]:
        """The cosines and the entries, each (states, neighbours), nearest first."""
        queries = self.projection(states)
        entries = self._candidates(queries)  # (states, searched)
        if queries.is_cpu:  # where turning the keys into floats takes longer than multiplying them
            pairs = zip(_rounded(queries).split(1), entries, strict=True)
            cosines = (
                torch.cat([torch._int_mm(query, self.keys.index_select(0, rows).T) for query, rows in pairs])
                / _STEPS
            )
        else:
            blocks = zip(queries.split(_QUERIES), entries.split(_QUERIES), strict=True)
            cosines = torch.cat([some[:, None] @ self.keys[rows].float().mT for some, rows in blocks])[:, 0]
        cosines, places = cosines.topk(min(NEIGHBOURS, entries.shape[1]))
        return cosines / _STEPS, entries.gather(1, places)

    def _candidates(self, queries: Tensor) -> Tensor:
        """The first entries of the cells laid end to end, each query's nearest cell first."""
        cells = (queries @ self.centroids.T).topk(self._most_cells).indices
        ends = self.sizes[cells].cumsum(1)
        places = torch.arange(min(_SEARCHED, len(self.keys)), device=queries.device).repeat(len(queries), 1)
        shifts = self.sizes.cumsum(0)[cells] - ends
        return places + shifts.gather(1, torch.searchsorted(ends, places, right=True))

    @cached_property
    def _most_cells(self) -> int:
        """How many it can take to hold enough entries."""
        return min(int((self.sizes.sort().values.cumsum(0) < _SEARCHED).sum()) + 1, len(self.sizes))

    def tensors(self) -> dict[str, Tensor]:
        own = {item.name: getattr(self, item.name) for item in fields(self) if item.name != "projection"}
        return own | vars(self.projection)

    @classmethod
    def from_tensors(cls, centre: Tensor, axes: Tensor, **others: Tensor) -> Self:
        return cls(projection=Projection(centre, axes), **others)


def _rounded(directions: Tensor) -> Tensor:
    return (_STEPS * directions).round().to(torch.int8)


def _k_means(keys: Tensor) -> Tensor:
    cells = 1 if len(keys) <= _SEARCHED else round(_CELLS_A_ROOT * math.sqrt(len(keys)))
    rows = torch.randperm(len(keys), generator=torch.Generator().manual_seed(0))[: cells * _KEYS_A_CELL]
    sample = functional.normalize(keys[rows.to(keys.device)].float())
    centroids = sample[:cells]
    for _ in range(_ROUNDS):
        centroids = functional.normalize(centroids.index_add(0, _nearest_cells(sample, centroids), sample))
    return centroids


def _nearest_cells(keys: Tensor, centroids: Tensor) -> Tensor:
    return torch.cat([(part.float() @ centroids.T).argmax(1) for part in keys.split(_BLOCK)])
