"""A head start: the policy flies, and learns what the planner would have done in its place (DAgger).

From a blank start, reinforcement soon finds that milling about is safe, and seldom gets past that.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from torch.nn import functional

_KEPT_STEPS, _BATCH, _RATE = 400_000, 256, 1e-3
_NOISE = 0.15


def imitate(policy: Any, environments: Any, share_done: Callable[[list[Any]], float]) -> None:
    """`share_done` is given each step's infos, and ends it by reaching 1."""
    optimiser, count = torch.optim.Adam(policy.parameters(), fused=True), environments.num_envs
    rows, spaces = _KEPT_STEPS // count, policy.observation_space.spaces
    kept = {name: np.empty((rows, count, *s.shape), s.dtype) for name, s in spaces.items()}
    advice, rng = np.empty((rows, count, 2), np.float32), np.random.default_rng(0)
    environments.env_method("advise", True)
    seen, done, steps = environments.reset(), 0.0, 0
    while done < 1:
        advice[steps % rows] = environments.get_attr("advice")
        for name, each in seen.items():
            kept[name][steps % rows] = each
        steps += 1
        chosen = rng.integers(min(steps, rows), size=_BATCH), rng.integers(count, size=_BATCH)
        guess = action_of(policy, {n: torch.from_numpy(each[chosen]) for n, each in kept.items()})
        # Not the square, which would settle a choice of left or right by going straight on.
        loss = functional.smooth_l1_loss(guess, torch.from_numpy(advice[chosen]), beta=0.1)
        optimiser.param_groups[0]["lr"] = _RATE * (1 - done)
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
        actions = policy.predict(seen, deterministic=True)[0] + rng.normal(0, _NOISE, (count, 2))
        seen, _, _, infos = environments.step(actions)
        done = share_done(infos)
    environments.env_method("advise", False)


def action_of(policy: Any, observation: dict[str, torch.Tensor]) -> torch.Tensor:
    """Its likeliest."""
    return policy._predict(observation, deterministic=True)
