"""Reads `poses.txt`, and holds it against the photos, since a wrong convention reads as wrong depth.

Corners are followed between some pairs of photos. The right poses explain where each one went, by a
place in front of the camera, at a distance that a room could have.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np

from fibi_core.errors import FibiError
from fibi_core.media import images
from fibi_core.media.lens_sources import LensSource
from fibi_core.media.rgbd import read_numbers
from fibi_core.optics import lens
from fibi_core.optics.lens import Array
from fibi_core.pose_history import OPTICAL_AXES, Pose

_PAIRS_CHECKED = 24
_WIDTH_PX = 320
_MOST_CORNERS = 120
_LEAST_CORNERS = 10
_ROUND_TRIP_PX = 1.0
_NOISE_RAD = 0.001
_CLEARLY_BETTER_SHARE = 0.6  # Another convention is to blame if it leaves so little misfit.
_EXPLAINED_SHARE = 0.2  # Of the corners' motion, that is left as misfit.
_UNEXPLAINED_SHARE = 0.6
_UNEXPLAINED_RAD = 0.01
_LEAST_PARALLAX_RAD = 0.003
_FURTHEST_M = 30.0  # For the middle corner. Centimetres make even a desk seem further.
_NEAREST_M = 0.05
_LONGEST_STEP_M = 2.0


class _Pair(NamedTuple):
    """Holds the same corners in a photo and the next, as rays with a depth of 1."""

    first: int
    before: Array
    after: Array


class _Fit(NamedTuple):
    """Holds the medians over a pair's corners."""

    misfit_rad: float
    parallax_rad: float
    inverse_depth: float


def read_poses(path: Path, photos: Sequence[Path], lens_of: LensSource) -> list[Pose]:
    """Return each photo's pose, or refuse poses that the photos contradict."""
    remedy = (
        f"Give 16 numbers, a 4 by 4 camera-to-world matrix, for each of the {len(photos)} photos."
    )
    poses = read_numbers(path, 16 * len(photos), remedy).reshape(-1, 4, 4)
    turns = poses[:, :3, :3]
    rigid = np.allclose(turns @ turns.swapaxes(1, 2), np.eye(3), atol=0.02)
    if not (rigid and np.allclose(poses[:, 3], (0, 0, 0, 1), atol=1e-3)):
        raise FibiError(
            f"{path}: a matrix is not a rotation and a translation, written row by row. {remedy}"
        )
    pairs = list(_pairs(photos, lens_of))
    if fault := _fault_of_convention(poses, pairs) or _fault_of_unit(poses, pairs):
        raise FibiError(f"{path}: {fault}")
    return [Pose(pose[:3, 3], pose[:3, :3]) for pose in poses]


def _fault_of_convention(poses: Array, pairs: Sequence[_Pair]) -> str:
    """Say what is wrong with the poses and how to mend it, or nothing if the photos bear them out."""
    if not pairs:
        return ""
    motion_rad = np.mean([np.median(np.hypot(*(p.after - p.before).T[:2])) for p in pairs])
    most_rad = max(_UNEXPLAINED_SHARE * float(motion_rad), _UNEXPLAINED_RAD)
    misfit_rad = _misfit_rad(poses, pairs)
    others = [(_misfit_rad(other, pairs), words) for other, words in _corrections(poses)]
    best_rad = min(others)[0] + _NOISE_RAD
    beaten = best_rad < _CLEARLY_BETTER_SHARE * (misfit_rad + _NOISE_RAD)
    if beaten and best_rad < _EXPLAINED_SHARE * motion_rad:
        # A straight slide fits several. They are listed from the most usual.
        return "the photos show that " + next(words for rad, words in others if rad < best_rad)
    if beaten or misfit_rad > most_rad:
        return (
            "its poses do not explain how the photos move. Give each photo's camera-to-world "
            "matrix, in the photos' order, with x right, y down and z ahead."
        )
    return ""


def _fault_of_unit(poses: Array, pairs: Sequence[_Pair]) -> str:
    """Say why the poses cannot be in metres, or nothing if they can."""
    if len(poses) < 2:
        return ""
    step_m = np.median(np.linalg.norm(np.diff(poses[:, :3, 3], axis=0), axis=1))
    fits = (_fit(poses, pair) for pair in pairs)
    clear = [fit.inverse_depth for fit in fits if fit.parallax_rad > _LEAST_PARALLAX_RAD]
    depth_m = 1 / np.median(clear) if clear else None
    found = f"by its poses, the camera moves {step_m:.3g} m a frame"
    found += f", and the scene is {depth_m:.4g} m away" if depth_m else ""
    if step_m > _LONGEST_STEP_M or (depth_m and depth_m > _FURTHEST_M):
        return f"{found}. They look like millimetres or centimetres. Give metres."
    return f"{found}. Give metres." if depth_m and depth_m < _NEAREST_M else ""


