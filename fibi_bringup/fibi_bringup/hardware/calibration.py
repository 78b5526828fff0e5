"""Finds the gyro's bias, and each motor's direction, dead band and trim, from how the blimp moves.

Each motor gives short bursts one way and then the other, so the blimp stays nearly in place. The
same bursts show whether `body` describes this blimp.
"""

from __future__ import annotations

import contextlib
import dataclasses
import itertools
import math
import statistics
import time
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import numpy as np

from fibi_bringup.hardware import body_fit
from fibi_bringup.hardware.identification import Series
from fibi_control.actuation.cutoff import Cutoff
from fibi_control.actuation.motors import MotorSettings
from fibi_control.stop.latch import StopLatch
from fibi_core import pigpiod
from fibi_core.errors import FibiError
from fibi_core.geometry import GRAVITY, to_body
from fibi_core.settings.body import Body
from fibi_core.settings.schema import Overrides
from fibi_sensors import hcsr04
from fibi_sensors.mpu6050 import Mpu6050

_STILL_S = 3.0
_STILL_RADPS = 0.02
_BURST_S = 0.7
_REST_S = 0.25
_LEAST_READINGS = 5  # Over Wi-Fi, a rest may have to last longer to get them. A burst never does.
_DUTIES = (0.45, 0.6, 0.8)
_LEAST_ARM_SHARE = 0.5  # Of the longest. A motor with less hardly shows in the gyro.
_LEAST_SHARE = 0.15  # Of the push that `body` promises. Less means that the motor did not turn.
_STOP_IS_ON = "The emergency stop is on. Run `fibi stop --clear`, and calibrate again."


class Findings(NamedTuple):
    """Holds the settings that a calibration measured, and what else its user should know."""

    values: Overrides
    notes: list[str]
    warnings: list[str]


class _Average(NamedTuple):
    """Holds the mean of the IMU's readings over some time, and how much the gyro's varied."""

    time_s: float
    gyro: Any
    accel: Any
    gyro_spread_radps: float


class _StoppedError(FibiError):
    pass


class _Rig:
    """Runs one motor at a time, and reads the IMU meanwhile."""

    def __init__(self, chip: Mpu6050, cutoff: Cutoff, settings: MotorSettings) -> None:
        self._chip, self._cutoff, self._body = chip, cutoff, settings.body
        self._motors = settings.pins.wired_motors
        self.each_sample: Callable[[], None] = lambda: None
        self.duties: list[tuple[float, list[float]]] = []
        """The time of each write so far, with every motor's duty."""
        self.readings: list[tuple[float, Any, Any]] = []

    def record(self, seconds: float, motor: str = "", duty: float = 0.0) -> _Average:
        rows: list[Any] = []
        end = time.monotonic() + seconds
        while time.monotonic() < end or (not motor and len(rows) < _LEAST_READINGS):
            if self._cutoff.reset():
                raise _StoppedError(_STOP_IS_ON)
            self._cutoff.write(duties := [duty * (name == motor) for name in self._motors])
            self.duties.append((time.monotonic(), duties))
            if reading := self._chip.read():
                rows.append((time.monotonic(), *reading))
            if self._chip.fault:
                raise FibiError(self._chip.fault)
            self.each_sample()
            time.sleep(0.015)
        if len(rows) < _LEAST_READINGS:
            raise FibiError("The IMU gives too few readings. Run `fibi doctor`.")
        self.readings += rows
        times, gyro, accel = map(np.array, zip(*rows, strict=True))
        return _Average(times.mean(), gyro.mean(axis=0), accel.mean(axis=0), gyro.std(axis=0).max())

    def burst(self, motor: str, duty: float, rest: _Average) -> Any:
        """Run a motor briefly. Return the mean accelerations: in yaw, and along its push."""
        before = self.record(_REST_S)
        began = time.monotonic()
        during = self.record(_BURST_S, motor, duty)
        lasted_s = time.monotonic() - began
        self.record(_REST_S)  # The propeller runs down.
        after = self.record(_REST_S)
        (_, _, start_radps), (_, _, end_radps) = before.gyro - rest.gyro, after.gyro - rest.gyro
        turned_rad = (start_radps + end_radps) / 2 * (after.time_s - before.time_s)
        dragged_radps = turned_rad * self._body.drag_angular_nms / self._body.inertia_kgm2
        effect = self._body.matrix.effects[motor]
        along = (during.accel - rest.accel) @ (effect.forward_n, effect.left_n, effect.vertical_n)
        return np.array([(end_radps - start_radps + dragged_radps) / lasted_s, along])

    def response(self, motor: str, duty: float, rest: _Average) -> Any:
        """Return what `burst` does, as the mean of one burst each way."""
        return (self.burst(motor, duty, rest) - self.burst(motor, -duty, rest)) / 2


