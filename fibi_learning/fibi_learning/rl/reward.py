"""What a learning pilot is paid for: new ground, and staying clear."""

from __future__ import annotations

import math

_CELL_M = 0.6
_STALE_S, _FRESH_S = 60.0, 150.0
_CONTACT, _CROWDING, _ROOM_M = 6.0, 0.4, 0.3


class Reward:
    """A cell pays 1, and nothing again for a minute after it was left. Neither circling nor
    hovering earns anything, and nor does speed as such."""

    def __init__(self) -> None:
        self._visited_at: dict[tuple[int, int], float] = {}

    def __call__(self, time_s: float, x: float, y: float, gap_m: float, contacts: int) -> float:
        """`gap_m` is from the envelope to the nearest surface, and `contacts` are the step's own."""
        cell = math.floor(x / _CELL_M), math.floor(y / _CELL_M)
        away_s = time_s - self._visited_at.get(cell, -math.inf if self._visited_at else time_s)
        self._visited_at[cell] = time_s
        novelty = min(max((away_s - _STALE_S) / (_FRESH_S - _STALE_S), 0.0), 1.0)
        return novelty - _CONTACT * contacts - _CROWDING * max(1 - gap_m / _ROOM_M, 0.0) ** 2
