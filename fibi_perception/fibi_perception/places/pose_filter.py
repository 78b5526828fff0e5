"""Estimates the blimp's pose together with some of its earlier poses, by an extended Kalman filter.

The earlier poses are anchors, from which everything on the map is measured. The filter knows how their
errors hang together. So when the blimp sees an old spot again, the whole way since is put right.
Level vectors are complex numbers, x + iy, in `map`.
"""

from __future__ import annotations

import cmath
import math
from typing import NamedTuple

import numpy as np

from fibi_core.geometry import wrap
from fibi_perception.models.runtime import Array

QUARTER_TURN = math.pi / 2

# The state is the blimp's x, y and heading, these two, and then x, y and heading of each anchor.
_YAW = 2
_GYRO_DRIFT = 3
_WALLS = 4
FIRST_ANCHOR = 5

_START_DRIFT_RADPS = 0.012
_GYRO_DRIFT_RADPS = 0.005
_GYRO_DRIFT_LASTS_S = 80.0
_YAW_WANDER_RAD = 0.004  # In a second.
_COMPASS_ERROR_RAD = 0.06  # Twice a reading's, since readings of one edge share their error.
_MOST_SIGMAS = 3.5
_TRUSTED_SIGMAS = 1.5  # A measurement that is further off than this counts less.
_UNKNOWN_M = 5.0
_UNKNOWN_RAD = 0.5


class Pose2D(NamedTuple):
    """Holds a level pose. It is also the move that carries the origin there."""

    position: complex = 0j
    yaw_rad: float = 0.0

    def point(self, offset: complex) -> complex:
        """Return the point that lies at `offset`, as ahead + i left."""
        return self.position + offset * cmath.rect(1, self.yaw_rad)

    def then(self, step: Pose2D) -> Pose2D:
        return Pose2D(self.point(step.position), wrap(self.yaw_rad + step.yaw_rad))

    def inverse(self) -> Pose2D:
        return Pose2D(-self.position * cmath.rect(1, -self.yaw_rad), -self.yaw_rad)

    def to(self, other: Pose2D) -> Pose2D:
        """Return the step from this pose to the other."""
        return self.inverse().then(other)


class Sighting(NamedTuple):
    """Says that a spot, at `spot` from an anchor, is seen at `seen` from the blimp."""

    anchor: int
    spot: complex
    seen: complex
    range_error_m: float
    bearing_error_rad: float


def _rows(anchor: int) -> list[int]:
    first = FIRST_ANCHOR + 3 * anchor
    return [first, first + 1, first + 2]


