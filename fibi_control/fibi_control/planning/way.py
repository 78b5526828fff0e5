"""Keeps the way across the lasting map to one spot, and leads the planner along it."""

from __future__ import annotations

import math
from dataclasses import replace

import numpy as np

from fibi_control.planning.chart import Chart
from fibi_control.planning.costs import Situation
from fibi_control.planning.lead import LEAD_CAUTION, Lead
from fibi_control.planning.local_map import Grid
from fibi_control.planning.routing import Route
from fibi_core.places import MapFix
from fibi_core.signals import FloorMap, State

_COSTS_LAST_S = 15.0
_PATH_LASTS_S = 1.0
_SAME_GOAL_M = 0.4
_LEAD_M = 3.5  # How much of the way the local map is asked to follow.
_OFF_TRACK_COST = 10.0  # For each metre. Walls on the map have holes that the real ones lack.
_WALL_COST = 120.0
# Once held up, it presses on harder than exploring would, since it knows that there is a way.
_PRESSING = 2.0
_PRESSING_EAGERNESS = 2.5
_BLOCKED_AHEAD_M = 1.0
_BLOCKED_RADIUS_M = 0.9
_BLOCKED_COST = 10.0  # For each metre, each time that the blimp has been held up there.


class Way(Route):
    """Is the route to a spot in `map`. `follow` must be called before each plan."""

    def __init__(self) -> None:
        super().__init__()
        self.path: Grid = np.zeros(0, complex)
        """The points from the blimp to the spot, in `map`."""
        self.length_m = 0.0
        self._fix = MapFix()
        self._blocked: list[complex] = []
        self._goal, self._costed_at, self._traced_at = 0j, -math.inf, -math.inf

    @property
    def caution_factor(self) -> float:
        return LEAD_CAUTION

    def follow(self, goal: complex, floor_map: FloorMap, fix: MapFix, now: State) -> None:
        """Bring the way up to date."""
        if not fix.shares_frame(self._fix):
            self._blocked, self._costed_at = [], -math.inf
        self._fix, stamp, at = fix, now.stamp, fix.to_map(now.level_position)
        if abs(goal - self._goal) > _SAME_GOAL_M or abs(stamp - self._costed_at) > _COSTS_LAST_S:
            self._chart = Chart(floor_map)
            self._to_go = self._chart.cost_to(goal, self._extra_per_m())
            self._goal, self._costed_at, self._traced_at = goal, stamp, -math.inf
        if abs(stamp - self._traced_at) >= _PATH_LASTS_S:
            self.path = np.append(self._chart.path(self._to_go, at), goal)
            self._flown_m = abs(np.diff(self.path, prepend=at)).cumsum()
            self.length_m, self._traced_at = float(self._flown_m[-1]), stamp

    def track_within(self, length_m: float) -> Grid:
        """Return the points of the flown track that are within this way of the spot."""
        return self._chart.points(np.flatnonzero(self._chart.flown & (self._to_go < length_m)))

    def mark_blocked(self) -> None:
        """Make the next stretch dearer, so that another way is taken if there is one."""
        self._blocked.append(self.path[: self._points_within(_BLOCKED_AHEAD_M)][-1])
        self._costed_at = -math.inf

    def find(self, situation: Situation) -> Grid:
        if self._blocked:
            settings = situation.settings
            eagerness = max(settings.eagerness, _PRESSING_EAGERNESS)
            settings = replace(
                settings, eagerness=eagerness, curiosity=_PRESSING * settings.curiosity
            )
            situation = replace(situation, settings=settings)
        points = self.path[: self._points_within(_LEAD_M)]
        self._lead = Lead(points, self._chart, self._fix, situation)
        return self._lead.to_go

    def tolls(self, cells: Grid, situation: Situation) -> Grid:
        return self._lead.tolls.take(cells)

    def _points_within(self, length_m: float) -> int:
        return max(int(np.searchsorted(self._flown_m, length_m)), 1)

    def _extra_per_m(self) -> Grid:
        """Return what makes a metre dearer. However blocked a doorway is, the wall is worse."""
        extra = _WALL_COST * self._chart.occupied + _OFF_TRACK_COST * ~self._chart.flown
        if self._blocked:
            points = self._chart.points(np.arange(extra.size).reshape(extra.shape))
            extra += _BLOCKED_COST * sum(
                abs(points - at) < _BLOCKED_RADIUS_M for at in self._blocked
            )
        return extra
