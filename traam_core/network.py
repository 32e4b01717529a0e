"""The compressor and the reconstructor."""

from itertools import pairwise

import torch
from torch import Tensor, nn
from torch.nn.functional import normalize, softplus


class Autoencoder(nn.Module):
    def __init__(self, dim: int) -> None:
        super().__init__()
        self.compressor = nn.Linear(1 + 2 * dim, dim)
        self.reconstructor = nn.Linear(dim, 1 + 2 * dim)
        self.leaf_probe = nn.Linear(dim, 1)

    def compress(self, order: Tensor, children: Tensor) -> Tensor:
        """v_p = tanh(W_c [o; v_l; v_r] + b_c), at length 1. `children` is (nodes, 2, dim)."""
        return normalize(self.compressor(torch.cat([order[:, None], children.flatten(1)], dim=1)).tanh())

    def reconstruct(self, parents: Tensor) -> tuple[Tensor, Tensor]:
        """[o'; v_l'; v_r'] = tanh(W_r v_p + b_r), but with o' still before its tanh."""
        output = self.reconstructor(parents)
        return output[:, 0], output[:, 1:].tanh().unflatten(1, (2, -1))

    def leafness(self, vectors: Tensor) -> Tensor:
        """Tells decoding where to stop: positive for a bitoken's vector, negative for a phrase's."""
        # The factor lets small weights be confident about vectors of length 1.
        return self.leaf_probe(10 * normalize(vectors))[:, 0]

    def encode(self, leaves: Tensor, levels: list[int], children: Tensor, order: Tensor) -> Tensor:
        """The vector of every node of a `forest.Batch`, bottom up."""
        vectors = torch.cat([leaves, leaves.new_zeros(len(order), leaves.shape[1])])
        for start, end in pairwise(levels):
            level = slice(start - len(leaves), end - len(leaves))
            vectors[start:end] = self.compress(order[level], rows(vectors, children[level]))
        return vectors

    def unfold(self, vectors: Tensor, levels: list[int], children: Tensor, fresh: Tensor) -> Tensor:
        """Each node's vector as decoding would reach it, top down; `fresh` children get their true one."""
        unfolded = vectors.clone()
        for start, end in reversed(list(pairwise(levels))):
            level = slice(start - levels[0], end - levels[0])
            guessed = normalize(self.reconstruct(unfolded[start:end].clone())[1], dim=2)
            chosen = torch.where(fresh[level, :, None], rows(vectors, children[level]), guessed)
            unfolded.index_copy_(0, children[level].flatten(), chosen.flatten(0, 1))
        return unfolded


def node_error(order: Tensor, children: Tensor, order_logit: Tensor, rebuilt: Tensor, alpha: float) -> Tensor:
    """E_n of the slides, plus a constant that makes its least value 0.

    As printed, its order term takes the log of 0 once o' = tanh(z) saturates. For o = ±1 that term is
    2 softplus(-2 o z) - 2 log 2.
    """
    squared = (children - rebuilt).square().sum(dim=(1, 2))
    return alpha / 2 * squared + (1 - alpha) * 2 * softplus(-2 * order * order_logit)


def rows(table: Tensor, index: Tensor) -> Tensor:
    """`table[index]`, with a gradient that is summed in a fixed order on the CPU."""
    return table.index_select(0, index.flatten()).view(*index.shape, table.shape[1])
