"""Compares commanded with achieved motion on each axis, and names the likely cause of a gap."""

from __future__ import annotations

import math
import operator
from collections.abc import Sequence
from typing import NamedTuple

from fibi_control.estimation.attitude import AttitudeFilter
from fibi_control.estimation.gain_fit import GainFit
from fibi_control.estimation.height import HeightFilter
from fibi_control.estimation.sonar_checks import TOUCHDOWN_M, DownSonarCheck
from fibi_core.geometry import GRAVITY
from fibi_core.settings.body import Body
from fibi_core.settings.wiring import MOTORS
from fibi_core.signals import Thrust

_BLOCK_S = 0.2  # Readings are averaged over this long, which removes most vibration.
_LONGEST_INTERVAL_S = 0.13  # Over a longer gap, as on a starved processor, the swing is unknown.
_MEMORY_BLOCKS = 6
_USUAL_BLOCKS = 15
_TURN_NOISE_RADPS2 = 0.03
_FORWARD_NOISE_RADPS2 = 0.06
_ROLL_NOISE_RADPS2 = 0.035
_VERTICAL_NOISE_MPS2 = 0.015
_DEAD_GAIN = 0.3
_DEAD_VERTICAL_GAIN = 0.4  # The climb rate behind it comes partly from the command.
_PLAIN_MPS2 = 0.33
_GOOD_GAIN = 0.5
_PITCH_WEIGHT = 0.5  # Pitch is the noisier witness of the two, since the blimp swings.
_HALF_TRUSTED_RADPS = 0.3
_LEAST_LEVER_M = 0.05
_REVERSED_GAIN = -0.25
_DEAD_FOR_S = 1.3  # Something that brushes the blimp holds it for less.
_DOWN_EFFORT = -0.55
_WRONG_WAY_MPS2 = 0.08  # More than a blimp that is 3 g light rises by, against its motor.
_WRONG_WAY_FOR_S = 0.5  # A bounce off the floor takes less.
_JOLT_MPS2 = 0.05
_HARD_EFFORT = 0.78  # About 90% duty.
_HARD_FOR_S = 8.0  # A descent at full speed takes less.
_ECHO_LASTS_S = 1.0
_LEAST_CLIMB_MPS = 0.03
_OUTWEIGHED_FOR_S = 2.0
_LOAD_MEMORY_S = 3.0
_HIGH_LOAD = 0.6
_USUAL_LOAD = 0.55
_RECALIBRATE = "Run `fibi calibrate`."


class _Impulses(NamedTuple):
    """Holds what has been commanded and felt since a block began, summed over time."""

    left_ns: float = 0.0
    right_ns: float = 0.0
    vertical_ns: float = 0.0
    sideways_ns: float = 0.0
    turn_nms: float = 0.0
    roll_nms: float = 0.0
    pitch_nms: float = 0.0
    lift_ns: float = 0.0
    seconds: float = 0.0


