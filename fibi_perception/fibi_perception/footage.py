"""A bag's frames, each with the pose that its odometry gives for it."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import NamedTuple

import numpy as np

from fibi_core.bags import Bag, stamp_of
from fibi_core.camera_info import unpack_optics
from fibi_core.conversions import unpack_state
from fibi_core.errors import FibiError
from fibi_core.images import Image, from_message
from fibi_core.roles import Roles
from fibi_core.signals import Optics, State
from fibi_perception.odometry import state_between


class Posed(NamedTuple):
    image: Image
    state: State


class Footage:
    def __init__(self, bag: Bag, chosen: Mapping[str, str]) -> None:
        roles = Roles(bag.path, bag.types, chosen)
        self._bag, self._camera = bag, roles.need("camera")
        states = (unpack_state(m)._replace(stamp=t) for t, m in bag.messages(roles.need("odom")))
        # As an array, an hour of odometry takes a tenth of the memory.
        rows = ((s.stamp, *s.position, *s[2:5]) for s in states if s.finite)
        self._poses = np.fromiter(rows, (float, 7))
        self._poses = self._poses[self._poses[:, 0].argsort()]
        if len(self._poses) < 2:
            raise FibiError(f"{bag.path}: has hardly any odometry. Record a longer flight.")
        known = (unpack_optics(m) for _, m in bag.messages(roles.find("optics") or ""))
        self.optics: Optics | None = next((each for each in known if each.fov_rad), None)

    def __len__(self) -> int:
        return self._bag.counts[self._camera]

    def frames(self, share: float = 1.0) -> Iterator[Posed]:
        """That share of them, evenly spread. Those in a gap of the odometry are left out."""
        for number, (topic, time_ns, data) in enumerate(self._bag.raw([self._camera])):
            if int((number + 1) * share) > int(number * share):
                message = self._bag.decode(topic, data)
                stamp = stamp_of(message, time_ns / 1e9)
                after = min(
                    max(int(self._poses[:, 0].searchsorted(stamp)), 1), len(self._poses) - 1
                )
                a, b = (
                    State(t, (x, y, z), roll, pitch, yaw, (0, 0, 0), (0, 0, 0))
                    for t, x, y, z, roll, pitch, yaw in self._poses[after - 1 : after + 1].tolist()
                )
                if state := state_between(a, b, stamp):
                    yield Posed(from_message(message, str(self._bag.path)), state)
