"""Flies one leg of a journey: it travels, comes to rest, and makes sure that it is there.

It decides only what to do next. `journey.py` turns that into commands.
"""

from __future__ import annotations

import cmath
import math
from enum import Enum

import numpy as np

from fibi_control.pilots.base import JourneySettings
from fibi_control.planning.way import Way
from fibi_core.geometry import wrap
from fibi_core.places import ARRIVED, FAILED, GOING, HOME, SEARCHING, MapFix, Place
from fibi_core.signals import FloorMap, State

ARRIVAL_M = 1.0
UNSURE = "It could not confirm that it was at the place."

_SIGMAS = 2.0
_SETTLE_WITHIN_M = 1.3
_UNSETTLED_M = 1.9
_THERE_M = 0.25
_STILL_THERE_M = 0.4
_RESTING_MPS = 0.06
_SETTLING_S = 20.0
_FACING_RAD = 0.15
_FACING_RADPS = 0.15
_FACING_S = 10.0
_NEARER_M = 0.5
_HELD_UP_S = 25.0
_LOOKS_APART_M = 3.5  # While it is lost. That is about once in each room.
_RETRACE_M = 2.0
_RETRACED_M = 1.0
_RETRACING_S = 20.0
_GOLDEN_RAD = 2.4  # Turns by this much never repeat a direction.


class Step(Enum):
    """Names what the blimp is doing. Each value says so in words, of a place."""

    WAIT = "Waiting for the map, which it needs to find {}."
    EXPLORE = "Lost. Exploring until it knows a path to {}."
    TRAVEL = "Flying towards {}."
    LOOK = "Turning to look for a path to {}."
    RETRACE = "Flying over its earlier track, to confirm the position of {}."
    SETTLE = "Slowing to a stop at {}."
    FACE = "Turning to face the saved direction at {}."
    STAY = "Arrived at {}."
    GIVE_UP = "Could not reach {}."


