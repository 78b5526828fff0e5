"""Rates each spot on the lasting map as a place to explore, and finds the way to the best.

Level vectors are complex numbers, x + iy, in the frame `map`.
"""

from __future__ import annotations

import cmath
from collections.abc import Sequence

import cv2
import numpy as np

from fibi_control.planning.chart import FAR, Chart
from fibi_control.planning.local_map import Grid
from fibi_core.wavefront import settle

_SWATH_M = 0.25  # Floor that is this near to the track has been flown over.
_NEW_M = 0.62  # Floor that is this far from it is wholly new.
_LEAST_NEWNESS = 0.35
_WORTH_WIDTH_M = 1.4
_OPENING_WORTH = 14.0  # Against new floor. Behind a little edge of the unknown may lie a room.
_LEAST_WORTH = 0.12
_TRIED_M = 0.6

# Gaps are between the envelope and the nearest obstacle.
_WALL_GAP_M = -0.1
_OPENING_GAP_M = 0.1
_GOAL_GAP_M = 0.42
_ROOMY_GAP_M = 0.55

# What a metre costs, beyond the metre itself.
_RETRACE_COST = 1.5
_UNKNOWN_COST = 3.0
_SQUEEZE_COST = 30.0  # With no gap. So the blimp is slow to leave an unfinished room.
_SHUT_COST = 100.0  # A doorway that looks a little too narrow is still worth a look.
_WALL_COST = 1000.0
_BARRIER_COST = 35.0  # For each failure. After a few, all that lies behind is too dear.
_BARRIER_M = 0.8

_SETTING_OUT_COST = 8.0
_TURN_COST = 3.0  # For each radian.
_DEAREST_COST = 150.0
_SHORTEST_LEG_M = 1.8  # A nearer goal is worth less, since each costs a stop and a turn.
_SAME_GOAL_M = 0.3
_LOYALTY = 1.6


class Prospects:
    """`tried` are spots that are no longer worth a visit, and `barriers` where it was held up."""

    def __init__(
        self,
        chart: Chart,
        radius_m: float,
        shyness: float,
        tried: Sequence[complex],
        barriers: Sequence[complex],
    ) -> None:
        self.chart, self._goal_gap_m = chart, _GOAL_GAP_M * shyness
        gap_m = self._distances_m(chart.walls) - radius_m
        self.newness = _ramp(self._distances_m(chart.flown), _SWATH_M, _NEW_M)
        """For each cell, from 0 on the track to 1 well away from it."""
        self._cost_per_m = (
            1
            + _RETRACE_COST * (1 - self.newness)
            + _SQUEEZE_COST * _ramp(gap_m, _ROOMY_GAP_M, 0.0) ** 2
            + _UNKNOWN_COST * chart.unknown
            + np.select([chart.flown, gap_m < _WALL_GAP_M, gap_m < 0], [0, _WALL_COST, _SHUT_COST])
            + _BARRIER_COST * self._counts_near(barriers, _BARRIER_M)
        ).astype(np.float32)
        self._worth = self._rate(gap_m, self.newness * (self._counts_near(tried, _TRIED_M) == 0))

    def best_way(self, start: complex, yaw: float, goal: complex | None) -> Grid:
        """Return the points that lead to the spot that is worth most for its cost, if there is one.

        Another spot must be clearly better than the present `goal` to take its place.
        """
        chart = self.chart
        if not self._worth.any():
            return np.zeros(0, complex)
        costs = np.full_like(self._cost_per_m, FAR)
        costs.ravel()[chart.cells(start)] = 0
        settle(costs, self._cost_per_m * chart.cell_m)
        cells = np.flatnonzero((self._worth > 0) & (costs < _DEAREST_COST))
        if not len(cells):
            return np.zeros(0, complex)
        spots = chart.points(cells)
        legs = (spots - start) * cmath.rect(1, -yaw)
        liking = np.minimum(abs(legs) / _SHORTEST_LEG_M, 1) ** 2
        if goal is not None:
            liking[abs(spots - goal) < _SAME_GOAL_M] = _LOYALTY
        prices = costs.take(cells) + _SETTING_OUT_COST + _TURN_COST * abs(np.angle(legs))
        return chart.path(costs, spots[(liking * self._worth.take(cells) / prices).argmax()])[::-1]

    def _rate(self, gap_m: Grid, newness: Grid) -> Grid:
        """Return how much new floor and how wide an opening lie round each spot that has room."""
        chart = self.chart
        floor = ~chart.unknown & (gap_m > 0)
        opening = floor & cv2.dilate(chart.unknown.view(np.uint8), np.ones((3, 3))).view(bool)
        width = round(_WORTH_WIDTH_M / chart.cell_m) | 1
        worth = cv2.blur(newness * (floor + _OPENING_WORTH * opening), (width, width))
        roomy = floor & (gap_m > np.where(opening, _OPENING_GAP_M, self._goal_gap_m))
        return worth * (roomy & (newness > _LEAST_NEWNESS) & (worth > _LEAST_WORTH))

    def _distances_m(self, mask: Grid) -> Grid:
        return self.chart.cell_m * cv2.distanceTransform((~mask).view(np.uint8), cv2.DIST_L2, 3)

    def _counts_near(self, points: Sequence[complex], radius_m: float) -> Grid:
        chart = self.chart
        counts, reach = np.zeros(chart.flown.shape, np.float32), round(radius_m / chart.cell_m)
        np.add.at(counts.ravel(), chart.cells(np.array(points, complex)), 1)
        disc = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (2 * reach + 1,) * 2)
        return cv2.filter2D(counts, -1, disc).round()


def _ramp(values: Grid, zero_at: float, one_at: float) -> Grid:
    return np.clip((values - zero_at) / (one_at - zero_at), 0, 1)
