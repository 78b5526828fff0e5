"""Reads the MPU-6050, and the MPU-6500 and other clones that are sold under its name."""

from __future__ import annotations

import math
import struct
import time
from dataclasses import dataclass

import pigpio

from fibi_core.geometry import Matrix, rotation, to_world
from fibi_core.pigpiod import Pi
from fibi_core.settings.schema import within
from fibi_core.settings.wiring import External, I2c
from fibi_core.signals import Vector

# Registers, by their names in the data sheet.
_SMPLRT_DIV = 0x19
_CONFIG = 0x1A
_GYRO_CONFIG = 0x1B
_ACCEL_CONFIG = 0x1C
_ACCEL_CONFIG_2 = 0x1D
_ACCEL_XOUT_H = 0x3B
_PWR_MGMT_1 = 0x6B
_WHO_AM_I = 0x75

_GYRO_CLOCK = 0x01  # Also clears the sleep bit.
_LOW_PASS_20_HZ = 4
_LOW_PASS_10_HZ = 5

_GENUINE_ID = 0x68
_WITH_OWN_ACCEL_FILTER = (0x70, 0x71, 0x73, 0x74, 0x75)  # The MPU-6500 and its relatives.
_KNOWN_IDS = (_GENUINE_ID, *_WITH_OWN_ACCEL_FILTER, 0x72, 0x98)

# The ranges that the chip wakes up with, so that a reset can never scale a reading wrongly.
_MPS2_PER_LSB = 9.80665 / 16384
_RADPS_PER_LSB = math.radians(1 / 131)

_WAKES_IN_S = 0.1
_CHECK_EVERY_S = 2.0
_MAX_REPEATS = 3
_SILENT_S = 0.5


@dataclass(frozen=True)
class Mounting:
    roll_deg: float = within(-360.0, 360.0)
    pitch_deg: float = within(-360.0, 360.0)
    yaw_deg: float = within(-360.0, 360.0)


@dataclass(frozen=True)
class Bias:
    x: float = within(-0.5, 0.5)
    y: float = within(-0.5, 0.5)
    z: float = within(-0.5, 0.5)


@dataclass(frozen=True)
class ImuSettings:
    i2c: I2c
    external: External
    mounting: Mounting
    gyro_bias_radps: Bias
    rate_hz: float = within(10.0, 200.0)

    @property
    def to_blimp(self) -> Matrix:
        """The rotation from the IMU's axes to the blimp's."""
        return rotation(*map(math.radians, vars(self.mounting).values()))


class Mpu6050:
    """Sets the chip up, and does so again whenever it has reset or frozen."""

    def __init__(self, pi: Pi, handle: int, settings: ImuSettings) -> None:
        self.settings = settings
        self.to_blimp = settings.to_blimp
        self.identity: int | None = None
        self.errors = self.resets = 0
        self._pi, self._handle = pi, handle
        self._filter = _LOW_PASS_20_HZ if settings.rate_hz >= 40 else _LOW_PASS_10_HZ
        self._unwritten: dict[int, int] = {}
        self._ready_at = math.inf
        self._checked_at = self._read_at = time.monotonic()
        self._last, self._repeats = b"", 0

    @property
    def fault(self) -> str:
        if time.monotonic() - self._read_at < _SILENT_S:
            return ""
        where = f"I2C bus {self.settings.i2c.bus}, address {self.settings.i2c.imu_address:#x}"
        if self.identity not in (None, *_KNOWN_IDS):
            return f"The chip at {where} identifies itself as {self.identity:#x}. Fit an MPU-6050."
        return f"The IMU gives no readings at {where}. Check its 3.3 V, ground, SDA and SCL."

    def read(self) -> tuple[Vector, Vector] | None:
        """Return the gyro and the accelerometer on the blimp's axes, or None if they are not valid."""
        now = time.monotonic()
        try:
            data = self._fetch(now)
        except pigpio.error:  # Motors that start disturb the bus. The next reading will do.
            self.errors += 1
            return None
        finally:  # A wait for a slow link is no silence of the chip's.
            self._read_at += time.monotonic() - now
        if data is None:
            return None
        self._read_at = time.monotonic()
        ax, ay, az, _, p, q, r = struct.unpack(">7h", data)
        bias = self.settings.gyro_bias_radps
        gyro = p * _RADPS_PER_LSB - bias.x, q * _RADPS_PER_LSB - bias.y, r * _RADPS_PER_LSB - bias.z
        accel = ax * _MPS2_PER_LSB, ay * _MPS2_PER_LSB, az * _MPS2_PER_LSB
        return to_world(self.to_blimp, gyro), to_world(self.to_blimp, accel)

    def _fetch(self, now: float) -> bytes | None:
        if self._ready_at == math.inf:
            self._wake(now)
        if now < self._ready_at:
            return None
        count, data = self._pi.i2c_read_i2c_block_data(self._handle, _ACCEL_XOUT_H, 14)
        # A chip that lets go of the bus reads as ones.
        if count != 14 or data.endswith(b"\xff" * 6):
            raise pigpio.error("short read")
        self._repeats, self._last = self._repeats + 1 if data == self._last else 0, data
        # After a brown-out, a genuine chip sleeps and reads zeros. A clone only forgets its filter.
        forgot = False
        if now - self._checked_at > _CHECK_EVERY_S:
            self._checked_at = now
            forgot = self._pi.i2c_read_byte_data(self._handle, _CONFIG) & 7 != self._filter
        if forgot or not any(data) or self._repeats >= _MAX_REPEATS:
            self._ready_at = math.inf
            self.resets += 1
            return None
        return data

    def _wake(self, now: float) -> None:
        """Set the chip up. After an error it goes on where it stopped, for a noisy bus."""
        if not self._unwritten:
            self.identity = self._pi.i2c_read_byte_data(self._handle, _WHO_AM_I)
            if self.identity not in _KNOWN_IDS:
                return
            self._unwritten = {_PWR_MGMT_1: _GYRO_CLOCK, _SMPLRT_DIV: 0, _CONFIG: self._filter}
            self._unwritten |= {_GYRO_CONFIG: 0, _ACCEL_CONFIG: 0}
            if self.identity in _WITH_OWN_ACCEL_FILTER:
                self._unwritten[_ACCEL_CONFIG_2] = self._filter
        for register, value in list(self._unwritten.items()):
            self._pi.i2c_write_byte_data(self._handle, register, value)
            del self._unwritten[register]
        self._ready_at = now + _WAKES_IN_S
