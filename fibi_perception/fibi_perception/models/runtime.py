"""Feeds and runs a model folder."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from fibi_core.errors import FibiError
from fibi_core.inference import load_network
from fibi_core.media.images import Image
from fibi_perception.models.manifest import MANIFEST_FILE, NETWORK_FILE, Manifest

Array = NDArray[Any]


def shrink(image: Image, manifest: Manifest) -> Image:
    """Bring the whole frame to the network's size, the same way in training and in flight."""
    return shrink_to(image, manifest.width, manifest.height)


def shrink_to(image: Image, width: int, height: int) -> Image:
    # Bilinear shrinking aliases past a factor of 2. Halving by area is fast only when it is exact.
    while image.shape[1] >= 2 * width and image.shape[0] >= 2 * height:
        rows, columns = image.shape[0] // 2, image.shape[1] // 2
        even = image[: 2 * rows, : 2 * columns]
        image = cv2.resize(even, (columns, rows), interpolation=cv2.INTER_AREA)
    return cv2.resize(image, (width, height), interpolation=cv2.INTER_LINEAR)


def as_input(image: Image) -> NDArray[np.float32]:
    return _batch_of(image).astype(np.float32, order="C")


def _batch_of(image: Image) -> Array:
    return image.transpose(2, 0, 1)[None]


class Model:
    def __init__(
        self, folder: Path, threads: int = 1, prefer_numpy: bool = False, **other_channels: int
    ) -> None:
        """Load a model. `other_channels` gives the depth of each input beside the image."""
        self.manifest = manifest = Manifest.read(folder)
        blanks = {
            name: np.zeros((*manifest.cells, count)) for name, count in other_channels.items()
        }
        try:
            self._infer = load_network(folder / NETWORK_FILE, threads, prefer_numpy)
            output = self(np.zeros((manifest.height, manifest.width, 3)), **blanks)
            if output.shape != manifest.output_shape[1:]:
                raise ValueError(f"it gives {output.shape}")
        except Exception as error:  # The runtimes' errors share no narrower base class.
            raise damaged(folder, error) from None

    def __call__(self, image: Image, **maps: Array) -> Array:
        """Run it on an image from `shrink`. Channels come last going in, and first coming out."""
        inputs = {"image": image, **maps}
        return self._infer(**{name: _batch_of(each) for name, each in inputs.items()})[0]


def damaged(folder: Path, error: Exception) -> FibiError:
    return FibiError(
        f"{folder / NETWORK_FILE}: damaged, or not what {MANIFEST_FILE} describes "
        f"({' '.join(str(error).split())}). Restore both, or run `fibi train` again."
    )


def chance(logit: Array) -> Array:
    return 0.5 + 0.5 * np.tanh(logit / 2)
