"""Makes the readings of a user's own sensor look like those of Fibi's drivers.

They leave on the blimp's clock and axes, and no faster than the driver's own rate. So the filters
meet what they were tuned for, and the failsafes watch them like any other.
"""

from __future__ import annotations

import math
from typing import Generic, TypeVar

from fibi_core.clocks import SourceClock
from fibi_core.geometry import to_world, towards
from fibi_core.messages import conversions
from fibi_core.messages.conversions import Message
from fibi_core.settings.wiring import External
from fibi_core.signals import SONAR_MAX_M, BatterySample, ImuSample, RangeSample
from fibi_sensors.mpu6050 import ImuSettings

V = TypeVar("V", RangeSample, ImuSample, BatterySample)

_OLDEST_S = 0.5
_OLDEST_VOLTAGE_S = 5.0
_EARLY_SHARE = 0.25  # Of a period. Jitter must not cost a source at just our rate its readings.


class Relay(Generic[V]):
    """Takes one sensor's messages, and returns the readings that are to be passed on."""

    def __init__(self, external: External, rate_hz: float, oldest_s: float = _OLDEST_S) -> None:
        self._use_stamps, self._period_s = external.use_stamps, 1 / rate_hz
        self._clock = SourceClock(oldest_s)
        self._due = -math.inf

    @property
    def refusal(self) -> str:
        """Why the latest message was turned away, in words, if it was."""
        remedy = (
            "Synchronise its computer's clock with the blimp's, or set external.use_stamps to "
            "false."
        )
        return self._clock.refusal and f"{self._clock.refusal} {remedy}"

    def take(self, message: Message, blimp_time: float) -> V | None:
        """Return a reading, unless the message is old, holds none, or comes before one is due."""
        stamp = conversions.seconds(message.header.stamp) if self._use_stamps else 0.0
        age_s = self._clock.age_s(stamp, blimp_time)
        if age_s is None or (reading := self._read(message)) is None:
            return None
        stamp = blimp_time - age_s
        early_s = self._due - stamp
        if _EARLY_SHARE * self._period_s < early_s < self._period_s + _OLDEST_S:
            return None
        self._due = (self._due if abs(early_s) < self._period_s else stamp) + self._period_s
        self._begin_period()
        return reading._replace(stamp=stamp)

    def _read(self, message: Message) -> V | None:
        raise NotImplementedError

    def _begin_period(self) -> None:
        """Forget whatever was gathered for the reading that has just left."""


class RangeRelay(Relay[RangeSample]):
    """Takes a range under the sensor's least for too near, so that the brake acts on it."""

    def _read(self, message: Message) -> RangeSample | None:
        sample = conversions.unpack_range(message)
        if 0 < message.range < message.min_range:
            return sample._replace(range_m=-math.inf)
        if sample.range_m >= SONAR_MAX_M:
            return sample._replace(range_m=math.inf)
        return None if math.isnan(sample.range_m) else sample


class ImuRelay(Relay[ImuSample]):
    """Passes on the mean of each period, so that a fast IMU's vibration cannot alias."""

    def __init__(self, settings: ImuSettings) -> None:
        super().__init__(settings.external, settings.rate_hz)
        self._to_blimp, self._bias = settings.to_blimp, settings.gyro_bias_radps
        self._mean, self._count = ImuSample(0.0, (0.0, 0.0, 0.0), (0.0, 0.0, 0.0)), 0

    def _read(self, message: Message) -> ImuSample | None:
        _, (p, q, r), accel = conversions.unpack_imu(message)
        if not math.isfinite(p + q + r + sum(accel)):
            return None
        gyro = to_world(self._to_blimp, (p - self._bias.x, q - self._bias.y, r - self._bias.z))
        self._count += 1
        self._mean = self._mean._replace(
            gyro=towards(self._mean.gyro, gyro, 1 / self._count),
            accel=towards(self._mean.accel, to_world(self._to_blimp, accel), 1 / self._count),
        )
        return self._mean

    def _begin_period(self) -> None:
        self._count = 0


class BatteryRelay(Relay[BatterySample]):
    def __init__(self, external: External, rate_hz: float) -> None:
        super().__init__(external, rate_hz, _OLDEST_VOLTAGE_S)

    def _read(self, message: Message) -> BatterySample | None:
        sample = conversions.unpack_battery(message)
        return sample if math.isfinite(sample.voltage_v) else None
