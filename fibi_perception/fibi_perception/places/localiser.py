"""Builds the lasting map as the blimp flies, and says where the blimp is in it."""

from __future__ import annotations

import math
from collections import deque
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np

from fibi_core.errors import FibiError
from fibi_core.media.images import decode_frame
from fibi_core.places import HOME, ExternalOrigin, MapFix, Place, changeable_name
from fibi_core.pose_history import PoseHistory
from fibi_core.settings.body import Body
from fibi_core.settings.schema import within
from fibi_core.signals import FlightState, FloorMap, Frame, Mode, Optics, Prediction, State
from fibi_perception.models.viewport import guessed_lens, known_lens
from fibi_perception.places import floor_plan, map_file, picture, views
from fibi_perception.places.atlas import MOST_PLACES, PLACE, Atlas
from fibi_perception.places.compass import Compass
from fibi_perception.places.look import Look, look_at
from fibi_perception.places.pose_filter import Pose2D
from fibi_perception.places.recognition import Recogniser

_FRAMES_KEPT = 16
_KEYFRAME_M = 0.5
_KEYFRAME_RAD = 0.4
_KEYFRAME_HEIGHT_M = 0.3
_STALE_VIEWS = 400  # A keyframe that has gone unrecognised for this long may be out of date.
_SURE_M = 0.25
_AROUND_M = 1.5
_LONGEST_WAY_M = 1.5
_DRAW_EVERY_VIEWS = 4
_KEYFRAMES_DRAWN_A_VIEW = 150  # A larger map is drawn less often.
_SAVE_EVERY_VIEWS = 75
_WORTH_KEEPING_KEYFRAMES = 20
_LONGEST_STEP_S = 600.0
_OLDEST_ORIGIN_S = 1.0
_LEAST_DRIFT_M = 0.01


@dataclass(frozen=True)
class PlacesSettings:
    body: Body
    file: str
    compass: bool
    external_is_fixed: bool
    tag_size_m: float = within(0.02, 2.0)
    every_s: float = within(0.1, 5.0)
    drift_m: float = within(0.001, 1.0)


class Update(NamedTuple):
    fix: MapFix
    floor_map: FloorMap | None


