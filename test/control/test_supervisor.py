import math

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support.programs import ROOT
from support.supervised import DARK, Blimp

from fibi_control.actuation.controller import Controller, ControllerSettings
from fibi_control.actuation.motors import MotorGate, MotorSettings
from fibi_control.safety.failsafes import FAILSAFES
from fibi_control.safety.modes import MODES
from fibi_control.safety.other_publishers import OtherPublishers
from fibi_control.safety.supervisor import Supervisor
from fibi_core.settings.schema import load
from fibi_core.signals import Command, Mode, Thrust

RUN = 7


def test_a_manual_command_takes_over_and_the_pilot_never_takes_back():
    blimp = Blimp("explore")
    assert blimp.run(0.1).forward_mps == 0.2
    assert blimp.run(0.1, Command(turn_radps=0.3))[1:3] == (0.0, 0.3)
    assert blimp.run(1.4).turn_radps == 0.3
    assert blimp.run(0.2)[:3] == (True, 0.0, 0.0)
    assert blimp.run(30)[:3] == (True, 0.0, 0.0)
    assert blimp.told.mode is Mode.TELEOP


@pytest.mark.parametrize(
    ("mode", "command", "words", "forward_mps"),
    [
        ("idle", Command(0.2), "the mode is idle", 0.0),
        ("teleop", Command(0.2, math.nan), "NaN", 0.0),
        ("teleop", Command(1e308, 1e308), "reduced", 0.5),
    ],
)
def test_a_command_that_is_not_obeyed_is_explained(mode, command, words, forward_mps):
    blimp = Blimp(mode)
    assert blimp.run(0.1, command).forward_mps == forward_mps
    assert words in blimp.told.notice


def test_the_emergency_stop_latches_and_clears_to_idle():
    blimp = Blimp("explore")
    blimp.supervisor.set_estop(True)
    assert "emergency stop" in blimp.ask("explore")[1]
    blimp.supervisor.set_estop(False)
    assert not blimp.run(1).armed
    assert blimp.ask("teleop") == (True, "")


def test_hardware_starts_in_idle_whatever_its_settings_say():
    assert not Blimp(start_mode="explore").run(1).armed


@pytest.mark.parametrize(
    ("change", "failsafe"),
    [
        ({"height": None}, "imu_lost"),
        ({"motors": None}, "motors_lost"),
        ({"motors": "Ill."}, "motors_lost"),
    ],
)
def test_a_stop_is_not_undone_by_recovery(change, failsafe):
    blimp = Blimp("explore")
    healthy = dict(blimp.inputs)
    assert not blimp.run(2, **change).armed
    assert blimp.told.failsafe == failsafe
    assert not blimp.run(2, **healthy).armed
    assert blimp.told[:3] == (Mode.IDLE, "nobody", "")


@pytest.mark.parametrize(
    ("change", "failsafe"),
    [
        ({"frame": None}, "camera_stale"),
        ({"lag": 2.0}, "camera_stale"),
        ({"noise": False}, "camera_frozen"),
        ({"frame": DARK}, "camera_dark"),
        ({"frame": b"junk"}, "camera_dark"),
        ({"pilot": None}, "predictor_silent"),
        ({"front": None}, "front_sonar_lost"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_blind_autonomy_hovers_and_teleop_still_works(change, failsafe):
    blimp = Blimp("explore")
    assert blimp.run(1.2, **change)[:3] == (True, 0.0, 0.0)
    assert blimp.told[:3] == (Mode.EXPLORE, "supervisor", failsafe)
    assert blimp.run(0.1, Command(0.2)).forward_mps == 0.2
    assert not blimp.ask("explore")[0]


@pytest.mark.parametrize(
    ("volts", "failsafe"), [(3.3, "battery_low"), (6.6, "battery_low"), (None, "battery_lost")]
)
def test_a_bad_battery_lands_it_and_it_can_be_steered_but_not_kept_up(volts, failsafe):
    blimp = Blimp("explore")
    blimp.run(1.5, volts=3.0)
    assert blimp.run(1, volts=3.9).forward_mps == 0.2, "a short sag is no fault"
    blimp.run(2.1 if volts else 5.1, volts=volts)
    assert blimp.told[::2][:2] == (Mode.LAND, failsafe)
    setpoint = blimp.run(0.5, Command(0.1, 0.25))
    assert (setpoint.forward_mps, setpoint.climb_mps) == (0.1, -0.15)
    assert not blimp.run(0.1, height=0.05, down=0.05).armed
    assert "battery" in blimp.ask("teleop")[1]


def test_a_flat_battery_that_creeps_back_up_stays_low():
    blimp = Blimp()
    blimp.run(3, volts=3.3)
    blimp.run(3, volts=3.6)
    assert not blimp.ask("teleop")[0]


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"height": None}, "IMU"),
        ({"down": math.inf}, "down sonar"),
        ({"front": None}, "front sonar"),
    ],
)
def test_it_stays_in_idle_and_says_which_sensor_is_unhealthy(change, words):
    blimp = Blimp()
    blimp.run(2, **change)
    accepted, reason = blimp.ask("teleop")
    assert not accepted
    assert words in reason


