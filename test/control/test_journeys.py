"""`goto`, `home` and `patrol`, flown in lock-step."""

import math

import pytest
from support.charted import START, charted
from support.flights import hall_with

from fibi_control.safety.supervisor import LANDED
from fibi_core.geometry import wrap
from fibi_core.places import GoalPose

WALL_WITH_A_DOOR = (2.0, -2.0, 0.2, 6.0, 2.6), (2.0, 4.0, 0.2, 2.4, 2.6)


@pytest.mark.parametrize("offset", [0j, 0.5j, -0.5j])
def test_it_takes_the_door_even_if_the_map_is_half_a_metre_out(offset):
    flight = charted(*WALL_WITH_A_DOOR, kitchen=(4 + 0j, 1.0))
    flight.offset = offset
    flight.ask("goto", "The Kitchen")
    flight.until_it_says("arrived", "kitchen")
    flight.wait(10)
    assert abs(flight.position + offset - 4) < 0.5
    assert flight.said == [("going", "kitchen"), ("arrived", "kitchen")]
    assert flight.simulator.score.contacts == 0


def test_a_goal_pose_is_flown_to():
    flight = charted()
    flight.ask("teleop")
    flight.supervisor.on_goal(GoalPose(0.0, START.real - 2, START.imag + 1), flight.time_s)
    flight.until_it_says("arrived", "")
    assert abs(flight.position - (-2 + 1j)) < 0.5


def test_it_searches_until_it_is_sure_and_takes_an_arrival_back_if_the_map_proves_it_wrong():
    flight = charted(desk=(1.5 + 0j, 0.0))
    flight.error_m = 0.5
    flight.ask("goto", "desk")
    flight.until_it_says("searching", "desk")
    flight.wait(20)
    assert ("arrived", "desk") not in flight.said
    flight.error_m = 0.1
    flight.until_it_says("arrived", "desk")
    flight.places["desk"] = (-1 + 0j, 0.0)
    flight.wait(1)
    assert flight.said[-1] == ("going", "desk")


@pytest.mark.parametrize(
    ("spoilt", "why"),
    [({"error_m": 0.5}, "could not confirm"), ({"lost": True}, "did not find its position")],
)
def test_what_is_never_confirmed_fails_and_holds(spoilt, why):
    flight = charted(journey={"search_s": 10.0, "lost_s": 20.0}, desk=(0j, 0.0))
    vars(flight).update(spoilt)
    flight.ask("goto", "desk")
    flight.until_it_says("failed", "desk")
    assert why in flight.pilot.activity.text
    flight.until_mode("hold")
    assert [stage for stage, _ in flight.said] == ["going", "searching", "failed"]


def test_a_lost_blimp_says_so_and_goes_on_once_it_is_found():
    flight = charted(desk=(complex(math.nan, math.nan), math.nan))
    flight.lost = True
    flight.ask("goto", "desk")
    flight.until(lambda: abs(flight.position) > 1.5)
    assert "Lost" in flight.pilot.activity.text
    flight.lost, flight.places["desk"] = False, (0j, 0.0)
    flight.until_it_says("arrived", "desk")
    assert abs(flight.position) < 0.5


def test_a_lost_blimp_explores_by_the_lasting_map_even_with_no_eagerness():
    flight = charted(eagerness=0.0, desk=(complex(math.nan, math.nan), math.nan))
    flight.lost = True
    flight.ask("goto", "desk")
    flight.until(lambda: flight.pilot.progress and flight.pilot.survey.goal is not None, 30)


def test_a_patrol_faces_each_place_and_skips_one_that_is_shut_off():
    places = {"a": (1.5j, 3.0), "attic": (4 + 0j, 0.0), "b": (-1.5j, -1.0)}
    flight = charted((2.0, 0.0, 0.2, 40.0, 2.6), journey={"patience_s": 20.0}, **places)
    flight.draw(hall_with())  # The wall is new.
    flight.ask("patrol")
    for name in "aba":
        flight.until_it_says("arrived", name)
        assert abs(flight.position - places[name][0]) < 0.6
        assert abs(wrap(flight.simulator.truth.yaw - places[name][1])) < 0.3
    assert ("failed", "attic") in flight.said


@pytest.mark.parametrize("soft", [False, True])
def test_at_home_it_lands_beside_furniture_and_not_on_it(soft):
    flight = charted((0.8, 0.0, 1.0, 2.0, 0.45 if soft else 0.75), soft=soft)
    flight.ask("home")
    flight.until_mode("idle")
    flight.wait(3)
    assert flight.said[-1] == ("arrived", "home")
    assert flight.supervisor.flight_state.notice == LANDED
    assert abs(flight.position) < 1
    assert flight.simulator.score.contacts == 0


def test_it_does_not_land_on_furniture_that_lies_inside_its_circle():
    flight = charted((0.0, 0.0, 0.4, 0.4, 0.6), desk=(-2.5 + 0j, 0.0))
    flight.ask("goto", "desk")
    flight.until_it_says("arrived", "desk")
    flight.ask("home")
    flight.until_mode("idle")
    flight.wait(3)
    assert flight.simulator.truth.height_m < 0.2
    assert flight.simulator.score.contacts == 0


def test_with_no_way_home_it_lands_where_it_is_and_claims_no_arrival():
    flight = charted((2.0, 0.0, 0.2, 40.0, 2.6), journey={"patience_s": 15.0}, home=(4 + 0j, 0.0))
    flight.ask("home")
    flight.until_mode("idle")
    assert flight.said == [("going", "home"), ("failed", "home")]


@pytest.mark.parametrize(("later_error_m", "stage"), [(0.42, "failed"), (0.1, "arrived")])
def test_a_fix_that_is_good_enough_to_hover_by_may_not_confirm_a_landing(later_error_m, stage):
    flight = charted()
    flight.ask("home")
    flight.until(lambda: flight.said and flight.pilot.landing)
    flight.error_m = 0.42
    flight.until(lambda: flight.pilot.landing.parked)
    flight.wait(5)
    flight.error_m = later_error_m
    flight.until_mode("idle")
    assert flight.said == [("going", "home"), (stage, "home")]


def test_an_arrival_is_taken_back_if_the_blimp_proves_to_be_elsewhere_on_the_way_down():
    flight = charted()
    flight.ask("home")
    flight.until_it_says("arrived", "home")
    flight.offset = 1.5
    flight.until_mode("idle")
    assert flight.said[-1] == ("failed", "home")
