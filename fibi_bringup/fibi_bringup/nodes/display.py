"""Turns `odom`, `collision` and `map_fix` into transforms and markers for RViz. It adds the URDF."""

from __future__ import annotations

import math
from dataclasses import dataclass
from importlib.util import find_spec

from geometry_msgs.msg import Point, TransformStamped
from rclpy.qos import DurabilityPolicy, QoSProfile
from std_msgs.msg import ColorRGBA, String
from visualization_msgs.msg import Marker, MarkerArray

from fibi_bringup.urdf import SENSOR_FRAMES, urdf
from fibi_core.alignment import Alignment
from fibi_core.geometry import to_quaternion
from fibi_core.messages import topics
from fibi_core.messages.conversions import set_time
from fibi_core.places import MapFix
from fibi_core.ros.expendable import ExpendableNode
from fibi_core.ros.node import Delivery
from fibi_core.settings.body import Body
from fibi_core.signals import Prediction, State, Vector

_LATCHED = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
_PLACE_DOT_M = 0.2
_PLACE_TEXT_M = 0.3


@dataclass(frozen=True)
class DisplaySettings:
    body: Body


class DisplayNode(ExpendableNode[DisplaySettings]):
    """Makes a message only while something subscribes to it."""

    name, schema = "display", DisplaySettings

    def build(self, settings: DisplaySettings) -> None:
        description = self.create_publisher(String, "robot_description", _LATCHED)
        description.publish(String(data=urdf(settings.body)))
        self._markers = self.create_publisher(MarkerArray, "collision/markers", 10)
        self._places = self.create_publisher(MarkerArray, "places/markers", 10)
        self._truth: State | None = None
        self._fix = MapFix()
        self.subscribe(topics.MAP_FIX, self._on_fix)
        self.subscribe(topics.COLLISION, self._draw)
        if not find_spec("tf2_msgs"):
            self.get_logger().warning(
                "/tf is not published, because tf2_msgs is not installed. The ROS 2 from PyPI "
                "does not include it."
            )
            return
        from tf2_msgs.msg import TFMessage

        fixed = [
            self._transform("base_link", frame, self.stamp(), (0.0, 0.0, 0.0), angles)
            for frame, angles in SENSOR_FRAMES.items()
        ]
        static = self.create_publisher(TFMessage, "/tf_static", _LATCHED)
        static.publish(TFMessage(transforms=fixed))
        moving = self.create_publisher(TFMessage, "/tf", 100)

        def publish(state: State, truth: State | None) -> None:
            moving.publish(TFMessage(transforms=self._moving_transforms(state, truth)))

        def on_odom(state: State) -> None:
            if moving.get_subscription_count() and state.finite:  # Else its thread is not woken.
                self.call(publish, state, self._truth, delivery=Delivery.PROMPT)

        self.subscribe(topics.GROUND_TRUTH, self._on_truth, delivery=Delivery.INLINE)
        self.subscribe(topics.ODOM, on_odom, delivery=Delivery.INLINE)

    def _on_truth(self, truth: State) -> None:
        self._truth = truth

    def _on_fix(self, fix: MapFix) -> None:
        self._fix = fix
        if self._places.get_subscription_count():
            self._places.publish(MarkerArray(markers=self._place_markers(fix)))

    def _place_markers(self, fix: MapFix) -> list[Marker]:
        """Draw each place that has a position as a dot under its name, in place of the last ones."""
        markers = [Marker(action=Marker.DELETEALL)]
        for number, place in enumerate(p for p in fix.places if math.isfinite(p.x_m + p.y_m)):
            dot = Marker(ns="dots", id=number, type=Marker.SPHERE)
            dot.scale.x = dot.scale.y = dot.scale.z = _PLACE_DOT_M
            name = Marker(ns="names", id=number, type=Marker.TEXT_VIEW_FACING, text=place.name)
            name.scale.z = name.pose.position.z = _PLACE_TEXT_M
            for marker in (dot, name):
                marker.pose.position.x, marker.pose.position.y = float(place.x_m), float(place.y_m)
                marker.color = ColorRGBA(r=1.0, g=0.6, b=0.1, a=1.0)
            markers += dot, name
        for marker in markers:
            marker.header.frame_id = f"{self.frame_prefix}map"
        return markers

    def _moving_transforms(self, state: State, truth: State | None) -> list[TransformStamped]:
        """Place the blimp in `odom`, that in `map` and, in the simulator, that in `world` (REP 105)."""
        angles, fix = (state.roll, state.pitch, state.yaw), self._fix
        transforms = [self._transform("odom", "base_link", state.stamp, state.position, angles)]
        frames = {("map", "odom"): Alignment(fix.to_map(0j), fix.yaw_rad)}
        if truth:
            believed = fix.to_map(state.level_position), state.yaw + fix.yaw_rad
            frames["world", "map"] = Alignment.of(truth.level_position, truth.yaw, *believed)
        for (parent, child), (origin, yaw) in frames.items():
            at = origin.real, origin.imag, 0.0
            transforms.append(self._transform(parent, child, state.stamp, at, (0.0, 0.0, yaw)))
        return transforms

    def _transform(
        self, parent: str, child: str, stamp: float, at: Vector, angles: Vector
    ) -> TransformStamped:
        message = TransformStamped(child_frame_id=self.frame_prefix + child)
        message.header.frame_id = self.frame_prefix + parent
        set_time(message.header.stamp, stamp)
        shift, q = message.transform.translation, message.transform.rotation
        shift.x, shift.y, shift.z = map(float, at)
        q.x, q.y, q.z, q.w = to_quaternion(*angles)
        return message

    def _draw(self, prediction: Prediction) -> None:
        """Draw each heading's clearance as a ray, from green to red by the chance of a touch."""
        if not (self._markers.get_subscription_count() and prediction.valid):
            return
        rays = Marker(ns="collision", type=Marker.LINE_LIST)
        rays.header.frame_id = f"{self.frame_prefix}base_link"
        rays.scale.x = 0.03
        rays.lifetime.sec = 1
        set_time(rays.header.stamp, prediction.stamp)
        columns = prediction.headings_rad, prediction.probability, prediction.clearance_m
        for heading, chance, length in zip(*columns, strict=True):
            end = Point(x=length * math.cos(heading), y=length * math.sin(heading))
            rays.points += [Point(), end]
            rays.colors += [ColorRGBA(r=float(chance), g=1.0 - chance, a=1.0)] * 2
        self._markers.publish(MarkerArray(markers=[rays]))


main = DisplayNode.main
