"""Leads the planner along the next few metres of the explorer's way across the lasting map.

The lasting map may be half a metre out. So it only says which way to go and which floor is new. The
local map says how to get there, and where the middle of each doorway is.
"""

from __future__ import annotations

import cv2
import numpy as np

from fibi_control.planning.chart import Chart
from fibi_control.planning.costs import Situation
from fibi_control.planning.doorways import first_doorway
from fibi_control.planning.local_map import CELL_M, SIZE, Grid, LocalMap
from fibi_control.planning.routing import cost_to_stop
from fibi_core.places import MapFix

LEAD_CAUTION = 1.3
"""What a route with a lead multiplies the setting `caution` by. Its doorways must be taken."""

# Its grids have the route's cells, which are twice the size of the local map's.
_STEP_M = 2 * CELL_M
_Y_M, _X_M = np.indices((SIZE // 2, SIZE // 2)) * _STEP_M + CELL_M / 2
_OFFSETS = (_X_M + 1j * _Y_M).astype(np.complex64)

# As shares of `curiosity`, so that it takes no tighter squeeze than the local route to new ground would.
_SHORTFALL_SHARE = 0.33  # For each metre of the lead that is left unflown.
_CROWDED_STOP_SHARE = 1.8

_NOWHERE_COST = 200.0
_END_REACH_M = 1.44  # It may stop this far from the lead's end, if there is more room there.
_FRAMES_WITHIN_M = 1.2
_LATELY_SEEN = 0.3

# What a metre costs, beyond the metre itself and `eagerness`.
_NEW_FLOOR_SHARE = 0.75  # Of `eagerness`, which new floor takes off again.
_REWARD_GAPS_M = 0.2, 0.45  # The reward grows over these, so it draws the blimp into no squeeze.
_LEEWAY_M = 0.5
_STRAYING_COST = 3.0  # A metre further than that from the lead.
_ASKEW_COST = 20.0  # A metre off a doorway's centre line.
_UNSEEN_COST = 0.5


class Lead:
    """Holds the costs of following some points of `map`, on the local map as it lies now.

    `newness` rates each cell of the chart, and draws the blimp towards new floor.
    """

    def __init__(
        self,
        way: Grid,
        chart: Chart,
        fix: MapFix,
        situation: Situation,
        newness: Grid | None = None,
    ) -> None:
        local_map, gap_m, points = situation.map, situation.gap_m[::2, ::2], fix.to_odom(way)
        shyness = situation.settings.shyness
        places = _OFFSETS + np.complex64(local_map.corner)
        short_m = np.full(places.shape, np.inf, np.float32)
        left_m = abs(np.diff(points, append=points[-1]))[::-1].cumsum()[::-1]
        short_m[_cells(local_map, points)] = left_m
        off_m = _STEP_M * cv2.distanceTransform(np.isinf(short_m).view(np.uint8), cv2.DIST_L2, 3)
        from_end_m = abs(places - np.complex64(points[-1]))
        np.minimum(short_m, from_end_m, out=short_m, where=from_end_m < _END_REACH_M * shyness)
        curiosity, eagerness = situation.settings.curiosity, situation.settings.eagerness
        shortfall_cost = 1 + eagerness + _SHORTFALL_SHARE * curiosity
        stopping = np.minimum(shortfall_cost * short_m, _NOWHERE_COST)
        stopping += _CROWDED_STOP_SHARE * shyness * curiosity * situation.crowding(gap_m)

        # A frame that the camera has not lately faced is only on the lasting map.
        walls = fix.to_odom(chart.walls_near(way))
        walls = walls[local_map.seen.take(local_map.cells(walls)) < _LATELY_SEEN]
        obstacles = np.concatenate([local_map.obstacles(), walls])
        beside = off_m[_cells(local_map, obstacles)] < _FRAMES_WITHIN_M
        self.doorway = first_doorway(points, obstacles[beside])

        first = complex(places[0, 0])
        new = 0.0 if newness is None else chart.in_odom(newness, fix, first, _STEP_M, len(places))
        least_m, ample_m = _REWARD_GAPS_M
        roomy = np.clip((gap_m - least_m) / (ample_m - least_m), 0, 1)
        tolls = -_NEW_FLOOR_SHARE * eagerness * new * roomy
        if self.doorway:
            near, askew_m = self.doorway.approach(places)
            tolls[near] = _ASKEW_COST * askew_m
        self.tolls: Grid = cv2.resize(tolls, None, fx=2, fy=2)
        """For each cell of the local map, what a metre through it adds to a candidate's cost."""
        extra = eagerness + _STRAYING_COST * np.maximum(off_m - _LEEWAY_M, 0)
        extra += tolls + _UNSEEN_COST * situation.unseen[::2, ::2]
        self.to_go = cost_to_stop(situation, stopping, extra)
        """For each cell of the local map, the cost of the way on from there."""


def _cells(local_map: LocalMap, points: Grid) -> tuple[Grid, Grid]:
    rows, columns = np.divmod(local_map.cells(points), SIZE)
    return rows // 2, columns // 2
