"""From a camera frame to a collision probability and a clearance on each heading."""

from __future__ import annotations

import math
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from fibi_core.body import Body
from fibi_core.errors import FibiError
from fibi_core.images import Image
from fibi_core.settings import within
from fibi_core.signals import MAX_CLEARANCE_M, Prediction
from fibi_perception.drift import DriftSettings
from fibi_perception.model import MANIFEST_FILE, NETWORK_FILE, Manifest, find_model
from fibi_perception.runtime import load_network

BLIND_CLEARANCE_M = 0.4
"""A frame that shows nothing reads as blocked, and this near."""

_BLACK_LEVEL = 12


@dataclass(frozen=True)
class PredictorSettings:
    model: str
    threads: int = within(1, 64)


@dataclass(frozen=True)
class SightSettings(PredictorSettings):
    """Of the predictor's node, which also measures drift."""

    body: Body
    drift: DriftSettings


def shrink(image: Image, manifest: Manifest) -> Image:
    """The whole frame at the network's size, the same way in training and in flight."""
    width, height = manifest.width, manifest.height
    # Bilinear shrinking aliases past a factor of 2. Halving by area is fast only when it is exact.
    while image.shape[1] >= 2 * width and image.shape[0] >= 2 * height:
        rows, columns = image.shape[0] // 2, image.shape[1] // 2
        even = image[: 2 * rows, : 2 * columns]
        image = cv2.resize(even, (columns, rows), interpolation=cv2.INTER_AREA)
    return cv2.resize(image, (width, height), interpolation=cv2.INTER_LINEAR)


def as_input(image: Image) -> NDArray[np.float32]:
    return image.transpose(2, 0, 1)[None].astype(np.float32, order="C")


class Predictor:
    def __init__(self, settings: PredictorSettings) -> None:
        folder = find_model(settings.model)
        self.manifest = manifest = Manifest.read(folder)
        self._headings_rad = manifest.headings_rad
        try:
            self._infer = load_network(folder / NETWORK_FILE, settings.threads)
            output = self._infer(np.zeros((1, 3, manifest.height, manifest.width), np.float32))
            if output.shape != (1, len(manifest.headings_rad), 2):
                raise ValueError(f"it gives {output.shape}")
        except Exception as error:  # The runtimes' errors share no narrower base class.
            raise FibiError(
                f"{folder / NETWORK_FILE}: damaged, or not what {MANIFEST_FILE} describes "
                f"({' '.join(str(error).split())}). Restore both, or run `fibi train` again."
            ) from None

    def use_camera(self, fov_rad: float) -> None:
        """A head watches a column of the picture, so its heading depends on the lens."""
        spread = math.tan(fov_rad / 2) / math.tan(self.manifest.fov_rad / 2)
        self._headings_rad = tuple(
            math.atan(spread * math.tan(h)) for h in self.manifest.headings_rad
        )

    def predict(self, stamp: float, image: Image) -> Prediction:
        small, heads = shrink(image, self.manifest), len(self._headings_rad)
        if small.max() < _BLACK_LEVEL:  # The network's answer to no light at all is arbitrary.
            return Prediction(
                stamp, self._headings_rad, (1.0,) * heads, (BLIND_CLEARANCE_M,) * heads
            )
        output = self._infer(as_input(small))
        logit, log_clearance = output[0].T.astype(float)
        probability = 0.5 + 0.5 * np.tanh(logit / 2)
        clearance_m = np.minimum(np.exp(log_clearance), MAX_CLEARANCE_M)
        return Prediction(
            stamp, self._headings_rad, tuple(probability.tolist()), tuple(clearance_m.tolist())
        )
