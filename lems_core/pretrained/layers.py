"""Quicker stand-ins for torch's own: a frozen linear layer that takes an adapter, and the loss."""

from functools import cached_property
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional
from transformers.pytorch_utils import Conv1D

_ROWS_IN_CACHE = 4
# Without these instructions, sums of 8-bit products overflow, so inputs get 7 bits.
_INPUT_STEPS = 127 if any(map(torch.cpu.get_capabilities().get, ("avx512_vnni", "avx_vnni"))) else 63


class FrozenLinear(nn.Module):
    """Stands in for a model's own layer. It adds `up @ down` where `adapter` holds those two.

    With `copies`, it keeps its weights in the forms that are quickest to multiply, which takes more memory.
    With `int8`, it rounds them to 8 bits wherever no gradient is wanted.
    """

    def __init__(self, layer: nn.Linear | Conv1D, copies: bool, int8: bool = False) -> None:
        super().__init__()
        weight = layer.weight.T.contiguous() if isinstance(layer, Conv1D) else layer.weight
        self.weight, self.bias, self.copies = nn.Parameter(weight, requires_grad=False), layer.bias, copies
        self.out_features, self.in_features = len(weight), len(weight.T)
        self.int8 = int8
        self.adapter: tuple[Tensor, Tensor] | None = None
        # On an AMD processor, oneDNN multiplies twice as fast as torch's usual library.
        self._onednn = (
            weight.is_cpu and weight.dtype == torch.float32 and torch.backends.mkldnn.is_available()
        )

    def forward(self, given: Tensor) -> Tensor:
        product = self._product(given)
        if self.adapter is None:
            return product
        down, up = self.adapter
        low = functional.linear(given.to(down.dtype) if not _autocast(given) else given, down)
        return product + functional.linear(low, up).to(product.dtype)

    def _product(self, given: Tensor) -> Tensor:
        if _autocast(given):  # which would round the weights again at every step
            return functional.linear(given, self._rounded if self.copies else self.weight, self.bias)
        if self.int8 and not torch.is_grad_enabled():
            return self._int8_product(given)
        if not self._onednn:
            return functional.linear(given, self.weight, self.bias)
        if given.requires_grad:
            return _Product.apply(given, self)
        return self._quick_product(given)

    def _quick_product(self, given: Tensor) -> Tensor:
        return _multiplied(given, self._packed if self.copies else self.weight, self.bias)

    def _int8_product(self, given: Tensor) -> Tensor:
        """Each row of the weights, and of the input, has its own scale."""
        weight, scales, zeros = self._int8_weights
        if not self._onednn:
            return functional.linear(given, weight * scales[:, None], self.bias)
        steps = given.abs().amax(-1, keepdim=True).clamp_(min=1e-20).div_(_INPUT_STEPS)
        rounded = (given / steps).add_(_INPUT_STEPS + 1.5).to(torch.uint8)
        product = torch.ops.onednn.qlinear_pointwise(
            rounded, 1.0, _INPUT_STEPS + 1, weight, scales, zeros, None, 1.0, 0, torch.float32, "none", [], ""
        ).mul_(steps)
        return product if self.bias is None else product.add_(self.bias)

    @cached_property
    def _int8_weights(self) -> tuple[Tensor, Tensor, Tensor]:
        scales = self.weight.abs().amax(1).clamp(min=1e-20) / 127
        weight = (self.weight / scales[:, None]).round().to(torch.int8)
        packed = torch.ops.onednn.qlinear_prepack(weight, None) if self._onednn else weight
        return packed, scales, torch.zeros_like(scales, dtype=torch.long)

    @cached_property
    def _packed(self) -> Tensor:
        return torch.ops.mkldnn._reorder_linear_weight(self.weight, 64)

    @cached_property
    def _rounded(self) -> Tensor:
        return self.weight.bfloat16()


class _Product(torch.autograd.Function):
    """oneDNN's product, which has no gradient of its own."""

    @staticmethod
    def forward(context: Any, given: Tensor, layer: FrozenLinear) -> Tensor:
        context.weight = layer.weight
        return layer._quick_product(given)

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor, None]:
        return _multiplied(gradient, context.weight.T, None), None


def _multiplied(given: Tensor, weight: Tensor, bias: Tensor | None) -> Tensor:
    return torch.ops.mkldnn._linear_pointwise(given, weight, bias, "none", [], "")


def _autocast(given: Tensor) -> bool:
    return torch.is_autocast_enabled(given.device.type)


class TokenLosses(torch.autograd.Function):
    """Cross entropy for each row, a few rows at a time. torch's own makes five copies of all the logits."""

    @staticmethod
    def forward(context: Any, logits: Tensor, tokens: Tensor) -> Tensor:
        rows = _ROWS_IN_CACHE if logits.is_cpu else len(logits)
        gradient, losses = torch.empty_like(logits) if context.needs_input_grad[0] else None, []
        for start in range(0, len(logits), rows):
            part = slice(start, start + rows)
            scores = logits[part].log_softmax(1, dtype=torch.float32)
            losses.append(-scores.gather(1, tokens[part, None])[:, 0])
            if gradient is not None:
                gradient[part] = scores.exp_().scatter_(1, tokens[part, None], -1.0, reduce="add")
        context.gradient = gradient
        return torch.cat(losses)

    @staticmethod
    def backward(context: Any, weights: Tensor) -> tuple[Tensor, None]:
        return context.gradient.mul_(weights[:, None].to(context.gradient.dtype)), None
