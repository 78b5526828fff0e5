"""Asks a camera's own ROS node, such as `camera_ros`, about its frames."""

from __future__ import annotations

import os
import time

import rclpy
from rclpy.exceptions import InvalidTopicNameException
from rclpy.signals import SignalHandlerOptions

from fibi_core.errors import FibiError
from fibi_core.messages import topics
from fibi_core.messages.camera_info import unpack_optics
from fibi_core.messages.conversions import Message
from fibi_core.ros.node import BEST_EFFORT
from fibi_core.signals import Optics

_PATIENCE_S = 8.0


def published_optics(image_topic: str, namespace: str) -> Optics | None:
    """Return the `camera_info` beside an image topic of this machine, or None if none comes.

    With no topic named, it is the one that Fibi's own camera driver would publish.
    """
    image_topic = image_topic or topics.CAMERA.name
    os.environ["ROS_AUTOMATIC_DISCOVERY_RANGE"] = "LOCALHOST"
    folder, slash, _ = image_topic.removesuffix("/compressed").rpartition("/")
    heard: list[Message] = []
    rclpy.init(args=[], signal_handler_options=SignalHandlerOptions.NO)
    try:
        node = rclpy.create_node("doctor", namespace=namespace)
        beside = f"{folder}{slash}camera_info"
        node.create_subscription(topics.CAMERA_INFO.message, beside, heard.append, BEST_EFFORT)
        deadline = time.monotonic() + _PATIENCE_S
        while not heard and time.monotonic() < deadline:
            rclpy.spin_once(node, timeout_sec=0.1)
    except InvalidTopicNameException:
        raise FibiError(f"camera: '{image_topic}' is not a valid topic name. Correct it.") from None
    finally:
        rclpy.try_shutdown()
    return unpack_optics(heard[0], image_topic) if heard else None
