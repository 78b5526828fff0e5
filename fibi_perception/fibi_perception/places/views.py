"""Describes what a place looks like, and recognises it from a little way off.

Bare rooms have too few corners for matching features, so whole views are compared, by warping: each
column of the new view is moved to where the old one would show it, had the camera moved by some step.
The step that fits best says where the camera is. Level vectors are complex numbers, ahead + i left.
"""

from __future__ import annotations

import functools
import math
from typing import NamedTuple

import cv2
import numpy as np

from fibi_core.media.images import Image
from fibi_core.signals import Prediction
from fibi_perception.models.runtime import Array
from fibi_perception.places.picture import CENTRE_PX, FOCAL_PX

COLUMNS = 32
ROWS = 20
HEADINGS_RAD = np.radians(np.arange(-24.0, 25.0, 6.0))

_COLUMN_RAD = math.radians(60.0) / COLUMNS
_BEARINGS_RAD = _COLUMN_RAD * (np.arange(COLUMNS) - (COLUMNS - 1) / 2)  # From right to left.
_SLOPES = np.linspace(0.37, -0.37, ROWS)  # How far up each row looks, for each metre out.
_RAYS = np.dstack(
    np.broadcast_arrays(np.cos(_BEARINGS_RAD), np.sin(_BEARINGS_RAD), _SLOPES[:, None])
)
_NEAREST_M = 0.7
_CELL_PX = 7, 7

_BLACK_LEVEL = 6.0  # Keeps the noise of dark parts from counting as contrast.
_SURROUND_CELLS = 15, 15
_FULL_CONTRAST = 0.1  # Any stronger edge counts the same, lest a window outweigh the rest.
_LEAST_CONTRAST = 0.25
_FLAT_ENERGY = 1.5  # For each column. It makes bare walls match nothing.

_SKETCH_CELLS = 4, 4
SKETCH_SIZE = 3 * math.prod(_SKETCH_CELLS)

_ZOOM_STEP = 0.08
_ZOOM_STEPS = 6
# At each zoom, one of the two views is stretched by this many steps, and the other is left as it is.
_STRETCHES = np.maximum(np.arange(-_ZOOM_STEPS, _ZOOM_STEPS + 1), 0)
# The steps to try, by where the new view's middle would be in the old one: its range and its bearing.
_TRIED_LOG_RANGES = np.linspace(-0.42, 0.42, 13)
_TRIED_SHIFTS = np.arange(-14, 15)
_LEAST_OVERLAP = 0.5
_LEAST_LIKENESS = 0.62
_DOUBT = 0.03  # A step that fits this much worse than the best is a third as likely.
_MOST_SPREAD = 0.08
_LEAST_BEARING_ERROR_RAD = 0.02
_LEAST_RANGE_ERROR = 0.03
_DEPTH_ERROR = 0.25
_MOST_COLOUR_GAP = 0.45


class View(NamedTuple):
    """Holds a level picture whose columns are bearings, and the clearance on each of `HEADINGS_RAD`."""

    cells: Image
    ranges_m: Array


class Match(NamedTuple):
    """Says that a spot, which lies at `spot` from the old view, lies at `seen` from the new one."""

    spot: complex
    seen: complex
    range_error_m: float
    bearing_error_rad: float
    likeness: float


def view_of(picture: Image, tilt: Array, seen: Prediction) -> View:
    """Make a view. `tilt` turns the camera's right, down and ahead into level axes along its nose."""
    rays = _RAYS @ tilt
    pixels = (FOCAL_PX * rays[..., :2] / rays[..., 2:] + CENTRE_PX).astype(np.float32)
    smooth = cv2.blur(picture, _CELL_PX)
    cells = cv2.remap(smooth, pixels, None, cv2.INTER_LINEAR, None, cv2.BORDER_REPLICATE)
    ranges_m = np.interp(HEADINGS_RAD, seen.headings_rad, seen.clearance_m)
    return View(cells, ranges_m.astype(np.float32))


