"""Measures a body's thrust, drag and inertia from a flight, and compares them with its settings.

Motion shows only ratios, such as thrust over mass, and control needs no more than those. Nothing
here reads `odom`, which is reckoned from the very settings that are in doubt.
"""

from __future__ import annotations

import dataclasses
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from fibi_bringup.hardware.identification import (
    Array,
    Estimate,
    Run,
    Series,
    held,
    identify,
    integral,
)
from fibi_core.geometry import GRAVITY
from fibi_core.settings.body import Body

LEVEL_THRUST = "level_thrust_over_mass_mps2"
LEVEL_DRAG = "level_drag_over_mass_per_s"
VERTICAL_THRUST = "vertical_thrust_over_mass_mps2"
VERTICAL_DRAG = "vertical_drag_over_mass_per_s"
TURN_THRUST = "torque_over_inertia_radps2"
TURN_DRAG = "turn_drag_over_inertia_per_s"

POSITION_WINDOW_S = 12.0  # Longer shows more of the drag, and more of the draught.
_TURN_WINDOW_S = 6.0
_ACCELEROMETER_WINDOW_S = 3.0  # Over longer, the tilt that the gyro gives has drifted.
_DISAGREES = 1.5  # Control is tested with thrust and mass each 20% off, which comes to this.
_CLEAR_M = 0.15  # Any nearer to the wall or the floor, the blimp may be touching it.
_GHOST_M = 0.1  # From the median of its neighbours.
_GHOST_NEIGHBOURS = 2
_STEP_M = 0.12
_MAX_SPEED_MPS = 0.6
_MAX_TURN_RADPS = 0.1  # In a faster turn, the front sonar sweeps along the wall.
_NOTHING = Series(np.empty(0), np.empty(0))


class Record(NamedTuple):
    """Holds what one flight commanded and measured. A series that it lacks is empty."""

    shares: Mapping[str, Series]
    """Each motor's thrust, by name, as a share of its full forward thrust."""
    flying: Series
    """1 while the blimp floats free, and otherwise 0."""
    imu: Series = _NOTHING
    """Rows of the gyro's three axes, and then the accelerometer's."""
    down: Series = _NOTHING
    front: Series = _NOTHING
    poses: Series = _NOTHING
    """Rows of x, y, z, pitch and yaw, from motion capture."""


def ratios(body: Body) -> dict[str, float]:
    """Return what a flight of this body would show."""
    return {
        LEVEL_THRUST: body.thrust_n / body.level_mass_kg,
        LEVEL_DRAG: body.drag_level_nspm / body.level_mass_kg,
        VERTICAL_THRUST: body.thrust_n / body.vertical_mass_kg,
        VERTICAL_DRAG: body.drag_vertical_nspm / body.vertical_mass_kg,
        TURN_THRUST: body.thrust_n * body.motor_arm_m / body.inertia_kgm2,
        TURN_DRAG: body.drag_angular_nms / body.inertia_kgm2,
    }


def measure(records: Sequence[Record], body: Body) -> dict[str, Estimate]:
    """Return each of the `ratios` that the flights show better than `body` has it."""
    lag_s, with_imu = body.motor_lag_s, [each for each in records if len(each.imu.times_s)]
    turn = identify((_turning(each, body) for each in with_imu), _TURN_WINDOW_S, lag_s)
    felt = identify((_felt_speed(each, body) for each in with_imu), _ACCELEROMETER_WINDOW_S, lag_s)
    level, vertical = (
        identify(runs, POSITION_WINDOW_S, lag_s, felt.delay_s, of_position=True)
        for runs in (
            [run for each in records for run in _level(each, body)],
            [_vertical(each, body) for each in records],
        )
    )
    found = {
        LEVEL_THRUST: min(level.gain, felt.gain, key=lambda each: each.error),
        LEVEL_DRAG: level.damping,
        VERTICAL_THRUST: vertical.gain,
        VERTICAL_DRAG: vertical.damping,
        TURN_THRUST: turn.gain,
        TURN_DRAG: turn.damping,
    }
    believed = ratios(body)
    return {name: each for name, each in found.items() if each.improves_on(believed[name])}


def fitted(body: Body, measured: Mapping[str, Estimate]) -> Body:
    """Return a body of the same mass that has the measured ratios, and keeps its others."""
    wanted = ratios(body) | {name: each.value for name, each in measured.items()}
    thrust_n = wanted[LEVEL_THRUST] * body.level_mass_kg
    vertical_kg = max(thrust_n / wanted[VERTICAL_THRUST], body.mass_kg)
    inertia_kgm2 = thrust_n * body.motor_arm_m / wanted[TURN_THRUST]
    return dataclasses.replace(
        body,
        thrust_n=thrust_n,
        added_mass_vertical_kg=vertical_kg - body.mass_kg,
        inertia_kgm2=inertia_kgm2,
        drag_level_nspm=wanted[LEVEL_DRAG] * body.level_mass_kg,
        drag_vertical_nspm=wanted[VERTICAL_DRAG] * vertical_kg,
        drag_angular_nms=wanted[TURN_DRAG] * inertia_kgm2,
    )


