"""The pilot of `goto`, `home` and `patrol`. It flies as the explorer does, but along a chosen way."""

from __future__ import annotations

import math
from dataclasses import replace

from fibi_control.pilots.base import PilotSettings
from fibi_control.pilots.hold import Station
from fibi_control.pilots.landing import Landing, Soundings
from fibi_control.pilots.leg import UNSURE, Leg, Step
from fibi_control.pilots.survey import SurveyPilot
from fibi_control.planning.local_map import Grid
from fibi_control.planning.settings import PlannerSettings
from fibi_core.geometry import clamp, wrap
from fibi_core.places import ARRIVED, FAILED, GOING, HOME, Place, Progress
from fibi_core.signals import Activity, Command, FlightState, Mode, Prediction, RangeSample, State

_LONGEST_STEP_S = 1.0  # A longer wait between predictions does not count against a time limit.
_OLDEST_FIX_S = 10.0
_FAILURE_SHOWN_S = 1.0
_SLOW_ENOUGH_TO_LOOK_MPS = 0.08
_GAP_TO_LOOK_M = 0.35
_BRAKING_S = 6.0
_STEERING_GAIN = 1.2  # 1/s.
# While it is lost, it explores boldly, since only a doorway leads out of a room that the map lacks.
_LOST_EAGERNESS = 4.0
_LOST_MARGIN_SHARE = 0.72
_LANDING_WORDS = {
    GOING: "Looking for clear floor to land on.",
    ARRIVED: "Landing at home.",
    FAILED: "Could not reach home. {} Landing here.",
}


