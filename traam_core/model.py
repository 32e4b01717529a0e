"""TRAAM as an estimator: trees to vectors, and vectors back to trees."""

import json
import zlib
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict, dataclass
from functools import cache, cached_property
from pathlib import Path
from typing import Self

import numpy as np
import torch
from safetensors.torch import load_file, save
from torch import Tensor
from torch.nn.functional import normalize

from bitext import InputError
from bitext.files import replacing_folder
from fitting import Monitor
from fitting.devices import pick_device, using_threads
from fitting.monitor import SILENT
from traam_core.config import FORMAT_1, TRAAMConfig
from traam_core.distributional import ending
from traam_core.forest import Batch, Forest, bitoken
from traam_core.network import Autoencoder
from traam_core.training import Objective, train
from traam_core.trees import Leaf, Node, Tree

_TREES_AT_ONCE = 512
_LONGEST_DECODING = 200


@dataclass(frozen=True)
class Weights:
    network: Autoencoder
    bitokens: list[Leaf]
    table: Tensor  # (bitokens, dim)
    config: TRAAMConfig

    @cached_property
    def row_of(self) -> dict[Leaf, int]:
        return {leaf: row for row, leaf in enumerate(self.bitokens)}

    @cached_property
    def _rows_by_word(self) -> dict[tuple[int, str], list[int]]:
        found = defaultdict(list)
        for row, leaf in enumerate(self.bitokens):
            for side_and_word in enumerate(leaf):
                found[side_and_word].append(row)
            for side, text in enumerate(leaf):
                found[side, f" {ending(text)}"].append(row)  # no word starts with a space
        return dict(found)

    def leaves(self, bitokens: Sequence[Leaf]) -> Tensor:
        """A new bitoken is the sum of its two words' vectors, at the usual length."""
        vectors = self.table[[self.row_of.get(leaf, 0) for leaf in bitokens]]
        length, word = self.table.norm(dim=1).mean(), cache(self._word)
        for position, leaf in enumerate(bitokens):
            if leaf not in self.row_of:
                vectors[position] = length * normalize(word(0, leaf.source) + word(1, leaf.target), dim=0)
        return vectors

    def _word(self, side: int, word: str) -> Tensor:
        """The mean direction of the bitokens that have this word. A new word gets one from its spelling."""
        if known := self._rows_by_word.get((side, word)):
            return normalize(self.table[known].mean(dim=0), dim=0)
        rng = np.random.default_rng([side, zlib.crc32(word.encode())])
        own = normalize(self.table.new_tensor(rng.standard_normal(self.table.shape[1])), dim=0)
        if not self.config.distribution or word.startswith(" "):
            return own
        # The first of several words, or the words with the same ending, tell what kind of word it is.
        like = word.split()[0] if " " in word else f" {ending(word)}"
        return normalize(own / 2 + self._word(side, like), dim=0)

    @torch.no_grad()
    def encode(self, forest: Forest) -> Iterator[tuple[Batch, Tensor]]:
        """The forest's nodes in batches, with their vectors."""
        leaves, device = self.leaves(forest.bitokens), self.table.device
        for start in range(0, len(forest.trees), _TREES_AT_ONCE):
            batch = forest.batch(range(start, min(start + _TREES_AT_ONCE, len(forest.trees))))
            bitokens, children, order = (torch.from_numpy(array).to(device) for array in batch[2:])
            yield batch, self.network.encode(leaves[bitokens], batch.levels, children, order.float())


def nearest(queries: Tensor, table: Tensor) -> Tensor:
    """The row of `table` at the least Euclidean distance from each query."""
    halves = table.square().sum(dim=1) / 2
    return torch.cat([(part @ table.T - halves).argmax(dim=1) for part in queries.split(512)])


