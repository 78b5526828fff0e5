"""Between `CameraInfo` messages and `Optics`."""

from __future__ import annotations

from fibi_core.conversions import Message, floats, seconds
from fibi_core.signals import Optics


def pack_optics(message: Message, optics: Optics) -> None:
    message.width, message.height = optics.width, optics.height
    message.distortion_model = "plumb_bob"
    message.d = floats((*optics.distortion, 0, 0, 0, 0, 0)[:5])
    message.k = k = floats(optics.matrix)
    message.r = floats((1, 0, 0, 0, 1, 0, 0, 0, 1))
    message.p = [*k[0:3], 0.0, *k[3:6], 0.0, *k[6:9], 0.0]


def unpack_optics(message: Message) -> Optics:
    matrix, distortion = tuple(floats(message.k)), tuple(message.d)
    return Optics(seconds(message.header.stamp), message.width, message.height, matrix, distortion)
