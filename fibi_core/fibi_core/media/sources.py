"""Reads frames from images, folders, videos, bags and labelled sets, with all that came with them."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from enum import Enum, auto
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

import cv2

from fibi_core.bags.paths import is_bag
from fibi_core.bags.reader import Bag
from fibi_core.bags.roles import Roles
from fibi_core.errors import FibiError
from fibi_core.media import images, labelled_set, lens_sources, rgbd
from fibi_core.media.bag_sensors import RecordedOdometry, RecordedRanges
from fibi_core.media.lens_sources import LensSource
from fibi_core.media.pose_file import read_poses
from fibi_core.pose_history import Pose
from fibi_core.reporting.omissions import leave_out, remark
from fibi_core.settings.body import shipped_body
from fibi_core.signals import Optics, State

T = TypeVar("T")

VIDEO_SUFFIXES = (".mp4", ".mov", ".m4v", ".avi", ".mkv", ".webm", ".mjpeg", ".mjpg", ".h264")

POSED_INTERVAL_S = 0.2
"""A folder with `poses.txt` has no stamps, so its frames are taken to be this far apart."""

_COMPANION_FILES = (*lens_sources.CALIBRATION_FILES, rgbd.MATRIX_FILE, rgbd.POSES_FILE)
_ANNOTATION_SUFFIX = ".xml"
_BROKEN_FRAMES = "frames that are empty or damaged"
_HEADER_BYTES = 65_536
_ROUNDING_FRAMES = 1.5
_MOST_FAILED_READS = 100  # In a row, before a video is taken to have ended.


class Motion(Enum):
    """Says whether to read the camera's poses. If they are ignored, every frame is a still."""

    IGNORED = auto()
    OPTIONAL = auto()
    REQUIRED = auto()


class RecordedFrame(NamedTuple):
    """Holds a frame, and whatever else its input tells of that moment."""

    source: Path
    recording: Path
    """The bag, video or folder that the frame is a part of."""
    stamp: float
    """A bag's own time, the time into a video or a posed folder, or 0."""
    image: images.Image
    optics: Optics | None
    in_sequence: bool = False
    """False for a still."""
    pose: Pose | None = None
    state: State | None = None
    range_m: float = math.nan
    """What a range sensor measured straight ahead."""
    depth: rgbd.TrueDepth | None = None

    def follows(self, last: RecordedFrame) -> bool:
        """Say whether what was learnt from `last` still holds for this frame."""
        return self.in_sequence and self.recording == last.recording and self.stamp >= last.stamp


