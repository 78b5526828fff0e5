"""Shares the wanted force and torque among the motors, by the matrix that their layout gives."""

from __future__ import annotations

import math
import operator

from fibi_core.geometry import clamp
from fibi_core.settings.body import Body
from fibi_core.settings.layout import Wrench
from fibi_core.settings.wiring import MOTORS
from fibi_core.signals import Thrust

_FORWARD = Wrench._fields.index("forward_n")
_VERTICAL = Wrench._fields.index("vertical_n")
_TURN = Wrench._fields.index("turn_nm")
_LEFT = Wrench._fields.index("left_n")
_ASSURED_STEERING_SHARE = 0.5
_ROUNDING_N = 1e-12  # A force that just fits must not count as saturated.


class _Budget:
    """Hands out the motors' thrust to one axis after another, for as long as any is left."""

    def __init__(self, body: Body) -> None:
        self._mixing = body.matrix.mixing
        self._least_n, self._most_n = -body.thrust_n * body.reverse_share, body.thrust_n
        self._forces_n = [0.0] * len(self._mixing)

    def take(self, axis: int, amount: float, share_of_room: float = 1.0) -> float:
        """Give an axis as much of `amount` as fits, and return the part that does not."""
        if not amount or axis >= len(self._mixing):
            return amount
        changes_n, share = [amount * gain for gain in self._mixing[axis]], 1.0
        for motor, change_n in enumerate(changes_n):
            force_n = self._forces_n[motor]
            room_n = self._most_n - force_n if change_n > 0 else force_n - self._least_n
            room_n = share_of_room * room_n if room_n > 0 else 0.0
            if abs(change_n) > room_n + _ROUNDING_N:
                share = min(share, room_n / abs(change_n))
        for motor, change_n in enumerate(changes_n):
            self._forces_n[motor] += share * change_n
        return (1 - share) * amount


def limit(body: Body, wanted: Wrench) -> Wrench:
    """Return as much of a wrench as the motors can give: lift, steering, speed, and last sideways.

    Steering goes before speed only as far as leaves half the braking force. Propellers are weaker
    in reverse, so steering flat out would push the blimp forward just as it tries to stop.
    """
    budget = _Budget(body)
    vertical_n = wanted.vertical_n - budget.take(_VERTICAL, wanted.vertical_n)
    owed_nm = budget.take(_TURN, wanted.turn_nm, _ASSURED_STEERING_SHARE)
    forward_n = wanted.forward_n - budget.take(_FORWARD, wanted.forward_n)
    turn_nm = wanted.turn_nm - budget.take(_TURN, owed_nm)
    left_n = wanted.left_n - budget.take(_LEFT, wanted.left_n)
    return Wrench(forward_n, vertical_n, turn_nm, left_n)


class Mixer:
    """Gives a small force as short pulses of a larger one, which no dead band can swallow."""

    def __init__(self) -> None:
        self._owed = dict.fromkeys(MOTORS, 0.0)

    def mix(self, body: Body, wrench: Wrench, least_share: float) -> Thrust:
        """Return the motor commands for a wrench that is within the limits."""
        least_share, shares = max(least_share, body.dead_band), []
        for motor, gains in zip(MOTORS, zip(*body.matrix.mixing, strict=True), strict=False):
            force_n = sum(map(operator.mul, gains, wrench))
            shares.append(self._pulsed(motor, force_n / body.thrust_n, least_share))
        return Thrust.of(shares)

    def _pulsed(self, motor: str, share: float, least_share: float) -> float:
        if not 0 < abs(share) < least_share:
            self._owed[motor] = 0.0
            return clamp(share, 1.0)
        owed = self._owed[motor] + share
        pulse = (
            math.copysign(least_share, share)
            if owed * share > abs(share) * least_share / 2
            else 0.0
        )
        self._owed[motor] = owed - pulse
        return pulse
