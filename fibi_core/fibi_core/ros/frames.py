"""The base of nodes that run a network on the camera's frames."""

from __future__ import annotations

import time
from collections import deque

from fibi_core.errors import FibiError
from fibi_core.media.images import Image, decode_frame
from fibi_core.messages import topics
from fibi_core.ros.expendable import ExpendableNode
from fibi_core.ros.node import Delivery, S
from fibi_core.signals import Frame

_SHEDDING_WINDOW_S = 5


class FrameNode(ExpendableNode[S]):
    """Works only on the newest frame, so a slow network never falls behind."""

    hang_s = 10  # A Pi takes seconds to load a network, at its first frame.

    def build(self, settings: S) -> None:
        self._inference_ms = 0.0
        self._received = self._processed = self._skipped = 0
        self._counts = deque([(0, 0)], maxlen=_SHEDDING_WINDOW_S)
        self._queue = self.newest_only(self._process)
        self.subscribe(topics.CAMERA, self._on_frame, delivery=Delivery.INLINE)

    def wanted(self) -> bool:
        """Tell whether frames are worth processing just now. It is called under the host's lock."""
        return True

    def due(self, stamp: float) -> bool:
        """Tell whether the newest frame is needed. One that is not is never decoded."""
        return True

    def process(self, stamp: float, image: Image) -> None:
        raise NotImplementedError

    def figures(self) -> dict[str, float]:
        return {"inference_ms": self._inference_ms, "frames_skipped": self._skipped}

    def warning(self) -> str:
        """Say how many frames were lately dropped because it was still busy."""
        received_before, skipped_before = self._counts[0]
        self._counts.append((self._received, self._skipped))
        if not (skipped := self._skipped - skipped_before):
            return ""
        return (
            f"Too slow: it dropped {skipped} of the last {self._received - received_before} "
            f"frames. Each frame takes {self._inference_ms:.0f} ms."
        )

    def _on_frame(self, frame: Frame) -> None:
        if self.wanted():
            self._received += 1
            self._queue(frame)

    def _process(self, frame: Frame) -> None:
        self._processed += 1
        self._skipped = self._received - self._processed
        if not self.due(frame.stamp):
            return
        started = time.perf_counter()
        try:
            self.process(frame.stamp, decode_frame(frame.jpeg))
        except FibiError as error:
            self.report(str(error))
            return
        self._inference_ms = 1000 * (time.perf_counter() - started)
        self.report("")
