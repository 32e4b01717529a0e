"""Attention that prefers to move forward, for tasks in which output follows input in order.

As in an HMM aligner, the place that is attended to moves by a learnt jump at each step. Each jump is scored
from the decoder's state and from the place where it lands, together with that place's usual score.
"""

import torch
from torch import Tensor, nn
from torch.nn import functional

_NEAR_JUMPS = 6  # of 5 places down to none. One more kind of jump comes from anywhere, and may go back.
_FIRST_LOGITS = (-3.0, -2.0, -1.0, 0.0, 1.5, 0.0, -6.0)
_FLOOR = 1e-20  # keeps the sum above zero


class ForwardAttention(nn.Module):
    def __init__(self, hidden: int, memory: int) -> None:
        super().__init__()
        self.by_state, self.by_place = nn.Linear(hidden, _NEAR_JUMPS + 1), nn.Linear(memory, _NEAR_JUMPS + 1)
        self.by_state.bias.data.copy_(torch.tensor(_FIRST_LOGITS))

    def forward(self, scores: Tensor, states: Tensor, memory: Tensor, before: Tensor) -> Tensor:
        """The attention at each step, from `scores` of (sentences, paths, steps, source_length).

        `states` is (sentences, paths, steps, hidden), and `before` the attention before the first step.
        """
        jumps = self.by_state(states)[..., None, :] + self.by_place(memory)[:, None, None]
        logits = jumps.float() + scores.float()[..., None]  # (sentences, paths, steps, source_length, jumps)
        weights = logits.flatten(-2).softmax(-1).view(logits.shape)
        attention, found = before, []
        for near, far in zip(weights[..., :-1].unbind(2), (weights[..., -1] + _FLOOR).unbind(2), strict=True):
            behind = functional.pad(attention, (_NEAR_JUMPS - 1, 0)).unfold(-1, _NEAR_JUMPS, 1)
            reached = (behind * near).sum(-1) + far
            found.append(attention := reached / reached.sum(-1, keepdim=True))
        return torch.stack(found, 2)
