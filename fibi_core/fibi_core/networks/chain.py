"""Runs a plain chain of 8-bit convolutions and dense layers, such as `tiny`, as matrix products.

ARMv6 has no vector unit. There, OpenBLAS multiplies and adds in 1.5 instructions, and OpenCV's
network code in 4. A float32 holds these sums of 8-bit products exactly, so the answers are the same.
"""

from __future__ import annotations

import functools
from collections.abc import Callable

import cv2
import numpy as np

from fibi_core.networks.convolution import Array, Convolution, convolution
from fibi_core.networks.onnx_file import Graph

Layer = Callable[[Array], Array]

_ONLY_VALUE = {"group": 1, "dilations": 1, "alpha": 1, "beta": 1, "axis": 1, "allowzero": 0}
_LEVEL_BY_LEVEL = "Sub", "Mul", "QuantizeLinear"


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
        self._table = _table_of_levels(graph, self._layers)

    def __call__(self, **inputs: Array) -> Array:
        if inputs.keys() != {self._input}:
            raise ValueError(f"its one input is '{self._input}'")
        values = inputs[self._input]
        if self._table is None or values.dtype != np.uint8:
            return _through(self._layers, values.astype(np.float32))
        steps = cv2.LUT(values[0].transpose(1, 2, 0), self._table).transpose(2, 0, 1)[None]
        return _through(self._layers[len(_LEVEL_BY_LEVEL) :], steps)


def _through(layers: list[Layer], values: Array) -> Array:
    for layer in layers:
        values = layer(values)
    return values


def _table_of_levels(graph: Graph, layers: list[Layer]) -> Array | None:
    """Return what the first layers make of each level of each colour, if they only rescale those."""
    first = graph.nodes[: len(_LEVEL_BY_LEVEL)]
    if tuple(node.operator for node in first) != _LEVEL_BY_LEVEL:
        return None
    if any(graph.weights[node.inputs[1]].shape != (1, 3, 1, 1) for node in first[:2]):
        return None
    steps = _through(layers[: len(first)], np.arange(256, dtype=np.float32))
    return np.ascontiguousarray(steps[0].transpose(1, 2, 0))


def _require(holds: object) -> None:
    if not holds:
        raise ValueError("it is not a simple chain of layers")


def _quantise(scale: Array, zero: Array) -> Layer:
    _require(scale.size == 1 and zero.dtype == np.uint8)

    def quantise(values: Array) -> Array:
        return np.asarray((np.rint(values / scale) + zero).clip(0, 255), np.uint8)

    return quantise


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
    _require(filters.ndim == 4 and not filter_zeros.any() and not output_zero)  # As after a ReLU.
    _require(kernel_shape == list(filters.shape[2:]) and len(strides) == 2)
    offsets = (bias - int(input_zero) * filters.sum(axis=(1, 2, 3))).astype(np.float32)
    gains = np.broadcast_to(input_scale * filter_scales / output_scale, offsets.shape)
    top, left, bottom, right = pads

    @functools.lru_cache(maxsize=1)
    def prepared(channels: int, rows: int, columns: int) -> tuple[Array, Convolution, Array, Array]:
        shape = top + rows + bottom, left + columns + right, channels
        padded = np.full(shape, input_zero, np.float32)
        inside = padded[top : top + rows, left : left + columns].transpose(2, 0, 1)
        add_up = convolution(padded, filters.transpose(2, 3, 1, 0), strides)
        pixels = add_up().size // len(filters)
        return inside, add_up, np.tile(offsets, (pixels, 1)), np.tile(gains, (pixels, 1))

    def convolve(values: Array) -> Array:
        inside, add_up, every_offset, every_gain = prepared(*values.shape[1:])
        inside[...] = values
        sums = add_up()
        biased = cv2.add(sums.reshape(every_offset.shape), every_offset)
        steps = cv2.multiply(biased, every_gain, dtype=cv2.CV_8U)  # Rounds, and clips.
        return steps.reshape(1, *sums.shape).transpose(0, 3, 1, 2)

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
