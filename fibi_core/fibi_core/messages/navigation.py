"""Converts the messages of the lasting map: its grid, and goals and paths on it."""

from __future__ import annotations

import array
import math

from fibi_core import places, signals
from fibi_core.geometry import to_euler, to_quaternion
from fibi_core.messages.conversions import Message, message_class, seconds, set_vector, vector_of


def pack_floor_map(message: Message, floor_map: signals.FloorMap) -> None:
    info, message.data = message.info, array.array("b", floor_map.cells)
    info.resolution = floor_map.cell_m
    info.width = floor_map.columns
    info.height = len(floor_map.cells) // floor_map.columns
    set_vector(info.origin.position, (floor_map.x_m, floor_map.y_m, 0.0))


def unpack_floor_map(message: Message) -> signals.FloorMap:
    info, corner = message.info, message.info.origin.position
    return signals.FloorMap(info.resolution, corner.x, corner.y, info.width, message.data.tobytes())


def pack_level_pose(message: Message, pose: places.GoalPose | places.ExternalOrigin) -> None:
    set_vector(message.pose.position, (pose.x_m, pose.y_m, 0.0))
    q = message.pose.orientation
    q.x, q.y, q.z, q.w = to_quaternion(0.0, 0.0, pose.yaw_rad)


def unpack_goal(message: Message) -> places.GoalPose:
    """Read a goal. One that names no frame is in `map`, and a namespace before the frame is dropped."""
    (x_m, y_m, _), q = vector_of(message.pose.position), message.pose.orientation
    frame = message.header.frame_id.rpartition("/")[2] or "map"
    yaw_rad = to_euler(*vector_of(q), q.w)[2]
    return places.GoalPose(seconds(message.header.stamp), x_m, y_m, yaw_rad, frame)


def unpack_origin(message: Message) -> places.ExternalOrigin:
    stamp, x_m, y_m, yaw_rad, _ = unpack_goal(message)
    return places.ExternalOrigin(stamp, x_m, y_m, yaw_rad)


def pack_course(message: Message, course: places.Course) -> None:
    """Write a path, whose poses each face the next one."""
    points, yaw_rad = course.points, 0.0
    message.poses = [message_class("geometry_msgs/PoseStamped")() for _ in points]
    for pose, point, onward in zip(message.poses, points, points[1:] + points[-1:], strict=True):
        pose.header, step = message.header, onward - point
        yaw_rad = math.atan2(step.imag, step.real) if step else yaw_rad
        pack_level_pose(pose, places.GoalPose(course.stamp, point.real, point.imag, yaw_rad))


def unpack_course(message: Message) -> places.Course:
    points = (complex(each.pose.position.x, each.pose.position.y) for each in message.poses)
    return places.Course(seconds(message.header.stamp), tuple(points))
