"""A fading map of the blimp's surroundings, which slides along with it.

Odometry drifts with every draught, so the map is local and short-lived by design.
Level vectors are complex numbers, x + iy, in `odom`.
"""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from fibi_control.planning.view_evidence import FAR_M, ViewRule, evidence_of
from fibi_core.signals import MAX_CLEARANCE_M

Grid = NDArray[Any]

CELL_M = 0.1
SIZE = 96

_BLOCKED = 0.5
_MOST_EVIDENCE = 1.65
_LANDMARK_CLEARING = 0.38  # A landmark was measured, so it outlasts several views that miss it.
_SEEING = 4.0  # How much sooner a cell counts as seen than as blocked.
_SEEN_LASTS_S = 20.0
_LANDMARK_LASTS_S = 38.0
_LANDMARK_BLUR = np.array([0.15, 1.0, 0.15])
_PANE_LASTS_S = 20.0
_CONTACT_LASTS_S = 90.0
_CONTACT_REACH_M = 0.9  # How far each way a touched surface is taken to reach.
_DRIFT_LASTS_S = 5.0
_UNDERFOOT_M = 0.3
_VISIT_RADIUS_M = 2.6
_VISIT_TAKES_S = 30.0
_TRAIL_RADIUS_M = 0.8
_BEHIND_M = 2.0
_SLIDE_CELLS = 8
_Y_M, _X_M = np.indices((SIZE, SIZE), np.float32) * np.float32(CELL_M)
_INDICES = np.arange(SIZE * SIZE).reshape(SIZE, SIZE)


