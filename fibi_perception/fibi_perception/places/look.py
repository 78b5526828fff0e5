"""Takes from one frame all that the map needs: its view, the walls' direction and any tags."""

from __future__ import annotations

import cmath
import math
from typing import NamedTuple

import cv2

from fibi_core.media.images import Image
from fibi_core.optics import lens
from fibi_core.pose_history import Pose
from fibi_core.signals import Optics, Prediction, State
from fibi_perception.models.runtime import Array
from fibi_perception.places import compass, views
from fibi_perception.places.picture import small_picture
from fibi_perception.places.pose_filter import Pose2D
from fibi_perception.places.tags import TagSighting, find_tags

_SWING_M = 0.03  # The camera swings under the point whose position is estimated.


class SeenTag(NamedTuple):
    """Holds a tag's position, as ahead + i left, and the way that it faces, from the nose."""

    id: int
    position: complex
    facing_rad: float
    range_error_m: float
    bearing_error_rad: float


class Look(NamedTuple):
    view: views.View
    height_m: float
    walls_rad: float
    """Their bearing from the nose, up to quarter turns, or NaN."""
    tags: list[SeenTag]
    external: Pose2D | None = None
    """The pose in the frame of the external poses, while those come."""


def look_at(image: Image, optics: Optics, then: State, seen: Prediction, tag_size_m: float) -> Look:
    tilt, picture = Pose.of(then._replace(yaw=0.0), 0.0).attitude, small_picture(image, optics)
    grey = cv2.cvtColor(image, cv2.COLOR_BGR2GRAY)
    tags = find_tags(grey, lens.resized(optics, image.shape), tag_size_m)
    return Look(
        views.view_of(picture, tilt, seen),
        then.height_m,
        compass.wall_bearing(picture, tilt),
        [_levelled(tag, tilt) for tag in tags],
    )


def _levelled(tag: TagSighting, tilt: Array) -> SeenTag:
    position, normal = (complex(*(tilt @ each)[:2]) for each in (tag.centre_m, tag.normal))
    return SeenTag(
        tag.id,
        position,
        cmath.phase(normal),
        math.hypot(tag.range_error_m, _SWING_M),
        math.hypot(tag.bearing_error_rad, _SWING_M / tag.range_m),
    )
