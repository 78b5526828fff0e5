"""A failsafe names the part that failed, and is not reported when nothing has."""

import math

import pytest
from support.supervised import Blimp

from fibi_core.signals import Command, EstimatorStatus, Mode

SILENT = {"height": None, "down": None, "front": None}


def test_a_stalled_link_is_not_blamed_on_the_imu():
    blimp = Blimp("explore")
    assert not blimp.run(0.6, **SILENT).armed
    assert (blimp.told.mode, blimp.told.failsafe) == (Mode.IDLE, "link_stalled")
    assert "The IMU or the estimator" not in blimp.ask("teleop")[1]
    blimp.run(0.1, motors="The controller sends no thrust commands.")
    assert "link to the Pi" in blimp.told.reason


def test_the_imu_has_a_moment_to_follow_the_sonars_back():
    blimp = Blimp("explore")
    blimp.run(0.8, **SILENT)
    blimp.run(0.2, down=1.2, front=math.inf)
    assert blimp.told.failsafe == "link_stalled"
    blimp.run(0.5)
    assert blimp.told.failsafe == "imu_lost"


def test_sonars_that_failed_long_before_do_not_excuse_the_imu():
    blimp = Blimp("teleop")
    blimp.run(2, down=None, front=None)
    blimp.run(0.6, height=None)
    assert blimp.told.failsafe == "imu_lost"


@pytest.mark.parametrize(("ago_s", "named"), [(1, True), (11, False)])
def test_a_verdict_soon_after_a_short_stall_names_the_link(ago_s, named):
    blimp = Blimp("explore")
    healthy = dict(blimp.inputs)
    blimp.run(0.3, **SILENT)
    assert blimp.run(ago_s, **healthy).armed
    blimp.supervisor.health.on_status(EstimatorStatus(faults=("not_obeying",), reasons=("Why.",)))
    blimp.run(0.1)
    assert (blimp.told.failsafe, "link" in blimp.told.reason) == ("not_obeying", named)


def unanswered():
    """Return a simulated blimp that has just started in `explore`, with no command yet."""
    blimp = Blimp(hardware=False)
    blimp.supervisor = type(blimp.supervisor)(blimp.supervisor.settings)
    blimp.supervisor.set_mode("explore", blimp.now)
    blimp.run(0.3, pilot=None)
    return blimp


def test_waiting_for_the_first_command_is_a_hover_but_no_failsafe():
    blimp = unanswered()
    assert blimp.told[:3] == (Mode.EXPLORE, "supervisor", "")
    blimp.run(0.1, pilot=Command(0.2)._replace(cause_stamp=blimp.now - 0.2))
    assert blimp.told[:3] == (Mode.EXPLORE, "pilot", "")
    assert blimp.supervisor.speed_share == pytest.approx(1)


def test_a_first_command_that_never_comes_is_a_failsafe():
    blimp = unanswered()
    blimp.run(0.6)
    assert blimp.told.failsafe == "predictor_silent"
