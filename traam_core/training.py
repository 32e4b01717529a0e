"""The losses, and the loop that lowers them."""

import math

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits, cross_entropy, normalize

from fitting import Monitor, Progress
from fitting.epochs import resumable_epochs
from traam_core.config import TRAAMConfig
from traam_core.forest import Batch, Forest
from traam_core.forms import numbered
from traam_core.network import Autoencoder, node_error, rows
from traam_core.profiles import Profiles

TASK = "Training the network"
_INITIAL_SPREAD = 0.1
# Cosines are multiplied by these before a softmax. Soft for contexts, so that like contexts pull together.
_LEAF_SHARPNESS, _CONTEXT_SHARPNESS = 16.0, 5.0
_CONTEXT_NEGATIVES = 128
# How often unfolding starts again from a true vector: no vector can hold all of a long sentence.
_FRESH = 0.25
# A vector's first dimensions learn its profile at this length. The rest is room for remembering its words.
_PROFILE_LENGTH = 0.9


class Objective(nn.Module):
    """The loss: the network, with the parameters that only training needs."""

    def __init__(self, forest: Forest, config: TRAAMConfig) -> None:
        super().__init__()
        self.forest, self.config = forest, config
        # A bitoken's vector is the sum of its own row and, if they are shared, a row for each of its words.
        parts = [np.arange(len(forest.bitokens))]
        for side in zip(*forest.bitokens, strict=True) if config.word_vectors else ():
            parts.append(parts[-1].max() + 1 + numbered(list(side))[1])
        self.parts, self.contexts = np.stack(parts, axis=1), forest.contexts()
        self.profiles = Profiles(forest, max(1, config.dim // 4)) if config.distribution else None
        self.network = Autoencoder(config.dim)
        self.part_vectors = nn.Parameter(torch.empty(self.parts.max() + 1, config.dim))
        self.context_vectors = nn.Parameter(torch.empty(self.contexts.max() + 1, config.dim))
        generator = torch.Generator().manual_seed(config.seed)
        for parameter in self.parameters():
            nn.init.normal_(parameter, std=_INITIAL_SPREAD, generator=generator)
        if self.profiles:
            # Most bitokens are met too seldom to learn their profiles, so they start from them.
            leaves = np.flatnonzero(forest.height == 0)
            start = self.profiles.of(leaves[np.unique(forest.children[leaves, 0], return_index=True)[1]])
            spread = _INITIAL_SPREAD * math.sqrt(len(parts) * config.dim)
            self.part_vectors.data[: len(start), : start.shape[1]] += 1.5 * spread * torch.from_numpy(start)

    def leaves(self, bitokens: np.ndarray) -> Tensor:
        vectors = rows(self.part_vectors, self._tensor(self.parts[bitokens])).sum(dim=1)
        return normalize(vectors) if self.config.unit_leaves else vectors

    def loss(self, batch: Batch, rng: np.random.Generator) -> Tensor:
        config, network, leaf_count = self.config, self.network, batch.levels[0]
        distinct, which = np.unique(batch.bitokens, return_inverse=True)
        table, answers = self.leaves(distinct), self._tensor(which)
        children, order = self._tensor(batch.children), self._tensor(batch.order).float()
        vectors = network.encode(rows(table, answers), batch.levels, children, order)
        wanted = rows(vectors, children)
        leaf_slots = self._tensor(np.flatnonzero(batch.children.ravel() < leaf_count))
        answers = answers[children.flatten()[leaf_slots]]

        def reconstruction(seen: Tensor) -> Tensor:
            order_logit, rebuilt = network.reconstruct(seen[leaf_count:])
            error = node_error(order, wanted, order_logit, rebuilt, config.alpha).mean()
            if not config.contrast:
                return error
            guesses = normalize(rows(rebuilt.flatten(0, 1), leaf_slots)) * _LEAF_SHARPNESS
            return error + config.contrast * cross_entropy(guesses @ normalize(table).T, answers)

        loss, seen = reconstruction(vectors), vectors
        if config.unfolding:
            fresh = self._tensor(rng.random(batch.children.shape) < _FRESH)
            seen = network.unfold(vectors, batch.levels, children, fresh)
            loss = loss + config.unfolding * reconstruction(seen)
        if config.context:
            loss = loss + config.context * self._context_loss(vectors, batch.nodes, rng)
        if self.profiles:
            wanted = self._tensor(self.profiles.of(batch.nodes)) * _PROFILE_LENGTH
            error = (normalize(vectors)[:, : wanted.shape[1]] - wanted).square().sum(dim=1)
            loss = loss + config.distribution * error.mean()
        # The probe only watches: it sends no gradient into the vectors.
        is_leaf = self._tensor(np.arange(len(seen)) < leaf_count).float()
        return loss + binary_cross_entropy_with_logits(network.leafness(seen.detach()), is_leaf)

    def _context_loss(self, vectors: Tensor, nodes: np.ndarray, rng: np.random.Generator) -> Tensor:
        """Each node picks out the four words around it from those around other nodes."""
        around = normalize(rows(self.context_vectors, self._tensor(self.contexts[nodes])).sum(dim=1))
        negatives = rows(around, self._tensor(rng.integers(len(nodes), size=_CONTEXT_NEGATIVES)))
        vectors = normalize(vectors) * _CONTEXT_SHARPNESS
        own = (vectors * around).sum(dim=1)
        return (torch.logaddexp(own, (vectors @ negatives.T).logsumexp(dim=1)) - own).mean()

    def _tensor(self, array: np.ndarray) -> Tensor:
        return torch.from_numpy(array).to(self.part_vectors.device)


def train(objective: Objective, monitor: Monitor) -> None:
    config, forest = objective.config, objective.forest
    branching = np.flatnonzero(np.diff(forest.starts) > 1)
    per_epoch = math.ceil(len(branching) / config.batch_size)
    epochs = math.ceil(config.steps / per_epoch)
    total = epochs * per_epoch
    # Adam's weight decay adds 2λθ to the gradient, which is the slides' λ‖θ‖².
    optimizer = torch.optim.Adam(objective.parameters(), weight_decay=2 * config.regularisation, fused=True)
    for epoch, rng in resumable_epochs(TASK, epochs, objective, optimizer, config.seed, monitor):
        losses = []
        for step, trees in enumerate(
            np.array_split(rng.permutation(branching), per_epoch), epoch * per_epoch
        ):
            share = min((step + 1) / (0.05 * total), 1, 2 * (1 - step / total))
            optimizer.param_groups[0]["lr"] = config.learning_rate * share
            loss = objective.loss(forest.batch(trees), rng)
            optimizer.zero_grad()
            loss.backward()
            optimizer.step()
            losses.append(loss.detach())
            monitor.report(Progress(task=TASK, done=step + 1, total=total))
        mean = float(torch.stack(losses).mean())
        monitor.report(
            Progress(task=TASK, done=(epoch + 1) * per_epoch, total=total, epoch=epoch + 1, loss=mean)
        )
