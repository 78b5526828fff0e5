"""Corrects dead reckoning by poses from outside, such as motion capture's, with no jump in `odom`.

The first pose ties the outside frame to `odom`. Later ones measure the velocity and the gyro's bias,
and draw the position and the heading slowly into place. When the poses jump, the tie is made anew,
and `odom` stays where it is. Level vectors are complex numbers, x + iy.
"""

from __future__ import annotations

import cmath
import math
from bisect import bisect
from collections import deque
from dataclasses import dataclass
from typing import NamedTuple

from fibi_core.clocks import SourceClock
from fibi_core.geometry import clamp, rotation, to_euler, to_world, wrap
from fibi_core.places import ExternalOrigin
from fibi_core.settings.schema import within
from fibi_core.signals import ExternalPose, GroundVelocity

_OLDEST_S = 1.0
_LOST_S = 1.5
_LEAST_INTERVAL_S = 0.035  # Faster poses would cost time, and add little.
_ORIGIN_EVERY_S = 0.5
_FURTHEST_M = 1e8
_MOST_NORM_ERROR = 0.05
_MOST_TILT_RAD = math.radians(45.0)
_UNSET_ORIENTATION = 0.0, 0.0, 0.0, 1.0

# A pose has jumped if it is further than this from where dead reckoning puts it.
_JUMP_M = 0.04
_JUMP_SIGMAS = 6.0
_JUMP_RAD = 0.15
_DRIFT_MPS = 0.2
_DRIFT_RADPS = 0.05
_LONGEST_DRIFT_S = 5.0
_JUMP_STAYS_S = 0.5
_FLIP_STAYS_S = 10.0  # A heading that jumps alone is most likely a muddle of the markers.

_SETTLES_S = 0.5
_MOST_SHIFT_MPS = 0.03  # Slow enough for the map and for ranges from motion.
_MOST_SHIFT_RADPS = 0.03

_SHORTEST_SPAN_S = 0.3
_LONGEST_SPAN_S = 1.2
_VELOCITY_ERROR_MPS = 0.003
_HEADING_ERROR_RAD = 0.005

_FACING_MEMORY_M2PS2 = 0.05  # Evidence fades as new pushes come, and not with time.
_LEAST_EFFORT_M2PS2 = 0.002
_LEAST_RESPONSE = 0.4
_SURE_SIGMAS = 6.0
_MOST_FACING_ERROR_RAD = math.radians(40.0)


@dataclass(frozen=True)
class ExternalPoseSettings:
    error_m: float = within(0.0005, 0.1)
    above_gondola_m: float = within(-1.0, 3.0)
    yaw_deg: float = within(-360.0, 360.0)


class Reckoning(NamedTuple):
    """Holds where the estimator put the centre of gravity at one time."""

    stamp: float
    position: complex
    yaw: float
    modelled_mps: complex
    """The sum of all changes of velocity that thrust and drag have explained."""


class _Fix(NamedTuple):
    """Pairs a pose, in its own frame, with the uncorrected reckoning of the same time."""

    position: complex
    yaw: float
    reckoned: Reckoning


class _FacingCheck:
    """Notices poses whose x axis is not the blimp's nose, by the way in which thrust moves them."""

    def __init__(self) -> None:
        self.fault = ""
        self._response, self._effort = 0j, 0.0

    def add(self, modelled_mps: complex, seen_mps: complex, error_mps: float) -> None:
        """Take in a change of velocity, as the model has it and as the poses show it."""
        kept = math.exp(-(abs(modelled_mps) ** 2) / _FACING_MEMORY_M2PS2)
        self._response = kept * self._response + seen_mps * modelled_mps.conjugate()
        self._effort = kept * self._effort + abs(modelled_mps) ** 2
        size, off_rad = cmath.polar(self._response)
        least = max(_LEAST_RESPONSE * self._effort, _SURE_SIGMAS * error_mps * self._effort**0.5)
        if self._effort > _LEAST_EFFORT_M2PS2 and size > least:
            wrong = abs(off_rad) > _MOST_FACING_ERROR_RAD
            remedy = "Its x axis does not point along the blimp's nose. Set external_pose.yaw_deg."
            self.fault = remedy if wrong else ""


