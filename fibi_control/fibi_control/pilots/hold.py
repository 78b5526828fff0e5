"""The pilot that stays on one spot, and the part of it that other pilots use to wait."""

from __future__ import annotations

import cmath

from fibi_control.pilots.base import PilotSettings
from fibi_control.pilots.lookout import Lookout
from fibi_control.pilots.mapping import MappingPilot
from fibi_control.planning.costs import Situation
from fibi_control.planning.hold_goal import HoldGoal
from fibi_control.planning.planner import plan
from fibi_core.geometry import wrap
from fibi_core.places import MapFix
from fibi_core.signals import Activity, Command, GroundVelocity, Prediction, State

_BRAKING_S = 1.0
_USUAL_STEP_M = 0.3
_MOST_DRIFT_MPS = 0.06
_SLACK_M = 0.12  # Fixes wander by more than this, and odometry that is locked on to a view by less.
_NEXT_VIEW_RAD = 0.9


class Station:
    """Keeps the spot where the blimp would now come to rest, and the heading that it has.

    Both move in `odom` with each fix, so that they stay with the building.
    """

    def __init__(self, settings: PilotSettings, now: State, fix: MapFix) -> None:
        body = settings.body
        braking = now.level_velocity(body.lever_m) * cmath.rect(_BRAKING_S, now.yaw)
        self.goal = HoldGoal(body, settings.turn_radps, now.level_position + braking, now.yaw)
        self._fix, self._began_at, self._slack = fix, now.stamp, 0j

    def command(self, situation: Situation, fix: MapFix) -> Command:
        """Return the command that keeps the blimp there."""
        if fix is not self._fix:
            self._follow(fix, situation.state)
        return plan(self.goal, situation)

    def _follow(self, fix: MapFix, now: State) -> None:
        """Move the spot with a fix, unless `map` itself has jumped, or the fix mends an older error."""
        goal, last, self._fix = self.goal, self._fix, fix
        step = fix.to_odom(last.to_map(goal.spot)) - goal.spot
        same_map = last.stamp and fix.shares_frame(last)
        most_m = _USUAL_STEP_M + _MOST_DRIFT_MPS * abs(now.stamp - self._began_at)
        if same_map and abs(step) < most_m and not now.has_external_pose:
            owed = self._slack + step
            self._slack = owed / max(abs(owed) / _SLACK_M, 1.0)
            goal.spot += owed - self._slack
            if goal.heading_rad is not None:
                goal.heading_rad += wrap(last.yaw_rad - fix.yaw_rad)


class HoldPilot(MappingPilot):
    """Holds the spot where it takes over. It turns from a view that is too bare to hold by."""

    def __init__(self, settings: PilotSettings) -> None:
        super().__init__(settings)
        self.station: Station | None = None
        """Clearing this makes `hold` start from wherever the blimp then is."""
        self._lookout = Lookout(0.0)

    def on_ground_velocity(self, seen: GroundVelocity) -> None:
        self._lookout.add(seen)

    def decide(self, prediction: Prediction, then: State, now: State) -> Command:
        self.update_map(prediction, then, now)
        command = self.hold(now)
        self.activity = Activity("Holding this spot.")
        return self.backing_off(now) or command

    def hold(self, now: State) -> Command:
        """Return the command that stays where this was first asked for."""
        if not self.station:
            self.station, self._lookout = Station(self.settings, now, self.fix), Lookout(now.stamp)
        goal = self.station.goal
        if self._lookout.wants_another_view(now.stamp) and not now.has_external_pose:
            goal.heading_rad = (goal.heading_rad or 0.0) + _NEXT_VIEW_RAD
        return self.station.command(self.situation(now), self.fix)
