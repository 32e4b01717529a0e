"""Choosing the settings that a config leaves open, from what the data is like."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np

from bitext import Corpus, InputError
from bitext.spelling import Spelling
from bitext.terms import Terms
from bitext.tokenisers import Words
from lems_core.config import LEMSConfig

if TYPE_CHECKING:
    import torch

SMALL_CORPUS = 5_000
_EPOCHS_BY_PAIRS = {20: 150, 500: 30, 2_000: 14, 30_000: 14, 300_000: 4, 1_000_000: 2}
_DROPOUT_BY_PAIRS = {10_000: 0.3, 30_000: 0.27, 300_000: 0.1}
_DROPOUT_AN_EPOCH = 0.04  # a brief training has no time to overfit
# The share of tokens that occur only once estimates how many in new text are unknown. Below this, whole words
# do better than subwords.
_CLOSED_VOCABULARY = 0.03
_VOCABULARY_SAMPLE = 30_000


def evenly(sentences: list[str], limit: int) -> list[str]:
    """At most `limit` sentences, spread over the whole list."""
    return sentences[:: -(-len(sentences) // limit)]


def require_enough_sentences(config: LEMSConfig, train: Corpus) -> None:
    if not len(train):
        raise InputError("There are no pairs to train on.")
    distinct = len(set(train.sources))
    if min(config.clusters, config.filters) > distinct:
        raise InputError(
            f"{config.filters} filters need at least as many different training sentences, "
            f"and there are {distinct}. Ask for {distinct} or fewer."
        )


def tailor(config: LEMSConfig, train: Corpus, device: "torch.device") -> LEMSConfig:
    """`config` with no setting left open."""
    from fitting.devices import native_precision

    require_enough_sentences(config, train)
    small = len(train) < SMALL_CORPUS
    tokens = config.tokens or _choose_tokens(train)
    parsing = tokens == "terms" or are_formal(evenly(train.targets, 1_000))
    copy = (parsing or (small and tokens == "words")) if config.copy is None else config.copy
    epochs = config.effort * _interpolate(_EPOCHS_BY_PAIRS, len(train))
    chosen: dict[str, Any] = {
        "tokens": tokens,
        "subwords": int(
            round(_interpolate({100: 400, 3_000: 2_500, 29_000: 8_000, 300_000: 16_000}, len(train)), -2)
        ),
        "embedding": 64 if small else 192,
        "hidden": 160 if small else 256,
        "copy": copy,
        "recombination": 1.5 if parsing else 0.0,
        "dropout": round(
            min(_interpolate(_DROPOUT_BY_PAIRS, len(train)), _DROPOUT_AN_EPOCH * (config.epochs or epochs)), 2
        ),
        "word_dropout": 0.05 if copy else 0.0,
        "epochs": max(1, round(epochs)),
        "batch_size": _batch_size(config, small, device.type),
        "precision": config.precision or ("float32" if small else native_precision(device)),
        "filter_epochs": max(1, round(epochs / 10)),
        "length_penalty": 0.0 if parsing else 1.0,
    }
    return replace(config, **{name: value for name, value in chosen.items() if getattr(config, name) is None})


def _batch_size(config: LEMSConfig, small: bool, device_kind: str) -> int:
    if small:
        # The paper gives no batch size. At its rate, ten epochs of larger batches barely begin to learn.
        return 4 if config.architecture == "paper" else 16
    return 64 if device_kind == "cpu" else 128


def _interpolate(table: Mapping[int, float], pairs: int) -> float:
    return float(np.exp(np.interp(np.log(pairs), np.log(list(table)), np.log(list(table.values())))))


def _choose_tokens(train: Corpus) -> str:
    targets = evenly(train.targets, 1_000)
    if Terms.learn(targets):
        return "terms"
    if are_formal(targets):
        return "words"
    counts: Counter[str] = Counter()
    for side in (evenly(train.sources, _VOCABULARY_SAMPLE), evenly(train.targets, _VOCABULARY_SAMPLE)):
        words = Words(Spelling.learn(side).tokenised)
        counts.update(token for sentence in side for token in words.split(sentence))
    seen_once = sum(count == 1 for count in counts.values())
    return "words" if seen_once < _CLOSED_VOCABULARY * counts.total() else "subwords"


def are_formal(targets: list[str]) -> bool:
    """Whether nearly all targets are formal expressions, in whatever notation."""
    return sum(target.endswith((")", "]", "}")) for target in targets) >= 0.9 * len(targets)
