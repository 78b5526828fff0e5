"""Tells whoever carries the blimp what a training set still lacks."""

from __future__ import annotations

import bisect
import math
from dataclasses import dataclass

from fibi_core.media.images import brightest_patch
from fibi_core.settings.schema import within
from fibi_core.signals import Frame, ImuSample, RangeSample

_BAND_EDGES_M = 1.0, 2.0
_BANDS = {
    "near": "walk very close to walls and furniture",
    "middle": "stand 1 to 2 m from things",
    "far": "look across the room",
}
_FRESH_S = 0.2
_SILENT_S = 2.0
_NO_ECHO_S = 3.0
_DARK_LEVEL = 40


@dataclass(frozen=True)
class CoachSettings:
    frames_a_band: int = within(1, 100_000)
    duration_s: float = within(0.0, 1e7)
    turn_radps: float = within(0.1, 5.0)


class Coach:
    """Counts the usable frames in each band of range, and says what to do next."""

    def __init__(self, settings: CoachSettings) -> None:
        self._settings = settings
        self.counts = dict.fromkeys(_BANDS, 0)
        self._at = dict.fromkeys(("frame", "range", "echo", "fast"), -math.inf)
        self._range_m, self._jpeg = math.inf, b""

    def on_imu(self, sample: ImuSample, now: float) -> None:
        if math.hypot(*sample.gyro) > self._settings.turn_radps:
            self._at["fast"] = now

    def on_front(self, sample: RangeSample, now: float) -> None:
        self._at["range"] = now
        if math.isfinite(sample.range_m):
            self._range_m, self._at["echo"] = sample.range_m, now

    def on_frame(self, frame: Frame, now: float) -> None:
        self._jpeg, self._at["frame"] = frame.jpeg, now
        if now - self._at["echo"] < _FRESH_S < now - self._at["fast"]:
            self.counts[list(_BANDS)[bisect.bisect(_BAND_EDGES_M, self._range_m)]] += 1

    def advice(self, now: float) -> str:
        wanted, since = self._settings.frames_a_band, {k: now - at for k, at in self._at.items()}
        scarcest = min(self.counts, key=self.counts.__getitem__)
        needs = (
            (since["frame"] > _SILENT_S, "No frames are coming. Check the camera."),
            (since["range"] > _SILENT_S, "The front sonar sends no readings. Check its wires."),
            (brightest_patch(self._jpeg) < _DARK_LEVEL, "Too dark. Turn a light on."),
            (since["fast"] < _SILENT_S, "Turn more slowly."),
            (since["echo"] > _NO_ECHO_S, "No echo. Point straight at a hard surface."),
            (self.counts[scarcest] < wanted, f"More {scarcest} views: {_BANDS[scarcest]}."),
            (True, "That is enough for one room. Go to another room, or press Ctrl-C."),
        )
        counts = "  ".join(f"{band} {count}/{wanted}" for band, count in self.counts.items())
        return f"{next(words for holds, words in needs if holds)}  ({counts})"
