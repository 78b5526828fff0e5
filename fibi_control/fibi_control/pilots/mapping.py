"""The base of every pilot that keeps a local map."""

from __future__ import annotations

import cmath
import math
from collections import deque

import numpy as np

from fibi_control.pilots.base import Pilot, PilotSettings
from fibi_control.planning.costs import Situation
from fibi_control.planning.local_map import CELL_M, Grid
from fibi_control.planning.mapper import Mapper
from fibi_control.planning.settings import PlannerSettings
from fibi_control.planning.view_evidence import ViewRule
from fibi_core.signals import Command, Prediction, RangeSample, State

_ECHO_LASTS_S = 0.3
_MOST_ECHOES = 8  # For one frame.
_BACK_OFF_S = 2.0
_BACK_OFF_SHARE = 0.7  # Of the cruising speed.


class MappingPilot(Pilot):
    view_rule = ViewRule()

    def __init__(self, settings: PilotSettings) -> None:
        super().__init__(settings)
        self.mapper = Mapper(settings.body)
        self._new_echoes: deque[RangeSample] = deque(maxlen=_MOST_ECHOES)

    @property
    def course(self) -> Grid:
        return np.array([*map(self.fix.to_map, self.mapper.map.course)], complex)

    @property
    def planner_settings(self) -> PlannerSettings:
        """The settings by which it plans now."""
        return self.settings.planner

    def take_over(self, other: Pilot) -> None:
        super().take_over(other)
        if isinstance(other, MappingPilot):
            self.mapper = other.mapper

    def on_front(self, sample: RangeSample) -> None:
        super().on_front(sample)
        if (believed := self.echoes.latest) and believed.stamp == sample.stamp:
            self._new_echoes.append(believed)

    def update_map(
        self, prediction: Prediction, then: State, now: State, wariness: float = 0.0
    ) -> float:
        """Add all that has come since the last frame, and return how long this one stands for."""
        mapper, front, echo = self.mapper, self.echoes.latest, None
        mapper.map.course = ()
        dt = mapper.advance(prediction.stamp, now, self.settings.planner)
        if front and abs(front.stamp - prediction.stamp) < _ECHO_LASTS_S:
            echo = max(front.range_m, CELL_M), self.poses.state_at(front.stamp) or then
        mapper.add_view(prediction, then, echo, wariness, dt, self.view_rule)
        pings = [(each.range_m, self.poses.state_at(each.stamp)) for each in self._new_echoes]
        mapper.add_echoes((range_m, state) for range_m, state in pings if state)
        self._new_echoes.clear()
        landmarks, bump, self.landmarks, self.bump = self.landmarks, self.bump, None, None
        if landmarks and landmarks.points:
            mapper.add_landmarks(landmarks, now)
        if bump and now.stamp - bump.stamp < _BACK_OFF_S and math.isfinite(sum(bump)):
            mapper.add_bump(bump, now)
        return dt

    def situation(self, now: State) -> Situation:
        return Situation.of(self.mapper.map, now, self.settings.body, self.planner_settings)

    def backing_off(self, now: State) -> Command | None:
        """Return the command that leaves a surface, if it was touched a moment ago."""
        if not 0 <= now.stamp - self.mapper.touched_at < _BACK_OFF_S:
            return None
        speed_mps = _BACK_OFF_SHARE * self.settings.cruise_mps
        away = -cmath.rect(speed_mps, self.mapper.touched_rad - now.yaw)
        return Command(away.real, left_mps=away.imag if self.settings.body.sideways_motor else 0.0)
