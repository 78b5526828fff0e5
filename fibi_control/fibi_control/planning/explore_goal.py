"""The goal of exploring: make way towards ground that the blimp has not lately visited."""

from __future__ import annotations

import cmath
import math
from dataclasses import replace

import numpy as np

from fibi_control.planning.costs import Situation
from fibi_control.planning.explore_motions import ExploreMotions
from fibi_control.planning.local_map import Grid
from fibi_control.planning.mapper import Mapper
from fibi_control.planning.planner import Goal
from fibi_control.planning.rollouts import Rollouts
from fibi_control.planning.routing import Route
from fibi_core.settings.body import Body
from fibi_core.signals import CONE_RAD, PROBE_M, Prediction, State

_ONWARD_M = 0.5
_SOON_S = 7.0
_SKID_MPS = 0.09  # A draught gives less slide than this. More comes of turning at speed.
_SKID_COST = 55.0  # Times the setting `slide`, for the mean square of what is over that.
_PACE_REWARD = 12.0  # For each m/s.
_MOVED_REWARD = 2.0  # For each metre. Without it, another turn always seems better than a start.
_URGENCY_REWARD = 15.0  # For each metre.
_TURN_COST = 0.2  # For each radian.
_WARNING_COST = 2.5  # For a metre along a course on which the network is sure of a touch.
_RETRY_COST = 15.0  # For heading towards the last contact.
_RETRY_FADES_S = 15.0


class ExploreGoal(Goal):
    emphasis = {"collision": 0.6, "unseen": 0.5, "slide": 1.4}  # noqa: RUF012

    def __init__(self, body: Body, most_radps: float) -> None:
        self.heading_rad = 0.0
        """The heading that it last chose, which it is slow to give up."""
        self.urgency = 0.0
        """From 0 to 1, how much it wants to leave this spot, in any direction."""
        self.route = Route()
        self._motions = ExploreMotions(body, most_radps)

    def update(self, cruise_mps: float, seen: Prediction, then: State, mapper: Mapper) -> None:
        """Take in what the next plan needs: the latest prediction, and the state at its frame."""
        self._cruise_mps, self._seen, self._seen_from_rad = cruise_mps, seen, then.yaw
        self._mapper = mapper

    def adjusted(self, situation: Situation) -> Situation:
        """Raise the caution itself, since the route must weigh a squeeze as the rollouts do."""
        caution = self.route.caution_factor * situation.settings.caution
        settings = replace(situation.settings, caution=caution)
        return replace(situation, settings=settings, soon_s=_SOON_S)

    def candidates(self, situation: Situation) -> Rollouts:
        self._headings_rad = situation.state.yaw + self._motions.turn_rad
        return self._motions.from_state(situation.state, self._cruise_mps)

    def cost(self, rollouts: Rollouts, cells: Grid, situation: Situation) -> Grid:
        local_map, path, headings = situation.map, rollouts.motion.position, self._headings_rad
        to_go, moved = self.route.cost_to_go(situation), path[-1] - situation.state.level_position
        motions, ahead = self._motions, np.exp(1j * headings)
        onward = path[-1] + _ONWARD_M * ahead
        at_end, further = to_go.take(cells[-1]), to_go.take(local_map.cells(onward))
        hops, allowed = motions.time_share < 1, self.route.allows_hops(situation)
        further[hops] = np.minimum(further, at_end)[hops] if allowed else np.inf
        change_rad = abs((headings - self.heading_rad + math.pi) % math.tau - math.pi)
        skid_mps = np.maximum(abs(rollouts.motion.body_velocity.imag) - _SKID_MPS, 0)
        return (
            (at_end + further) / 2
            + self.route.tolls(cells, situation).mean(axis=0) * abs(moved)
            - _PACE_REWARD * self._cruise_mps * motions.speed_share * motions.time_share
            - _MOVED_REWARD * (moved / ahead).real
            - _URGENCY_REWARD * self.urgency * abs(moved)
            + _SKID_COST * situation.settings.slide * np.square(skid_mps).mean(axis=0)
            + _TURN_COST * abs(motions.turn_rad)
            + situation.settings.commitment * change_rad
            + _WARNING_COST * self._warning(moved)
            + _RETRY_COST * self._retry(situation.state.stamp)
        )

    def on_choice(self, best: int) -> None:
        self.heading_rad = float(self._headings_rad[best])

    def _warning(self, moved: Grid) -> Grid:
        """Weigh the network's probabilities, which tell of what no cone meets, such as a lampshade."""
        bearings, seen = np.angle(moved * cmath.rect(1, -self._seen_from_rad)), self._seen
        chance = np.interp(bearings, seen.headings_rad, seen.probability)
        in_view = np.clip(2 - abs(bearings) / (seen.headings_rad[-1] + CONE_RAD), 0, 1)
        return chance * in_view * np.minimum(abs(moved) / PROBE_M, 1)

    def _retry(self, stamp: float) -> Grid:
        """Weigh facing the last contact, which spoils the position but not the heading."""
        lately = math.exp(-abs(stamp - self._mapper.touched_at) / _RETRY_FADES_S)
        return lately * np.maximum(np.cos(self._headings_rad - self._mapper.touched_rad) + 0.3, 0)
