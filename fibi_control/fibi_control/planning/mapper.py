"""Builds the local map from clearances, sonar echoes, landmarks and bumps."""

from __future__ import annotations

import cmath
import itertools
import math
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager

import numpy as np

from fibi_control.planning.local_map import CELL_M, Grid, LocalMap
from fibi_control.planning.settings import PlannerSettings
from fibi_control.planning.view_evidence import ViewRule
from fibi_core.settings.body import Body
from fibi_core.signals import CONE_RAD, Bump, Landmarks, Prediction, State

_LONGEST_VIEW_S = 0.6  # The most that one frame stands for.
_USUAL_BOUND = 0.95  # Of the clearance. The planner's margin already allows for that much.
_AHEAD_SHARE = 0.5
_FULLY_WARY_MPS = 0.22
_LONGEST_FADE_S = 1000.0
_LANDMARK_RANGE_M = 3.2
_LANDMARK_WEIGHT = 0.42  # It takes two to make an obstacle.
_ECHO_RANGE_M = 2.6
_ECHO_WEIGHT = 0.95  # One is enough, as another ping has confirmed it.
_PANE_WEIGHT = 0.8
_BELOW_GONDOLA_M = 0.05
_PANE_RANGE_M = 2.0
_SEEN_THROUGH_M = 1.0
_PANE_OFFSETS_M = np.linspace(-0.3, 0.3, 7)
_SIGHT_RADIUS_M = 0.2
_PERSON_RADIUS_M = 0.4
_SMEAR_SHARE = 0.2  # Of its range, how far clearances spread a thing.


class Mapper:
    def __init__(self, body: Body) -> None:
        self.map = LocalMap()
        self.touched_at = -math.inf
        self.touched_rad = 0.0
        """The direction of the last contact, in `odom`."""
        self._body, self._stamp = body, -math.inf

    def advance(self, stamp: float, now: State, settings: PlannerSettings) -> float:
        """Move and fade the map for a new frame, and return how long that frame stands for."""
        gap_s, self._stamp = min(abs(stamp - self._stamp), _LONGEST_FADE_S), stamp
        self.map.centre_on(now.level_position)
        self.map.advance(gap_s, settings.obstacle_memory_s, settings.visit_memory_s)
        return min(gap_s, _LONGEST_VIEW_S)

    def add_view(
        self,
        seen: Prediction,
        then: State,
        echo: tuple[float, State] | None,
        wariness: float,
        dt: float,
        rule: ViewRule,
    ) -> None:
        """Add a frame's clearances, shortened by any `echo`: a range, and the state at its ping."""
        headings_rad, clearance_m = np.array(seen.headings_rad), np.array(seen.clearance_m)
        if echo:
            self._add_echo(*echo, headings_rad, clearance_m)
        low_m = np.minimum(seen.clearance_low_m or seen.clearance_m, clearance_m)
        # What is ahead will be seen again from nearer, but a flank is about to leave the view. At
        # rest nothing narrows a bound, so a wary map would wall the blimp in for good.
        flank = np.maximum(abs(headings_rad) / max(abs(headings_rad).max(), CONE_RAD), _AHEAD_SHARE)
        moving = min(then.speed_mps / _FULLY_WARY_MPS, 1.0) ** 2
        clearance_m -= wariness * moving * flank * np.maximum(_USUAL_BOUND * clearance_m - low_m, 0)
        clearance_m = np.maximum(clearance_m, low_m)
        self.map.observe(then.level_position, then.yaw, headings_rad, clearance_m, low_m, dt, rule)

    def _add_echo(self, range_m: float, state: State, headings: Grid, clearance_m: Grid) -> None:
        """Mark an echo that the camera looks straight through. It is glass or a mirror."""
        if range_m < min(_PANE_RANGE_M, clearance_m[headings == 0][0] - _SEEN_THROUGH_M):
            ahead = cmath.rect(1, state.yaw)
            point = state.level_position + ahead * (range_m + CELL_M)
            self.map.add_points(self.map.panes, point + 1j * ahead * _PANE_OFFSETS_M, _PANE_WEIGHT)
            self.map.mark_visited_behind(point, ahead, 0.5)
        in_beam = abs(headings) < CONE_RAD / 2
        clearance_m[in_beam] = np.fmin(clearance_m[in_beam], range_m)

    def add_landmarks(self, landmarks: Landmarks, now: State) -> None:
        """Add those that are at the blimp's height, and near enough to be well placed."""
        body, points = self._body, np.array(landmarks.points).reshape(-1, 3)
        x, y, up_m = (points - now.position).T
        level = (up_m > -_BELOW_GONDOLA_M) & (up_m < body.gondola_drop_m + body.height_m / 2)
        near = (np.hypot(x, y) > body.diameter_m / 2) & (np.hypot(x, y) < _LANDMARK_RANGE_M)
        places = now.level_position + (x + 1j * y)[level & near]
        self.map.add_points(self.map.landmarks, places, _LANDMARK_WEIGHT)

    def add_echoes(self, echoes: Iterable[tuple[float, State]]) -> None:
        """Add a landmark for each range, given the state at its ping. So each turn scans the room."""
        places = [
            state.level_position + cmath.rect(range_m + CELL_M, state.yaw)
            for range_m, state in echoes
            if range_m < _ECHO_RANGE_M
        ]
        if places:
            self.map.add_points(self.map.landmarks, np.array(places), _ECHO_WEIGHT)

    def add_line_of_sight(self, start: complex, end: complex) -> None:
        """Open the way to something in plain sight, since clearances smear what is beside it.

        Landmarks and echoes stay. They are too sharp to smear, and may be of a pole or of glass.
        """
        self.map.erase(self.map.occupied, start, end, _SIGHT_RADIUS_M)

    @contextmanager
    def leaving_out(self, people: Sequence[complex], then: State) -> Iterator[None]:
        """Keep people off the map while a frame is added, and keep the door frames that they pass."""
        local_map, before, corner = self.map, self.map.occupied.copy(), self.map.corner
        yield
        slid = abs(local_map.corner - corner) > CELL_M
        for position in people:
            sight = position - then.level_position
            smear_m = _SIGHT_RADIUS_M + _SMEAR_SHARE * abs(sight)
            near = local_map.distances_m(position + _SMEAR_SHARE * sight / 2) < smear_m
            if not slid:
                np.minimum(local_map.occupied, before, out=local_map.occupied, where=near)
            local_map.erase(local_map.occupied, position, position, _SIGHT_RADIUS_M)
            for layer in (local_map.panes, local_map.landmarks):
                local_map.erase(layer, position, position, _PERSON_RADIUS_M)

    def add_walked_way(self, footsteps: Sequence[complex]) -> None:
        """Open a way that someone has walked. The long mark of a touch would else shut a doorway."""
        for start, end in itertools.pairwise(footsteps):
            self.map.erase(self.map.touched, start, end, _PERSON_RADIUS_M)
            self.map.erase(self.map.occupied, start, end, _SIGHT_RADIUS_M)

    def add_bump(self, bump: Bump, now: State) -> None:
        self.touched_at, self.touched_rad = now.stamp, math.atan2(-bump.y_mps, -bump.x_mps)
        towards = cmath.rect(1, self.touched_rad)
        reach_m = self._body.diameter_m / 2 + CELL_M
        self.map.add_contact(now.level_position + towards * reach_m, towards)
