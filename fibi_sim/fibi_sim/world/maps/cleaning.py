"""Finds the open floor in a map, and leaves out a laser's specks, its stray rays and the outdoors."""

from __future__ import annotations

import cmath
import math
from typing import NamedTuple

import cv2
import numpy as np

from fibi_core.errors import FibiError
from fibi_sim.world.floor_grid import CELL_M, FloorGrid
from fibi_sim.world.maps.map_file import MapFile, read_cells
from fibi_sim.world.scene import Array

MAX_SIDE_M = 150.0
MAX_FLOOR_M2 = 10_000

_MARGIN_M = 0.2  # This much is kept round the free pixels, so that their walls are too.
_NARROWEST_CELLS = 5  # Free space that is narrower is a stray ray, or a hole in a wall.
_LEAST_ROOM_M2 = 4.0
_OUTDOOR_RIM_SHARE = 0.5
_NEIGHBOURS = np.ones((3, 3), np.uint8)
_TOO_LARGE = "Crop the image, or check that resolution is in metres a pixel."


class Cleaned(NamedTuple):
    floor: FloorGrid
    specks: int
    """This many lone occupied cells were taken for noise."""
    apart_m2: float
    """This much free space has no opening to the floor."""


def clean(file: MapFile) -> Cleaned:
    """Return the largest connected floor. What is occupied or unknown bounds it."""
    occupied, free = read_cells(file)
    if not free.any():
        raise FibiError(
            f"{file.path}: has no free space. Paint the floor opaque white, "
            "and check negate and free_thresh."
        )
    if free.all():
        raise FibiError(f"{file.path}: has no walls. Draw them in black, and check free_thresh.")
    grid, occupied, rim = _resampled(file, occupied, free)
    specks = occupied & (cv2.boxFilter(_bytes(occupied), -1, (5, 5), normalize=False) == 1)
    noise = _islands_without(~grid.cells, (occupied & ~specks) | _cores(~grid.cells))
    kernel = np.ones((_NARROWEST_CELLS, _NARROWEST_CELLS), np.uint8)
    wide = cv2.morphologyEx(_bytes(grid.cells | noise), cv2.MORPH_OPEN, kernel, borderValue=(0,))
    count, labels = cv2.connectedComponents(wide, connectivity=4)
    areas_m2 = np.bincount(labels[wide > 0], minlength=count) * CELL_M**2
    if not areas_m2.any():
        raise FibiError(
            f"{file.path}: has no space large enough for a blimp. Check resolution and negate."
        )
    rooms_m2 = areas_m2[areas_m2 >= _LEAST_ROOM_M2].sum()
    # A drawing often has white paper all round the building.
    rim_shares = np.bincount(labels[rim], minlength=count) / max(rim.sum(), 1)
    if (areas_m2[rim_shares == 0] >= _LEAST_ROOM_M2).any():
        areas_m2[rim_shares > _OUTDOOR_RIM_SHARE] = 0
    if areas_m2.max() > MAX_FLOOR_M2:
        raise FibiError(
            f"{file.path}: has {areas_m2.max():,.0f} m² of floor, and the limit is "
            f"{MAX_FLOOR_M2:,} m². {_TOO_LARGE}"
        )
    floor = labels == areas_m2.argmax()
    apart_m2 = rooms_m2 - areas_m2.max()
    return Cleaned(grid.cropped(floor), int((specks & floor).sum()), max(float(apart_m2), 0.0))


def _resampled(file: MapFile, occupied: Array, free: Array) -> tuple[FloorGrid, Array, Array]:
    """Return the free cells on the axes of the map's frame, the occupied ones, and the image's rim."""
    left, bottom, width, height = cv2.boundingRect(_bytes(free))
    if (side_m := max(width, height) * file.resolution_m) > MAX_SIDE_M:
        raise FibiError(
            f"{file.path}: is {side_m:.0f} m across, and the limit is {MAX_SIDE_M:.0f} m. "
            + _TOO_LARGE
        )
    margin = math.ceil(_MARGIN_M / file.resolution_m)
    rows = slice(max(bottom - margin, 0), bottom + height + margin)
    columns = slice(max(left - margin, 0), left + width + margin)
    turn = cmath.rect(1, file.origin.yaw)
    start = complex(*file.origin[:2]) + file.resolution_m * turn * complex(
        columns.start, rows.start
    )
    size = np.array(free[rows, columns].shape[::-1]) * file.resolution_m / CELL_M
    corners = turn * np.array([0, size[0], 1j * size[1], complex(*size)])
    least = complex(corners.real.min(), corners.imag.min())
    turned_size = round(np.ptp(corners.real)) + 1, round(np.ptp(corners.imag)) + 1
    scaled_size = np.maximum(size.round(), 1).astype(int)
    # OpenCV counts from the middle of the first cell.
    shift = (turn - 1) * (0.5 + 0.5j) - least
    matrix = np.array([[turn.real, -turn.imag, shift.real], [turn.imag, turn.real, shift.imag]])

    def shares(mask: Array, outside: int) -> Array:
        levels = _bytes(mask[rows, columns]) * np.uint8(255)
        scaled = cv2.resize(levels, scaled_size.tolist(), interpolation=cv2.INTER_AREA)
        return cv2.warpAffine(scaled, matrix, turned_size, borderValue=(outside,))

    walls = shares(occupied, 0)
    # A cell is what most of it is, but a line that is thinner than a cell still counts.
    solid = walls >= 128
    solid |= (walls > 0) & ~cv2.dilate(_bytes(solid), _NEIGHBOURS).view(bool)
    image = shares(np.ones_like(free), 0) >= 128
    grid = FloorGrid((shares(~free, 255) < 128) & ~solid, start + CELL_M * least)
    return grid, solid, image & ~_cores(image)


def _cores(mask: Array) -> Array:
    """Return the cells whose eight neighbours are all in the mask too."""
    return cv2.erode(_bytes(mask), _NEIGHBOURS, borderValue=(0,)).view(bool)


def _islands_without(mask: Array, marks: Array) -> Array:
    """Return the connected parts of a mask that hold no mark, and do not reach the grid's edge."""
    count, labels = cv2.connectedComponents(_bytes(np.pad(mask, 1, constant_values=True)))
    unmarked = np.bincount(labels[np.pad(marks, 1, constant_values=True)], minlength=count) == 0
    return mask & unmarked[labels[1:-1, 1:-1]]


def _bytes(mask: Array) -> Array:
    return np.ascontiguousarray(mask).view(np.uint8)
