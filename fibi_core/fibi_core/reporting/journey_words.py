"""Puts places and journeys into words, for the page, the voice, the terminal and the report."""

from __future__ import annotations

import math
import re

from fibi_core.places import ARRIVED, FAILED, HOME, SEARCHING, MapFix, Progress
from fibi_core.signals import Activity

LOST = "Lost: the blimp has not yet found its position on the saved map."
NO_MAP = "There is no map. It needs the camera's predictions, from `fibi fly` or `fibi ground`."

_TAKES_NO_ARTICLE = re.compile(rf"^{HOME}$|^(?:my|our|your) |['\u2019]|\d$")


def the(name: str) -> str:
    """Return a place's name as a sentence has it. A spot that was tapped has no name."""
    return name if _TAKES_NO_ARTICLE.search(name) else f"the {name or 'spot'}"


def to_the(name: str) -> str:
    return HOME if name == HOME else f"to {the(name)}"


def progress_in_words(progress: Progress, activity: Activity | None = None) -> str:
    """Say how a journey stands. The pilot's `activity` names the place, and then a failure's cause."""
    name = progress.place
    if progress.stage == ARRIVED:
        return "Arrived home." if name == HOME else f"Arrived at {the(name)}."
    if progress.stage == FAILED:
        cause = activity.text.partition(f" {name or 'the goal'}. ")[2] if activity else ""
        return f"Gave up on the way {to_the(name)}. {cause}".strip()
    if progress.stage == SEARCHING:
        return f"Searching for {the(name)}."
    to_go = f", {progress.to_go_m:.1f} m to go" if math.isfinite(progress.to_go_m) else ""
    return f"Flying {to_the(name)}{to_go}."


def places_in_words(fix: MapFix) -> str:
    return f"The places are: {', '.join(sorted(place.name for place in fix.places)) or 'none'}."
