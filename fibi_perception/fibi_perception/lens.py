"""From places in a picture to directions."""

from __future__ import annotations

import cv2
import numpy as np
from numpy.typing import ArrayLike

from fibi_core.signals import Optics
from fibi_perception.runtime import Array

OPTICAL_AXES = np.array([[0.0, 0.0, 1.0], [-1.0, 0.0, 0.0], [0.0, -1.0, 0.0]])
"""From the camera's (right, down, ahead) to the body's."""


def scaled(optics: Optics, shape: tuple[int, ...]) -> tuple[Array, Array]:
    """The camera matrix and distortion, for a frame resized to `shape`."""
    matrix = np.array(optics.matrix, float).reshape(3, 3)
    matrix[:2, 2] += 0.5
    matrix[:2] *= np.array([[shape[1] / optics.width], [shape[0] / optics.height]])
    matrix[:2, 2] -= 0.5
    return matrix, np.array((*optics.distortion, 0.0, 0.0, 0.0, 0.0, 0.0)[:5])


def rectified_optics(optics: Optics, shape: tuple[int, int], stamp: float) -> Optics:
    return Optics(stamp, shape[1], shape[0], tuple(scaled(optics, shape)[0].ravel().tolist()))


def tangents(optics: Optics, shares: ArrayLike) -> Array:
    """How far right and down, for each metre ahead, of places given as shares of the picture."""
    pixels = np.array(shares, float).reshape(-1, 1, 2) - 0.5
    return cv2.undistortPoints(pixels, *scaled(optics, (1, 1)))[:, 0]