def sketch(cells: Image) -> Array:
    """Return a few dozen numbers that are alike for views that are alike, for a quick search."""
    levels = np.log(cv2.resize(cells, _SKETCH_CELLS, interpolation=cv2.INTER_AREA) + _BLACK_LEVEL)
    return np.asarray(levels - levels.mean(), np.float32).ravel()


def _zoom_matrix(log_zoom: float) -> Array:
    """Return the matrix that stretches a column about the horizon."""
    rows = np.arange(ROWS)
    sources = (rows - rows.mean()) * math.exp(-log_zoom) + rows.mean()
    return np.maximum(1 - abs(sources[:, None] - rows), 0).astype(np.float32)


_ZOOMS = np.array([_zoom_matrix(_ZOOM_STEP * steps) for steps in range(_ZOOM_STEPS + 1)])
_TRIED_SPOTS = np.exp(_TRIED_LOG_RANGES[:, None] + 1j * _COLUMN_RAD * _TRIED_SHIFTS)
_TRIED_LOGS = np.log(_TRIED_SPOTS)
_BY_STEP = np.ones((2, _TRIED_SPOTS.size, 2), np.float32)
_BY_STEP[..., 0] = _TRIED_SPOTS.real.ravel(), _TRIED_SPOTS.imag.ravel()
_COLUMN_BEHIND = (COLUMNS - 1) / 2 - math.pi / _COLUMN_RAD
_PADDED = (
    COLUMNS + 2
)  # The old view's columns, between two that stand for all that it does not show.
_FIRST_PAIRS = np.tile(np.arange(COLUMNS, dtype=np.float32) * _PADDED + 1, (_TRIED_SPOTS.size, 1))


class _Shades(NamedTuple):
    log_levels: Array
    contrast: Array
    """Each cell's colour against its surroundings, which the light's strength does not change."""


@functools.lru_cache(maxsize=2)  # A new view is used up to four times.
def _shades(cells: bytes) -> _Shades:
    levels = np.frombuffer(cells, np.uint8).reshape(ROWS, COLUMNS, 3)
    logs = np.log(levels + np.float32(_BLACK_LEVEL))
    contrast = (logs - cv2.blur(logs, _SURROUND_CELLS)) / np.float32(_FULL_CONTRAST)
    return _Shades(logs, contrast / np.sqrt(1 + contrast**2))


def is_distinct(view: View) -> bool:
    """Tell whether a view shows enough to be recognised again."""
    return bool(_shades(view.cells.tobytes()).contrast.std(axis=1).mean() > _LEAST_CONTRAST)


def _columns(contrast: Array, stretches: Array) -> tuple[Array, Array]:
    """Return the contrast as one vector for each zoom and each column, and each one's energy."""
    zoomed = (contrast.reshape(ROWS, -1).T @ _ZOOMS.swapaxes(1, 2)).reshape(-1, COLUMNS, 3 * ROWS)
    energy = np.einsum("zcr,zcr->zc", zoomed, zoomed) + _FLAT_ENERGY
    return zoomed[stretches], energy[stretches]


def _pairs(old: Array, new: Array) -> Array:
    """Return a picture with a row for each zoom, and a pixel for each pair of a new and an old column.

    Its channels are the product of their contrasts, the old and the new energy, and a 1 to count by.
    """
    olds, old_energy = _columns(old, _STRETCHES)
    news, new_energy = _columns(new, _STRETCHES[::-1])
    pairs = np.zeros((len(_STRETCHES), COLUMNS, _PADDED, 4), np.float32)
    shown = pairs[:, :, 1:-1].transpose(3, 0, 1, 2)
    shown[0], shown[3] = news @ olds.swapaxes(1, 2), 1
    shown[1], shown[2] = old_energy[:, None], new_energy[..., None]
    return pairs.reshape(len(_STRETCHES), -1, 4)


