"""Works out which keyframes and tags the blimp sees again, and corrects the atlas by them.

A sighting that moves the blimp only a little is taken at once. Any other only starts a hypothesis,
which more sightings must bear out, since one false loop would bend the whole map.
An external pose counts as a tag does, since its frame may have moved between flights.
"""

from __future__ import annotations

import cmath
import math
from dataclasses import dataclass, field

import numpy as np

from fibi_core.geometry import wrap
from fibi_perception.models.runtime import Array
from fibi_perception.places import ties, views
from fibi_perception.places.atlas import TAG, Atlas, offset_of
from fibi_perception.places.compass import off_square
from fibi_perception.places.look import Look, SeenTag
from fibi_perception.places.pose_filter import Pose2D, Sighting

# How far from a keyframe its view is still likely to be recognised.
_NEAR_M = 0.6
_NEAR_RAD = 0.3
_NEAR_HEIGHT_M = 0.25
_NEAR_SKETCH = 0.2
_HOPELESS = 14.0  # The sum of the squares of those four, each over its scale.
_LOOP_REWARD = 2.0  # For the logarithm of the error that a match would take away.
_SHARP_M = 0.1
_RESTS_VIEWS = 3  # After it is made or matched, a keyframe has nothing new to tell for this long.
_RETRY_VIEWS = 8
_SEARCH_EVERY_VIEWS = 3

_SMALL_JUMP_M = 0.5
_AGREE_M = 0.6
_AGREE_RAD = 0.35
_HYPOTHESIS_VIEWS = 40
_MOST_MISSES = 4
_TAG_WEIGHT = 3
_WEIGHT_FOR_A_LOOP = 2
_WEIGHT_FOR_A_LEAP = 4
_LEAST_SPREAD_RAD = 0.5  # Views in one direction may all show the same poster.
_EXPECTED_SIGMAS = 3.5
_LEAP_ERROR_RAD = 0.12
_BETTER_TAG = 0.7
_EXTERNAL = "external", 0


@dataclass
class _Hypothesis:
    """Holds the guess that the blimp is really at `move` of its believed pose, on some sheet."""

    sheet: int
    move: Pose2D
    clock: int
    weights: dict[tuple[str, int], int] = field(default_factory=dict)
    """Of each keyframe and each tag that bears it out, and of the external pose."""
    headings_rad: list[float] = field(default_factory=list)
    misses: int = 0

    @property
    def weight(self) -> int:
        return sum(self.weights.values())

    @property
    def varied(self) -> bool:
        """Whether its evidence is of more than one scene."""
        turns_rad = (abs(wrap(each - self.headings_rad[0])) for each in self.headings_rad)
        return max(turns_rad) > _LEAST_SPREAD_RAD or max(self.weights.values()) >= _TAG_WEIGHT


