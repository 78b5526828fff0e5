"""Remembers the way that a person walked, which is surely open, and leads along it once they are hidden.

Level vectors are complex numbers, x + iy, in `odom`.
"""

from __future__ import annotations

import cmath
from collections import deque

import numpy as np

from fibi_control.planning.local_map import LocalMap
from fibi_control.planning.manoeuvres import Mover

_FOOTSTEP_M = 0.25
_FOOTSTEPS = 24
_LEAD_M = 1.2
_LEAD_FOOTSTEPS = 5
_LEAD_S = 3.0
_SIGHT_SHARES = np.linspace(0.1, 0.9, 12)[:, None]
_SIGHT_M = 0.2


class Trail:
    """Holds one person's last few metres, as evenly spaced footsteps."""

    def __init__(self) -> None:
        self._footsteps: deque[complex] = deque(maxlen=_FOOTSTEPS)
        self.last_seen = Mover(0j)

    def add(self, person: Mover) -> None:
        """Take in where they are seen now. Any way that they came unseen is taken to be straight."""
        self.last_seen, footsteps = person, self._footsteps
        if not footsteps:
            footsteps.append(person.position)
        while abs(step := person.position - footsteps[-1]) > _FOOTSTEP_M:
            footsteps.append(footsteps[-1] + _FOOTSTEP_M * step / abs(step))

    def ahead_of(self, here: complex) -> list[complex]:
        """Return the footsteps from just behind the blimp to the person."""
        way = np.array([*self._footsteps, self.last_seen.position])
        away_m = abs(way - here)
        nearest = np.flatnonzero(away_m < away_m.min() + _FOOTSTEP_M)[-1]
        return list(way[max(nearest - _LEAD_FOOTSTEPS, 0) :].tolist())


def guide(way: list[complex], here: complex, local_map: LocalMap) -> Mover:
    """Return the last point of `way` that is near or in plain sight. Short of the end, it moves on."""
    offsets = np.array(way) - here
    lines = local_map.cells(here + _SIGHT_SHARES * offsets)
    in_sight = local_map.distances_to_obstacles_m().take(lines).min(axis=0) > _SIGHT_M
    near = abs(offsets) < max(_LEAD_M, abs(offsets).min() + _FOOTSTEP_M)
    index = np.flatnonzero(near | in_sight)[-1]
    left_m = _FOOTSTEP_M * min(len(way) - 1 - index, _LEAD_FOOTSTEPS)
    return Mover(way[index], cmath.rect(left_m / _LEAD_S, cmath.phase(offsets[index])))
