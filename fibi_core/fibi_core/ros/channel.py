"""One topic's traffic among the nodes of one process, which skips DDS."""

from __future__ import annotations

import time
from collections import deque
from collections.abc import Callable
from typing import Any, NamedTuple

_SENDINGS_KEPT = 64
_ROUNDING_NS = 1000
_ENCAPSULATION_BYTES = 4


class _Sending(NamedTuple):
    fingerprint: int
    earliest_ns: int
    latest_ns: int


class Channel:
    """What is also sent through DDS, for listeners outside, comes back as an echo.

    rclpy does not say who published a message. So an echo is told by having the same bytes as a
    message sent from here, and a DDS source time within the very call that sent it.
    """

    def __init__(self) -> None:
        self.callbacks: list[Callable[[Any], None]] = []
        self._sent: deque[_Sending] = deque(maxlen=_SENDINGS_KEPT)

    def send(self, publish: Callable[[bytes], None], data: bytes) -> None:
        """Publish a serialized message, and remember it."""
        earliest_ns = time.time_ns() - _ROUNDING_NS
        publish(data)
        self._sent.append(_Sending(_fingerprint(data), earliest_ns, time.time_ns() + _ROUNDING_NS))

    def is_echo(self, data: bytes, source_ns: int) -> bool:
        return any(
            sent.earliest_ns <= source_ns <= sent.latest_ns
            and sent.fingerprint == _fingerprint(data)
            for sent in reversed(self._sent)
        )


def _fingerprint(data: bytes) -> int:
    """DDS may pad a message with zeros, and say so in its first bytes."""
    return hash(data[_ENCAPSULATION_BYTES:].rstrip(b"\0"))
