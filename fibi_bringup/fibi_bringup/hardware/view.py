"""Checks that the Pi's camera sees as wide a view as Fibi believes, since distances scale with it.

The kernel knows which sensor is fitted and how much of it is being read, whichever program drives it.
"""

from __future__ import annotations

import math
import re
from typing import NamedTuple

from fibi_core.errors import FibiError
from fibi_core.signals import USUAL_FOV_RAD, Optics

LIST_DEVICES = "sh", "-c", 'for each in /dev/media*; do media-ctl -p -d "$each"; done'

# From left to right, through the stock lens, by Raspberry Pi's specifications.
_WHOLE_VIEW_DEG = {
    "ov5647": 53.5,
    "imx219": 62.2,
    "imx708": 66.0,
    "imx708_wide": 102.0,
    "imx500": 66.0,
}
_TOLERANCE = 0.1  # Of the scale. In flight, optical flow can measure a lens that is this far out.
_SENSOR = re.compile(
    r"\d+: (\w+).*subtype Sensor.*?crop\.bounds:\S+/(\d+)x\d+\s+crop:\S+/([1-9]\d*)x([1-9]\d*)",
    re.DOTALL,
)


class Sensor(NamedTuple):
    name: str
    width_px: int
    read_width_px: int
    read_height_px: int


def find_sensor(devices: str) -> Sensor | None:
    """Return the first camera sensor in what `LIST_DEVICES` printed."""
    for match in filter(None, map(_SENSOR.match, devices.split("- entity "))):
        return Sensor(match[1].removesuffix("_noir"), *map(int, match.groups()[1:]))
    return None


def check_view(sensor: Sensor, optics: Optics) -> str:
    """Compare a sensor with the lens that is published for its frames, or raise what to correct."""
    believed_rad = optics.fov_rad or USUAL_FOV_RAD
    believed = f"{math.degrees(believed_rad):.0f}°"
    zoom = sensor.width_px / sensor.read_width_px
    true_rad = _true_view_rad(sensor, optics.width / optics.height)
    if true_rad and abs(math.log(math.tan(true_rad / 2) / math.tan(believed_rad / 2))) < _TOLERANCE:
        return f"The {sensor.name} sees {math.degrees(true_rad):.0f}°, and Fibi assumes {believed}."
    if zoom > 1 + _TOLERANCE and (true_rad or not optics.calibrated):
        raise FibiError(
            f"The {sensor.name} is zoomed in {zoom:.1f} times, so every distance is wrong. Give "
            "camera_ros `-p sensor_mode:=1640:1232`, or rpicam-vid `--mode 1640:1232`."
        )
    if optics.calibrated or (optics.fov_rad and not true_rad):
        return f"Not checked, since the {sensor.name} has your own lens, set to {believed}."
    sees = (
        f"{math.degrees(true_rad):.0f}° through its standard lens"
        if true_rad
        else "an unknown view"
    )
    raise FibiError(
        f"The {sensor.name} sees {sees}, but Fibi assumes {believed}. Set the camera's "
        "lens.fov_deg, or calibrate any other lens: see docs/lenses.md."
    )


def _true_view_rad(sensor: Sensor, aspect: float) -> float | None:
    """Return the view of a frame of that shape, for which libcamera cuts off a wider mode's sides."""
    if sensor.name not in _WHOLE_VIEW_DEG:
        return None
    share = min(sensor.read_width_px, sensor.read_height_px * aspect) / sensor.width_px
    return 2 * math.atan(share * math.tan(math.radians(_WHOLE_VIEW_DEG[sensor.name]) / 2))
