"""Finds bare floor to land on. The camera cannot see what is below, so the down sonar sounds it.

The blimp flies once round its spot, and then moves away from any furniture that it heard.
Level vectors are complex numbers, x + iy, in `odom`.
"""

from __future__ import annotations

import cmath
import math
from collections import deque

import numpy as np

from fibi_control.pilots.leg import ARRIVAL_M, leeway_m
from fibi_control.planning.costs import Situation
from fibi_control.planning.local_map import Grid
from fibi_core.geometry import wrap
from fibi_core.places import ARRIVED, FAILED, GOING, Place
from fibi_core.signals import RangeSample, State

_SOUNDINGS_KEPT = 512
_FLOOR_QUANTILE = 0.2
_FURNITURE_M = 0.15  # Over the floor.
_CIRCLE_M = 0.15  # Beyond the envelope.
_LEAD_RAD = 0.9
_AIM_OUT_SHARE = 1.45  # Chasing a point on the circle would cut inside it.
_RAY_SHARES = np.linspace(0.6, 1.0, 4)  # The circle is drawn in this far, to keep off an obstacle.
_GAP_TO_CIRCLE_M = 0.1  # On the local map, whose obstacles lie too near at this pace.
_SKIP_RAD = 0.3
_CIRCLING_S = 45.0
_PARKED_M = 0.12
_PARKED_MPS = 0.05
_PARKING_S = 15.0
_CONFIRMING_S = 15.0
_LEAST_GAP_M = 0.1  # From furniture. With less, it chooses another spot, even if far from home.
_MOST_RETRIES = 3
_DESCENT_DRIFT_M = 0.12  # The standard deviation, along each axis.
_FINAL_SIGMAS = 2.5  # More than for a hover, which a later fix can still put right.
_PARKING_ERROR_M = 0.15
_MOST_SHIFT_M = 0.6
_SHIFTS_M = np.linspace(-_MOST_SHIFT_M, _MOST_SHIFT_M, 13)
_SHIFTS = (_SHIFTS_M + 1j * _SHIFTS_M[:, None]).ravel()
_DIRECTIONS = np.exp(1j * np.linspace(0, math.tau, 12, endpoint=False))
_WANTED_GAP_M = 0.45
_FURNITURE_COST = 5.0  # For a gap that is a metre too small, squared, as are the next three.
_WALL_COST = 2.0
_UNSOUNDED_COST = 2.0
_SHIFT_COST = 2.0  # Home itself was clear at take-off.


class Soundings:
    """Keeps the height of what was below, along the last minute's track."""

    def __init__(self) -> None:
        self.drift = 0j
        """How far the room has moved in `odom`, by the fixes since the landing began."""
        self._heard: deque[tuple[complex, float]] = deque(maxlen=_SOUNDINGS_KEPT)

    def __bool__(self) -> bool:
        return bool(self._heard)

    def add(self, sample: RangeSample, state: State) -> None:
        """Keep a ping. One with no echo was swallowed by something soft, such as a sofa."""
        heard = math.isfinite(sample.range_m)
        surface_m = state.height_m - sample.range_m if heard else math.inf
        self._heard.append((state.level_position - self.drift, surface_m))

    def furniture(self) -> Grid:
        """Return the places that are not floor. It takes two pings, since one may be a ghost."""
        places, surfaces_m = map(np.array, zip(*self._heard, strict=True))
        floor_m = np.sort(surfaces_m)[int(_FLOOR_QUANTILE * len(surfaces_m))]
        raised = surfaces_m > floor_m + _FURNITURE_M
        return self.drift + places[1:][raised[1:] & raised[:-1]]

    def reach_m(self, spots: Grid) -> Grid:
        """Return how far the track goes past each spot, in the direction in which that is least."""
        places = self.drift + np.array([place for place, _ in self._heard])
        track_m, spots_m = ((each[:, None] * _DIRECTIONS).real for each in (places, spots))
        return (track_m.max(axis=0) - spots_m).min(axis=1)