class PoseFilter:
    def __init__(self, mean: Array, covariance: Array) -> None:
        self.mean, self.covariance = mean, covariance

    @classmethod
    def empty(cls) -> PoseFilter:
        return cls(np.zeros(FIRST_ANCHOR), np.zeros((FIRST_ANCHOR, FIRST_ANCHOR)))

    @property
    def pose(self) -> Pose2D:
        x, y, yaw_rad = self.mean[:3].tolist()
        return Pose2D(complex(x, y), yaw_rad)

    @property
    def walls_rad(self) -> float:
        """The direction of the walls, up to quarter turns, or NaN if that is not known."""
        return float(self.mean[_WALLS]) if self.covariance[_WALLS, _WALLS] else math.nan

    def anchors(self) -> tuple[Array, Array]:
        """Return every anchor's position and heading."""
        x, y, yaw_rad = self.mean[FIRST_ANCHOR:].reshape(-1, 3).T
        return x + 1j * y, yaw_rad

    def anchor(self, anchor: int) -> Pose2D:
        x, y, yaw_rad = self.mean[_rows(anchor)].tolist()
        return Pose2D(complex(x, y), yaw_rad)

    def errors_m(self, anchor: int | None = None) -> Array:
        """Return the standard deviation of the blimp's position, or an anchor's, from each anchor."""
        first = 0 if anchor is None else _rows(anchor)[0]
        cov, (positions, _) = self.covariance, self.anchors()
        lever = 1j * (complex(*self.mean[first : first + 2]) - positions)
        among = cov[FIRST_ANCHOR:, FIRST_ANCHOR:]
        *own, own_yaw = among.diagonal().reshape(-1, 3).T
        variance = cov[first, first] + cov[first + 1, first + 1]
        for axis, arm in enumerate((lever.real, lever.imag)):
            with_here = cov[first + axis, FIRST_ANCHOR:]
            with_yaw = among.diagonal(_YAW - axis)[axis::3] - with_here[_YAW::3]
            variance += own[axis] - 2 * with_here[axis::3] + arm * (arm * own_yaw + 2 * with_yaw)
        return np.sqrt(np.maximum(variance / 2, 0))

    def restart(self, pose: Pose2D) -> None:
        """Put the blimp at a pose that has nothing to do with the anchors so far."""
        self.mean[:FIRST_ANCHOR] = pose.position.real, pose.position.imag, pose.yaw_rad, 0.0, 0.0
        self.covariance[:FIRST_ANCHOR] = self.covariance[:, :FIRST_ANCHOR] = 0
        self.covariance[_GYRO_DRIFT, _GYRO_DRIFT] = _START_DRIFT_RADPS**2

    def move(self, step: Pose2D, dt: float, variance_m2: float, gyro_drifts: bool) -> None:
        """Follow the odometry, whose step has that variance along each axis."""
        moved = step.position * cmath.rect(1, self.mean[_YAW])
        drift_s, kept = dt * gyro_drifts, math.exp(-dt / _GYRO_DRIFT_LASTS_S)
        turn_rad = step.yaw_rad + self.mean[_GYRO_DRIFT] * drift_s
        self.mean[:3] += moved.real, moved.imag, turn_rad
        self.mean[_GYRO_DRIFT] *= kept
        slopes = np.diag([1.0, 1.0, 1.0, kept])
        slopes[:2, _YAW], slopes[_YAW, _GYRO_DRIFT] = (-moved.imag, moved.real), drift_s
        self.covariance[:4] = slopes @ self.covariance[:4]
        self.covariance[:, :4] = self.covariance[:, :4] @ slopes.T
        gyro = _YAW_WANDER_RAD**2 * drift_s, _GYRO_DRIFT_RADPS**2 * (1 - kept**2)
        self.covariance[:4, :4] += np.diag([variance_m2, variance_m2, *gyro])

    def add_anchor(self) -> None:
        """Keep the blimp's present pose as the last anchor."""
        self._keep([*range(len(self.mean)), 0, 1, _YAW])

    def remove_anchor(self, anchor: int) -> None:
        self._keep(np.delete(np.arange(len(self.mean)), _rows(anchor)).tolist())

    def _keep(self, rows: list[int]) -> None:
        self.mean, self.covariance = self.mean[rows], self.covariance[np.ix_(rows, rows)]

    def carry(self, anchors: list[int], move: Pose2D) -> None:
        """Move the blimp and these anchors as one body, and forget where that body is."""
        firsts = np.array([0, *(_rows(anchor)[0] for anchor in anchors)])
        turn = cmath.rect(1, move.yaw_rad)
        positions = move.position + turn * (self.mean[firsts] + 1j * self.mean[firsts + 1])
        self.mean[firsts], self.mean[firsts + 1] = positions.real, positions.imag
        headings = [*firsts + _YAW, *[_WALLS] * (bool(anchors) and math.isfinite(self.walls_rad))]
        self.mean[headings] += move.yaw_rad
        for side in (self.covariance, self.covariance.T):
            turned = turn * (side[firsts] + 1j * side[firsts + 1])
            side[firsts], side[firsts + 1] = turned.real, turned.imag
        lever, shared = 1j * (positions - positions[0]), np.zeros((len(self.mean), 3))
        shared[firsts, 0] = shared[firsts + 1, 1] = _UNKNOWN_M
        shared[firsts, 2], shared[firsts + 1, 2] = _UNKNOWN_RAD * np.array([lever.real, lever.imag])
        shared[headings, 2] = _UNKNOWN_RAD
        self.covariance += shared @ shared.T

    def set_walls(self, bearing_rad: float) -> None:
        """Start afresh on the walls' direction, which is that far to the left of the nose."""
        self.mean[_WALLS] = self.mean[_YAW] + bearing_rad
        self.covariance[_WALLS] = self.covariance[_YAW]
        self.covariance[:, _WALLS] = self.covariance[:, _YAW]
        self.covariance[_WALLS, _WALLS] += _COMPASS_ERROR_RAD**2

    def see_walls(self, bearing_rad: float) -> bool:
        """Correct the heading by the walls' bearing. Return False if that is too far off to believe."""
        error_rad = math.remainder(bearing_rad + self.mean[_YAW] - self.mean[_WALLS], QUARTER_TURN)
        return self._update([_WALLS, _YAW], [[1, -1]], [error_rad], [_COMPASS_ERROR_RAD])

    def hold_heading(self, anchor: int, error_rad: float) -> None:
        """Take the blimp's heading from an anchor to be as believed, to within that error."""
        self._update([_YAW, _rows(anchor)[_YAW]], [[1, -1]], [0.0], [error_rad])

    def see(self, sighting: Sighting) -> bool:
        """Correct the poses by a sighting. Return False if it is too far off to believe."""
        anchor, pose, seen = self.anchor(sighting.anchor), self.pose, sighting.seen
        spot = anchor.point(sighting.spot)
        # The error is measured along the line of sight and across it.
        to_sight = cmath.rect(1, -pose.yaw_rad - cmath.phase(seen))
        error = abs(seen) - (spot - pose.position) * to_sight
        by_blimp = -1, -1j, -1j * (spot - pose.position)
        slopes = to_sight * np.array([*by_blimp, 1, 1j, 1j * (spot - anchor.position)])
        return self._update(
            [0, 1, _YAW, *_rows(sighting.anchor)],
            np.array([slopes.real, slopes.imag]).tolist(),
            [error.real, error.imag],
            [sighting.range_error_m, sighting.bearing_error_rad * abs(seen)],
        )

    def _update(
        self, rows: list[int], slopes: list[list[float]], error: list[float], noise: list[float]
    ) -> bool:
        shared = self.covariance[:, rows] @ np.transpose(slopes)
        expected = slopes @ shared[rows] + np.diag(np.square(noise))
        sigmas = math.sqrt(error @ np.linalg.solve(expected, error))
        if not sigmas < _MOST_SIGMAS:
            return False
        root = np.linalg.inv(np.linalg.cholesky(expected * max(sigmas / _TRUSTED_SIGMAS, 1.0)))
        gain = shared @ root.T
        self.mean += gain @ (root @ error)
        self.covariance -= gain @ gain.T
        return True
