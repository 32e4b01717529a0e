"""The third stage: a decoder for each cluster, each trained alone on the frozen backbone (section 3.3)."""

from copy import deepcopy
from functools import partial
from itertools import chain
from pathlib import Path

import numpy as np
import torch
from safetensors.torch import load_file
from torch import Tensor, nn

from bitext import Corpus
from fitting import Monitor
from lems_core.backbone import Backbone, dev_examples, mean_loss, save_weights
from lems_core.batches import Examples, TokenPair, like_lengths, tokenise
from lems_core.config import LEMSConfig
from lems_core.frozen import FrozenEncodings
from lems_core.losses import Candidates, decoding_loss
from lems_core.networks import Decoder
from lems_core.partition import Partition
from lems_core.training import Course, Step, train

_MOST_RECOMBINED_EPOCHS = 4  # new pairs are encoded once, so a long training meets them again


def fit_filters(
    backbone: Backbone, partition: Partition, pairs: Corpus, dev: Corpus, config: LEMSConfig, monitor: Monitor
) -> list[Decoder]:
    """A cluster with no sentences keeps Q0 as its filter."""
    assert config.filter_epochs, "the config is not tailored"
    if config.variant == "enc-dec":
        return [backbone.decoder]
    fresh = _recombined(backbone, pairs, config)
    examples = Examples.of(chain(tokenise(pairs, backbone.codec), fresh), backbone.codec)
    fresh_labels = _labels(backbone, partition, Examples.of(fresh, backbone.codec))
    encodings = FrozenEncodings(backbone, examples)
    dev_encodings = FrozenEncodings(backbone, dev_examples(dev, backbone.codec))
    dev_labels = _labels(backbone, partition, dev_encodings.examples)
    filters = []
    for cluster, size in enumerate(partition.sizes):
        seed = int(np.random.default_rng([config.seed, cluster]).integers(2**31))
        decoder = _starting_point(backbone, config, seed) if size else deepcopy(backbone.decoder)
        if size:
            lesson = _FilterLesson(
                decoder,
                config,
                encodings,
                np.flatnonzero(partition.labels == cluster),
                len(pairs) + np.flatnonzero(fresh_labels == cluster),
                dev_encodings,
                np.flatnonzero(dev_labels == cluster),
            )
            task = f"Filter {cluster}"
            train(
                lesson,
                Course(task=task, epochs=config.filter_epochs, rate=config.filter_learning_rate, seed=seed),
                config,
                monitor,
            )
            if config.filter_start == "copy":
                prior = config.filter_pull * len(pairs) / len(partition.sizes)
                _pull(decoder, backbone.decoder, prior / (prior + size))
        filters.append(decoder)
    return filters


def save_filters(filters: list[Decoder], folder: Path) -> None:
    save_weights(nn.ModuleList(filters), folder / "filters.safetensors")


def load_filters(folder: Path, backbone: Backbone, count: int) -> list[Decoder]:
    filters = [Decoder(len(backbone.decoder.bias), backbone.config) for _ in range(count)]
    nn.ModuleList(filters).load_state_dict(load_file(folder / "filters.safetensors"))
    return [decoder.to(backbone.device).eval() for decoder in filters]


def _starting_point(backbone: Backbone, config: LEMSConfig, seed: int) -> Decoder:
    torch.manual_seed(seed)
    decoder = Decoder(len(backbone.decoder.bias), config)
    if config.filter_start == "copy":
        decoder.load_state_dict(backbone.decoder.state_dict())
    return decoder.to(backbone.device)


@torch.no_grad()
def _pull(decoder: Decoder, dummy: Decoder, share: float) -> None:
    for weights, start in zip(decoder.parameters(), dummy.parameters(), strict=True):
        weights.lerp_(start, share)


def _recombined(backbone: Backbone, pairs: Corpus, config: LEMSConfig) -> list[TokenPair]:
    assert config.filter_epochs
    if not config.recombination:
        return []
    count = round(config.recombination * len(pairs) * min(config.filter_epochs, _MOST_RECOMBINED_EPOCHS))
    recombiner = backbone.recombiner(list(tokenise(pairs, backbone.codec)))
    return recombiner.sample(count, np.random.default_rng(config.seed))


def _labels(backbone: Backbone, partition: Partition, examples: Examples) -> np.ndarray:
    return backbone.route(examples, partition.router).argmax(axis=1)


class _FilterLesson:
    def __init__(
        self,
        decoder: Decoder,
        config: LEMSConfig,
        encodings: FrozenEncodings,
        rows: np.ndarray,
        fresh_rows: np.ndarray,
        dev: FrozenEncodings,
        dev_rows: np.ndarray,
    ) -> None:
        self.module: nn.Module = decoder
        self.decoder, self.config, self.encodings = decoder, config, encodings
        self.rows, self.fresh_rows, self.dev, self.dev_rows = rows, fresh_rows, dev, dev_rows

    def steps(self, rng: np.random.Generator) -> list[Step]:
        assert self.config.batch_size and self.config.recombination is not None
        fresh = rng.permutation(self.fresh_rows)[: round(self.config.recombination * len(self.rows))]
        rows = np.concatenate([self.rows, fresh])
        batches = self.encodings.examples.shuffled_batches(rows, self.config.batch_size, rng)
        return [partial(self._loss, batch) for batch in batches]

    def dev_loss(self) -> float | None:
        batches = like_lengths(self.dev_rows, self.dev.examples.targets.lengths, 128)
        return mean_loss(self.decoder, self.dev.examples, ((rows, self.dev.of(rows)) for rows in batches))

    def _loss(self, rows: np.ndarray) -> tuple[Tensor, Tensor]:
        examples, bias = self.encodings.examples, self.decoder.bias
        targets = examples.targets.padded(rows)
        everything = Candidates(targets, len(bias), None, bias.device)
        copies = examples.copies.padded(rows)
        return decoding_loss(
            self.decoder, self.encodings.of(rows), copies, targets, everything, self.config.label_smoothing
        )
