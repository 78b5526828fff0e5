"""Flies up to an object, or to the gap between a pair, and stays there."""

from __future__ import annotations

import cmath
import itertools
import math

from fibi_control.pilots.base import PilotSettings
from fibi_control.pilots.tracking.detection_tracker import Track, Tracker
from fibi_control.pilots.tracking.pursuit import PursuitPilot
from fibi_control.planning.manoeuvres import Mover
from fibi_control.planning.track_goal import Aim
from fibi_core.signals import Activity, Detections, State

_DRIFT_MPS = 0.03  # Odometry drifts, so still things seem to.
_MOST_DRIFT_MPS = 0.1  # A slower target is taken to be still, and the room to drift with it.
_AGILITY_MPS2 = 0.012
_TRACK_LASTS_S = 10.0
_MOST_SPACING_M = 2.0
_SPEED_SHARE = 0.9  # Of the cruising speed.
_THERE_M = 0.15
_THERE_RAD = 0.17
_ARRIVING_M = 0.5
_SHORT_OF_TARGET_M = 0.4
_NO_HURRY_M = 0.1
_PROGRESS_M = 0.3
_PATIENT_S = 3.0
_GROWS_URGENT_S = 4.0
_FORGETS_PROGRESS_S = 60.0
_GLANCE_S = 0.5
_LOOK_M = 1.6


class ApproachPilot(PursuitPilot):
    sought = "the target"

    def __init__(self, settings: PilotSettings) -> None:
        super().__init__(settings, Tracker(_DRIFT_MPS, _AGILITY_MPS2, _TRACK_LASTS_S))
        self._locked: tuple[Track, ...] = ()
        self._glimpse, self._glimpsed_at = 0j, -math.inf
        self._progress_m, self._progress_at = math.inf, -math.inf

    def on_targets(self, targets: Detections) -> None:
        if not (state := self.poses.state_at(targets.stamp)):
            return
        wanted = self.settings.approach
        found = [each for each in targets.found if each.valid and wanted.label in ("", each.label)]
        # A cut box has the wrong middle or the wrong size. It only says which way to look.
        self.tracker.update(targets.stamp, (each for each in found if not each.cut), state)
        if found:
            bearing_rad = state.yaw + sum(each.bearing_rad for each in found) / len(found)
            # Only a box that lasts is worth flying nearer to, as for the other of a pair.
            lasting = (track.detection.range_m for track in self.tracker.in_view)
            offset = cmath.rect(max(min(lasting, default=0.0), _LOOK_M), bearing_rad)
            self._glimpse, self._glimpsed_at = state.level_position + offset, targets.stamp
        if not (self._locked and all(track in self.tracker.tracks for track in self._locked)):
            groups = itertools.combinations(self.tracker.in_view, 2 if wanted.pair else 1)
            near = (g for g in groups if abs(g[0].position - g[-1].position) < _MOST_SPACING_M)
            self._locked = max(near, key=lambda g: min(t.detection.score for t in g), default=())

    def aim(self, now: State) -> Aim | None:
        here, wanted, locked = now.level_position, self.settings.approach, self._locked
        if not locked:
            if not 0 <= now.stamp - self._glimpsed_at < _GLANCE_S:
                return None
            self.activity = Activity("Checking a possible target.")
            return Aim(Mover(self._glimpse), _LOOK_M, _SPEED_SHARE * self.settings.cruise_mps)
        middle = Mover(
            sum(track.position for track in locked) / len(locked),
            sum(track.velocity for track in locked) / len(locked),
        )
        offset = now.offset_to(middle.position)
        self.search_side = math.copysign(1.0, offset.imag)
        there = (
            abs(abs(offset) - wanted.distance_m) < _THERE_M
            and abs(cmath.phase(offset)) < _THERE_RAD
        )
        lefts, tops, rights, bottoms = zip(*(track.detection.box for track in locked), strict=True)
        whole = all(track in self.tracker.in_view for track in locked)
        self.activity = Activity(
            f"{'Holding' if there else 'Approaching'}, {abs(offset):.1f} m from the target.",
            (min(lefts), min(tops), max(rights), max(bottoms)) if whole else (),
        )
        if whole and abs(middle.velocity) < _MOST_DRIFT_MPS:
            self.mapper.map.drift = middle.velocity
        if whole:
            sight = middle.position - here
            self.mapper.add_line_of_sight(
                here, here + sight * (1 - _SHORT_OF_TARGET_M / abs(sight))
            )
        arriving = abs(offset) < wanted.distance_m + _ARRIVING_M
        most_mps = _SPEED_SHARE * self.settings.cruise_mps
        urgency = self._urgency(now.stamp, abs(abs(offset) - wanted.distance_m))
        return Aim(middle, wanted.distance_m, most_mps, arriving, urgency)

    def _urgency(self, stamp: float, to_go_m: float) -> float:
        """Grow from 0 to 1 while it gets no nearer. Waiting before a gap lets draughts do harm."""
        if to_go_m < _NO_HURRY_M or not 0 <= stamp - self._progress_at < _FORGETS_PROGRESS_S:
            self._progress_m, self._progress_at = to_go_m, stamp
        elif to_go_m < self._progress_m - _PROGRESS_M:
            # Half of the wait is kept, so that it does not lose heart in the middle of the gap.
            self._progress_m, self._progress_at = to_go_m, (stamp + self._progress_at) / 2
        return min(max((stamp - self._progress_at - _PATIENT_S) / _GROWS_URGENT_S, 0.0), 1.0)