def _corrections(poses: Array) -> Iterator[tuple[Array, str]]:
    """Yield the poses as they would be after mending each usual mistake, with that mistake in words."""
    inverted = np.linalg.inv(poses)
    yield inverted, "its matrices are world-to-camera. Invert each one."
    yield poses[::-1], "its matrices are in reverse order. Give them in the photos' order."
    transposed, backwards = poses.copy(), poses.copy()
    transposed[:, :3, :3] = inverted[:, :3, :3]
    backwards[:, :3, 3] *= -1
    yield transposed, "its rotations are inverted. Transpose each one."
    yield backwards, "its translations are inverted. Give camera-to-world matrices."
    for axes, name in (
        (np.diag([1.0, -1.0, -1.0]), "OpenGL's (y up, z back)"),
        (OPTICAL_AXES, "a robot's (x ahead, z up)"),
    ):
        change = np.eye(4)
        change[:3, :3] = axes
        remedy = "Give camera-to-world matrices with x right, y down and z ahead."
        yield poses @ change, f"its axes are {name}. {remedy}"
        yield (
            inverted @ change,
            f"its matrices are world-to-camera, with axes that are {name}. {remedy}",
        )


def _misfit_rad(poses: Array, pairs: Sequence[_Pair]) -> float:
    return float(np.mean([_fit(poses, pair).misfit_rad for pair in pairs]))


def _fit(poses: Array, pair: _Pair) -> _Fit:
    """Place each corner as well as the poses allow, in front of the camera."""
    between = np.linalg.inv(poses[pair.first + 1]) @ poses[pair.first]
    turned, move = pair.before @ between[:3, :3].T, between[:3, 3]
    flow = pair.after[:, :2] * turned[:, 2:] - turned[:, :2]
    slide = move[:2] - pair.after[:, :2] * move[2]
    inverse_depth = ((flow * slide).sum(axis=1) / ((slide**2).sum(axis=1) + 1e-18)).clip(0)
    explained = inverse_depth[:, None] * slide
    columns = np.hypot(*(flow - explained).T), np.hypot(*explained.T), inverse_depth
    return _Fit(*np.median(columns, axis=1).tolist())


def _pairs(photos: Sequence[Path], lens_of: LensSource) -> Iterator[_Pair]:
    stride = max(len(photos) // _PAIRS_CHECKED, 1)
    for first in range(0, len(photos) - 1, stride):
        try:
            one, other = images.read(photos[first]), images.read(photos[first + 1])
        except FibiError:  # The reader of frames counts these.
            continue
        width = min(one.shape[1], _WIDTH_PX)
        height = max(round(width * len(one) / one.shape[1]), 1)
        greys = (
            cv2.cvtColor(
                cv2.resize(each, (width, height), interpolation=cv2.INTER_AREA), cv2.COLOR_BGR2GRAY
            )
            for each in (one, other)
        )
        optics, corners = (
            lens.resized(lens_of(one.shape), (height, width)),
            _tracked_corners(*greys),
        )
        if len(corners) >= _LEAST_CORNERS:
            flat = lens.unproject(optics, corners).reshape(-1, 2, 2)
            rays = np.dstack([flat, np.ones((len(flat), 2))])[np.isfinite(flat).all(axis=(1, 2))]
            if len(rays) >= _LEAST_CORNERS:
                yield _Pair(first, rays[:, 0], rays[:, 1])


def _tracked_corners(one: images.Image, other: images.Image) -> Array:
    """Return each corner's pixel in both photos, for those that can be tracked there and back."""
    start = cv2.goodFeaturesToTrack(one, _MOST_CORNERS, 0.01, 6)
    if start is None:
        return np.empty((0, 2, 2))
    there, found, _ = cv2.calcOpticalFlowPyrLK(one, other, start, start.copy())
    back, found_back, _ = cv2.calcOpticalFlowPyrLK(other, one, there, there.copy())
    returned = abs(back - start).max(axis=(1, 2)) < _ROUND_TRIP_PX
    kept = np.logical_and(found, found_back)[:, 0] & returned
    return np.hstack([start, there])[kept]
