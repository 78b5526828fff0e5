"""Who is in command, and how old a message may be."""

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.supervised import Blimp

from fibi_control.safety.modes import Event, next_mode
from fibi_core.clocks import BlimpClock, SourceClock
from fibi_core.signals import Command, Health, Mode, RangeSample

TREMBLING = Command(0.01, -0.01, 0.03)


@pytest.mark.parametrize("mode", ["land", "explore"])
@pytest.mark.parametrize("stick", [Command(), TREMBLING, Command(0.2)], ids=["zero", "drift", "on"])
def test_a_control_that_nobody_moves_cancels_no_mode(mode, stick):
    blimp = Blimp("teleop")
    blimp.run(1, stick)
    assert blimp.ask(mode)[0]
    blimp.run(3, stick)
    assert blimp.told.mode == mode
    assert blimp.run(0.1, Command(turn_radps=0.3)).turn_radps == 0.3
    assert blimp.told.mode is Mode.TELEOP


def test_a_lone_command_to_rest_is_answered_with_the_way_to_hover():
    blimp = Blimp("explore")
    blimp.run(0.1, Command())
    assert "fibi mode teleop" in blimp.told.notice


def test_a_joystick_at_rest_does_not_cancel_what_the_cockpit_asks():
    blimp = Blimp("teleop")
    blimp.run(0.5, Command())
    blimp.supervisor.on_manual(Command(0.2), blimp.now, "cmd_vel_stamped")
    assert blimp.run(0.3, Command()).forward_mps == 0.2


def test_letting_go_ends_the_steering_of_a_forced_landing():
    blimp = Blimp("explore")
    blimp.run(3, volts=3.0)
    assert blimp.run(0.2, Command(0.1)).forward_mps == 0.1
    assert blimp.run(0.1, Command()).forward_mps == 0


def steer(blimp, seconds, behind_s):
    for _ in range(round(10 * seconds)):
        setpoint = blimp.run(0.1, Command(0.2, stamp=blimp.now - behind_s))
    return setpoint.forward_mps


@pytest.mark.parametrize("behind_s", [1.5, 10, 50])
def test_late_commands_are_dropped_and_named_however_long_they_keep_coming(behind_s):
    blimp = Blimp("teleop")
    assert steer(blimp, 20, behind_s) == 0
    assert "behind the blimp's clock" in blimp.told.notice
    assert steer(blimp, 0.1, 0.2) == 0.2


@pytest.mark.parametrize("behind_s", [-5, -86400, 3600])
def test_a_sender_with_another_clock_is_followed_and_its_late_commands_are_not(behind_s):
    blimp = Blimp("teleop")
    assert steer(blimp, 2, behind_s) == 0.2
    assert "Accepting" in blimp.told.notice
    assert steer(blimp, 5, behind_s + 3) == 0


def test_a_late_request_may_end_a_flight_but_not_start_one():
    blimp = Blimp()
    assert (
        "delayed the request" in blimp.supervisor.set_mode("explore", blimp.now, blimp.now - 3)[1]
    )
    assert blimp.supervisor.set_mode("explore", blimp.now, blimp.now - 0.5)[0]
    assert blimp.supervisor.set_mode("land", blimp.now, blimp.now - 60)[0]


def test_commands_that_rest_on_old_frames_hover_it():
    blimp = Blimp("explore")
    for _ in range(10):
        setpoint = blimp.run(0.1, pilot=Command(0.2, cause_stamp=blimp.now - 3))
    assert setpoint.forward_mps == 0
    assert "about 3 s behind" in blimp.told.reason


@pytest.mark.parametrize(("lag_s", "words"), [(3600, "4,000 s behind"), (-20, "20 s ahead of")])
def test_a_camera_with_another_clock_is_named(lag_s, words):
    blimp = Blimp("explore")
    assert blimp.run(1.5, lag=lag_s).forward_mps == 0
    assert words in blimp.told.reason


def test_a_late_echo_from_ahead_is_no_brake():
    blimp = Blimp("explore")
    for _ in range(15):
        blimp.supervisor.health.on_front(RangeSample(blimp.now - 2, 3.0), blimp.now)
        blimp.run(0.1, front=None)
    assert blimp.told.failsafe == "front_sonar_lost"
    assert "2 s behind" in blimp.told.reason


@pytest.mark.parametrize("step_s", [-3600, -2, 2, 3600])
def test_a_step_of_the_blimps_own_clock_goes_unnoticed(step_s):
    blimp = Blimp("explore")
    blimp.run(1)
    blimp.clock_s += step_s
    assert all(blimp.run(0.1).forward_mps == 0.2 for _ in range(30))


def test_odometry_that_falls_behind_is_as_old_as_its_stamps_say():
    clock = BlimpClock()
    ages_s = [clock.age_s(1000 + 0.05 * step, 0.1 * step) for step in range(21)]
    assert ages_s[-1] == pytest.approx(1.0, abs=0.01)


@given(st.sampled_from([0, -7, 500, -1e9]), st.lists(st.floats(0, 50), max_size=60))
def test_no_run_of_delays_makes_an_old_message_count_as_fresh(offset_s, delays_s):
    clock, now = SourceClock(oldest_s=1.0), 2e9
    for _ in range(15):
        clock.age_s((now := now + 0.1) - offset_s, now)
    for delay_s in delays_s:
        age_s = clock.age_s((now := now + 0.1) - offset_s - delay_s, now)
        on_the_blimps_clock = abs(offset_s + delay_s) < 1
        assert age_s is None or on_the_blimps_clock or age_s == pytest.approx(delay_s, abs=0.02)


def test_a_second_pilot_hovers_it_and_leaves_it_steerable():
    blimp = Blimp("explore")
    blimp.supervisor.health.rival_pilots = "Two."
    assert blimp.run(0.1)[:3] == (True, 0.0, 0.0)
    assert blimp.run(0.1, Command(0.2)).forward_mps == 0.2


def test_a_failed_node_hovers_it_until_someone_asks_for_autonomy_again():
    blimp = Blimp("explore")
    blimp.supervisor.on_node_failure(Health("recorder", "The recorder failed.", {}))
    assert blimp.run(5)[:3] == (True, 0.0, 0.0)
    assert blimp.ask("teleop")[0]
    blimp.run(0.1)
    assert "The recorder failed." in blimp.told.reason
    assert blimp.ask("explore")[0]
    assert blimp.run(0.1).forward_mps == 0.2


@pytest.mark.parametrize("event", [*Event, Mode.LAND, Mode.IDLE])
def test_nothing_but_a_request_for_flight_leaves_idle(event):
    assert next_mode(Mode.IDLE, event) is Mode.IDLE
