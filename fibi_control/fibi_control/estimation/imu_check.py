"""Notices an IMU that is mounted wrongly or reads wrongly, from what it says at rest."""

from __future__ import annotations

import math

from fibi_core.geometry import GRAVITY, towards
from fibi_core.signals import ImuSample, Vector

_MAX_TILT_DEG = 10.0
_MAX_FLYING_TILT_DEG = 45.0
_MAX_GRAVITY_ERROR_MPS2 = 2.0
_MAX_JITTER_RADPS = 0.15  # From one sample to the next. A hand's tremor is far less.
_MEMORY_S = 1.0
_SETTLES_S = 2.0  # After a flight, it bounces and swings for this long,
_SPINS_DOWN_S = 15.0  # and may go on turning for this long.


def tilt_deg(accel: Vector) -> float:
    x, y, z = accel
    return math.degrees(math.atan2(math.hypot(x, y), z))


class ImuCheck:
    """Keeps a running mean of the readings, which should be those of a blimp that hangs level."""

    def __init__(self) -> None:
        self.accel: Vector = (0.0, 0.0, GRAVITY)
        self._gyro: Vector = (0.0, 0.0, 0.0)
        self._last_gyro: Vector | None = None
        self._jitter_radps = self._age_s = 0.0
        self._rested_s = math.inf

    def update(self, sample: ImuSample, dt: float, flying: bool = False) -> None:
        self._rested_s = 0.0 if flying else self._rested_s + dt
        self._age_s = min(self._age_s + dt, _MEMORY_S)
        share = dt / self._age_s
        self.accel = towards(self.accel, sample.accel, share)
        self._gyro = towards(self._gyro, sample.gyro, share)
        jitter_radps = math.dist(sample.gyro, self._last_gyro or sample.gyro)
        self._jitter_radps += share * (jitter_radps - self._jitter_radps)
        self._last_gyro = sample.gyro

    def fault(self, max_bias_radps: float) -> str:
        """Return what is wrong, in words, or "". In flight, only gross errors can be told."""
        flying = self._rested_s < _SETTLES_S
        gravity_error = abs(math.hypot(*self.accel) - GRAVITY)
        if gravity_error > _MAX_GRAVITY_ERROR_MPS2 * (2 if flying else 1):
            return "It does not measure 9.8 m/s² of gravity. Hold it still, or replace the chip."
        tilt = tilt_deg(self.accel)
        if tilt > (_MAX_FLYING_TILT_DEG if flying else _MAX_TILT_DEG):
            how = "upside down" if tilt > 135 else "on its side" if tilt > 60 else "tilted"
            return f"It is {how}. Hang the gondola level, or set the imu's mounting."
        if flying:
            return ""
        if self._rested_s > _SPINS_DOWN_S and max(map(abs, self._gyro)) > max_bias_radps:
            return "Its gyro says that it is turning. Hold it still, or run `fibi calibrate`."
        if self._jitter_radps > _MAX_JITTER_RADPS:
            return "Its gyro is noisy. Hold it still, or replace the chip."
        return ""
