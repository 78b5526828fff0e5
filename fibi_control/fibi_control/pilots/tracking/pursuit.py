"""The base of the pilots that follow and approach. With nothing to aim at, they search and then hold."""

from __future__ import annotations

import math
from abc import abstractmethod

from fibi_control.pilots.base import PilotSettings
from fibi_control.pilots.hold import HoldPilot
from fibi_control.pilots.tracking.detection_tracker import Tracker
from fibi_control.planning.explore_goal import ExploreGoal
from fibi_control.planning.manoeuvres import Mover
from fibi_control.planning.planner import plan
from fibi_control.planning.track_goal import Aim, TrackGoal
from fibi_core.signals import Activity, Command, Prediction, State

_NO_DETECTOR_S = 1.0
_TURN_SHARE = 1.04  # Of the turn rate for exploring.
_FIRST_LOOK_S = 0.8  # Long enough to confirm what is in view already.
_SEARCH_RAD = 1.05 * math.tau
_BACK_OFF_S = 0.6  # Any longer would take it to the other side of a doorway.
_HALF_SEEN_S = (
    1.2  # Someone who is leaving the view shows in clearances after the detector loses them.
)
_WARINESS_SHARE = 0.5
_SEARCH_SHARE = 0.68  # Faster blurs the frames.


class PursuitPilot(HoldPilot):
    sought: str
    """What it is looking for, in words."""
    roams_s = 0.0
    """For how long it flies about to find what it seeks."""

    def __init__(self, settings: PilotSettings, tracker: Tracker) -> None:
        super().__init__(settings)
        self.tracker = tracker
        self.search_side = 1.0
        self._goal = TrackGoal(_TURN_SHARE * settings.turn_radps)
        self._searched_s, self._had_aim = 0.0, False
        self._roaming = ExploreGoal(settings.body, settings.turn_radps)

    @abstractmethod
    def aim(self, now: State) -> Aim | None:
        """Return what to fly to, if anything, and set `activity` to say so."""

    def people(self, now: State) -> list[Mover]:
        return []

    def decide(self, prediction: Prediction, then: State, now: State) -> Command:
        goal, settings = self._goal, self.settings
        goal.people, goal.nearest_m = self.people(now), settings.follow.nearest_m
        lately = (t for t in self.tracker.tracks if self.tracker.stamp - t.seen_at < _HALF_SEEN_S)
        walkers = [track.position for track in lately] if goal.people else []
        with self.mapper.leaving_out(walkers, then):  # They are avoided as movers.
            dt = self.update_map(prediction, then, now, _WARINESS_SHARE * settings.planner.wariness)
        if now.stamp - self.mapper.touched_at < _BACK_OFF_S and (backing := self.backing_off(now)):
            return backing
        if abs(now.stamp - self.tracker.stamp) > _NO_DETECTOR_S:
            self.activity = Activity(f"Hovering: no node is looking for {self.sought}.")
            return self.hold(now)
        if aim := self.aim(now):
            goal.aim, self._searched_s, self._had_aim, self.station = aim, 0.0, True, None
            return plan(goal, self.situation(now))
        self._searched_s += dt
        return self._search(prediction, then, now)

    def _search(self, prediction: Prediction, then: State, now: State) -> Command:
        """Turn once round, then look further afield for `roams_s`, and then wait on the spot."""
        turn_radps = _SEARCH_SHARE * self.settings.turn_radps
        roamed_s = self._searched_s - _SEARCH_RAD / turn_radps
        self.activity = Activity(f"Searching for {self.sought}.")
        if roamed_s < 0:
            self._roaming.heading_rad, self.station = now.yaw, None
            wait_s = 0.0 if self._had_aim else _FIRST_LOOK_S
            return Command(turn_radps=self.search_side * turn_radps * (self._searched_s > wait_s))
        if roamed_s < self.roams_s:
            self._roaming.update(self.settings.cruise_mps, prediction, then, self.mapper)
            return plan(self._roaming, self.situation(now))
        self.activity = Activity(f"Hovering until it sees {self.sought}.")
        return self.hold(now)
