"""The default pilot. It plans towards new ground, and looks round when it has no good way on."""

from __future__ import annotations

import cmath
import math
from dataclasses import replace

from fibi_control.pilots.base import PilotSettings
from fibi_control.pilots.mapping import MappingPilot
from fibi_control.planning.costs import Situation
from fibi_control.planning.explore_goal import ExploreGoal
from fibi_control.planning.local_map import CELL_M
from fibi_control.planning.planner import plan
from fibi_core.signals import Command, Prediction, RangeSample, State

_STILL_MPS = 0.05
_STILL_RADPS = 0.2
_STUCK_S = 3.0
_STUCK_LOOK_RAD = 2.4
_WELL_VISITED = 0.9
_LOOK_EVERY_S = 70.0
_SLOW_MPS = 0.15
_GAP_TO_LOOK_M = 0.6
_GAP_TO_GO_ON_M = 0.4  # A look ends early if a draught would soon carry it nearer than this.
_TOO_NARROW_M = 0.05
_STALLED_S = 12.0  # A look all round takes less.
_PROBE_S = 2.5
_PROBE_CONE_RAD = 0.33
_ROOM_TO_PROBE_M = 1.4
_END_PROBE_M = 0.8
_DRIFT_S = 4.0
_PINGS_REMEMBERED = 12
_MOST_URGENCY_TO_LOOK = 0.25
_SURE_SHARE = 0.68  # The bound over the clearance, from which it flies at full speed.
_LEAST_SPEED_SHARE = 0.8


class PlannerPilot(MappingPilot):
    def __init__(self, settings: PilotSettings) -> None:
        super().__init__(settings)
        self.goal = ExploreGoal(settings.body, settings.turn_radps)
        self._looked_at = -math.inf
        self._still_s = self._look_rad = self._stalled_s = self._probe_s = 0.0

    def on_down(self, sample: RangeSample) -> None:
        """Notice soft furniture. It gives few echoes, so a blimp that stays over it must sink."""
        self.goal.urgency += ((sample.range_m == math.inf) - self.goal.urgency) / _PINGS_REMEMBERED

    def decide(self, prediction: Prediction, then: State, now: State) -> Command:
        goal = self.goal
        dt = self.update_map(prediction, then, now, self.settings.planner.wariness)
        still = now.speed_mps < _STILL_MPS and abs(now.turn_radps) < _STILL_RADPS
        self._still_s = self._still_s + dt if still else 0.0
        if backing := self.backing_off(now):
            return backing
        if self._probes(prediction, now, dt):
            goal.heading_rad = now.yaw
            return Command(_LEAST_SPEED_SHARE * self.settings.cruise_mps)
        if self._looks_round(situation := self.situation(now)):
            goal.heading_rad = now.yaw
            return Command(turn_radps=self.settings.turn_radps)
        # An unsure map may be walled in by guesses, and only a move can prove those wrong.
        if (share := _speed_share(prediction)) == 1:
            situation = replace(situation, too_narrow_m=_TOO_NARROW_M)
        goal.update(self.settings.cruise_mps * share, prediction, then, self.mapper)
        return plan(goal, situation)

    def look_round(self, now: State, angle_rad: float = math.tau) -> None:
        """Begin a turn on the spot. It ends early if the blimp drifts too near something."""
        self._looked_at, self._look_rad = now.stamp, angle_rad

    def is_looking(self, now: State) -> bool:
        return 0 <= now.stamp - self._looked_at < self._look_rad / self.settings.turn_radps

    def _probes(self, seen: Prediction, now: State, dt: float) -> bool:
        """Fly a short way straight after a long, unsure stall, since turning measures no ranges."""
        stalled = now.speed_mps < _SLOW_MPS
        self._stalled_s = self._stalled_s + dt if stalled else 0.0
        cones = zip(seen.headings_rad, seen.clearance_m, strict=True)
        ahead_m = min(range_m for heading, range_m in cones if abs(heading) < _PROBE_CONE_RAD)
        if self._stalled_s > _STALLED_S and ahead_m > _ROOM_TO_PROBE_M and _speed_share(seen) < 1:
            self._stalled_s, self._probe_s = 0.0, _PROBE_S
        self._probe_s = self._probe_s - dt if ahead_m > _END_PROBE_M else 0.0
        return self._probe_s > 0

    def _looks_round(self, situation: Situation) -> bool:
        """Turn on the spot when every way seems bad or old. Side doors show in no other way."""
        now = situation.state
        here = situation.map.cell(now.level_position)
        drift = now.level_velocity(self.settings.body.lever_m) * cmath.rect(_DRIFT_S, now.yaw)
        gap_m, later_m = situation.gap_m.take(
            [here, situation.map.cell(now.level_position + drift)]
        )
        nears = later_m < min(_GAP_TO_GO_ON_M, gap_m - CELL_M / 2)
        if nears or self.goal.urgency > _MOST_URGENCY_TO_LOOK:
            self._look_rad = 0.0
        elif self._still_s > _STUCK_S:
            self._still_s, self._looked_at, self._look_rad = 0.0, now.stamp, _STUCK_LOOK_RAD
        elif (
            abs(now.stamp - self._looked_at) > _LOOK_EVERY_S
            and situation.map.visited.take(here) > _WELL_VISITED
            and now.speed_mps < _SLOW_MPS
            and min(gap_m, later_m) > _GAP_TO_LOOK_M
        ):
            self.look_round(now)
        return self.is_looking(now)


def _speed_share(prediction: Prediction) -> float:
    """Return less than 1 while the bounds are wide. It never stops, since moving narrows them."""
    if not prediction.clearance_low_m:
        return 1.0
    sureness = sum(prediction.clearance_low_m) / max(sum(prediction.clearance_m), CELL_M)
    return min(max(sureness / _SURE_SHARE, _LEAST_SPEED_SHARE), 1.0)
