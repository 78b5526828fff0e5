"""What following and approaching each care about. Costs are in metres of detour."""

from __future__ import annotations

from collections.abc import Mapping
from typing import NamedTuple


class Precision(NamedTuple):
    """Weighs errors of heading and of distance, and the detour that is left."""

    aim: float
    distance: float
    route: float
    slack_m: float
    """An error of distance that is well under this hardly costs."""
    too_near: float
    """What a metre too near costs, against a metre too far. Backing away is blind."""


class Style(NamedTuple):
    """Holds the weights by which a `TrackGoal` trades keeping up against keeping clear."""

    precision: Precision
    emphasis: Mapping[str, float]
    """By the name of a shared cost, what its weight is multiplied by."""
    margin_share: float
    """Of the planner's margin, since it has no choice of where to go."""
    wariness_share: float
    onward: float
    """For each metre that is left to go at the end."""
    in_view_rad: float
    out_of_view: float
    blocked_sight: float
    doubt: float
    """For space that is not known to be open."""
    backing: float
    """Someone may have come up behind, even where it has just been."""
    faint_obstacle: float
    """This and the next two are the values from which the map's layers count."""
    lately_seen: float
    lately_flown: float


EXACT = Precision(aim=5.0, distance=9.0, route=0.2, slack_m=0.05, too_near=1.0)

APPROACHING = Style(
    Precision(aim=0.7, distance=5.0, route=1.0, slack_m=0.1, too_near=0.5),
    {"caution": 0.9, "unseen": 0.4, "slide": 1.2, "swerve": 0.3, "collision": 1.1},
    margin_share=0.9,
    wariness_share=0.5,
    onward=3.0,
    in_view_rad=0.38,
    out_of_view=55.0,
    blocked_sight=12.0,
    doubt=7.0,
    backing=11.0,
    faint_obstacle=0.2,
    lately_seen=0.3,
    lately_flown=0.75,
)
"""It flies head on, so what lies in its way will be seen before it is reached."""

FOLLOWING = Style(
    Precision(aim=0.7, distance=8.0, route=1.0, slack_m=0.1, too_near=0.3),
    {"caution": 2.2, "unseen": 1.7, "slide": 2.0, "swerve": 0.3, "collision": 2.2},
    margin_share=0.85,
    wariness_share=0.35,
    onward=3.5,
    in_view_rad=0.32,
    out_of_view=65.0,
    blocked_sight=32.0,
    doubt=16.0,
    backing=17.0,
    faint_obstacle=0.1,
    lately_seen=0.55,
    lately_flown=0.85,
)
"""It looks aside at a person who turns corners, so it trusts little but their trail and a fresh view."""
