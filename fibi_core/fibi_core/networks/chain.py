"""Runs a plain chain of 8-bit convolutions and dense layers, such as `tiny`, as matrix products.

ARMv6 has no vector unit. There, OpenBLAS multiplies and adds in 1.5 instructions, and OpenCV's
network code in 4. A float32 holds these sums of 8-bit products exactly, so the answers are the same.
"""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from fibi_core.networks.onnx_file import Graph

Array = NDArray[Any]
Layer = Callable[[Array], Array]

_ONLY_VALUE = {"group": 1, "dilations": 1, "alpha": 1, "beta": 1, "axis": 1, "allowzero": 0}


class Chain:
    """Takes a batch of one, by its name. It keeps its buffers, so one thread at a time may call it."""

    def __init__(self, graph: Graph) -> None:
        """Raise a `ValueError` for a network that branches, or has any other kind of layer."""
        self._layers: list[Layer] = []
        try:
            self._input = latest = graph.nodes[0].inputs[0]
            for operator, (source, *weights), (output,), attributes in graph.nodes:
                _require(source == latest)
                usual = _ONLY_VALUE.keys() & attributes.keys()
                _require(all(set(attributes[name]) == {_ONLY_VALUE[name]} for name in usual))
                options = {name: attributes[name] for name in attributes.keys() - usual}
                given = (graph.weights[name] for name in weights)
                self._layers.append(_LAYERS[operator](*given, **options))
                latest = output
        except (LookupError, TypeError) as error:  # An operator, input or attribute that is new.
            raise ValueError(f"it is not a simple chain of layers: {error}") from None
        _require(graph.outputs == [latest])

    def __call__(self, **inputs: Array) -> Array:
        if inputs.keys() != {self._input}:
            raise ValueError(f"its one input is '{self._input}'")
        values = inputs[self._input]
        for layer in self._layers:
            values = layer(values)
        return values


def _require(holds: object) -> None:
    if not holds:
        raise ValueError("it is not a simple chain of layers")


def _quantise(scale: Array, zero: Array) -> Layer:
    _require(scale.size == 1 and zero.dtype == np.uint8)

    def quantise(values: Array) -> Array:
        steps = (values / scale).reshape(-1, values.shape[-1])
        zeros = _filled(steps.shape, int(zero))
        return cv2.add(steps, zeros, dtype=cv2.CV_8U).reshape(values.shape)  # Rounds, and clips.

    return quantise


@functools.lru_cache(maxsize=4)
def _filled(shape: tuple[int, ...], value: int) -> Array:
    return np.full(shape, value, np.float32)


def _dequantise(scale: Array, zero: Array) -> Layer:
    _require(scale.size == 1)
    return lambda values: (values.astype(np.float32) - zero) * scale


def _convolution(
    input_scale: Array,
    input_zero: Array,
    filters: Array,
    filter_scales: Array,
    filter_zeros: Array,
    output_scale: Array,
    output_zero: Array,
    bias: Array,
    *,
    kernel_shape: list[int],
    pads: list[int],
    strides: list[int],
) -> Layer:
    """Make a layer that lists each output pixel's patch as a row, and multiplies by the filters."""
    _require(filters.ndim == 4 and not filter_zeros.any() and not output_zero)  # As after a ReLU.
    matrix = filters.transpose(2, 3, 1, 0).reshape(-1, len(filters)).astype(np.float32, order="C")
    offsets = (bias - int(input_zero) * matrix.sum(axis=0)).astype(np.float32)
    gains = np.broadcast_to(input_scale * filter_scales / output_scale, offsets.shape)
    (top, left, bottom, right), (down, across) = pads, strides

    @functools.lru_cache(maxsize=1)
    def buffers(channels: int, rows: int, columns: int) -> tuple[Array, ...]:
        # Channels come last, so that each row of a patch is one block to copy.
        shape = top + rows + bottom, left + columns + right, channels
        padded = np.full(shape, input_zero, np.float32)
        inside = padded[top : top + rows, left : left + columns].transpose(2, 0, 1)
        patches = sliding_window_view(padded, (*kernel_shape, channels))[::down, ::across]
        pixels = patches.shape[0] * patches.shape[1]
        return inside, patches, np.tile(offsets, (pixels, 1)), np.tile(gains, (pixels, 1))

    def convolve(values: Array) -> Array:
        inside, patches, every_offset, every_gain = buffers(*values.shape[1:])
        if values.flags.c_contiguous:  # A picture's planes, which copy quickest one by one.
            for plane, source in zip(inside, values[0], strict=True):
                plane[...] = source
        else:
            inside[...] = values
        sums = np.ascontiguousarray(patches).reshape(-1, len(matrix)) @ matrix
        sums += every_offset
        steps = cv2.multiply(sums, every_gain, dtype=cv2.CV_8U)  # Rounds, and clips.
        return steps.reshape(1, *patches.shape[:2], -1).transpose(0, 3, 1, 2)

    return convolve


def _dense(weights: Array, bias: Array, *, transB: list[int]) -> Layer:  # noqa: N803
    matrix = weights.T if transB[0] else weights
    return lambda values: values @ matrix + bias


def _reshape(shape: Array) -> Layer:
    _require(shape.all())  # A 0 would stand for the input's own size.
    return lambda values: values.reshape(shape)


_LAYERS: dict[str, Callable[..., Layer]] = {
    "Sub": lambda mean: lambda values: values - mean,
    "Mul": lambda scale: lambda values: values * scale,
    "QuantizeLinear": _quantise,
    "QLinearConv": _convolution,
    "DequantizeLinear": _dequantise,
    "Flatten": lambda: lambda values: values.reshape(1, -1),
    "Gemm": _dense,
    "Relu": lambda: lambda values: np.maximum(values, 0),
    "Reshape": _reshape,
}
