"""The costs that every goal shares. Each one's weight is the planner's setting of the same name."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass

import cv2
import numpy as np

from fibi_control.planning.local_map import Grid, LocalMap
from fibi_control.planning.rollouts import Rollouts
from fibi_control.planning.settings import PlannerSettings
from fibi_core.settings.body import Body
from fibi_core.signals import State

_LEAST_GAP_M = 0.15
_NO_WAY_M = 1.0
_SOON_S = 4.0
_SWEPT_CELLS = 7


@dataclass(frozen=True)
class Situation:
    """Holds what the planner knows at one frame, with the grids that several costs read."""

    map: LocalMap
    state: State
    body: Body
    settings: PlannerSettings
    gap_m: Grid
    """For each cell, the gap that the envelope would have there."""
    unseen: Grid
    margin_m: float
    too_narrow_m: float = -math.inf
    """A gap under this is never tried, whatever lies beyond it."""
    soon_s: float = _SOON_S
    """What is further off than this can still be put right, and so counts less."""

    @classmethod
    def of(
        cls, local_map: LocalMap, state: State, body: Body, settings: PlannerSettings
    ) -> Situation:
        gap_m = local_map.distances_to_obstacles_m() - body.diameter_m / 2
        unseen = 1 - cv2.blur(local_map.seen, (_SWEPT_CELLS, _SWEPT_CELLS))
        return cls(local_map, state, body, settings, gap_m, unseen, settings.margin_m)

    def cells(self, rollouts: Rollouts) -> Grid:
        """Return the cell that each candidate is in at each step, once the map has drifted."""
        return self.map.cells(rollouts.motion.position - self.map.drift * rollouts.times_s[:, None])

    def crowding(self, gap_m: Grid) -> Grid:
        """Return a cost that is 0 with a gap of the margin or more, and 1 with no gap."""
        return np.maximum(1 - gap_m / self.margin_m, 0) ** 2

    def mean_of_soonest(self, per_step: Grid, rollouts: Rollouts) -> Grid:
        """Average a cost over the steps, with more weight on the early ones."""
        weights = np.exp(-rollouts.times_s / self.soon_s)
        return weights @ per_step / weights.sum()


def _caution(rollouts: Rollouts, cells: Grid, situation: Situation) -> Grid:
    """Charge for coming within the margin of an obstacle."""
    return situation.mean_of_soonest(situation.crowding(situation.gap_m.take(cells)), rollouts)


def _collision(rollouts: Rollouts, cells: Grid, situation: Situation) -> Grid:
    """Charge for each metre by which the gap is too small, and go on charging past the obstacle."""
    here_m = situation.gap_m.take(situation.map.cell(situation.state.level_position))
    gaps_m = situation.gap_m.take(cells)
    squeeze_m = np.maximum(min(float(here_m), _LEAST_GAP_M) - gaps_m, 0)
    squeeze_m += _NO_WAY_M * (gaps_m < min(float(here_m), situation.too_narrow_m))
    return situation.mean_of_soonest(np.maximum.accumulate(squeeze_m), rollouts)


def _unseen(rollouts: Rollouts, cells: Grid, situation: Situation) -> Grid:
    """Charge for each metre flown into space that the camera has not lately seen."""
    away_m = abs(rollouts.motion.position - situation.state.level_position)
    return (situation.unseen.take(cells) * away_m).mean(axis=0)


def _slide(rollouts: Rollouts, cells: Grid, situation: Situation) -> Grid:
    """Charge for the mean square of sideways speed, which it can neither see along nor brake."""
    return (rollouts.motion.body_velocity.imag**2).mean(axis=0)


def _swerve(rollouts: Rollouts, cells: Grid, situation: Situation) -> Grid:
    """Charge for each rad/s by which the turn rate must change, since that costs braking force."""
    return abs(rollouts.first_turn_radps - situation.state.turn_radps)


COSTS: dict[str, Callable[[Rollouts, Grid, Situation], Grid]] = {
    "caution": _caution,
    "collision": _collision,
    "unseen": _unseen,
    "slide": _slide,
    "swerve": _swerve,
}
