"""Holds the lasting map: keyframes, the ways between them, tags, ties and named places.

Each of those is a mark: a pose that is measured from an anchor, and moves when that is corrected.
Every take-off begins a new sheet, which is joined to an older one once the blimp knows how they lie.
The atlas has a greatest size. Past it, the map grows coarser and forgets its oldest views.
"""

from __future__ import annotations

import math
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from fibi_core.places import LONGEST_NAME
from fibi_perception.models.runtime import Array
from fibi_perception.places import views
from fibi_perception.places.pose_filter import Pose2D, PoseFilter

MOST_KEYFRAMES = 3000
MOST_ANCHORS = 120
MOST_PLACES = 200

_MARK: list[Any] = [("anchor", "<i4"), ("position", "<c16"), ("yaw_rad", "<f8"), ("error_m", "<f8")]
KEYFRAME = np.dtype(
    [
        *_MARK,
        ("height_m", "<f4"),
        ("walls_rad", "<f4"),  # Their bearing from the nose, or NaN.
        ("used", "<i8"),  # The atlas's `clock` when it was made or last recognised.
        ("ranges_m", "<f4", len(views.HEADINGS_RAD)),
        ("sketch", "<f4", views.SKETCH_SIZE),
    ]
)
TAG = np.dtype([*_MARK, ("id", "<i4")])
TIE = np.dtype([*_MARK, ("external_position", "<c16"), ("external_yaw_rad", "<f8")])
PLACE = np.dtype([*_MARK, ("name", f"<U{LONGEST_NAME}")])

_ANCHOR_REACH_M = 2.5
_FIRM_M = 0.2  # A mark that would be looser than this on every anchor gets a new one.