def disagreements(body: Body, measured: Mapping[str, Estimate]) -> list[str]:
    """Return a sentence for each ratio that is further from the settings than control allows for."""
    sentences, believed = [], ratios(body)
    for name, (value, _) in measured.items():
        times = value / believed[name]
        if 1 / _DISAGREES < times < _DISAGREES:
            continue
        subject, cause = {
            LEVEL_THRUST: (
                "Thrust divided by mass",
                f" Either its mass is about {1000 * body.mass_kg / times:.0f} g and not "
                f"{1000 * body.mass_kg:.0f} g, or a motor gives {body.thrust_n * times:.2g} N and "
                f"not {body.thrust_n:.2g} N.",
            ),
            LEVEL_DRAG: ("Drag divided by mass", ""),
            VERTICAL_THRUST: ("Vertical thrust divided by mass", ""),
            VERTICAL_DRAG: ("Vertical drag divided by mass", ""),
            TURN_THRUST: ("Torque divided by inertia", ""),
            TURN_DRAG: ("Turning drag divided by inertia", ""),
        }[name]
        sentences.append(f"{subject} is {times:.2g} times what `body` says.{cause}")
    return sentences


def _push(record: Record, body: Body, axis: str, unit: float = 1.0) -> Series:
    """Return what the motors give on one axis of a `Wrench`, in motors at full thrust."""
    times_s = record.flying.times_s
    parts = [
        getattr(effect, axis) / unit * held(record.shares[motor], times_s)
        for motor, effect in body.matrix.effects.items()
        if getattr(effect, axis)
    ]
    return Series(times_s, sum(parts, np.zeros(len(times_s))))


def _in_flight(record: Record, times_s: Array, values: Array) -> Series:
    return Series(times_s, np.where(held(record.flying, times_s) > 0, values, np.nan))


def _turning(record: Record, body: Body) -> Run:
    times_s, readings = record.imu
    push = _push(record, body, "turn_nm", body.motor_arm_m)
    return Run(_in_flight(record, times_s, readings[:, 2]), push)


def _felt_speed(record: Record, body: Body) -> Run:
    """Return the gondola's forward speed by the accelerometer, less the gravity that a tilt adds."""
    times_s, readings = record.imu
    pitch_radps = readings[:, 1] - readings[:, 1].mean()
    speed_mps = integral(times_s, readings[:, 3] + GRAVITY * integral(times_s, pitch_radps))
    # A reading is the mean since the one before, so it tells of half an interval ago.
    times_s = times_s - np.median(np.diff(times_s, prepend=times_s[0])) / 2
    return Run(
        _in_flight(record, times_s, speed_mps), _push(record, body, "forward_n"), pitch_radps
    )


def _level(record: Record, body: Body) -> list[Run]:
    """Return the level positions: from motion capture, or else along the front sonar's beam."""
    push = _push(record, body, "forward_n")
    if len(record.poses.times_s):
        times_s, (x, y, _, pitch, yaw) = record.poses.times_s, record.poses.values.T
        yaw = np.unwrap(yaw)
        heading = np.interp(push.times_s, times_s, yaw)
        left = _push(record, body, "left_n").values
        return [
            Run(
                _in_flight(record, times_s, position),
                Series(
                    push.times_s, push.values * along(heading) + left * along(heading + np.pi / 2)
                ),
                pitch * along(yaw),
            )
            for position, along in ((x, np.cos), (y, np.sin))
        ]
    times_s, ranges_m = _echoes(record.front, body.diameter_m / 2 + _CLEAR_M)
    if not (len(times_s) and len(record.imu.times_s)):
        return []
    imu_s, readings = record.imu
    turn_radps = np.interp(times_s, imu_s, readings[:, 2] - np.median(readings[:, 2]))
    position_m = np.where(abs(turn_radps) < _MAX_TURN_RADPS, -ranges_m, np.nan)
    pitch = np.interp(times_s, imu_s, integral(imu_s, readings[:, 1]))
    return [Run(_in_flight(record, times_s, position_m), push, pitch)]


def _vertical(record: Record, body: Body) -> Run:
    times_s, poses = record.poses
    heights = Series(times_s, poses[:, 2]) if len(times_s) else _echoes(record.down, _CLEAR_M)
    # Forward thrust tips the blimp, and so lifts it, by about its own square.
    pushed_s, forward = _push(record, body, "forward_n")
    lifted = integral(pushed_s, integral(pushed_s, forward**2))
    swing = np.interp(heights.times_s, pushed_s, lifted) if len(pushed_s) else None
    return Run(_in_flight(record, *heights), _push(record, body, "vertical_n"), swing)


def _echoes(ranges: Series, least_m: float) -> Series:
    """Return a sonar's ranges without ghosts, and NaN at a new surface or one that is too near."""
    heard = np.isfinite(ranges.values)
    times_s, ranges_m = ranges.times_s[heard], ranges.values[heard]
    if not heard.any():
        return _NOTHING
    padded = np.pad(ranges_m, _GHOST_NEIGHBOURS, "edge")
    around = np.lib.stride_tricks.sliding_window_view(padded, 2 * _GHOST_NEIGHBOURS + 1)
    true = abs(ranges_m - np.median(around, axis=1)) < _GHOST_M
    times_s, ranges_m = times_s[true], ranges_m[true]
    steps = abs(np.diff(ranges_m)) > np.maximum(_STEP_M, _MAX_SPEED_MPS * np.diff(times_s))
    broken = np.append(False, steps) | (ranges_m < least_m)
    return Series(times_s, np.where(broken, np.nan, ranges_m))
