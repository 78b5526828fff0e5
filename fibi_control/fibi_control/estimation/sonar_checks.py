"""Notices a sonar that answers, but with a range that no longer follows the blimp."""

from __future__ import annotations

import math

from fibi_control.estimation.height import HeightFilter, HeightSettings
from fibi_core.geometry import clamp
from fibi_core.settings.body import Body
from fibi_core.signals import SONAR_MIN_M

TOUCHDOWN_M = 0.1

_ROUNDING_M = 0.0015  # pigpiod times an echo in steps of 0.9 mm.
_FROZEN_S = 2.0
_FROZEN_ECHOES = 12
_COVERED_M = 0.035
_COVERED_ECHOES = 3
_STEADY_M = 0.02  # A range that keeps within this is steady, or within more if it jitters.
_MOST_STEADY_M = 0.07
_JITTER_ECHOES = 8
_SMOOTHING = 0.5
_JUMP_M = 0.12
_SETTLING_S = 5.0
_SETTLING_MEMORY_S = 2.0
_LIFT_SMOOTHING_S = 0.7
_MOST_SETTLING_MPS2 = 0.02
_DRAUGHT_MPS = 0.02  # Thrust that would give a slower climb may only be holding off a draught.
_MOST_UNSEEN_M = 0.12
_MOST_UNSEEN_ON_GROUND_M = 0.3  # There, the floor carries a weight that is not yet known.
_PLAIN_MPS = 0.1  # At this speed, for this long, a true range cannot stay steady.
_PLAIN_S = 0.45
_REPEATS = 3
_REPEATS_MPS = 0.07  # In a climb this fast, not even so few true ranges are the same.
_TRIAL_S = 10.0
_CLOSE_M = 0.4  # Furniture is seldom this close below, so it is tested sooner.
_CLOSE_TRIAL_S = 3.5
_QUIET_AFTER_DIP_S = 30.0
_DIP_MPS2 = 0.08
_DIP_S = 1.6
_WATCHED_S = 0.45
_NO_ECHO_S = 1.0
_FLAT_OUT = 0.9


class FrozenRange:
    """Notices a range that repeats more exactly than any echo from a moving blimp does."""

    def __init__(self) -> None:
        self._range_m = math.nan
        self._since = 0.0
        self.echoes = 0
        """How many in a row have been the same."""

    def update(self, range_m: float, now: float) -> bool:
        """Take in a reading, and return whether the range is frozen."""
        if not abs(range_m - self._range_m) < _ROUNDING_M:
            self._range_m, self._since, self.echoes = range_m, now, 0
        self.echoes += 1
        return now - self._since > _FROZEN_S and self.echoes >= _FROZEN_ECHOES


