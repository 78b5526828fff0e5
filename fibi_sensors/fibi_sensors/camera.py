"""What every source of frames shares: the settings, and the way to a JPEG fit to publish."""

from __future__ import annotations

import math
from dataclasses import dataclass

import cv2

from fibi_core import images
from fibi_core.settings import within
from fibi_core.signals import Optics

PI, NONE, TOPIC = "pi", "none", "topic:"


@dataclass(frozen=True)
class LensSettings:
    fov_deg: float = within(10.0, 170.0)
    centre_x: float = within(0.0, 1.0)
    centre_y: float = within(0.0, 1.0)
    k1: float = within(-10.0, 10.0)
    k2: float = within(-10.0, 10.0)
    p1: float = within(-1.0, 1.0)
    p2: float = within(-1.0, 1.0)
    k3: float = within(-10.0, 10.0)


@dataclass(frozen=True)
class CameraSettings:
    lens: LensSettings
    source: str
    flip_horizontal: bool
    flip_vertical: bool
    rate_hz: float = within(2.0, 60.0)
    width_px: int = within(64, 1920)
    delay_s: float = within(0.0, 1.0)
    hang_s: float = within(0.5, 60.0)


class Developer:
    """Thins, flips and shrinks one stream. A JPEG that needs no change is passed on as it is."""

    def __init__(self, settings: CameraSettings) -> None:
        self.settings = settings
        self._flip = {(True, True): -1, (True, False): 1, (False, True): 0}.get(
            (settings.flip_horizontal, settings.flip_vertical)
        )
        if settings.source == PI:  # Its sensor flips for nothing.
            self._flip = None
        self._size = 0, 0
        self._untouched = False
        self._due = -math.inf

    def wants(self, now: float) -> bool:
        """The slack keeps a source at just the right rate from losing frames to jitter."""
        period_s = 1 / self.settings.rate_hz
        if now < self._due - period_s / 3:
            return False
        self._due = max(self._due, now - period_s / 3) + period_s
        return True

    def develop(self, picture: bytes | images.Image) -> bytes:
        jpeg = picture if isinstance(picture, bytes) and images.is_jpeg(picture) else None
        if jpeg and self._untouched:
            return jpeg
        if isinstance(picture, bytes):
            picture = images.decode(picture, self.settings.source)
        height, width = picture.shape[:2]
        most = self.settings.width_px
        self._size = (width, height) if width <= most else (most, max(height * most // width, 1))
        if jpeg and width <= most and self._flip is None:
            # A capture keeps its size, but a topic's publisher may come back with another.
            self._untouched = not self.settings.source.startswith(TOPIC)
            return jpeg
        if width > most:
            picture = cv2.resize(picture, self._size, interpolation=cv2.INTER_AREA)
        return images.encode_jpeg(picture if self._flip is None else cv2.flip(picture, self._flip))

    def optics(self, stamp: float) -> Optics:
        (width, height), lens = self._size, self.settings.lens
        focal = width / 2 / math.tan(math.radians(lens.fov_deg) / 2)
        cx, cy = lens.centre_x * width - 0.5, lens.centre_y * height - 0.5
        matrix = focal, 0.0, cx, 0.0, focal, cy, 0.0, 0.0, 1.0
        return Optics(stamp, width, height, matrix, (lens.k1, lens.k2, lens.p1, lens.p2, lens.k3))
