"""Proposes ways to keep up with a point, and improves on the chosen one from frame to frame.

Thrust acts only along the nose, so a blimp that just aimed at the point would orbit it. To move
sideways it must push while it looks a little one way, and brake while it looks the other way.
Too many such manoeuvres exist to try them all, so most candidates are variations of the last choice.
"""

from __future__ import annotations

import cmath
import functools
import itertools
import math
from typing import NamedTuple

import numpy as np

from fibi_control.planning.costs import Situation
from fibi_control.planning.local_map import Grid
from fibi_control.planning.rollouts import Motion, Rollouts, roll_out

_STEP_S = 0.35
_STEPS = 15
_TIMES_S = _STEP_S * np.arange(_STEPS)
_STEERING_GAIN = 1.5  # 1/s.
_CLOSING_GAIN = 0.6  # 1/s.
_REVERSE_MPS = 0.25
# Asking for more of a change than these would ask more than the motors have.
_MOST_TURN_CHANGE_RADPS = 0.5
_MOST_SPEED_CHANGE_MPS = 0.3

_FIRST_PART_S = 1.7
_FIRST_AIMS_RAD = -1.0, -0.45, -0.2, 0.0, 0.2, 0.45, 1.0
_FIRST_EXTRAS_MPS = -0.25, 0.0, 0.15
_LATER_AIMS_RAD = -0.4, 0.0, 0.4
_ROUTED_AIMS_RAD = -0.3, -0.1, 0.1, 0.3
_ROUTED_EXTRAS_MPS = -0.15, 0.05
_ROUTED = len(_ROUTED_AIMS_RAD) ** 2 * len(_ROUTED_EXTRAS_MPS)

_VARIATIONS = 112
_VARIATION_SETS = 7  # They take turns, so that each frame tries new ones.
_KNOTS_S = 0.0, 0.9, 2.0, 3.3, 4.9
_AIM_SPREAD_RAD = 0.45
_SPEED_SPREAD_MPS = 0.18
_LEAST_SPREAD_SHARE = 0.08


class Mover(NamedTuple):
    """Holds the place and velocity of a person or an object, in `odom`."""

    position: complex
    velocity: complex = 0j

    def after(self, times_s: Grid) -> Grid:
        return (self.position + self.velocity * times_s)[:, None]


def _fresh_starts() -> tuple[Grid, Grid]:
    """Return, by step and candidate, how far to aim off the point and how much faster to fly."""
    routed = itertools.product(_ROUTED_AIMS_RAD, _ROUTED_EXTRAS_MPS, _ROUTED_AIMS_RAD)
    direct = itertools.product(_FIRST_AIMS_RAD, _FIRST_EXTRAS_MPS, _LATER_AIMS_RAD)
    first_rad, extra_mps, later_rad = np.array([*routed, *direct]).T
    early = _TIMES_S[:, None] < _FIRST_PART_S
    return early * first_rad + ~early * later_rad, early * extra_mps


@functools.cache  # Only when first needed, since numpy's generator takes 5 MB to load.
def _variations() -> Grid:
    """Return sets of smooth changes to the aim and the speed, large and small. The first is none."""
    rng = np.random.default_rng(0)
    knots = rng.standard_normal((_VARIATION_SETS, 2, len(_KNOTS_S), _VARIATIONS))
    knots *= _LEAST_SPREAD_SHARE ** rng.random((_VARIATION_SETS, 1, 1, _VARIATIONS))
    knots[..., 0] = 0
    blend = np.transpose([np.interp(_TIMES_S, _KNOTS_S, each) for each in np.eye(len(_KNOTS_S))])
    return blend @ knots * np.array([_AIM_SPREAD_RAD, _SPEED_SPREAD_MPS])[:, None, None]


_FRESH_AIMS_RAD, _FRESH_EXTRAS_MPS = _fresh_starts()
_IS_FRESH = np.repeat([1.0, 0.0], [_FRESH_AIMS_RAD.shape[1], _VARIATIONS])


class Manoeuvres:
    """A manoeuvre gives, for each step, a speed and how far to aim off the point."""

    def __init__(self, most_radps: float) -> None:
        self._most_radps = most_radps
        self._chosen = np.zeros((2, _STEPS))
        self._tried = np.zeros((2, _STEPS, len(_IS_FRESH)))
        self._stamp = -math.inf
        self._sets = itertools.cycle(range(_VARIATION_SETS))

    def roll_out(
        self,
        situation: Situation,
        mover: Mover,
        hold_m: float,
        most_mps: float,
        way: tuple[complex, complex],
    ) -> Rollouts:
        """Fly variations of the last choice, and fresh starts that hold `hold_m` from `mover`.

        Some of those set out by `way`: two places in turn, on the route round any obstacle.
        """
        state = situation.state
        times_s, self._stamp = _TIMES_S + abs(state.stamp - self._stamp), state.stamp
        rest = np.array([np.interp(times_s, _TIMES_S, each) for each in self._chosen])
        fresh = _FRESH_AIMS_RAD, _FRESH_EXTRAS_MPS
        varied = rest[..., None] + _variations()[next(self._sets)]
        aims_rad, speeds_mps = self._tried = np.concatenate([fresh, varied], axis=-1)

        here, (near, far) = state.level_position, way
        first_rad = cmath.phase((near - here) * (mover.position - here).conjugate())
        later_rad = cmath.phase((far - near) * (mover.position - near).conjugate())
        aims_rad[:, :_ROUTED] += np.where(_TIMES_S < _FIRST_PART_S, first_rad, later_rad)[:, None]

        def steer(step: int, motion: Motion) -> tuple[Grid, Grid]:
            to_point = mover.position + mover.velocity * _TIMES_S[step] - motion.position
            range_m, to_body = abs(to_point) + 1e-6, motion.facing.conj()
            sweep = ((mover.velocity - motion.velocity) * to_point.conj()).imag / (range_m**2 + 0.1)
            turn = _STEERING_GAIN * (np.angle(to_point * to_body) + aims_rad[step]) + sweep
            wanted = mover.velocity + _CLOSING_GAIN * (1 - hold_m / range_m) * to_point
            speed = speeds_mps[step]  # Changed in place, so that a choice keeps its true speeds.
            speed += _IS_FRESH * _between((wanted * to_body).real, -_REVERSE_MPS, most_mps)
            speed[:] = _between(speed, -_REVERSE_MPS, most_mps)
            turn = _between(turn, -self._most_radps, self._most_radps)
            return (
                _near(speed, (motion.velocity * to_body).real, _MOST_SPEED_CHANGE_MPS),
                _near(turn, motion.turn_radps, _MOST_TURN_CHANGE_RADPS),
            )

        ones = np.ones(len(_IS_FRESH))
        facing = cmath.rect(1, state.yaw) * ones
        velocity = state.level_velocity(situation.body.lever_m) * facing
        start = Motion(state.level_position * ones, facing, velocity, state.turn_radps * ones)
        return roll_out(steer, start, situation.body, _STEP_S, _STEPS)

    def choose(self, best: int) -> None:
        """Take note of the candidate that was begun, which the next frame will vary."""
        self._chosen = self._tried[..., best]


def _between(values: Grid, low: Grid | float, high: Grid | float) -> Grid:
    return np.minimum(np.maximum(values, low), high)  # Quicker than `clip` on small arrays.


def _near(values: Grid, middle: Grid, reach: float) -> Grid:
    return _between(values, middle - reach, middle + reach)
