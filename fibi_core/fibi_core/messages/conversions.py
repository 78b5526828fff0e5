"""Converts between ROS messages and Fibi's plain values. Unpacking needs no ROS, so bags use it too.

Each `pack_` fills a fresh message. Every number goes through `float`, because rclpy sends an int
or a numpy scalar in a float field as garbage, silently.
"""

from __future__ import annotations

import array
import importlib
import itertools
import math
import struct
from collections.abc import Iterable
from typing import Any

from fibi_core import signals
from fibi_core.geometry import to_euler, to_quaternion
from fibi_core.signals import CONE_RAD, SONAR_MAX_M, SONAR_MIN_M, Mode, Vector

Message = Any

_FLOAT32 = 7  # As PointField numbers its types.
_POINT = struct.Struct("<3f")
_POINT_FIELDS = [("x", 0, _FLOAT32), ("y", 4, _FLOAT32), ("z", 8, _FLOAT32)]
_UNMEASURED_VARIANCE = 1e6
_DIAGONAL = slice(None, None, 7)  # Of a covariance, which is 6 by 6.
_MAX_LANDMARKS = 1000


def message_class(type_name: str) -> Any:
    """Import the class of a message type, such as `sensor_msgs/Range`."""
    package, _, name = type_name.partition("/")
    return getattr(importlib.import_module(f"{package}.msg"), name)


def seconds(time: Message) -> float:
    return float(time.sec + time.nanosec / 1e9)


def set_time(time: Message, stamp: float) -> None:
    time.sec = int(stamp)
    time.nanosec = min(round((stamp - time.sec) * 1e9), 999_999_999)


def vector_of(message: Message) -> Vector:
    return message.x, message.y, message.z


def set_vector(message: Message, vector: Iterable[float]) -> None:
    message.x, message.y, message.z = map(float, vector)


def floats(values: Iterable[float]) -> list[float]:
    return [float(value) for value in values]


def pack_fields(message: Message, value: Any) -> None:
    """Copy each field of a named tuple to the message's field of that name, if it has one."""
    for name, field in value._asdict().items():
        empty = getattr(message, name, None)
        if name == "cause_stamp":
            set_time(empty, field)
        elif isinstance(empty, float | int | list):
            setattr(message, name, type(empty)(field))
        elif isinstance(empty, str):
            setattr(message, name, field.value if isinstance(field, Mode) else field)
        elif empty is not None:
            setattr(message, name, floats(field))


def unpack_fields(kind: Any, message: Message) -> Any:
    """Make a named tuple from a message's fields. One that an older bag lacks keeps its default."""
    fields: dict[str, Any] = {}
    for name in kind._fields:
        field = getattr(message.header if name == "stamp" else message, name, None)
        if name.endswith("stamp") and field:
            fields[name] = seconds(field)
        elif isinstance(field, float | int | str):
            fields[name] = field
        elif field is not None:
            fields[name] = tuple(field if isinstance(field, list) else field.tolist())
    return kind(**fields)


def pack_nested(field: str, part_type: str, message: Message, value: Any) -> None:
    """Copy a named tuple, one of whose fields holds named tuples that are messages of `part_type`."""
    pack_fields(message, value._replace(**{field: ()}))
    for each in getattr(value, field):
        pack_fields(part := message_class(part_type)(), each)
        getattr(message, field).append(part)


def unpack_nested(kind: Any, field: str, part_kind: Any, message: Message) -> Any:
    parts = tuple(unpack_fields(part_kind, each) for each in getattr(message, field))
    return unpack_fields(kind, message)._replace(**{field: parts})


def pack_frame(message: Message, frame: signals.Frame) -> None:
    message.format = "bgr8; jpeg compressed bgr8"
    message.data = array.array("B", frame.jpeg)


def unpack_frame(message: Message) -> signals.Frame:
    return signals.Frame(seconds(message.header.stamp), message.data.tobytes())


def pack_depth(message: Message, depth: signals.DepthImage) -> None:
    message.encoding, message.width, message.step = "32FC1", depth.columns, 4 * depth.columns
    message.height, message.data = len(depth.metres) // message.step, array.array("B", depth.metres)


def unpack_depth(message: Message) -> signals.DepthImage:
    """Read a depth image. Any other layout than Fibi's own reads as empty."""
    data, width = bytes(message.data), message.width
    ours = message.encoding == "32FC1" and 0 < len(data) == 4 * width * message.height
    return signals.DepthImage(seconds(message.header.stamp), width, data if ours else b"")


def pack_range(message: Message, sample: signals.RangeSample) -> None:
    message.radiation_type = message.ULTRASOUND
    message.field_of_view, message.min_range = CONE_RAD, SONAR_MIN_M
    message.range, message.max_range = float(sample.range_m), float(sample.reach_m)


