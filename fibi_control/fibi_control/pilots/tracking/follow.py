"""Follows one person, along the way that they walk, and keeps clear of everyone."""

from __future__ import annotations

import cmath
import math
from collections.abc import Iterable

from fibi_control.pilots.base import PilotSettings
from fibi_control.pilots.tracking.bystanders import BLINK_S, Bystanders
from fibi_control.pilots.tracking.detection_tracker import Track, Tracker
from fibi_control.pilots.tracking.leader import Leader
from fibi_control.pilots.tracking.pursuit import PursuitPilot
from fibi_control.pilots.tracking.trail import Trail, guide
from fibi_control.pilots.tracking.whereabouts import Whereabouts
from fibi_control.planning.manoeuvres import Mover
from fibi_control.planning.track_goal import Aim
from fibi_core.signals import Activity, Command, Detections, Pick, Prediction, State

_WALK_MPS = 0.25  # The usual pace of a person who leads a blimp.
_AGILITY_MPS2 = 0.15
_TRACK_LASTS_S = 4.0
_TAP_SLACK = 0.05
_PLAIN_SIGHT_RAD = 0.4
_HIDDEN_S = 3.0  # After this, a leader who has turned a corner is not where the track coasted to.
_CLOSING_IN_MPS = 0.3
_LEAST_HOLD_M = 0.6
_LOOKING_S = 45.0
_FRESH_FOOTSTEPS = 7  # Odometry has drifted since the older ones.
_HELD_UP_M = 0.25
_MOST_URGENCY = 0.6
_GROWS_URGENT_M = 0.6
_GLANCE_AFTER_S = 2.5
_GLANCE_WITHIN_M = 0.25, 1.1  # Ahead. One who is nearly abreast will soon be passed.
_SLIVER_RAD = 0.5
_SLIVER_SHARE = 0.9
_GUARD_M = 0.11
_GUARD_S = 0.8
_BRAKING_S = 0.8


