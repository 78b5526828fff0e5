"""Exploring by the lasting map: which goal is chosen, and when it is given up."""

import cmath
import math

import numpy as np
import pytest
from support.flights import CAMERA_ONLY, flight_in, give_true_eyes, hall_with, middle, open_view

from fibi_control.pilots import make_pilot
from fibi_control.pilots.base import PilotSettings
from fibi_control.pilots.explore import PlannerPilot
from fibi_control.planning.chart import Chart
from fibi_control.planning.costs import Situation
from fibi_control.planning.doorways import first_doorway
from fibi_control.planning.local_map import LocalMap
from fibi_control.planning.prospects import Prospects
from fibi_control.planning.survey import Survey
from fibi_core.places import FLOWN, UNKNOWN, MapFix
from fibi_core.settings.schema import load
from fibi_core.signals import FloorMap, State

SETTINGS = load(PilotSettings, "pilot")
RADIUS_M = SETTINGS.body.diameter_m / 2
Y, X = (np.indices((40, 60)) + 0.5) * 0.2 - 4


def home(door_m=1.4, seen_to_m=7.0):
    """Two rooms, with a doorway at x = 2, y = 1.5. The first, round the origin, is flown all over."""
    cells = np.full(X.shape, 100, np.uint8)
    cells[(abs(Y) < 3) & (X > -2) & (X < 7)] = 1
    cells[(abs(X - 2) < 0.2) & (abs(Y - 1.5) > door_m / 2)] = 100
    cells[(abs(Y) < 2.6) & (X > -1.6) & (X < 1.4)] = FLOWN
    cells[seen_to_m < X] = UNKNOWN
    return cells


def as_map(cells):
    return FloorMap(0.2, -4.0, -4.0, cells.shape[1], cells.tobytes())


def best_way(cells, tried=(), barriers=(), goal=None):
    prospects = Prospects(Chart(as_map(cells)), RADIUS_M, SETTINGS.planner.shyness, tried, barriers)
    return prospects.best_way(0j, 0.0, goal)


def at_rest(stamp, place=0j):
    return State(stamp, (place.real, place.imag, 1.2), 0.0, 0.0, 0.0, (0.0,) * 3, (0.0,) * 3)


def wait(survey, seconds, place=0j, local_map=None, **fix):
    """Plan once a second, with the blimp held in one place."""
    local_map = local_map or LocalMap()
    local_map.centre_on(place)
    for stamp in seconds:
        situation = Situation.of(local_map, at_rest(stamp, place), SETTINGS.body, SETTINGS.planner)
        survey.update(as_map(home()), MapFix(stamp)._replace(**fix), situation)
    return survey


@pytest.mark.parametrize("seen_to_m", [7.0, 2.8])
def test_the_way_leads_through_the_middle_of_the_door_to_new_floor_or_to_the_unknown(seen_to_m):
    way = best_way(home(seen_to_m=seen_to_m))
    assert way[-1].real > 2
    assert way[abs(way.real - 2).argmin()].imag == pytest.approx(1.5, abs=0.25)


def test_an_opening_is_worth_more_than_floor_that_has_been_seen():
    cells = home(seen_to_m=2.8)
    cells[(Y < -1) & (cells == FLOWN)] = 1
    assert best_way(cells)[-1].real > 2


def test_a_speck_on_the_map_does_not_change_the_way():
    cells = home()
    cells[27, 31] = 100
    assert np.array_equal(best_way(cells), best_way(home()))


def test_the_present_goal_is_kept_unless_another_is_clearly_better():
    other = best_way(home())[-1] + 0.8
    assert abs(best_way(home(), goal=other)[-1] - other) < 0.3


def test_a_goal_that_was_tried_is_not_chosen_again():
    first = best_way(home())[-1]
    assert abs(best_way(home(), tried=[first])[-1] - first) > 0.5


def test_there_is_no_way_to_a_room_behind_a_crack():
    assert not len(best_way(home(door_m=0.4)))


