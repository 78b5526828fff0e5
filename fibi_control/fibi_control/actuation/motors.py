"""The motor driver's own judgement: which thrust to obey, and the duty that gives it."""

from __future__ import annotations

import math
from dataclasses import dataclass

from fibi_core.errors import FibiError
from fibi_core.geometry import clamp
from fibi_core.settings.body import Body
from fibi_core.settings.schema import within
from fibi_core.settings.wiring import Pins
from fibi_core.signals import MAX_RUN, Thrust

_IDLE_SILENCE_S = 2.0
_STRANGER_LINGERS_S = 2.0


@dataclass(frozen=True)
class Motor:
    reversed: bool
    dead_duty: float = within(0.0, 0.6)
    trim: float = within(0.3, 1.0, live=True)


@dataclass(frozen=True)
class MotorSettings:
    body: Body
    pins: Pins
    left: Motor
    right: Motor
    vertical: Motor
    sideways: Motor
    run: int = within(0, MAX_RUN)
    timeout_s: float = within(0.2, 0.9)
    pwm_hz: int = within(50, 8000)
    slew_per_s: float = within(0.5, 100.0, live=True)
    curve: float = within(1.0, 2.5, live=True)

    def __post_init__(self) -> None:
        if self.body.sideways_motor and "sideways" not in self.pins.wired_motors:
            raise FibiError(
                "body.sideways_motor is true, but that motor has no pins. "
                "Set pins.sideways_a and pins.sideways_b, or use --profile sideways."
            )


def duty_for(share: float, motor: Motor, settings: MotorSettings) -> float:
    if not share:
        return 0.0
    effort = min(motor.trim * abs(share) / (1 if share > 0 else settings.body.reverse_share), 1.0)
    duty = motor.dead_duty + (1 - motor.dead_duty) * effort ** (1 / settings.curve)
    return math.copysign(duty, -share if motor.reversed else share)


class MotorGate:
    """After any upset it locks, until the supervisor has gone to idle. So nothing restarts a motor
    but a person's asking for a mode."""

    def __init__(self, settings: MotorSettings) -> None:
        self.settings = settings
        self.estop = False
        self._thrust = Thrust()
        self._thrust_at = self._stranger_at = self._output_at = -math.inf
        self._motors = settings.pins.wired_motors
        self._shares = [0.0] * len(self._motors)
        self._locked = ""
        self.lock("The motor driver has only just started.")

    def lock(self, why: str) -> None:
        self._locked = self._locked or why

    def stop(self) -> None:
        """Take in an emergency stop that has come ahead of the supervisor's word."""
        self.lock("The emergency stop is on.")

    def on_thrust(self, thrust: Thrust, stamp_now: float, now: float) -> None:
        if not thrust.run or thrust.run != self.settings.run:
            self._stranger_at = now
        elif abs(stamp_now - thrust.stamp) < self.settings.timeout_s and math.isfinite(sum(thrust)):
            self.fault(now)  # A silence that has just ended must still lock.
            self._thrust, self._thrust_at = thrust, now
            if not thrust.armed:
                self._locked = ""

    def fault(self, now: float) -> str:
        """Why the motors may not run, or "" if they may."""
        patience_s = self.settings.timeout_s if self._thrust.armed else _IDLE_SILENCE_S
        if now - self._stranger_at < _STRANGER_LINGERS_S:
            self._locked = "Thrust is arriving from a simulator, a bag or another Fibi."
        elif now - self._thrust_at >= patience_s:
            self.lock("The controller sends no thrust commands.")
        elif self.estop and self._thrust.armed:
            self.stop()
        return self._locked

    def duties(self, now: float) -> list[float]:
        """Thrust changes no faster than the slew limit, so a reversal passes through rest. A stop is
        at once."""
        dt, self._output_at = min(now - self._output_at, 0.1), now
        if self.fault(now) or not self._thrust.armed:
            self._shares = [0.0] * len(self._motors)
        else:
            most = self.settings.slew_per_s * dt
            self._shares = [
                wanted if abs(wanted - share) <= most else share + clamp(wanted - share, most)
                for share, wanted in zip(self._shares, self._thrust.shares, strict=False)
            ]
        motors = (getattr(self.settings, name) for name in self._motors)
        return [duty_for(*pair, self.settings) for pair in zip(self._shares, motors, strict=True)]
