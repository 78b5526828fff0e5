"""Sparse optical flow, on edges as well as corners, since bare rooms have little else."""

from __future__ import annotations

import math
from typing import NamedTuple

import cv2
import numpy as np

from fibi_core.media.images import Image
from fibi_perception.models.runtime import Array

WIDTH_PX = 160

_CELL_PX = 18
_WINDOW_PX = 11
_BORDER_PX = 8
_SOBEL_GAIN = 8
_NOISE_QUANTILE = 0.15  # The flattest parts of a picture show how much slope noise alone gives.
_LEAST_NOISE_SLOPE = 0.9  # Grey levels a pixel, in the contrast picture.
_MOST_NOISE_SLOPE = 1.8
_LEAST_SLOPE = 2.0  # In slopes of noise.
_MOST_MISFIT = 0.9  # Of a patch's slope.
_ALIKE = 0.5
_NOISE = 0.5
_BEST_PX = 0.2
_STOP = cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 8, 0.03
_ALONG_LINE = np.arange(-_BORDER_PX, _BORDER_PX + 1)[:, None]
_ACROSS_LINE = np.arange(-2, 3)[:, None, None]
_SHIFTED = np.add.outer(np.arange(_BORDER_PX + 1), np.arange(_BORDER_PX + 1))


class Features(NamedTuple):
    contrast: Image
    pixels: Array
    slope: Array
    spread: Array
    """Each one's 2 by 2 covariance, in pixels. An edge cannot be placed along its own length."""


def contrast_of(grey: Image) -> Image:
    """Remove slow changes of brightness, which auto-exposure would turn into motion."""
    sharp = cv2.GaussianBlur(grey, (3, 3), 0)
    return cv2.addWeighted(sharp, 2.0, cv2.blur(grey, (9, 9)), -2.0, 128.0)


def find(contrast: Image, followed: Array) -> tuple[Features, Array]:
    """Keep the `followed` pixels, and add the patch that best shows motion in each cell without one.

    The features begin with those that were kept. The second result lists which of `followed` they are.
    """
    slopes = np.array(cv2.spatialGradient(contrast))
    across = slopes[0].astype(np.float32)
    xx = cv2.blur(cv2.multiply(across, across), (_WINDOW_PX,) * 2)
    rows, columns = ((side - 2 * _BORDER_PX) // _CELL_PX for side in contrast.shape)
    top = (len(contrast) - rows * _CELL_PX) // 2
    inside = np.s_[top : top + rows * _CELL_PX, _BORDER_PX : _BORDER_PX + columns * _CELL_PX]
    # The pixel's own slope keeps the edge in the middle of the patch.
    merit = cv2.multiply(xx[inside], abs(across[inside]))
    merit = merit.reshape(rows, _CELL_PX, columns, _CELL_PX)
    row, column = np.divmod(merit.swapaxes(1, 2).reshape(rows, columns, -1).argmax(-1), _CELL_PX)
    row = (row + top + _CELL_PX * np.arange(rows)[:, None]).ravel()
    column = (column + _BORDER_PX + _CELL_PX * np.arange(columns)).ravel()
    pixels = np.concatenate([followed, np.column_stack([column, row])], dtype=np.float32)
    column, row = pixels.round().astype(int).T
    slope = np.sqrt(xx[row, column]) / _SOBEL_GAIN
    flattest = np.sort(xx[::8, ::8], axis=None)
    noise = math.sqrt(flattest[int(_NOISE_QUANTILE * len(flattest))]) / _SOBEL_GAIN
    noise = min(max(noise, _LEAST_NOISE_SLOPE), _MOST_NOISE_SLOPE)
    (usable,) = np.nonzero((slope > _LEAST_SLOPE * noise) & ~_repeats(contrast, row, column))
    cells = (row - top) // _CELL_PX * (columns + 2) + (column - _BORDER_PX) // _CELL_PX
    first_in_cell = dict(zip(cells[usable[::-1]].tolist(), usable[::-1].tolist(), strict=True))
    kept = np.array(sorted(first_in_cell.values()), int)
    spread = _spreads(slopes, row[kept], column[kept], noise)
    return Features(contrast, pixels[kept], slope[kept], spread), kept[kept < len(followed)]


def _spreads(slopes: Array, row: Array, column: Array, noise: float) -> Array:
    """Return the covariance of each feature's place, from the structure tensor of its patch."""
    # `sliding_window_view` is slow, and in time it doubles the size of Python's table of names.
    shape = *(side - _WINDOW_PX + 1 for side in slopes.shape[1:]), 2, _WINDOW_PX, _WINDOW_PX
    windows = np.ndarray(shape, slopes.dtype, slopes, strides=slopes.strides[1:] + slopes.strides)
    patches = windows[row - _WINDOW_PX // 2, column - _WINDOW_PX // 2].astype(np.float32)
    patches = patches.reshape(-1, 2, _WINDOW_PX**2)
    tensor = patches @ patches.swapaxes(1, 2) / np.float32((_SOBEL_GAIN * _WINDOW_PX) ** 2)
    values, vectors = np.linalg.eigh(tensor)
    # Some of any slope is noise, and tells nothing.
    useful = np.maximum(values - 0.03 * values[:, 1:] - 2 * noise**2, 1e-3)
    variances = _BEST_PX**2 + _NOISE * noise**2 / useful
    return (vectors * variances[:, None]) @ vectors.swapaxes(1, 2)


def _repeats(contrast: Image, row: Array, column: Array) -> Array:
    """Find features on fine stripes, which match just as well one stripe further on."""
    columns = np.minimum(np.maximum(column + _ALONG_LINE, 0), WIDTH_PX - 1)
    strips = contrast.take(row * WIDTH_PX + columns + WIDTH_PX * _ACROSS_LINE, mode="clip")
    lines = (strips.sum(axis=0, dtype=np.int16) + len(strips) // 2) // len(strips)
    windows = lines[_SHIFTED]  # Features come last, since numpy is quick only along that axis.
    first, last = (abs(windows - windows[end]).sum(axis=1, dtype=np.int16) for end in (0, -1))
    unlike = first + last[::-1]  # By the shift.
    return (unlike < _ALIKE * np.maximum.accumulate(unlike)).any(axis=0)


def follow(features: Features, contrast: Image, guesses: Array) -> tuple[Array, Array]:
    """Return where each feature is now, and whether it was found."""
    pixels, found, misfit = cv2.calcOpticalFlowPyrLK(
        *(features.contrast, contrast, features.pixels, guesses.astype(np.float32)),
        winSize=(_WINDOW_PX,) * 2,
        maxLevel=1,
        criteria=_STOP,
        flags=cv2.OPTFLOW_USE_INITIAL_FLOW,
        minEigThreshold=1e-6,
    )
    inside = (pixels > _WINDOW_PX / 2) & (pixels < np.array(contrast.shape[::-1]) - _WINDOW_PX / 2)
    fits = misfit[:, 0] < _MOST_MISFIT * features.slope + 1
    return pixels, (found[:, 0] > 0) & inside.all(axis=1) & fits
