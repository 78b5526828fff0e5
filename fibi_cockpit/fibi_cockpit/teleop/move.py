"""Steers one bounded motion, such as a metre forward. It is handed the telemetry and the time."""

from __future__ import annotations

import math
from typing import NamedTuple

from fibi_core.geometry import clamp, wrap
from fibi_core.signals import Command, FlightState, Mode, Setpoint, State

FULL_STICK = Command(forward_mps=0.3, climb_mps=0.2, turn_radps=0.6)

_MODE_CHANGE_S = 1.0
_STALL_TIMEOUT_S = 4.0
_TIMEOUT_S = 30.0
_SETTLE_S = 1.5
_LINED_UP_RAD = 0.1
_LINING_UP_GAIN = 1.2  # 1/s.


class Axis(NamedTuple):
    """Says how to steer one field of a `Command`: at `gain` times the distance that is left."""

    field: str
    gain: float  # Low enough for a coasting body not to overshoot.
    tolerance: float


FORWARD = Axis("forward_mps", gain=0.4, tolerance=0.05)
CLIMB = Axis("climb_mps", gain=1.5, tolerance=0.015)
TURN = Axis("turn_radps", gain=0.8, tolerance=0.05)


class Move:
    """Steers along one axis until odometry says that it has gone `amount`, in metres or radians."""

    def __init__(self, axis: Axis, amount: float) -> None:
        self.axis, self.amount = axis, amount
        self.done = 0.0
        self.over = False
        self.cut_short = ""  # Why, in words.
        self.from_rad: float | None = None
        """The heading that the move is reckoned from. If unset, it is the one that the blimp has."""
        self._began_at = self._progress_at = self._arrived_at = self._least_left = math.inf
        self._start: State | None = None
        self._turned_rad = 0.0
        self._sign = math.copysign(1, amount)

    @property
    def to_rad(self) -> float | None:
        """The heading that the move leaves the blimp with, once it has begun."""
        if self.from_rad is None or self.axis is not TURN:
            return self.from_rad
        return self.from_rad + (self.done if self.cut_short else self.amount)

    def end(self, why: str) -> None:
        """Cut the move short, unless it is over already."""
        if not self.over:
            self.over, self.cut_short = True, why

    def step(
        self, state: State, setpoint: Setpoint, flight: FlightState, bumped_at: float, now: float
    ) -> Command | None:
        """Take in the latest telemetry, and return the command to send, if there is one."""
        self._began_at = min(self._began_at, now)
        left = self._measure(state, setpoint)
        if left < self._least_left - self.axis.tolerance / 2:
            self._least_left, self._progress_at = left, now
        if bumped_at > self._began_at:
            self.end("I bumped into something")
        elif flight.mode is not Mode.TELEOP:
            if now - self._began_at > _MODE_CHANGE_S:
                self.end(f"the mode changed to {flight.mode.value}")
        elif self._arrived_at < math.inf:
            self.over |= now - self._arrived_at > _SETTLE_S
        elif left < self.axis.tolerance:
            self._arrived_at = now
            return Command()
        elif now - self._progress_at > _STALL_TIMEOUT_S or now - self._began_at > _TIMEOUT_S:
            self.end(f"I could not move any further. {flight.reason}".strip(" ."))
        else:
            return self._steer(left, now)
        return None

    def _steer(self, left: float, now: float) -> Command:
        """Keep the heading in a straight move, and go along the floor only once it is right."""
        speed = self._sign * min(self.axis.gain * left, getattr(FULL_STICK, self.axis.field))
        turn_radps = clamp(-_LINING_UP_GAIN * self._turned_rad, FULL_STICK.turn_radps)
        if self.axis is FORWARD and abs(self._turned_rad) > _LINED_UP_RAD:
            speed, self._progress_at = 0.0, now
        return Command(**{"turn_radps": turn_radps, self.axis.field: speed})

    def _measure(self, state: State, setpoint: Setpoint) -> float:
        """Bring `done` up to date, and return how much is still to go."""
        start = self._start or self._begin(state)
        east, north, up = (a - b for a, b in zip(state.position, start.position, strict=True))
        self._turned_rad += wrap(state.yaw - start.yaw - self._turned_rad)
        ahead = east * math.cos(start.yaw) + north * math.sin(start.yaw)
        self.done = aimed = {FORWARD: ahead, CLIMB: up, TURN: self._turned_rad}[self.axis]
        if self.axis is CLIMB and setpoint.armed:  # It moves a target, which the blimp follows.
            aimed = setpoint.height_m - start.height_m
        return self._sign * (self.amount - aimed)

    def _begin(self, state: State) -> State:
        self.from_rad = state.yaw if self.from_rad is None else self.from_rad
        self._start = state._replace(yaw=self.from_rad)
        if self.axis is TURN:  # It may have turned further than that already.
            self._sign = math.copysign(1, self.amount - wrap(state.yaw - self.from_rad))
        return self._start
