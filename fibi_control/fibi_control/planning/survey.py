"""Keeps the explorer's goal on the lasting map, and remembers where it has failed to get through.

Level vectors are complex numbers, x + iy. They are in the frame `map` unless a name says otherwise.
"""

from __future__ import annotations

import math
from collections import deque

import numpy as np

from fibi_control.planning.chart import Chart
from fibi_control.planning.costs import Situation
from fibi_control.planning.lead import LEAD_CAUTION, Lead
from fibi_control.planning.local_map import Grid
from fibi_control.planning.prospects import Prospects
from fibi_control.planning.routing import Route
from fibi_core.places import MapFix
from fibi_core.signals import FloorMap

_OLDEST_FIX_S = 10.0
_PAUSE_S = 3.0  # After a longer wait between plans, the blimp may be anywhere.
_CHOICE_LASTS_S = 8.0
_CELLS_A_SECOND = 1000.0  # It chooses less often on a larger map, so that the work stays light.
_LEAD_M = 3.5
_BEHIND_M = 0.8  # A doorway counts until the blimp is clear of it.
_PASSING_M = 1.0
_ARRIVED_M = 0.72
_NEAR_M = 1.5
_HEADWAY_M = 0.25
_PATIENCE_S = 16.0
_NEAR_PATIENCE_S = 3.33
_HOPPING_EAGERNESS = 2.0
_SAME_GOAL_M = 1.0
_BARRIER_AHEAD_M = 1.0
_IN_THE_WAY_M = 0.6
_WARNING_LASTS_S = 6.0
_MOST_REMEMBERED = 500


