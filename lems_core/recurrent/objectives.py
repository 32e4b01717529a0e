"""What the backbone learns from, and then each filter."""

import math
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import chain
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from bitext.vocabulary import END, PAD, UNKNOWN
from fitting.devices import send
from lems_core.backbone import Filter, Vectors
from lems_core.config import LEMSConfig
from lems_core.recurrent.batches import Examples, TokenPair, like_lengths
from lems_core.recurrent.codec import Codec
from lems_core.recurrent.losses import SampledSoftmax, bag_of_words_loss, decoding_loss, sentence_losses
from lems_core.recurrent.networks import READING_BATCH, Decoder, EncoderDecoder, Encoding
from lems_core.recurrent.recombination import Recombiner
from lems_core.training import Objective, Step

_MOST_BYTES = 2**30  # past this, encoding each batch again costs less than the memory is worth
_NUMBERS_AT_ONCE = 2**27  # about how many a forward pass may keep for the backward one
_MOST_RECOMBINED_EPOCHS = 4  # new pairs are encoded once, so a long training meets them again


class BackboneObjective:
    def __init__(
        self,
        network: EncoderDecoder,
        codec: Codec,
        examples: Examples,
        recombiner: Recombiner | None,
        dev: Examples,
    ) -> None:
        self.network, self.config, self.codec = network, network.config, codec
        self.examples, self.recombiner, self.dev = examples, recombiner, dev
        self.bag = nn.Linear(self.config.hidden, len(network.decoder.bias)).to(network.device)
        self.module: nn.Module = nn.ModuleList([network, self.bag] if self.config.bag_of_words else [network])

    def steps(self, rng: np.random.Generator) -> list[Step]:
        examples = self.examples
        if self.recombiner:
            fresh = self.recombiner.sample(round(self.config.recombination * len(examples)), rng)
            examples = Examples.of(chain(self.recombiner.pairs, fresh), self.codec)
        batches = examples.shuffled_batches(np.arange(len(examples)), self.config.batch_size, rng)
        loss = partial(self._loss, examples, rng=rng)
        return [partial(_accumulated, loss, self.network.decoder, examples, rows) for rows in batches]

    def dev_loss(self) -> float | None:
        batches = ((rows, encoding) for rows, encoding, _ in self.network.encodings(self.dev))
        return _mean_loss(self.network.decoder, self.dev, batches)

    def _loss(self, examples: Examples, rows: np.ndarray, rng: np.random.Generator) -> tuple[Tensor, Tensor]:
        config, decoder, device = self.config, self.network.decoder, self.network.device
        sources, targets = examples.sources.padded(rows), examples.targets.padded(rows)
        if config.word_dropout:
            sources[(rng.random(sources.shape) < config.word_dropout) & (sources > END)] = UNKNOWN
        encoding, _ = self.network.encoder(send(sources, device))
        sampling = config.sampled_softmax and device.type == "cpu"
        softmax = SampledSoftmax(targets, len(decoder.bias), rng if sampling else None, device)
        copies = examples.copies.padded(rows)
        loss, nll = decoding_loss(decoder, encoding, copies, targets, softmax, config.label_smoothing)
        if config.bag_of_words:
            loss = loss + config.bag_of_words * bag_of_words_loss(self.bag, encoding.latent, targets, softmax)
        return loss, nll


class FrozenEncodings:
    """The frozen encoder's outputs, worked out once for all the filters and all their epochs."""

    def __init__(self, network: EncoderDecoder, examples: Examples) -> None:
        self.network, self.examples = network, examples
        tokens, hidden, device = len(examples.sources.values), network.config.hidden, network.device
        self.kept = 4 * tokens * hidden <= _MOST_BYTES
        if not self.kept:
            return
        self.memory = torch.empty(tokens, hidden, device=device)
        self.latent = torch.empty(len(examples), hidden, device=device)
        for rows, encoding, _ in network.encodings(examples):
            positions, real = examples.sources.positions(rows)
            self.memory[send(positions[real], device)] = encoding.memory[encoding.real]
            self.latent[send(rows, device)] = encoding.latent

    @torch.no_grad()
    def of(self, rows: np.ndarray) -> Encoding:
        device = self.network.device
        if not self.kept:
            return self.network.encoder(send(self.examples.sources.padded(rows), device))[0]
        positions, real = self.examples.sources.positions(rows)
        return Encoding(
            self.memory[send(positions, device)], send(real, device), self.latent[send(rows, device)]
        )


