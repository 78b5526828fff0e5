"""Remembers the strangers who have left the view, since they may be standing just beside it.

Level vectors are complex numbers, x + iy, in `odom`.
"""

from __future__ import annotations

import cmath
import math
from collections.abc import Sequence
from dataclasses import dataclass

from fibi_control.pilots.tracking.detection_tracker import Track, colour_distance
from fibi_core.signals import State

BLINK_S = 0.7
"""A person who has gone unseen for less than this is taken to be still in view."""

_LASTS_S = 15.0
_WALKS_ON_S = 1.5  # They may have stopped at once, or have walked on.
_VIEW_RAD = 0.55
_MOST_ASIDE_M = 0.35
_SAME_CLOTHES = 1.15
_WALK_MPS = 0.4
_PLACE_ERROR_M = 0.4


@dataclass
class Bystander:
    """Holds where a stranger may be, and when they were last seen."""

    position: complex
    velocity: complex
    first_seen_at: float
    seen_at: float
    aside_m: float = 0.0
    """How far their place has been moved, to explain why they are not seen."""


class Bystanders:
    """Keeps each stranger until a look shows that they have gone, or for `_LASTS_S`."""

    def __init__(self) -> None:
        self._known: dict[Track, Bystander] = {}
        self._stamp = -math.inf

    @property
    def unseen(self) -> list[Bystander]:
        return [each for each in self._known.values() if self._stamp - each.seen_at > BLINK_S]

    def forget(self, track: Track) -> None:
        self._known.pop(track, None)

    def update(self, stamp: float, strangers: Sequence[Track], state: State) -> None:
        """Take in the strangers of one frame, which was taken at `state`."""
        dt, self._stamp = stamp - self._stamp, stamp
        for track in strangers:
            first_seen_at = self._known[track].first_seen_at if track in self._known else stamp
            self._known[track] = Bystander(track.position, track.velocity, first_seen_at, stamp)
        for track in strangers:
            if not track.detection.cut:  # At the picture's edge, two people can look like one.
                self._forget_double(track)
        for track, each in list(self._known.items()):
            unseen_s = stamp - each.seen_at
            if 0 < unseen_s < _WALKS_ON_S:
                each.position += each.velocity * dt
            if unseen_s > BLINK_S:
                _move_out_of_view(each, state)
            if each.aside_m > _MOST_ASIDE_M or not 0 <= unseen_s < _LASTS_S:
                del self._known[track]

    def _forget_double(self, new: Track) -> None:
        """Forget whoever has plainly come back into view on the track `new`."""
        for track, each in list(self._known.items()):
            unseen_s = self._known[new].first_seen_at - each.seen_at
            in_reach = abs(new.position - each.position) < _WALK_MPS * unseen_s + _PLACE_ERROR_M
            if (
                unseen_s > 0
                and in_reach
                and colour_distance(track.colours, new.colours) < _SAME_CLOTHES
            ):
                self.forget(track)


def _move_out_of_view(bystander: Bystander, state: State) -> None:
    """Put someone who is not seen at the edge of the view, if they were thought to be inside it."""
    offset = bystander.position - state.level_position
    bearing_rad = cmath.phase(state.offset_to(bystander.position))
    if (inside_rad := _VIEW_RAD - abs(bearing_rad)) > 0:
        turn = cmath.rect(1, math.copysign(inside_rad, bearing_rad))
        bystander.position = state.level_position + offset * turn
        bystander.aside_m += inside_rad * abs(offset)
