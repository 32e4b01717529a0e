"""An epoch loop that can be killed at any moment, and resumes to the same result."""

import time
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import torch
from safetensors import SafetensorError
from safetensors.torch import load_file, save
from torch import nn

from bitext.files import replacing
from fitting.monitor import Monitor


def resumable_epochs(
    task: str, count: int, module: nn.Module, optimizer: torch.optim.Optimizer, seed: int, monitor: Monitor
) -> Iterator[tuple[int, np.random.Generator]]:
    """Yield each epoch still to do, from 0, with its random generator.

    Every epoch seeds torch afresh from (seed, epoch), so the epoch's number is the whole random state.
    """
    path = monitor.checkpoints / f"{task}.safetensors" if monitor.checkpoints else None
    first = _restore(path, module, optimizer) if path and path.exists() else 0
    saved_at = time.monotonic()
    for epoch in range(first, count):
        rng = np.random.default_rng([seed, epoch])
        torch.manual_seed(int(rng.integers(2**62)))
        yield epoch, rng
        if path and time.monotonic() - saved_at >= monitor.checkpoint_seconds:
            _save(path, epoch + 1, module, optimizer)
            saved_at = time.monotonic()


def _save(path: Path, epochs_done: int, module: nn.Module, optimizer: torch.optim.Optimizer) -> None:
    tensors = {f"weights/{name}": value for name, value in module.state_dict().items()}
    for index, state in optimizer.state_dict()["state"].items():
        tensors |= {f"optimizer/{index}/{name}": value for name, value in state.items()}
    tensors["epochs_done"] = torch.tensor(epochs_done)
    with replacing(path) as draft:
        draft.write_bytes(save({name: value.detach().cpu().clone() for name, value in tensors.items()}))


def _restore(path: Path, module: nn.Module, optimizer: torch.optim.Optimizer) -> int:
    try:
        tensors = load_file(path)
    except SafetensorError:  # It was cut short or damaged, so the task starts afresh.
        return 0
    module.load_state_dict({name: tensors[f"weights/{name}"] for name in module.state_dict()})
    state: dict[int, dict[str, torch.Tensor]] = defaultdict(dict)
    for key, value in tensors.items():
        if key.startswith("optimizer/"):
            _, index, name = key.split("/")
            state[int(index)][name] = value.clone()
    optimizer.load_state_dict({"state": state, "param_groups": optimizer.state_dict()["param_groups"]})
    return int(tensors["epochs_done"])