class Leg:
    """Is the flight to one place. The name is empty for a spot from `goal_pose`."""

    def __init__(self, name: str) -> None:
        self.name, self.way = name, Way()
        self.step, self.step_s = Step.WAIT, 0.0
        self.why = ""
        """Why it has failed, in words."""
        self.spot, self.heading_rad = 0j, 0.0
        """Where the place is in `odom`, and the way that it faces."""
        self._lost_s = self._unsure_s = self._wasted_s = self._held_up_s = 0.0
        self._nearest_m = self._last_m = self._settled_m = math.inf
        self._lost = self._unsure = False
        self._searches, self._search_spot = 0, 0j
        self._after_look = Step.TRAVEL
        self._looked_from: list[complex] = []
        self._fix = MapFix()

    @property
    def over(self) -> bool:
        return self.step in (Step.STAY, Step.GIVE_UP)

    @property
    def stage(self) -> str:
        if self.over:
            return ARRIVED if self.step is Step.STAY else FAILED
        return SEARCHING if self._lost or self._unsure else GOING

    @property
    def located(self) -> bool:
        """Whether the place's position is known, and so `spot` and `way` are."""
        return len(self.way.path) > 0 and not self._lost

    def update(
        self,
        place: Place | None,
        fix: MapFix,
        floor_map: FloorMap | None,
        now: State,
        dt: float,
        settings: JourneySettings,
    ) -> None:
        """Choose the step, `dt` after the last time. The place is None if the map has no such name."""
        self.step_s += dt
        if not fix.shares_frame(self._fix):
            self._looked_from = []
        self._fix = fix
        if self.step is Step.GIVE_UP:
            return
        if not floor_map:
            self._lost_s += dt
            if self._lost_s > settings.patience_s:
                self._fail("There is no map.")
        elif not place:
            self._fail("The map has no such place.")
        # While the blimp is lost, home is still in the map of this flight.
        elif not cmath.isfinite(place.position) or (fix.lost and self.name != HOME):
            self._seek_itself(fix.to_map(now.level_position), dt, settings)
        else:
            if self._lost or self.step is Step.WAIT:
                self._lost, self._looked_from = False, []
                self._begin(Step.TRAVEL)
            self.spot, self.heading_rad = fix.to_odom(place.position), place.yaw_rad - fix.yaw_rad
            goal = self._search_spot if self.step is Step.RETRACE else place.position
            self.way.follow(goal, floor_map, fix, now)
            self._go(place, now, dt, settings)

    def on_looked(self) -> None:
        """Go on, after a look all round."""
        self._begin(self._after_look)

    def _seek_itself(self, at: complex, dt: float, settings: JourneySettings) -> None:
        self._lost_s += dt
        if self._lost_s > settings.lost_s:
            self._fail("It did not find its position on the map.")
        elif all(abs(at - each) > _LOOKS_APART_M for each in self._looked_from):
            self._looked_from.append(at)
            self._look(then=Step.EXPLORE)
        self._lost = True

    def _go(self, place: Place, now: State, dt: float, settings: JourneySettings) -> None:
        off_m, step = abs(self.spot - now.level_position), self.step
        self._unsure_s += dt * self._unsure
        hopeless = self._unsure_s > settings.search_s
        if step in (Step.LOOK, Step.RETRACE) and self._unsure:
            if hopeless or leeway_m(place) > _THERE_M:
                self._begin(Step.TRAVEL)
            elif step is Step.RETRACE and (
                self.way.length_m < _RETRACED_M or self.step_s > _RETRACING_S
            ):
                self._look(then=Step.TRAVEL)
        elif step is Step.TRAVEL:
            if off_m < _SETTLE_WITHIN_M and self.way.length_m < _UNSETTLED_M:  # No wall is between.
                self._begin(Step.SETTLE)
            else:
                self._watch_headway(dt, settings)
        elif step is Step.SETTLE:
            if off_m > _UNSETTLED_M:
                self._begin(Step.TRAVEL)
            elif self.step_s > _SETTLING_S or (off_m < _THERE_M and now.speed_mps < _RESTING_MPS):
                self._settled_m = off_m
                self._begin(Step.FACE)
        elif step is Step.FACE:
            facing = abs(wrap(self.heading_rad - now.yaw)) < _FACING_RAD
            if self.step_s > _FACING_S or (facing and abs(now.turn_radps) < _FACING_RADPS):
                self._judge(place, off_m, hopeless)
        elif step is Step.STAY and off_m > ARRIVAL_M:
            self._begin(Step.TRAVEL)

    def _watch_headway(self, dt: float, settings: JourneySettings) -> None:
        """Seek another way whenever this one gets no shorter. Only getting further than ever
        before makes up for the time that is lost so."""
        self._held_up_s += dt
        if (length_m := self.way.length_m) < self._last_m - _NEARER_M:
            self._last_m, self._held_up_s = length_m, 0.0
            if length_m < self._nearest_m - _NEARER_M:
                self._nearest_m, self._wasted_s = length_m, 0.0
        elif self._wasted_s + self._held_up_s > settings.patience_s:
            self._fail("It found no open path.")
        elif self._held_up_s > _HELD_UP_S:
            self._wasted_s += self._held_up_s
            self.way.mark_blocked()
            self._look(then=Step.TRAVEL)

    def _judge(self, place: Place, off_m: float, hopeless: bool) -> None:
        """Decide whether this is an arrival, now that the blimp has had the place's own view."""
        moved = off_m > self._settled_m + _STILL_THERE_M - _THERE_M
        if off_m < leeway_m(place) and (hopeless or not moved or off_m < _STILL_THERE_M):
            self._unsure, self._unsure_s = False, 0.0
            self._begin(Step.STAY)
        elif hopeless:
            self._fail(UNSURE)
        elif moved:
            self._unsure = True
            self._begin(Step.SETTLE)
        else:
            self._unsure, self._nearest_m = True, math.inf
            self._search_spot = self._on_old_track(place.position)
            self._look(then=Step.RETRACE)

    def _on_old_track(self, centre: complex) -> complex:
        """Return a spot on the flown track, in a new direction each time."""
        self._searches += 1
        track = np.append(self.way.track_within(2 * _RETRACE_M), centre)
        wanted = centre + cmath.rect(_RETRACE_M, _GOLDEN_RAD * self._searches)
        misfit_m = abs(track - wanted) + abs(abs(track - centre) - _RETRACE_M)
        return complex(track[misfit_m.argmin()])

    def _look(self, then: Step) -> None:
        self._after_look = then
        self._begin(Step.LOOK)

    def _fail(self, why: str) -> None:
        self.why = why
        self._begin(Step.GIVE_UP)

    def _begin(self, step: Step) -> None:
        self.step, self.step_s, self._last_m = step, 0.0, math.inf


def leeway_m(place: Place) -> float:
    """Return how far from a place the blimp may seem to be, and yet surely be at it."""
    return ARRIVAL_M - _SIGMAS * place.error_m