class PoseTracker:
    """Compares each pose with the reckoning of its own time, since it comes late."""

    def __init__(self, settings: ExternalPoseSettings, lever_m: float, use_stamps: bool) -> None:
        self._settings, self._use_stamps = settings, use_stamps
        self._to_centre = 0.0, 0.0, lever_m - settings.above_gondola_m
        self._clock = SourceClock(_OLDEST_S)
        self._past: deque[Reckoning] = deque()  # Without the shifts.
        self._waiting: ExternalPose | None = None
        self._previous: ExternalPose | None = None
        self._origin, self._turn_rad = 0j, 0.0  # Of the outside frame, in `odom`.
        self._shifted, self._shifted_rad = 0j, 0.0  # The sum of all shifts so far.
        self._error, self._error_rad = 0j, 0.0  # What is still to be shifted.
        self._last_fix: _Fix | None = None
        self._span_start: _Fix | None = None
        self._last_span: tuple[complex, complex] | None = None
        self._facing = _FacingCheck()
        self._seen_at = self._origin_told_at = -math.inf
        self._jumped_s = self._lost_s = 0.0
        self._refusal = ""

    @property
    def in_use(self) -> bool:
        """Whether any pose has ever come."""
        return bool(self._waiting or self._previous)

    @property
    def fault(self) -> str:
        """Why no pose has counted for a while, in words, or "" if one has."""
        return (self._refusal or "No pose has arrived recently.") if self._lost_s > _LOST_S else ""

    @property
    def errors(self) -> tuple[float, float] | None:
        """How far out `odom`'s position and heading are, if a pose has just shown that."""
        if self._lost_s or not self._last_fix:
            return None
        position_m = math.hypot(abs(self._error), self._settings.error_m)
        return position_m, math.hypot(self._error_rad, _HEADING_ERROR_RAD)

    def origin(self) -> ExternalOrigin | None:
        """Return where the outside frame lies in `odom`, now and then while the poses count."""
        if not self.errors or abs(self._seen_at - self._origin_told_at) < _ORIGIN_EVERY_S:
            return None
        self._origin_told_at, origin = self._seen_at, self._origin - self._error
        return ExternalOrigin(self._seen_at, origin.real, origin.imag, wrap(self._turn_rad))

    def on_pose(self, pose: ExternalPose) -> None:
        """Keep the newest pose for the next step, whose stamp is sure to be later."""
        self._waiting = pose

    def step(self, now: Reckoning, dt: float) -> GroundVelocity | None:
        """Take in the latest reckoning, and now and then return the velocity that the poses show."""
        position, yaw = now.position - self._shifted, now.yaw - self._shifted_rad
        self._past.append(now._replace(position=position, yaw=yaw))
        while not 0 <= now.stamp - self._past[0].stamp < _OLDEST_S + _LEAST_INTERVAL_S:
            self._past.popleft()
        self._lost_s += dt
        pose, self._waiting = self._waiting, None
        fix = self._read(pose, now.stamp) if pose else None
        if not (fix and self._follows_on(fix)):
            return None
        velocity = self._velocity(fix)
        self._refusal = self._facing.fault
        if self._refusal:
            self._tie(fix)
            return None
        self._lost_s, (place, heading) = 0.0, self._in_odom(fix)
        self._error = place - fix.reckoned.position - self._shifted
        self._error_rad = wrap(heading - fix.reckoned.yaw - self._shifted_rad)
        return velocity

    def shift(self, dt: float) -> tuple[complex, float]:
        """Return what to add to the position and the heading in this step."""
        share = min(dt / _SETTLES_S, 1.0)
        size_m, direction = cmath.polar(self._error)
        shift = cmath.rect(min(share * size_m, _MOST_SHIFT_MPS * dt), direction)
        shift_rad = clamp(share * self._error_rad, _MOST_SHIFT_RADPS * dt)
        self._error -= shift
        self._error_rad -= shift_rad
        self._shifted += shift
        self._shifted_rad += shift_rad
        return shift, shift_rad

    def _read(self, pose: ExternalPose, blimp_time: float) -> _Fix | None:
        """Return the fix that a pose gives, unless it is unfit, or hardly newer than the last."""
        previous, self._previous = self._previous, pose
        age_s = self._clock.age_s(pose.stamp if self._use_stamps else 0.0, blimp_time)
        if refusal := self._clock.refusal or _unfit(pose, previous):
            self._refusal = refusal
            return None
        stamp = blimp_time - (age_s or 0.0)
        if -_OLDEST_S < stamp - self._seen_at < _LEAST_INTERVAL_S or stamp < self._past[0].stamp:
            return None
        angles = to_euler(*pose.orientation)
        x, y, _ = to_world(rotation(*angles), self._to_centre)
        yaw = angles[2] - math.radians(self._settings.yaw_deg)
        return _Fix(complex(*pose.position[:2]) + complex(x, y), yaw, self._reckoned_at(stamp))

    def _reckoned_at(self, stamp: float) -> Reckoning:
        after = min(bisect(self._past, stamp, key=lambda each: each.stamp), len(self._past) - 1)
        a, b = self._past[max(after - 1, 0)], self._past[after]
        share = (stamp - a.stamp) / (b.stamp - a.stamp) if b.stamp > a.stamp else 0.0
        position = a.position + share * (b.position - a.position)
        return Reckoning(stamp, position, a.yaw + share * wrap(b.yaw - a.yaw), b.modelled_mps)

    def _follows_on(self, fix: _Fix) -> bool:
        """Return whether a fix agrees with the last good one. If it has long not, start from it."""
        if not (last := self._last_fix):
            self._tie(fix)
            return False
        gap_s = abs(fix.reckoned.stamp - self._seen_at)
        drift_s = min(gap_s, _LONGEST_DRIFT_S)
        moved, turned_rad = self._motion(last, fix)
        off_m = abs(moved - (fix.reckoned.position - last.reckoned.position))
        if off_m > _JUMP_M + _JUMP_SIGMAS * self._settings.error_m + _DRIFT_MPS * drift_s:
            self._seen_at, self._jumped_s = fix.reckoned.stamp, self._jumped_s + gap_s
            stays = self._jumped_s > _JUMP_STAYS_S
        elif abs(turned_rad) > _JUMP_RAD + _DRIFT_RADPS * drift_s:
            stays = gap_s > _FLIP_STAYS_S  # Until then, it counts as a drop-out.
        else:
            self._accept(fix)
            return True
        self._refusal = "It jumps. It must be in metres, from one source, with no markers hidden."
        self._span_start = self._last_span = None
        if stays:
            self._tie(fix)
        return False

    def _accept(self, fix: _Fix) -> None:
        self._last_fix, self._seen_at, self._jumped_s = fix, fix.reckoned.stamp, 0.0

    def _tie(self, fix: _Fix) -> None:
        """Place the outside frame so that this fix lies just where `odom` had the blimp."""
        self._turn_rad = fix.reckoned.yaw + self._shifted_rad - fix.yaw
        place = fix.reckoned.position + self._shifted
        self._origin = place - fix.position * cmath.rect(1, self._turn_rad)
        self._accept(fix)
        self._error, self._error_rad = 0j, 0.0

    def _in_odom(self, fix: _Fix) -> tuple[complex, float]:
        return self._origin + fix.position * cmath.rect(1, self._turn_rad), fix.yaw + self._turn_rad

    def _motion(self, start: _Fix, end: _Fix) -> tuple[complex, float]:
        """Return the move between two fixes, in `odom`, and the turn beyond the gyro's."""
        to_odom = cmath.rect(1, start.reckoned.yaw + self._shifted_rad - start.yaw)
        turned_rad = wrap(end.yaw - start.yaw - (end.reckoned.yaw - start.reckoned.yaw))
        return (end.position - start.position) * to_odom, turned_rad

    def _velocity(self, fix: _Fix) -> GroundVelocity | None:
        """Return the mean velocity over the span that ends at this fix, if one does."""
        start = self._span_start = self._span_start or fix
        span_s = fix.reckoned.stamp - start.reckoned.stamp
        if 0 <= span_s < _SHORTEST_SPAN_S:
            return None
        self._span_start, last_span, self._last_span = fix, self._last_span, None
        if not 0 < span_s < _LONGEST_SPAN_S:
            return None
        moved, turned_rad = self._motion(start, fix)
        velocity = moved / span_s
        modelled = (start.reckoned.modelled_mps + fix.reckoned.modelled_mps) / 2
        variance = 2 * (self._settings.error_m / span_s) ** 2 + _VELOCITY_ERROR_MPS**2
        self._last_span = modelled, velocity
        if last_span:
            self._facing.add(modelled - last_span[0], velocity - last_span[1], variance**0.5)
        return GroundVelocity(
            fix.reckoned.stamp - span_s / 2,
            velocity.real,
            velocity.imag,
            (variance, 0.0, variance),
            turned_rad / span_s,
            (0.0, 0.0, 2 * (_HEADING_ERROR_RAD / span_s) ** 2),
        )


def _unfit(pose: ExternalPose, previous: ExternalPose | None) -> str:
    """Return why a pose cannot be a blimp's, in words, or "" if it can."""
    if not math.hypot(*pose.position, *pose.orientation) < _FURTHEST_M:
        return "It contains NaN, or a number that is far too large."
    unit = abs(math.hypot(*pose.orientation) - 1) < _MOST_NORM_ERROR
    if not unit or pose.orientation == _UNSET_ORIENTATION:
        return "Its orientation is not set."
    if max(map(abs, to_euler(*pose.orientation)[:2])) > _MOST_TILT_RAD:
        return "It is not level. The z axis must point up, for the room and for the body."
    if previous and (pose.position, pose.orientation) == (previous.position, previous.orientation):
        return "It repeats the same pose. The tracker may have lost its markers."
    return ""