def reach_m(message: Message) -> float:
    """Return how far a `Range` message's sensor reaches. One that does not say is taken for a sonar."""
    return float(message.max_range) if 0 < message.max_range < math.inf else SONAR_MAX_M


def unpack_range(message: Message) -> signals.RangeSample:
    """Read a range as REP 117 has it.

    Other drivers say "no echo" with the limit of their reach or more, or with zero or less.
    """
    range_m = message.range
    if range_m >= reach_m(message) or -math.inf < range_m <= 0:
        range_m = math.inf
    elif 0 < range_m < message.min_range:
        range_m = math.nan
    stamp = seconds(message.header.stamp)
    return signals.RangeSample(stamp, range_m, min(reach_m(message), SONAR_MAX_M))


def pack_imu(message: Message, sample: signals.ImuSample) -> None:
    message.orientation_covariance[0] = -1.0  # There is no orientation.
    set_vector(message.angular_velocity, sample.gyro)
    set_vector(message.linear_acceleration, sample.accel)


def unpack_imu(message: Message) -> signals.ImuSample:
    gyro, accel = vector_of(message.angular_velocity), vector_of(message.linear_acceleration)
    return signals.ImuSample(seconds(message.header.stamp), gyro, accel)


def pack_battery(message: Message, sample: signals.BatterySample) -> None:
    message.voltage, message.current = float(sample.voltage_v), float(sample.current_a)
    message.present = True
    message.temperature = message.charge = message.percentage = math.nan
    message.capacity = message.design_capacity = math.nan


def unpack_battery(message: Message) -> signals.BatterySample:
    return signals.BatterySample(seconds(message.header.stamp), message.voltage, message.current)


def pack_external_pose(message: Message, pose: signals.ExternalPose) -> None:
    set_vector(message.pose.position, pose.position)
    q = message.pose.orientation
    q.x, q.y, q.z, q.w = floats(pose.orientation)


def unpack_external_pose(message: Message) -> signals.ExternalPose:
    position, q = vector_of(message.pose.position), message.pose.orientation
    return signals.ExternalPose(seconds(message.header.stamp), position, (*vector_of(q), q.w))


def pack_celsius(message: Message, celsius: float) -> None:
    message.temperature = float(celsius)


def unpack_celsius(message: Message) -> float:
    return message.temperature


def pack_pick(message: Message, pick: signals.Pick) -> None:
    set_vector(message.point, (*pick, 0.0))


def unpack_pick(message: Message) -> signals.Pick:
    return signals.Pick(message.point.x, message.point.y)


def pack_state(message: Message, state: signals.State) -> None:
    pose, twist = message.pose.pose, message.twist.twist
    prefix, slash, _ = message.header.frame_id.rpartition("/")
    message.child_frame_id = f"{prefix}{slash}base_link"
    set_vector(pose.position, state.position)
    q = pose.orientation
    q.x, q.y, q.z, q.w = to_quaternion(state.roll, state.pitch, state.yaw)
    set_vector(twist.linear, state.velocity)
    set_vector(twist.angular, state.rates)
    if state.pose_variances:
        message.pose.covariance[_DIAGONAL] = state.pose_variances
    if state.twist_variances:
        message.twist.covariance[_DIAGONAL] = state.twist_variances


def _variances(covariance: Any) -> tuple[float, ...]:
    diagonal = covariance[_DIAGONAL].tolist()
    return tuple(diagonal) if any(diagonal) else ()


def unpack_state(message: Message) -> signals.State:
    pose, twist = message.pose.pose, message.twist.twist
    angles = to_euler(*vector_of(pose.orientation), pose.orientation.w)
    motion = vector_of(twist.linear), vector_of(twist.angular)
    variances = _variances(message.pose.covariance), _variances(message.twist.covariance)
    stamp = seconds(message.header.stamp)
    return signals.State(stamp, vector_of(pose.position), *angles, *motion, *variances)


def pack_ground_velocity(message: Message, velocity: signals.GroundVelocity) -> None:
    set_vector(message.twist.twist.linear, (velocity.x_mps, velocity.y_mps, 0.0))
    xx, xy, yy = velocity.covariance
    message.twist.covariance[14::7] = _UNMEASURED_VARIANCE  # The rest of the diagonal.
    message.twist.covariance[[0, 1, 6, 7]] = xx, xy, xy, yy
    message.twist.twist.angular.z = float(velocity.turn_error_radps)
    xt, yt, tt = velocity.turn_covariance
    message.twist.covariance[[5, 11, 30, 31, 35]] = xt, yt, xt, yt, tt


