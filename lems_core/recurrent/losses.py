"""The losses of one batch. Indices are worked out on the host, so that a step never waits for the device."""

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from bitext.vocabulary import END, PAD, START, UNKNOWN
from fitting.devices import send
from lems_core.recurrent.networks import Decoder, Encoding

_ALWAYS_SCORED = 512  # the commonest tokens
_SAMPLED = 384
WORTH_SAMPLING = 2 * (_ALWAYS_SCORED + _SAMPLED)
# In bfloat16 a CPU compiles a kernel for each new shape of product, so sizes are rounded up to few shapes.
_ROW_STEP, _COLUMN_STEP = 64, 128


def previous_tokens(targets: np.ndarray) -> np.ndarray:
    return np.pad(targets[:, :-1], [(0, 0), (1, 0)], constant_values=START)


class SampledSoftmax:
    """The tokens that a batch's softmax runs over: all, or its own, the commonest and a weighted sample."""

    def __init__(
        self, targets: np.ndarray, size: int, rng: np.random.Generator | None, device: torch.device
    ) -> None:
        self.size = size
        self.column = np.arange(size)
        self.ids: Tensor | None = None
        if rng is None or size < WORTH_SAMPLING:
            return
        certain = self.column < _ALWAYS_SCORED
        certain[targets[targets < size]] = True
        others = np.flatnonzero(~certain)
        sampled = rng.permutation(others)[: _SAMPLED + -certain.sum() % _COLUMN_STEP]
        ids = np.concatenate([np.flatnonzero(certain), sampled])
        self.column[ids] = np.arange(len(ids))
        # Each sampled token stands in for several, which keeps the softmax's denominator unbiased.
        weights = np.where(certain[ids], 1.0, len(others) / max(len(sampled), 1))
        self.ids, self.log_weights = send(ids, device), send(np.log(weights, dtype=np.float32), device)

    def logits(self, features: Tensor, weight: Tensor, bias: Tensor) -> Tensor:
        if self.ids is not None:
            weight, bias = weight.index_select(0, self.ids), bias.index_select(0, self.ids) + self.log_weights
        rows = len(features)
        if torch.is_autocast_enabled("cpu") and rows % _ROW_STEP:
            return functional.linear(functional.pad(features, (0, 0, 0, -rows % _ROW_STEP)), weight, bias)[
                :rows
            ]
        return functional.linear(features, weight, bias)

    def columns(self, ids: np.ndarray) -> np.ndarray:
        return self.column[np.where(ids < self.size, ids, UNKNOWN)]


def decoding_loss(
    decoder: Decoder,
    encoding: Encoding,
    copies: np.ndarray,
    targets: np.ndarray,
    softmax: SampledSoftmax,
    smoothing: float,
) -> tuple[Tensor, Tensor]:
    """The loss to descend, and the plain negative log likelihood (equation 1), both for each token."""
    device = encoding.memory.device
    features, _ = decoder(send(previous_tokens(targets), device), encoding)  # (sentences, steps, features)
    real = np.flatnonzero(targets != PAD)
    positions, wanted = send(real, device), targets.ravel()[real]
    real_features = features.flatten(0, 1).index_select(0, positions)  # (tokens, features)
    logits = softmax.logits(real_features, decoder.output_weight, decoder.bias)
    columns = send(softmax.columns(wanted), device)
    copying = decoder.copy_logits(features, encoding, send(copies, device))
    if copying is None:
        scores = logits.log_softmax(-1, dtype=torch.float32)
        nll = functional.nll_loss(scores, columns)
    else:
        joint = torch.cat([logits, copying.flatten(0, 1).index_select(0, positions)], dim=-1)
        scores, copied = joint.log_softmax(-1, dtype=torch.float32).tensor_split([logits.shape[1]], dim=-1)
        ways = torch.cat([scores.gather(1, columns[:, None]), copied], dim=-1)  # (tokens, 1 + source_length)
        right = np.column_stack([wanted < softmax.size, copies[real // targets.shape[1]] == wanted[:, None]])
        nll = -ways.masked_fill(send(~right, device), -1e4).logsumexp(-1).mean()
    loss = (1 - smoothing) * nll - smoothing * scores.mean() if smoothing else nll
    return loss, nll.detach()


def bag_of_words_loss(
    head: nn.Linear, latent: Tensor, targets: np.ndarray, softmax: SampledSoftmax
) -> Tensor:
    """With attention the decoder barely needs T(h), which collapses unless it must predict the target."""
    scores = softmax.logits(latent, head.weight, head.bias).log_softmax(-1, dtype=torch.float32)
    ordered = np.sort(targets, axis=1)
    counted = (ordered > END) & (np.diff(ordered, axis=1, prepend=PAD) > 0)  # each token once
    weights = send((counted / max(counted.sum(), 1)).astype(np.float32), latent.device)
    return -(scores.gather(1, send(softmax.columns(ordered), latent.device)) * weights).sum()


@torch.no_grad()
def sentence_losses(
    decoder: Decoder, encoding: Encoding, copies: np.ndarray, targets: np.ndarray
) -> np.ndarray:
    """Each target's negative log likelihood."""
    device = encoding.memory.device
    features, _ = decoder(send(previous_tokens(targets), device), encoding)
    totals = torch.zeros(len(targets), device=device)
    copied, wanted = send(copies, device), send(targets, device)
    # A few steps at a time, since the scores of a whole batch can take gigabytes.
    for part, ids in zip(features.split(8, dim=1), wanted.split(8, dim=1), strict=True):
        scores = decoder.log_probabilities(part, encoding, copied).gather(-1, ids[..., None])[..., 0]
        totals -= scores.clamp(min=-1e4).masked_fill(ids == PAD, 0).sum(1)
    return totals.cpu().numpy()
