"""The goal of following and approaching: hold a distance from a moving point, and keep it in view."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from fibi_control.planning.costs import Situation
from fibi_control.planning.local_map import CELL_M, Grid
from fibi_control.planning.manoeuvres import Manoeuvres, Mover
from fibi_control.planning.planner import Goal
from fibi_control.planning.rollouts import Rollouts
from fibi_control.planning.routing import detours_m
from fibi_control.planning.track_risks import blindness, intrusion, with_doubts

_MARGIN_SHARE = 0.9  # Of the planner's margin, since it has no choice of where to go.
_URGENT_MARGIN_SHARE = 0.45
_URGENT_GAP_M = 0.1  # The map makes every gap look narrower than it is.
_ONWARD_COST = 3.0  # For each metre that is left to go at the end.
_TURNING_COST = 1.0
_IN_VIEW_RAD = 0.35
_OUT_OF_VIEW_COST = 90.0
_GLANCE_RAD = 0.3
_GLANCE_COST = 45.0
_GLANCE_STEPS = slice(5)
_SIGHT_STEPS = slice(4, None, 5)
_SIGHT_SHARES = np.linspace(0.15, 1.0, 7)[:, None, None]
_SIGHT_M = 0.4
_SIGHT_COST = 12.0
_POINT_RADIUS_M = 0.85  # The map shows the person or the object as an obstacle.
_OFF_TRAIL_COST = 4.0
_OFF_TRAIL_M = 0.25, 1.0  # The cost grows between these.
_CROWDED_STEP_COST = 3.0
_UNSEEN_STEP_COST = 0.5
_PERSON_STEP_COST = 3.0
_ROUTE_ENDS_M = 1.15  # From the point. A detour beyond that would draw the blimp in.
_ROUTE_LASTS_S = 0.35
_STRIDES_M = 0.6 * np.exp(2j * np.pi * np.arange(48) / 48)


class _Weights(NamedTuple):
    aim: float
    distance: float
    route: float
    slack_m: float
    """An error of distance that is well under this hardly costs."""
    too_near: float
    """What a metre too near costs, against a metre too far. Backing away is blind."""


_LOOSE = _Weights(aim=0.7, distance=5.0, route=1.0, slack_m=0.1, too_near=0.5)
_EXACT = _Weights(aim=5.0, distance=9.0, route=0.2, slack_m=0.05, too_near=1.0)


class Aim(NamedTuple):
    """Says what to look at, and how far to keep from it."""

    mover: Mover
    hold_m: float
    most_mps: float
    exact: bool = False
    """Whether the point must be dead ahead and at just that distance."""
    urgency: float = 0.0
    """From 0 to 1, how much of its margin it gives up to get on."""
    trail: Sequence[complex] = ()
    """Where the point has been, which must be open."""
    glance: complex | None = None
    """A place to bring into view too."""


class TrackGoal(Goal):
    """Flies by its `aim`, and keeps `nearest_m` from its `people`. A pilot sets these each frame."""

    # What lies ahead will be seen before it is reached, and a walker's turns must be matched quickly.
    emphasis = {"caution": 0.9, "unseen": 0.4, "slide": 1.2, "swerve": 0.3, "collision": 1.1}  # noqa: RUF012

    def __init__(self, most_radps: float) -> None:
        self.aim = Aim(Mover(0j), 0.0, 0.0)
        self.people: Sequence[Mover] = ()
        self.nearest_m = 0.0
        self._manoeuvres = Manoeuvres(most_radps)
        self._routed_at, self._routed_corner = -math.inf, 0j

    def adjusted(self, situation: Situation) -> Situation:
        aim = self.aim
        if aim.trail:
            self._off_trail_m = situation.map.distances_to_line_m(aim.trail)
        situation = with_doubts(situation, self._off_trail_m if aim.trail else math.inf)
        share = _MARGIN_SHARE + aim.urgency * (_URGENT_MARGIN_SHARE - _MARGIN_SHARE)
        gap_m = situation.gap_m + aim.urgency * _URGENT_GAP_M
        return replace(situation, gap_m=gap_m, margin_m=share * situation.margin_m)

    def candidates(self, situation: Situation) -> Rollouts:
        aim, near = self.aim, self._next_place(situation, situation.state.level_position)
        way = near, self._next_place(situation, near)
        return self._manoeuvres.roll_out(situation, aim.mover, aim.hold_m, aim.most_mps, way)

    def on_choice(self, best: int) -> None:
        self._manoeuvres.choose(best)

    def cost(self, rollouts: Rollouts, cells: Grid, situation: Situation) -> Grid:
        aim, motion = self.aim, rollouts.motion
        weights = _EXACT if aim.exact else _LOOSE
        to_point = aim.mover.after(rollouts.times_s) - motion.position
        beyond_m = abs(to_point) - aim.hold_m
        error_m = np.maximum(beyond_m, -weights.too_near * beyond_m)
        to_go_m = np.sqrt(error_m**2 + weights.slack_m**2)
        to_go_m += weights.route * self._detours_m(situation).take(cells)
        costs = weights.distance * to_go_m + _TURNING_COST * motion.turn_radps**2
        costs += self._view_costs(rollouts, to_point, weights, situation)
        costs += blindness(rollouts, cells, situation)
        if aim.trail:
            costs += _OFF_TRAIL_COST * self._off_trail_m.take(cells).clip(*_OFF_TRAIL_M)
        for person in self.people:
            costs += intrusion(person, self.nearest_m, rollouts)
        return situation.mean_of_soonest(costs, rollouts) + _ONWARD_COST * to_go_m[-1]

    def _view_costs(
        self, rollouts: Rollouts, to_point: Grid, weights: _Weights, situation: Situation
    ) -> Grid:
        """Charge each step for looking away, and for having something in the line of sight."""
        path, to_body = rollouts.motion.position, rollouts.motion.facing.conj()
        off_nose_rad = abs(np.angle(to_point * to_body))
        costs = weights.aim * off_nose_rad**2
        costs += _OUT_OF_VIEW_COST * np.maximum(off_nose_rad - _IN_VIEW_RAD, 0) ** 2
        if self.aim.glance is not None:
            towards = self.aim.glance - situation.state.level_position
            glance_rad = abs(np.angle(towards * to_body[_GLANCE_STEPS]))
            costs[_GLANCE_STEPS] += _GLANCE_COST * np.maximum(glance_rad - _GLANCE_RAD, 0)
        blocked = _blocked_sight(path[_SIGHT_STEPS], to_point[_SIGHT_STEPS], situation)
        costs[_SIGHT_STEPS] += weights.route * _SIGHT_COST * blocked
        return costs

    def _next_place(self, situation: Situation, start: complex) -> complex:
        """Return the place one stride from `start` that is best for getting to the point."""
        places = start + _STRIDES_M
        cells = situation.map.cells(places)
        to_go_m = abs(self.aim.mover.position - places) + self._detours_m(situation).take(cells)
        crowding = situation.crowding(situation.gap_m.take(cells))
        return complex(places[np.argmin(to_go_m + _CROWDED_STEP_COST * crowding)])

    def _detours_m(self, situation: Situation) -> Grid:
        """Return each cell's detour to the point. It is found afresh a few times a second."""
        local_map, point, stamp = situation.map, self.aim.mover.position, situation.state.stamp
        slid = abs(local_map.corner - self._routed_corner) > CELL_M
        if slid or not 0 <= stamp - self._routed_at < _ROUTE_LASTS_S:
            extra = _CROWDED_STEP_COST * situation.crowding(situation.gap_m)
            extra += _UNSEEN_STEP_COST * situation.unseen
            for place, _ in self.people:
                if abs(place - point) > CELL_M:
                    extra += _PERSON_STEP_COST * (local_map.distances_m(place) < _POINT_RADIUS_M)
            extra[local_map.distances_m(point) < min(_ROUTE_ENDS_M, self.aim.hold_m)] = 0
            self._detours = detours_m(local_map.cell(point), extra)
            self._routed_at, self._routed_corner = stamp, local_map.corner
        return self._detours


def _blocked_sight(places: Grid, to_point: Grid, situation: Situation) -> Grid:
    """Weigh obstacles near the line to the point. A clear line also lines it up with a doorway."""
    short_of_point = to_point * np.maximum(1 - _POINT_RADIUS_M / (abs(to_point) + 1e-6), 0)
    gaps_m = situation.gap_m.take(situation.map.cells(places + _SIGHT_SHARES * short_of_point))
    return np.maximum(1 - (gaps_m.min(axis=0) + situation.body.diameter_m / 2) / _SIGHT_M, 0) ** 2
