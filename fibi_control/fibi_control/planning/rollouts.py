"""Predicts where candidate motions would take a body that coasts and slides.

Level vectors are complex numbers, x + iy. Arrays are steps by candidates.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from fibi_control.planning.local_map import Grid
from fibi_core.settings.body import Body
from fibi_core.settings.layout import Wrench

_TURN_LAG_S = 0.45  # Of the controller's closed loops.
_SPEED_LAG_S = 0.9
_STEERING_SHARE = 0.53  # Of the motors' thrust. The rest goes to speeding up and braking.
_SLIDE_LAG_S = 0.7  # With a sideways motor, which also pushes into each turn before any slide.


class Motion(NamedTuple):
    """Holds each candidate's state at one moment, or at every step."""

    position: Grid
    facing: Grid
    """A unit vector along the nose."""
    velocity: Grid
    turn_radps: Grid

    @property
    def body_velocity(self) -> Grid:
        """The velocity as ahead + i left."""
        return self.velocity / self.facing


class Rollouts(NamedTuple):
    """Holds each candidate's motion at `times_s`, and the command that begins it."""

    times_s: Grid
    motion: Motion
    first_speed_mps: Grid
    """As ahead + i left."""
    first_turn_radps: Grid


Steering = Callable[[int, Motion], tuple[Grid, Grid]]
"""Gives each candidate's speed and turn rate, from the step's number and their states.

A speed is ahead + i left. It must be real unless the body has a sideways motor.
"""


def roll_out(steering: Steering, start: Motion, body: Body, step_s: float, steps: int) -> Rollouts:
    """Fly every candidate under the controller, which needs a sideways motor to act on slide."""
    slide_s = _SLIDE_LAG_S if body.sideways_motor else body.level_mass_kg / body.drag_level_nspm
    coasting = math.exp(-step_s / slide_s)
    turning, speeding = (1 - math.exp(-step_s / lag) for lag in (_TURN_LAG_S, _SPEED_LAG_S))
    most_change = _most_turn_radps2(body) * step_s
    motions, commands = [start], []
    for step in range(steps):
        position, facing, before, rate = motions[-1]
        speed, turn = steering(step, motions[-1])
        change = np.minimum(np.maximum((turn - rate) * turning, -most_change), most_change)
        half_turn = np.exp(0.5j * step_s * (rate + change / 2))
        facing = facing * half_turn
        own = before / facing
        ahead = own.real + (speed.real - own.real) * speeding
        velocity = (ahead + 1j * (speed.imag + (own.imag - speed.imag) * coasting)) * facing
        position = position + (before + velocity) * (step_s / 2)
        motions.append(Motion(position, facing * half_turn, velocity, rate + change))
        commands.append((speed, turn))
    motion = Motion(*map(np.array, zip(*motions[1:], strict=True)))
    return Rollouts(step_s * np.arange(1, steps + 1), motion, *commands[0])


def _most_turn_radps2(body: Body) -> float:
    """Return how quickly the turn rate can change. Reversing a full turn takes about two seconds."""
    newtons_per_nm = max(map(abs, body.matrix.mixing[Wrench._fields.index("turn_nm")]))
    thrust_n = _STEERING_SHARE * body.thrust_n * (1 + body.reverse_share) / 2
    return thrust_n / newtons_per_nm / body.inertia_kgm2
