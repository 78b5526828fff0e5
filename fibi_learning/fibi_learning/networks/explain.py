"""Shows the pixels that stay active at every depth, by VisualBackProp (Bojarski and others, 2016).

It runs on the model's own file, so it shows the very weights that fly.
"""

from __future__ import annotations

import functools
import math
import unicodedata
from pathlib import Path

import cv2
import numpy as np
import onnx
import onnxruntime
from onnx import helper

from fibi_core.errors import FibiError
from fibi_core.media.images import Image
from fibi_core.optics.lens import shares_of
from fibi_core.signals import MAX_CLEARANCE_M, PROBE_M, Prediction
from fibi_learning.arrays import Array
from fibi_perception.collision.predictor import Predictor
from fibi_perception.models.manifest import NETWORK_FILE
from fibi_perception.models.runtime import as_input
from fibi_perception.models.viewport import Viewport, viewport_for

Colour = tuple[float, float, float]

WIDTH = 480
HEIGHT = 520
_CAPTION_PX = 24
_BARS_PX = 80
_LEGEND_PX = 56
_HALF_BAR_PX = 12
_BACKGROUND = 30
_GLOW = 0, 200, 235
_WHITE = 255, 255, 255
_MEASURED = 255, 190, 90
_LONGEST_CAPTION = 32
_FONT = cv2.FONT_HERSHEY_SIMPLEX


class Explainer:
    """Draws where a collision model looks, and what it predicts."""

    def __init__(self, folder: Path) -> None:
        self.predictor = Predictor(str(folder.resolve()))
        model = onnx.load(folder / NETWORK_FILE)
        # A ResNet's stem and blocks, or a plain network's layers. All end in a ReLU, so a
        # quantised 0 is a true one.
        nodes = model.graph.node
        residual = any(node.op_type == "QLinearAdd" for node in nodes)
        ends = ("MaxPool", "QLinearAdd") if residual else ("QLinearConv",)
        self._layers = [node.output[0] for node in nodes if node.op_type in ends]
        if not self._layers:
            raise FibiError(
                f"{folder}: is not an int8 model, and this command needs one. Give another model."
            )
        model.graph.output.extend(map(helper.make_empty_tensor_value_info, self._layers))
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1  # Waiting threads would spin on the other cores.
        options.log_severity_level = 4
        self._session = onnxruntime.InferenceSession(
            model.SerializeToString(), options, ["CPUExecutionProvider"]
        )

    def saliency(self, image: Image) -> Array:
        """Return a map from 0 to 1 over the network's view, at the size of the first layer.

        Only activity beyond that for a blank frame counts, or the layers' padding would light up
        the edges of every picture.
        """
        small = self._viewport(image).picture(image)
        blank = np.full_like(small, cv2.mean(small)[:3])
        runs = [self._session.run(self._layers, {"image": as_input(i)}) for i in (small, blank)]
        excess = (np.maximum(seen[0], idle[0]) - idle[0] for seen, idle in zip(*runs, strict=True))
        mask, *shallower = sorted((e.mean(axis=0, dtype=np.float32) for e in excess), key=np.size)
        for mean in shallower:
            mask = mean * cv2.resize(mask / (mask.max() or 1), mean.shape[::-1])
        return mask / (mask.max() or 1)

    def glow(self, image: Image) -> Image:
        """Return the saliency as yellow light, to add to a dimmed frame."""
        saliency = self.saliency(image)
        in_frame = self._viewport(image).onto_frame(saliency, saliency.shape, 0.0)
        return (np.sqrt(in_frame)[..., None] * _GLOW).astype(np.uint8)

    def draw(self, image: Image, measured_m: float = math.nan, caption: str = "") -> Image:
        """Return the frame, lit where the network looks, over a bar for each heading and a legend.

        `measured_m` is the true clearance straight ahead, if it is known.
        """
        size = WIDTH, HEIGHT - _CAPTION_PX - _BARS_PX - _LEGEND_PX
        frame, glow = (cv2.resize(each, size) for each in (image, self.glow(image)))
        picture = cv2.addWeighted(frame, 0.6, glow, 1.0, 0.0)
        prediction = self.predictor.predict(0.0, image)
        bars = _bars(prediction, self._viewport(image), measured_m)
        return np.vstack([_caption(caption, prediction, measured_m), picture, bars, _legend()])

    def _viewport(self, image: Image) -> Viewport:
        return viewport_for(self.predictor.optics, image.shape, self.predictor.manifest)


