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
from fibi_core.settings import load, within
from fibi_core.signals import MAX_CLEARANCE_M, Prediction
from fibi_perception.drift import DriftSettings
from fibi_perception.model import MANIFEST_FILE, NETWORK_FILE, Manifest, find_model
from fibi_perception.runtime import load_network

BLIND_CLEARANCE_M = 0.4
"""A black or blown-out frame reads as blocked, and this near."""

_BLANK_CLEARANCE_M, _BLANK_PROBABILITY = 0.9, 0.9
_BLACK_LEVEL, _WHITE_LEVEL, _LEAST_DETAIL = 16, 240, 5
_PATCHES = 12, 8  # Large enough to average the sensor's noise away.


@dataclass(frozen=True)
class PredictorSettings:
    body: Body
    drift: DriftSettings
    model: str
    threads: int = within(1, 64)


def default_model() -> str:
    return load(PredictorSettings, "predictor").model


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
    def __init__(self, model: str, threads: int = 1) -> None:
        folder = find_model(model)
        self.manifest = manifest = Manifest.read(folder)
        self._headings_rad = manifest.headings_rad
        try:
            self._infer = load_network(folder / NETWORK_FILE, threads)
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
        small = shrink(image, self.manifest)
        logit, log_clearance = self._infer(as_input(small))[0].T.astype(float)
        least_probability, most_m = _bounds(small)
        probability = np.maximum(0.5 + 0.5 * np.tanh(logit / 2), least_probability)
        clearance_m = np.minimum(np.exp(log_clearance), most_m)
        return Prediction(
            stamp, self._headings_rad, tuple(probability.tolist()), tuple(clearance_m.tolist())
        )


def _bounds(image: Image) -> tuple[float, float]:
    """The least probability and the most clearance. No model may call an empty frame free."""
    patches = cv2.resize(image, _PATCHES, interpolation=cv2.INTER_AREA)
    if patches.max() < _BLACK_LEVEL or patches.min() > _WHITE_LEVEL:
        return 1.0, BLIND_CLEARANCE_M
    detail = cv2.Laplacian(cv2.cvtColor(patches, cv2.COLOR_BGR2GRAY), cv2.CV_16S)[1:-1, 1:-1]
    if abs(detail).max() <= _LEAST_DETAIL:
        return _BLANK_PROBABILITY, _BLANK_CLEARANCE_M
    return 0.0, MAX_CLEARANCE_M