class Survey(Route):
    """Is the route to floor that the blimp has not flown over. Call `update` before each plan.

    While its `path` is empty, it is the local map's route to new ground.
    """

    def __init__(self) -> None:
        super().__init__()
        self.path: Grid = np.zeros(0, complex)
        """The points from just behind the blimp to its goal."""
        self.tried: deque[complex] = deque(maxlen=_MOST_REMEMBERED)
        """Goals that the blimp has come as near to as it could."""
        self.barriers: deque[complex] = deque(maxlen=_MOST_REMEMBERED)
        """Places that the map shows as open, but that the blimp did not get through."""
        self._fix = MapFix()
        self._lead: Lead | None = None
        self._updated_at = self._chosen_at = self._nearer_at = self._warned_at = -math.inf
        self._passed_m = self._left_m = self._least_left_m = 0.0

    @property
    def goal(self) -> complex | None:
        return complex(self.path[-1]) if len(self.path) else None

    @property
    def caution_factor(self) -> float:
        return LEAD_CAUTION if len(self.path) else super().caution_factor

    def update(self, floor_map: FloorMap | None, fix: MapFix, situation: Situation) -> None:
        """Judge the headway to the goal, and choose another when that is due."""
        stamp, at = situation.state.stamp, fix.to_map(situation.state.level_position)
        moved_frame, paused = (
            not fix.shares_frame(self._fix),
            abs(stamp - self._updated_at) > _PAUSE_S,
        )
        self._fix, self._updated_at = fix, stamp
        if moved_frame:
            self.tried.clear()
            self.barriers.clear()
        usable = abs(stamp - fix.stamp) < _OLDEST_FIX_S and math.isfinite(abs(at))
        usable &= situation.settings.eagerness > 0
        if moved_frame or paused or not usable:
            self._drop_goal()
        if not (floor_map and usable):
            return
        if len(self.path):
            self._measure_headway(at, stamp)
            self._give_up_if_due(situation)
        if self._choice_is_due(floor_map, situation):
            self._choose(floor_map, at, situation)

    def find(self, situation: Situation) -> Grid:
        if not len(self.path):
            return super().find(situation)
        points, prospects = self._up_to(_LEAD_M), self._prospects
        self._lead = Lead(points, prospects.chart, self._fix, situation, prospects.newness)
        return self._lead.to_go

    def allows_hops(self, situation: Situation) -> bool:
        return bool(self._lead) and situation.settings.eagerness >= _HOPPING_EAGERNESS

    def tolls(self, cells: Grid, situation: Situation) -> Grid:
        return self._lead.tolls.take(cells) if self._lead else super().tolls(cells, situation)

    def _measure_headway(self, at: complex, stamp: float) -> None:
        nearest = int(abs(self._up_to(_LEAD_M) - at).argmin())
        self._left_m = float(_along_m(np.append(at, self.path[nearest:]))[-1])
        along_m = _along_m(self.path)
        first = np.searchsorted(along_m, along_m[nearest] - _BEHIND_M)
        self.path, self._passed_m = self.path[first:], along_m[nearest] - along_m[first]
        if self._left_m < self._least_left_m - _HEADWAY_M:
            self._least_left_m, self._nearer_at = self._left_m, stamp

    def _give_up_if_due(self, situation: Situation) -> None:
        waited_s, near = situation.state.stamp - self._nearer_at, self._left_m < _NEAR_M
        shyness = situation.settings.shyness
        if self._left_m < _ARRIVED_M * shyness or (near and waited_s > _NEAR_PATIENCE_S / shyness):
            self.tried.append(self.path[-1])
        elif waited_s > _PATIENCE_S:
            self.barriers.append(self._up_to(_BARRIER_AHEAD_M)[-1])
        elif (pane := self._pane_in_the_way(situation)) is not None:
            self._warned_at = situation.state.stamp
            self.barriers.append(pane)
            self.tried.append(self.path[-1])
        else:
            return
        self._drop_goal()

    def _pane_in_the_way(self, situation: Situation) -> complex | None:
        """Find what a touch or the sonar has shown on the way. The lasting map lacks it."""
        if abs(situation.state.stamp - self._warned_at) < _WARNING_LASTS_S:
            return None
        if not len(panes := situation.map.invisible_obstacles()):
            return None
        points = self._up_to(_LEAD_M)
        apart_m = abs(points[:, None] - self._fix.to_map(panes)).min(axis=1)
        return complex(points[apart_m.argmin()]) if apart_m.min() < _IN_THE_WAY_M else None

    def _drop_goal(self) -> None:
        if len(self.path):
            self.path, self._lead, self._chosen_at = self.path[:0], None, -math.inf
            self.expire()

    def _choice_is_due(self, floor_map: FloorMap, situation: Situation) -> bool:
        """Tell whether to choose anew. It never does in a doorway, where a turn risks a touch."""
        state, doorway = situation.state, self._lead.doorway if self._lead else None
        if doorway and abs(doorway.middle - state.level_position) < _PASSING_M:
            return False
        lasts_s = max(_CHOICE_LASTS_S, len(floor_map.cells) / _CELLS_A_SECOND)
        return abs(state.stamp - self._chosen_at) >= lasts_s

    def _choose(self, floor_map: FloorMap, at: complex, situation: Situation) -> None:
        state, last, radius_m = situation.state, self.goal, situation.body.diameter_m / 2
        self._prospects = Prospects(
            Chart(floor_map), radius_m, situation.settings.shyness, self.tried, self.barriers
        )
        self.path = self._prospects.best_way(at, state.yaw + self._fix.yaw_rad, last)
        self._chosen_at, self._lead, self._passed_m = state.stamp, None, 0.0
        self.expire()
        length_m = float(_along_m(np.append(at, self.path))[-1])
        kept = last is not None and self.goal is not None and abs(self.goal - last) < _SAME_GOAL_M
        if last is not None and not kept and self._left_m < _NEAR_M:
            self.tried.append(last)
            last = None
        if last is None:
            self._least_left_m, self._nearer_at = length_m, state.stamp
        else:  # A change of mind is no headway.
            self._least_left_m += length_m - self._left_m

    def _up_to(self, ahead_m: float) -> Grid:
        """Return the path from its start to this far ahead of the blimp."""
        return self.path[_along_m(self.path) <= self._passed_m + ahead_m]


def _along_m(points: Grid) -> Grid:
    """Return the length of a path up to each of its points."""
    return abs(np.diff(points, prepend=points[0])).cumsum()
