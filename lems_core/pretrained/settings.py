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
from lems_core.memory.datastore import ENTRY_BYTES
from lems_core.pretrained.codec import Codec, codec_of, files_of
from lems_core.pretrained.outline import dtype_of, outline_of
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
    if not config.prompt and (prompts := known_prompts(config)):
        raise InputError(
            f"{codec.name} needs a prompt to know its task. It knows {listed([*map(repr, prompts)])}. "
            "Give one of those, or your own; the prompt '{}' adds nothing to the source."
        )
    sample = Corpus(evenly(train.sources, _SAMPLE), evenly(train.targets, _SAMPLE))
    codec.require_tags(sample.sources)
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
        "learning_rate": 0.001,
        "weights": weights,
        "epochs": max(1, round(epochs)),
        "filter_epochs": max(1, round(epochs / 4)),
        "batch_size": int(np.clip(_BATCH_TOKENS // longer, 1, _BATCH_PAIRS)),
        "precision": config.precision or ("bfloat16" if weights == "bfloat16" else native_precision(device)),
        "length_penalty": 0.0
        if are_formal(sample.targets)
        else 1.0
        if penalty is None
        else min(max(penalty, 0), 3),
    }


def known_prompts(config: LEMSConfig) -> list[str]:
    """Those that the model's own config says it was trained with."""
    tasks = getattr(outline_of(files_of(config)).config, "task_specific_params", None) or {}
    return [task["prefix"].strip() for task in tasks.values() if task.get("prefix")]


def cautions(config: LEMSConfig, splits: Sequence[Corpus]) -> list[str]:
    codec, said, (train, *held_out) = codec_of(config), [], splits
    outcome = "left out of training" if config.trains else "cut short"
    for pairs, fate in ([train], outcome), (held_out, "cut short for scoring"):
        if overlong := sum(_overlong(codec, each) for each in pairs):
            said.append(
                f"{counted(overlong, 'pair')} will be {fate}: {codec.name} takes {codec.length:,} tokens."
            )
    unspelt = [
        text
        for text, ids in zip(train.targets, codec.targets(train.targets), strict=True)
        if codec.unknowns(ids)
    ]
    if unspelt:
        fate = "will be left out of training, for signs" if config.trains else "cannot be matched, for signs"
        lacking = _lacking(codec, evenly(unspelt, _SAMPLE), target=True)
        said.append(f"{counted(len(unspelt), 'target')} {fate} that {codec.name} cannot write: {lacking}")
    return said


def notes(config: LEMSConfig, train: Corpus) -> list[str]:
    if not config.remembers:
        return []
    sample = codec_of(config).targets(evenly(train.targets, _SAMPLE))
    tokens = round(len(train) * np.mean([*map(len, sample)]))
    held = min(tokens, config.memory_tokens)
    size = decimal(held * ENTRY_BYTES)
    memory = "The memory" if config.memory else "A memory, kept only if dev shows a gain,"
    if held < tokens:
        return [
            f"{memory} holds a random {held:,} of about {tokens:,} target tokens, in {size}."
            " The setting memory_tokens is that limit."
        ]
    return [f"{memory} holds about {held:,} target tokens, in {size}."]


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
    bytes_each = dtype_of(weights).itemsize + (1 if weights == "int8" else 0)
    needed = int(_WORKING_ROOM * parameters * bytes_each)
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
        fault = f"{share:.0%} of the targets: it lacks {_lacking(codec, sample.targets, target=True)}"
    elif unread > _UNSPELT_SOURCE_TOKENS:
        fault = f"{unread:.0%} of the sources' tokens: it lacks {_lacking(codec, sample.sources)}"
    else:
        return
    raise InputError(
        f"The tokeniser of {codec.name} cannot spell {fault}. Choose a model made for this language."
    )


def _unspelt_share(codec: Codec, targets: list[str]) -> float:
    return sum(bool(codec.unknowns(ids)) for ids in codec.targets(targets)) / len(targets)


def _lacking(codec: Codec, texts: list[str], target: bool = False) -> str:
    words = " ".join(codec.unspelt(" ".join(texts), target))
    letters = codec.unspelt(" ".join(letter for letter, _ in Counter(words).most_common()), target)
    return " ".join((letters or words.split())[:8])


def _overlong(codec: Codec, pairs: Corpus) -> int:
    # A token is at least a byte, so few pairs need tokenising.
    safe = codec.source_length - codec.prompt_length - 4
    long = Corpus.of(pair for pair in pairs if len("".join(pair).encode()) > safe)
    tokens = zip(codec.sources(long.sources, cut=False), codec.targets(long.targets), strict=True)
    return sum(len(one.ids) > codec.source_length or len(two) > codec.room(one) for one, two in tokens)
