"""Choosing where to compute, in what precision and on how many threads."""

from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
import torch

from bitext import InputError


def present_devices() -> list[str]:
    gpus = [f"cuda:{index}" for index in range(torch.cuda.device_count())]
    devices = ["cuda", *gpus] if gpus else []
    if torch.backends.mps.is_available():
        devices.append("mps")
    return [*devices, "cpu"]


def pick_device(name: str = "auto") -> torch.device:
    """`auto` takes CUDA, or else the CPU. MPS has never been tried, so it must be asked for."""
    present = present_devices()
    if name == "auto":
        return torch.device("cuda" if "cuda" in present and torch.cuda.is_available() else "cpu")
    name = "mps" if name == "mps:0" else name  # as torch names a tensor's device
    if name not in present:
        raise InputError(f"This machine has no device {name!r}. Choose from: auto, {', '.join(present)}.")
    return torch.device(name)


def native_precision(device: torch.device) -> str:
    """bfloat16 where the hardware multiplies in it; emulated, it is slower than float32."""
    if device.type == "cuda":
        with torch.cuda.device(device):  # torch asks the current GPU
            native = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        native = device.type == "cpu" and torch.cpu.get_capabilities().get("avx512_bf16", False)
    return "bfloat16" if native else "float32"


@contextmanager
def using_threads(count: int) -> Iterator[None]:
    before = torch.get_num_threads()
    torch.set_num_threads(count)
    try:
        yield
    finally:
        torch.set_num_threads(before)


def send(values: np.ndarray, device: torch.device) -> torch.Tensor:
    tensor = torch.from_numpy(np.ascontiguousarray(values))
    return tensor.pin_memory().to(device, non_blocking=True) if device.type == "cuda" else tensor.to(device)
