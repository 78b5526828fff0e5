"""Turns a trained network into an int8 ONNX model folder."""

from __future__ import annotations

import copy
import tempfile
import warnings
from collections.abc import Iterable
from pathlib import Path

import torch
from onnxruntime import quantization
from torch import nn

from fibi_core.images import Image
from fibi_learning.samples import Array
from fibi_perception.model import NETWORK_FILE, Manifest
from fibi_perception.predictor import as_input

FLOAT_DIR = "float"


class _Calibration(quantization.CalibrationDataReader):
    def __init__(self, images: Iterable[Image]) -> None:
        self._feeds = ({"image": as_input(image)} for image in images)

    def get_next(self) -> dict[str, Array] | None:
        return next(self._feeds, None)


def export(
    network: nn.Module,
    manifest: Manifest,
    images: Iterable[Image],
    folder: Path,
    *,
    keep_float: bool,
) -> None:
    """`images` set the range of each activation, so they should be like the training frames."""
    example = torch.zeros(1, 3, manifest.height, manifest.width)
    with tempfile.TemporaryDirectory(dir=folder) as scratch, warnings.catch_warnings():
        warnings.simplefilter("ignore")
        full, tidy, small = (
            Path(scratch, name) for name in ("full.onnx", "tidy.onnx", "int8.onnx")
        )
        # The tracing exporter folds batch norms, and keeps this machine's paths out of the file.
        torch.onnx.export(
            copy.deepcopy(network).cpu().eval(),
            (example,),
            full,
            input_names=["image"],
            output_names=["prediction"],
            opset_version=13,
            dynamo=False,
        )
        quantization.quant_pre_process(full, tidy, skip_symbolic_shape=True)
        quantization.quantize_static(
            tidy,
            small,
            _Calibration(images),
            # The small dense layers stay in float, or clearances would come out in coarse steps.
            op_types_to_quantize=["Conv", "Add", "Relu", "MaxPool"],
            activation_type=quantization.QuantType.QUInt8,
            quant_format=quantization.QuantFormat.QOperator,  # The only kind that OpenCV 4.6 reads.
            per_channel=True,
            reduce_range=True,  # Full 8-bit weights overflow on x86 processors without VNNI.
        )
        small.replace(folder / NETWORK_FILE)
        if keep_float:
            (folder / FLOAT_DIR).mkdir(exist_ok=True)
            tidy.replace(folder / FLOAT_DIR / NETWORK_FILE)
            manifest.write(folder / FLOAT_DIR)
    manifest.write(folder)
