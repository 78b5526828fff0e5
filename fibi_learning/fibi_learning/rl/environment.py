"""Offers the simulator as a Gymnasium environment. Actions pass the supervisor, as any pilot's do."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

import gymnasium
import numpy as np
from gymnasium import spaces

from fibi_control.pilots import policy_inputs
from fibi_control.pilots.base import PilotSettings
from fibi_control.pilots.learned import Observer
from fibi_control.planning.explore_goal import ExploreGoal
from fibi_control.planning.planner import plan
from fibi_core.media.images import decode
from fibi_core.settings.schema import Overrides, merged
from fibi_core.signals import Prediction, State
from fibi_learning.arrays import Array
from fibi_learning.data.sim_views import TRAINING_SEEDS
from fibi_learning.rl.reward import Reward
from fibi_sim.evaluation.flight import Flight
from fibi_sim.evaluation.ray_flight import RayFlight
from fibi_sim.world.proximity import nearest

STEP_S = 0.2
SCORES = "distance_m", "contacts", "coverage"
"""Each step's info holds these."""

_TURN_GOES_ON_S = 1.5
_PICTURE_RANGE = 0, 255, np.uint8
_NUMBER_RANGE = -10, 10, np.float32
_DEFAULT_MODELS = {policy_inputs.PIXELS: "tiny", policy_inputs.DEPTH: "depth"}


class _WithExpert(Observer):
    """Runs the planner on the same map, and records its action without obeying it.

    A policy can copy only what follows from its inputs. So this expert has no timed look round,
    and prefers the heading that the blimp is turning to, not the one that it last chose.
    """

    def __init__(self, settings: PilotSettings, observes: str) -> None:
        super().__init__(settings, observes)
        self._goal = ExploreGoal(settings.body, policy_inputs.TURN_RADPS)

    def decide(self, prediction: Prediction, then: State, now: State) -> None:
        super().decide(prediction, then, now)
        self._goal.heading_rad = now.yaw + _TURN_GOES_ON_S * now.turn_radps
        self._goal.update(self.settings.cruise_mps, prediction, then, self.mapper)
        command = self.backing_off(now) or plan(self._goal, self.situation(now))
        self.expert_action = policy_inputs.as_action(command)


class BlimpEnv(gymnasium.Env):
    """Flies each episode in a new home, with no front sonar. A contact does not end it."""

    metadata = {"render_modes": ["rgb_array"], "render_fps": round(1 / STEP_S)}  # noqa: RUF012

    def __init__(
        self,
        observes: str = policy_inputs.CLEARANCES,
        model: str | None = None,
        homes: Sequence[int] = TRAINING_SEEDS,
        settings: Overrides | None = None,
        render_mode: str | None = None,
    ) -> None:
        """Make it. With no `model`, clearances are ray-cast and nothing is rendered."""
        if observes not in policy_inputs.KINDS:
            raise ValueError(f"observes is {observes!r}, but must be one of {policy_inputs.KINDS}")
        self._observes, self._homes, self.render_mode = observes, homes, render_mode
        self._model = model or _DEFAULT_MODELS.get(observes)
        no_sonar = {"fitted.front_sonar": False}
        self._overrides = merged(
            settings or {},
            simulator={"camera_hz": 1 / STEP_S, **no_sonar},
            supervisor={"start_mode": "explore", **no_sonar},
            predictor={"model": self._model},
        )
        self._uses_expert = False
        self.action_space = spaces.Box(-1.0, 1.0, (2,), np.float32)
        self.observation_space = spaces.Dict()
        for name, shape in sorted(policy_inputs.shapes(observes).items()):
            low, high, kind = _PICTURE_RANGE if name == "picture" else _NUMBER_RANGE
            self.observation_space[name] = spaces.Box(low, high, shape, kind)

    def use_expert(self, wanted: bool) -> None:
        """Set whether, from the next reset, the planner runs too and gives `expert_action`."""
        self._uses_expert = wanted

    @property
    def expert_action(self) -> tuple[float, float]:
        """Return the action that the planner would take now."""
        assert isinstance(self._pilot, _WithExpert)
        return self._pilot.expert_action

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[dict[str, Array], dict[str, Any]]:
        super().reset(seed=seed)
        home = self._homes[self.np_random.integers(len(self._homes))]
        overrides = merged(self._overrides, simulator={"seed": home})
        self.flight = flight = (
            Flight(overrides).load_models() if self._model else RayFlight(overrides)
        )
        kind = _WithExpert if self._uses_expert else Observer
        self._pilot = kind(flight.pilot.settings, self._observes)
        flight.pilots.explore_with(self._pilot)
        self._reward = Reward(flight.simulator.reachable, *flight.simulator.blimp.position[:2])
        return self._next_observation(), {"home": home}

    def step(self, action: Array) -> tuple[dict[str, Array], float, bool, bool, dict[str, Any]]:
        flight, simulator = self.flight, self.flight.simulator
        score, blimp, before = simulator.score, simulator.blimp, simulator.score.contacts
        flight.supervisor.on_pilot(policy_inputs.as_command(action), flight.time_s)
        observation = self._next_observation()
        (x, y, z), body = blimp.position, blimp.body
        stretch, radius_m = body.diameter_m / body.height_m, body.diameter_m / 2
        centre = x, y, z + body.gravity_drop_m
        gap_m = nearest(simulator.world.solids, *centre, stretch, 1.0)[0] - radius_m
        (east, north, _), (_, _, yaw) = blimp.velocity, blimp.angles
        slide_mps = north * math.cos(yaw) - east * math.sin(yaw)
        reward = self._reward(flight.time_s, x, y, slide_mps, gap_m, score.contacts - before)
        return observation, reward, False, False, {name: getattr(score, name) for name in SCORES}

    def render(self) -> Array | None:
        if self.render_mode is None:
            return None
        return decode(self.flight.simulator.photograph(), "the simulator")[..., ::-1]

    def _next_observation(self) -> dict[str, Array]:
        self._pilot.observation = {}
        while not self._pilot.observation:
            self.flight.step()
        return self._pilot.observation
