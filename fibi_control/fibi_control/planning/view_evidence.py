"""Says what one frame's clearances show of each cell of the local map."""

from __future__ import annotations

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fibi_core.signals import CONE_RAD

FAR_M = 3.5
"""Nothing is mapped beyond this. Clearances near their cap only say "far"."""

_BEARINGS = np.linspace(-math.pi, math.pi, 360, endpoint=False)
_WEIGHT_MPS = 1.25  # A second of views weighs this over the range, since errors grow with range.
_LEAST_RANGE_M = 0.5
_SURE_SHARE = 0.8  # Of a clearance. With a bound this near to it, a view counts in full.
_SURENESS_POWER = 2.5


class ViewRule(NamedTuple):
    """Says how views change the map. By default, no single wrong frame changes it much."""

    surface_front_m: float = 0.02
    surface_depth_m: float = 0.5
    """Noisy views of one wall overlap within this, and so add up."""
    marking: float = 1.0
    clearing: float = 1.9
    """Emptiness counts for more, or the blur of far views would close doorways."""
    edge_doubt: float = 1.0
    """The last view of a door frame is a sliver at the picture's edge, which is easily missed."""


class Evidence(NamedTuple):
    """Holds, for each cell in view, the frame's weight and what that counts towards."""

    weight: NDArray[Any]
    surface: NDArray[Any]
    emptiness: NDArray[Any]


def evidence_of(
    distances_m: NDArray[Any],
    angles_rad: NDArray[Any],
    headings_rad: NDArray[Any],
    clearance_m: NDArray[Any],
    low_m: NDArray[Any],
    dt: float,
    rule: ViewRule,
) -> tuple[NDArray[Any], Evidence]:
    """Return the flat indices of the cells in view, and their evidence. Angles are from the nose."""
    # Each cone is empty up to its clearance, so where cones overlap, the longer ones tell more.
    covers = abs(_BEARINGS - headings_rad[:, None]) <= CONE_RAD / 2
    free_m, sure_m = ((covers * each[:, None]).max(axis=0) for each in (clearance_m, low_m))
    reach_m = np.where(free_m > 0, np.minimum(free_m + rule.surface_depth_m, FAR_M), 0)
    bearings = ((angles_rad + 3 * math.pi) * (len(_BEARINGS) / math.tau) + 0.5).astype(np.intp)
    in_view = np.flatnonzero(distances_m < reach_m.astype(np.float32).take(bearings, mode="wrap"))

    range_m, bearings = distances_m.take(in_view), bearings.take(in_view) % len(_BEARINGS)
    free_m, sure_m, off_nose_rad = (each.take(bearings) for each in (free_m, sure_m, _BEARINGS))
    weight = dt * _WEIGHT_MPS / (_LEAST_RANGE_M + range_m)
    surface = weight * (range_m > free_m - rule.surface_front_m)
    edge_rad = abs(headings_rad).max() + CONE_RAD / 2
    central = 1 - rule.edge_doubt * np.square(off_nose_rad / edge_rad)
    # Past its bound, a view clears only as far as it is sure.
    sureness = np.minimum(sure_m / (_SURE_SHARE * free_m), 1) ** _SURENESS_POWER
    emptiness = (weight - surface) * central * np.where(range_m < sure_m, 1, sureness)
    return in_view, Evidence(weight, surface, emptiness)
