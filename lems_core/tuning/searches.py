"""Two ways to look for scale factors that earn a high reward. Both work in the factors' logarithms.

A search is an endless generator: it yields log scales to try, and is sent their reward.
"""

from collections.abc import Generator

import numpy as np
import torch
from torch import Tensor, nn
from torch.distributions import Normal

REACH = float(np.log(8))  # no factor passes 8 or 1/8

_EPISODE = 3  # steps from T as it was trained
_DISCOUNT = 0.7
_FIRST_SPREAD = 0.5
_RATE = 0.08
_ENTROPY_BONUS = 0.01

Search = Generator[np.ndarray, float, None]


def random_search(size: int, first_reward: float, rng: np.random.Generator) -> Search:
    while True:
        yield rng.uniform(-REACH, REACH, size)


def actor_critic(size: int, first_reward: float, rng: np.random.Generator) -> Search:
    """Advantage actor-critic, updated after each episode from n-step returns.

    The state is the log scales so far and the step's number. An action multiplies the scales (equation 5).
    """
    agent = _Agent(size, first_reward)
    optimizer = torch.optim.Adam(agent.parameters(), _RATE)
    while True:
        log_scales = torch.zeros(size)
        states, actions, rewards = [], [], []
        for step in torch.eye(_EPISODE):
            states.append(torch.cat([log_scales / (REACH * size), step]))
            with torch.no_grad():
                policy = agent.policy(states[-1])
            noise = torch.tensor(rng.standard_normal(size), dtype=torch.float32)
            actions.append(policy.mean + policy.stddev * noise)
            log_scales = (log_scales + actions[-1]).clamp(-REACH, REACH)
            rewards.append((yield log_scales.double().numpy()))
        optimizer.zero_grad()
        agent.loss(torch.stack(states), torch.stack(actions), _returns(rewards)).backward()
        optimizer.step()


class _Agent(nn.Module):
    """A linear Gaussian policy and a linear critic: a budget of hundreds of trials can fit no more."""

    def __init__(self, size: int, first_reward: float) -> None:
        super().__init__()
        self.actor = nn.Parameter(torch.zeros(size + _EPISODE, size))
        self.log_spread = nn.Parameter(torch.tensor(_FIRST_SPREAD).log())
        # The critic starts out believing that no action changes anything.
        self.critic = nn.Parameter(torch.cat([torch.zeros(size), _returns([first_reward] * _EPISODE)]))

    def policy(self, states: Tensor) -> Normal:
        return Normal(states @ self.actor, self.log_spread.exp())

    def loss(self, states: Tensor, actions: Tensor, returns: Tensor) -> Tensor:
        policy = self.policy(states)
        advantages = returns - states @ self.critic  # (steps,)
        gain = policy.log_prob(actions).sum(-1) * advantages.detach()
        return (advantages.square() - gain - _ENTROPY_BONUS * policy.entropy().sum(-1)).mean()


def _returns(rewards: list[float]) -> Tensor:
    returns = list(rewards)
    for step in reversed(range(len(returns) - 1)):
        returns[step] += _DISCOUNT * returns[step + 1]
    return torch.tensor(returns, dtype=torch.float32)
