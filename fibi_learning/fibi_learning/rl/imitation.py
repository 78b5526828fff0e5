"""Lets a policy fly, and trains it on what the planner would have done in its place (DAgger).

From a blank start, reinforcement soon finds that milling about is safe, and seldom gets past that.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from stable_baselines3.common.policies import ActorCriticPolicy
from torch.nn import functional

_BUFFER_STEPS = 400_000
_BATCH_SIZE = 256
_LEARNING_RATE = 3e-3
_ACTION_NOISE = 0.15


def imitate(policy: Any, environments: Any, share_done: Callable[[list[Any]], float]) -> None:
    """Train the policy until `share_done`, which is given each step's infos, reaches 1."""
    optimiser, count = torch.optim.Adam(policy.parameters(), fused=True), environments.num_envs
    rows, spaces = _BUFFER_STEPS // count, policy.observation_space.spaces
    buffer = {name: np.empty((rows, count, *s.shape), s.dtype) for name, s in spaces.items()}
    expert, rng = np.empty((rows, count, 2), np.float32), np.random.default_rng(0)
    environments.env_method("use_expert", True)
    seen, done, steps = environments.reset(), 0.0, 0
    while done < 1:
        expert[steps % rows] = environments.get_attr("expert_action")
        for name, each in seen.items():
            buffer[name][steps % rows] = each
        steps += 1
        chosen = tuple(rng.integers(high, size=_BATCH_SIZE) for high in (min(steps, rows), count))
        guess = action_of(policy, {n: torch.from_numpy(each[chosen]) for n, each in buffer.items()})
        # Not the square, which would settle a choice of left or right by going straight on.
        loss = functional.smooth_l1_loss(guess, torch.from_numpy(expert[chosen]), beta=0.1)
        optimiser.param_groups[0]["lr"] = _LEARNING_RATE * (1 - done)
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
        actions = rng.normal(policy.predict(seen, deterministic=True)[0], _ACTION_NOISE)
        seen, _, _, infos = environments.step(actions)
        done = share_done(infos)
    environments.env_method("use_expert", False)


def action_of(policy: Any, observation: dict[str, torch.Tensor]) -> torch.Tensor:
    """Return a policy's likeliest action, with gradients."""
    if isinstance(policy, ActorCriticPolicy):
        return policy.get_distribution(observation).mode()
    return policy(observation)
