"""How well a frame matches earlier ones, if each cell were at each of a set of depths.

The turn between the frames and the distance moved are both built into the comparison. So the network
that reads it need learn no camera's geometry, and is told where flow says nothing: round the focus
of expansion, on bare walls, and when the blimp has not moved.
"""

from __future__ import annotations

import math
from collections import deque
from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np

from fibi_core.media.images import Image
from fibi_core.pose_history import Pose
from fibi_perception.models.manifest import CELL_PX
from fibi_perception.models.runtime import Array
from fibi_perception.motion.optical_flow import contrast_of

DEPTHS_M = np.geomspace(0.45, 8.0, 24)
CHANNELS = len(DEPTHS_M) + 4

_PLANE_NORMALS = np.outer(1 / DEPTHS_M, (0, 0, 1))[:, None]  # Each over its plane's depth.
_WANTED_M = 0.06, 0.15  # Sideways, or its worth in forward motion. Near things need the shorter.
_FORWARD_WORTH = 0.35
_LEAST_MOVE_M = 0.06
_MOST_TURN_RAD = 0.45
_OLDEST_S = 2.5
_APART_S = 0.15
_KEPT = 24
_NOISE_LEVELS = 1.5


class View(NamedTuple):
    stamp: float
    contrast: Image
    pose: Pose

    @classmethod
    def of(cls, stamp: float, image: Image, pose: Pose) -> View:
        """Make a view of an image that is rectified, and at the network's size."""
        return cls(stamp, contrast_of(cv2.cvtColor(image, cv2.COLOR_BGR2GRAY)), pose)


class History:
    """Recent views, from which it picks the gaps that suit the speed."""

    def __init__(self) -> None:
        self._views: deque[View] = deque(maxlen=_KEPT)

    def partners(self, view: View) -> list[View]:
        """Choose up to two earlier views to compare with, and keep this one for later."""
        worths = {}
        for number, old in enumerate(self._views):
            right, down, ahead = (
                (old.pose.position - view.pose.position) @ view.pose.attitude
            ).tolist()
            turn_rad = math.acos(
                min(float(old.pose.attitude[:, 2] @ view.pose.attitude[:, 2]), 1.0)
            )
            recent = 0 < view.stamp - old.stamp < _OLDEST_S
            if (
                recent
                and turn_rad < _MOST_TURN_RAD
                and math.hypot(right, down, ahead) > _LEAST_MOVE_M
            ):
                worths[number] = math.log(math.hypot(right, down, _FORWARD_WORTH * ahead)), turn_rad
        chosen = {
            min(worths, key=lambda n: abs(worths[n][0] - math.log(wanted_m)) + 2 * worths[n][1])
            for wanted_m in (_WANTED_M if worths else ())
        }
        partners = [self._views[number] for number in sorted(chosen)]
        if not (self._views and 0 <= view.stamp - self._views[-1].stamp < _APART_S):
            self._views.append(view)
        return partners


def projection(view: View, other: View, matrix: Array) -> Array:
    """Return the matrix that takes a pixel (x, y, 1, inverse depth) of `view` into `other`."""
    into = matrix @ other.pose.attitude.T
    turn = into @ view.pose.attitude @ np.linalg.inv(matrix)
    return np.column_stack([turn, into @ (view.pose.position - other.pose.position)])


def sweep(view: View, partners: Sequence[View], matrix: Array) -> Image:
    """Return cells by `CHANNELS`, in 8 bits.

    They hold the mismatch at each depth, the best depth, its clarity, the texture and the parallax.
    """
    height, width = view.contrast.shape
    rows, columns = height // CELL_PX, width // CELL_PX
    y, x = (np.indices((rows, columns), np.float32) + 0.5) * CELL_PX - 0.5
    pixels = np.stack([x, y, np.ones_like(x)])
    nearness = (1 / DEPTHS_M).astype(np.float32)[:, None, None]
    total, count = np.zeros((2, len(DEPTHS_M), rows, columns), np.float32)
    parallax_px = np.zeros((rows, columns), np.float32)
    misfits = np.empty((len(DEPTHS_M), height, width), np.uint8)
    for other in partners:
        to_other = projection(view, other, matrix)
        planes = to_other[:, :3] + to_other[:, 3:] * _PLANE_NORMALS
        for plane, misfit in zip(planes, misfits, strict=True):
            flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
            cv2.warpPerspective(
                other.contrast, plane, (width, height), misfit, flags, cv2.BORDER_REPLICATE
            )
            cv2.absdiff(view.contrast, misfit, misfit)
        # Four times over, so that small differences survive averaging in 8 bits.
        stack = cv2.multiply(misfits.reshape(-1, width), (4,))
        costs = cv2.resize(stack, (columns, len(DEPTHS_M) * rows), interpolation=cv2.INTER_AREA)
        turned = np.tensordot(to_other[:, :3].astype(np.float32), pixels, 1)
        moved = to_other[:, 3].tolist()
        u, v, w = (turned[axis] + moved[axis] * nearness for axis in range(3))
        inside = (u > 0) & (v > 0) & (u < (width - 1) * w) & (v < (height - 1) * w)
        total += costs.reshape(total.shape) * inside
        count += inside
        slide = (moved[axis] - moved[2] * pixels[axis] for axis in (0, 1))
        np.maximum(parallax_px, np.hypot(*slide), out=parallax_px)
    usual = total.sum(axis=0) / np.maximum(count.sum(axis=0), 1)
    costs = np.where(count > 0, total / np.maximum(count, 1), usual)
    relative = (costs - usual) / (usual + 4 * _NOISE_LEVELS)
    smooth = cv2.blur(np.ascontiguousarray(relative.transpose(1, 2, 0)), (3, 3))
    odds = np.exp(-15 * smooth)
    odds /= odds.sum(axis=2, keepdims=True)
    extras = (
        odds @ np.linspace(0, 255, len(DEPTHS_M), dtype=np.float32),
        -400 * smooth.min(axis=2),
        40 * np.log1p(usual),
        60 * np.log1p(parallax_px),
    )
    channels = np.concatenate([128 + 160 * relative, extras]).transpose(1, 2, 0)
    return channels.clip(0, 255).astype(np.uint8, order="C")
