"""The explorer's candidate motions. Each is "turn to this heading and fly at this speed".

A few stop again after a short hop. With a sideways motor, some also sidestep. A motion is linear in
the starting velocity and in the cruising speed, so it is rolled out once for each starting turn rate,
and scaled at each frame.
"""

from __future__ import annotations

import cmath
from itertools import product

import numpy as np

from fibi_control.planning.local_map import Grid
from fibi_control.planning.rollouts import Motion, Rollouts, roll_out
from fibi_core.geometry import clamp
from fibi_core.settings.body import Body
from fibi_core.signals import State

_TURNS_RAD = np.radians((4, 9, 15, 22, 30, 40, 52, 66, 82, 100, 120, 145, 175))
_SPEED_SHARES = -0.5, 0.0, 0.5, 1.0
_HOP_TURNS_RAD = np.radians((-66, -40, -22, -9, 0, 9, 22, 40, 66))
_HOP_SHARES = 0.5, 0.9
_HOP_S = 2.0
_SIDESTEP_TURNS_RAD = np.radians((-66, -22, 0, 22, 66))
_SIDESTEP_SHARES = -0.35, 0.35  # Of the cruising speed.
_STEP_S = 0.1
_STEPS = 48
_KEPT_STEPS = slice(3, None, 4)
_RATE_STEP_RADPS = 0.15  # The starting turn rate is rounded to a multiple of this.
_STEERING_GAIN = 1.2  # 1/s.
_STEERING_LEAD_S = 0.3  # A turn eases off this early, since it takes time to stop.
_ALIGNED_RAD = 0.6  # This far off its heading, a candidate flies at half its speed.


class ExploreMotions:
    """Holds the candidates. Each array has one value for each of them."""

    def __init__(self, body: Body, most_radps: float) -> None:
        self._body, self._most_radps = body, most_radps
        turns_rad = [*-_TURNS_RAD[::-1], 0, *_TURNS_RAD]
        choices = [*product(_SPEED_SHARES, turns_rad, [0.0], [1.0])]
        choices += product(_HOP_SHARES, _HOP_TURNS_RAD, [0.0], [_HOP_S / (_STEPS * _STEP_S)])
        if body.sideways_motor:
            choices += product(_SPEED_SHARES[1:], _SIDESTEP_TURNS_RAD, _SIDESTEP_SHARES, [1.0])
        self.speed_share, self.turn_rad, self._left_share, self.time_share = np.array(
            choices
        ).T.copy()
        self._responses: dict[int, Rollouts] = {}

    def from_state(self, state: State, cruise_mps: float) -> Rollouts:
        """Return every candidate's motion in `odom`."""
        rate = round(clamp(state.turn_radps, self._most_radps) / _RATE_STEP_RADPS)
        if rate not in self._responses:
            self._responses[rate] = self._unit_responses(rate * _RATE_STEP_RADPS)
        times_s, unit, speeds, turns = self._responses[rate]
        velocity, turn = state.level_velocity(self._body.lever_m), cmath.rect(1, state.yaw)
        shares = turn * np.array((velocity.real, velocity.imag, cruise_mps), np.complex64)
        moved, velocities = (
            (shares @ each.reshape(3, -1)).reshape(each.shape[1:])
            for each in (unit.position, unit.velocity)
        )
        position = np.add(state.level_position, moved, dtype=complex)
        motion = Motion(position, turn * unit.facing, velocities, unit.turn_radps)
        return Rollouts(times_s, motion, cruise_mps * speeds, turns)

    def _unit_responses(self, turn_radps: float) -> Rollouts:
        """Roll out a unit of forward velocity, of sideways velocity, and of cruising speed."""
        zeros = np.zeros((3, len(self.turn_rad)))
        velocity = zeros + np.array([[1], [1j], [0]])
        start = Motion(zeros + 0j, zeros + 1 + 0j, velocity, zeros + turn_radps)
        times_s, motion, speeds, turns = roll_out(self._steer, start, self._body, _STEP_S, _STEPS)
        position, facing, velocity, rates = (each[_KEPT_STEPS].swapaxes(0, 1) for each in motion)
        vectors = (each.astype(np.complex64, order="C") for each in (position, facing[0], velocity))
        kept = Motion._make((*vectors, rates[0].astype(np.float32)))
        return Rollouts(times_s[_KEPT_STEPS], kept, speeds[2], turns[2])

    def _steer(self, step: int, motion: Motion) -> tuple[Grid, Grid]:
        error_rad = np.angle(np.exp(1j * self.turn_rad) / motion.facing)
        error_rad -= _STEERING_LEAD_S * motion.turn_radps
        aligned = np.clip(1.5 - abs(error_rad) / _ALIGNED_RAD, 0.0, 1.0)
        share = np.where(self.speed_share > 0, self.speed_share * aligned, self.speed_share)
        share = share * (step < self.time_share * _STEPS)
        turn_radps = np.clip(_STEERING_GAIN * error_rad, -self._most_radps, self._most_radps)
        return (share + 1j * self._left_share) * np.array([[0], [0], [1]]), turn_radps