class Obedience:
    """Judges one flight, from when the motors are armed.

    The gyro shows what the side motors do: their difference turns the blimp, and their sum tips
    it. A sideways motor rolls it. The accelerometer shows which way the vertical motor pushes, and
    the height filter whether that is enough. Each check allows for what the other motors add.
    """

    def __init__(self, attitude: AttitudeFilter) -> None:
        self.faults: dict[str, str] = {}
        """Each failsafe that is called for, with its likely cause."""
        self._attitude, self._rates = attitude, attitude.rates
        self._block = _Impulses()
        self._last_means: _Impulses | None = None
        self._usual: _Impulses | None = None
        self._jolted = False
        self._turn = GainFit(_TURN_NOISE_RADPS2, _MEMORY_BLOCKS)
        self._forward = GainFit(_FORWARD_NOISE_RADPS2, _MEMORY_BLOCKS)
        self._sides = GainFit(_TURN_NOISE_RADPS2, 2 * _MEMORY_BLOCKS)
        self._sideways = GainFit(_ROLL_NOISE_RADPS2, 2 * _MEMORY_BLOCKS)
        self._vertical = GainFit(_VERTICAL_NOISE_MPS2, 2 * _MEMORY_BLOCKS)
        self._lasted_s: dict[str, float] = {}
        self._load = self._turning_radps = 0.0

    def sense(
        self, body: Body, forces_n: Sequence[float], up_mps2: float, climb_mps: float, dt: float
    ) -> bool:
        """Take in one IMU interval, and return whether a block is ready for `judge`.

        `forces_n` is what each motor should be giving.
        """
        attitude, (last_roll_rate, last_pitch_rate, last_turn_rate) = self._attitude, self._rates
        roll_rate, pitch_rate, turn_rate = self._rates = attitude.rates
        if dt > _LONGEST_INTERVAL_S:
            self._block = _Impulses()
            return False
        righting_nm = body.mass_kg * GRAVITY * body.gravity_drop_m
        pitch = attitude.pitch - pitch_rate * dt / 2
        turn_nms = body.inertia_kgm2 * (turn_rate - last_turn_rate)
        turn_nms += body.drag_angular_nms * turn_rate * dt
        pitch_nms = body.inertia_kgm2 * (pitch_rate - last_pitch_rate)
        pitch_nms += (body.drag_angular_nms * pitch_rate + righting_nm * math.sin(pitch)) * dt
        roll = attitude.roll - roll_rate * dt / 2
        roll_nms = body.inertia_kgm2 * (roll_rate - last_roll_rate)
        roll_nms += (body.drag_angular_nms * roll_rate + righting_nm * math.sin(roll)) * dt
        hanging_mps2 = GRAVITY * math.cos(attitude.roll) * math.cos(pitch)
        hanging_mps2 += body.lever_m * (roll_rate**2 + pitch_rate**2)
        lift_n = body.vertical_mass_kg * (up_mps2 - hanging_mps2)
        lift_n += body.drag_vertical_nspm * climb_mps
        pushes_ns = [force_n * dt for force_n in forces_n]
        more = *pushes_ns, turn_nms, roll_nms, pitch_nms, lift_n * dt, dt
        self._block = _Impulses(*map(operator.add, self._block, more))
        return self._block.seconds > _BLOCK_S - dt / 2

    def judge(
        self, body: Body, thrust: Thrust, height: HeightFilter, sonar: DownSonarCheck
    ) -> None:
        """End a block, and bring `faults` up to date."""
        dt = self._block.seconds
        has_echo = height.fix_age_s < _ECHO_LASTS_S  # Without that, it may be resting on anything.
        airborne = has_echo and height.clearance_m > TOUCHDOWN_M
        settled = airborne and not sonar.wants_dip  # Only then is the filter's lift the true one.
        means = _per_check(body, _Impulses(*(total / dt for total in self._block)))
        self._fit(body, means)
        self._block = _Impulses()
        efforts = {name: _effort(body, getattr(thrust, name)) for name in MOTORS}
        busy = [name for name in MOTORS if abs(efforts[name]) > _HARD_EFFORT]
        strained = [name for name in MOTORS if self._lasts(name, name in busy, dt) > _HARD_FOR_S]

        push_n = body.force_n(thrust.vertical) + body.vertical_mass_kg * height.lift_mps2
        way = math.copysign(1.0, push_n if not thrust.vertical else thrust.vertical)
        losing = "vertical" in busy and way * push_n / body.drag_vertical_nspm < _LEAST_CLIMB_MPS
        outweighed = self._lasts("outweighed", losing and settled, dt) > _OUTWEIGHED_FOR_S
        cause = (
            self._sideways_motor(dt)
            or self._side_motors(dt)
            or self._vertical_motor(outweighed, sonar.stuck and has_echo, airborne, dt)
            or self._wrong_way(body, means, height.accel_bias_mps2, dt)
        )

        self.faults = {"not_obeying": cause} if cause else {}
        if outweighed and not cause:
            self.faults["too_heavy" if way > 0 else "too_light"] = ""
        if advice := self._trim_advice(body, height, settled, dt):
            self.faults["badly_trimmed"] = advice
        if strained:
            self.faults["motor_at_limit"] = f"Check the {' and the '.join(strained)} motor."

    def _fit(self, body: Body, means: _Impulses) -> None:
        """Add a block to the fits. Pitch and lift go in as changes, so that no offset counts."""
        last, usual = self._last_means or means, self._usual or means
        change = _Impulses(*map(operator.sub, means, usual))
        usual = _Impulses(*(u + c / _USUAL_BLOCKS for u, c in zip(usual, change, strict=True)))

        left, right, vertical, *sideways = body.matrix.effects.values()
        torques = means.turn_nms, left.turn_nm * means.left_ns, right.turn_nm * means.right_ns
        turns = [each / body.inertia_kgm2 for each in torques]
        self._turn.add(turns[0], turns[1] + turns[2])
        self._sides.add(*turns)
        # A swing counts as much as the turn that the same force gives.
        scale = body.motor_arm_m / body.inertia_kgm2 / max(body.lever_m, _LEAST_LEVER_M)
        torques = change.pitch_nms, left.pitch_nm * change.left_ns, right.pitch_nm * change.right_ns
        pushes = [scale * each for each in torques]
        # A turn makes an error of roll into one of pitch, which looks like a push.
        self._turning_radps += (abs(self._rates[2]) - self._turning_radps) / _USUAL_BLOCKS
        trust = 1 / (1 + (self._turning_radps / _HALF_TRUSTED_RADPS) ** 2)
        self._forward.add(trust * pushes[0], trust * (pushes[1] + pushes[2]))
        self._sides.add(*(_PITCH_WEIGHT * each for each in pushes))
        for motor in sideways:
            self._sideways.add(scale * change.roll_nms, scale * motor.roll_nm * change.sideways_ns)

        # A touch, or a hand that lets go, is no work of the motor's.
        sudden_n = abs(means.lift_ns - last.lift_ns) - 2 * abs(means.vertical_ns - last.vertical_ns)
        jolted = sudden_n > _JOLT_MPS2 * body.vertical_mass_kg
        if jolted or self._jolted:
            usual = usual._replace(lift_ns=means.lift_ns, vertical_ns=means.vertical_ns)
        else:
            mass_kg, asked_n = body.vertical_mass_kg, vertical.vertical_n * change.vertical_ns
            self._vertical.add(change.lift_ns / mass_kg, asked_n / mass_kg)
        self._last_means, self._usual, self._jolted = means, usual, jolted

    def _sideways_motor(self, dt: float) -> str:
        """Return the likely cause if the sideways motor does not do as it is told."""
        gain = self._sideways.gains()[0]
        still_unrolled = "unrolled" in self._lasted_s and gain.value < _GOOD_GAIN
        unrolled = gain.surely_under(_DEAD_GAIN) or still_unrolled
        # If the other motors seem to fail too, the cause is one that they share.
        if self._lasts("unrolled", unrolled, dt) < _DEAD_FOR_S or "unmoved" in self._lasted_s:
            return ""
        if gain.value < _REVERSED_GAIN:
            return f"The sideways motor is reversed. {_RECALIBRATE}"
        return (
            "The sideways motor is dead. Check its wires and its propeller, "
            "or set body.sideways_motor to false."
        )

    def _side_motors(self, dt: float) -> str:
        """Return the likely cause if the left and right motors do not do as they are told."""
        turn, forward = self._turn.gains()[0], self._forward.gains()[0]
        sides = dict(zip(("left", "right"), self._sides.gains(), strict=True))
        gains = turn, forward, *sides.values()
        unmoved = any(gain.surely_under(_DEAD_GAIN) for gain in gains)
        still_unmoved = "unmoved" in self._lasted_s and min(gains).value < _GOOD_GAIN
        if self._lasts("unmoved", unmoved or still_unmoved, dt) < _DEAD_FOR_S:
            return ""
        (worse, worse_gain), (_, better_gain) = sorted(sides.items(), key=lambda side: side[1])
        if better_gain.value > _GOOD_GAIN and worse_gain.value < _REVERSED_GAIN:
            return f"The {worse} motor is reversed. {_RECALIBRATE}"
        if better_gain.value > _GOOD_GAIN > worse_gain.value:
            return f"The {worse} motor is dead. Check its wires and its propeller."
        if turn.value < _REVERSED_GAIN:
            return f"Both side motors are reversed, or their pins are swapped. {_RECALIBRATE}"
        if forward.value < _REVERSED_GAIN:
            return (
                "Forward thrust seems to push the blimp backward: the IMU's mounting may be "
                f"wrong. {_RECALIBRATE}"
            )
        return (
            "The side motors do not move the blimp. They have no power, something holds the blimp, "
            "or the IMU is broken or turned."
        )

    def _vertical_motor(self, outweighed: bool, stuck: bool, airborne: bool, dt: float) -> str:
        """Return the likely cause if the vertical motor does not do as it is told."""
        gain = self._vertical.gains()[0]
        if gain.surely_under(0.0) and gain.value < _REVERSED_GAIN:
            return f"The vertical motor is reversed. {_RECALIBRATE}"
        weak = gain.value + gain.error < _DEAD_VERTICAL_GAIN
        # A small change of weight, once the motor has made up for it, looks weak too, but faintly.
        plainly_weak = weak and airborne and self._vertical.excitation > _PLAIN_MPS2
        lasted = self._lasts("weak", plainly_weak, dt) > _DEAD_FOR_S
        if lasted or (weak and (outweighed or stuck)):
            return (
                "The vertical motor does not move the blimp. The motor is dead, or the blimp is held, "
                "too heavy to rise, or so light that it lies on the ceiling."
            )
        return ""

    def _wrong_way(self, body: Body, means: _Impulses, bias_mps2: float, dt: float) -> str:
        """Return the likely cause if it speeds upward under a push down. This needs no sonar."""
        pushed_down = _effort(body, means.vertical_ns / body.thrust_n) < _DOWN_EFFORT
        rises = means.lift_ns / body.vertical_mass_kg - bias_mps2 > _WRONG_WAY_MPS2
        if self._lasts("wrong way", pushed_down and rises, dt) < _WRONG_WAY_FOR_S:
            return ""
        return f"The vertical motor is reversed, or the blimp is far too light. {_RECALIBRATE}"

    def _trim_advice(self, body: Body, height: HeightFilter, settled: bool, dt: float) -> str:
        """Return what to do if merely holding the height takes most of the vertical motor."""
        if settled:
            load = _effort(body, -body.vertical_mass_kg * height.lift_mps2 / body.thrust_n)
            self._load += (load - self._load) * dt / _LOAD_MEMORY_S
        warned = "trim" in self._lasted_s
        if not self._lasts("trim", abs(self._load) > (_USUAL_LOAD if warned else _HIGH_LOAD), dt):
            return ""
        if self._load > 0:
            return "It is heavy, or is losing helium. Add helium, or remove ballast."
        return "It is light. Add ballast."

    def _lasts(self, condition: str, holds: bool, dt: float) -> float:
        """Return how long a condition has held without a break."""
        lasted_s = self._lasted_s.pop(condition, 0.0) + dt
        if holds:
            self._lasted_s[condition] = lasted_s
        return lasted_s * holds


def _per_check(body: Body, means: _Impulses) -> _Impulses:
    """Take out of each motion the part that is due to motors which that motion does not judge."""
    wrench = body.matrix.wrench
    left_n, right_n, vertical_n, sideways_n = means[: len(MOTORS)]
    not_sides = wrench((0.0, 0.0, vertical_n, sideways_n))
    return means._replace(
        turn_nms=means.turn_nms - not_sides.turn_nm,
        pitch_nms=means.pitch_nms - not_sides.pitch_nm,
        roll_nms=means.roll_nms - wrench((left_n, right_n, vertical_n, 0.0)).roll_nm,
        lift_ns=means.lift_ns - wrench((left_n, right_n, 0.0, sideways_n)).vertical_n,
    )


def _effort(body: Body, share: float) -> float:
    """Convert a share of full forward thrust to a share of what the motor has in that direction."""
    return share if share > 0 else share / body.reverse_share