class FollowPilot(PursuitPilot):
    sought = "a person"
    roams_s = 45.0

    def __init__(self, settings: PilotSettings) -> None:
        super().__init__(settings, Tracker(_WALK_MPS, _AGILITY_MPS2, _TRACK_LASTS_S))
        self._leader: Leader | None = None
        self._trail = Trail()
        self._whereabouts: Whereabouts | None = None
        self._bystanders = Bystanders()

    @property
    def leader(self) -> Track | None:
        """The track on which its person was last seen."""
        return self._leader.track if self._leader else None

    def on_people(self, people: Detections) -> None:
        if not (state := self.poses.state_at(people.stamp)):
            return
        self.tracker.update(people.stamp, people.found, state)
        seen = self.tracker.in_view
        if self._leader:
            self._leader.update(seen)
            self._bystanders.forget(self._leader.track)
        elif seen:
            self._choose(min(seen, key=lambda track: track.detection.range_m))
        strangers = [track for track in seen if track is not self.leader]
        self._bystanders.update(people.stamp, strangers, state)

    def on_pick(self, pick: Pick) -> None:
        def off(track: Track) -> float:
            left, top, right, bottom = track.detection.box
            return max(left - pick.x, pick.x - right, top - pick.y, pick.y - bottom)

        nearest = min(self.tracker.in_view, key=off, default=None)
        if nearest and off(nearest) < _TAP_SLACK:
            self._choose(nearest)

    def _choose(self, track: Track) -> None:
        self._leader, self._trail, self._whereabouts = Leader(track), Trail(), None
        self._trail.add(Mover(track.position))
        self.sought = "the person it was following"

    def people(self, now: State) -> list[Mover]:
        return self._movers(now, (track for track in self.tracker.tracks if track.confirmed))

    def _movers(self, now: State, tracks: Iterable[Track]) -> list[Mover]:
        """Return those of the tracks that are in view, and whoever has lately left it."""
        seen = (track for track in tracks if self.tracker.stamp - track.seen_at <= BLINK_S)
        unseen = [Mover(each.position) for each in self._bystanders.unseen]
        if self.leader and BLINK_S < self.tracker.stamp - self.leader.seen_at < _HIDDEN_S:
            unseen.append(Mover(self.leader.position))
        return [_at_nearest(self._mover(track, now), track, now) for track in seen] + unseen

    def _mover(self, track: Track, now: State) -> Mover:
        late_s = min(abs(now.stamp - self.tracker.stamp), 1.0)
        return Mover(track.position + late_s * track.velocity, track.velocity)

    def aim(self, now: State) -> Aim | None:
        if not (leader := self.leader):
            return None
        mover = self._mover(leader, now)
        if leader in self.tracker.in_view:
            self._trail.add(mover)
            self._whereabouts = None
            away_m = abs(mover.position - now.level_position)
            self.activity = Activity(f"Following, {away_m:.1f} m away.", leader.detection.box)
        unseen_s = now.stamp - leader.seen_at
        looking_away = abs(cmath.phase(now.offset_to(mover.position))) > _PLAIN_SIGHT_RAD
        if 0 <= unseen_s < (_HIDDEN_S if looking_away else BLINK_S):
            return self._aim_at(mover, self.settings.follow.distance_m, now)
        return self._go_looking(now, unseen_s) if 0 <= unseen_s < _LOOKING_S else None

    def _go_looking(self, now: State, unseen_s: float) -> Aim:
        """Fly the way that they took, which is surely open, and on to where they most likely are."""
        if not self._whereabouts:
            self._whereabouts = Whereabouts(self._trail.last_seen, now.stamp - unseen_s)
        here, local_map = now.level_position, self.mapper.map
        way = [*self._trail.ahead_of(here), *self._whereabouts.way(now, local_map)]
        self.search_side = math.copysign(1.0, now.offset_to(way[-1]).imag)
        self.activity = Activity("Going to where the person may be.")
        hold_m = max(self.settings.follow.distance_m - _CLOSING_IN_MPS * unseen_s, _LEAST_HOLD_M)
        return self._aim_at(guide(way, here, local_map), hold_m, now)

    def _aim_at(self, mover: Mover, hold_m: float, now: State) -> Aim:
        trail = self._trail.ahead_of(now.level_position)
        self.mapper.add_walked_way(trail[-_FRESH_FOOTSTEPS:])
        behind_m = abs(mover.position - now.level_position) - hold_m - _HELD_UP_M
        # A blimp that waits before a doorway loses its person, so it takes less margin to keep up.
        urgency = _MOST_URGENCY * min(max(behind_m / _GROWS_URGENT_M, 0.0), 1.0)
        glance = self._glance(now) if behind_m > 0 else None
        speed_mps = self.settings.follow.speed_mps
        return Aim(mover, hold_m, speed_mps, urgency=urgency, trail=trail, glance=glance)

    def _glance(self, now: State) -> complex | None:
        """Return the place of a stranger who may be in the way, or may have gone long ago."""
        nearest_m, furthest_m = _GLANCE_WITHIN_M
        for each in self._bystanders.unseen:
            offset = now.offset_to(each.position)
            in_the_way = nearest_m < offset.real < furthest_m and abs(offset.imag) < self._keep_m
            if in_the_way and now.stamp - each.seen_at > _GLANCE_AFTER_S:
                return each.position
        return None

    @property
    def _keep_m(self) -> float:
        return self.settings.follow.nearest_m + _GUARD_M

    def decide(self, prediction: Prediction, then: State, now: State) -> Command:
        """Plan, but never fly at anyone faster than it can stop short of them."""
        if self._whereabouts:
            self._whereabouts.look(prediction, then, self.people(now))
        command = super().decide(prediction, then, now)
        forward_mps = command.forward_mps
        for person in self._movers(now, self.tracker.tracks):
            offset = now.offset_to(person.position)
            if abs(offset.imag) < self._keep_m:
                towards = math.copysign(1.0, offset.real)
                free_m = abs(offset.real) - math.sqrt(self._keep_m**2 - offset.imag**2)
                coasting_m = _BRAKING_S * max(towards * now.forward_mps, 0.0)
                most_mps = (max(free_m, 0.0) - coasting_m) / _GUARD_S
                forward_mps = towards * min(towards * forward_mps, most_mps)
        return command._replace(forward_mps=forward_mps)


def _at_nearest(person: Mover, track: Track, now: State) -> Mover:
    """Take someone to be nearer than they look, if the picture's edge leaves only a sliver of them."""
    if not (track.detection.cut and abs(track.detection.bearing_rad) > _SLIVER_RAD):
        return person
    here = now.level_position
    return person._replace(position=here + _SLIVER_SHARE * (person.position - here))
