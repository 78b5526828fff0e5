import cmath
import math

import numpy as np
import pytest
from support.flights import (
    CAMERA_ONLY,
    HEADINGS,
    flight_in,
    fly,
    give_true_eyes,
    hall_with,
    middle,
    open_view,
    replace_view,
)

from fibi_control.pilots import make_pilot
from fibi_control.pilots.base import PilotSettings
from fibi_control.planning.explore_motions import ExploreMotions
from fibi_control.planning.local_map import LocalMap
from fibi_control.planning.view_evidence import ViewRule
from fibi_core.settings.schema import load
from fibi_core.signals import Bump, Command, Landmarks, RangeSample, State
from fibi_sim.world.scene import Kind

BLURRY_CAMERA = {"camera_hz": 10.0, "camera_width_px": 32}
AT_REST = State(0.0, (0.0, 0.0, 1.2), 0.0, 0.0, 0.0, (0.0, 0.0, 0.0), (0.0, 0.0, 0.0))


def pilot(name):
    subject = make_pilot(load(PilotSettings, "pilot", {"pilot": name}))
    for stamp in (-0.04, 0.0):
        subject.on_state(AT_REST._replace(stamp=stamp))
    return subject


def test_the_planner_leaves_a_dead_end_without_a_touch():
    world = hall_with((1.5, 0, 0.1, 2.2, 2.5), (0, 1.1, 3.0, 0.1, 2.5), (0, -1.1, 3.0, 0.1, 2.5))
    flight = flight_in(world, "explore", shared=CAMERA_ONLY, simulator=BLURRY_CAMERA)
    give_true_eyes(flight)
    truths = fly(flight, 50.0)
    assert flight.simulator.score.contacts == 0
    assert math.dist(truths[-1].position[:2], middle(world)) > 2.5


def test_the_planner_makes_way_in_the_open_without_skidding():
    flight = flight_in(mode="explore", shared=CAMERA_ONLY, simulator=BLURRY_CAMERA)
    give_true_eyes(flight)
    truths = fly(flight, 25.0)
    assert math.dist(truths[0].position, truths[-1].position) > 3.0
    assert max(abs(truth.velocity[1]) for truth in truths) < 0.2  # Orbiting gives 0.3.


def test_the_planner_turns_away_from_glass_that_it_has_felt():
    world = hall_with((1.5, 0, 0.1, 30.0, 2.5), kind=Kind.GLASS)
    flight = flight_in(world, "explore", shared=CAMERA_ONLY, simulator=BLURRY_CAMERA)
    fly(flight, 6.0)
    replace_view(flight, open_view)
    fly(flight, 40.0)
    assert 1 <= flight.simulator.score.contacts <= 3


def test_the_planner_stays_off_a_mirror_that_only_the_sonar_knows_of():
    world = hall_with((2.5, 0, 0.1, 1.2, 2.5), kind=Kind.MIRROR)
    flight = flight_in(world, "explore", simulator=BLURRY_CAMERA)
    replace_view(flight, open_view)
    truths = fly(flight, 40.0)
    assert flight.simulator.score.contacts == 0
    assert math.dist(truths[-1].position[:2], middle(world)) > 3


@pytest.mark.parametrize(("up_m", "turns"), [(1.5, True), (0.7, False)])
def test_landmarks_at_its_height_outweigh_a_view_that_looks_open(up_m, turns):
    subject = pilot("planner")
    for step in range(20):
        subject.on_state(AT_REST._replace(stamp=step / 10, velocity=(0.2, 0.0, 0.0)))
        subject.on_landmarks(Landmarks(step / 10, ((0.9, 0.0, up_m),)))
        command = subject.on_prediction(open_view(step / 10))
    assert (abs(command.turn_radps) > 0.3 or command.forward_mps <= 0) == turns


def test_an_obstacle_is_remembered_out_of_view_and_then_fades():
    local_map = LocalMap()
    local_map.centre_on(0j)
    for yaw, clearance_m in ((0.0, 1.0), (math.pi, 4.0)):
        for _ in range(20):
            local_map.observe(
                0j, yaw, np.array(HEADINGS), *np.full((2, 9), clearance_m), 0.1, ViewRule()
            )
    here = local_map.cells(np.array(0j))
    assert local_map.distances_to_obstacles_m().take(here) == pytest.approx(1.0, abs=0.15)
    local_map.advance(200.0, 40.0, 120.0)
    assert local_map.distances_to_obstacles_m().take(here) > 3


@pytest.mark.parametrize(
    ("low_m", "frames", "bearing_rad", "remembered"),
    [(3.5, 10, 0.0, False), (0.8, 10, 0.0, True), (3.5, 4, 0.0, True), (3.5, 10, 0.5, True)],
    ids=["sure", "unsure", "brief", "at the picture's edge"],
)
def test_only_a_sure_lasting_and_central_view_wipes_an_obstacle_off_the_map(
    low_m, frames, bearing_rad, remembered
):
    local_map = LocalMap()
    local_map.centre_on(0j)
    for ranges_m in [(1.5, 1.5)] * 20 + [(4.0, low_m)] * frames:
        local_map.observe(
            0j, 0.0, np.array(HEADINGS), *np.outer(ranges_m, np.ones(9)), 0.1, ViewRule()
        )
    cell = local_map.cell(cmath.rect(1.7, bearing_rad))
    assert (local_map.distances_to_obstacles_m().take(cell) < 0.1) == remembered


