"""The optional sideways motor, from a command to the pins."""

import math
import time

import pytest
from support.flights import SIDEWAYS, fault_flight, flight_in, fly, open_view, reasons, take_off
from support.programs import wait_for
from support.supervised import Blimp

from fibi_control.actuation.bridges import open_bridges
from fibi_control.actuation.cutoff import Cutoff
from fibi_control.actuation.motors import MotorGate, MotorSettings
from fibi_control.pilots import make_pilot
from fibi_control.pilots.base import PilotSettings
from fibi_control.planning.explore_goal import ExploreGoal
from fibi_control.planning.planner import plan
from fibi_control.stop.line import Request, Role
from fibi_core import pigpiod
from fibi_core.errors import FibiError
from fibi_core.settings.schema import for_all, load, merged, profile_files, read_overrides
from fibi_core.signals import Bump, Command, Mode, State, Thrust
from fibi_sim.evaluation.flight import SCHEMAS

FITTED = {"body.sideways_motor": True}
ALL_NODES = SCHEMAS | {"motors": MotorSettings}
EVERYWHERE = for_all(ALL_NODES, SIDEWAYS)
ZERO_W = read_overrides(profile_files(["zero-w"]), SCHEMAS)
MOTORS = load(MotorSettings, "motors", {"run": 7, **SIDEWAYS})
AT_REST = State(1.0, (5.0, 5.0, 1.2), 0.0, 0.0, 0.0, (0.0, 0.0, 0.0), (0.0, 0.0, 0.0))


def test_the_profile_fits_the_motor_and_the_simulator_adds_its_mass():
    assert read_overrides(profile_files(["sideways"]), ALL_NODES) == EVERYWHERE
    plain, fitted = (flight_in(shared=each).simulator.blimp.body for each in ({}, SIDEWAYS))
    assert fitted.mass_kg - plain.mass_kg == pytest.approx(0.003)


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        (FITTED, "has no pins"),
        ({"pins.sideways_a": 20}, "must both be"),
        ({"pins.sideways_a": 20, "pins.sideways_b": 2}, "must both be"),
        (SIDEWAYS | {"pins.front_echo": 21}, "are both 21"),
    ],
)
def test_pins_that_cannot_be_right_are_refused(changes, words):
    with pytest.raises(FibiError, match=words):
        load(MotorSettings, "motors", changes)


def test_without_the_motor_its_pins_are_free():
    pins = load(MotorSettings, "motors", {"pins.front_echo": 21}).pins
    assert pins.motors == [12, 13, 5, 6, 19, 26]


def test_every_source_of_a_sidestep_is_limited():
    blimp = Blimp("explore", **FITTED)
    assert blimp.run(0.2, pilot=Command(left_mps=-9.0)).left_mps == -0.2
    assert blimp.run(0.2, manual=Command(left_mps=9.0)).left_mps == 0.2
    assert (blimp.told.mode, "reduced" in blimp.told.notice) == (Mode.TELEOP, True)
    assert blimp.run(2.0).left_mps == 0.0


def test_without_the_motor_a_sidestep_gets_a_notice_and_takes_nothing_over():
    piloted, driven = Blimp("explore"), Blimp("explore")
    setpoints = (
        piloted.run(0.2, pilot=Command(0.2, left_mps=0.1)),
        driven.run(0.2, manual=Command(left_mps=0.1)),
    )
    for blimp, setpoint in zip((piloted, driven), setpoints, strict=True):
        assert (setpoint.forward_mps, setpoint.left_mps, blimp.told.mode) == (0.2, 0, Mode.EXPLORE)
        assert "no sideways motor" in blimp.told.notice


@pytest.mark.parametrize("left_mps", [0.15, -0.15])
def test_it_sidesteps_without_turning_knows_it_and_stops(left_mps):
    flight = flight_in(shared=SIDEWAYS)
    truth = fly(flight, 10.0, Command(left_mps=left_mps))[-1]
    assert (truth.forward_mps, truth.left_mps) == pytest.approx((0.0, left_mps), abs=0.04)
    assert abs(truth.yaw) < 0.1
    assert flight.supervisor.health.state.left_mps == pytest.approx(truth.left_mps, abs=0.04)
    assert abs(fly(flight, 7.0)[-1].left_mps) < 0.03


def test_it_cancels_the_slide_of_a_turn():
    def most_slide_mps(shared):
        flight = flight_in(shared=shared)
        fly(flight, 5.0, Command(0.25))
        return max(abs(truth.left_mps) for truth in fly(flight, 6.0, Command(0.25, 0.0, 0.4)))

    assert most_slide_mps(SIDEWAYS) < 0.1 < 0.25 < most_slide_mps({})