class FrameReader:
    """Reads any input. It skips and counts broken frames, and refuses input that has no others.

    `topics` picks a bag's topics by role, and `lens` overrides the input's own. Ranges and depth
    are read only with `truth`, and may be missing unless it `needs_truth`.
    """

    def __init__(
        self,
        topics: Mapping[str, str] | None = None,
        lens: LensSource | None = None,
        motion: Motion = Motion.IGNORED,
        truth: bool = False,
        needs_truth: bool = True,
    ) -> None:
        self._topics, self._lens, self._motion, self._truth = topics, lens, motion, truth
        self._needs_truth = needs_truth
        self._lens_beside = cache(lens_sources.from_folder)
        self._poses_in = cache(self._read_poses)
        self._first_error: FibiError | None = None

    def read(self, *paths: Path, share: float = 1.0) -> Iterator[RecordedFrame]:
        """Yield every frame in order or, of a bag, that `share` of them, evenly spread."""
        frame = self._first_error = None
        for file in [file for path in paths for file in _files_at(path)]:
            if is_bag(file):
                frames = self._from_bag(file, share)
            else:
                frames = self._from_set(file) if file.is_dir() else self._from_file(file)
            for frame in frames:
                yield frame
        if frame is None and (self._first_error or share == 1):
            raise self._first_error or FibiError(
                f"{paths[0]}: contains no frames. Give another path."
            )

    def count(self, path: Path) -> int:
        """Return the number of frames in a bag."""
        with Bag(path) as bag:
            return bag.counts[Roles(path, bag.types, self._topics).need("camera")]

    def _truth_from(self, read: Callable[[Any], T], where: Any) -> T | None:
        """Return what `read` finds, if the truth is wanted. A topic that the user chose must exist."""
        try:
            return read(where) if self._truth else None
        except FibiError:
            if self._needs_truth or (self._topics or {}).get("front"):
                raise
            return None

    def _skip(self, error: FibiError, what: str, source: Path, count: int = 1) -> None:
        self._first_error = self._first_error or error
        leave_out(what, source, count)

    def _from_bag(self, path: Path, share: float) -> Iterator[RecordedFrame]:
        moving, required = self._motion is not Motion.IGNORED, self._motion is Motion.REQUIRED
        with Bag(path) as bag:
            roles, skipped = Roles(path, bag.types, self._topics), Counter[str]()
            camera, lever_m = roles.need("camera"), shipped_body().lever_m
            lens_of = self._lens or lens_sources.from_bag(bag, roles)
            odom = roles.need("odom") if required else roles.find("odom") if moving else None
            odometry = RecordedOdometry(bag, odom) if odom else None
            front = self._truth_from(roles.need, "front")
            ranges = RecordedRanges(bag, front) if front else None
            for number, (stamp, message) in enumerate(bag.messages(camera)):
                if int((number + 1) * share) == int(number * share):
                    continue
                state, fault = odometry.state_at(stamp) if odometry else None, _BROKEN_FRAMES
                try:
                    if required and not state:
                        fault = "frames that have no odometry"
                        raise FibiError(
                            f"{path}: has no odometry at the times of its frames. "
                            "Record both, at 5 Hz or more."
                        )
                    image = images.from_message(message, str(path))
                except FibiError as error:
                    skipped[fault] += 1
                    self._skip(error, fault, path, skipped[fault])
                    continue
                optics = lens_of(image.shape) if lens_of else None
                pose = Pose.of(state, lever_m) if state else None
                range_m = ranges.range_at(stamp) if ranges else math.nan
                yield RecordedFrame(path, path, stamp, image, optics, moving, pose, state, range_m)

    def _from_set(self, folder: Path) -> Iterator[RecordedFrame]:
        lenses = labelled_set.read_optics(folder)
        for row in labelled_set.read_rows(folder):
            if not (path := folder / row.image).is_file():
                raise FibiError(
                    f"{path}: is in labels.csv, but not on disk. Restore it, or delete its row."
                )
            optics = lenses.get(row.recording)
            for frame in self._from_file(path, optics and lens_sources.from_optics(optics, path)):
                yield frame._replace(range_m=row.range_m if self._truth else math.nan, depth=None)

    def _from_file(self, path: Path, own: LensSource | None = None) -> Iterator[RecordedFrame]:
        lens_of = self._lens or own or self._lens_beside(path.parent)
        folder, is_video = rgbd.set_folder(path.parent), path.suffix.lower() in VIDEO_SUFFIXES
        posed = self._poses_in(folder).get(path.name) if folder != path.parent else None
        if self._motion is Motion.REQUIRED and not posed:
            raise FibiError(
                f"{path}: has no pose. Give a bag, or a folder with rgb/, K.txt and poses.txt."
            )
        for stamp, image in self._decode(path, is_video):
            optics = lens_of(image.shape) if lens_of else None
            if is_video:
                moving = self._motion is not Motion.IGNORED
                yield RecordedFrame(path, path, stamp, image, optics, moving)
                continue
            has_depth = folder != path.parent and (folder / "depth").is_dir()
            photo = folder / "rgb" / path.name
            depth = self._truth_from(rgbd.read_depth, photo) if has_depth else None
            time_s, pose = posed or (stamp, None)
            yield RecordedFrame(path, folder, time_s, image, optics, bool(pose), pose, depth=depth)

    def _decode(self, path: Path, is_video: bool) -> Iterator[tuple[float, images.Image]]:
        try:
            yield from _from_video(path) if is_video else [(0.0, images.read(path))]
        except FibiError as error:
            counted = not (is_video or images.is_readable_kind(path))
            self._skip(error, "files that are empty, broken or too large", path, int(not counted))

    def _read_poses(self, folder: Path) -> dict[str, tuple[float, Pose]]:
        """Return the stamp and pose of each photo in a set's `rgb/`, by its name."""
        if self._motion is Motion.IGNORED or not (file := folder / rgbd.POSES_FILE).exists():
            return {}
        if not (lens_of := self._lens or self._lens_beside(folder / "rgb")):
            if self._motion is Motion.REQUIRED:
                raise rgbd.no_lens(folder)
            remark(f"{file} was not used, since the lens is unknown. Give --fov or K.txt.")
            return {}
        photos = rgbd.photos_in(folder)
        pairs = enumerate(zip(photos, read_poses(file, photos, lens_of), strict=True))
        return {photo.name: (number * POSED_INTERVAL_S, pose) for number, (photo, pose) in pairs}