def refuse_under_stop(namespace: str) -> None:
    if StopLatch(namespace).read():
        raise FibiError(_STOP_IS_ON)


def calibrate(settings: Mapping[str, Any], namespace: str, say: Callable[[str], None]) -> Findings:
    """Run the motors, and measure. An emergency stop ends it with a `FibiError`."""
    with contextlib.closing(Cutoff(namespace)) as cutoff:
        refuse_under_stop(namespace)  # The cutoff listens by now, so no stop falls between the two.
        try:
            return _measure(settings, cutoff, say)
        except _StoppedError:
            StopLatch(namespace).keep(True)  # Another user's `fibi stop` has set only their own.
            raise


def _measure(settings: Mapping[str, Any], cutoff: Cutoff, say: Callable[[str], None]) -> Findings:
    imu, motors = settings["imu"], settings["motors"]
    with (
        pigpiod.connect() as pi,
        cutoff.driving(pi, motors.pins, motors.pwm_hz),
        pigpiod.i2c_device(pi, imu.i2c.bus, imu.i2c.imu_address) as handle,
    ):
        chip = Mpu6050(pi, handle, imu)
        rig = _Rig(chip, cutoff, motors)
        say("Gyro: keep it still.")
        rest = rig.record(_STILL_S)
        if rest.gyro_spread_radps > _STILL_RADPS:
            raise FibiError(
                "The blimp moved while the gyro was read. Hold it still, and try again."
            )
        residual = to_body(chip.to_blimp, tuple(rest.gyro.tolist()))
        axes = zip(vars(imu.gyro_bias_radps).items(), residual, strict=True)
        bias = {axis: round(known + more, 5) for (axis, known), more in axes}

        say("Vertical motor: release the blimp.")
        vertical_reversed = _is_reversed(rig, "vertical", rest, motors)
        # Height to sink from.
        rig.record(_BURST_S, "vertical", -0.8 if vertical_reversed else 0.8)
        heights = _track_height(pi, rig, settings["sonars"])
        found, strengths, floating_since = {}, {}, time.monotonic()
        reversals = {"vertical": vertical_reversed}
        for name in [each for each in motors.body.matrix.effects if each != "vertical"]:
            say(f"{name.title()} motor.")
            if _steers(motors.body, name):
                found[name], strengths[name] = _side_motor(rig, name, rest, motors)
            else:
                reversals[name] = _is_reversed(rig, name, rest, motors)

    for name, strength in strengths.items():
        found[name]["trim"] = round(max(min(strengths.values()) / strength, 0.3), 3)
    # The accelerometer is too coarse to show a dead band, so these take the steering motors'.
    dead_duty = round(statistics.fmean(each["dead_duty"] for each in found.values()), 3)
    found |= {name: {"reversed": each, "dead_duty": dead_duty} for name, each in reversals.items()}
    values = {
        "imu": {f"gyro_bias_radps.{axis}": value for axis, value in bias.items()},
        "motors": {f"{m}.{name}": v for m, each in found.items() for name, v in each.items()},
    }
    record = _as_record(rig, found, motors, floating_since)
    warnings = body_fit.disagreements(motors.body, body_fit.measure([record], motors.body))
    return Findings(values, [_ballast(heights, motors)], warnings)


def _as_record(
    rig: _Rig, found: Mapping[str, Mapping[str, Any]], settings: MotorSettings, since: float
) -> body_fit.Record:
    """Return the bursts as a flight, with the thrust that would give each duty once calibrated."""
    times_s, duties = map(np.array, zip(*rig.duties, strict=True))
    shares = {}
    for name, duty in zip(settings.pins.wired_motors, duties.T, strict=True):
        motor = dataclasses.replace(getattr(settings, name), **found.get(name, {}))
        above = ((abs(duty) - motor.dead_duty) / (1 - motor.dead_duty)).clip(0.0)
        forwards = (duty > 0) ^ motor.reversed
        most = np.where(forwards, 1.0, -settings.body.reverse_share) / motor.trim
        shares[name] = Series(times_s, most * above**settings.curve)
    read_s, gyro, accel = map(np.array, zip(*rig.readings, strict=True))
    imu = Series(read_s, np.hstack([gyro, accel]))
    return body_fit.Record(shares, Series(times_s, times_s >= since), imu)


