"""Where the blimp is and how it moves, from the IMU, the down sonar, the camera and its own thrust.

Level speed comes from a model of thrust and drag, turned by the gyro. The accelerometer adds bumps.
Draughts cannot be felt, so they are known only while the camera has something to track.
"""

from __future__ import annotations

import math
from dataclasses import dataclass

from fibi_control.attitude import AttitudeFilter, AttitudeSettings
from fibi_control.height import HeightFilter, HeightSettings
from fibi_control.velocity import VelocityFilter
from fibi_core.body import Body
from fibi_core.geometry import rotation, to_body, to_world
from fibi_core.settings import within
from fibi_core.signals import SONAR_MIN_M, Bump, ImuSample, RangeSample, State, Thrust

_MAX_INTERVAL_S = 0.5  # A longer or negative one is a gap, or a jump of the clock.
_THRUST_LASTS_S = 0.5
_SURPRISE_FADES_S = 0.35
_STEADY_S = 0.3
_BUMP_LASTS_S = 0.6
_RESTITUTION, _MAX_REBOUND_MPS = 0.3, 0.1
_SCRAPE = 0.8  # What is left of the speed along the surface.
_TILT_SETTLES_S = 5.0


@dataclass(frozen=True)
class EstimatorSettings:
    body: Body
    attitude: AttitudeSettings
    height: HeightSettings
    rate_hz: float = within(5.0, 200.0)
    settle_s: float = within(0.0, 30.0)
    bump_mps: float = within(0.01, 1.0, live=True)


class Estimator:
    """Level vectors are complex numbers, x + iy, in `odom`."""

    def __init__(self, settings: EstimatorSettings) -> None:
        self.settings = settings
        self.attitude: AttitudeFilter | None = None
        self.height = HeightFilter(settings.height.start_m)
        self.level = VelocityFilter()
        self._position = 0j  # Of the centre of gravity.
        self._swing = 0j  # The gondola's velocity about the centre of gravity.
        self._surprise = 0j  # Recent change of velocity that the model does not explain.
        self._steady = 0j  # The slow part of what it does not explain, in m/s², in the body.
        self._thrust = Thrust()
        self._forward_n = self._vertical_n = 0.0
        self._stamp = self._age_s = self._thrust_age_s = self._bump_s = 0.0
        self._due_s = settings.settle_s

    def on_thrust(self, thrust: Thrust) -> None:
        if math.isfinite(sum(thrust)):
            self._thrust, self._thrust_age_s = thrust, 0.0

    def on_down(self, sample: RangeSample) -> None:
        if self.attitude and sample.range_m < math.inf and sample.range_m != 0:
            # The sonar hears the nearest point in its cone, so a small tilt changes nothing.
            self.height.correct(self.settings.height, max(sample.range_m, SONAR_MIN_M))

    def on_imu(self, sample: ImuSample) -> tuple[State | None, Bump | None]:
        """A state, at `rate_hz` once the filters have settled, and a bump when one begins."""
        if not math.isfinite(sum(sample.gyro) + sum(sample.accel)):
            return None, None
        dt, self._stamp = sample.stamp - self._stamp, sample.stamp
        if self.attitude is None:
            self.attitude = AttitudeFilter(sample.accel, sample.gyro)
        if not 0 < dt < _MAX_INTERVAL_S:
            return None, None
        self._age_s += dt
        self._thrust_age_s += dt
        thrust = self._thrust if self._thrust_age_s < _THRUST_LASTS_S else Thrust()
        self.attitude.rest(self.settings.attitude, sample.gyro, not any(thrust[:3]), dt)
        roll, pitch, yaw = self.attitude.turn(sample.gyro, dt)
        expected = self._run_model(thrust, yaw, dt)
        felt = complex(*to_world(rotation(roll, pitch, yaw), sample.accel)[:2]) * dt
        bump = self._explain(self.attitude, felt - expected, dt)
        self._position += self.level.velocity * dt
        if self._age_s + dt / 2 < self._due_s:
            return None, bump
        self._due_s = max(self._due_s + 1 / self.settings.rate_hz, self._age_s)
        return self._state(self.attitude), bump

    def _run_model(self, thrust: Thrust, yaw: float, dt: float) -> complex:
        """Advance on thrust and drag alone, and return the change of level velocity."""
        body = self.settings.body
        spin_up = 1 - math.exp(-dt / body.motor_lag_s)
        forward_n = body.force_n(thrust.left) + body.force_n(thrust.right)
        self._forward_n += spin_up * (forward_n - self._forward_n)
        self._vertical_n += spin_up * (body.force_n(thrust.vertical) - self._vertical_n)
        lift_n = self._vertical_n - body.drag_vertical_nspm * self.height.climb_mps
        self.height.predict(lift_n / body.vertical_mass_kg, abs(self.level.velocity), dt)
        push_n = self._forward_n * complex(math.cos(yaw), math.sin(yaw))
        return self.level.predict(body, push_n, self._stamp, dt)

    def _explain(self, attitude: AttitudeFilter, residual: complex, dt: float) -> Bump | None:
        """Put what the accelerometer felt, beyond the model, down to swing, tilt error or a bump."""
        roll_rate, pitch_rate, _ = attitude.rates
        facing = complex(math.cos(attitude.yaw), math.sin(attitude.yaw))
        swing = self.settings.body.lever_m * complex(-pitch_rate, roll_rate) * facing
        residual, self._swing = residual - (swing - self._swing), swing
        if self._bump_s > 0:
            self._bump_s -= dt
            return None
        attitude.level(self.settings.attitude, residual.real / dt, residual.imag / dt, dt)
        # In a turn, the accelerometer's bias looks like a slowly changing push. A contact is sudden.
        sudden = residual - self._steady * facing * dt
        self._steady += sudden / facing / max(_STEADY_S, dt)
        self._surprise = self._surprise * math.exp(-dt / _SURPRISE_FADES_S) + sudden
        # With the motors off, a jolt is most likely a hand, and says nothing of free flight.
        flying = (
            abs(self._forward_n) + abs(self._vertical_n) > 1e-6 and self._age_s > _TILT_SETTLES_S
        )
        if abs(self._surprise) < self.settings.bump_mps or not flying:
            return None
        jolt, self._surprise, self._steady, self._bump_s = self._surprise, 0j, 0j, _BUMP_LASTS_S
        self._rebound(jolt / abs(jolt))
        return Bump(self._stamp, jolt.real, jolt.imag)

    def _rebound(self, away: complex) -> None:
        """Whatever it believed, it now moves slowly off the surface.

        Adding up the jolt would keep any error, and would add the tilt's to it.
        """
        local = self.level.velocity / away
        off_mps = min(_RESTITUTION * abs(local.real), _MAX_REBOUND_MPS)
        self.level.restart(complex(off_mps, _SCRAPE * local.imag) * away)

    def _state(self, attitude: AttitudeFilter) -> State:
        angles = attitude.roll, attitude.pitch, attitude.yaw
        level = self.level.velocity + self._swing
        velocity = to_body(rotation(*angles), (level.real, level.imag, self.height.climb_mps))
        position = self._position.real, self._position.imag, self.height.height_m
        return State(self._stamp, position, *angles, velocity, attitude.rates)
