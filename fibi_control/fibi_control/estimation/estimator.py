"""Estimates the pose and the motion, from the IMU, the down sonar, the camera and the thrust.

Level speed comes from a model of thrust and drag, turned by the gyro. The accelerometer adds bumps.
Draughts cannot be felt, so they are known only while the camera has something to track, or an
external pose comes.
"""

from __future__ import annotations

import math
from dataclasses import dataclass

from fibi_control.estimation.attitude import AttitudeFilter, AttitudeSettings
from fibi_control.estimation.external_pose import ExternalPoseSettings, PoseTracker, Reckoning
from fibi_control.estimation.height import HeightFilter, HeightSettings
from fibi_control.estimation.imu_check import ImuCheck
from fibi_control.estimation.obedience import Obedience
from fibi_control.estimation.sonar_checks import DownSonarCheck
from fibi_control.estimation.thrust_meter import ThrustMeter
from fibi_control.estimation.uncertainty import Uncertainty
from fibi_control.estimation.velocity import VelocityFilter
from fibi_control.estimation.yaw_bias import YawBias
from fibi_core.clocks import SourceClock
from fibi_core.geometry import GRAVITY, clamp, rotation, to_body, to_world, wrap
from fibi_core.places import ExternalOrigin
from fibi_core.settings.body import Body
from fibi_core.settings.layout import Wrench
from fibi_core.settings.schema import within
from fibi_core.settings.wiring import External
from fibi_core.signals import (
    Bump,
    EstimatorStatus,
    ExternalPose,
    Frame,
    GroundVelocity,
    ImuSample,
    RangeSample,
    State,
    Thrust,
)

_MAX_INTERVAL_S = 0.5  # A longer or negative one is a gap, or a jump of the clock.
_THRUST_LASTS_S = 0.5
_SURPRISE_FADES_S = 0.35
_STEADY_S = 0.3
_BUMP_LASTS_S = 0.6
_RESTITUTION = 0.3
_MAX_REBOUND_MPS = 0.1
_SCRAPE = 0.8  # What is left of the speed along the surface.
_TILT_SETTLES_S = 5.0
_LONGEST_SETTLING = 3.0  # Times `settle_s`.
_LET_GO_MPS = 0.05  # A blimp that sinks or rises this fast needs its motors, and cannot wait.
_STATUS_EVERY_S = 0.1

OLDEST_ECHO_S = 0.5


@dataclass(frozen=True)
class EstimatorSettings:
    body: Body
    attitude: AttitudeSettings
    height: HeightSettings
    external: External
    external_pose: ExternalPoseSettings
    rate_hz: float = within(5.0, 200.0)
    settle_s: float = within(0.0, 30.0)
    bump_mps: float = within(0.01, 1.0, live=True)


