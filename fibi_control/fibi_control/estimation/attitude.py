"""Estimates the tilt, the heading and the gyro's bias."""

from __future__ import annotations

import math
from dataclasses import dataclass

from fibi_core.geometry import GRAVITY, euler_rates, towards, wrap
from fibi_core.settings.schema import within
from fibi_core.signals import Vector

_STILL_RADPS = 0.02  # A resting gyro stays this close to its own recent mean.
_STILL_FOR_S = 0.3
_BIAS_MEMORY_S = 10.0


@dataclass(frozen=True)
class AttitudeSettings:
    tilt_gain: float = within(0.01, 5.0, live=True)
    max_bias_radps: float = within(0.0, 0.5)


class AttitudeFilter:
    """Integrates the gyro, and leans on the accelerometer to keep roll and pitch from drifting."""

    def __init__(self, accel: Vector, gyro: Vector) -> None:
        x, y, z = accel
        self.roll, self.pitch, self.yaw = math.atan2(y, z), math.atan2(-x, math.hypot(y, z)), 0.0
        self.rates: Vector = (0.0, 0.0, 0.0)
        self.bias: Vector = (0.0, 0.0, 0.0)
        self._recent = gyro
        self._still_s = self._rested_s = 0.0

    def turn(self, gyro: Vector, dt: float) -> Vector:
        """Advance, and return the attitude halfway, where the accelerometer's sample belongs."""
        self.rates = gyro[0] - self.bias[0], gyro[1] - self.bias[1], gyro[2] - self.bias[2]
        roll_rate, pitch_rate, yaw_rate = euler_rates(self.roll, self.pitch, self.rates)
        roll, pitch, yaw = roll_rate * dt, pitch_rate * dt, yaw_rate * dt
        halfway = self.roll + roll / 2, self.pitch + pitch / 2, self.yaw + yaw / 2
        self.roll, self.pitch = wrap(self.roll + roll), wrap(self.pitch + pitch)
        self.yaw = wrap(self.yaw + yaw)
        return halfway

    def level(self, settings: AttitudeSettings, east: float, north: float, dt: float) -> None:
        """Correct the tilt, given level acceleration that nothing else explains: leaked gravity."""
        cos, sin = math.cos(self.yaw), math.sin(self.yaw)
        roll = (cos * north - sin * east) / GRAVITY * dt
        pitch = -(cos * east + sin * north) / GRAVITY * dt
        gain = settings.tilt_gain
        self.roll += gain * roll
        self.pitch += gain * pitch
        learn = gain * gain / 4  # Critically damped.
        self.bias = self.bias[0] - learn * roll, self.bias[1] - learn * pitch, self.bias[2]

    def rest(self, settings: AttitudeSettings, gyro: Vector, yaw_bias: float, dt: float) -> None:
        """With the motors off, take the yaw bias, and learn the other two whenever it is still."""
        still = math.dist(gyro, self._recent) < _STILL_RADPS
        still = still and max(map(abs, gyro)) < settings.max_bias_radps
        self._recent = towards(self._recent, gyro, min(dt / _STILL_FOR_S, 1.0))
        self._still_s = self._still_s + dt if still else 0.0
        if self._still_s > _STILL_FOR_S:
            self._rested_s = min(self._rested_s + dt, _BIAS_MEMORY_S)
            self.bias = towards(self.bias, gyro, dt / self._rested_s)
        self.bias = self.bias[0], self.bias[1], yaw_bias