def _is_labelled_set(folder: Path) -> bool:
    """Tell a set from a folder of photos that has some other `labels.csv`."""
    if not (labels := folder / labelled_set.LABELS_FILE).is_file():
        return False
    with labels.open("rb") as file:  # Without its zeros, UTF-16 is found too.
        has_ranges = b"range_m" in file.read(_HEADER_BYTES).replace(b"\0", b"").lower()
    return has_ranges or (folder / labelled_set.SET_FILE).exists()


def _files_at(path: Path) -> list[Path]:
    if not path.exists():
        raise FibiError(f"{path}: no such file or folder. Check the path.")
    if files := list(_search(path)) if path.is_dir() else [path]:
        return files
    if any(file.suffix.lower() in images.HEIC_SUFFIXES for file in path.rglob("*")):
        raise FibiError(f"{path}: its photos are HEIC, which cannot be read. Convert them to JPEG.")
    raise FibiError(f"{path}: contains no images, videos or bags. Give a folder that does.")


def _search(folder: Path, parents: tuple[Path, ...] = ()) -> Iterator[Path]:
    """Yield the bags, labelled sets, videos and images in a folder, in natural order."""
    if _is_labelled_set(folder):
        yield folder
    elif is_bag(folder):
        for child in folder.glob("[!.]*"):
            if child.suffix.lower() in images.SUFFIXES + images.HEIC_SUFFIXES + VIDEO_SUFFIXES:
                leave_out("pictures that are inside a bag's folder", child)
        yield folder
    elif folder.resolve() not in parents:  # Links may form a loop.
        # In an RGB-D set, the depth maps are no pictures.
        children = [folder / "rgb"] if (folder / "rgb").is_dir() else folder.iterdir()
        for child in sorted(children, key=rgbd.natural_order):
            suffix = child.suffix.lower()
            if child.name.startswith(".") or child.name in _COMPANION_FILES:
                continue
            if child.is_dir():
                yield from _search(child, (*parents, folder.resolve()))
            elif suffix != _ANNOTATION_SUFFIX and (
                suffix in VIDEO_SUFFIXES or is_bag(child) or images.is_readable_kind(child)
            ):
                yield child


def _from_video(path: Path) -> Iterator[tuple[float, images.Image]]:
    # An absolute path can never be taken for one of FFmpeg's protocols.
    video = cv2.VideoCapture(str(path.resolve()))
    count, broken, failures, stamp = 0, 0, 0, 0.0
    try:
        promised, rate_hz = video.get(cv2.CAP_PROP_FRAME_COUNT), video.get(cv2.CAP_PROP_FPS)
        while failures < _MOST_FAILED_READS:
            if (image := video.read()[1]) is None:
                failures += 1
                continue
            count, broken, failures = count + 1, broken + failures, 0
            stamp = video.get(cv2.CAP_PROP_POS_MSEC) / 1000
            yield stamp, image
    finally:
        video.release()
    if not count:
        raise FibiError(f"{path}: not a video that OpenCV can read. Convert it to H.264 MP4.")
    leave_out(_BROKEN_FRAMES, path, broken)
    # Some formats only estimate their count from their length, so the time must fall short too.
    if min(promised - count - broken, promised - 1 - stamp * rate_hz) > _ROUNDING_FRAMES:
        remark(f"{path} is incomplete: only {count} of its {promised:.0f} frames could be read.")
