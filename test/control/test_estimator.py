import math

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.flights import CAMERA_ONLY, flight_in, fly, hall_with

from fibi_control.estimation.estimator import Estimator, EstimatorSettings
from fibi_control.estimation.yaw_bias import YawBias
from fibi_core.media.images import encode_jpeg
from fibi_core.settings.schema import load
from fibi_core.signals import Command, Frame, GroundVelocity, ImuSample, RangeSample


def estimator():
    return Estimator(load(EstimatorSettings, "estimator"))


def test_a_table_passing_below_changes_no_height():
    flight = flight_in(hall_with((2.0, 0.0, 1.2, 3.0, 0.75)))
    truths = fly(flight, 10.0, Command(0.25))
    assert flight.estimator.height.surface_m == pytest.approx(0.75, abs=0.05)
    truths += fly(flight, 10.0, Command(0.25))
    assert flight.estimator.height.surface_m == 0
    assert max(abs(truth.position[2] - 1.2) for truth in truths) < 0.06


def test_the_gyros_bias_is_learned_before_take_off():
    flight = flight_in()
    assert abs(flight.simulator.imu.gyro_bias[2]) > 0.003
    assert abs(fly(flight, 30.0)[-1].rates[2]) < 0.003


def test_the_sideways_slide_after_a_turn_is_known():
    flight = flight_in(simulator={"mismatch": 0.0})
    fly(flight, 8.0, Command(0.3))
    truth = fly(flight, 3.0, Command(0.2, 0.0, 0.6))[-1]
    assert truth.velocity[1] < -0.1
    assert flight.pilot.poses.latest.velocity[1] == pytest.approx(truth.velocity[1], abs=0.02)


def test_a_wall_is_felt_and_free_flight_is_not():
    flight = flight_in(hall_with((3.5, 0.0, 0.2, 6.0, 2.5)), shared=CAMERA_ONLY)
    while not flight.simulator.score.contacts:
        assert flight.pilot.bump is None
        fly(flight, 0.02, Command(0.25))
    fly(flight, 1.0)
    assert flight.pilot.bump.x_mps < -0.03
    believed, truth = flight.supervisor.health.state, flight.simulator.truth
    assert believed.velocity[0] == pytest.approx(truth.velocity[0], abs=0.15)  # 0.3 if unfelt.


def test_a_badly_biased_accelerometer_feels_no_bumps_in_hard_turns():
    flight = flight_in()
    flight.simulator.imu._accel_bias[:2] = 0.2, -0.2
    for turn_radps in (0.6, -0.6) * 4:
        fly(flight, 4.0, Command(0.1, 0.0, turn_radps))
    assert flight.pilot.bump is None


def test_lost_echoes_and_ghosts_move_nothing():
    subject = estimator()
    for index, range_m in enumerate(
        [1.2] * 30 + [math.inf, 0.0, 1.2, 0.3, 1.2, -math.inf, 1.2] * 5
    ):
        subject.on_imu(ImuSample(index * 0.1, (0.0, 0.0, 0.0), (0.0, 0.0, 9.81)))
        subject.on_down(RangeSample(index * 0.1, range_m))
        assert subject.height.height_m == pytest.approx(1.2, abs=0.01)


def readings(limit):
    return st.tuples(*[st.floats(-limit, limit) | st.just(math.nan)] * 3)


@given(st.lists(st.tuples(st.floats(-1, 1), readings(35), readings(160), st.floats(width=32))))
def test_no_reading_poisons_the_state(events):
    subject, stamp = estimator(), 0.0
    for dt, gyro, accel, range_m in events:
        subject.on_imu(ImuSample(stamp := stamp + dt, gyro, accel))
        subject.on_down(RangeSample(stamp, range_m))
    calm = [ImuSample(stamp + i * 0.1, (0.0, 0.0, 0.0), (0.0, 0.0, 9.81)) for i in range(30)]
    states = [state for sample in calm if (state := subject.on_imu(sample)[0])]
    assert states[-1].finite


def test_the_variances_grow_with_no_fix_and_a_fix_narrows_them():
    subject, states = estimator(), []
    for step in range(200):
        states.append(subject.on_imu(ImuSample(step / 10, (0, 0, 0), (0, 0, 9.81)))[0])
        if step < 100:
            subject.on_down(RangeSample(step / 10, 1.2))
        else:
            subject.level.correct(GroundVelocity(step / 10, 0.0, 0.0, (1e-5, 0.0, 1e-5)))
    (x_before, _, z_before, *_), (x_after, _, z_after, *_) = (
        states[step].pose_variances for step in (99, -1)
    )
    assert 0 < x_before < x_after
    assert z_before < 0.05**2 < 0.2**2 < z_after
    assert 0 < states[-1].twist_variances[0] < states[99].twist_variances[0] / 4


def rested(view):
    """Return what is learned of a gyro that reads 0.02 rad/s, while the camera shows `view`."""
    learner, rng = YawBias(), np.random.default_rng(0)
    for step in range(30):
        learner.update(rng.normal(0.02, 0.003), 6.75, 0.15, 0.05)
        learner.on_frame(Frame(0.05 * step, encode_jpeg(view(step))))
    return learner


def test_a_still_view_makes_the_gyros_bias_sure():
    paper = cv2.resize(np.random.default_rng(0).integers(0, 255, (24, 32), np.uint8), (160, 120))
    seen, blind = rested(lambda _: paper), rested(lambda _: np.zeros_like(paper))
    assert seen.radps == pytest.approx(0.02, abs=seen.error_radps)
    assert seen.error_radps < 0.003 < 0.008 < blind.error_radps


@pytest.mark.parametrize("detailed", [True, False])
def test_the_first_state_waits_until_the_bias_is_sure_which_takes_longer_before_a_blank_wall(
    detailed,
):
    each, rng, step, state = estimator(), np.random.default_rng(0), 0, None
    view = cv2.resize(rng.integers(0, 255, (24, 32), np.uint8), (160, 120)) * detailed
    while not state:
        step += 1
        gyro = 0.0, 0.0, rng.normal(0.02, 0.003)
        state, _ = each.on_imu(ImuSample(0.05 * step, gyro, (0.0, 0.0, 9.81)))
        each.on_frame(Frame(0.05 * step, encode_jpeg(view)))
    assert (state.stamp < 2.0) == detailed
    assert state.stamp < 4.6
    assert each.level.variances()[1] < 0.005**2


def test_a_blimp_that_is_sinking_does_not_wait_for_the_bias():
    each, rng, step, state = estimator(), np.random.default_rng(0), 0, None
    blank = encode_jpeg(np.zeros((120, 160), np.uint8))
    while not state:
        step += 1
        gyro = 0.0, 0.0, rng.normal(0.02, 0.003)
        state, _ = each.on_imu(ImuSample(0.05 * step, gyro, (0.0, 0.0, 9.81)))
        each.on_frame(Frame(0.05 * step, blank))
        each.on_down(RangeSample(0.05 * step, 1.2 - 0.04 * (0.05 * step) ** 2))
    assert state.stamp < 2.0


def test_a_view_of_level_stripes_shows_no_spin():
    stripes = 120 + 80 * np.sin(np.arange(120) / 2)[:, None]
    specks = cv2.resize(np.random.default_rng(0).normal(0, 6, (24, 32)), (160, 120))
    learner = rested(lambda step: (stripes + np.roll(specks, step // 4, axis=1)).astype(np.uint8))
    assert learner.radps == pytest.approx(0.02, abs=0.003)