def test_a_sonar_that_is_left_out_is_no_fault():
    blimp = Blimp(**{"fitted.front_sonar": False, "fitted.down_sonar": False})
    blimp.run(2, front=None, down=None)
    assert blimp.ask("explore")[0]
    assert blimp.run(10).forward_mps == 0.2


@pytest.mark.parametrize("manual", [None, Command(0.2)])
def test_the_front_brake_holds_every_source_through_a_lost_echo(manual):
    blimp = Blimp("explore")
    assert 0 < blimp.run(0.1, manual, front=0.9).forward_mps < 0.15
    blimp.run(0.1, manual, front=-math.inf)
    assert blimp.run(0.3, manual, front=math.inf).forward_mps == 0
    assert blimp.told.failsafe == "front_brake"
    assert blimp.run(0.1, Command(-0.2, 0, 0.3), front=0.4)[1:3] == (-0.2, 0.3)


def test_a_restarted_nodes_ghost_is_no_rival_but_a_stranger_is():
    rivals = OtherPublishers()
    assert "imu comes from imu and simulator" in rivals.review({"imu": ["simulator", "imu"]}, 0)
    assert not rivals.review({}, 1)
    assert not rivals.review({"imu": ["imu", "imu"]}, 2) + rivals.review(
        {"imu": ["imu", "imu"]}, 22
    )
    assert rivals.review({"imu": ["imu", "imu"]}, 30)


def test_the_manual_has_the_same_table():
    rows = [
        line
        for line in (ROOT / "docs/safety.md").read_text().splitlines()
        if line.startswith("| `")
    ]
    documented = [
        tuple(cell.strip() for cell in row.split("|")[1:5]) for row in rows[: len(FAILSAFES)]
    ]
    assert documented == [
        (f"`{f.name}`", f.cause, f.response.value, "yes" if f.grounds else "no") for f in FAILSAFES
    ]


COMMANDS = st.builds(Command, st.floats(), st.floats(), st.floats())
INPUTS = {
    "height": st.floats(-1, 5) | st.just(math.nan),
    "down": st.floats(),
    "front": st.floats(),
    "volts": st.floats(0, 9),
    "pilot": COMMANDS,
}
STRAY = st.builds(
    Thrust, *[st.floats(-1, 1)] * 3, run=st.sampled_from([0, RUN, 8]), armed=st.booleans()
)
EVENTS = st.one_of(
    st.tuples(st.just("manual"), COMMANDS),
    *[st.tuples(st.just("mode"), st.sampled_from([*MODES, "warp"]))] * 3,
    st.tuples(st.just("estop"), st.booleans()),
    st.tuples(st.just("stray"), STRAY),
    st.tuples(st.sampled_from(["wait", "stall"]), st.floats(0, 2)),
    st.tuples(st.just("restart"), st.sampled_from(["controller", "motors", "supervisor"])),
    st.one_of(st.tuples(st.just(name), value | st.none()) for name, value in INPUTS.items()),
)


@settings(max_examples=200)
@given(st.lists(EVENTS, min_size=5, max_size=40))
def test_no_sequence_of_events_runs_a_motor_in_idle_or_under_emergency_stop(events):
    blimp, controller, gate = Blimp(), Controller(CONTROLLER), MotorGate(MOTORS)
    blimp.now, stopped, asked_to_fly = 100.0, False, False
    for kind, value in [("wait", 0.5), ("mode", "explore"), ("wait", 0.2), *events]:
        if kind == "manual":
            blimp.supervisor.on_manual(value, blimp.now)
        elif kind == "mode" and blimp.ask(value)[0] and value != "land":
            asked_to_fly = value != "idle"
        elif kind == "estop":
            blimp.supervisor.set_estop(stopped := value)
            asked_to_fly = asked_to_fly and not stopped
        elif (
            kind == "stray"
        ):  # From a simulator or a bag, whose stamp is old even if its run is ours.
            gate.on_thrust(
                value._replace(stamp=blimp.now - (value.run == RUN)), blimp.now, blimp.now
            )
        elif kind == "stall":
            blimp.now += value
        elif value == "controller":
            controller = Controller(CONTROLLER)
        elif value == "motors":
            gate, asked_to_fly = MotorGate(MOTORS), False
        elif value == "supervisor":
            blimp.supervisor, asked_to_fly = Supervisor(blimp.supervisor.settings), False
            blimp.supervisor.set_estop(stopped)
        elif kind in INPUTS:
            blimp.inputs[kind] = value
        for _ in range(1 + round(10 * value) if kind == "wait" else 1):
            setpoint = blimp.run(0.1, motors=gate.fault(blimp.now))._replace(
                stamp=blimp.now, run=RUN
            )
            if blimp.inputs["height"] is not None:
                controller.on_state(blimp.state(), blimp.now)
            gate.on_thrust(controller.step(setpoint, blimp.now), blimp.now, blimp.now)
            duties = gate.duties(blimp.now)
            assert all(-1 <= duty <= 1 for duty in duties)
            if stopped or not asked_to_fly or blimp.told.mode is Mode.IDLE:
                assert not any(duties)
        if (kind, value) == ("wait", 0.2) and blimp.now < 101.05:
            assert any(duties), "the events must find the motors running"


CONTROLLER = load(ControllerSettings, "controller")
MOTORS = load(MotorSettings, "motors", {"run": RUN})
