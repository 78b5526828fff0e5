"""Camera frames in; `saliency/compressed` out, but only while something subscribes to it."""

from __future__ import annotations

import threading
from dataclasses import dataclass

from fibi_core.errors import FibiError
from fibi_core.images import decode, encode_jpeg
from fibi_core.ros import topics
from fibi_core.ros.node import FibiNode
from fibi_core.signals import Frame
from fibi_perception.model import find_model

_YIELD_S = 0.02  # So that the predictor has each frame first.


@dataclass(frozen=True)
class SaliencySettings:
    model: str


class SaliencyNode(FibiNode[SaliencySettings]):
    name, schema = "saliency", SaliencySettings

    def build(self, settings: SaliencySettings) -> None:
        self._folder, self._topic = (
            find_model(settings.model),
            self.resolve_topic_name(topics.SALIENCY.name),
        )
        self._frame, self._waiting = Frame(0.0, b""), threading.Event()
        self._publish = self.publisher(topics.SALIENCY)
        self.subscribe(topics.CAMERA, self._on_frame)
        self.host.in_background(self._explain)

    def close(self) -> None:
        self._waiting.set()

    def _on_frame(self, frame: Frame) -> None:
        if self.handle.get_count_subscribers(self._topic):
            self._frame = frame
            self._waiting.set()

    def _explain(self) -> None:
        explainer = None
        while self._waiting.wait() and not self.host.stopped.wait(_YIELD_S):
            from fibi_learning.explain import Explainer

            self._waiting.clear()
            try:
                explainer, frame = explainer or Explainer(self._folder), self._frame
                glow = explainer.glow(decode(frame.jpeg, topics.CAMERA.name))
                self._publish(Frame(frame.stamp, encode_jpeg(glow)))
                self.report("")
            except FibiError as error:
                self.report(str(error))
            if self.host.stopped.is_set():
                return


main = SaliencyNode.main