class JourneyPilot(SurveyPilot):
    """Visits the places or the spot of a `FlightState`, and says how it goes in `progress`."""

    def __init__(self, settings: PilotSettings, flight: FlightState) -> None:
        super().__init__(settings)
        self._mode, self._spot = flight.mode, flight.goal
        self._names = (HOME,) if flight.mode is Mode.HOME else flight.places or ("",)
        self._legs = self._failures = 0
        self.leg = Leg(self._names[0])
        self._exploring = self.goal.route
        self._stamp = self._began_at = math.inf
        self._soundings = Soundings()
        self.landing: Landing | None = None
        self._station: Station | None = None
        self._step, self._has_looked = self.leg.step, False

    @property
    def course(self) -> Grid:
        return self.leg.way.path if self.leg.step in (Step.TRAVEL, Step.RETRACE) else super().course

    @property
    def planner_settings(self) -> PlannerSettings:
        settings = self.settings.planner
        if self.leg.step is not Step.EXPLORE:
            return settings
        return replace(
            settings,
            eagerness=max(settings.eagerness, _LOST_EAGERNESS),
            margin_m=_LOST_MARGIN_SHARE * settings.margin_m,
        )

    def on_down(self, sample: RangeSample) -> None:
        super().on_down(sample)
        if now := self.poses.latest:
            self._soundings.add(sample, now)

    def decide(self, prediction: Prediction, then: State, now: State) -> Command:
        dt, self._stamp = min(max(now.stamp - self._stamp, 0.0), _LONGEST_STEP_S), now.stamp
        if self._mode is Mode.HOME and self.leg.over:
            return self._land(prediction, then, now, dt)
        if self._mode is Mode.PATROL:
            self._move_on()
        # A fix from before a take-off says nothing, since the blimp may have been carried.
        self._began_at = min(self._began_at, now.stamp)
        leg, floor_map = self.leg, self.floor_map if self.fix.stamp > self._began_at else None
        if self._has_looked and leg.step is Step.LOOK and not self.is_looking(now):
            leg.on_looked()
        leg.update(self._place(now), self.fix, floor_map, now, dt, self.settings.journey)
        if leg.step is Step.LOOK and not self._has_looked and self._is_hemmed_in(now):
            leg.on_looked()
        if leg.step is not self._step:
            self._step, self._station, self._has_looked = leg.step, None, False
            self.look_round(now, 0.0)
        self.goal.route = leg.way if leg.located else self._exploring
        self._report(now)
        return self._fly(prediction, then, now)

    def _move_on(self) -> None:
        """Start a patrol's next leg when this one is over, unless every place has now failed."""
        leg, names = self.leg, self._names
        if leg.step is Step.STAY and leg.step_s > self.settings.journey.wait_s and len(names) > 1:
            self._failures = 0
        elif leg.step is Step.GIVE_UP and leg.step_s > _FAILURE_SHOWN_S:
            if self._failures + 1 >= len(names) or self.fix.lost:
                return
            self._failures += 1
        else:
            return
        self._legs += 1
        self.leg = Leg(names[self._legs % len(names)])

    def _place(self, now: State) -> Place | None:
        """Return where this leg leads. A fix that has gone stale confirms nothing."""
        fix, place = self.fix, self.fix.place(self.leg.name)
        if self._spot:
            x_m, y_m, yaw_rad = self._spot
            place = Place("", x_m, y_m, yaw_rad, fix.error_m)
        stale = now.stamp - fix.stamp > _OLDEST_FIX_S
        return place._replace(error_m=math.inf) if place and stale else place

    def _is_hemmed_in(self, now: State) -> bool:
        """Tell whether a turn on the spot, in which the blimp drifts, would be too near something."""
        local_map = self.mapper.map
        nearest_m = local_map.distances_to_obstacles_m().take(local_map.cell(now.level_position))
        return bool(nearest_m < self.settings.body.diameter_m / 2 + _GAP_TO_LOOK_M)

    def _report(self, now: State) -> None:
        leg = self.leg
        to_go_m = abs(leg.spot - now.level_position) if leg.located else math.nan
        if leg.step is Step.TRAVEL:
            to_go_m = leg.way.length_m
        stage = GOING if self._mode is Mode.HOME and leg.over else leg.stage
        self.progress = Progress(now.stamp, stage, leg.name, to_go_m)
        self.activity = Activity(
            f"{leg.step.value.format(leg.name or 'the goal')} {leg.why}".strip()
        )

    def _fly(self, prediction: Prediction, then: State, now: State) -> Command:
        leg, step = self.leg, self.leg.step
        slow = now.speed_mps < _SLOW_ENOUGH_TO_LOOK_MPS or leg.step_s > _BRAKING_S
        if step is Step.LOOK and slow and not self._has_looked:
            self._has_looked = True
            self.look_round(now)
        if self._has_looked or step in (Step.EXPLORE, Step.TRAVEL, Step.RETRACE):
            return super().decide(prediction, then, now)
        self.update_map(prediction, then, now)
        self.goal.heading_rad = now.yaw
        if backing := self.backing_off(now):
            return backing
        if step is Step.FACE:
            turn_radps = _STEERING_GAIN * wrap(leg.heading_rad - now.yaw)
            return Command(turn_radps=clamp(turn_radps, self.settings.turn_radps))
        station = self._station = self._station or Station(self.settings, now, self.fix)
        if step in (Step.SETTLE, Step.STAY):
            station.goal.spot, station.goal.heading_rad = leg.spot, leg.heading_rad
        return station.command(self.situation(now), self.fix)

    def _land(self, prediction: Prediction, then: State, now: State, dt: float) -> Command:
        """Come to rest over bare floor, and only then report the end. The supervisor then descends."""
        self.update_map(prediction, then, now)
        leg, home, situation = self.leg, self._place(now), self.situation(now)
        station = self._station = self._station or Station(self.settings, now, self.fix)
        if not self.landing:
            reached = None if leg.why else home
            self.landing = Landing(self._soundings, station.goal.spot, now.yaw, reached)
        landing = self.landing
        landing.update(situation, dt)
        off_m = abs(self.fix.to_odom(home.position) - now.level_position) if home else math.nan
        stage = landing.judge(home, off_m)
        self.progress = Progress(now.stamp, stage, HOME, off_m)
        self.activity = Activity(_LANDING_WORDS[stage].format(leg.why or UNSURE))
        # The view from the take-off gives the surest fix.
        faces_home = landing.parked and stage == GOING
        station.goal.heading_rad = home.yaw_rad - self.fix.yaw_rad if home and faces_home else None
        station.goal.spot = landing.spot
        command = station.command(situation, self.fix)
        landing.move(station.goal.spot - landing.spot)
        return self.backing_off(now) or command
