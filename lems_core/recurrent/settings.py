"""Choosing the settings that a config leaves open, from what the data is like, and what they cost."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np
import torch

from bitext import Corpus
from bitext.spelling import Spelling
from bitext.splits import evenly
from bitext.terms import Terms, are_formal, are_queries
from bitext.tokenisers import Words, are_symbols, are_words
from fitting.devices import native_precision
from lems_core.config import SMALL_CORPUS, LEMSConfig
from lems_core.recurrent.options import RecurrentConfig
from lems_core.training import by_pairs

_EPOCHS_BY_PAIRS = {20: 150, 500: 30, 2_000: 14, 30_000: 14, 300_000: 4, 1_000_000: 2}
# A word is short, and its rarer patterns take many passes to learn.
_EPOCHS_BY_WORDS = {20: 150, 800: 60, 8_000: 36, 80_000: 19, 1_000_000: 3}
_DROPOUT_BY_PAIRS = {10_000: 0.3, 30_000: 0.27, 300_000: 0.1}
_DROPOUT_BY_WORDS = {8_000: 0.35, 80_000: 0.22, 1_000_000: 0.1}
_MANY_WORDS = 30_000
_DROPOUT_AN_EPOCH = 0.04  # a brief training has no time to overfit
# The share of tokens that occur only once estimates how many in new text are unknown. Below this, whole words
# do better than subwords.
_CLOSED_VOCABULARY = 0.03
_QUOTED = re.compile(r"""(?<!\w)(["'`])%?(\w[^"'`%]*)%?\1""")
_VOCABULARY_SAMPLE = 30_000
_SAMPLED_TOKENS = 1_200  # that a sampled softmax scores in a step


def choose_settings(config: LEMSConfig, train: Corpus, device: torch.device) -> dict[str, Any]:
    small = len(train) < SMALL_CORPUS
    tokens = config.tokens or _choose_tokens(train, config.subwords is not None)
    sides = _character_sides(train) if tokens == "characters" else None
    parsing = tokens in ("terms", "code") or are_formal(evenly(train.targets, 1_000))
    same_units = tokens == "words" or (tokens == "characters" and sides in (None, "both"))
    copy = (parsing or (small and same_units)) if config.copy is None else config.copy
    for_words = _for_single_words(config, len(train)) if sides and config.architecture == "tuned" else {}
    batch_size = config.batch_size or for_words.get("batch_size") or _batch_size(config, small, device.type)
    epochs = config.effort * by_pairs(_EPOCHS_BY_WORDS if for_words else _EPOCHS_BY_PAIRS, len(train))
    dropout = by_pairs(_DROPOUT_BY_WORDS if for_words else _DROPOUT_BY_PAIRS, len(train))
    epochs = max(epochs, min(config.least_steps * batch_size / len(train), _EPOCHS_BY_PAIRS[20]))
    return {
        "tokens": tokens,
        "character_sides": (sides or "both") if tokens == "characters" else None,
        "subwords": int(
            round(by_pairs({100: 400, 3_000: 2_500, 29_000: 8_000, 300_000: 16_000}, len(train)), -2)
        ),
        "embedding": 64 if small else 192,
        "hidden": 160 if small else 256,
        "copy": copy,
        "recombination": 1.5 if parsing else 0.0,
        "dropout": round(min(dropout, _DROPOUT_AN_EPOCH * (config.epochs or epochs)), 2),
        "word_dropout": 0.05 if copy and tokens != "characters" else 0.0,
        "epochs": max(1, round(epochs)),
        "batch_size": batch_size,
        "learning_rate": 0.003,
        "precision": config.precision or ("float32" if small else native_precision(device)),
        "filter_epochs": max(1, round(epochs / 10)),
        "length_penalty": 0.0 if parsing else 1.0,
    } | for_words


def _for_single_words(config: LEMSConfig, pairs: int) -> dict[str, Any]:
    """Most of the work is to read a letter in its context, so the encoder is the larger part."""
    hidden = config.hidden or (128 if pairs < SMALL_CORPUS else 192)
    # While a filter still gets more words right, its dev loss already rises, so rounds would undo its work.
    filters = {"filter_rounds": 0, "filter_epochs": 3, "filter_learning_rate": 0.001}
    return (filters if pairs < _MANY_WORDS and not config.filter_rounds else {}) | {
        "decompose": True,
        "attention": "forward",
        "encoder_layers": 2,
        "encoder_size": hidden,
        "embedding": 96,
        "hidden": hidden,
        "batch_size": 32 if pairs < SMALL_CORPUS else 64 if pairs < _MANY_WORDS else 128,
        "bag_of_words": 0.02,  # The decoder's own loss is small here, and the usual weight would swamp it.
        "length_penalty": 0.0,
    }


def multiplications(
    config: RecurrentConfig, words: Sequence[float], characters: Sequence[float], vocabulary: int
) -> tuple[float, float, float]:
    embedding, hidden = config.embedding, config.hidden
    direction, features = config.encoder_size, embedding if config.architecture == "tuned" else hidden
    source, target = words[0], words[1] / (2 if config.tokens == "terms" else 1)
    if config.tokens == "characters":
        source, target, vocabulary = characters[0], characters[1], min(vocabulary, 100)
    elif config.tokens == "subwords":
        source, target = np.maximum(words, np.divide(characters, 4))
        vocabulary = min(vocabulary, config.subwords)
    inputs = embedding + direction + 3 * direction * (config.encoder_layers - 1)  # of all the layers' gates
    encoder = (source + 1) * (8 * direction * inputs + 2 * direction * hidden)
    sampled, decoder = (
        (target + 1) * (4 * hidden * (embedding + hidden) + (2 * hidden + scored) * features)
        for scored in (min(vocabulary, _SAMPLED_TOKENS) if config.sampled_softmax else vocabulary, vocabulary)
    )
    return 3 * (encoder + sampled), encoder, decoder


def _batch_size(config: LEMSConfig, small: bool, device_kind: str) -> int:
    if small:
        # The paper gives no batch size. At its rate, ten epochs of larger batches barely begin to learn.
        return 4 if config.architecture == "paper" else 16
    return 64 if device_kind == "cpu" else 128


def _character_sides(train: Corpus) -> str | None:
    """A word is spelt from a word or its symbols. From a sentence it is better copied, or learnt whole."""
    sources, targets = evenly(train.sources, 1_000), evenly(train.targets, 1_000)
    # Beside new words, as in inflection, the other side's words may well repeat.
    source = are_words(sources, least_new=0) if are_words(targets) else are_words(sources)
    target = are_words(targets, least_new=0) if source else are_words(targets) and are_symbols(sources)
    return "both" if source and target else "source" if source else "target" if target else None


def _quotes_around_copies(sources: list[str], targets: list[str]) -> Counter[str]:
    """For each kind of quote, how many targets put it around something that their source has bare."""
    return Counter(
        quote
        for source, target in zip(sources, targets, strict=True)
        for quote in {
            quote
            for quote, value in _QUOTED.findall(target)
            if re.search(rf"(?<!\S){re.escape(value)}(?!\w)", source)
        }
    )


def _choose_tokens(train: Corpus, wants_subwords: bool) -> str:
    targets = evenly(train.targets, 1_000)
    quotes = _quotes_around_copies(evenly(train.sources, 1_000), targets)
    if are_queries(targets):
        return "code"
    if quotes['"'] < len(targets) / 10 and Terms.learn(targets):  # terms copy only from single quotes
        return "terms"
    formal = are_formal(targets)
    if quotes.total() >= len(targets) * (0.1 if formal else 0.5):
        return "code"
    if formal:
        return "words"
    if _character_sides(train):
        return "characters"
    if wants_subwords:
        return "subwords"
    counts: Counter[str] = Counter()
    for side in (evenly(train.sources, _VOCABULARY_SAMPLE), evenly(train.targets, _VOCABULARY_SAMPLE)):
        words = Words(Spelling.learn(side).tokenised)
        counts.update(token for sentence in side for token in words.split(sentence))
    seen_once = sum(count == 1 for count in counts.values())
    return "words" if seen_once < _CLOSED_VOCABULARY * counts.total() else "subwords"
