import math

import numpy as np
import pytest
from support.flights import SIDEWAYS, flight_in, fly, hall_with, open_view, take_off

from fibi_control.pilots.base import PilotSettings
from fibi_control.pilots.hold import HoldPilot
from fibi_control.pilots.lookout import Lookout
from fibi_control.pilots.tracking.approach import ApproachPilot
from fibi_control.pilots.tracking.follow import FollowPilot
from fibi_core.places import MapFix
from fibi_core.settings.schema import load
from fibi_core.signals import Command, Detections, GroundVelocity, State
from fibi_sim.evaluation.ray_flight import RayFlight

RECKONED, PINNED = (0.04,) * 6, (1e-5,) * 6


def tracked(mode="hold", draught_mps=0.06, world=None, shared=None):
    """With motion capture, and with rays for a camera."""
    simulator = {"seed": 801, "draught_mps": draught_mps, "mocap.rate_hz": 10.0}
    return flight_in(world, mode, shared, RayFlight, simulator=simulator)


def errors_m(truths, spot):
    return np.array([abs(truth.level_position - spot) for truth in truths])


@pytest.mark.parametrize(("shared", "most_rad"), [(None, 0.5), (SIDEWAYS, 0.1)])
def test_it_keeps_its_spot_and_its_heading_in_a_draught(shared, most_rad):
    flight = tracked(shared=shared)
    spot = flight.simulator.truth.level_position
    truths = fly(flight, 60)
    assert np.sqrt(np.mean(errors_m(truths, spot) ** 2)) < 0.15
    assert np.mean([abs(truth.yaw) for truth in truths]) < most_rad


def test_it_cancels_a_slide_that_a_plain_hover_keeps():
    ends = {}
    for mode in ("teleop", "hold"):
        flight = tracked("teleop", 0.0)
        fly(flight, 6, Command(0.25))
        fly(flight, 2, Command(0.25, 0.0, 0.6))
        flight.supervisor.set_mode(mode, flight.time_s)
        spot = flight.simulator.truth.level_position
        ends[mode] = errors_m(fly(flight, 25), spot)[-1]
    assert ends["hold"] < 0.5 < 1.0 < ends["teleop"]


def test_it_gives_up_a_spot_that_is_too_near_a_wall():
    flight = tracked(draught_mps=0.0, world=hall_with((1.2, 0.0, 0.2, 6.0, 2.5)))
    start = fly(flight, 5)[-1]
    flight.pilot.station.goal.spot += 1.0
    assert 0.2 < fly(flight, 25)[-1].position[0] - start.position[0] < 0.7
    assert not flight.simulator.score.contacts


def test_it_keeps_the_height_that_it_had():
    flight = tracked("teleop", 0.0)
    fly(flight, 3)
    fly(flight, 3, Command(climb_mps=0.2))
    flight.supervisor.set_mode("hold", flight.time_s)
    assert fly(flight, 15)[-1].height_m == pytest.approx(1.8, abs=0.15)


def test_from_idle_it_takes_off():
    flight = tracked("land", 0.0)
    assert fly(flight, 30)[-1].height_m < 0.2
    assert fly(take_off(flight, "hold"), 20)[-1].height_m == pytest.approx(1.2, abs=0.1)


def test_it_brakes_without_waiting_for_the_next_frame():
    flight = tracked("explore", 0.0)
    while flight.setpoint.forward_mps < 0.1:
        flight.step()
    flight.supervisor.set_mode("hold", flight.time_s)
    assert flight.supervisor.step(flight.time_s).forward_mps == 0


class Scene:
    """A pilot at rest, facing along x, and an open view."""

    def __init__(self, kind=HoldPilot, variances=RECKONED):
        self.pilot, self.time_s = kind(load(PilotSettings, "pilot")), 0.0
        self._variances = variances

    def show(self, seconds, x_m=0.0, flow_error_mps=0.01):
        for _ in range(round(5 * seconds)):
            self.time_s = now = self.time_s + 0.2
            still = 0, 0, 0, (0, 0, 0), (0, 0, 0)
            self.pilot.on_state(State(now, (x_m, 0, 1.2), *still, self._variances))
            self.pilot.on_people(Detections(now, ()))
            self.pilot.on_targets(Detections(now, ()))
            self.pilot.on_ground_velocity(GroundVelocity(now, 0, 0, (1e-4, 0, flow_error_mps**2)))
            command = self.pilot.on_prediction(open_view(now))
        return command


@pytest.mark.parametrize(
    ("before", "after", "variances", "spot"),
    [
        (MapFix(1.0), MapFix(2.0, 0.32), RECKONED, -0.2),
        (MapFix(1.0, 5.0, 0.0, math.pi / 2), MapFix(2.0, 5.32, 0.0, math.pi / 2), RECKONED, 0.2j),
        (MapFix(1.0), MapFix(2.0, 0.1), RECKONED, 0),
        (MapFix(1.0), MapFix(2.0, 2.0), RECKONED, 0),
        (MapFix(1.0), MapFix(2.0, 0.32, 0.0, 2.0, frame_began_s=2.0), RECKONED, 0),
        (MapFix(), MapFix(2.0, 0.32, 0.0, 2.0), RECKONED, 0),
        (MapFix(1.0), MapFix(2.0, 0.32), PINNED, 0),
    ],
    ids=["drift", "turned map", "noise", "older error", "found", "first fix", "external pose"],
)
def test_the_spot_moves_only_with_a_fix_that_shows_its_own_drift(before, after, variances, spot):
    scene = Scene(variances=variances)
    for fix in (before, after):
        scene.pilot.on_fix(fix)
        scene.show(1)
    goal = scene.pilot.station.goal
    assert (goal.spot, goal.heading_rad) == pytest.approx((spot, 0))


@pytest.mark.parametrize(
    ("flow_error_mps", "variances", "turns"),
    [(0.02, RECKONED, False), (0.3, RECKONED, True), (0.3, PINNED, False)],
)
def test_it_turns_from_a_bare_view_unless_it_needs_none(flow_error_mps, variances, turns):
    command = Scene(variances=variances).show(6, flow_error_mps=flow_error_mps)
    assert (command.turn_radps > 0.2) == turns


@pytest.mark.parametrize(("flow_error_mps", "turns"), [(0.09, False), (0.3, True)])
def test_a_blank_view_is_given_up_sooner_than_a_poor_one(flow_error_mps, turns):
    assert (Scene().show(3.2, flow_error_mps=flow_error_mps).turn_radps > 0.2) == turns


def test_where_every_view_is_bare_it_looks_all_round_and_then_seldom():
    lookout = Lookout(0.0)
    turns = [lookout.wants_another_view(stamp) for stamp in np.arange(5.0, 305.0, 5.0)]
    assert all(turns[:7])
    assert np.mean(turns[12:]) < 0.2


@pytest.mark.parametrize("kind", [FollowPilot, ApproachPilot])
def test_a_search_that_finds_nothing_ends_in_a_hold(kind):
    scene = Scene(kind)
    assert scene.show(20 + kind.roams_s).forward_mps == 0
    assert scene.show(1, x_m=-0.3).forward_mps > 0.05
