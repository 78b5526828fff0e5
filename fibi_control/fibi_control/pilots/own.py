"""Flies a user's own pilot: it keeps the local map, and shows the pilot a view of each frame."""

from __future__ import annotations

import cmath
import math
from collections import deque

import numpy as np

from fibi_control import api
from fibi_control.pilots.base import PilotSettings
from fibi_control.pilots.mapping import MappingPilot
from fibi_core.geometry import wrap
from fibi_core.signals import Command, DepthImage, Frame, Prediction, State

_FRAMES_KEPT = 32  # A prediction that is older than these is too old to fly on.
_CELL_M = 0.1
_REACH_CELLS = 30
_OFFSETS_M = _CELL_M * np.arange(_REACH_CELLS, -_REACH_CELLS - 1, -1)
_PLACES = _OFFSETS_M[:, None] + 1j * _OFFSETS_M  # Of each cell of an `api.Map`: ahead + i left.


class OwnPilot(MappingPilot):
    """Raises `PilotError` when the user's pilot raises, is slow, or returns no command."""

    def __init__(self, settings: PilotSettings) -> None:
        from fibi_control.pilots.own_process import PilotProcess  # It takes a megabyte to load.

        super().__init__(settings)
        self._frames: deque[Frame] = deque(maxlen=_FRAMES_KEPT)
        self._process = PilotProcess(settings.pilot)

    def on_picture(self, seen: Frame | DepthImage) -> None:
        if isinstance(seen, Frame):
            self._frames.append(seen)

    def decide(self, prediction: Prediction, then: State, now: State) -> Command | None:
        self.update_map(prediction, then, now)
        if not self._frames:
            return None
        frame = min(self._frames, key=lambda each: abs(each.stamp - prediction.stamp))
        radius_m = self.settings.body.diameter_m / 2
        view = api.View(prediction, now, self._map(now), radius_m, self._bump(now), frame.jpeg)
        answer = self._process.decide(view, self.settings.decide_limit_s)
        return answer and Command(**answer._asdict())

    def close(self) -> None:
        self._process.close()

    def _map(self, now: State) -> api.Map:
        local_map = self.mapper.map
        cells = local_map.cells(now.level_position + cmath.rect(1, now.yaw) * _PLACES)
        grids = local_map.distances_to_obstacles_m(), local_map.seen, local_map.visited
        return api.Map(_CELL_M, *(grid.take(cells) for grid in grids))

    def _bump(self, now: State) -> api.Bump | None:
        age_s = now.stamp - self.mapper.touched_at
        bearing_rad = wrap(self.mapper.touched_rad - now.yaw)
        return api.Bump(age_s, bearing_rad) if 0 <= age_s < math.inf else None