class Estimator:
    """Runs the filters. Level vectors are complex numbers, x + iy, in `odom`."""

    def __init__(self, settings: EstimatorSettings) -> None:
        self.settings = settings
        self.attitude: AttitudeFilter | None = None
        self.height = HeightFilter(settings.height.start_m)
        self.level = VelocityFilter()
        self._thrust_meter = ThrustMeter(_STEADY_S)
        self._uncertainty = Uncertainty(self.level, self.height)
        self._yaw_bias = YawBias()
        self._imu_check = ImuCheck()
        self._sonar_clock = SourceClock(OLDEST_ECHO_S)
        self._sonar_check = DownSonarCheck(self.height)
        self._poses = PoseTracker(
            settings.external_pose, settings.body.lever_m, settings.external.use_stamps
        )
        self._modelled = 0j  # The sum of the model's changes of velocity, while poses come.
        self._obedience: Obedience | None = None  # Only while the motors are armed.
        self._position = 0j  # Of the centre of gravity.
        self._swing = 0j  # The gondola's velocity about the centre of gravity.
        self._surprise = 0j  # Recent change of velocity that the model does not explain.
        self._steady = 0j  # The slow part of what it does not explain, in m/s², in the body.
        self._thrust = Thrust()
        self._forces_n = [0.0] * len(self._thrust.shares)  # Allowing for the time to spin up.
        self._wrench = Wrench()
        self._stamp = self._age_s = self._thrust_age_s = self._bump_s = 0.0
        self._due_s, self._settled = settings.settle_s, False
        self._status_at = -math.inf

    def on_thrust(self, thrust: Thrust) -> None:
        if math.isfinite(sum(thrust)):
            self._thrust, self._thrust_age_s = thrust, 0.0

    def on_down(self, sample: RangeSample) -> None:
        if not (self.attitude and sample.range_m < math.inf and sample.range_m != 0):
            return
        if (age_s := self._sonar_clock.age_s(sample.stamp, self._stamp)) is not None:
            # The sonar hears the nearest point in its cone, so a small tilt changes nothing.
            range_m = sample.range_m + self.height.climb_mps * age_s
            self._sonar_check.on_echo(self.settings.height, range_m)

    def on_ground_velocity(self, seen: GroundVelocity) -> None:
        turn_error_radps, attitude = self.level.correct(seen), self.attitude
        if attitude and self._obedience:  # At rest, `YawBias` has better evidence.
            most_radps = self.settings.attitude.max_bias_radps
            self._yaw_bias.radps = clamp(self._yaw_bias.radps - turn_error_radps, most_radps)
            attitude.bias = *attitude.bias[:2], self._yaw_bias.radps

    def on_external_pose(self, pose: ExternalPose) -> None:
        self._poses.on_pose(pose)

    def external_origin(self) -> ExternalOrigin | None:
        """Return where the external poses' frame lies in `odom`, twice a second while they come."""
        return self._poses.origin()

    def on_frame(self, frame: Frame) -> None:
        self._yaw_bias.on_frame(frame)

    def status(self) -> EstimatorStatus | None:
        """Return how far the state can be trusted, unless that was said less than 0.1 s ago."""
        if self._age_s - self._status_at < _STATUS_EVERY_S - 1e-3:
            return None
        self._status_at, sonar, obedience = self._age_s, self._sonar_check, self._obedience
        max_bias_radps = self.settings.attitude.max_bias_radps
        faults = dict(obedience.faults) if obedience else {}
        if reason := self._imu_check.fault(max_bias_radps):
            faults["imu_false"] = reason
        if sonar.fault:
            faults["down_sonar_false"] = sonar.fault
        if self.height.unsteady:
            faults["down_sonar_noisy"] = ""
        if reason := self._poses.fault:
            faults["external_pose_lost"] = reason
        trust = self.height.echo_age_s, sonar.touchdown, sonar.wants_dip
        return EstimatorStatus(self._stamp, *trust, tuple(faults), tuple(faults.values()))

    def on_imu(self, sample: ImuSample) -> tuple[State | None, Bump | None]:
        """Return a state, at `rate_hz` once the filters have settled, and a bump when one begins."""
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
        self._learn_bias(self.attitude, sample, thrust, dt)
        roll, pitch, yaw = self.attitude.turn(sample.gyro, dt)
        felt_x, felt_y, felt_z = to_world(rotation(roll, pitch, yaw), sample.accel)
        expected = self._run_model(thrust, yaw, felt_z - GRAVITY, dt)
        self._check(self.attitude, sample, thrust, dt)
        bump = self._explain(self.attitude, complex(felt_x, felt_y) * dt - expected, dt)
        self._position += self.level.velocity * dt
        if self._poses.in_use:
            self._follow_poses(self.attitude, expected, dt)
        if self._age_s + dt / 2 < self._due_s or self._waits_for_bias(thrust):
            return None, bump
        self._settled = True
        self._due_s = max(self._due_s + 1 / self.settings.rate_hz, self._age_s)
        return self._state(self.attitude), bump

    def _waits_for_bias(self, thrust: Thrust) -> bool:
        """Tell whether to put off the first state, and so the take-off, while the gyro is measured.

        In flight, a view with few depths cannot tell the gyro's bias from a slide.
        """
        is_let_go = abs(self.height.climb_mps) > _LET_GO_MPS
        if self._settled or thrust.armed or self._poses.in_use or is_let_go:
            return False
        return (
            self._yaw_bias.needs_longer and self._age_s < _LONGEST_SETTLING * self.settings.settle_s
        )

    def _follow_poses(self, attitude: AttitudeFilter, modelled: complex, dt: float) -> None:
        """Correct the velocity, the gyro's bias, the position and the heading by external poses."""
        self._modelled += modelled
        reckoned = Reckoning(self._stamp, self._position, attitude.yaw, self._modelled)
        if seen := self._poses.step(reckoned, dt):
            self.on_ground_velocity(seen)
        if errors := self._poses.errors:
            self._uncertainty.fix(*errors)
        shift, shift_rad = self._poses.shift(dt)
        self._position += shift
        attitude.yaw = wrap(attitude.yaw + shift_rad)

    def _learn_bias(
        self, attitude: AttitudeFilter, sample: ImuSample, thrust: Thrust, dt: float
    ) -> None:
        body, settings = self.settings.body, self.settings.attitude
        if thrust.armed or any(thrust.shares):
            self._yaw_bias.restart()
            return
        coasts_s = body.inertia_kgm2 / body.drag_angular_nms
        if self._yaw_bias.update(sample.gyro[2], coasts_s, settings.max_bias_radps, dt):
            self.level.restart_gyro(self._yaw_bias.error_radps)
        attitude.rest(settings, sample.gyro, self._yaw_bias.radps, dt)

    def _check(
        self, attitude: AttitudeFilter, sample: ImuSample, thrust: Thrust, dt: float
    ) -> None:
        """Move on the checks of the IMU, the down sonar and the motors."""
        body, height, sonar = self.settings.body, self.height, self._sonar_check
        self._imu_check.update(sample, dt, flying=thrust.armed)
        sonar.advance(body, self._wrench.vertical_n / body.vertical_mass_kg, thrust.armed, dt)
        if not thrust.armed:
            self._obedience = None
            height.rest()
            return
        self._obedience = obedience = self._obedience or Obedience(attitude)
        if obedience.sense(body, self._forces_n, sample.accel[2], height.climb_mps, dt):
            obedience.judge(body, thrust, height, sonar)

    def _run_model(self, thrust: Thrust, yaw: float, felt_up_mps2: float, dt: float) -> complex:
        """Advance on thrust and drag alone, and return the change of level velocity."""
        body = self.settings.body
        spin_up = 1 - math.exp(-dt / body.motor_lag_s)
        for motor, share in enumerate(thrust.shares):
            self._forces_n[motor] += spin_up * (body.force_n(share) - self._forces_n[motor])
        self._wrench = wrench = body.matrix.wrench(self._forces_n)
        lift_n = wrench.vertical_n - body.drag_vertical_nspm * self.height.climb_mps
        up_mps2 = lift_n / body.vertical_mass_kg
        self.height.feel(felt_up_mps2 - up_mps2, dt)
        self.height.predict(up_mps2, abs(self.level.velocity), dt)
        push_n = complex(wrench.forward_n, wrench.left_n) * complex(math.cos(yaw), math.sin(yaw))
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
        flying = sum(map(abs, self._forces_n)) > 1e-6 and self._age_s > _TILT_SETTLES_S
        if not flying:
            return None
        if abs(self._surprise) < self.settings.bump_mps:
            push_mps2 = self._wrench.forward_n / self.settings.body.level_mass_kg
            if measured := self._thrust_meter.add(push_mps2, (sudden / facing).real, dt):
                self.level.correct_thrust(*measured)
            return None
        jolt, self._surprise, self._steady, self._bump_s = self._surprise, 0j, 0j, _BUMP_LASTS_S
        self._rebound(jolt / abs(jolt))
        return Bump(self._stamp, jolt.real, jolt.imag)

    def _rebound(self, away: complex) -> None:
        """Set the velocity to a slow move off the surface, whatever it was believed to be.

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
        variances = self._uncertainty.variances(self._age_s)
        return State(self._stamp, position, *angles, velocity, attitude.rates, *variances)