class Localiser:
    """Maps only in flight. In `idle` the blimp may be carried, so each take-off starts out lost."""

    def __init__(self, settings: PlacesSettings) -> None:
        self._settings = settings
        self.poses = PoseHistory(settings.body.lever_m)
        self.atlas = map_file.read(Path(settings.file).expanduser()) if settings.file else Atlas()
        self.recogniser = Recogniser(self.atlas, settings.external_is_fixed)
        self._compass = Compass(self.atlas.filter)
        self._optics: Optics | None = None
        self._frames: deque[Frame] = deque(maxlen=_FRAMES_KEPT)
        self._flying = self._lost = self._unsaved = False
        self._odom: State | None = None  # At the last view of this flight.
        self._origin = Pose2D()  # Of `odom`, in `map`.
        self._external_origin: ExternalOrigin | None = None
        self._keyframe: int | None = None
        self._stamp = self._drawn_at = -math.inf
        self._frame_began_s = 0.0

    def on_optics(self, optics: Optics) -> None:
        self._optics = known_lens(optics)

    def on_frame(self, frame: Frame) -> None:
        self._frames.append(frame)

    def on_external_origin(self, origin: ExternalOrigin) -> None:
        if math.isfinite(sum(origin)):
            self._external_origin = origin

    def on_flight(self, flight: FlightState) -> None:
        self._flying = flight.mode is not Mode.IDLE
        if not self._flying:
            self._odom = None

    def on_prediction(self, seen: Prediction) -> Update | None:
        """Take in a frame's clearances. Return a new fix, unless the last one is still fresh."""
        if 0 <= seen.stamp - self._stamp < self._settings.every_s:
            return None
        then = self.poses.state_at(seen.stamp - seen.stamp_error_s)
        frame = next((each for each in tuple(self._frames) if each.stamp == seen.stamp), None)
        if not (then and frame and seen.valid):
            return None
        self._stamp = seen.stamp
        if self._flying:  # The predictor has read this frame, so it is a sound picture.
            image = decode_frame(frame.jpeg)
            optics = self._optics or guessed_lens(image.shape, picture.FOV_RAD)
            self._map(then, look_at(image, optics, then, seen, self._settings.tag_size_m))
        return Update(self._fix(seen.stamp), self._floor_map())

    def name_place(self, text: str) -> None:
        """Give the blimp's position a name, which any other place of that name then loses."""
        name, now = changeable_name(text), self.poses.latest
        if not (self._odom and now):
            raise FibiError("A place can be named only in flight, while the camera is working.")
        if len(self.atlas.places) >= MOST_PLACES and name not in self.atlas.places["name"]:
            raise FibiError(f"A map holds at most {MOST_PLACES} places. Forget one first.")
        self._name(name, _pose(self._odom).to(_pose(now)))
        self._lost = False  # Its user is mapping somewhere new.
        self.save()

    def forget_place(self, text: str) -> None:
        name, places = changeable_name(text), self.atlas.places
        if name not in places["name"]:
            raise FibiError(f"There is no place called '{name}'.")
        self.atlas.places, self._unsaved = places[places["name"] != name], True
        self.save()

    @property
    def save_is_due(self) -> bool:
        return self._unsaved and not (self._flying and self.atlas.clock % _SAVE_EVERY_VIEWS)

    def save(self) -> None:
        unsaved, self._unsaved = self._unsaved, False
        if unsaved and self._settings.file:
            map_file.write(self.atlas, Path(self._settings.file).expanduser())

    def _name(self, name: str, step: Pose2D) -> None:
        mark, places = self.atlas.mark(PLACE, step, name=name), self.atlas.places
        self.atlas.places, self._unsaved = np.append(places[places["name"] != name], mark), True

    def _map(self, then: State, look: Look) -> None:
        atlas, last = self.atlas, self._odom
        atlas.clock += 1
        if last:
            self._follow_odometry(last, then)
        else:
            self._take_off(then)
        if self._settings.compass:
            self._compass.on_reading(look.walls_rad)
        walls_rad = atlas.filter.walls_rad - atlas.filter.pose.yaw_rad
        look = look._replace(walls_rad=walls_rad, external=self._external_pose(then))
        sheet = atlas.sheet
        self.recogniser.observe(look, self._lost)
        if atlas.sheet != sheet:
            self._begin_frame(lost=False)
        self._keep(look)
        self._odom, self._origin = then, atlas.filter.pose.then(_pose(then).inverse())
        self._unsaved = True

    def _external_pose(self, then: State) -> Pose2D | None:
        origin = self._external_origin
        if not (origin and abs(origin.stamp - then.stamp) < _OLDEST_ORIGIN_S):
            return None
        return Pose2D(complex(origin.x_m, origin.y_m), origin.yaw_rad).to(_pose(then))

    def _take_off(self, then: State) -> None:
        atlas = self.atlas
        atlas.places = atlas.places[atlas.places["name"] != HOME]
        for sheet in set(atlas.sheets):
            hop = atlas.on_sheet(atlas.keyframes, sheet).sum() < _WORTH_KEEPING_KEYFRAMES
            if hop and not atlas.on_sheet(atlas.places, sheet).any():
                atlas.drop_sheet(sheet)
        self._keyframe = None
        self._begin_frame(lost=bool(atlas.sheets))
        atlas.begin_sheet(self._origin.then(_pose(then)))
        self.recogniser = Recogniser(atlas, self._settings.external_is_fixed)
        self._compass = Compass(atlas.filter)
        self._name(HOME, Pose2D())

    def _begin_frame(self, lost: bool) -> None:
        """Note that the blimp is on another sheet, whose positions the frame `map` now gives."""
        self._lost, self._frame_began_s, self._drawn_at = lost, self._stamp, -math.inf

    def _follow_odometry(self, last: State, then: State) -> None:
        dt, now = min(abs(then.stamp - last.stamp), _LONGEST_STEP_S), self.poses.latest
        external = bool(now and now.has_external_pose)
        drift_m = _LEAST_DRIFT_M if external else self._settings.drift_m
        self.atlas.filter.move(_pose(last).to(_pose(then)), dt, drift_m**2 * dt, not external)

    def _keep(self, look: Look) -> None:
        """Make a keyframe unless there is one like it here, and note the way from the last."""
        atlas, keyframes, pose = self.atlas, self.atlas.keyframes, self.atlas.filter.pose
        positions, yaws_rad = atlas.poses(keyframes)
        gaps = abs(positions - pose.position) / _KEYFRAME_M
        same = atlas.on_sheet(keyframes) & (
            np.cos(yaws_rad - pose.yaw_rad) > math.cos(_KEYFRAME_RAD)
        )
        same &= (gaps < 1) & (abs(keyframes["height_m"] - look.height_m) < _KEYFRAME_HEIGHT_M)
        # While it is unsure where an old keyframe is, that may only seem to be here.
        same &= atlas.errors_m(keyframes) < _KEYFRAME_M
        number = int(np.where(same, gaps, np.inf).argmin()) if same.any() else None
        last = self._keyframe
        if number is None or self._is_stale(number):
            number = atlas.add_keyframe(look.view, look.height_m, look.walls_rad, number)
        if last is not None and last != number:
            atlas.ways.add((min(last, number), max(last, number)))
        self._keyframe = number

    def _is_stale(self, number: int) -> bool:
        """Tell whether a keyframe should give way to today's view, as when the furniture has moved."""
        atlas, keyframe = self.atlas, self.atlas.keyframes[number : number + 1]
        old = atlas.clock - keyframe["used"][0] > _STALE_VIEWS
        return bool(
            old and self.recogniser.failed(number) and atlas.errors_m(keyframe)[0] < _SURE_M
        )

    def _fix(self, stamp: float) -> MapFix:
        atlas, marks = self.atlas, self.atlas.places
        positions, yaws_rad = atlas.poses(marks)
        known = np.where(atlas.on_sheet(marks), 1.0, np.nan)
        columns = known * [positions.real, positions.imag, yaws_rad, atlas.errors_m(marks)]
        places = tuple(map(Place, marks["name"].tolist(), *columns.tolist()))
        (position, yaw_rad), keyframes = self._origin, atlas.keyframes
        around = abs(atlas.poses(keyframes)[0] - atlas.filter.pose.position) < _AROUND_M
        anchors = keyframes["anchor"][around & atlas.on_sheet(keyframes)]
        error_m = float(atlas.filter.errors_m()[anchors.min()]) if len(anchors) else math.inf
        lost = self._lost or (atlas.sheet < 0 and bool(atlas.sheets))
        return MapFix(
            stamp, position.real, position.imag, yaw_rad, error_m, lost, places, self._frame_began_s
        )

    def _floor_map(self) -> FloorMap | None:
        atlas, keyframes = self.atlas, self.atlas.keyframes
        views_apart = max(_DRAW_EVERY_VIEWS, len(keyframes) / _KEYFRAMES_DRAWN_A_VIEW)
        if 0 <= self._stamp - self._drawn_at < views_apart * self._settings.every_s:
            return None
        if not (shown := atlas.on_sheet(keyframes)).any():
            return None
        self._drawn_at, (positions, yaws_rad) = self._stamp, atlas.poses(keyframes)
        directions = np.exp(1j * yaws_rad[shown, None]) * np.exp(1j * views.HEADINGS_RAD)
        ways = np.array(sorted(atlas.ways), int).reshape(-1, 2)
        tracks = positions[ways[shown[ways].all(axis=1)]]
        tracks = tracks[abs(tracks[:, 0] - tracks[:, 1]) < _LONGEST_WAY_M]
        scans = floor_plan.Scans(positions[shown], directions, keyframes["ranges_m"][shown])
        return floor_plan.draw(scans, tracks)


def _pose(state: State) -> Pose2D:
    return Pose2D(state.level_position, state.yaw)
