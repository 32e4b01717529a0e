from contextlib import contextmanager

import pytest
import torch

from bitext import InputError
from fitting.devices import native_precision, pick_device


def test_mps_is_taken_only_when_it_is_asked_for(monkeypatch):
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 0)
    monkeypatch.setattr(torch.backends.mps, "is_available", lambda: True)
    assert [str(pick_device(name)) for name in ("auto", "mps", "mps:0")] == ["cpu", "mps", "mps"]
    with pytest.raises(InputError, match="auto, mps, cpu"):
        pick_device("cuda")


def test_bfloat16_is_asked_of_the_chosen_gpu(monkeypatch):
    current = [0]

    @contextmanager
    def on(device):
        current.append(device.index)
        yield
        current.pop()

    monkeypatch.setattr(torch.cuda, "device", on)
    monkeypatch.setattr(torch.cuda, "is_bf16_supported", lambda including_emulation: current[-1] == 0)
    assert [native_precision(torch.device("cuda", index)) for index in (0, 1)] == ["bfloat16", "float32"]