class Landing:
    """Leads the blimp round `centre`, and then to the best spot near it.

    `home` is the place, if the blimp has reached it. The spot must then be close enough to count.
    """

    def __init__(
        self, soundings: Soundings, centre: complex, yaw: float, home: Place | None
    ) -> None:
        self.spot = self._centre = centre
        """Where the blimp should make for."""
        self.circling, self.parked = bool(soundings), False
        self._soundings, self._home = soundings, home
        self._stage, self._leeway_m, self._parked_s = GOING, 0.0, 0.0
        self._bearing_rad = yaw - _LEAD_RAD
        self._circled_rad = self._spent_s = 0.0
        self._retries = 0

    def move(self, step: complex) -> None:
        """Follow a fix, by which the room has moved that far in `odom`."""
        self.spot += step
        self._centre += step
        self._soundings.drift += step

    def update(self, situation: Situation, dt: float) -> None:
        now = situation.state
        self._spent_s += dt
        self._parked_s += dt * self.parked
        if self.circling:
            self._circle(situation)
        elif not self.parked:
            there = abs(self.spot - now.level_position) < _PARKED_M and now.speed_mps < _PARKED_MPS
            self.parked = there or self._spent_s > _PARKING_S
            if self.parked and self._retries < _MOST_RETRIES and self._is_over_furniture(situation):
                self._retries += 1
                self._centre, self.parked, self._spent_s = self.spot, False, 0.0
                self.spot = self._clearest(situation)

    def judge(self, home: Place | None, off_m: float) -> str:
        """Return the journey's stage, for a blimp that seems that far from home.

        Any stage but `going` starts the descent. An arrival is taken back if the blimp then strays.
        """
        if self._stage == GOING and self.parked:
            if home and off_m < touchdown_leeway_m(home):
                self._stage, self._leeway_m = ARRIVED, leeway_m(home)
            elif not self._home or self._parked_s > _CONFIRMING_S:
                self._stage = FAILED
        elif self._stage == ARRIVED and off_m > self._leeway_m:
            self._stage = FAILED
        return self._stage

    def _circle(self, situation: Situation) -> None:
        """Aim a little further round. Parts of the circle that have no room are left out."""
        radius_m = situation.body.diameter_m / 2 + _CIRCLE_M
        offset = situation.state.level_position - self._centre
        if abs(offset) > radius_m / 2:
            turned_rad = max(wrap(cmath.phase(offset) - self._bearing_rad), 0.0)
            self._bearing_rad += turned_rad
            self._circled_rad += turned_rad
        while self._circled_rad < math.tau and self._spent_s < _CIRCLING_S:
            lead = cmath.rect(_AIM_OUT_SHARE * radius_m, self._bearing_rad + _LEAD_RAD)
            ray = self._centre + _RAY_SHARES * lead
            roomy = situation.gap_m.take(situation.map.cells(ray)) > _GAP_TO_CIRCLE_M
            if roomy[0]:
                self.spot = complex(ray[np.logical_and.accumulate(roomy)][-1])
                return
            self._bearing_rad += _SKIP_RAD
            self._circled_rad += _SKIP_RAD
        self.circling, self._spent_s, self.spot = False, 0.0, self._clearest(situation)

    def _is_over_furniture(self, situation: Situation) -> bool:
        if not self._soundings:
            return False
        apart_m = abs(self._soundings.furniture() - situation.state.level_position)
        return bool((apart_m < situation.body.diameter_m / 2 + _LEAST_GAP_M).any())

    def _clearest(self, situation: Situation) -> complex:
        furniture, reach_m = self._soundings.furniture(), _MOST_SHIFT_M
        # Only furniture is worth a spot on which the arrival may go unconfirmed.
        if self._home and not self._retries:
            leeway = leeway_m if len(furniture) else touchdown_leeway_m
            reach_m = min(max(leeway(self._home) - _PARKING_ERROR_M, 0.0), reach_m)
        shifts = _SHIFTS[abs(_SHIFTS) <= reach_m + 1e-6]
        spots = self._centre + shifts
        to_furniture_m = abs(spots[:, None] - furniture).min(axis=1, initial=math.inf)
        gaps_m = (
            to_furniture_m - situation.body.diameter_m / 2,
            situation.gap_m.take(situation.map.cells(spots)),
            self._soundings.reach_m(spots) - _CIRCLE_M,
        )
        short_m = np.maximum(_WANTED_GAP_M - np.array(gaps_m), 0)
        costs = (_FURNITURE_COST, _WALL_COST, _UNSOUNDED_COST) @ short_m**2 + _SHIFT_COST * abs(
            shifts
        ) ** 2
        return complex(spots[costs.argmin()])


def touchdown_leeway_m(home: Place) -> float:
    """Return how far from home the blimp may seem to hover, and yet surely come down at it."""
    return ARRIVAL_M - _FINAL_SIGMAS * math.hypot(home.error_m, _DESCENT_DRIFT_M)
