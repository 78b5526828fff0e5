"""Depth from motion: a metric depth map for each frame, and how far it can be trusted."""

from __future__ import annotations

import functools
from typing import NamedTuple

import cv2
import numpy as np

from fibi_core.images import Image
from fibi_core.signals import Optics
from fibi_perception.lens import scaled
from fibi_perception.model import DEPTH, Manifest, find_model
from fibi_perception.odometry import Pose
from fibi_perception.runtime import Array, Model, shrink
from fibi_perception.sweep import CHANNELS, History, View, sweep

MOST_DOUBT = 0.25


class DepthMap(NamedTuple):
    guess_m: Array
    """Along the optical axis, for each cell of the rectified frame."""
    doubt: Array
    """The error to expect in each, as a share of it."""
    moving: bool
    """If not, the guess rests on looks alone."""

    def metres(self, shape: tuple[int, ...] | None = None) -> Array:
        """NaN where unknown."""
        size = (shape or self.guess_m.shape)[1::-1]
        known = (cv2.resize(self.doubt, size) < MOST_DOUBT) & self.moving
        return np.where(known, np.exp(cv2.resize(np.log(self.guess_m), size)), np.float32("nan"))


def rectified(image: Image, optics: Optics, manifest: Manifest) -> Image:
    """At the network's size, and with straight lines straight."""
    small = shrink(image, manifest)
    if not any(optics.distortion):
        return small
    maps = _undistortion(optics._replace(stamp=0.0), small.shape[:2])
    return cv2.remap(small, *maps, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)


@functools.lru_cache(maxsize=4)
def _undistortion(optics: Optics, shape: tuple[int, int]) -> tuple[Array, Array]:
    matrix, distortion = scaled(optics, shape)
    return cv2.initUndistortRectifyMap(
        matrix, distortion, np.eye(3), matrix, shape[::-1], cv2.CV_32FC1
    )


class DepthFinder:
    def __init__(self, model: str, threads: int = 1) -> None:
        self._model = Model(find_model(model, (DEPTH,)), threads, sweep=CHANNELS)
        self.manifest = manifest = self._model.manifest
        self.optics = Optics.ideal(manifest.width, manifest.height, manifest.fov_rad)
        self._history = History()

    def find(self, stamp: float, image: Image, pose: Pose | None) -> DepthMap:
        small = rectified(image, self.optics, self.manifest)
        view = View.of(stamp, small, pose or Pose(np.zeros(3), np.eye(3)))
        partners = self._history.partners(view) if pose else []
        matches = sweep(view, partners, scaled(self.optics, small.shape)[0])
        return self.read(small, matches)._replace(moving=bool(partners))

    def read(self, small: Image, matches: Image) -> DepthMap:
        guess_m, doubt = np.exp(self._model(small, sweep=matches).clip(-6, 4))
        return DepthMap(guess_m, doubt, True)
