"""The supervisor's side of a journey: requests, goals, endings and the battery's reserve."""

import math

import pytest
from support.supervised import Blimp

from fibi_core.places import GoalPose, MapFix, Place, Progress
from fibi_core.signals import Command, FlightState, FloorMap, Mode

PLACES = Place("home", 1.0, 2.0, 0.0), Place("kitchen", 3.0, 2.0, 0.0), Place("hall", 0.0, 0.0, 0.0)
FIX = MapFix(1.0, 1.0, 2.0, math.pi / 2, 0.1, False, PLACES)


def mapped(mode="explore", fix=FIX, **overrides):
    blimp = Blimp(mode, **overrides)
    blimp.supervisor.on_fix(fix)
    blimp.supervisor.itinerary.on_map(FloorMap(0.5, -5.0, -5.0, 20, bytes(400)))
    return blimp


def ask(blimp, mode, *places):
    answer = blimp.supervisor.set_mode(mode, blimp.now, places=places)
    blimp.run(0.1)
    return answer


def say(blimp, stage, place, seconds=0.1):
    for _ in range(round(10 * seconds)):
        blimp.supervisor.itinerary.on_progress(Progress(blimp.now + 0.01, stage, place))
        setpoint = blimp.run(0.1)
    return setpoint


@pytest.mark.parametrize(
    ("asked", "places"),
    [
        (("goto", " The  KITCHEN"), ("kitchen",)),
        (("patrol",), ("kitchen", "hall")),
        (("patrol", "hall", "home"), ("hall", "home")),
    ],
)
def test_the_places_are_carried_until_the_mode_ends(asked, places):
    blimp = mapped()
    assert ask(blimp, *asked) == (True, "")
    assert blimp.told.places == places
    blimp.run(0.1, Command(0.2))
    assert (blimp.told.mode, blimp.told.places) == (Mode.TELEOP, ())


@pytest.mark.parametrize(
    ("fix", "asked", "words"),
    [
        (FIX, ("goto", "attic"), "no place 'attic'. The places are: hall, home, kitchen."),
        (FIX, ("goto",), "takes one place"),
        (FIX, ("goto", "hall", "kitchen"), "takes one place"),
        (FIX, ("goto", "x" * 10_000), "1 to 40 characters"),
        (FIX, ("patrol", *["hall"] * 101), "at most 100"),
        (FIX, ("follow", "hall"), "Only goto and patrol"),
        (FIX._replace(places=PLACES[:1]), ("patrol",), "no places to patrol"),
        (FIX._replace(x_m=math.nan), ("home",), "no map yet"),
    ],
)
def test_a_request_that_leads_nowhere_is_refused(fix, asked, words):
    accepted, reason = ask(blimp := mapped(fix=fix), *asked)
    assert (accepted, blimp.told.mode) == (False, Mode.EXPLORE)
    assert words in reason


def test_a_goal_in_odom_is_carried_in_map():
    (blimp := mapped("teleop")).supervisor.on_goal(GoalPose(0.0, 1.0, 0.0, 0.0, "odom"), blimp.now)
    blimp.run(0.1)
    assert blimp.told.mode is Mode.GOTO
    assert blimp.told.goal == pytest.approx((1.0, 3.0, math.pi / 2))


@pytest.mark.parametrize(
    ("mode", "fix", "goal", "words"),
    [
        ("idle", FIX, GoalPose(0, 0, 0), "idle"),
        ("land", FIX, GoalPose(0, 0, 0), "landing"),
        ("teleop", FIX, GoalPose(0, 0, math.inf), "NaN"),
        ("teleop", FIX, GoalPose(0, 0, 0, frame="base_link"), "'base_link'"),
        ("teleop", FIX, GoalPose(9_990.0, 0, 0), "delayed it"),
        ("teleop", FIX, GoalPose(0, 0, 5.1), "outside the map"),
        ("teleop", FIX._replace(lost=True), GoalPose(0, 0, 0), "not yet found its position"),
    ],
)
def test_a_goal_that_cannot_be_flown_is_ignored_with_a_notice(mode, fix, goal, words):
    ask(blimp := mapped(fix=fix), mode)
    blimp.supervisor.on_goal(goal, blimp.now)
    blimp.run(0.1)
    assert blimp.told.mode is Mode(mode)
    assert words in blimp.told.notice


