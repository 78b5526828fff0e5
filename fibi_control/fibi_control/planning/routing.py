"""Works out, for each cell of the map, the cost in metres of the way on from there."""

from __future__ import annotations

import math

import cv2
import numpy as np

from fibi_control.planning.costs import Situation
from fibi_control.planning.local_map import CELL_M, SIZE, Grid
from fibi_core.wavefront import spread

RETRACE_COST = 0.8
"""For each metre along its own track, so that it takes a new one each time."""

_CHOOSY_CAUTION = 4.2
_STEPS = 30
_STEP_M = 2 * CELL_M  # Cells of twice the size are an eighth of the work.
_SHUT_COST = 200.0  # For each metre. One cell costs more than new ground is worth.
_SHUT_GAP_M = -0.15
_JUDGED_WITHIN_M = 2.0
_UNSEEN_COST = 0.5
# What spoils a destination, as shares of `curiosity`. Unseen ground may be behind a wall.
_ON_TRAIL_SHARE = 0.25
_UNSEEN_SHARE = 0.2
_CROWDED_SHARE = 2.0


class Route:
    """Keeps the costs to new ground for `route_lasts_s`, or until the map slides under them."""

    retrace_cost = RETRACE_COST

    def __init__(self) -> None:
        self._stamp, self._corner = -math.inf, 0j

    def cost_to_go(self, situation: Situation) -> Grid:
        stamp, corner = situation.state.stamp, situation.map.corner
        fresh = 0 <= stamp - self._stamp < situation.settings.route_lasts_s
        if not (fresh and corner == self._corner):
            self._stamp, self._corner, self._costs = stamp, corner, self.find(situation)
        return self._costs

    @property
    def caution_factor(self) -> float:
        """What to multiply the setting `caution` by. Any new ground will do, so it can be choosy."""
        return _CHOOSY_CAUTION

    def expire(self) -> None:
        """Have the next plan work the costs out afresh."""
        self._stamp = -math.inf

    def allows_hops(self, situation: Situation) -> bool:
        """Tell whether a candidate may stop after a short hop, and so come nearer to a wall."""
        return False

    def tolls(self, cells: Grid, situation: Situation) -> Grid:
        """Return what a metre through each of these cells adds to a candidate's cost."""
        return self.retrace_cost * situation.map.trail.take(cells)

    def find(self, situation: Situation) -> Grid:
        """Work the costs out afresh. A route to anywhere else overrides this."""
        return cost_to_new_ground(situation)


def cost_to_new_ground(situation: Situation) -> Grid:
    """Return each cell's cost of reaching the best destination, and of stopping there."""
    local_map, settings = situation.map, situation.settings
    grids = situation.crowding(situation.gap_m), local_map.seen, local_map.visited, local_map.trail
    crowding, seen, visited, trail = map(_halved, grids)
    # Crowding costs a route what it costs a rollout, or the two would disagree at each door.
    extra = settings.caution * crowding + _SHUT_COST * _shut(situation)
    step = _STEP_M * (1 + extra + RETRACE_COST * trail + _UNSEEN_COST * (1 - seen))
    spoilt = np.sqrt(visited) + _ON_TRAIL_SHARE * trail + _UNSEEN_SHARE * (1 - seen)
    return _spread(settings.curiosity * (spoilt + _CROWDED_SHARE * crowding), step)


def cost_to_stop(situation: Situation, stopping: Grid, extra: Grid) -> Grid:
    """Return each cell's cost of reaching the best cell, and of `stopping` there.

    Both grids have cells of twice the map's size. A metre costs `extra` more than its crowding says.
    """
    extra = extra + situation.settings.caution * _halved(situation.crowding(situation.gap_m))
    return _spread(stopping, _STEP_M * (1 + extra + _SHUT_COST * _shut(situation)))


def detours_m(goal: int, extra: Grid) -> Grid:
    """Return how much dearer each cell's way to the cell `goal` is, if a metre costs `extra` more."""
    step = _STEP_M * (1 + _halved(extra))
    start = np.full_like(step, _STEP_M * _STEPS * _SHUT_COST)
    start[goal // SIZE // 2, goal % SIZE // 2] = 0
    return _spread(start.copy(), step) - _spread(start, np.full_like(step, _STEP_M))


def _shut(situation: Situation) -> Grid:
    """Find the gaps that no rollout may try. Far ones get leeway, since they look narrower."""
    near = situation.map.distances_m(situation.state.level_position) < _JUDGED_WITHIN_M
    least_m = np.where(near, max(situation.too_narrow_m, _SHUT_GAP_M), _SHUT_GAP_M)
    return _halved((situation.gap_m < least_m).astype(np.float32)) == 1


def _halved(grid: Grid) -> Grid:
    return cv2.resize(grid, None, fx=0.5, fy=0.5)


def _spread(cost: Grid, step: Grid) -> Grid:
    return cv2.resize(spread(cost, step, _STEPS), None, fx=2, fy=2)