def unpack_ground_velocity(message: Message) -> signals.GroundVelocity:
    linear, (xx, xy, yy) = message.twist.twist.linear, message.twist.covariance[[0, 1, 7]].tolist()
    level = signals.GroundVelocity(seconds(message.header.stamp), linear.x, linear.y, (xx, xy, yy))
    xt, yt, tt = message.twist.covariance[[5, 11, 35]].tolist()
    turn_radps = message.twist.twist.angular.z
    return (
        level._replace(turn_error_radps=turn_radps, turn_covariance=(xt, yt, tt)) if tt else level
    )


def pack_cloud(message: Message, landmarks: signals.Landmarks) -> None:
    field = message_class("sensor_msgs/PointField")
    message.fields = [field(name=n, offset=at, datatype=t, count=1) for n, at, t in _POINT_FIELDS]
    values = array.array("f", itertools.chain.from_iterable(landmarks.points))
    message.height, message.width, message.is_dense = 1, len(landmarks.points), True
    message.point_step, message.row_step = _POINT.size, _POINT.size * message.width
    message.data = array.array("B", values.tobytes())


def unpack_cloud(message: Message) -> signals.Landmarks:
    """Read a cloud whose points start with x, y and z, as nearly all do. Any other reads as empty."""
    layout = [(field.name, field.offset, field.datatype) for field in message.fields[:3]]
    data, step = bytes(message.data), message.point_step
    starts = range(0, len(data) - _POINT.size + 1, step) if layout == _POINT_FIELDS and step else ()
    points = (_POINT.unpack_from(data, start) for start in starts[:_MAX_LANDMARKS])
    return signals.Landmarks(seconds(message.header.stamp), tuple(points))


def pack_bump(message: Message, bump: signals.Bump) -> None:
    set_vector(message.vector, (bump.x_mps, bump.y_mps, 0.0))


def unpack_bump(message: Message) -> signals.Bump:
    return signals.Bump(seconds(message.header.stamp), message.vector.x, message.vector.y)


def pack_contact(message: Message, contact: signals.Contact) -> None:
    set_vector(message.vector, contact.push_n)


def unpack_contact(message: Message) -> signals.Contact:
    return signals.Contact(seconds(message.header.stamp), vector_of(message.vector))


def pack_scan(message: Message, seen: signals.Prediction) -> None:
    """Write clearances as a scan. Their headings are evenly spaced, and the cap means no return."""
    first, last, cap_m = seen.headings_rad[0], seen.headings_rad[-1], signals.MAX_CLEARANCE_M
    message.angle_min, message.angle_max, message.range_max = floats((first, last, cap_m))
    message.angle_increment = (last - first) / max(len(seen.headings_rad) - 1, 1)
    message.ranges = floats(each if each < cap_m else math.inf for each in seen.clearance_m)


def unpack_scan(message: Message) -> signals.Prediction:
    clearance_m = tuple(min(each, message.range_max) for each in message.ranges)
    headings = (message.angle_min + n * message.angle_increment for n in range(len(clearance_m)))
    return signals.Prediction(seconds(message.header.stamp), tuple(headings), (), clearance_m)


def pack_text(message: Message, text: str) -> None:
    message.data = text


def unpack_text(message: Message) -> str:
    return str(message.data)


def pack_twist(message: Message, command: signals.Command) -> None:
    twist: Message = getattr(message, "twist", message)
    set_vector(twist.linear, (command.forward_mps, command.left_mps, command.climb_mps))
    twist.angular.z = float(command.turn_radps)


def unpack_twist(message: Message) -> signals.Command:
    twist: Message = getattr(message, "twist", message)
    stamp = seconds(message.header.stamp) if hasattr(message, "header") else 0.0
    forward_mps, left_mps, climb_mps = vector_of(twist.linear)
    return signals.Command(forward_mps, climb_mps, twist.angular.z, stamp=stamp, left_mps=left_mps)


def unpack_flight_state(message: Message) -> signals.FlightState:
    """Read a flight state. A mode that this release does not know reads as idle."""
    mode = next((each for each in Mode if each == message.mode), Mode.IDLE)
    return unpack_fields(signals.FlightState, message)._replace(mode=mode)


def pack_health(message: Message, health: signals.Health) -> None:
    status = message_class("diagnostic_msgs/DiagnosticStatus")(name=health.name, hardware_id="fibi")
    status.level = status.ERROR if health.fault else status.WARN if health.warning else status.OK
    status.message = health.fault or health.warning or "OK"
    pair = message_class("diagnostic_msgs/KeyValue")
    status.values = [pair(key=key, value=f"{value:.4g}") for key, value in health.figures.items()]
    message.status = [status]


def unpack_health(message: Message) -> signals.Health:
    """Return the worst entry, without its figures."""
    if worst := max(message.status, key=lambda status: status.level, default=None):
        if worst.level == worst.WARN:
            return signals.Health(worst.name, "", {}, worst.message)
        return signals.Health(worst.name, "" if worst.level == worst.OK else worst.message, {})
    return signals.Health("", "", {})
