"""Ties the map to the frame of an external pose, such as motion capture's.

A tie is a mark that also holds the external pose that the blimp had there. So a later external pose
says where the blimp is from that mark, as the sight of a tag does, but from anywhere.
"""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from fibi_perception.places.atlas import TIE, Atlas
from fibi_perception.places.pose_filter import Pose2D

_APART_M = 2.0
_MOST_TIES = 200
_ERROR_M = 0.05
_ERROR_RAD = 0.03


class Link(NamedTuple):
    """Holds a tie, the step from it to the blimp, and the pose on its sheet that this gives."""

    tie: Any
    step: Pose2D
    pose: Pose2D

    @property
    def error_m(self) -> float:
        return _ERROR_M + _ERROR_RAD * abs(self.step.position)


def links(atlas: Atlas, external: Pose2D) -> dict[int, Link]:
    """Return a link to each sheet that has ties: by its oldest tie that is near, or its nearest."""
    ties, found = atlas.ties, dict[int, Link]()
    away_m = np.maximum(abs(ties["external_position"] - external.position), _APART_M)
    for tie in ties[away_m.argsort(kind="stable")]:
        if (sheet := atlas.sheets[tie["anchor"]]) not in found:
            step = _external_pose(tie).to(external)
            found[sheet] = Link(tie, step, atlas.pose(tie).then(step))
    return found


def add_tie(atlas: Atlas, external: Pose2D) -> None:
    """Make a tie where the blimp is, unless its sheet has one near by."""
    own = atlas.ties[atlas.on_sheet(atlas.ties)]
    if (abs(own["external_position"] - external.position) > _APART_M).all():
        position, yaw_rad = external
        tie = atlas.mark(TIE, Pose2D(), external_position=position, external_yaw_rad=yaw_rad)
        atlas.ties = np.append(atlas.ties, tie)[-_MOST_TIES:]


def _external_pose(tie: Any) -> Pose2D:
    return Pose2D(complex(tie["external_position"]), float(tie["external_yaw_rad"]))