def _steers(body: Body, name: str) -> bool:
    """Tell whether a level motor turns the blimp enough for the gyro to measure its thrust."""
    arms_m = {n: abs(each.turn_nm) for n, each in body.matrix.effects.items() if n != "vertical"}
    return arms_m[name] >= _LEAST_ARM_SHARE * max(arms_m.values())


def _is_reversed(rig: _Rig, name: str, rest: _Average, settings: MotorSettings) -> bool:
    _, along_mps2 = rig.response(name, 0.8, rest)
    if abs(along_mps2) < _LEAST_SHARE * settings.body.thrust_n / settings.body.vertical_mass_kg:
        raise _no_push(name, settings)
    return bool(along_mps2 < 0)


def _side_motor(
    rig: _Rig, name: str, rest: _Average, settings: MotorSettings
) -> tuple[dict[str, Any], float]:
    """Return the motor's settings, and its strength at full duty."""
    body, duties = settings.body, np.array(_DUTIES)
    arm_m = body.matrix.effects[name].turn_nm
    turn, along = np.transpose([rig.response(name, duty, rest) for duty in _DUTIES])
    if abs(turn[-1]) < _LEAST_SHARE * body.thrust_n * abs(arm_m) / body.inertia_kgm2:
        raise _no_push(name, settings)
    backwards = bool(along.sum() < 0)
    if (turn[-1] < 0) ^ backwards != (arm_m < 0):
        raise FibiError(
            f"The {name} motor turns the blimp the wrong way. Either the left and right "
            "motors' pins are swapped, or the imu's mounting or body.layout is wrong. "
            "Fix that, and try again."
        )
    # By the thrust's curve, this root of it is a straight line that starts at the dead band.
    slope, offset = np.polyfit(duties, abs(turn / arm_m) ** (1 / settings.curve), 1).tolist()
    if slope <= 0 or -offset / slope > _DUTIES[0]:
        raise FibiError(
            f"The {name} motor's thrust is not steady. Check that its propeller turns freely, and "
            "close doors and windows."
        )
    dead_duty = round(max(-offset / slope, 0.0), 3)
    return {"reversed": backwards, "dead_duty": dead_duty}, (slope + offset) ** settings.curve


def _no_push(name: str, settings: MotorSettings) -> FibiError:
    pins = (getattr(settings.pins, f"{name}_{side}") for side in "ab")
    return FibiError(
        "The {} motor does not move the blimp. Let it float freely, and check the motor's power "
        "and pins {} and {}. If it does turn, the blimp is far heavier than `body` says: see "
        "`fibi body`.".format(name, *pins)
    )


def _track_height(
    pi: pigpiod.Pi, rig: _Rig, settings: hcsr04.SonarSettings
) -> list[tuple[float, float]]:
    """Return a list that goes on filling with times and heights, while the rig records."""
    heights: list[tuple[float, float]] = []

    def note(age_s: float, pulse_s: float) -> None:
        if 0.15 < (height_m := hcsr04.range_m(pulse_s, settings.air_celsius)) < math.inf:
            heights.append((time.monotonic() - age_s, height_m))

    if "down" in settings.names:
        sonar, samples = hcsr04.Sonar(pi, "down", settings.pins, note), itertools.count()
        rig.each_sample = lambda: None if next(samples) % 8 else sonar.ping()
    return heights


def _ballast(heights: list[tuple[float, float]], settings: MotorSettings) -> str:
    """Say how heavy the blimp is. Once it sinks steadily, drag equals its weight less its lift."""
    times, heights_m = np.array(heights[-40:] or [(0.0, 0.0)]).T
    if len(heights) < 80 or abs(np.diff(heights_m)).max() > 0.1:
        return (
            "Ballast: not measured. That needs the down sonar over bare floor for the whole "
            "calibration."
        )
    sinking_mps = -np.polyfit(times - times[0], heights_m, 1)[0]
    heavy_g = 1000 * settings.body.drag_vertical_nspm * sinking_mps / GRAVITY
    return (
        f"Ballast: about {abs(heavy_g):.1f} g {'heavy' if heavy_g > 0 else 'light'}. "
        "Aim for 0.2 to 0.5 g heavy, so that it comes down when the motors stop."
    )