@pytest.mark.parametrize("profile", [{}, ZERO_W], ids=["default", "zero-w"])
@pytest.mark.parametrize(
    ("fault", "command"),
    [
        ("sideways_reversed", Command(left_mps=0.15)),
        ("sideways_reversed", Command(0.25, 0.0, 0.5)),
        ("sideways_dead", Command(left_mps=-0.15)),
        ("sideways_dead", Command(0.25, 0.0, 0.5)),
        ("left_dead", Command(0.25, left_mps=0.15)),
    ],
)
def test_a_motor_that_disobeys_is_stopped_and_named(fault, command, profile):
    flight = take_off(fault_flight(faults={fault}, **merged(profile, **EVERYWHERE)))
    fly(flight, 1.0)
    fly(flight, 6.0, command)
    assert (flight.supervisor.mode, flight.duties) == (Mode.IDLE, [0, 0, 0, 0])
    assert "The {} motor is {}".format(*fault.split("_")) in reasons(flight)["not_obeying"]


def test_a_sound_motor_is_not_accused():
    flight = take_off(fault_flight(**EVERYWHERE))
    for way in (1, -1, 1, -1):
        fly(flight, 3.0, Command(0.2 * way, 0.0, 0.6, left_mps=0.2 * way))
    assert (flight.supervisor.mode, reasons(flight).get("not_obeying")) == (Mode.TELEOP, None)


def seeing(shared, state):
    pilot = make_pilot(load(PilotSettings, "pilot", shared))
    pilot.on_state(state)
    return pilot


def test_rollouts_know_that_slide_is_cancelled_and_only_then_sidestep():
    def rollouts(shared):
        sliding = AT_REST._replace(velocity=(0.0, 0.2, 0.0))
        pilot = seeing(shared, sliding)
        pilot.on_prediction(open_view(1.0))
        goal = ExploreGoal(pilot.settings.body, 0.6)
        goal.update(0.3, open_view(1.0), sliding, pilot.mapper)
        found = goal.candidates(situation := pilot.situation(sliding))
        goal.cost = lambda *_: -1e6 * found.first_speed_mps.imag
        hover = (found.first_speed_mps == 0) & (found.first_turn_radps == 0)
        return found.motion.velocity[-1, hover].imag.item(), plan(goal, situation).left_mps

    assert rollouts({}) == pytest.approx((0.2 * math.exp(-4.8 * 0.0125 / 0.1715), 0.0))
    assert rollouts(FITTED) == pytest.approx((0.0, 0.105), abs=0.002)


@pytest.mark.parametrize(("shared", "left_mps"), [({}, 0.0), (FITTED, 0.2)])
def test_it_backs_off_sideways_from_a_touch_on_the_right(shared, left_mps):
    pilot = seeing(shared, AT_REST)
    pilot.on_bump(Bump(1.0, 0.0, 0.1))
    command = pilot.on_prediction(open_view(1.0))
    assert (command.forward_mps, command.left_mps) == pytest.approx((0.0, left_mps), abs=0.05)


def test_the_gate_gives_a_fourth_duty_and_stops_it_too():
    gate = MotorGate(
        load(MotorSettings, "motors", {"run": 7, "sideways.reversed": True, **SIDEWAYS})
    )
    for armed in (False, True):
        gate.on_thrust(Thrust(sideways=0.001, run=7, armed=armed), 0.0, 0.0)
    assert gate.duties(0.0) == pytest.approx([0.0, 0.0, 0.0, -0.109])
    assert gate.duties(0.6) == [0, 0, 0, 0]


def run_sideways(write, board, duty):
    def running():
        write([0.0, 0.0, 0.0, duty])
        time.sleep(0.03)
        return board.state["duties"] == [0, 0, 0, duty]

    wait_for(running, "the sideways motor")


@pytest.mark.parametrize("duty", [0.5, -0.5])
def test_the_dead_man_and_closing_each_stop_the_fourth_motor(four_motors, duty):
    with pigpiod.connect() as pi:
        with open_bridges(pi, MOTORS.pins, 800) as bridges:
            run_sideways(bridges.write, four_motors, duty)
            four_motors.wait_until_still()
        with open_bridges(pi, MOTORS.pins, 800) as bridges:
            run_sideways(bridges.write, four_motors, duty)
        assert not four_motors.running


def test_the_emergency_stop_cuts_the_fourth_motor(four_motors):
    cutoff = Cutoff("")
    try:
        with pigpiod.connect() as pi, cutoff.driving(pi, MOTORS.pins, 800):
            run_sideways(cutoff.write, four_motors, -0.5)
            with Request("", True, [Role.MOTORS]) as request:
                assert request.answer(Role.MOTORS).ok
            assert not four_motors.running
    finally:
        cutoff.close()
