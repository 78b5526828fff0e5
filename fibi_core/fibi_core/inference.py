"""Runs an ONNX network: on ONNX Runtime, or where that has no build, on numpy or OpenCV."""

from __future__ import annotations

import contextlib
from collections.abc import Callable
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from fibi_core.networks.chain import Chain
from fibi_core.networks.onnx_file import read_graph

Network = Callable[..., NDArray[Any]]
"""A network is a function that takes its inputs by name, as any type of number."""


def load_network(path: Path, threads: int = 1, prefer_numpy: bool = False) -> Network:
    """With `prefer_numpy`, a network that numpy can run does without ONNX Runtime's memory."""
    has_runtime = find_spec("onnxruntime")
    if prefer_numpy or not has_runtime:
        with contextlib.suppress(ValueError):  # The others run more kinds, and explain damage.
            return on_numpy(path)
    return on_onnx_runtime(path, threads) if has_runtime else on_opencv(path)


def on_numpy(path: Path) -> Network:
    return Chain(read_graph(path))


def on_onnx_runtime(path: Path, threads: int) -> Network:
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    options.log_severity_level = 4
    session = onnxruntime.InferenceSession(path, options, providers=["CPUExecutionProvider"])
    return lambda **inputs: session.run(None, _as_floats(inputs))[0]


def on_opencv(path: Path) -> Network:
    network = cv2.dnn.readNetFromONNX(str(path))

    def infer(**inputs: NDArray[Any]) -> NDArray[Any]:
        for name, each in _as_floats(inputs).items():
            network.setInput(each, name)
        return network.forward()

    return infer


def _as_floats(inputs: dict[str, NDArray[Any]]) -> dict[str, NDArray[Any]]:
    return {name: np.ascontiguousarray(each, np.float32) for name, each in inputs.items()}