class TRAAM:
    """Transduction recursive auto-associative memory: one vector for every node of a biparse."""

    def __init__(self, config: TRAAMConfig | None = None, device: str = "auto") -> None:
        self.config, self.device = config or TRAAMConfig(), pick_device(device)
        self._weights: Weights | None = None

    def fit(self, trees: Iterable[Tree | None], monitor: Monitor = SILENT) -> Self:
        """None, which `BracketingITG.parse` gives for a pair that it left out, is passed over."""
        forest = Forest(tree for tree in trees if tree is not None)
        if not forest.height.any():
            raise InputError("TRAAM learns how bitokens combine, so it needs pairs of more than one word.")
        objective = Objective(forest, self.config).to(self.device)
        # The products are too small to share out, and so the result does not depend on the cores.
        with using_threads(1):
            train(objective, monitor)
        table = objective.leaves(np.arange(len(forest.bitokens))).detach()
        self._weights = Weights(objective.network.requires_grad_(False), forest.bitokens, table, self.config)
        return self

    @property
    def weights(self) -> Weights:
        if self._weights is None:
            raise InputError("This TRAAM is not trained yet. Call fit(trees) first.")
        return self._weights

    def knows(self, leaf: Leaf) -> bool:
        """Whether training saw this bitoken."""
        return bitoken(leaf) in self.weights.row_of

    def transform(self, trees: Iterable[Tree]) -> np.ndarray:
        """A vector for each tree: (trees, dim)."""
        forest = Forest(trees)
        return self.biconstituent_vectors(forest)[forest.identity[forest.starts[1:] - 1]]

    def biconstituent_vectors(self, forest: Forest) -> np.ndarray:
        """A vector for each of `forest.subtrees`."""
        found = np.empty((len(forest.subtrees), self.config.dim), np.float32)
        for batch, vectors in self.weights.encode(forest):
            found[forest.identity[batch.nodes]] = vectors.cpu().numpy()
        return found

    def decode(self, vectors: np.ndarray, max_bitokens: int = 40) -> list[Tree]:
        """The tree that each vector unfolds into, over the bitokens of training."""
        weights = self.weights
        if np.ndim(vectors) != 2 or np.shape(vectors)[1] != self.config.dim:
            raise InputError(f"Expected vectors of shape (n, {self.config.dim}), not {np.shape(vectors)}.")
        if not 1 <= max_bitokens <= _LONGEST_DECODING:
            raise InputError(f"max_bitokens must be from 1 to {_LONGEST_DECODING}, not {max_bitokens}.")
        splits_left = [max_bitokens - 1] * len(vectors)

        def unfold(level: Tensor, owners: list[int]) -> list[Tree]:
            opened = []
            for position in (weights.network.leafness(level) < 0).nonzero()[:, 0].tolist():
                if splits_left[owners[position]]:
                    splits_left[owners[position]] -= 1
                    opened.append(position)
            trees: list[Tree] = [weights.bitokens[row] for row in nearest(level, weights.table).tolist()]
            if opened:
                # Phrases have length 1; a reconstruction is brought back to it before it is opened.
                order, children = weights.network.reconstruct(normalize(level[opened]))
                below = unfold(
                    children.flatten(0, 1), [owners[position] for position in opened for _ in "lr"]
                )
                for position, left, right, sign in zip(
                    opened, below[::2], below[1::2], order.tolist(), strict=True
                ):
                    trees[position] = Node(left, right, sign < 0)
            return trees

        return unfold(weights.table.new_tensor(np.asarray(vectors)), list(range(len(vectors))))

    def save(self, folder: str | Path) -> None:
        weights = self.weights
        tensors = weights.network.state_dict() | {"table": weights.table}
        record = {"config": asdict(self.config), "bitokens": weights.bitokens}
        with replacing_folder(Path(folder)) as draft:
            (draft / "traam.safetensors").write_bytes(save({name: x.cpu() for name, x in tensors.items()}))
            (draft / "traam.json").write_text(json.dumps(record, ensure_ascii=False), encoding="utf-8")

    @classmethod
    def load(cls, folder: str | Path, device: str = "auto") -> Self:
        folder = Path(folder)
        if not (folder / "traam.json").is_file():
            raise InputError(f"{folder} holds no saved TRAAM: it has no traam.json.")
        record = json.loads((folder / "traam.json").read_bytes())
        tensors = load_file(folder / "traam.safetensors")
        model = cls(TRAAMConfig(**FORMAT_1 | record["config"]), device)
        table, network = tensors.pop("table"), Autoencoder(model.config.dim).requires_grad_(False)
        network.load_state_dict(tensors)
        bitokens = [Leaf(*sides) for sides in record["bitokens"]]
        model._weights = Weights(network.to(model.device), bitokens, table.to(model.device), model.config)
        return model