def filter_objectives(
    network: EncoderDecoder,
    codec: Codec,
    pairs: Iterable[TokenPair],
    labels: np.ndarray,
    recombiner: Recombiner | None,
    dev: Examples,
    dev_labels: np.ndarray,
    route: Callable[[Vectors], np.ndarray],
    config: LEMSConfig,
) -> Callable[[Filter, int], Objective]:
    epochs = min(config.filter_epochs or 0, _MOST_RECOMBINED_EPOCHS)
    count = round(network.config.recombination * len(labels) * epochs)
    fresh = recombiner.sample(count, np.random.default_rng(config.seed)) if recombiner else []
    fresh_labels = route(network.vectors(Examples.of(fresh, codec)))
    encodings = FrozenEncodings(network, Examples.of(chain(pairs, fresh), codec))
    dev_encodings = FrozenEncodings(network, dev)
    return lambda decoder, cluster: _FilterObjective(
        decoder,
        encodings,
        np.flatnonzero(labels == cluster),
        len(labels) + np.flatnonzero(fresh_labels == cluster),
        dev_encodings,
        np.flatnonzero(dev_labels == cluster),
        # Rounds train for longer, where a sampled softmax saves most.
        sampling=bool(config.filter_rounds) and config.sampled_softmax and network.device.type == "cpu",
    )


@dataclass
class _FilterObjective:
    module: Any
    encodings: FrozenEncodings
    rows: np.ndarray
    fresh_rows: np.ndarray
    dev: FrozenEncodings
    dev_rows: np.ndarray
    sampling: bool

    def steps(self, rng: np.random.Generator) -> list[Step]:
        config = self.encodings.network.config
        fresh = rng.permutation(self.fresh_rows)[: round(config.recombination * len(self.rows))]
        rows = np.concatenate([self.rows, fresh])
        batches = self.encodings.examples.shuffled_batches(rows, config.batch_size, rng)
        loss = partial(self._loss, smoothing=config.label_smoothing, rng=rng if self.sampling else None)
        return [partial(_accumulated, loss, self.module, self.encodings.examples, batch) for batch in batches]

    def dev_loss(self) -> float | None:
        batches = like_lengths(self.dev_rows, self.dev.examples.targets.lengths, READING_BATCH)
        return _mean_loss(self.module, self.dev.examples, ((rows, self.dev.of(rows)) for rows in batches))

    def _loss(
        self, rows: np.ndarray, smoothing: float, rng: np.random.Generator | None
    ) -> tuple[Tensor, Tensor]:
        examples, bias = self.encodings.examples, self.module.bias
        copies, targets = examples.copies.padded(rows), examples.targets.padded(rows)
        softmax = SampledSoftmax(targets, len(bias), rng, bias.device)
        return decoding_loss(self.module, self.encodings.of(rows), copies, targets, softmax, smoothing)


def _accumulated(
    loss_of: Callable[[np.ndarray], tuple[Tensor, Tensor]],
    decoder: Decoder,
    examples: Examples,
    rows: np.ndarray,
) -> tuple[Tensor, Tensor]:
    """A batch's losses. One too large for memory goes in parts, whose gradients add up to its own."""
    tokens = examples.targets.lengths
    longest = int(max(examples.sources.lengths[rows].max(), tokens[rows].max()))
    # For each token: the output's scores, attention and copying, and the LSTMs' gates and states.
    attending = longest * (24 if decoder.forward_attention else 2)
    numbers = len(rows) * longest * (len(decoder.bias) + attending + 16 * decoder.lstm.hidden_size)
    *earlier, last = np.array_split(rows, min(math.ceil(numbers / _NUMBERS_AT_ONCE), len(rows)))
    if not earlier:
        return loss_of(rows)
    reports = []
    for part in [*earlier, last]:
        share = float(tokens[part].sum() / tokens[rows].sum())
        loss, reported = (share * value for value in loss_of(part))
        reports.append(reported)
        if part is not last:  # The training loop takes the last part's gradient.
            with torch.autocast(loss.device.type, enabled=False):
                loss.backward()
    return loss, torch.stack(reports).sum()


def _mean_loss(
    decoder: Decoder, examples: Examples, batches: Iterator[tuple[np.ndarray, Encoding]]
) -> float | None:
    """Negative log likelihood for each target token of the batches; None if there are none."""
    total, tokens = 0.0, 0
    for rows, encoding in batches:
        copies, targets = examples.copies.padded(rows), examples.targets.padded(rows)
        total += float(sentence_losses(decoder, encoding, copies, targets).sum())
        tokens += int((targets != PAD).sum())
    return total / tokens if tokens else None
