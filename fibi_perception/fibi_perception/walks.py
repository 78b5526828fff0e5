"""Frames with the camera's pose for each: from a bag with odometry, or from a folder with poses.txt."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

import numpy as np

from fibi_core.bags import Bag, is_bag
from fibi_core.body import shipped_body
from fibi_core.errors import FibiError
from fibi_core.images import Image, decode
from fibi_core.rgbd import photos_in, read_matrix, read_numbers
from fibi_core.signals import Optics
from fibi_perception.footage import Footage
from fibi_perception.odometry import Pose

POSES_FILE = "poses.txt"

_FRAME_S = 0.2  # A folder has no stamps.


class Step(NamedTuple):
    source: Path
    stamp: float
    image: Image
    optics: Optics
    pose: Pose


def walk(path: Path, chosen: Mapping[str, str]) -> Iterator[Step]:
    if (path / POSES_FILE).exists():
        yield from _from_folder(path)
    elif is_bag(path):
        with Bag(path) as bag:
            footage, lever_m = Footage(bag, chosen), shipped_body().lever_m
            for image, state in footage.frames():
                optics = footage.optics or Optics.ideal(image.shape[1], image.shape[0])
                yield Step(path, state.stamp, image, optics, Pose.of(state, lever_m))
    else:
        raise FibiError(f"{path}: give a bag, or a folder with rgb/, K.txt and {POSES_FILE}.")


def _from_folder(folder: Path) -> Iterator[Step]:
    photos, matrix = photos_in(folder), read_matrix(folder)
    remedy = (
        f"Give 16 numbers, a 4 by 4 camera-to-world matrix, for each of the {len(photos)} photos."
    )
    poses = read_numbers(folder / POSES_FILE, 16 * len(photos), remedy).reshape(-1, 4, 4)
    turns = poses[:, :3, :3]
    rigid = np.allclose(turns @ turns.swapaxes(1, 2), np.eye(3), atol=0.02)
    if not (rigid and np.allclose(poses[:, 3], (0, 0, 0, 1), atol=1e-3)):
        raise FibiError(
            f"{folder / POSES_FILE}: a matrix is no rotation and move, by rows. {remedy}"
        )
    for number, (photo, pose) in enumerate(zip(photos, poses, strict=True)):
        image = decode(photo.read_bytes(), str(photo))
        optics = Optics(0.0, image.shape[1], image.shape[0], matrix)
        yield Step(photo, number * _FRAME_S, image, optics, Pose(pose[:3, 3], pose[:3, :3]))
