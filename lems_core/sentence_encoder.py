"""Sentence vectors from a pretrained encoder, for outputs that come with no model."""

import os
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch

from bitext import InputError
from fitting import Monitor, Progress
from fitting.devices import pick_device

_BATCH, _LONGEST = 32, 256  # sentences, tokens


def encoder_version(name: str) -> str:
    """Its name and, for a folder, when each file was last written, so that a retrained one is read anew."""
    if not os.path.isdir(name):  # noqa: PTH112 - Path.is_dir raises on an overlong name
        return name
    return repr([(str(path), path.stat().st_mtime_ns) for path in sorted(Path(name).resolve().iterdir())])


def sentence_vectors(name: str, sentences: Sequence[str], monitor: Monitor) -> np.ndarray:
    """The mean of the last hidden states, at unit length. `name` is on the hub, or a folder."""
    try:
        from transformers import AutoModel, AutoTokenizer
    except ImportError:
        raise InputError(
            "An encoder needs an extra. In a clone of LEMS Explorer, run: pip install '.[pretrained]'"
        ) from None
    try:
        tokeniser = AutoTokenizer.from_pretrained(name, trust_remote_code=False)
        model = AutoModel.from_pretrained(name, trust_remote_code=False, dtype=torch.float32)
    except (OSError, ValueError) as error:
        raise InputError(
            f"The encoder {name} cannot be opened: {str(error).splitlines()[0]} Give a name on the Hugging "
            "Face hub, such as sentence-transformers/all-MiniLM-L6-v2, or a folder."
        ) from None
    device = pick_device("auto")
    encoder = (model.get_encoder() if model.config.is_encoder_decoder else model).to(device).eval()
    tokeniser.pad_token = tokeniser.pad_token or tokeniser.eos_token
    longest = min(
        _LONGEST, tokeniser.model_max_length, getattr(model.config, "max_position_embeddings", _LONGEST)
    )
    order, parts = np.argsort(list(map(len, sentences))), []  # sentences of like length need little padding
    for start in range(0, len(order), _BATCH):
        monitor.report(Progress(task="Encoding the sources", done=start, total=len(order)))
        texts = [sentences[row] or " " for row in order[start : start + _BATCH]]
        batch = tokeniser(texts, padding=True, truncation=True, max_length=longest, return_tensors="pt").to(
            device
        )
        with torch.inference_mode():
            states = encoder(input_ids=batch.input_ids, attention_mask=batch.attention_mask).last_hidden_state
        sums = (states * batch.attention_mask[..., None]).sum(dim=1)  # (sentences, hidden)
        parts.append(torch.nn.functional.normalize(sums).cpu().numpy())
    return np.vstack(parts)[np.argsort(order)]
