"""Finds which way the walls run, from the level edges in one picture.

Most rooms are built of right angles. Their skirting boards, door heads and shelves then point in two
directions that are the same in the whole building, so a heading taken from them does not drift.
"""

from __future__ import annotations

import math
from collections import deque

import cv2
import numpy as np

from fibi_core.media.images import Image
from fibi_perception.models.runtime import Array
from fibi_perception.places.picture import CENTRE_PX, COLUMNS, FOCAL_PX, ROWS
from fibi_perception.places.pose_filter import QUARTER_TURN, PoseFilter

_BLOCK_PX = 8
_BLUR_PX = 1.0
_SCHARR_GAIN = 32
_LEAST_SLOPE = 1.2  # Grey levels a pixel.
_LEAST_STRAIGHTNESS = 0.85
_LEAST_LEAN = 0.25  # An edge that is nearer to upright than this may be upright.
_LEAST_ELEVATION = 0.12  # An edge at the camera's height looks level, whichever way it runs.
_EDGE_ERROR_RAD = 0.025
_LEAST_EVIDENCE = 6.0  # The logarithm of the odds against edges that run at random.
_CANDIDATES_RAD = np.linspace(0, QUARTER_TURN, 60, endpoint=False, dtype=np.float32)
_Y_PX, _X_PX = np.indices((ROWS, COLUMNS), np.float32)

_READINGS_KEPT = 12
_AGREE_RAD = 0.07
_AGREEING_TO_START = 7
_LEAST_TURN_RAD = 0.4  # Readings in one direction may all be of one slanting table.


class Compass:
    """Corrects the heading by the walls, and starts afresh in a room that stands at another angle."""

    def __init__(self, poses: PoseFilter) -> None:
        self._filter = poses
        self._refused: deque[tuple[float, float]] = deque(maxlen=_READINGS_KEPT)

    def on_reading(self, bearing_rad: float) -> None:
        """Take in the walls' bearing from the nose, which is NaN if the picture did not show it."""
        if math.isnan(bearing_rad):
            return
        if math.isfinite(self._filter.walls_rad) and self._filter.see_walls(bearing_rad):
            if self._refused:  # It outweighs only one, since it may be of a slanting table.
                self._refused.popleft()
            return
        yaw_rad = self._filter.pose.yaw_rad
        self._refused.append((yaw_rad, yaw_rad + bearing_rad))
        yaws_rad, directions_rad = np.transpose(self._refused)
        slips_rad = off_square(directions_rad - directions_rad[-1])
        agree = abs(slips_rad) < _AGREE_RAD
        turned = np.cos(yaws_rad[agree] - yaw_rad).min() < math.cos(_LEAST_TURN_RAD)
        if turned and agree.sum() >= _AGREEING_TO_START:
            self._filter.set_walls(bearing_rad + float(slips_rad[agree].mean()))
            self._refused.clear()


def wall_bearing(picture: Image, tilt: Array) -> float:
    """Return the walls' bearing from the nose, up to quarter turns, or NaN if too few edges agree."""
    normals = _edge_normals(picture) @ tilt.T
    elevation = np.hypot(normals[:, 0], normals[:, 1])
    level = (abs(normals[:, 2]) > _LEAST_LEAN) & (elevation > _LEAST_ELEVATION)
    runs_rad = np.arctan2(normals[level, 1], normals[level, 0]).astype(np.float32)
    errors_rad = (_EDGE_ERROR_RAD / elevation[level]).astype(np.float32)
    misses = off_square(_CANDIDATES_RAD[:, None] - runs_rad) / errors_rad
    density = np.exp(-(misses**2) / 2) / (errors_rad * math.sqrt(math.tau))
    # Half of all edges are taken to belong to something else.
    evidence = np.log((1 + QUARTER_TURN * density) / 2).sum(axis=1)
    best = int(evidence.argmax())
    return float(_CANDIDATES_RAD[best]) if evidence[best] > _LEAST_EVIDENCE else math.nan


def off_square(angle_rad: Array) -> Array:
    """Return how far each angle is from the nearest number of quarter turns."""
    return angle_rad - QUARTER_TURN * np.rint(angle_rad / QUARTER_TURN)


def _edge_normals(picture: Image) -> Array:
    """Return, for each block with one straight edge, the normal of the plane through it and the lens."""
    sharp = cv2.cvtColor(picture, cv2.COLOR_BGR2GRAY).astype(np.float32)
    grey = cv2.GaussianBlur(sharp, (5, 5), _BLUR_PX)
    across, down = (
        cv2.Scharr(grey, -1, *axis, scale=1 / _SCHARR_GAIN) for axis in ((1, 0), (0, 1))
    )
    xx, xy, yy = cv2.multiply(across, across), cv2.multiply(across, down), cv2.multiply(down, down)
    energy, blocks = cv2.add(xx, yy), (COLUMNS // _BLOCK_PX, ROWS // _BLOCK_PX)
    # This is the structure tensor, and the middle of the edge within its block.
    parts = cv2.subtract(xx, yy), xy, energy, *(cv2.multiply(energy, at) for at in (_X_PX, _Y_PX))
    means = np.array([cv2.resize(part, blocks, interpolation=cv2.INTER_AREA) for part in parts])
    means[1] *= 2
    strength = np.hypot(means[0], means[1])
    straight = (strength > _LEAST_STRAIGHTNESS * means[2]) & (strength > _LEAST_SLOPE**2)
    cosine, sine, energy, x_px, y_px = means[:, straight]
    angle_rad = np.arctan2(sine, cosine) / 2
    right, below = np.cos(angle_rad), np.sin(angle_rad)
    x, y = (x_px / energy - CENTRE_PX[0]) / FOCAL_PX, (y_px / energy - CENTRE_PX[1]) / FOCAL_PX
    normals = np.column_stack([right, below, -(right * x + below * y)])
    return np.asarray(normals / np.linalg.norm(normals, axis=1, keepdims=True))
