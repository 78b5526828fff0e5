"""Checks where the blimp is asked to go, and hears from the pilot how the journey ends."""

from __future__ import annotations

import math
from collections.abc import Sequence

from fibi_core.errors import FibiError
from fibi_core.geometry import wrap
from fibi_core.places import ARRIVED, FAILED, HOME, GoalPose, MapFix, Progress, place_name
from fibi_core.signals import FloorMap, Mode

MOST_PLACES = 100

_NO_MAP = "There is no map yet. It begins with the camera's first predictions."
_FAILURE_SHOWN_S = 2.0  # So that whoever watches `pilot/progress` hears of it first.


class Itinerary:
    """Holds the places or the spot of the mode in force."""

    def __init__(self, places: tuple[str, ...] = ()) -> None:
        self.fix: MapFix | None = None
        self.floor_map: FloorMap | None = None
        self.begin(-math.inf, places)

    def begin(self, stamp: float, places: Sequence[str] = (), goal: Sequence[float] = ()) -> None:
        """Start afresh. What the pilot said before `stamp` was about another journey."""
        self.places, self.goal = tuple(places), tuple(goal)
        self.ending: Progress | None = None
        """The pilot's first word that it has arrived or failed, while it stands by that."""
        self._began_at, self._heard_at = stamp, stamp

    def on_fix(self, fix: MapFix, mode: Mode) -> None:
        if math.isfinite(fix.x_m + fix.y_m + fix.yaw_rad):
            if self.goal and self.fix and not fix.shares_frame(self.fix):
                self.goal = _carried(self.goal, self.fix, fix)
            self.fix = fix
            if mode is Mode.PATROL and not self.places:  # It was the start mode.
                self.places = self._named()

    def on_map(self, floor_map: FloorMap) -> None:
        self.floor_map = floor_map

    def on_progress(self, progress: Progress) -> None:
        if progress.stamp > self._began_at:
            self._heard_at = progress.stamp
            ending = self.ending
            if not ending or (progress.stage, progress.place) != (ending.stage, ending.place):
                self.ending = progress if progress.stage in (ARRIVED, FAILED) else None

    def from_home_m(self, position: complex) -> float:
        """Return the straight line from a position in `odom` to home, or 0 if that is not known."""
        home = self.fix and self.fix.place(HOME)
        distance_m = abs(self.fix.to_odom(home.position) - position) if self.fix and home else 0.0
        return distance_m if math.isfinite(distance_m) else 0.0

    @property
    def home_is_over(self) -> bool:
        """Whether the pilot has come to rest at home, or has given up the way there."""
        return bool(self.ending and self.ending.place == HOME)

    @property
    def given_up(self) -> bool:
        """Whether the pilot has been saying for a while that the journey has failed."""
        ending = self.ending
        lasted_s = self._heard_at - ending.stamp if ending and ending.stage == FAILED else 0.0
        return lasted_s >= _FAILURE_SHOWN_S

    def checked_places(self, mode: Mode, texts: Sequence[str]) -> tuple[str, ...]:
        """Return the places that a request for this mode means, or raise `FibiError`."""
        if mode not in (Mode.GOTO, Mode.PATROL):
            if texts:
                raise FibiError("Only goto and patrol take places.")
            if mode is Mode.HOME and not self.fix:
                raise FibiError(_NO_MAP)
            return ()
        if len(texts) > MOST_PLACES:
            raise FibiError(f"A patrol takes at most {MOST_PLACES} places.")
        if not self.fix:
            raise FibiError(_NO_MAP)
        names = tuple(map(place_name, texts))
        known = f"The places are: {', '.join(sorted(each.name for each in self.fix.places))}."
        for name in names:
            if not self.fix.place(name):
                raise FibiError(f"There is no place '{name}'. {known}")
        if mode is Mode.GOTO and len(names) != 1:
            raise FibiError(f"goto takes one place. {known}")
        if not (names := names or self._named()):
            raise FibiError("There are no places to patrol. Name some places first.")
        return names

    def checked_goal(self, goal: GoalPose) -> tuple[float, float, float]:
        """Return a goal's x, y and heading in `map`, or raise `FibiError`."""
        position, yaw_rad = complex(goal.x_m, goal.y_m), goal.yaw_rad
        if not math.isfinite(goal.x_m + goal.y_m + yaw_rad):
            raise FibiError("It contains NaN or infinity.")
        if goal.frame not in ("map", "odom"):
            raise FibiError(f"Its frame must be map or odom, and not {goal.frame[:40]!r}.")
        if not (self.fix and (grid := self.floor_map)):
            raise FibiError(_NO_MAP)
        if self.fix.lost:
            raise FibiError("The blimp has not yet found its position on the saved map.")
        if goal.frame == "odom":
            position, yaw_rad = self.fix.to_map(position), yaw_rad + self.fix.yaw_rad
        cell = (position - complex(grid.x_m, grid.y_m)) / grid.cell_m
        if not (0 <= cell.real < grid.columns and 0 <= cell.imag * grid.columns < len(grid.cells)):
            raise FibiError("It is outside the map.")
        return position.real, position.imag, math.remainder(yaw_rad, math.tau)

    def _named(self) -> tuple[str, ...]:
        return tuple(each.name for each in self.fix.places if each.name != HOME) if self.fix else ()


def _carried(goal: Sequence[float], old: MapFix, new: MapFix) -> tuple[float, float, float]:
    """Return a goal's x, y and heading in a new frame `map`, so that it stays on its spot."""
    x_m, y_m, yaw_rad = goal
    position = new.to_map(old.to_odom(complex(x_m, y_m)))
    return position.real, position.imag, wrap(yaw_rad - old.yaw_rad + new.yaw_rad)
