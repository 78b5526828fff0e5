"""Finds ways across the lasting map, and brings what it says into `odom`.

Level vectors are complex numbers, x + iy. They are in the frame `map` unless a name says otherwise.
"""

from __future__ import annotations

import cmath
from functools import cached_property

import cv2
import numpy as np

from fibi_control.planning.local_map import Grid
from fibi_core.places import FLOWN, OCCUPIED, UNKNOWN, MapFix
from fibi_core.signals import FloorMap
from fibi_core.wavefront import settle

FAR = 1e6
"""A cost that no way reaches."""

# What a metre costs. Only the flown track is sure, since the map's walls are smeared.
_TRACK_COST = 1.0
_FREE_COST = 1.6
_BESIDE_WALL_COST = 12.0  # More, with walls all round.
_UNKNOWN_COST = 10.0
_WALL_COST = 40.0
_ENVELOPE_M = 1.0  # The width within which a wall counts as beside the way.
_SPECK_SHARE = 0.19
_NEAR_WAY_M = 1.2


class Chart:
    """Holds the lasting map as arrays, of rows in y by columns in x."""

    def __init__(self, floor_map: FloorMap) -> None:
        self.floor_map = floor_map
        self.cell_m = cell_m = floor_map.cell_m
        self.origin = complex(floor_map.x_m, floor_map.y_m) + complex(cell_m, cell_m) / 2
        """The middle of the first cell."""
        cells = np.frombuffer(floor_map.cells, np.uint8).reshape(-1, floor_map.columns)
        self.flown, self.unknown = cells == FLOWN, cells == UNKNOWN
        self.occupied = (cells >= OCCUPIED) & ~self.unknown
        walls, width = self.occupied.astype(np.float32), round(_ENVELOPE_M / cell_m) | 1
        self.cost_per_m: Grid = _FREE_COST + _BESIDE_WALL_COST * cv2.blur(walls, (width, width))
        self.cost_per_m[self.unknown] = _UNKNOWN_COST
        self.cost_per_m[self.occupied] = _WALL_COST
        self.cost_per_m[self.flown] = _TRACK_COST

    @cached_property
    def walls(self) -> Grid:
        """The occupied cells, less the specks that stray clearances leave, which shut doorways."""
        return self.occupied & (cv2.blur(self.occupied.astype(np.float32), (5, 5)) > _SPECK_SHARE)

    @cached_property
    def _wall_points(self) -> Grid:
        return self.points(np.flatnonzero(self.walls))

    def walls_near(self, way: Grid) -> Grid:
        """Return the place of each cell of wall that may be beside a short way."""
        reach_m = abs(way - (middle := way.mean())).max() + _NEAR_WAY_M
        return self._wall_points[abs(self._wall_points - middle) < reach_m]

    def cells(self, points: Grid | complex) -> Grid:
        """Return each point's index into a flattened layer, kept on the chart."""
        offsets, (rows, columns) = (
            (np.asarray(points) - self.origin) / self.cell_m,
            self.flown.shape,
        )
        row, column = np.clip(offsets.imag, 0, rows - 1), np.clip(offsets.real, 0, columns - 1)
        return (row + 0.5).astype(np.intp) * columns + (column + 0.5).astype(np.intp)

    def points(self, cells: Grid) -> Grid:
        """Return the middle of each cell, given its index into a flattened layer."""
        rows, columns = np.divmod(cells, self.flown.shape[1])
        return self.origin + self.cell_m * (columns + 1j * rows)

    def cost_to(self, goal: complex, extra_per_m: Grid | float = 0.0) -> Grid:
        """Return each cell's cost of reaching the goal, in metres of flown track."""
        stopping = np.full_like(self.cost_per_m, FAR)
        stopping.ravel()[self.cells(goal)] = 0
        return self.cost_to_go(stopping, extra_per_m)

    def cost_to_go(self, stopping: Grid, extra_per_m: Grid | float = 0.0) -> Grid:
        """Return each cell's cost of reaching the best cell, and of `stopping` there."""
        step = (self.cost_per_m + extra_per_m) * self.cell_m
        return settle(stopping.astype(np.float32), step.astype(np.float32))

    def path(self, to_go: Grid, start: complex) -> Grid:
        """Return the points of the way that leads downhill on `to_go`, from the start's cell."""
        row, column = divmod(int(self.cells(start)), columns := to_go.shape[1])
        walled, cells = np.pad(to_go, 1, constant_values=np.inf), []
        while True:
            cells.append(row * columns + column)
            around = walled[row : row + 3, column : column + 3]
            down, across = divmod(int(around.argmin()), 3)
            if not around[down, across] < around[1, 1]:
                return self.points(np.array(cells))
            row, column = row + down - 1, column + across - 1

    def in_odom(self, layer: Grid, fix: MapFix, first: complex, cell_m: float, size: int) -> Grid:
        """Resample a layer onto a square grid in `odom`, whose first cell's middle is at `first`.

        Beyond the chart, its edge is repeated.
        """
        axis = cmath.rect(cell_m / self.cell_m, fix.yaw_rad)
        start = (fix.to_map(first) - self.origin) / self.cell_m
        matrix = np.array([[axis.real, -axis.imag, start.real], [axis.imag, axis.real, start.imag]])
        return cv2.warpAffine(
            np.asarray(layer, np.float32),
            matrix,
            (size, size),
            flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP,
            borderMode=cv2.BORDER_REPLICATE,
        )
