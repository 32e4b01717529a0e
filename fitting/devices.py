"""Choosing where to compute."""

import torch

from bitext import InputError


def pick_device(name: str = "auto") -> torch.device:
    """`auto` takes CUDA, then MPS, then the CPU."""
    present = [f"cuda:{index}" for index in range(torch.cuda.device_count())]
    if present:
        present.insert(0, "cuda")
    if torch.backends.mps.is_available():
        present.append("mps")
    present.append("cpu")
    if name == "auto":
        return torch.device(present[0])
    if name not in present:
        raise InputError(f"This machine has no device {name!r}. Choose from: auto, {', '.join(present)}.")
    return torch.device(name)


def native_precision(device: torch.device) -> str:
    """bfloat16 where the hardware multiplies in it; emulated, it is slower than float32."""
    if device.type == "cuda":
        native = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        native = device.type == "cpu" and torch.cpu._is_avx512_bf16_supported()
    return "bfloat16" if native else "float32"