def _warps(ranges_m: Array, range_m: float, turn_rad: float) -> tuple[Array, Array]:
    """Return, for each step and each new column, the old column and the zoom. Neither is rounded."""
    offsets = (ranges_m * np.exp(1j * _BEARINGS_RAD) - range_m) * np.exp(1j * turn_rad)
    # A column's point is the step's spot plus its own offset, here in units of its own range. Seen from
    # behind, bearings do not wrap at the nose. Products and OpenCV's functions are far quicker on ARM.
    scale = np.full(COLUMNS, range_m)
    by_column = -np.array([[scale, offsets.real], [scale, offsets.imag]]) / ranges_m
    x, y = _BY_STEP @ by_column.astype(np.float32)
    distances, bearings_rad = cv2.cartToPolar(x, y)
    column = _clipped(bearings_rad, 1 / _COLUMN_RAD, _COLUMN_BEHIND, -1, COLUMNS)
    return column, _clipped(cv2.log(distances), 1 / _ZOOM_STEP, _ZOOM_STEPS, 0, 2 * _ZOOM_STEPS)


def _clipped(values: Array, gain: float, offset: float, least: float, most: float) -> Array:
    scaled = cv2.addWeighted(values, gain, values, 0, offset)
    return np.asarray(cv2.min(cv2.max(scaled, least), most))


def compare(old: View, new: View, turn_rad: float) -> Match | None:
    """Find the old view in the new one, which is believed to face `turn_rad` further left."""
    before, now = _shades(old.cells.tobytes()), _shades(new.cells.tobytes())
    ranges_m = np.maximum(np.interp(_BEARINGS_RAD, HEADINGS_RAD, new.ranges_m), _NEAREST_M)
    range_m = float(1 / np.mean(1 / ranges_m))
    column, zoom = _warps(ranges_m, range_m, turn_rad)
    pairs = _pairs(before.contrast, now.contrast)
    paired = cv2.remap(pairs, cv2.add(column, _FIRST_PAIRS), zoom, cv2.INTER_NEAREST)
    sums = cv2.reduce(paired, 1, cv2.REDUCE_SUM)
    product, old_sum, new_sum, count = sums.T.reshape(-1, *_TRIED_SPOTS.shape)
    likeness = product / np.sqrt(old_sum * new_sum + 1) * (count >= _LEAST_OVERLAP * COLUMNS)
    step_index = int(likeness.argmax())
    best, row = float(likeness.flat[step_index]), step_index // len(_TRIED_SHIFTS)
    if best < _LEAST_LIKENESS or row in (0, len(likeness) - 1):
        return None
    shown = paired[step_index, :, -1] > 0
    old_columns = np.rint(column[step_index, shown]).astype(int).clip(0, COLUMNS - 1)
    gap = _colour_gap(before.log_levels[:, old_columns], now.log_levels[:, shown])
    if gap > _MOST_COLOUR_GAP:
        return None
    # Every step counts by how well it fits, so stripes and repeating patterns give a large error.
    weights = np.exp((likeness - best) / _DOUBT)
    weights /= weights.sum()
    mean = complex((weights * _TRIED_LOGS).sum())
    misses = _TRIED_LOGS - mean
    range_variance, bearing_variance = (
        float((weights * each**2).sum()) for each in (misses.real, misses.imag)
    )
    if max(range_variance, bearing_variance) > _MOST_SPREAD**2:
        return None
    spot = range_m * np.exp(mean)
    step = spot * np.exp(-1j * turn_rad) / range_m - 1
    return Match(
        complex(spot),
        complex(range_m),
        range_m * math.hypot(range_variance**0.5, _LEAST_RANGE_ERROR, _DEPTH_ERROR * step.real),
        math.hypot(bearing_variance**0.5, _LEAST_BEARING_ERROR_RAD, _DEPTH_ERROR * step.imag),
        best,
    )


def _colour_gap(old: Array, new: Array) -> float:
    """Return how much two pictures differ, once their exposures are made the same."""
    gaps = old - new
    return float(abs(gaps - gaps.mean()).mean())
