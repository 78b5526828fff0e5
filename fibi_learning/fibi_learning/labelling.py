"""Labels each frame of a bag with the range straight ahead."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from fibi_core import conversions, images
from fibi_core.bags import Bag
from fibi_core.camera_info import unpack_optics
from fibi_core.roles import Roles
from fibi_core.signals import MAX_CLEARANCE_M, Optics
from fibi_learning.delay import Panning, delay_by_ranges, delay_by_turns
from fibi_learning.ranges import FAR, REASONS, RangeTrack, Readings
from fibi_learning.samples import Array
from fibi_perception.predictor import Predictor

_TIMING_FRAMES = 3000  # More would not sharpen the delay.
_TIMING_RUN = 100
_INFRARED = 1


@dataclass(frozen=True)
class Labels:
    camera: str
    stamps: Array
    ranges_m: Array
    """One a frame, and NaN for a frame that is dropped."""
    verdicts: Array
    delay_s: float | None
    optics: Optics | None

    def frames(self, bag: Bag) -> Iterator[tuple[int, bytes]]:
        """The number and JPEG of each frame that has a label."""
        for index, (_, message) in enumerate(bag.messages(self.camera)):
            if math.isfinite(self.ranges_m[index]):
                yield index, images.as_jpeg(message, str(bag.path))

    def tally(self) -> dict[str, Any]:
        return {
            "frames": len(self.stamps),
            "labelled": int(np.isfinite(self.ranges_m).sum()),
            "far": int((self.verdicts == FAR).sum()),
            "dropped": {words: int((self.verdicts == key).sum()) for key, words in REASONS.items()},
            "delay_s": self.delay_s,
        }


def label(
    bag: Bag,
    chosen: Mapping[str, str] | None = None,
    delay_s: float | None = None,
    progress: Callable[[str], None] = lambda _: None,
) -> Labels:
    """With no `delay_s`, it is estimated, and taken as 0 if the recording does not show it."""
    roles = Roles(bag.path, bag.types, chosen)
    camera, readings = roles.need("camera"), _readings(bag, roles.need("front"))
    stamps = np.array([stamp for stamp, _ in bag.messages(camera)])
    if delay_s is None:
        delay_s = _delay(bag, roles, len(stamps), readings, progress)
    progress("smoothing the range")
    ranges_m, verdicts = RangeTrack(readings).at(stamps - (delay_s or 0.0))
    info = next(bag.messages(topic), None) if (topic := roles.find("optics")) else None
    optics = unpack_optics(info[1]) if info else None
    return Labels(
        camera, stamps, ranges_m, verdicts, delay_s, optics if optics and optics.fov_rad else None
    )


def _readings(bag: Bag, topic: str) -> Readings:
    rows = [
        (stamp, conversions.unpack_range(m).range_m, m.max_range, m.radiation_type)
        for stamp, m in bag.messages(topic)
    ]
    stamps, ranges_m, reach_m, kinds = np.array(rows).T
    return Readings(
        stamps, ranges_m, reach_m[0] if reach_m[0] > 0 else MAX_CLEARANCE_M, kinds[0] != _INFRARED
    )


def _yaws(bag: Bag, roles: Roles) -> Array | None:
    """Stamps and headings, from the gyro or else from odometry."""
    if topic := roles.find("imu"):
        stamps, rates = np.array(
            sorted((t, m.angular_velocity.z) for t, m in bag.messages(topic))
        ).T
        return np.array(
            [stamps, np.cumsum(np.nan_to_num(rates) * np.diff(stamps, prepend=stamps[0]))]
        )
    if topic := roles.find("odom"):
        stamps, yaws = np.array(
            sorted((t, conversions.unpack_state(m).yaw) for t, m in bag.messages(topic))
        ).T
        return np.array([stamps, np.unwrap(yaws)])
    return None


def _delay(
    bag: Bag, roles: Roles, count: int, readings: Readings, progress: Callable[[str], None]
) -> float | None:
    def measured(measure: Callable[[images.Image], float]) -> Array:
        """Stamps and values, for runs of frames from all through the bag."""
        rows, stride = [], math.ceil(count / _TIMING_FRAMES)
        for index, (stamp, message) in enumerate(bag.messages(roles.need("camera"))):
            if index // _TIMING_RUN % stride == 0:
                value = measure(images.from_message(message, str(bag.path)))
                rows.append((stamp, value if index % _TIMING_RUN else math.nan))
                progress(f"timing the camera  {index / count:.0%}")
        return np.array(sorted(rows)).T

    if (yaws := _yaws(bag, roles)) is not None:
        stamps, pans = measured(Panning().measure)
        if (delay_s := delay_by_turns(stamps, pans, yaws[0], yaws[1])) is not None:
            return delay_s
    predictor = Predictor("resnet18")
    ahead = predictor.manifest.headings_rad.index(0.0)
    stamps, clearances_m = measured(lambda image: predictor.predict(0.0, image).clearance_m[ahead])
    return delay_by_ranges(stamps, clearances_m, readings)
