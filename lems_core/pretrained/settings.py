"""Whether a model suits the machine and the corpus, the settings left open, and what they cost."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np
import psutil
import torch
from rich.filesize import decimal

from bitext import Corpus, InputError
from bitext.splits import evenly
from bitext.terms import are_formal
from bitext.wording import counted, listed
from fitting.devices import native_precision
from lems_core.config import LEMSConfig
from lems_core.pretrained.codec import Codec, codec_of, files_of
from lems_core.pretrained.outline import outline_of
from lems_core.training import by_pairs

_EPOCHS_BY_PAIRS = {20: 30, 500: 8, 2_000: 4, 30_000: 2, 300_000: 1}
_FLOAT32_UP_TO = 2e9  # parameters
_WORKING_ROOM = 1.3  # memory needed, for each byte of weights
_BATCH_PAIRS, _BATCH_TOKENS = 16, 2_048
_SAMPLE = 1_000
# Past these shares the corpus is refused. A source survives an unknown letter, but no output can hold one.
_UNSPELT_TARGETS, _UNSPELT_SOURCE_TOKENS, _OVERLONG = 0.25, 0.1, 0.1
_CHARACTERS_A_TOKEN = 3.5


def choose_settings(config: LEMSConfig, train: Corpus, device: torch.device) -> dict[str, Any]:
    outline, codec = outline_of(files_of(config)), codec_of(config)
    weights = config.weights or ("float32" if outline.parameters < _FLOAT32_UP_TO else "bfloat16")
    _require_memory(codec.name, outline.parameters, weights, device)
    outline.files.missing()  # refuses a model without weights
    sample = Corpus(evenly(train.sources, _SAMPLE), evenly(train.targets, _SAMPLE))
    _require_spelling(codec, sample)
    if _overlong(codec, sample) > _OVERLONG * len(sample):
        raise InputError(
            f"{_overlong(codec, sample) / len(sample):.0%} of the pairs are longer than the "
            f"{codec.length:,} tokens that {codec.name} takes. Split them, or choose a model that takes more."
        )
    lengths = zip(codec.sources(sample.sources), codec.targets(sample.targets), strict=True)
    longer = np.quantile([len(source.ids) + len(target) for source, target in lengths], 0.95)
    epochs = config.effort * by_pairs(_EPOCHS_BY_PAIRS, len(train))
    penalty = outline.generation.length_penalty
    return {
        "rank": 8,
        "weights": weights,
        "epochs": max(1, round(epochs)),
        "filter_epochs": max(1, round(epochs / 4)),
        "batch_size": int(np.clip(_BATCH_TOKENS // longer, 1, _BATCH_PAIRS)),
        "precision": "bfloat16" if weights == "bfloat16" else native_precision(device),
        "length_penalty": 0.0
        if are_formal(sample.targets)
        else 1.0
        if penalty is None
        else min(max(penalty, 0), 3),
    }


def cautions(config: LEMSConfig, splits: Sequence[Corpus]) -> list[str]:
    codec, said = codec_of(config), []
    if overlong := sum(_overlong(codec, pairs) for pairs in splits):
        said.append(
            f"{counted(overlong, 'pair')} will be cut short: {codec.name} takes {codec.length:,} tokens."
        )
    targets = evenly(splits[0].targets, _SAMPLE)
    if share := _unspelt_share(codec, targets):
        lacking = _lacking(codec, targets)
        said.append(f"{100 * share:.2g}% of the targets hold signs that {codec.name} cannot write: {lacking}")
    tasks = getattr(outline_of(files_of(config)).config, "task_specific_params", None) or {}
    prompts = [repr(task["prefix"]) for task in tasks.values() if task.get("prefix")]
    if prompts and not config.prompt:
        said.append(f"{codec.name} was trained with a prompt, and has none here. It knows {listed(prompts)}.")
    return said


def multiplications(config: LEMSConfig, characters: Sequence[float]) -> tuple[float, float, float]:
    outline, codec = outline_of(files_of(config)), codec_of(config)
    source, target = np.divide(characters, _CHARACTERS_A_TOKEN)
    encoder = (source + codec.prompt_length) * outline.encoder_parameters
    decoder = (target + 1) * outline.decoder_parameters
    prompt = 0 if codec.has_encoder else encoder  # a chat model reads it again with each adapter
    # Frozen weights need no gradients of their own, so the pass back costs as much as the pass forward.
    return 2 * (prompt + decoder), encoder + prompt, decoder


def _require_memory(name: str, parameters: int, weights: str, device: torch.device) -> None:
    memory = psutil.virtual_memory().total
    if device.type == "cuda" and torch.cuda.is_available():
        memory = torch.cuda.get_device_properties(device).total_memory
    elif device.type == "cuda":  # on a cluster's node
        return
    needed = int(_WORKING_ROOM * parameters * getattr(torch, weights).itemsize)
    if needed > memory:
        halved = ", or set weights=bfloat16" if weights == "float32" and needed < 2 * memory else ""
        raise InputError(
            f"{name} has {parameters / 1e9:,.1f} billion parameters and needs about {decimal(needed)} of "
            f"memory, but the {device.type.upper()} has {decimal(memory)}. Choose a smaller model{halved}."
        )


def _require_spelling(codec: Codec, sample: Corpus) -> None:
    sources = [source.ids[source.start : source.end] for source in codec.sources(sample.sources)]
    unread = sum(map(codec.unknowns, sources)) / max(sum(map(len, sources)), 1)
    if (share := _unspelt_share(codec, sample.targets)) > _UNSPELT_TARGETS:
        fault = f"{share:.0%} of the targets: it lacks {_lacking(codec, sample.targets)}"
    elif unread > _UNSPELT_SOURCE_TOKENS:
        fault = f"{unread:.0%} of the sources' tokens: it lacks {_lacking(codec, sample.sources)}"
    else:
        return
    raise InputError(
        f"The tokeniser of {codec.name} cannot spell {fault}. Choose a model made for this language."
    )


def _unspelt_share(codec: Codec, targets: list[str]) -> float:
    return sum(bool(codec.unknowns(ids)) for ids in codec.targets(targets)) / len(targets)


def _lacking(codec: Codec, texts: list[str]) -> str:
    words = " ".join(codec.unspelt(" ".join(texts)))
    letters = codec.unspelt(" ".join(letter for letter, _ in Counter(words).most_common()))
    return " ".join((letters or words.split())[:8])


def _overlong(codec: Codec, pairs: Corpus) -> int:
    # A token is at least a byte, so few pairs need tokenising.
    safe = codec.source_length - codec.prompt_length - 4
    long = Corpus.of(pair for pair in pairs if len("".join(pair).encode()) > safe)
    tokens = zip(codec.sources(long.sources, cut=False), codec.targets(long.targets), strict=True)
    return sum(len(one.ids) > codec.source_length or len(two) > codec.room(one) for one, two in tokens)
