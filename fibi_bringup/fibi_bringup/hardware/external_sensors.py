"""Checks a user's own sensors for `fibi doctor`, by listening to their topics."""

from __future__ import annotations

import math
import statistics
import time
from collections.abc import Mapping
from importlib.util import find_spec
from typing import Any

from fibi_control.estimation.sonar_checks import TOUCHDOWN_M
from fibi_core.errors import FibiError
from fibi_core.messages import topics
from fibi_core.messages.conversions import Message
from fibi_core.signals import RangeSample
from fibi_sensors.external import BatteryRelay, ImuRelay, RangeRelay, Relay

_DISCOVERY_S = 8.0
_LISTEN_S = 1.2  # Long enough to start following another clock.
_SPIN_S = 0.05
_LEAST_HZ = {"imu": 10.0, "down_sonar": 5.0, "front_sonar": 5.0}


def listen_to(
    sensor: str, settings: Mapping[str, Any], namespace: str
) -> tuple[list[Any], Message]:
    """Return the readings that a flight would get from an external sensor, and its last message."""
    supervisor = settings["supervisor"]
    source, topic = supervisor.external.sources[sensor], topics.SENSORS[sensor]
    slowest_s = supervisor.watch.battery_s if sensor == "battery" else 1 / _LEAST_HZ[sensor]
    heard = _listen(source, topic, namespace, slowest_s)
    relay = _relay(sensor, settings)
    readings = list(filter(None, (relay.take(message, at) for at, message in heard)))
    if not readings:
        raise FibiError(f"{source}: {relay.refusal or 'Its readings are all NaN.'}")
    period_s = (heard[-1][0] - heard[0][0]) / (len(heard) - 1) if len(heard) > 1 else math.inf
    if period_s > slowest_s:
        raise FibiError(f"{source} is too slow. Publish {1 / slowest_s:g} a second, or more.")
    return readings, heard[-1][1]


def judge_ranger(
    sensor: str, samples: list[RangeSample], message: Message, highest_m: float
) -> str:
    """Say what a ranger reads, or raise why it cannot serve."""
    reach_m = samples[-1].reach_m
    ranges_m = [each.range_m for each in samples if math.isfinite(each.range_m)]
    if sensor == "down_sonar":
        if reach_m < highest_m:
            raise FibiError(f"It reaches {reach_m:.1f} m. Set limits.height_m under that.")
        if message.min_range >= TOUCHDOWN_M:
            raise FibiError(
                f"It cannot measure under {message.min_range:.2f} m, so it cannot detect a landing. "
                f"Use one whose min_range is under {TOUCHDOWN_M} m."
            )
        if not ranges_m:
            raise FibiError("It finds no floor. Uncover it, and publish its range in metres.")
    found = f"{statistics.median(ranges_m):.2f} m" if ranges_m else "Nothing in range"
    return f"{found}, and it reaches {reach_m:.1f} m."


def _relay(sensor: str, settings: Mapping[str, Any]) -> Relay[Any]:
    if sensor == "imu":
        return ImuRelay(settings["imu"])
    if sensor == "battery":
        return BatteryRelay(settings["battery"].external, settings["battery"].rate_hz)
    return RangeRelay(settings["sonars"].external, settings["sonars"].rate_hz)


def _listen(
    source: str, topic: topics.Topic[Any], namespace: str, slowest_s: float
) -> list[tuple[float, Message]]:
    """Return a few seconds of a topic's messages, each with the time of its arrival."""
    if not find_spec("rclpy"):
        raise FibiError(f"It comes on {source}, and listening to that needs rclpy.")
    import rclpy
    from rclpy.executors import SingleThreadedExecutor
    from rclpy.qos import qos_profile_sensor_data

    from fibi_core.ros.dds import ros_context

    heard: list[tuple[float, Message]] = []
    with ros_context([], quick_to_find=False) as context:
        node = rclpy.create_node("doctor", context=context, namespace=namespace)
        node.create_subscription(
            topic.message, source, lambda m: heard.append((time.time(), m)), qos_profile_sensor_data
        )
        executor = SingleThreadedExecutor(context=context)
        executor.add_node(node)
        deadline = time.monotonic() + _DISCOVERY_S + 2 * slowest_s
        while time.monotonic() < deadline and not (
            heard and heard[-1][0] - heard[0][0] > _LISTEN_S
        ):
            executor.spin_once(_SPIN_S)
        publishers = node.get_publishers_info_by_topic(node.resolve_topic_name(source))
        executor.shutdown()
        node.destroy_node()
    wanted = topic.message.__name__
    if others := {each.topic_type.rpartition("/")[2] for each in publishers} - {wanted}:
        raise FibiError(f"{source} carries {min(others)}. Publish {topic.type_name} there.")
    if len(names := {each.node_name for each in publishers}) > 1:
        raise FibiError(f"{source} comes from {' and '.join(sorted(names))}. Stop one.")
    if not heard:
        raise FibiError(
            f"Nothing comes on {source}. Start its node, with this ROS_DOMAIN_ID. "
            "If that runs on another machine, give --peers."
        )
    return heard
