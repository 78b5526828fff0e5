"""Weighs the risks of flying with the camera on one point, which leaves the flanks little seen."""

from __future__ import annotations

from dataclasses import replace

import cv2
import numpy as np

from fibi_control.planning.costs import Situation
from fibi_control.planning.local_map import CELL_M, SIZE, Grid
from fibi_control.planning.manoeuvres import Mover
from fibi_control.planning.rollouts import Rollouts

_FAINT_OBSTACLE = 0.2  # These four are values of the map's layers.
_FAINT_LANDMARK = 0.3
_LATELY_SEEN = 0.3
_LATELY_FLOWN = 0.75
_FAINT_LEEWAY_M = 0.03
_WALKED_M = 0.4  # To each side. People cut corners that the envelope cannot.
_DOUBT_M = 0.25
_DOUBT_COST = 7.0
_BLIND_COST = 18.0
_BLIND_GAP_M = 0.8
_BACKING_COST = 11.0  # Someone may have come up behind, even where it has just been.
_CREEPING_MPS = 0.04
_COURTESY_M = 0.2  # These two are beyond the nearest that it may come.
_STOP_SHORT_M = 0.13
_STOPPING_S = 1.2
_INTRUSION_COST = 30.0
_CLOSING_COST = 120.0


def with_doubts(situation: Situation, off_trail_m: Grid | float) -> Situation:
    """Count obstacles that were only glimpsed, and open the way that someone has walked.

    `unseen` becomes how far, from 0 to 1, the envelope would reach into what is not known to be open.
    """
    local_map, radius_m = situation.map, situation.body.diameter_m / 2
    empty = local_map.occupied < _FAINT_OBSTACLE
    room_m = _room_m(empty & (local_map.landmarks < _FAINT_LANDMARK)) + _FAINT_LEEWAY_M
    gap_m = np.minimum(situation.gap_m, room_m - radius_m)
    known = (local_map.seen > _LATELY_SEEN) | (local_map.trail > _LATELY_FLOWN)
    known_gap_m = _room_m((known | (off_trail_m < _WALKED_M)) & empty) - radius_m
    return replace(
        situation,
        gap_m=np.maximum(gap_m, _WALKED_M - radius_m - off_trail_m),
        unseen=np.clip((_DOUBT_M - known_gap_m) / (2 * _DOUBT_M), 0, 1),
    )


def blindness(rollouts: Rollouts, cells: Grid, situation: Situation) -> Grid:
    """Charge each step for doubtful space, and for sliding or backing where it is tight or doubtful."""
    velocity, doubt = rollouts.motion.body_velocity, situation.unseen.take(cells)
    blind_mps = abs(velocity.imag) + np.maximum(-velocity.real, 0)
    nearness = np.maximum(1 - situation.gap_m.take(cells) / _BLIND_GAP_M, 0)
    return (
        _DOUBT_COST * doubt
        + _BLIND_COST * blind_mps * (nearness + doubt)
        + _BACKING_COST * np.maximum(-velocity.real - _CREEPING_MPS, 0)
    )


def intrusion(person: Mover, nearest_m: float, rollouts: Rollouts) -> Grid:
    """Charge each step for being near someone, and for closing too fast to stop short of them."""
    offset = person.after(rollouts.times_s) - rollouts.motion.position
    away_m = abs(offset) + 1e-6
    inside_m = np.maximum(nearest_m + _COURTESY_M - away_m, 0)
    closing_mps = (rollouts.motion.velocity * offset.conj()).real / away_m
    allowed_mps = np.maximum(away_m - nearest_m - _STOP_SHORT_M, 0) / _STOPPING_S
    return _INTRUSION_COST * inside_m**2 + _CLOSING_COST * np.maximum(closing_mps - allowed_mps, 0)


def _room_m(free: Grid) -> Grid:
    """Return each cell's distance from the nearest that is not `free`."""
    return CELL_M * np.minimum(cv2.distanceTransform(free.view(np.uint8), cv2.DIST_L2, 3), SIZE)
