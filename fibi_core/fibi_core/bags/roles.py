"""Finds which of a bag's topics is the camera, the front sonar, and so on, mainly by type."""

from __future__ import annotations

import re
from collections.abc import Mapping
from typing import Any, NamedTuple

from fibi_core.errors import FibiError
from fibi_core.messages import topics

_NOT_A_PICTURE = re.compile(r"depth|disparity|confidence", re.IGNORECASE)
_INFRARED = re.compile(r"infra|(?<![a-z])ir(?![a-z])", re.IGNORECASE)


class Role(NamedTuple):
    """One of Fibi's topics, which a bag may hold under any name."""

    topic: topics.Topic[Any]
    option: str = ""
    """The option that picks among several. Without one, only a topic of Fibi's own name will do."""

    @property
    def types(self) -> list[str]:
        own = self.topic.type_name.partition("/")[2]
        return [own, "Image"] if self.topic is topics.CAMERA else [own]


ROLES = {
    "camera": Role(topics.CAMERA, "--topic"),
    "optics": Role(topics.CAMERA_INFO),
    "front": Role(topics.SONAR_FRONT, "--range-topic"),
    "down": Role(topics.SONAR_DOWN, "--down-topic"),
    "imu": Role(topics.IMU, "--imu-topic"),
    "odom": Role(topics.ODOM, "--odom-topic"),
    "battery": Role(topics.BATTERY),
    "pose": Role(topics.EXTERNAL_POSE),
    "external": Role(topics.EXTERNAL_CMD_VEL),
    "external_stamped": Role(topics.EXTERNAL_CMD_VEL_STAMPED),
    "manual": Role(topics.CMD_VEL),
    "manual_stamped": Role(topics.CMD_VEL_STAMPED),
    "pick": Role(topics.PICK),
    "name_place": Role(topics.NAME_PLACE),
    "forget_place": Role(topics.FORGET_PLACE),
    "fix": Role(topics.MAP_FIX),
    "progress": Role(topics.PROGRESS),
    "bump": Role(topics.BUMP),
    "collision": Role(topics.COLLISION),
    "pilot": Role(topics.PILOT),
    "activity": Role(topics.PILOT_ACTIVITY),
    "setpoint": Role(topics.SETPOINT),
    "thrust": Role(topics.THRUST),
    "flight_state": Role(topics.FLIGHT_STATE),
    "node_failure": Role(topics.NODE_FAILURE),
    "truth": Role(topics.GROUND_TRUTH),
    "contact": Role(topics.CONTACT),
    "score": Role(topics.SCORE),
    "walls": Role(topics.SIM_MAP),
}


class Roles:
    """Finds the topic of a bag that has each role."""

    def __init__(
        self, source: object, types: Mapping[str, str], chosen: Mapping[str, str] | None = None
    ) -> None:
        """`types` is by topic, and `chosen` gives the user's topic by role."""
        self._source, self._types, self._chosen = source, types, chosen or {}

    def find(self, role: str) -> str | None:
        """Return the role's topic, if any. Where several could be it, ask the user to pick one."""
        ours, option = ROLES[role]
        of_type = self._of_type(role)
        if wanted := self._chosen.get(role):
            if match := [topic for topic in of_type if topic.strip("/") == wanted.strip("/")]:
                return match[0]
            raise FibiError(
                f"{self._source}: {wanted} is not a {role} topic in this bag. "
                f"Give {option} one of: {', '.join(of_type) or 'it has none'}."
            )
        if role == "optics":
            return self._optics(of_type)
        named = [topic for topic in of_type if f"/{topic}".endswith(f"/{ours.name}")]
        candidates = named if len(named) == 1 else self._guess(role, of_type)
        if len(candidates) > 1 and option:
            raise FibiError(
                f"{self._source}: its {role} could be {', '.join(candidates)}. Pick one with {option}."
            )
        return candidates[0] if len(candidates) == 1 else None

    def need(self, role: str) -> str:
        """Return the role's topic, and refuse a bag that has none."""
        if topic := self.find(role):
            return topic
        held = ", ".join(f"{topic} ({kind})" for topic, kind in sorted(self._types.items()))
        raise FibiError(
            f"{self._source}: no {role} topic. The bag contains: {held or 'nothing'}. "
            f"Record one of type {' or '.join(ROLES[role].types)}."
        )

    def _of_type(self, role: str) -> list[str]:
        kinds = ROLES[role].types
        return sorted(
            name for name, kind in self._types.items() if kind.rpartition("/")[2] in kinds
        )

    def _optics(self, of_type: list[str]) -> str | None:
        """Return the calibration beside the camera, or else the only one that is no other camera's."""
        camera = self.find("camera") or ""
        if _info_beside(camera) in of_type:
            return _info_beside(camera)
        taken = set(map(_info_beside, self._of_type("camera")))
        free = [t for t in of_type if t not in taken and _camera_rank(t) <= _camera_rank(camera)]
        return free[0] if len(free) == 1 else None

    def _guess(self, role: str, of_type: list[str]) -> list[str]:
        if role == "camera":  # image_transport offers one camera both raw and compressed.
            ranks = {t: _camera_rank(t) for t in of_type if f"{t}/compressed" not in of_type}
            return [topic for topic, rank in ranks.items() if rank == min(ranks.values())]
        if role in ("front", "down"):
            below = {t for t in of_type if "down" in t.lower() or t == self._chosen.get("down")}
            return [topic for topic in of_type if (topic in below) == (role == "down")]
        if role == "odom":
            return [topic for topic in of_type if not topic.endswith("ground_truth")]
        return of_type if ROLES[role].option else []


def _camera_rank(topic: str) -> tuple[int, int]:
    """Rank a topic by how far its name is from an ordinary camera's: depth, and then infrared."""
    return len(_NOT_A_PICTURE.findall(topic)), len(_INFRARED.findall(topic))


def _info_beside(camera: str) -> str:
    """Return the topic on which ROS's convention puts a camera's calibration."""
    folder, slash, _ = re.sub(r"/compressed(Depth)?$", "", camera).rpartition("/")
    return f"{folder}{slash}camera_info"