@pytest.mark.parametrize(
    ("ranges_m", "mapped"), [((1.2, 1.2, 1.2), True), ((3.0, 1.2, 3.0), False)]
)
def test_echoes_between_two_frames_are_mapped_unless_they_are_ghosts(ranges_m, mapped):
    subject = pilot("planner")
    for step in range(1, 11):  # The pings point to the left, and the frame that follows, ahead.
        subject.on_state(AT_REST._replace(stamp=step / 10, yaw=math.pi / 2 * (step < 5)))
        if step <= len(ranges_m):
            subject.on_front(RangeSample(step / 10, ranges_m[step - 1]))
    subject.on_prediction(open_view(1.0))
    assert subject.mapper.map.obstacles() == pytest.approx([1.3j] * mapped, abs=0.08)


@pytest.mark.parametrize("turn_radps", [-0.6, 0.0, 0.6])
def test_the_planner_predicts_how_slowly_a_turn_reverses(turn_radps):
    flight = flight_in()
    start = fly(flight, 8.0, Command(turn_radps=turn_radps))[-1]
    settings = flight.pilot.settings
    motions = ExploreMotions(settings.body, settings.turn_radps)
    rollouts, left = motions.from_state(start, 0.0), abs(motions.turn_rad - 2.1).argmin()
    end = fly(flight, 2.0, Command(turn_radps=settings.turn_radps))[-1]
    facing = rollouts.motion.facing[abs(rollouts.times_s - 2.0).argmin(), left]
    assert abs(cmath.phase(facing / cmath.rect(1, end.yaw))) < 0.4  # From rest, it is 0.7 out.


@pytest.mark.parametrize(("range_m", "looks"), [(1.2, True), (math.inf, False)])
def test_the_planner_does_not_stop_to_look_round_over_soft_furniture(range_m, looks):
    subject = pilot("planner")
    for step in range(12):
        subject.on_down(RangeSample(step / 7, range_m))
    subject.look_round(AT_REST)
    assert (subject.on_prediction(open_view(0.0)).forward_mps == 0) == looks


def test_wide_bounds_slow_the_planner_but_never_stop_it():
    speeds_mps = []
    for low_m in (3.6, 1.0, 0.0):
        subject = pilot("planner")
        for step in range(10):
            subject.on_state(AT_REST._replace(stamp=(step + 1) / 10))
            command = subject.on_prediction(
                open_view(step / 10)._replace(clearance_low_m=(low_m,) * 9)
            )
        speeds_mps.append(command.forward_mps)
    assert speeds_mps[0] > 1.2 * speeds_mps[1] >= 1.2 * speeds_mps[2] > 0.1


@pytest.mark.parametrize(("width_m", "passes"), [(0.8, False), (1.5, True)])
def test_the_planner_takes_a_doorway_only_if_it_fits(width_m, passes):
    jambs = [(2.5, side * (width_m / 2 + 1), 0.1, 2.0, 2.5) for side in (-1, 1)]
    walls = (0, 1.6, 5.0, 0.1, 2.5), (0, -1.6, 5.0, 0.1, 2.5), (-1.5, 0, 0.1, 3.2, 2.5)
    world = hall_with(*jambs, *walls)
    flight = flight_in(world, "explore", shared=CAMERA_ONLY, simulator=BLURRY_CAMERA)
    give_true_eyes(flight)
    furthest_m = max(truth.position[0] for truth in fly(flight, 50.0)) - middle(world)[0]
    assert flight.simulator.score.contacts == 0
    assert furthest_m > 3 if passes else furthest_m < 2.1


@pytest.mark.parametrize(
    ("right", "centre", "left", "signs"),
    [
        (0.9, 0.3, 0.9, (1, 0)),
        (0.1, 0.95, 0.1, (-1, 0)),
        (0.5, 0.5, 0.5, (0, 1)),
        (0.1, 0.5, 0.9, (1, -1)),
        (0.9, 0.5, 0.1, (1, 1)),
    ],
)
def test_flots_rule(right, centre, left, signs):
    view = open_view(0.0, probability=(right,) * 4 + (centre,) + (left,) * 4)
    command = pilot("flot").on_prediction(view)
    assert tuple((v > 0) - (v < 0) for v in (command.forward_mps, command.turn_radps)) == signs


def test_a_baseline_backs_off_after_a_bump():
    subject = pilot("straight")
    assert subject.on_prediction(open_view(0.0)).forward_mps > 0
    subject.on_bump(Bump(0.0, -0.2, 0.0))
    assert subject.on_prediction(open_view(0.0)).forward_mps < 0


@pytest.mark.parametrize(
    "view", [open_view(-5.0), open_view(0.0, math.nan), open_view(0.0, probability=(0.0,))]
)
def test_a_stale_or_broken_prediction_gives_no_command(view):
    assert pilot("planner").on_prediction(view) is None
