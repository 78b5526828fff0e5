"""Draws the map's grid, from the clearances that were seen and the track that was flown."""

from __future__ import annotations

from typing import NamedTuple

import cv2
import numpy as np

from fibi_core.places import FLOWN, UNKNOWN
from fibi_core.signals import FloorMap
from fibi_perception.models.runtime import Array

CELL_M = 0.2

_FAR_M = 3.0  # Clearances beyond this are too rough to draw.
_RANGES_M = np.arange(CELL_M, _FAR_M, CELL_M)
_TRUST = 1 / (0.5 + _RANGES_M) ** 2  # Errors grow with range, so a near view overrules a far one.
_SURFACE_M = 0.3
# A near surface counts more, or views from both sides of a wall, placed a little wrongly, would erase
# it. A far one counts less, since a far doorway is no wider than a clearance's cone, and reads as shut.
_SURFACE_TRUST = _TRUST * np.interp(_RANGES_M, (1.6, 2.8), (2.2, 0.6))
_LEAST_EVIDENCE = 0.15
_VIEWS_AT_ONCE = 64  # Drawing a view takes several times the memory that keeping it does.


class Scans(NamedTuple):
    """Holds a row for each view: where it was taken, and the directions and ranges of its rays."""

    positions: Array
    directions: Array
    ranges_m: Array


def draw(scans: Scans, tracks: Array) -> FloorMap:
    """Return the grid. Each row of `tracks` is a pair of positions that the blimp flew between."""
    everywhere = np.concatenate([scans.positions, tracks.ravel()])
    border = complex(_FAR_M, _FAR_M)
    corner = complex(everywhere.real.min(), everywhere.imag.min()) - border
    corner = complex(round(corner.real / CELL_M), round(corner.imag / CELL_M)) * CELL_M
    size = (complex(everywhere.real.max(), everywhere.imag.max()) + border - corner) / CELL_M
    columns, rows = int(size.real) + 1, int(size.imag) + 1

    def pixels(points: Array) -> Array:
        return ((points - corner) / CELL_M)[..., None].view(float).astype(np.int32)

    evidence, surface = np.zeros((2, rows * columns))
    for first in range(0, len(scans.positions), _VIEWS_AT_ONCE):
        batch = Scans(*(each[first : first + _VIEWS_AT_ONCE] for each in scans))
        points, trust, hit = _samples(batch)
        x, y = pixels(points).T
        cells = y * columns + x
        evidence += np.bincount(cells, trust, rows * columns)
        surface += np.bincount(cells, trust * hit, rows * columns)
    chance = surface / np.maximum(evidence, _LEAST_EVIDENCE)
    grid = np.where(evidence < _LEAST_EVIDENCE, UNKNOWN, 1 + 99 * chance).astype(np.uint8)
    cv2.polylines(grid.reshape(rows, columns), list(pixels(tracks)), False, (FLOWN,))
    return FloorMap(CELL_M, corner.real, corner.imag, columns, grid.tobytes())


def _samples(scans: Scans) -> tuple[Array, Array, Array]:
    """Return points along every ray, the weight of each, and whether each is on a surface."""
    beyond_m = _RANGES_M - scans.ranges_m[..., None]
    view, ray, step = np.nonzero(beyond_m < _SURFACE_M - CELL_M / 2)
    points = scans.positions[view] + scans.directions[view, ray] * _RANGES_M[step]
    hit = beyond_m[view, ray, step] > -CELL_M / 2
    return points, np.where(hit, _SURFACE_TRUST[step], _TRUST[step]), hit
