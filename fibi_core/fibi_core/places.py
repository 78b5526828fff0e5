"""Defines the values that tell of the lasting map, and of journeys across it.

Level positions are complex numbers, x + iy. The frame `map` stays put, while `odom` drifts.
"""

from __future__ import annotations

import cmath
import unicodedata
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

from fibi_core.errors import FibiError

if TYPE_CHECKING:
    from numpy.typing import NDArray

_Positions = TypeVar("_Positions", complex, "NDArray[Any]")

HOME = "home"
"""The name of the place where this flight began."""

LONGEST_NAME = 40

# The cells of the `FloorMap` on `map`. A value from 1 to 100 is the chance of an obstacle, in percent.
FLOWN = 0
OCCUPIED = 50
UNKNOWN = 255


def place_name(text: str) -> str:
    """Return a name as the map keeps it, so that "The Kitchen" and "kitchen" are one place."""
    words = unicodedata.normalize("NFKC", text).casefold().replace("_", " ").split()
    name = " ".join(words[1:] if words[:1] == ["the"] else words)
    if not 0 < len(name) <= LONGEST_NAME or not name.isprintable() or "," in name:
        raise FibiError(f"A place's name needs 1 to {LONGEST_NAME} characters, and no comma.")
    return name


def changeable_name(text: str) -> str:
    """Return the name of a place that the user may add or forget."""
    if (name := place_name(text)) == HOME:
        raise FibiError("Home is where this flight began, so it cannot be named or forgotten.")
    return name


def names_in(text: str) -> tuple[str, ...]:
    """Return the places in a list that has commas between them."""
    return tuple(place_name(name) for name in text.split(",") if name.strip())


class Place(NamedTuple):
    """Holds a named place, in `map`, and the way that the blimp faced when it was named."""

    name: str
    x_m: float
    y_m: float
    yaw_rad: float
    error_m: float = 0.0
    """The standard deviation of the blimp's position, relative to this place."""

    @property
    def position(self) -> complex:
        return complex(self.x_m, self.y_m)


class MapFix(NamedTuple):
    """Says where `odom` lies in `map`, how sure that is, and where the named places are."""

    stamp: float = 0.0
    x_m: float = 0.0
    y_m: float = 0.0
    yaw_rad: float = 0.0
    error_m: float = 0.0
    """The standard deviation of the blimp's position, relative to the map around it."""
    lost: bool = False
    """Whether it has yet to find itself in a saved map. That map's places then have no position."""
    places: tuple[Place, ...] = ()
    frame_began_s: float = 0.0
    """When this frame `map` began: at a take-off, or when the blimp found itself in a saved map."""

    def shares_frame(self, other: MapFix) -> bool:
        """Tell whether a position in `map` means the same spot in both fixes."""
        return self.frame_began_s == other.frame_began_s

    def to_map(self, position: _Positions) -> _Positions:
        return complex(self.x_m, self.y_m) + position * cmath.rect(1, self.yaw_rad)

    def to_odom(self, position: _Positions) -> _Positions:
        return (position - complex(self.x_m, self.y_m)) * cmath.rect(1, -self.yaw_rad)

    def place(self, name: str) -> Place | None:
        return next((place for place in self.places if place.name == name), None)


class ExternalOrigin(NamedTuple):
    """Says where the frame of the external poses lies in `odom`."""

    stamp: float
    x_m: float
    y_m: float
    yaw_rad: float


class GoalPose(NamedTuple):
    """Holds a spot to fly to, and the frame that it is given in."""

    stamp: float
    x_m: float
    y_m: float
    yaw_rad: float = 0.0
    frame: str = "map"


class Course(NamedTuple):
    """Holds the points in `map` that the pilot means to fly through, in order."""

    stamp: float
    points: tuple[complex, ...]


class Progress(NamedTuple):
    """Says how a journey is going, with the fields of `fibi_msgs/Progress`."""

    stamp: float
    stage: str
    place: str = ""
    to_go_m: float = 0.0


# The stages of a journey.
GOING = "going"
SEARCHING = "searching"
ARRIVED = "arrived"
FAILED = "failed"