@dataclass
class Atlas:
    filter: PoseFilter = field(default_factory=PoseFilter.empty)
    sheets: list[int] = field(default_factory=list)
    """For each anchor, from the oldest, the sheet that it is on."""
    keyframes: Array = field(default_factory=lambda: np.zeros(0, KEYFRAME))
    pictures: list[Array] = field(default_factory=list)
    """The cells of each keyframe's view."""
    ways: set[tuple[int, int]] = field(default_factory=set)
    """The pairs of keyframes that the blimp has flown between."""
    tags: Array = field(default_factory=lambda: np.zeros(0, TAG))
    places: Array = field(default_factory=lambda: np.zeros(0, PLACE))
    ties: Array = field(default_factory=lambda: np.zeros(0, TIE))
    """Spots whose external pose is known."""
    sheet: int = -1
    """The sheet that the blimp is on, if any."""
    clock: int = 0
    """It counts the views of all flights."""

    def begin_sheet(self, pose: Pose2D) -> None:
        self.sheet = max(self.sheets, default=-1) + 1
        self.filter.restart(pose)

    def join(self, anchor: int, move: Pose2D) -> None:
        """Move the blimp to an anchor's sheet. If that is another one, its own sheet comes along."""
        sheet, own = self.sheets[anchor], self.sheet
        brought = [number for number, each in enumerate(self.sheets) if each == own != sheet]
        self.filter.carry(brought, move)
        self.sheet, self.sheets = sheet, [sheet if each == own else each for each in self.sheets]

    def on_sheet(self, marks: Array, sheet: int | None = None) -> Array:
        """Say which marks are on a sheet, which is the blimp's unless one is given."""
        return np.equal(self.sheets, self.sheet if sheet is None else sheet)[marks["anchor"]]

    def poses(self, marks: Array) -> tuple[Array, Array]:
        """Return each mark's position and heading."""
        positions, yaws_rad = self.filter.anchors()
        anchors = marks["anchor"]
        offsets = marks["position"] * np.exp(1j * yaws_rad)[anchors]
        return positions[anchors] + offsets, yaws_rad[anchors] + marks["yaw_rad"]

    def pose(self, mark: Any) -> Pose2D:
        return self.filter.anchor(mark["anchor"]).then(offset_of(mark))

    def errors_m(self, marks: Array) -> Array:
        """Return the standard deviation of the blimp's position, from each mark."""
        return np.hypot(self.filter.errors_m()[marks["anchor"]], marks["error_m"])

    def view(self, keyframe: int) -> views.View:
        return views.View(self.pictures[keyframe], self.keyframes[keyframe]["ranges_m"])

    def mark(self, kind: Any, step: Pose2D, **fields: Any) -> Array:
        """Return a table of one mark, at that step from the blimp."""
        anchor, error_m = self._firmest_anchor()
        offset = self.filter.anchor(anchor).to(self.filter.pose.then(step))
        mark = np.zeros(1, kind)
        for name, value in {"anchor": anchor, **offset._asdict(), **fields}.items():
            mark[name] = value
        mark["error_m"] = np.hypot(mark["error_m"], error_m)
        return mark

    def add_keyframe(
        self, view: views.View, height_m: float, walls_rad: float, instead_of: int | None = None
    ) -> int:
        """Keep a view from where the blimp is, and return its number."""
        mark = self.mark(
            KEYFRAME,
            Pose2D(),
            height_m=height_m,
            walls_rad=walls_rad,
            used=self.clock,
            ranges_m=view.ranges_m,
            sketch=views.sketch(view.cells),
        )
        if instead_of is None and len(self.keyframes) < MOST_KEYFRAMES:
            self.keyframes = np.append(self.keyframes, mark)
            self.pictures.append(view.cells)
            return len(self.pictures) - 1
        if instead_of is None:
            instead_of = int(self.keyframes["used"].argmin())
            self.ways = {way for way in self.ways if instead_of not in way}
        self.keyframes[instead_of], self.pictures[instead_of] = mark[0], view.cells
        return instead_of

    def _firmest_anchor(self) -> tuple[int, float]:
        """Return the anchor from which the blimp's position is known best, and that error."""
        near = abs(self.filter.anchors()[0] - self.filter.pose.position) < _ANCHOR_REACH_M
        errors_m = np.where(
            near & np.equal(self.sheets, self.sheet), self.filter.errors_m(), np.inf
        )
        if errors_m.min(initial=math.inf) < _FIRM_M:
            return int(errors_m.argmin()), float(errors_m.min())
        if len(self.sheets) >= MOST_ANCHORS:
            self._spare_an_anchor()
        self.filter.add_anchor()
        self.sheets.append(self.sheet)
        return len(self.sheets) - 1, 0.0

    def _spare_an_anchor(self) -> None:
        """Remove the anchor that is most firmly tied to an older one, which takes over its marks."""
        errors_m = np.array([self.filter.errors_m(anchor) for anchor in range(len(self.sheets))])
        allowed = np.tril(np.equal.outer(self.sheets, self.sheets), -1)
        if not allowed.any():  # Every sheet has just one anchor, so the oldest sheet goes.
            self.drop_sheet(self.sheets[0])
            return
        spare, heir = map(int, divmod(np.where(allowed, errors_m, np.inf).argmin(), len(allowed)))
        step = self.filter.anchor(heir).to(self.filter.anchor(spare))
        for marks in (self.keyframes, self.tags, self.places, self.ties):
            moved = marks["anchor"] == spare
            marks["position"][moved] = step.point(marks["position"][moved])
            marks["yaw_rad"][moved] += step.yaw_rad
            marks["error_m"][moved] = np.hypot(marks["error_m"][moved], errors_m[spare, heir])
            marks["anchor"][moved] = heir
        self._remove_anchor(spare)

    def drop_sheet(self, sheet: int) -> None:
        """Forget a sheet, and every mark on it."""
        stays = np.not_equal(self.sheets, sheet)
        kept = stays[self.keyframes["anchor"]]
        numbers = (np.cumsum(kept) - 1).tolist()
        self.ways = {(numbers[a], numbers[b]) for a, b in self.ways if kept[a] and kept[b]}
        self.pictures = [self.pictures[number] for number in np.flatnonzero(kept)]
        self.keyframes = self.keyframes[kept]
        self.tags = self.tags[stays[self.tags["anchor"]]]
        self.places = self.places[stays[self.places["anchor"]]]
        self.ties = self.ties[stays[self.ties["anchor"]]]
        for anchor in np.flatnonzero(~stays)[::-1].tolist():
            self._remove_anchor(anchor)

    def _remove_anchor(self, anchor: int) -> None:
        self.filter.remove_anchor(anchor)
        del self.sheets[anchor]
        for marks in (self.keyframes, self.tags, self.places, self.ties):
            marks["anchor"] -= marks["anchor"] > anchor


def offset_of(mark: Any) -> Pose2D:
    """Return a mark's pose, as seen from its anchor."""
    return Pose2D(complex(mark["position"]), float(mark["yaw_rad"]))
