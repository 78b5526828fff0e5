"""Motion capture, from the simulator to `odom`, in lock-step."""

import cmath
import itertools
import math

import pytest
from support.flights import flight_in, fly

from fibi_core.geometry import to_euler, to_quaternion, wrap
from fibi_core.signals import Command
from fibi_sim.conditions import name_conditions

CIRCLE = Command(0.2, 0.0, 0.3)


class Tracked:
    """Flies circles in a draught with no camera. `change` alters each pose from `from_s` on."""

    def __init__(self, seconds=20.0, change=None, from_s=0.0, shared=None, estimator=(), **mocap):
        mocap = {f"mocap.{name}": value for name, value in {"rate_hz": 25.0, **mocap}.items()}
        simulator = {"seed": 800, "draught_mps": 0.06, "imu_hz": 25.0, "physics_hz": 50.0, **mocap}
        flight = flight_in(shared=shared, simulator=simulator, estimator=dict(estimator))
        track, self.flight = flight.simulator.track, flight

        def changed():
            pose = track()
            return change(pose) if pose and change and pose.stamp >= from_s else pose

        flight.simulator.track = changed
        self.pairs, self.reasons = [], {}
        while flight.time_s < seconds:
            flight.supervisor.on_manual(CIRCLE, flight.time_s)
            flight.step()
            if (state := flight.pilot.poses.latest) and state.stamp == flight.time_s:
                self.pairs.append((state, flight.simulator.truth))
            self.reasons[flight.time_s] = self.fault

    @property
    def fault(self):
        return self.flight.supervisor.health.faults(self.flight.time_s).get("external_pose_lost")

    @property
    def position_error_m(self):
        (start, true_start), (end, true_end) = self.pairs[0], self.pairs[-1]
        moved = true_end.level_position - true_start.level_position
        turn = cmath.rect(1, start.yaw - true_start.yaw)
        return abs(end.level_position - start.level_position - moved * turn)

    @property
    def velocity_error_mps(self):
        """RMS, over the last 5 s."""
        errors = [math.dist(a.velocity[:2], b.velocity[:2]) for a, b in self.pairs[-125:]]
        return math.hypot(*errors) / len(errors) ** 0.5

    def assert_smooth(self):
        for (before, true_before), (after, true_after) in itertools.pairwise(self.pairs):
            assert abs(after.level_position - before.level_position) < 0.03
            assert abs(wrap(after.yaw - before.yaw - true_after.yaw + true_before.yaw)) < 0.005

    def assert_corrected(self, within_m=0.05):
        self.assert_smooth()
        assert self.fault is None
        assert self.position_error_m < within_m
        assert self.velocity_error_mps < 0.025


def turned(pose, body_rad=0.0, room_rad=0.0, shift=0j):
    roll, pitch, yaw = to_euler(*pose.orientation)
    place = complex(*pose.position[:2]) * cmath.rect(1, room_rad) + shift
    orientation = to_quaternion(roll, pitch, yaw + body_rad + room_rad)
    return pose._replace(position=(place.real, place.imag, 1.2), orientation=orientation)


def test_poses_remove_the_drift_and_are_off_by_default():
    alone, tracked = Tracked(rate_hz=0.0), Tracked()
    tracked.assert_corrected()
    assert alone.position_error_m > 5 * tracked.position_error_m
    assert alone.velocity_error_mps > 2 * tracked.velocity_error_mps
    assert not any(alone.reasons.values())
    assert not any(tracked.reasons.values())
    variances = [each.pairs[-1][0].pose_variances[0] for each in (tracked, alone)]
    assert variances[0] < 0.05**2 < variances[1]


def test_a_flight_with_motion_capture_is_custom():
    for rate_hz, name in ((0.0, "standard"), (10.0, "custom")):
        simulator = {"mocap.rate_hz": rate_hz, "camera_hz": 10.0, "draught_mps": 0.03}
        assert name_conditions(flight_in(simulator=simulator).simulator.settings) == name


@pytest.mark.parametrize("mocap", [{"delay_s": 0.5}, {"rate_hz": 2.0}])
def test_late_or_slow_poses_still_count(mocap):
    Tracked(**mocap).assert_corrected(within_m=0.08)


