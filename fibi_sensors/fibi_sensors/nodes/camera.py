"""Publishes `camera/image_raw/compressed` and `camera/camera_info` from any camera."""

from __future__ import annotations

import contextlib
import time
from threading import Thread, current_thread

from rclpy.exceptions import InvalidTopicNameException
from rclpy.validate_topic_name import validate_topic_name
from sensor_msgs.msg import CameraInfo, CompressedImage, Image

from fibi_core.errors import FibiError
from fibi_core.media import images
from fibi_core.messages import topics
from fibi_core.messages.camera_info import unpack_optics
from fibi_core.messages.conversions import Message, seconds
from fibi_core.ros.expendable import ExpendableNode
from fibi_core.ros.node import BEST_EFFORT
from fibi_core.signals import Frame
from fibi_sensors.camera import NONE, TOPIC, CameraSettings, FrameEncoder
from fibi_sensors.capture import OPEN_TIMEOUT_S, capture_frames

_RETRY_S = 0.5
_MAX_HUNG_THREADS = 4


class CameraNode(ExpendableNode[CameraSettings]):
    name, schema = "camera", CameraSettings

    def build(self, settings: CameraSettings) -> None:
        self._capture: Thread | None = None
        self._hung_at = 0.0
        self._relayed = settings.source.removeprefix(TOPIC)
        relays = settings.source.startswith(TOPIC)
        if settings.source == NONE or (relays and self._relays_itself()):
            return  # Another node publishes the frames just where they are needed.
        settings.calibration()  # A faulty file stops the start.
        self._publish_frame = self.publisher(topics.CAMERA)
        self._publish_optics = self.publisher(topics.CAMERA_INFO)
        self.in_background(self._relay if relays else self._restart_captures)

    def _relays_itself(self) -> bool:
        try:
            validate_topic_name(self._relayed)
        except InvalidTopicNameException:
            raise FibiError(
                f"camera: '{self._relayed}' is not a valid topic name. Correct it."
            ) from None
        return self.resolve_topic_name(self._relayed) == self.resolve_topic_name(topics.CAMERA.name)

    def _publish(self, encoder: FrameEncoder, stamp: float, picture: bytes | images.Image) -> None:
        jpeg = encoder.encode(picture)
        self._publish_optics(encoder.optics(stamp))
        self._publish_frame(Frame(stamp, jpeg))
        self.report("")

    def _restart_captures(self) -> None:
        """Keep one capture running. A hung one cannot be interrupted, so its thread is left."""
        threads: list[Thread] = []
        while not self.host.stopped.is_set():
            threads = [thread for thread in threads if thread.is_alive()]
            running = self._capture in threads
            if running and time.monotonic() > self._hung_at:
                self.report(
                    "The camera has stopped responding, and will be opened again. If that fails, "
                    "restart Fibi."
                )
                running = False
            if not running and len(threads) < _MAX_HUNG_THREADS:
                self._hung_at = time.monotonic() + self.parameters.settings.hang_s + OPEN_TIMEOUT_S
                self._capture = Thread(target=self.guarded, args=(self._read_camera,), daemon=True)
                threads.append(self._capture)
                self._capture.start()
            self.host.stopped.wait(_RETRY_S)
        if self._capture:
            self._capture.join()

    def _read_camera(self) -> None:
        settings = self.parameters.settings
        try:
            encoder = FrameEncoder(settings)
            with contextlib.closing(capture_frames(settings)) as source:
                for age_s, picture in source:
                    if self.host.stopped.is_set() or self._capture is not current_thread():
                        return
                    self._hung_at = time.monotonic() + settings.hang_s + _RETRY_S
                    if encoder.wants(time.monotonic()):
                        self._publish(encoder, self.stamp() - age_s, picture)
        except FibiError as error:
            self.report(str(error))

    def _relay(self) -> None:
        """Wait until the topic appears, since only then is its type known."""
        encoder = FrameEncoder(self.parameters.settings)
        name = self.resolve_topic_name(self._relayed)

        def republish(message: Message) -> None:
            try:
                raw = isinstance(message, Image)
                picture = images.from_message(message, name) if raw else message.data.tobytes()
                self._publish(encoder, seconds(message.header.stamp) or self.stamp(), picture)
            except FibiError as error:
                self.report(str(error))

        offer = self.newest_only(republish)

        def receive(message: Message) -> None:
            if encoder.wants(time.monotonic()):
                offer(message)

        def receive_lens(message: Message) -> None:
            encoder.source_optics = unpack_optics(message, name)

        beside = name.removesuffix("/compressed").rpartition("/")[0] + "/camera_info"
        if beside != self.resolve_topic_name(topics.CAMERA_INFO.name):
            self.create_subscription(CameraInfo, beside, receive_lens, BEST_EFFORT)
        while not self.host.stopped.wait(_RETRY_S):
            offered = {each.topic_type for each in self.get_publishers_info_by_topic(name)}
            for kind in (CompressedImage, Image):
                if f"sensor_msgs/msg/{kind.__name__}" in offered:
                    self.create_subscription(kind, name, receive, BEST_EFFORT)
                    return
            self.report(f"No node publishes images on {name}. Start the camera's node.")


main = CameraNode.main