def _caption(text: str, prediction: Prediction, measured_m: float) -> Image:
    """Draw the end of the text on the left, and the clearances straight ahead on the right."""
    strip, base = _strip(_CAPTION_PX), _CAPTION_PX - 8
    # OpenCV's fonts have only ASCII.
    plain = unicodedata.normalize("NFKD", text).encode("ascii", "ignore").decode()
    _write(strip, "".join(filter(str.isprintable, plain))[-_LONGEST_CAPTION:], 4, base)
    strip[:, 250:] = _BACKGROUND
    ahead_m = prediction.clearance_m[prediction.headings_rad.index(0.0)]
    _write(strip, f"predicted {ahead_m:.1f} m", 256, base)
    measured = "not measured" if math.isnan(measured_m) else f"measured {measured_m:.1f} m"
    _write(strip, measured, 368, base, _MEASURED)
    return strip


def _bars(prediction: Prediction, viewport: Viewport, measured_m: float) -> Image:
    """Draw bars as tall as the clearance, and from green to red by the chance of a contact."""
    strip, base = _strip(_BARS_PX), _BARS_PX - 18

    def bar(left: int, right: int, clearance_m: float, colour: Colour) -> None:
        top = base - round((base - 4) * clearance_m / MAX_CLEARANCE_M)
        cv2.rectangle(strip, (left, top), (right, base), colour, cv2.FILLED)

    level = [(-math.tan(heading), 0.0) for heading in prediction.headings_rad]
    columns = [round(WIDTH * share) for share in shares_of(viewport.camera, level)[:, 0].tolist()]
    heads = zip(columns, prediction.probability, prediction.clearance_m, strict=True)
    for column, chance, clearance_m in heads:
        bar(column - _HALF_BAR_PX, column + _HALF_BAR_PX, clearance_m, _colour_of(chance))
        _write(strip, f"{clearance_m:.1f}", column - _HALF_BAR_PX, _BARS_PX - 4)
    if not math.isnan(measured_m):
        left = columns[prediction.headings_rad.index(0.0)] + _HALF_BAR_PX + 2
        bar(left, left + _HALF_BAR_PX, measured_m, _MEASURED)
    return strip


@functools.cache
def _legend() -> Image:
    strip = _strip(_LEGEND_PX)
    entries: list[tuple[list[Colour], str]] = [
        ([_GLOW], "Light: where the network looks"),
        (
            [_colour_of(chance) for chance in (0.0, 0.5, 1.0)],
            f"Predicted clearance in m. Red: a touch within {PROBE_M:g} m is likely",
        ),
        ([_MEASURED], "Measured range, straight ahead"),
    ]
    for row, (colours, words) in enumerate(entries):
        top = 4 + 17 * row
        strip[top : top + 11, 4:28] = np.repeat(colours, 24 // len(colours), axis=0)
        _write(strip, words, 36, top + 10)
    return strip


def _colour_of(chance: float) -> Colour:
    return 60, 220 * (1 - chance), 255 * chance


def _strip(rows: int) -> Image:
    return np.full((rows, WIDTH, 3), _BACKGROUND, np.uint8)


def _write(strip: Image, text: str, left: int, base: int, colour: Colour = _WHITE) -> None:
    cv2.putText(strip, text, (left, base), _FONT, 0.4, colour, lineType=cv2.LINE_AA)
