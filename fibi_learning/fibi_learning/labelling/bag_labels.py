"""Labels each frame of a bag with the range straight ahead."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from fibi_core.bags.reader import Bag
from fibi_core.bags.roles import Roles
from fibi_core.errors import FibiError
from fibi_core.media import images
from fibi_core.messages import conversions
from fibi_core.messages.camera_info import unpack_optics
from fibi_core.reporting.omissions import leave_out, remark
from fibi_core.signals import Optics
from fibi_learning.arrays import Array
from fibi_learning.labelling.delay import Panning, delay_by_ranges, delay_by_turns
from fibi_learning.labelling.ranges import DROP_REASONS, FAR, UNREADABLE, RangeTrack, Readings
from fibi_perception.collision.predictor import Predictor

_TIMING_FRAMES = 3000  # More would not sharpen the delay.
_TIMING_RUN_FRAMES = 100
_INFRARED = 1
_START_OF_SCAN = b"\xff\xda"
_END_OF_IMAGE = b"\xff\xd9"


@dataclass(frozen=True)
class Labels:
    camera: str
    stamps: Array
    ranges_m: Array
    """Each frame has one, which is NaN if the frame is dropped."""
    verdicts: Array
    delay_s: float | None
    optics: Optics | None

    def frames(self, bag: Bag) -> Iterator[tuple[int, bytes]]:
        """Yield the number and JPEG of each frame that has a label."""
        for index, (_, message) in enumerate(bag.messages(self.camera)):
            if math.isfinite(self.ranges_m[index]):
                yield index, images.as_jpeg(message, str(bag.path))

    def tally(self) -> dict[str, Any]:
        return {
            "frames": len(self.stamps),
            "labelled": int(np.isfinite(self.ranges_m).sum()),
            "far": int((self.verdicts == FAR).sum()),
            "dropped": {reason: int((self.verdicts == reason).sum()) for reason in DROP_REASONS},
            "delay_s": self.delay_s,
        }


def label(
    bag: Bag,
    chosen: Mapping[str, str] | None = None,
    delay_s: float | None = None,
    progress: Callable[[str], None] = lambda _: None,
) -> Labels:
    """Label a bag. With no `delay_s`, that is estimated, or taken as 0 if the bag does not show it."""
    roles = Roles(bag.path, bag.types, chosen)
    camera, front = roles.need("camera"), roles.need("front")
    readings = _readings(bag, front)
    stamps, whole = _frames(bag, camera)
    lenses = (unpack_optics(info, camera) for _, info in bag.messages(roles.find("optics") or ""))
    optics = next((each for each in lenses if each.fov_rad), None)
    if delay_s is None:
        delay_s = _delay(bag, roles, whole, readings, progress)
    else:
        delay_s = _delay_left(bag, camera, front, delay_s)
    progress("smoothing the range")
    ranges_m, verdicts = RangeTrack(readings).at(stamps - (delay_s or 0.0))
    ranges_m[~whole], verdicts[~whole] = np.nan, UNREADABLE
    return Labels(camera, stamps, ranges_m, verdicts, delay_s, optics)


def _frames(bag: Bag, camera: str) -> tuple[Array, Array]:
    """Return each frame's stamp, and whether it is whole. A camera with no whole frame is refused."""
    stamps, whole, refusal = [], [], None
    for stamp, message in bag.messages(camera):
        stamps.append(stamp)
        try:
            _check_frame(message, f"{camera} of {bag.path}")
            whole.append(True)
        except FibiError as error:
            whole.append(False)
            refusal = error
    if refusal and not any(whole):
        raise refusal
    leave_out("frames that are empty or damaged", bag.path, whole.count(False))
    return np.array(stamps), np.array(whole, bool)


def _check_frame(message: Any, source: str) -> None:
    """Refuse a frame that cannot be read. OpenCV may fill a cut-short JPEG with grey, silently."""
    if hasattr(message, "encoding") or not images.is_jpeg(message.data):
        images.from_message(message, source)
        return
    jpeg = bytes(message.data)
    if jpeg.rfind(_END_OF_IMAGE) <= jpeg.rfind(_START_OF_SCAN):
        raise FibiError(f"{source}: its frames are incomplete. Record it again.")
    if not images.brightest_patch(jpeg):  # That is the quickest decoding. It is black, or damaged.
        images.decode(jpeg, source)


def _delay_left(bag: Bag, camera: str, front: str, delay_s: float) -> float:
    """Return what remains of a stated delay, which may include an offset that is already corrected."""
    left_s = delay_s + bag.clock_shift_s(camera) - bag.clock_shift_s(front)
    if abs(left_s) >= abs(delay_s) / 2:
        return delay_s
    remark(f"{bag.path}: correcting its clocks leaves {left_s:.3f} s of the stated delay.")
    return round(left_s, 3)


def _readings(bag: Bag, topic: str) -> Readings:
    rows = [
        (t, m.range, conversions.unpack_range(m).range_m, conversions.reach_m(m), m.radiation_type)
        for t, m in bag.messages(topic)
    ]
    stamps, sent_m, ranges_m, reach_m, kinds = np.array(rows).T
    # From a sensor of light, zero or less may as well mean too near, so it does not prove far.
    ambiguous = ((ranges_m == math.inf) & (sent_m <= 0)).any()
    return Readings(stamps, ranges_m, reach_m[0], kinds[0] != _INFRARED or ambiguous)


def _yaws(bag: Bag, roles: Roles) -> tuple[Array, Array] | None:
    """Return stamps and headings, from the gyro or else from odometry."""
    if topic := roles.find("imu"):
        rows = sorted((t, m.angular_velocity.z) for t, m in bag.messages(topic))
        stamps, rates = np.array(rows).T
        return stamps, np.cumsum(np.nan_to_num(rates) * np.diff(stamps, prepend=stamps[0]))
    if topic := roles.find("odom"):
        rows = sorted((t, conversions.unpack_state(m).yaw) for t, m in bag.messages(topic))
        stamps, yaws = np.array(rows).T
        return stamps, np.unwrap(yaws)
    return None


def _delay(
    bag: Bag, roles: Roles, whole: Array, readings: Readings, progress: Callable[[str], None]
) -> float | None:
    count = len(whole)

    def measured(measure: Callable[[images.Image], float]) -> Array:
        """Return stamps and values, for runs of frames from all through the bag."""
        rows, stride = [], math.ceil(count / _TIMING_FRAMES)
        for index, (stamp, message) in enumerate(bag.messages(roles.need("camera"))):
            if index // _TIMING_RUN_FRAMES % stride == 0 and whole[index]:
                value = measure(images.from_message(message, str(bag.path)))
                rows.append((stamp, value if index % _TIMING_RUN_FRAMES else math.nan))
                progress(f"timing the camera  {index / count:.0%}")
        return np.array(sorted(rows)).reshape(-1, 2).T

    if yaws := _yaws(bag, roles):
        stamps, pans = measured(Panning().measure)
        if (delay_s := delay_by_turns(stamps, pans, *yaws)) is not None:
            return delay_s
    predictor = Predictor("resnet18")
    ahead = predictor.manifest.headings_rad.index(0.0)
    stamps, clearances_m = measured(lambda image: predictor.predict(0.0, image).clearance_m[ahead])
    return delay_by_ranges(stamps, clearances_m, readings)
