"""Reads the nodes and weights of an ONNX file. The blimp carries neither `onnx` nor protobuf."""

from __future__ import annotations

from collections import defaultdict
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

# Protobuf's wire types.
_VARINT = 0
_SIZED = 2
_FIXED_BYTES = {1: 8, 5: 4}

# The numbers of the fields in onnx.proto.
_MODEL = {7: "graph"}
_GRAPH = {1: "node", 5: "initializer", 12: "output"}
_VALUE_INFO = {1: "name"}
_NODE = {1: "input", 2: "output", 4: "op_type", 5: "attribute"}
_ATTRIBUTE = {1: "name", 2: "f", 3: "i", 8: "ints"}
_TENSOR = {1: "dims", 2: "data_type", 4: "float_data", 5: "int32_data", 8: "name", 9: "raw_data"}
_DATA_TYPES = {1: "<f4", 2: "u1", 3: "i1", 6: "<i4", 7: "<i8"}


class Node(NamedTuple):
    operator: str
    inputs: list[str]
    outputs: list[str]
    attributes: dict[str, list[float]]
    """Each holds its numbers, which for text or a tensor are none."""


class Graph(NamedTuple):
    nodes: list[Node]
    weights: dict[str, NDArray[Any]]
    outputs: list[str]


def read_graph(path: Path) -> Graph:
    """Raise a `ValueError` if the file is damaged, or stores a weight in a way that is not read."""
    try:
        graph = _fields(_fields(memoryview(path.read_bytes()), _MODEL)["graph"][0], _GRAPH)
        tensors = (_fields(each, _TENSOR) for each in graph["initializer"])
        return Graph(
            [_node(_fields(each, _NODE)) for each in graph["node"]],
            {_text(tensor["name"][0]): _array(tensor) for tensor in tensors},
            [_text(_fields(each, _VALUE_INFO)["name"][0]) for each in graph["output"]],
        )
    except (LookupError, TypeError, OverflowError) as error:
        raise ValueError(f"it is not ONNX as Fibi writes it: {error}") from None


def _node(node: dict[str, list[Any]]) -> Node:
    attributes = (_fields(each, _ATTRIBUTE) for each in node["attribute"])
    numbers = {
        _text(each["name"][0]): _floats(each["f"]).tolist() + _integers(each["i"] + each["ints"])
        for each in attributes
    }
    inputs, outputs = list(map(_text, node["input"])), list(map(_text, node["output"]))
    return Node(_text(node["op_type"][0]), inputs, outputs, numbers)


def _array(tensor: dict[str, list[Any]]) -> NDArray[Any]:
    kind = _DATA_TYPES[tensor["data_type"][0]]
    if tensor["int32_data"]:
        values = np.array(_integers(tensor["int32_data"]), kind)
    else:
        values = np.frombuffer(b"".join(tensor["raw_data"] + tensor["float_data"]), kind)
    return values.reshape(_integers(tensor["dims"]))


def _text(data: memoryview) -> str:
    return str(data, "utf-8")


def _floats(parts: list[memoryview]) -> NDArray[np.float32]:
    return np.frombuffer(b"".join(parts), "<f4")


def _integers(parts: list[int | memoryview]) -> list[int]:
    """List a repeated field's integers, which may come one by one or packed."""
    numbers = []
    for part in parts:
        if isinstance(part, int):
            numbers.append(part)
            continue
        while part:
            number, part = _varint(part)
            numbers.append(number)
    return numbers


def _fields(data: memoryview, names: dict[int, str]) -> dict[str, list[Any]]:
    """Split a message into the values of each named field. A field that it lacks has none."""
    fields: dict[str, list[Any]] = defaultdict(list)
    while data:
        key, data = _varint(data)
        number, wire_type = divmod(key, 8)
        value: int | memoryview
        if wire_type == _VARINT:
            value, data = _varint(data)
        else:
            size, data = _varint(data) if wire_type == _SIZED else (_FIXED_BYTES[wire_type], data)
            if not 0 <= size <= len(data):
                raise ValueError("it is incomplete")
            value, data = data[:size], data[size:]
        if number in names:
            fields[names[number]].append(value)
    return fields


def _varint(data: memoryview) -> tuple[int, memoryview]:
    """Return the signed 64-bit integer that `data` begins with, and what follows it."""
    number = 0
    for index, byte in enumerate(data[:10]):
        number |= (byte & 0x7F) << 7 * index
        if byte < 0x80:
            return number - (number >> 63 << 64), data[index + 1 :]
    raise ValueError("a number in it does not end")