def test_a_blimp_that_makes_no_headway_gives_up_in_the_end_and_remembers_it():
    before_the_door = 1.1 + 1.5j
    survey = wait(Survey(), range(12), before_the_door)
    assert survey.goal.real > 2
    assert not survey.barriers
    wait(survey, range(12, 150), before_the_door)
    assert survey.goal is None
    assert wait(survey, [1000]).goal is None


def test_a_touch_on_the_way_is_remembered_at_once():
    local_map = LocalMap()
    survey = wait(Survey(), [0], local_map=local_map)
    local_map.add_contact(2 + 1.5j, 1 + 0j)
    wait(survey, range(1, 6), local_map=local_map)
    assert list(survey.barriers) == [pytest.approx(2 + 1.5j, abs=0.4)]


def test_time_in_another_mode_is_not_taken_for_a_failure():
    survey = wait(Survey(), [0, 1, 100, 101])
    assert survey.goal.real > 2
    assert not survey.barriers


def test_failures_are_forgotten_when_the_frame_of_the_map_jumps():
    survey = wait(Survey(), range(30), lost=True)
    assert survey.barriers
    assert wait(survey, [30], lost=False).barriers  # As when a place is named.
    assert not wait(survey, [31], frame_began_s=31.0).barriers


@pytest.mark.parametrize(
    ("fix", "eagerness"), [(MapFix(-60.0), 2.5), (MapFix(0.0, math.nan), 2.5), (MapFix(), 0.0)]
)
def test_with_no_good_fix_or_no_eagerness_it_explores_by_the_local_map(fix, eagerness):
    settings = load(PilotSettings, "pilot", {"planner.eagerness": eagerness})
    pilots = make_pilot(settings), PlannerPilot(settings)
    commands = [], []
    for pilot, given in zip(pilots, commands, strict=True):
        pilot.on_map(as_map(home()))
        pilot.on_fix(fix)
        for step in range(10):
            pilot.on_state(at_rest(step / 10))
            given.append(pilot.on_prediction(open_view(step / 10, 2.0)))
    assert commands[0] == commands[1]
    assert commands[0][-1]


@pytest.mark.parametrize("turn", [1, cmath.rect(1, 2.0)])
def test_a_doorway_is_found_square_from_a_slanting_way(turn):
    along_m = np.arange(-3, 3, 0.1)
    wall = 2 + 1j * along_m[abs(along_m - 0.5) > 0.65]
    doorway = first_doorway(turn * np.linspace(-0.5j, 3 + 0.8j, 18), turn * wall)
    assert doorway == pytest.approx((turn * (2 + 0.5j), turn), abs=0.06)


@pytest.mark.parametrize("walls", [[], [0.6j], [0.6j, -1.6j]])
def test_a_wall_or_a_wide_passage_is_no_doorway(walls):
    obstacles = np.add.outer(np.array(walls, complex), np.arange(-1, 4, 0.1)).ravel()
    assert first_doorway(np.linspace(0j, 3, 16), obstacles) is None


def test_the_blimp_leaves_a_flown_room_by_a_door_that_the_map_puts_a_little_wrongly():
    walls = (2, -1.1, 0.2, 3.8, 2.5), (2, 2.6, 0.2, 0.8, 2.5), (-2, 0, 0.2, 6, 2.5)
    world = hall_with(*walls, (2.5, 3, 9, 0.2, 2.5), (2.5, -3, 9, 0.2, 2.5))
    camera = {"camera_hz": 5.0, "camera_width_px": 32}
    flight = flight_in(world, "explore", shared=CAMERA_ONLY, simulator=camera)
    give_true_eyes(flight)
    flight.localiser.on_prediction = lambda _: None
    flight.pilot.on_map(as_map(home()))
    while flight.time_s < 40 and flight.simulator.truth.position[0] < middle(world)[0] + 2.6:
        flight.pilot.on_fix(MapFix(flight.time_s, 0.0, 0.3))
        flight.step()
    assert flight.time_s < 40
    assert flight.simulator.score.contacts == 0
