"""Turns a convolution into matrix products. Channels come last, and numbers are float32."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

Array = NDArray[Any]
Convolution = Callable[[], Array]
"""It reads the picture that it was made for, and returns rows by columns by filters."""

_SHORT_RUN = 16  # numpy copies patches this narrow more quickly along the picture's rows.
# The matrices of Winograd's F(2×2, 3×3). Each is used along both axes.
_OF_FILTER = np.array([[2, 0, 0], [1, 1, 1], [1, -1, 1], [0, 0, 2]], np.float32) / 2
_OF_PRODUCTS = np.array([[1, 1, 1, 0], [0, 1, -1, -1]], np.float32)


def convolution(picture: Array, filters: Array, strides: list[int]) -> Convolution:
    """Choose the cheapest way. `filters` is rows by columns by channels by filters."""
    even = not (picture.shape[0] % 2 or picture.shape[1] % 2)
    if even and filters.shape[:2] == (3, 3) and strides == [1, 1]:
        return _by_tiles(picture, filters)
    return _by_patches(picture, filters, *strides)


def _by_patches(picture: Array, filters: Array, down: int, across: int) -> Convolution:
    """List each output pixel's patch as a row, and multiply by the filters."""
    patches = sliding_window_view(picture, filters.shape[:3])[::down, ::across, 0]
    matrix = np.ascontiguousarray(filters, np.float32).reshape(-1, filters.shape[3])
    rows, columns, _, width, channels = patches.shape

    def convolve() -> Array:
        if width * channels > _SHORT_RUN:
            listed = patches.reshape(rows * columns, -1)
        else:
            listed = patches.transpose(2, 3, 4, 0, 1).reshape(-1, rows * columns).T
        return np.asarray((listed @ matrix).reshape(rows, columns, -1))

    return convolve


def _by_tiles(picture: Array, filters: Array) -> Convolution:
    """Use Winograd's method, which makes each 2 by 2 outputs from 16 products in place of 36."""
    of_filter, of_products = np.kron(_OF_FILTER, _OF_FILTER), np.kron(_OF_PRODUCTS, _OF_PRODUCTS)
    tiles = sliding_window_view(picture, (4, 4), (0, 1))[::2, ::2].transpose(3, 4, 0, 1, 2)
    rows, columns, channels = tiles.shape[2:]
    matrices = (of_filter @ filters.reshape(9, -1)).reshape(16, channels, -1)

    def convolve() -> Array:
        terms = np.array(tiles, order="C").reshape(4, 4, -1)
        halfway = np.empty_like(terms)
        _transform(terms, halfway)
        _transform(halfway.swapaxes(0, 1), terms.swapaxes(0, 1))
        products = terms.reshape(16, -1, channels) @ matrices
        sums = (of_products @ products.reshape(16, -1)).reshape(2, 2, rows, columns, -1)
        return np.asarray(sums.transpose(2, 0, 3, 1, 4).reshape(2 * rows, 2 * columns, -1))

    return convolve


def _transform(tiles: Array, result: Array) -> None:
    """Apply Winograd's matrix for tiles along the first axis. On ARM, OpenCV adds quickest."""
    a, b, c, d = tiles
    cv2.subtract(a, c, result[0])
    cv2.add(b, c, result[1])
    cv2.subtract(c, b, result[2])
    cv2.subtract(b, d, result[3])