class LocalMap:
    """Holds four layers of evidence for an obstacle, and three of where it has looked and flown.

    Views add to `occupied`, and motion and the sonar to `landmarks`. Those two count together.
    """

    def __init__(self) -> None:
        self._layers = layers = np.zeros((7, SIZE, SIZE), np.float32)
        self.occupied, self.touched, self.panes, self.landmarks = layers[:4]
        self.seen, self.visited, self.trail = layers[4:]
        self.drift = 0j
        """The velocity at which the room seems to move in `odom`, where that is known."""
        self.course: Iterable[complex] = ()
        """The points that the planner has just chosen to fly through."""
        self._corner = 0j

    @property
    def corner(self) -> complex:
        """The place of the first cell, which changes whenever the map slides."""
        return self._corner

    def cells(self, points: Grid) -> Grid:
        """Return each point's index into a flattened layer, kept on the map."""
        offsets_m = np.subtract(points, self._corner, dtype=complex).ravel().view(float)  # x, y, x…
        index = np.minimum(np.maximum(offsets_m * (1 / CELL_M) + 0.5, 0), SIZE - 1).astype(np.intp)
        return (index[1::2] * SIZE + index[::2]).reshape(points.shape)

    def cell(self, point: complex) -> int:
        return int(self.cells(np.array(point)))

    def distances_m(self, point: complex) -> Grid:
        offset = point - self._corner
        return cv2.magnitude(_X_M - offset.real, _Y_M - offset.imag)

    def distances_to_line_m(self, points: Sequence[complex]) -> Grid:
        off_line = np.ones((SIZE, SIZE), np.uint8)
        cv2.polylines(off_line, [self._pixels(points)], False, (0,))
        return CELL_M * cv2.distanceTransform(off_line, cv2.DIST_L2, 3)

    def distances_to_obstacles_m(self) -> Grid:
        free = (~self._blocked()).view(np.uint8)
        return np.minimum(cv2.distanceTransform(free, cv2.DIST_L2, 5) * CELL_M, MAX_CLEARANCE_M)

    def obstacles(self) -> Grid:
        """Return the place of each cell that holds an obstacle."""
        return self._places(self._blocked())

    def invisible_obstacles(self) -> Grid:
        """Return the place of each cell in which a touch or the sonar found what no view did."""
        return self._places(cv2.max(self.touched, self.panes) >= _BLOCKED)

    def centre_on(self, position: complex) -> None:
        """Slide the map, by whole cells, to keep the blimp near its middle."""
        offset = (position - self._corner) / CELL_M - complex(SIZE, SIZE) / 2
        if abs(offset) > _SLIDE_CELLS:
            columns, rows = round(offset.real), round(offset.imag)
            self._corner += complex(columns, rows) * CELL_M
            shift = np.array([[1, 0, -columns], [0, 1, -rows]], np.float32)
            for layer in self._layers:
                layer[:] = cv2.warpAffine(layer, shift, (SIZE, SIZE), flags=cv2.INTER_NEAREST)

    def advance(self, dt: float, obstacles_s: float, visits_s: float) -> None:
        """Let `dt` pass, in which the map drifts and each layer fades."""
        self._corner += self.drift * dt
        self.drift *= math.exp(-dt / _DRIFT_LASTS_S)
        lasts_s = (
            obstacles_s,
            _CONTACT_LASTS_S,
            _PANE_LASTS_S,
            _LANDMARK_LASTS_S,
            _SEEN_LASTS_S,
            visits_s,
            visits_s,
        )
        self._layers *= np.exp(-dt / np.array(lasts_s, np.float32))[:, None, None]
        flat = self._layers.reshape(-1, SIZE)
        cv2.threshold(flat, 1e-6, 0, cv2.THRESH_TOZERO, flat)  # Denormal floats are far slower.

    def observe(
        self,
        position: complex,
        yaw: float,
        headings_rad: Grid,
        clearance_m: Grid,
        low_m: Grid,
        dt: float,
        rule: ViewRule,
    ) -> None:
        """Take in one frame's clearances and their cautious bounds, `dt` after the last."""
        offset = position - self._corner
        around = _square(offset, FAR_M)
        distance, angle = cv2.cartToPolar(_X_M[around] - offset.real, _Y_M[around] - offset.imag)
        angle -= yaw
        in_view, view = evidence_of(distance, angle, headings_rad, clearance_m, low_m, dt, rule)
        cells = _INDICES[around].take(in_view)
        occupied, landmarks, seen = map(np.ravel, (self.occupied, self.landmarks, self.seen))
        evidence = occupied[cells] + rule.marking * view.surface - rule.clearing * view.emptiness
        occupied[cells] = np.minimum(np.maximum(evidence, 0), _MOST_EVIDENCE)
        landmarks[cells] = np.maximum(landmarks[cells] - _LANDMARK_CLEARING * view.emptiness, 0)
        seen[cells] = 1 - np.exp(-_SEEING * view.weight) * (1 - seen[cells])
        nearness = np.maximum(1 - distance / _VISIT_RADIUS_M, 0)
        self.visited[around] += nearness * np.float32(dt / _VISIT_TAKES_S)
        near = _square(offset, _TRAIL_RADIUS_M)
        distance = cv2.magnitude(_X_M[near] - offset.real, _Y_M[near] - offset.imag)
        self.seen[near][distance < _UNDERFOOT_M] = 1
        self.trail[near] = np.maximum(self.trail[near], 1 - np.square(distance / _TRAIL_RADIUS_M))

    def add_points(self, layer: Grid, points: Grid, weight: float) -> None:
        """Add evidence to `landmarks` or to `panes`, at each point."""
        spots = np.zeros_like(layer)
        np.add.at(spots.ravel(), self.cells(points), weight)
        layer += cv2.sepFilter2D(spots, -1, _LANDMARK_BLUR, _LANDMARK_BLUR)
        np.minimum(layer, _MOST_EVIDENCE, out=layer)

    def add_contact(self, point: complex, normal: complex) -> None:
        """Add a surface that was touched. No view clears it, since it may be glass or a mirror."""
        along = 1j * normal * _CONTACT_REACH_M
        cv2.polylines(self.touched, [self._pixels((point - along, point + along))], False, (1,), 2)
        self.mark_visited_behind(point, normal, 1.0)

    def mark_visited_behind(self, point: complex, normal: complex, share: float) -> None:
        """Take the appeal from the room in a mirror, for longer than the mirror's own mark lasts."""
        inside_m = _BEHIND_M - self.distances_m(point + normal * _BEHIND_M)
        np.maximum(self.visited, share * np.clip(2 * inside_m + 1, 0, 2), out=self.visited)

    def erase(self, layer: Grid, start: complex, end: complex, radius_m: float) -> None:
        """Forget what a layer holds within `radius_m` of a line."""
        a, b = self._pixels((start, end)).tolist()
        cv2.line(layer, a, b, 0.0, 2 * round(radius_m / CELL_M))

    def _blocked(self) -> Grid:
        evidence = cv2.max(self.occupied + self.landmarks, cv2.max(self.touched, self.panes))
        return np.asarray(evidence >= _BLOCKED)

    def _places(self, mask: Grid) -> Grid:
        cells = np.flatnonzero(mask)
        return self._corner + _X_M.take(cells) + 1j * _Y_M.take(cells)

    def _pixels(self, points: Sequence[complex]) -> Grid:
        rows, columns = np.divmod(self.cells(np.array(points)), SIZE)
        return np.column_stack([columns, rows]).astype(np.int32)


def _square(offset: complex, radius_m: float) -> tuple[slice, slice]:
    """Return the rows and columns within `radius_m` of a place, or the nearest if none are."""

    def within(middle_m: float) -> slice:
        first, last = (math.floor((middle_m + each) / CELL_M) for each in (-radius_m, radius_m))
        return slice(min(max(first, 0), SIZE - 1), max(last + 1, 1))

    return within(offset.imag), within(offset.real)