class Recogniser:
    def __init__(self, atlas: Atlas, external_is_fixed: bool = False) -> None:
        self._atlas, self._external_is_fixed = atlas, external_is_fixed
        self._links: dict[int, ties.Link] = {}
        self._hypothesis: _Hypothesis | None = None
        self._failed_at: dict[int, int] = {}
        self.recognised = 0
        """How many sightings have corrected the atlas."""

    def observe(self, look: Look, lost: bool) -> None:
        atlas = self._atlas
        self._failed_at = {
            k: at for k, at in self._failed_at.items() if atlas.clock - at < _RETRY_VIEWS
        }
        guess = self._hypothesis
        if guess and (atlas.clock - guess.clock > _HYPOTHESIS_VIEWS or guess.misses > _MOST_MISSES):
            self._hypothesis = None
        sheet = atlas.sheet
        self._links = ties.links(atlas, look.external) if look.external else {}
        self._follow_links()
        for tag in look.tags:
            self._see_tag(tag)
        self._see_view(look, lost)
        if look.external:
            if atlas.sheet != sheet:
                self._drop_wrong_ties()
            ties.add_tie(atlas, look.external)

    def _see_view(self, look: Look, lost: bool) -> None:
        atlas = self._atlas
        if not (len(atlas.keyframes) and views.is_distinct(look.view)):
            return
        unlike = np.square(atlas.keyframes["sketch"] - views.sketch(look.view.cells)).mean(axis=1)
        unlike /= _NEAR_SKETCH**2
        unlike += np.square((atlas.keyframes["height_m"] - look.height_m) / _NEAR_HEIGHT_M)
        unlike[atlas.clock - atlas.keyframes["used"] < _RESTS_VIEWS] = np.inf
        unlike[list(self._failed_at)] = np.inf
        found = (
            self._test_links(look, unlike)
            or self._test_hypothesis(look, unlike)
            or self._track(look, unlike)
        )
        if lost or not (found or atlas.clock % _SEARCH_EVERY_VIEWS):
            self._search(look, unlike)

    def failed(self, keyframe: int) -> bool:
        """Tell whether a keyframe was lately tried, and not recognised."""
        return keyframe in self._failed_at

    def _track(self, look: Look, unlike: Array) -> bool:
        """Try the keyframe near the believed pose that would tell the most."""
        atlas = self._atlas
        pose, errors_m = atlas.filter.pose, atlas.errors_m(atlas.keyframes)
        unlike = unlike + self._remoteness(pose, atlas.sheet, errors_m)
        worth = _LOOP_REWARD * np.log(errors_m + _SHARP_M)
        best = int(np.where(unlike < _HOPELESS, unlike - worth, np.inf).argmin())
        return bool(unlike[best] < _HOPELESS) and self._try(look, best, pose.yaw_rad)

    def _test_hypothesis(self, look: Look, unlike: Array) -> bool:
        """Try a keyframe that would be in view if the hypothesis were true."""
        if not (guess := self._hypothesis):
            return False
        pose = guess.move.then(self._atlas.filter.pose)
        unlike = unlike + self._remoteness(pose, guess.sheet, 0.0)
        unlike[[number for kind, number in guess.weights if kind == "keyframe"]] = np.inf
        if unlike.min() > _HOPELESS:
            return False
        guess.misses += 1
        return self._try(look, int(unlike.argmin()), pose.yaw_rad)

    def _test_links(self, look: Look, unlike: Array) -> bool:
        """Try a keyframe of another sheet that would be in view if the external pose were right."""
        for sheet, link in self._links.items():
            if sheet != self._atlas.sheet:
                misfit = unlike + self._remoteness(link.pose, sheet, 0.0)
                if misfit.min() < _HOPELESS:
                    return self._try(look, int(misfit.argmin()), link.pose.yaw_rad)
        return False

    def _follow_links(self) -> None:
        """Correct the atlas by the external pose. Alone, it joins sheets only if its frame is fixed."""
        for sheet, link in self._links.items():
            if sheet == self._atlas.sheet or self._external_is_fixed:
                sighting = _sighting(link.tie, link.step.point(1), 1, link.error_m, link.error_m)
                self._weigh(sighting, link.pose.yaw_rad, _EXTERNAL, self._external_weight)

    @property
    def _external_weight(self) -> int:
        return _WEIGHT_FOR_A_LEAP if self._external_is_fixed else _TAG_WEIGHT

    def _drop_wrong_ties(self) -> None:
        """Forget the ties of a sheet that has just been joined, if the external frame has moved."""
        atlas = self._atlas
        if (link := self._links.get(atlas.sheet)) and not _agree(link.pose, atlas.filter.pose):
            atlas.ties = atlas.ties[~atlas.on_sheet(atlas.ties)]

    def _search(self, look: Look, unlike: Array) -> None:
        """Try the keyframe that looks most alike, of all those that are not thought to be near."""
        atlas = self._atlas
        positions, yaws_rad = atlas.poses(atlas.keyframes)
        near = abs(positions - atlas.filter.pose.position) < 2 * _NEAR_M
        turns_rad = off_square(atlas.keyframes["walls_rad"] - look.walls_rad)
        unlike = unlike + np.nan_to_num(np.square(turns_rad / _NEAR_RAD), nan=1.0)
        unlike[near & atlas.on_sheet(atlas.keyframes)] = np.inf
        if unlike[best := int(unlike.argmin())] < _HOPELESS:
            self._try(look, best, yaws_rad[best] + turns_rad[best])

    def _remoteness(self, pose: Pose2D, sheet: int, errors_m: Array | float) -> Array:
        keyframes = self._atlas.keyframes
        positions, yaws_rad = self._atlas.poses(keyframes)
        turns_rad = (yaws_rad - pose.yaw_rad + math.pi) % math.tau - math.pi
        remoteness = np.square(abs(positions - pose.position) / (_NEAR_M + errors_m))
        remoteness += np.square(turns_rad / _NEAR_RAD) * (1 + (abs(turns_rad) > 2 * _NEAR_RAD) * 9)
        return np.where(self._atlas.on_sheet(keyframes, sheet), remoteness, np.inf)

    def _try(self, look: Look, number: int, yaw_rad: float) -> bool:
        """Compare a keyframe with the view, in which the blimp has that heading, or NaN if unknown."""
        atlas, keyframe = self._atlas, self._atlas.keyframes[number]
        then = atlas.pose(keyframe)
        turn_rad = wrap(yaw_rad - then.yaw_rad) if math.isfinite(yaw_rad) else 0.0
        if not (match := views.compare(atlas.view(number), look.view, turn_rad)):
            self._failed_at[number] = atlas.clock
            return False
        if math.isnan(yaw_rad):
            yaw_rad = then.yaw_rad + cmath.phase(match.spot)
        keyframe["used"] = atlas.clock
        sighting = _sighting(
            keyframe, match.spot, match.seen, match.range_error_m, match.bearing_error_rad
        )
        self._weigh(sighting, yaw_rad, ("keyframe", number), 1)
        return True

    def _see_tag(self, seen: SeenTag) -> None:
        """Weigh a tag on every sheet that has it, and keep the best sighting as its position."""
        atlas, believed = self._atlas, False
        for tag in atlas.tags[atlas.tags["id"] == seen.id]:
            on_sheet = atlas.on_sheet(tag)
            yaw_rad = atlas.filter.pose.yaw_rad if on_sheet else self._heading_at(tag, seen)
            sighting = _sighting(tag, 0j, seen.position, seen.range_error_m, seen.bearing_error_rad)
            believed |= self._weigh(sighting, yaw_rad, ("tag", seen.id), _TAG_WEIGHT)
        step = Pose2D(seen.position, seen.facing_rad)
        mark = atlas.mark(TAG, step, id=seen.id, error_m=seen.range_error_m)
        (own,) = np.nonzero((atlas.tags["id"] == seen.id) & atlas.on_sheet(atlas.tags))
        if not len(own):
            atlas.tags = np.append(atlas.tags, mark)
        elif believed and mark["error_m"][0] < _BETTER_TAG * atlas.tags["error_m"][own[0]]:
            atlas.tags[own[0]] = mark[0]

    def _heading_at(self, tag: Array, seen: SeenTag) -> float:
        """Return the blimp's heading by a tag's facing, which the walls' direction makes sharper."""
        atlas = self._atlas
        yaw_rad = atlas.pose(tag).yaw_rad - seen.facing_rad
        beside = atlas.keyframes[atlas.keyframes["anchor"] == tag["anchor"]]
        walls_rad = atlas.poses(beside)[1] + beside["walls_rad"]
        own_rad = atlas.filter.walls_rad - atlas.filter.pose.yaw_rad
        slips_rad = off_square(walls_rad - own_rad - yaw_rad)
        known = slips_rad[np.isfinite(slips_rad)]
        return yaw_rad + (float(np.median(known)) if len(known) else 0.0)

    def _weigh(
        self, sighting: Sighting, yaw_rad: float, source: tuple[str, int], weight: int
    ) -> bool:
        """Correct the atlas by a sighting if it is believed, and return whether it was."""
        atlas, sheet = self._atlas, self._atlas.sheets[sighting.anchor]
        believed = atlas.filter.pose
        spot = atlas.filter.anchor(sighting.anchor).point(sighting.spot)
        implied = Pose2D(spot - sighting.seen * cmath.rect(1, yaw_rad), yaw_rad)
        at_home = sheet == atlas.sheet and abs(wrap(yaw_rad - believed.yaw_rad)) < _AGREE_RAD
        jump_m = abs(implied.position - believed.position) if at_home else math.inf
        if jump_m < _SMALL_JUMP_M:
            return self._apply(sighting)
        if not (guess := self._support(sheet, implied, source, weight)):
            return False
        error_m = math.hypot(atlas.filter.errors_m()[sighting.anchor], sighting.range_error_m)
        if jump_m < _EXPECTED_SIGMAS * error_m and guess.weight >= _WEIGHT_FOR_A_LOOP:
            self._hypothesis = None
            return self._apply(sighting)
        if guess.weight < _WEIGHT_FOR_A_LEAP or not guess.varied:
            return False
        self._hypothesis = None
        atlas.join(sighting.anchor, guess.move)
        atlas.filter.hold_heading(sighting.anchor, _LEAP_ERROR_RAD)
        return self._apply(sighting)

    def _apply(self, sighting: Sighting) -> bool:
        believed = self._atlas.filter.see(sighting)
        self.recognised += believed
        return believed

    def _support(
        self, sheet: int, implied: Pose2D, source: tuple[str, int], weight: int
    ) -> _Hypothesis | None:
        """Add a sighting to the hypothesis, or start a new one unless the old is the stronger."""
        atlas, guess = self._atlas, self._hypothesis
        believed = atlas.filter.pose
        if guess and not (_agree(guess.move.then(believed), implied) and guess.sheet == sheet):
            if guess.weight > weight:
                return None
            guess = None
        guess = self._hypothesis = guess or _Hypothesis(sheet, Pose2D(), atlas.clock)
        guess.move, guess.clock, guess.misses = implied.then(believed.inverse()), atlas.clock, 0
        guess.weights[source] = weight
        if (link := self._links.get(sheet)) and _agree(link.pose, implied):
            guess.weights[_EXTERNAL] = self._external_weight
        guess.headings_rad.append(implied.yaw_rad)
        return guess


def _agree(first: Pose2D, second: Pose2D) -> bool:
    gap = first.to(second)
    return abs(gap.position) < _AGREE_M and abs(gap.yaw_rad) < _AGREE_RAD


def _sighting(
    mark: Array, spot: complex, seen: complex, range_error_m: float, bearing_error_rad: float
) -> Sighting:
    """Return the sighting of a spot that is given from a mark, with the mark's own error added."""
    loose_m = float(mark["error_m"])
    return Sighting(
        int(mark["anchor"]),
        offset_of(mark).point(spot),
        seen,
        math.hypot(range_error_m, loose_m),
        math.hypot(bearing_error_rad, loose_m / abs(seen)),
    )