class DownSonarCheck:
    """Passes to the height filter only the echoes of a sonar that is neither covered nor stuck.

    A stuck range looks just like a perfect hover. So while the range is steady, this reckons from
    thrust how far the blimp should have moved. When that is too far, it asks for a small dip. A
    range that does not show the dip is stuck, and the reckoning takes its place.
    """

    def __init__(self, height: HeightFilter) -> None:
        self.wants_dip = False
        self.stuck = False
        self._height = height
        self._frozen = FrozenRange()
        self._too_near = 0  # Echoes in a row.
        self._proven = False  # Whether the range to this surface has been seen to change.
        self._unexpected = False  # Whether it appeared from nowhere, and has not changed since.
        self._last_gaps_m = 0.0, 0.0
        self._jitter_m = 0.0
        self._smooth_m = self._steady_m = math.inf
        self._time_s = self._steady_s = self._fast_s = self._dipped_s = 0.0
        self._dipped_at = -math.inf
        self._proven_lift_mps2 = self._lift_mps2 = self._lift_before_dip_mps2 = 0.0
        self._reckoned_mps = self._reckoned_m = 0.0
        self._armed = False

    @property
    def touchdown(self) -> bool:
        """Whether the gondola is on a surface that the sonar saw coming."""
        has_echo = self._height.fix_age_s < _NO_ECHO_S and not self.fault
        # Noise can drag the estimate down, so the last two echoes must say so themselves.
        near = max(self._height.clearance_m, *self._last_gaps_m) < TOUCHDOWN_M
        return has_echo and self._proven and near

    @property
    def fault(self) -> str:
        """What is wrong with the sonar, in words, or "" if nothing is."""
        if self._too_near >= _COVERED_ECHOES:
            return "Something is very close under it. Uncover it, or lift the blimp."
        if self.stuck:
            return "Its range does not change. Something hangs in its beam, or holds the blimp."
        if self._height.noisy:
            return "Its echoes disagree. Shield it from the motors' noise."
        return ""

    @property
    def _on_ground(self) -> bool:
        """Whether it may be resting on something, as opposed to passing just over it."""
        passing = self._unexpected and self._height.surface_m > 0
        return self._height.clearance_m < TOUCHDOWN_M and not passing

    @property
    def _band_m(self) -> float:
        return min(max(_STEADY_M, 2 * self._jitter_m), _MOST_STEADY_M)

    def on_echo(self, settings: HeightSettings, range_m: float) -> None:
        gap_m, height = max(range_m, SONAR_MIN_M), self._height
        near = gap_m < _COVERED_M
        expected = height.anchored and height.clearance_m < TOUCHDOWN_M
        covered = near and (self._too_near >= _COVERED_ECHOES or not expected)
        self._too_near = self._too_near + 1 if covered else 0
        if covered or (self.stuck and abs(gap_m - self._steady_m) < 2 * self._band_m):
            return
        before_m = height.height_m
        if not height.correct(settings, gap_m, may_be_floor=self._proven):
            return
        self.stuck = False
        if abs(gap_m - self._smooth_m) > _JUMP_M + abs(height.climb_mps):
            self._on_new_surface(gap_m, expected=abs(gap_m - before_m) < _JUMP_M)
            return
        self._measure_jitter(gap_m)
        self._smooth_m += _SMOOTHING * (gap_m - self._smooth_m)
        frozen = self._frozen.update(gap_m, self._time_s)
        if abs(self._smooth_m - self._steady_m) > self._band_m:
            if self.wants_dip:  # The sonar was right all along, and so the filter was too.
                self._dipped_at, height.steady_lift_mps2 = self._time_s, self._lift_before_dip_mps2
            self._steady_m, self._proven, self._unexpected = self._smooth_m, True, False
            self._proven_lift_mps2 = self._lift_mps2 = height.steady_lift_mps2
            self._restart()
        elif self._armed and not self._on_ground:
            rested = self._time_s - self._dipped_at > _QUIET_AFTER_DIP_S
            trial_s = _CLOSE_TRIAL_S if gap_m < _CLOSE_M else _TRIAL_S
            self.wants_dip |= rested and (frozen or (self._unexpected and self._steady_s > trial_s))
            repeats = self._frozen.echoes >= _REPEATS and self._reckoned_mps > _REPEATS_MPS
            self.wants_dip |= repeats or self._fast_s > _PLAIN_S

    def _measure_jitter(self, gap_m: float) -> None:
        """Average the range's second difference, which a steady climb does not add to."""
        earlier_m, last_m = self._last_gaps_m
        self._last_gaps_m = last_m, gap_m
        self._jitter_m += (abs(gap_m - 2 * last_m + earlier_m) - self._jitter_m) / _JITTER_ECHOES

    def _on_new_surface(self, gap_m: float, expected: bool) -> None:
        """Start to watch a new surface. An unexpected one may be something in the beam."""
        self._smooth_m = self._steady_m = gap_m
        self._last_gaps_m = gap_m, gap_m
        self._proven, self._unexpected = False, not expected
        self._proven_lift_mps2 = self._lift_mps2 = self._height.steady_lift_mps2
        self._steady_s = min(self._steady_s, _SETTLING_S)
        if self.wants_dip:  # The range that it was to test is gone.
            self._restart()

    def advance(self, body: Body, push_mps2: float, armed: bool, dt: float) -> None:
        """Move on by one IMU interval, in which the vertical motor gave `push_mps2`."""
        height, self._armed = self._height, armed
        self._time_s += dt
        if not armed or self.stuck or (self.touchdown and push_mps2 <= -self._lift_mps2):
            self._restart()
            return
        if height.fix_age_s > _NO_ECHO_S:  # No echo is no evidence.
            self._restart()
            return
        self._reckon(body, push_mps2, dt)
        if not self.wants_dip:
            share = min(dt / _LIFT_SMOOTHING_S, 1.0)
            self._lift_before_dip_mps2 += share * (height.lift_mps2 - self._lift_before_dip_mps2)
        most_m = _MOST_UNSEEN_ON_GROUND_M if self._on_ground else _MOST_UNSEEN_M
        self.wants_dip |= abs(self._reckoned_m) > most_m
        never_left = self._on_ground and self._reckoned_m > most_m  # No dip can test it there.
        hardest_mps2 = body.force_n(-_FLAT_OUT * body.reverse_share) / body.vertical_mass_kg
        watched = self.wants_dip and height.fix_age_s < _WATCHED_S
        if watched and push_mps2 < max(-self._lift_mps2 - _DIP_MPS2, hardest_mps2):
            self._dipped_s += dt
        if self._dipped_s > _DIP_S or never_left:
            height.replace(self._reckoned_m, self._reckoned_mps, self._proven_lift_mps2)
            self.stuck, self._proven = True, False
            self._restart()

    def _reckon(self, body: Body, push_mps2: float, dt: float) -> None:
        """Work out from thrust alone how far the blimp has risen since the range last changed.

        For the first seconds the lift is still settling, so the filter may amend it a little.
        """
        self._steady_s += dt
        drag_mps2 = body.drag_vertical_nspm / body.vertical_mass_kg * self._reckoned_mps
        self._reckoned_mps += (push_mps2 + self._lift_mps2 - drag_mps2) * dt
        self._reckoned_m += (self._reckoned_mps - clamp(self._reckoned_mps, _DRAUGHT_MPS)) * dt
        self._fast_s = self._fast_s + dt if abs(self._reckoned_mps) > _PLAIN_MPS else 0.0
        if self._steady_s < _SETTLING_S and not self.wants_dip:
            share, proven_mps2 = dt / _SETTLING_MEMORY_S, self._proven_lift_mps2
            settled_mps2 = self._lift_mps2 + share * (self._height.lift_mps2 - self._lift_mps2)
            self._lift_mps2 = proven_mps2 + clamp(settled_mps2 - proven_mps2, _MOST_SETTLING_MPS2)
            self._reckoned_m -= share * self._reckoned_m

    def _restart(self) -> None:
        self.wants_dip = False
        self._steady_s = self._fast_s = self._dipped_s = self._reckoned_m = 0.0
        self._reckoned_mps = self._height.climb_mps
