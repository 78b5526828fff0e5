"""Checks a request to name or forget a place, and tells from `map_fix` when it has been met.

Those requests go on topics, so the changed map is the only answer that they get.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

from fibi_core.errors import FibiError
from fibi_core.messages import topics
from fibi_core.places import MapFix, changeable_name
from fibi_core.reporting.journey_words import places_in_words, the
from fibi_core.signals import Mode

PATIENCE_S = 5.0
NOT_DONE = (
    f"The map did not change within {PATIENCE_S:g} s. It may be full, or the camera may not be working. "
    "The log of the places node says why."
)

_SAME_SPOT_M = 0.6  # The blimp flies on while the request is under way.


class Edit(NamedTuple):
    """Holds a name to publish on a topic, how to tell that it was taken, and what to say."""

    topic: topics.Topic[str]
    name: str
    shows_in: Callable[[MapFix], bool]
    done: str


def naming(text: str, before: MapFix, position: complex, mode: Mode) -> Edit:
    """Return the edit that gives a name to the blimp's position, which is in `odom`."""
    name = changeable_name(text)
    if mode is Mode.IDLE:
        raise FibiError("A place can be named only in flight. `fibi mode hold` starts flying.")
    old = before.place(name)

    def shows_in(fix: MapFix) -> bool:
        if not (place := fix.place(name)):
            return False
        return not old or abs(place.position - fix.to_map(position)) < _SAME_SPOT_M

    done = f"This spot is now {the(name)}{'. The old position is forgotten' if old else ''}."
    return Edit(topics.NAME_PLACE, name, shows_in, done)


def forgetting(text: str, before: MapFix) -> Edit:
    name = changeable_name(text)
    if not before.place(name):
        raise FibiError(f"There is no place '{name}'. {places_in_words(before)}")
    done = f"The map has forgotten {the(name)}."
    return Edit(topics.FORGET_PLACE, name, lambda fix: not fix.place(name), done)
