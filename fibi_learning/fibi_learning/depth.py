"""Depth maps, and the clearances that they imply."""

from __future__ import annotations

import functools
import math
from typing import Any, NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from fibi_core.signals import CONE_RAD, MAX_CLEARANCE_M, Optics
from fibi_perception.model import Manifest

FAR_M = 8.0
"""Depth past this is not worth learning."""

CELL_PX = 8
"""Of the network's input, in the depth map that it learns as a side task."""

_GRID, _COARSE_GRID = (64, 48), (24, 16)
_NEAREST_SHARE = 0.03  # Depth cameras leave stray near pixels, so the very nearest is not used.

Edges = tuple[float, float, float, float]


class Depth(NamedTuple):
    metres: NDArray[Any]
    """Along the optical axis, over the whole frame, in float32. NaN is unknown."""
    edges: Edges
    """The tangents of the angles to the frame's left, right, top and bottom."""
    metric: bool = True
    """If not, `metres` is in an unknown unit."""

    @classmethod
    def through(cls, metres: NDArray[Any], optics: Optics | None, metric: bool = True) -> Depth:
        """With no `optics`, the view is taken to be 62° by 49°."""
        edges = -0.6, 0.6, -0.45, 0.45
        if optics:
            fx, _, cx, _, fy, cy = optics.matrix[:6]
            left, top = -(cx + 0.5) / fx, -(cy + 0.5) / fy
            edges = left, left + optics.width / fx, top, top + optics.height / fy
        return cls(cv2.resize(metres.astype(np.float32), _GRID), edges, metric)

    def coarse(self) -> Depth:
        """Enough for the side task, and small enough to keep for every simulated view."""
        return self._replace(metres=cv2.resize(self.metres, _COARSE_GRID))

    def clearances(self, manifest: Manifest) -> NDArray[Any]:
        """For each head, the nearest surface in a cone round the column that it watches."""
        clearance_m = np.full(len(manifest.headings_rad), np.nan)
        if not self.metric:
            return clearance_m
        metres = cv2.resize(self.metres, _GRID, interpolation=cv2.INTER_NEAREST)
        for head, (pixels, lengths) in enumerate(_cones(self.edges, manifest)):
            ranges_m = np.sort(metres.take(pixels) * lengths)  # NaN sorts last.
            if len(pixels) and not math.isnan(ranges_m[len(pixels) // 2]):
                clearance_m[head] = ranges_m[int(_NEAREST_SHARE * len(pixels))]
        return np.minimum(clearance_m, MAX_CLEARANCE_M)


def cells(manifest: Manifest) -> tuple[int, int]:
    """The side task's columns and rows."""
    return manifest.width // CELL_PX, manifest.height // CELL_PX


@functools.lru_cache(maxsize=64)
def _cones(edges: Edges, manifest: Manifest) -> list[tuple[NDArray[Any], NDArray[Any]]]:
    """For each head, the pixels in its cone, and each one's range for a metre of depth."""
    left, right, top, bottom = edges
    x, y = np.meshgrid(*((np.arange(count) + 0.5) / count for count in _GRID))
    x, y = (left + x * (right - left)).ravel(), (top + y * (bottom - top)).ravel()
    length = np.sqrt(1 + x**2 + y**2)
    spread = (right - left) / 2 / math.tan(manifest.fov_rad / 2)
    inside = (
        np.flatnonzero((math.cos(angle) - math.sin(angle) * x) / length > math.cos(CONE_RAD / 2))
        for angle in np.arctan(spread * np.tan(manifest.headings_rad))
    )
    return [(pixels, length[pixels]) for pixels in inside]
