"""The stand-ins for torch's layers, against torch's own."""

import numpy as np
import pytest
import torch
from torch import nn

from lems_core import LEMS, LEMSConfig
from lems_core.pretrained.layers import FrozenLinear, TokenLosses
from tests.tiny import tiny_dataset


@pytest.mark.parametrize("copies", [True, False])
def test_a_layer_with_an_adapter_has_torchs_losses_and_gradients(copies):
    torch.manual_seed(0)
    plain, tokens = nn.Linear(24, 40), torch.randint(40, (11,))
    leaves = given, down, up = [
        torch.randn(shape, requires_grad=True) for shape in ((11, 24), (2, 24), (40, 2))
    ]
    layer = FrozenLinear(plain, copies)
    layer.adapter = down, up
    ours = TokenLosses.apply(layer(given), tokens)
    theirs = nn.functional.cross_entropy(plain(given) + given @ down.T @ up.T, tokens, reduction="none")
    torch.testing.assert_close(ours, theirs, atol=1e-3, rtol=1e-3)
    weights = torch.rand(11)
    torch.testing.assert_close(
        *(torch.autograd.grad(each @ weights, leaves) for each in (ours, theirs)), atol=1e-3, rtol=1e-3
    )


@torch.no_grad()
def test_int8_rounds_each_row_on_its_own_scale():
    torch.manual_seed(0)
    plain, scales = nn.Linear(64, 40, bias=False), torch.tensor([1e-3, 1, 1e3])[:, None, None]
    given = scales * torch.randn(3, 5, 64)
    error = (FrozenLinear(plain, True, int8=True)(given) - plain(given)) / scales
    assert 1e-4 < error.abs().max() < 0.05


def test_a_model_decodes_in_int8(t5):
    pairs = tiny_dataset().train.take(range(0, 80, 10))
    models = [
        LEMS(LEMSConfig.preset("memory", **t5, weights=weights), "cpu").fit(pairs, pairs)
        for weights in ("float32", "int8")
    ]
    exact, rounded = (model.fitted.backbone.losses(model.fitted.filters, pairs) for model in models)
    assert 0 < np.abs(rounded / exact - 1).max() < 0.05
    assert np.mean(np.equal(*(model.predict(pairs.sources) for model in models))) >= 0.75
