"""Works out where a hidden person most likely is: where they could have walked, and no look has been.

Level vectors are complex numbers, x + iy, in `odom`.
"""

from __future__ import annotations

import cmath
import math
from collections.abc import Iterable

import cv2
import numpy as np

from fibi_control.planning.local_map import Grid, LocalMap
from fibi_control.planning.manoeuvres import Mover
from fibi_core.signals import MAX_CLEARANCE_M, Prediction, State
from fibi_core.wavefront import spread

_CELL_M = 0.25
_REACH_CELLS = 24
_SIDE_M = _CELL_M * np.arange(-_REACH_CELLS, _REACH_CELLS + 1)
_OFFSETS = _SIDE_M + 1j * _SIDE_M[:, None]
_VIEW_RAD = 0.5
_PAST_CLEARANCE_M = 0.3  # A clearance is the nearest thing in a whole cone.
_HALF_WIDTH_M = 0.25
_LOOK_TAKES_S = 0.5
_LOOK_LASTS_S = 20.0
_WALL_M = 0.22
_WALL_TIMES = 12.0  # What a step through an obstacle counts for. The map may be wrong.
_WALKING_MPS = 0.08
_LEAST_PACE_MPS = 0.2
_PACE_SHARE = 0.8  # People pause.
_PACE_SPREAD = 0.45
_PLACE_ERROR_M = 0.4
_STRAIGHTNESS = 1.5
_GLIMPSE_CELLS = 5
_TRIP_M = 3.0  # A place this much further off must be e times as likely.
_LOYALTY = 0.5
_LOYAL_WITHIN_M = 1.0
_WAY_LASTS_S = 0.5


class Whereabouts:
    """Lasts for one disappearance. It holds a grid round the place of the last sighting."""

    def __init__(self, last: Mover, stamp: float) -> None:
        self._places, self._lost_at = last.position + _OFFSETS, stamp
        self._pace_mps = max(abs(last.velocity), _LEAST_PACE_MPS)
        onward = np.cos(np.angle(_OFFSETS) - cmath.phase(last.velocity))
        self._ahead = np.exp(_STRAIGHTNESS * onward * (abs(last.velocity) > _WALKING_MPS))
        self._unchecked = np.ones(_OFFSETS.shape)
        self._looked_at, self._routed_at, self._way = stamp, -math.inf, [last.position]

    def look(self, seen: Prediction, then: State, people: Iterable[Mover]) -> None:
        """Rule out, for a while, what a frame shows. The person may be behind any of `people`."""
        dt, self._looked_at = min(abs(then.stamp - self._looked_at), _LOOK_TAKES_S), then.stamp
        offsets = then.offset_to(self._places)
        ranges_m, bearings = abs(offsets), np.angle(offsets)
        open_m = np.interp(bearings, seen.headings_rad, seen.clearance_m) + _PAST_CLEARANCE_M
        shown = (abs(bearings) < _VIEW_RAD) & (ranges_m < np.minimum(open_m, MAX_CLEARANCE_M))
        for person in people:
            away_m, bearing = cmath.polar(then.offset_to(person.position))
            shown &= (ranges_m < away_m) | (abs(bearings - bearing) * away_m > _HALF_WIDTH_M)
        self._unchecked += (1 - self._unchecked) * dt / _LOOK_LASTS_S
        self._unchecked[shown] *= math.exp(-dt / _LOOK_TAKES_S)

    def way(self, now: State, local_map: LocalMap) -> list[complex]:
        """Return the way from the last sighting to the best place to look."""
        if not 0 <= now.stamp - self._routed_at < _WAY_LASTS_S:
            walks_m = self._walks_m(local_map)
            cell = int(self._promise(walks_m, now).argmax())
            self._routed_at, self._way = (
                now.stamp,
                self._places.take(_downhill(walks_m, cell)).tolist(),
            )
        return self._way

    def _walks_m(self, local_map: LocalMap) -> Grid:
        """Return how far a person must walk to each cell."""
        room_m = local_map.distances_to_obstacles_m().take(local_map.cells(self._places))
        walks_m = np.where(_OFFSETS == 0, 0, np.float32(1e3))
        return spread(
            walks_m, _CELL_M * np.where(room_m < _WALL_M, _WALL_TIMES, 1), 2 * _REACH_CELLS
        )

    def _promise(self, walks_m: Grid, now: State) -> Grid:
        """Weigh each cell by the chance that the person is near it, and by how soon it can be seen."""
        most_m = self._pace_mps * abs(now.stamp - self._lost_at) + _PLACE_ERROR_M
        misfit = (walks_m - _PACE_SHARE * most_m) / (_PACE_SPREAD * most_m + _PLACE_ERROR_M)
        chance = np.exp(-np.square(misfit, dtype=float)) / (walks_m + _PLACE_ERROR_M)
        chance *= self._ahead * self._unchecked
        nearby = np.sqrt(chance * cv2.blur(chance, (_GLIMPSE_CELLS, _GLIMPSE_CELLS)).clip(0))
        loyalty = 1 + _LOYALTY * (abs(self._places - self._way[-1]) < _LOYAL_WITHIN_M)
        return nearby * loyalty * np.exp(-abs(self._places - now.level_position) / _TRIP_M)


def _downhill(walks_m: Grid, cell: int) -> list[int]:
    """Return the cells of the shortest walk to `cell`, from its start."""
    side, cells = len(walks_m), [cell]
    padded = np.pad(walks_m, 1, constant_values=np.inf)
    while True:
        row, column = divmod(cells[-1], side)
        around = padded[row : row + 3, column : column + 3]
        if around.min() >= walks_m[row, column]:
            return cells[::-1]
        down, across = divmod(int(around.argmin()), 3)
        cells.append(cells[-1] + (down - 1) * side + across - 1)