def test_only_the_end_of_this_way_home_lands_it():
    ask(blimp := mapped(), "home")
    blimp.supervisor.itinerary.on_progress(Progress(blimp.now - 5, "arrived", "home"))
    assert blimp.run(0.1).climb_mps >= 0
    assert say(blimp, "arrived", "kitchen").climb_mps >= 0
    setpoint = say(blimp, "arrived", "home")
    assert (setpoint.climb_mps, setpoint.forward_mps) == (-0.15, 0.2), "the pilot keeps the spot"


def test_a_replay_follows_the_recorded_destination():
    blimp = Blimp("explore")
    for recorded in ({"places": ("hall",)}, {"goal": (1.0, 2.0, 3.0)}):
        blimp.supervisor.on_recording(
            told := FlightState(Mode.GOTO, "pilot", **recorded), blimp.now
        )
        blimp.run(0.1)
        assert blimp.told == told


def test_a_sinking_battery_sends_it_home_for_good_but_leaves_teleop_and_the_forced_landing():
    blimp = mapped()
    blimp.run(1.5, volts=3.0)
    blimp.run(5, volts=3.8)
    assert blimp.told.mode is Mode.EXPLORE, "a short sag is no fault"
    blimp.run(25, volts=3.55)
    blimp.run(15, volts=3.75)
    assert (blimp.told.mode, blimp.told.failsafe) == (Mode.HOME, "battery_reserve")
    assert "getting low" in ask(blimp, "explore")[1]
    assert blimp.run(1, Command(0.1)).forward_mps == 0.1
    assert (blimp.told.mode, blimp.told.failsafe) == (Mode.TELEOP, "battery_reserve")
    assert ask(blimp, "home")[0]
    blimp.run(3, volts=3.3)
    assert blimp.told.mode is Mode.LAND
    ask(blimp, "idle")
    blimp.run(20, volts=4.1)
    assert ask(blimp, "explore")[0]


@pytest.mark.parametrize(("from_home_m", "mode"), [(1.0, Mode.EXPLORE), (30.0, Mode.HOME)])
def test_it_turns_back_sooner_when_the_way_is_long(from_home_m, mode):
    blimp = mapped(fix=MapFix(1.0, places=(Place("home", from_home_m, 0.0, 0.0),)))
    for second in range(110):
        blimp.run(1, volts=3.8 - 0.001 * second)
    assert blimp.told.mode is mode


@pytest.mark.parametrize(
    ("overrides", "failsafe"),
    [({"external_pilot": True}, "battery_reserve"), ({"watch.home_cell_v": 0.0}, "")],
)
def test_an_external_pilot_is_only_warned_and_the_setting_turns_it_off(overrides, failsafe):
    (blimp := mapped(**overrides)).run(25, volts=3.5)
    assert (blimp.told.mode, blimp.told.failsafe) == (Mode.EXPLORE, failsafe)


def test_a_goal_stays_on_its_spot_when_the_frame_of_the_map_jumps():
    blimp = mapped(fix=MapFix(1.0))
    blimp.run(0.1)
    blimp.supervisor.on_goal(GoalPose(0.0, 1.0, 0.0), blimp.now)
    blimp.supervisor.on_fix(MapFix(2.0, 0.3))
    blimp.supervisor.on_fix(MapFix(3.0))
    blimp.run(0.1)
    assert blimp.told.goal == (1.0, 0.0, 0.0)
    blimp.supervisor.on_fix(MapFix(4.0, 5.0, 0.0, math.pi / 2, frame_began_s=4.0))
    blimp.run(0.1)
    assert blimp.told.goal == pytest.approx((5.0, 1.0, math.pi / 2))
