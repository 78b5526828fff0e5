"""Follows one person, and knows them by their clothes."""

from __future__ import annotations

import cmath
import math

from fibi_control.pilots.base import PilotSettings
from fibi_control.pilots.chase import Goal, Mover
from fibi_control.pilots.memory import Grid
from fibi_control.pilots.pursuit import PursuitPilot
from fibi_control.pilots.tracks import Track, Tracker, blended, unlikeness
from fibi_core.signals import Activity, Command, Detections, Pick, Prediction, State

_WALK_MPS, _AGILITY, _TRACK_LASTS_S = 0.25, 0.12, 4.0
_ALIKE, _STRANGER_ALIKE, _FAR_BETTER = 1.5, 0.6, 1.0
_LEARNING_SHARE = 0.03
_HIDDEN_S, _TRAIL_S, _TRAIL_M = 2.5, 12.0, 0.5
_TAP_SLACK = 0.05
_GUARD_M, _GUARD_S = 0.15, 1.6


class FollowPilot(PursuitPilot):
    quarry = "a person"

    def __init__(self, settings: PilotSettings) -> None:
        super().__init__(settings, Tracker(_WALK_MPS, _AGILITY, _TRACK_LASTS_S))
        self.leader: Track | None = None
        self._clothes: Grid | None = None
        self._strangers: list[Track] = []

    def on_people(self, people: Detections) -> None:
        if not (state := self.state_at(people.stamp)):
            return
        self.tracker.update(people.stamp, people.found, state)
        seen, leader, clothes = self.tracker.in_view, self.leader, self._clothes
        self._strangers = [track for track in self._strangers if track in self.tracker.tracks]
        if not seen:
            return
        if leader is None or clothes is None:
            self._choose(min(seen, key=lambda track: track.detection.range_m))
            return
        unlike = {track: unlikeness(track.colours, clothes) for track in seen}
        best = min(seen, key=unlike.__getitem__)
        if leader in seen and unlike[leader] < unlike[best] + _FAR_BETTER:
            if unlike[leader] < _ALIKE and not leader.detection.cut:
                self._clothes = blended(clothes, leader.colours, _LEARNING_SHARE)
            self._strangers = list({*self._strangers, *seen} - {leader})
        elif unlike[best] < (_STRANGER_ALIKE if best in self._strangers else _ALIKE):
            self.leader = best

    def on_pick(self, pick: Pick) -> None:
        def off(track: Track) -> float:
            left, top, right, bottom = track.detection.box
            return max(left - pick.x, pick.x - right, top - pick.y, pick.y - bottom)

        if (nearest := min(self.tracker.in_view, key=off, default=None)) and off(
            nearest
        ) < _TAP_SLACK:
            self._choose(nearest)

    def _choose(self, track: Track) -> None:
        self.leader, self._clothes, self._strangers = track, track.colours, []
        self.quarry = "the person it was following"

    def people(self, now: State) -> list[Mover]:
        return [self._mover(track, now) for track in self.tracker.tracks if track.confirmed]

    def _mover(self, track: Track, now: State) -> Mover:
        late_s = min(abs(now.stamp - self.tracker.stamp), 1.0)
        return Mover(track.position + late_s * track.velocity, track.velocity)

    def goal(self, now: State) -> Goal | None:
        if not self.leader:
            return None
        follow, mover = self.settings.follow, self._mover(self.leader, now)
        offset, unseen_s = (
            mover.position - complex(*now.position[:2]),
            now.stamp - self.leader.seen_at,
        )
        if 0 <= unseen_s < _HIDDEN_S:
            sweep = cmath.phase((offset + mover.velocity) * cmath.rect(1, -now.yaw))
            self.search_side = math.copysign(1.0, sweep)
            box = self.leader.detection.box if self.leader in self.tracker.in_view else ()
            self.activity = Activity(f"Following, {abs(offset):.1f} m away.", box)
            return Goal(mover, follow.distance_m, follow.speed_mps)
        if 0 <= unseen_s < _TRAIL_S and abs(offset) > 2 * _TRAIL_M:
            self.activity = Activity("Going to where the person was last seen.")
            return Goal(Mover(mover.position), _TRAIL_M, self.settings.cruise_mps)
        return None

    def decide(self, prediction: Prediction, then: State, now: State) -> Command:
        """Whatever else it wants, it never flies at anyone faster than it can stop short of them."""
        command, here = super().decide(prediction, then, now), complex(*now.position[:2])
        forward_mps, nearest_m = command.forward_mps, self.settings.follow.nearest_m + _GUARD_M
        for track in self.tracker.tracks:
            offset = (self._mover(track, now).position - here) * cmath.rect(1, -now.yaw)
            most_mps = max(abs(offset) - nearest_m, 0.0) / _GUARD_S
            if (closing_mps := forward_mps * math.cos(cmath.phase(offset))) > most_mps:
                forward_mps *= most_mps / closing_mps
        return command._replace(forward_mps=forward_mps)
