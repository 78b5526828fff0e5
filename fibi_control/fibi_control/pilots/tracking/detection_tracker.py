"""Follows detections from frame to frame, in `odom`, with a Kalman filter for each.

Level vectors are complex numbers, x + iy.
"""

from __future__ import annotations

import cmath
import math
from collections.abc import Iterable, Sequence

import numpy as np

from fibi_control.planning.local_map import Grid
from fibi_core.signals import Detection, State

_RANGE_ERROR = 0.07
_BEARING_ERROR_RAD = 0.015
_LEAST_ERROR_M = 0.03
_CUT_TIMES = 1.5
_GATE = 16.0
_CONFIRMING_HITS = 3
_TENTATIVE_S = 0.45
_COAST_S = 3.0  # Unseen, a thing is taken to slow down over this long.
_COLOUR_SPREAD = np.array([0.4, 0.12, 0.12])
_LOOK_BLEND = 0.25
_MOST_TRACKS = 24
_VIEW_HEIGHT = 0.9  # At a depth of 1, with the usual lens. Heights are only ever compared.
_TOP_EDGE = 0.01


def colour_distance(a: Grid, b: Grid) -> float:
    """Compare two people's colours, where both show. Two views of one person give about 0.7."""
    if a.shape != b.shape or not a.size:
        return 1.0
    squares = ((a - b) / _COLOUR_SPREAD) ** 2
    known = np.isfinite(squares)
    return math.sqrt(squares[known].mean()) if known.any() else 1.0


def blended(old: Grid, new: Grid, share: float) -> Grid:
    if old.shape != new.shape:
        return new
    return np.where(np.isnan(old), new, old + share * np.nan_to_num(new - old))


class _Fix:
    """Places a detection in `odom`."""

    def __init__(self, detection: Detection, state: State) -> None:
        ray = cmath.rect(1, state.yaw + detection.bearing_rad)
        place = state.level_position + detection.range_m * ray
        axes = np.array([[ray.real, -ray.imag], [ray.imag, ray.real]])
        errors_m = _LEAST_ERROR_M + detection.range_m * np.array([_RANGE_ERROR, _BEARING_ERROR_RAD])
        errors_m *= _CUT_TIMES if detection.cut else 1.0
        self.detection, self.place = detection, np.array([place.real, place.imag])
        self.noise = axes * errors_m**2 @ axes.T
        self.colours = np.array(detection.colours[: len(detection.colours) // 3 * 3]).reshape(-1, 3)
        top, depth_m = detection.box[1], detection.range_m * math.cos(detection.bearing_rad)
        rise_m = depth_m * (_VIEW_HEIGHT * (0.5 - top) - state.pitch)
        whole = top > _TOP_EDGE and not detection.cut
        self.height_m = state.height_m + rise_m if whole else math.nan


class Track:
    def __init__(self, fix: _Fix, stamp: float, speed_mps: float) -> None:
        self.detection, self.colours, self.seen_at, self.hits = fix.detection, fix.colours, stamp, 1
        self.height_m = fix.height_m
        """Of its top. It is NaN until that has been in view."""
        self._mean = np.append(fix.place, (0.0, 0.0))
        self._covariance = np.eye(4) * speed_mps**2
        self._covariance[:2, :2] = fix.noise
        self.seen_position = self.position

    @property
    def position(self) -> complex:
        return complex(*self._mean[:2])

    @property
    def velocity(self) -> complex:
        return complex(*self._mean[2:])

    @property
    def confirmed(self) -> bool:
        """Whether it has lasted for longer than a false detection usually does."""
        return self.hits >= _CONFIRMING_HITS

    def predict(self, dt: float, agility: float, coasting: bool) -> None:
        step = np.eye(4) + dt * np.eye(4, k=2)
        step[2:] *= math.exp(-dt / _COAST_S) if coasting else 1.0
        self._mean = step @ self._mean
        self._covariance = (
            step @ self._covariance @ step.T + np.diag((0, 0, 1, 1)) * agility**2 * dt
        )

    def misfit(self, fix: _Fix) -> float:
        """Return the cost of pairing with `fix`, which favours a track that is sure of its place."""
        error, spread = fix.place - self._mean[:2], self._covariance[:2, :2] + fix.noise
        distance = error @ np.linalg.solve(spread, error)
        vagueness = math.log(np.linalg.det(spread) / np.linalg.det(fix.noise))
        return float(distance + vagueness + 2 * colour_distance(self.colours, fix.colours) ** 2)

    def correct(self, fix: _Fix, stamp: float) -> None:
        gain = self._covariance[:, :2] @ np.linalg.inv(self._covariance[:2, :2] + fix.noise)
        self._mean = self._mean + gain @ (fix.place - self._mean[:2])
        self._covariance -= gain @ self._covariance[:2]
        self._covariance = (self._covariance + self._covariance.T) / 2
        self.colours = blended(self.colours, fix.colours, _LOOK_BLEND)
        self.height_m = float(blended(np.array(self.height_m), np.array(fix.height_m), _LOOK_BLEND))
        self.detection, self.seen_at, self.hits = fix.detection, stamp, self.hits + 1
        self.seen_position = self.position


class Tracker:
    def __init__(self, speed_mps: float, agility: float, lasts_s: float) -> None:
        """Give how fast things move, how much that changes a second, and how long they last unseen."""
        self._speed_mps, self._agility, self._lasts_s = speed_mps, agility, lasts_s
        self.tracks: list[Track] = []
        self.stamp = -math.inf

    @property
    def in_view(self) -> Sequence[Track]:
        return [track for track in self.tracks if track.confirmed and track.seen_at == self.stamp]

    def update(self, stamp: float, detections: Iterable[Detection], state: State) -> None:
        self.tracks = [
            track
            for track in self.tracks
            if 0 <= stamp - track.seen_at < (self._lasts_s if track.confirmed else _TENTATIVE_S)
        ]
        for track in self.tracks:
            track.predict(max(stamp - self.stamp, 0.0), self._agility, track.seen_at < self.stamp)
        self.stamp = stamp
        fixes = [_Fix(each, state) for each in detections if each.valid][:_MOST_TRACKS]
        pairs = ((track.misfit(fix), track, fix) for track in self.tracks for fix in fixes)
        for misfit, track, fix in sorted(pairs, key=lambda pair: pair[0]):
            if misfit < _GATE and fix in fixes and track.seen_at != stamp:
                track.correct(fix, stamp)
                fixes.remove(fix)
        self.tracks += [Track(fix, stamp, self._speed_mps) for fix in fixes]
        del self.tracks[_MOST_TRACKS:]
