"""The base of nodes that run a network on the camera's frames."""

from __future__ import annotations

import threading
import time

from fibi_core.errors import FibiError
from fibi_core.images import Image, decode
from fibi_core.ros import topics
from fibi_core.ros.node import FibiNode, S
from fibi_core.signals import Frame


class FrameNode(FibiNode[S]):
    """Works on its own thread and only on the newest frame, so a slow network delays nothing."""

    def build(self, settings: S) -> None:
        self._frame: Frame | None = None
        self._waiting = threading.Event()
        self._inference_ms, self._skipped = 0.0, 0
        self.subscribe(topics.CAMERA, self._on_frame)
        self.host.in_background(self._work)

    def wanted(self) -> bool:
        """Whether frames are worth looking at just now."""
        return True

    def look(self, stamp: float, image: Image) -> None:
        raise NotImplementedError

    def close(self) -> None:
        self._waiting.set()

    def figures(self) -> dict[str, float]:
        return {"inference_ms": self._inference_ms, "frames_skipped": self._skipped}

    def _on_frame(self, frame: Frame) -> None:
        if not self.wanted():
            return
        if self.host.bag_time_s is not None:  # The player waits, so a replay repeats exactly.
            self._look_at(frame)
            return
        self._skipped += self._frame is not None
        self._frame = frame
        self._waiting.set()

    def _work(self) -> None:
        while self._waiting.wait() and not self.host.stopped.is_set():
            with self.host.turn:
                frame, self._frame = self._frame, None
                self._waiting.clear()
            if frame is None or self.host.stopped.is_set():
                return
            self._look_at(frame)

    def _look_at(self, frame: Frame) -> None:
        started = time.perf_counter()
        try:
            self.look(frame.stamp, decode(frame.jpeg, topics.CAMERA.name))
        except FibiError as error:
            self.report(str(error))
            return
        self._inference_ms = 1000 * (time.perf_counter() - started)
        self.report("")
