"""Camera frames and `odom` in; `collision`, `ground_velocity` and `landmarks` out."""

from __future__ import annotations

import threading
import time

from fibi_core.errors import FibiError
from fibi_core.images import decode
from fibi_core.ros import topics
from fibi_core.ros.node import FibiNode
from fibi_core.signals import Frame, Optics
from fibi_perception.drift import DriftMeter
from fibi_perception.predictor import Predictor, PredictorSettings


class PredictorNode(FibiNode[PredictorSettings]):
    """Infers on its own thread and only on the newest frame, so a slow network delays nothing."""

    name, schema = "predictor", PredictorSettings

    def build(self, settings: PredictorSettings) -> None:
        self._predictor = Predictor(settings.model, settings.threads)
        self._drift = DriftMeter(settings.drift, settings.body, self._predictor.manifest.fov_rad)
        self._frame: Frame | None = None
        self._waiting = threading.Event()
        self._inference_ms, self._skipped = 0.0, 0
        self._publish = self.publisher(topics.COLLISION)
        self._publish_velocity = self.publisher(topics.GROUND_VELOCITY)
        self._publish_landmarks = self.publisher(topics.LANDMARKS)
        self.subscribe(topics.ODOM, self._drift.on_state)
        self.subscribe(topics.CAMERA, self._on_frame)
        self.subscribe(topics.CAMERA_INFO, self._on_optics)
        self.host.in_background(self._infer)

    def close(self) -> None:
        self._waiting.set()

    def figures(self) -> dict[str, float]:
        return {
            "inference_ms": self._inference_ms,
            "frames_skipped": self._skipped,
            "features_tracked": self._drift.features,
        }

    def _on_optics(self, optics: Optics) -> None:
        self._drift.on_optics(optics)
        if optics.fov_rad:
            self._predictor.use_camera(optics.fov_rad)

    def _on_frame(self, frame: Frame) -> None:
        if self.host.bag_time_s is not None:  # The player waits, so a replay repeats exactly.
            self._predict(frame)
            return
        self._skipped += self._frame is not None
        self._frame = frame
        self._waiting.set()

    def _infer(self) -> None:
        while self._waiting.wait() and not self.host.stopped.is_set():
            with self.host.turn:
                frame, self._frame = self._frame, None
                self._waiting.clear()
            if frame is None or self.host.stopped.is_set():
                return
            self._predict(frame)

    def _predict(self, frame: Frame) -> None:
        started = time.perf_counter()
        try:
            image = decode(frame.jpeg, topics.CAMERA.name)
        except FibiError as error:
            self.report(str(error))
            return
        prediction = self._predictor.predict(frame.stamp, image)
        self._inference_ms = 1000 * (time.perf_counter() - started)
        self.report("")
        self._publish(prediction)
        if sighting := self._drift.on_frame(image, prediction):
            self._publish_velocity(sighting.velocity)
            self._publish_landmarks(sighting.landmarks)


main = PredictorNode.main