@pytest.mark.parametrize("stamp", [lambda s: 0.0, lambda s: s + 1.7e9, lambda s: s - 500])
def test_another_clock_or_none_is_followed(stamp):
    Tracked(change=lambda pose: pose._replace(stamp=stamp(pose.stamp))).assert_corrected(0.15)


def test_a_clock_that_looks_like_a_slow_link_is_named_and_can_be_ignored():
    def behind(pose):
        return pose._replace(stamp=pose.stamp - 5)

    assert "5 s behind" in Tracked(3.0, behind).fault
    Tracked(change=behind, shared={"external.use_stamps": False}).assert_corrected(0.08)


def test_a_drop_out_is_reported_and_its_drift_is_taken_out_slowly():
    tracked = Tracked(29.0, dropout_s=6.0, dropout_every_s=18.0)
    tracked.assert_corrected()
    lost = [time_s for time_s, reason in tracked.reasons.items() if reason]
    assert (min(lost), max(lost)) == pytest.approx((13.6, 18.1), abs=0.3)
    assert tracked.flight.supervisor.mode.value == "teleop"


@pytest.mark.parametrize(
    "change",
    [
        lambda pose: turned(pose, shift=3 + 1j),
        lambda pose: turned(pose, shift=0.2j),
        lambda pose: turned(pose, room_rad=2.0),
        lambda pose: turned(pose, body_rad=math.pi) if pose.stamp < 13 else pose,
        lambda pose: turned(pose, shift=1.0) if round(pose.stamp * 25) % 20 == 0 else pose,
    ],
    ids=["far", "near", "new frame", "flipped for a while", "strays"],
)
def test_a_jump_never_reaches_odom(change):
    Tracked(change=change, from_s=10.0).assert_corrected(within_m=0.08)


@pytest.mark.parametrize(
    ("fields", "words"),
    [
        (lambda pose: {"position": (math.nan, 0.0, 0.0)}, "NaN"),
        (lambda pose: {"position": (1e300, pose.stamp, 0.0)}, "too large"),
        (lambda pose: {"position": tuple(1000 * m for m in pose.position)}, "metres"),
        (lambda pose: {"orientation": (0.0, 0.0, 0.0, 0.0)}, "not set"),
        (lambda pose: {"orientation": (0.0, 0.0, 0.0, 1.0)}, "not set"),
        (lambda pose: {"orientation": to_quaternion(math.pi / 2, 0, pose.stamp)}, "z axis"),
        (lambda pose: {"position": (1, 2, 1), "orientation": to_quaternion(0, 0, 1)}, "repeats"),
    ],
)
def test_poses_that_cannot_be_right_are_named(fields, words):
    tracked = Tracked(5.0, lambda pose: pose._replace(**fields(pose)))
    tracked.assert_smooth()
    assert words in tracked.fault


@pytest.mark.parametrize("yaw_deg", [90.0, 180.0])
def test_a_body_that_faces_the_wrong_way_is_dropped_until_the_settings_say_so(yaw_deg):
    def change(pose):
        return turned(pose, body_rad=math.radians(yaw_deg))

    wrong = Tracked(change=change)
    assert "external_pose.yaw_deg" in wrong.fault
    assert max(truth.speed_mps for _, truth in wrong.pairs) < 0.45
    Tracked(change=change, estimator={"external_pose.yaw_deg": yaw_deg}).assert_corrected()


def test_the_origin_puts_the_poses_on_odom_and_stops_with_them():
    poses, origins = [], []
    flight = Tracked(8.0, change=lambda pose: poses.append(pose) or pose).flight
    flight.localiser.on_external_origin = origins.append
    fly(flight, 2)
    stamp, x_m, y_m, yaw_rad = origins[-1]
    place = complex(x_m, y_m) + complex(*poses[-1].position[:2]) * cmath.rect(1, yaw_rad)
    assert abs(place - flight.pilot.poses.latest.level_position) < 0.06
    flight.simulator.track = lambda: None
    fly(flight, 3)
    assert origins[-1].stamp < stamp + 0.6
