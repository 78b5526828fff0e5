"""Every topic: its name, its message type, its frame and the plain value that it carries.

Nodes, the recorder, replays and reports all read this table. It works without ROS.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any, Generic, TypeVar

from fibi_core import places, signals
from fibi_core.messages import conversions as c
from fibi_core.messages import navigation as nav
from fibi_core.messages.camera_info import pack_optics, unpack_optics

V = TypeVar("V")

SET_MODE = "set_mode"
ESTOP = "estop"
HARDWARE_ESTOP = "hardware/estop"
ADAPT = "adapt"


@dataclass(frozen=True)
class Topic(Generic[V]):
    """A topic whose messages are converted to and from values of type `V`."""

    name: str
    type_name: str
    frame: str
    pack: Callable[[c.Message, V], None]
    unpack: Callable[[c.Message], V]
    reliable: bool = False
    """Whether subscriptions insist on every message, as they must where one may come alone."""
    latched: bool = False
    """Whether it only repeats one value for late subscribers, so that a bag's file needs just one."""

    @cached_property
    def message(self) -> type:
        """The class of its messages, which needs ROS."""
        return c.message_class(self.type_name)

    def to_message(self, value: V, now: float, frame_prefix: str = "") -> c.Message:
        """Return the value as a message. `now` stamps a value that has no time of its own."""
        message = self.message()
        if hasattr(message, "header"):
            c.set_time(message.header.stamp, getattr(value, "stamp", 0.0) or now)
            message.header.frame_id = self.frame and frame_prefix + self.frame
        self.pack(message, value)
        return message


def _by_fields(name: str, type_name: str, frame: str, kind: type[V]) -> Topic[V]:
    """Make a topic whose message and value have fields of the same names."""
    return Topic(name, type_name, frame, c.pack_fields, partial(c.unpack_fields, kind))


def _nested(
    name: str, type_name: str, frame: str, kind: type[V], field: str, part: type
) -> Topic[V]:
    """Make such a topic, with one field that lists parts. A part's message has its class's name."""
    pack = partial(c.pack_nested, field, f"fibi_msgs/{part.__name__}")
    return Topic(name, type_name, frame, pack, partial(c.unpack_nested, kind, field, part))


# Sensors.
CAMERA = Topic(
    "camera/image_raw/compressed",
    "sensor_msgs/CompressedImage",
    "camera_optical",
    c.pack_frame,
    c.unpack_frame,
)
CAMERA_INFO = Topic(
    "camera/camera_info", "sensor_msgs/CameraInfo", "camera_optical", pack_optics, unpack_optics
)
SONAR_FRONT = Topic("sonar/front", "sensor_msgs/Range", "sonar_front", c.pack_range, c.unpack_range)
SONAR_DOWN = replace(SONAR_FRONT, name="sonar/down", frame="sonar_down")
IMU = Topic("imu/data_raw", "sensor_msgs/Imu", "imu_link", c.pack_imu, c.unpack_imu)
BATTERY = Topic(
    "battery", "sensor_msgs/BatteryState", "base_link", c.pack_battery, c.unpack_battery
)
TEMPERATURE = Topic(
    "temperature", "sensor_msgs/Temperature", "base_link", c.pack_celsius, c.unpack_celsius
)
EXTERNAL_POSE = Topic(
    "external_pose",
    "geometry_msgs/PoseStamped",
    "mocap",
    c.pack_external_pose,
    c.unpack_external_pose,
)
SENSORS: dict[str, Topic[Any]] = {
    "front_sonar": SONAR_FRONT,
    "down_sonar": SONAR_DOWN,
    "imu": IMU,
    "battery": BATTERY,
}
"""The sensors that may be external, by their names in the settings."""

# Perception and estimation.
COLLISION = _by_fields(
    "collision", "fibi_msgs/CollisionPrediction", "base_link", signals.Prediction
)
DEPTH = Topic("depth/image", "sensor_msgs/Image", "camera_optical", c.pack_depth, c.unpack_depth)
DEPTH_INFO = replace(CAMERA_INFO, name="depth/camera_info")
PEOPLE = _nested(
    "people", "fibi_msgs/Detections", "base_link", signals.Detections, "found", signals.Detection
)
TARGETS = replace(PEOPLE, name="targets")
GROUND_VELOCITY = Topic(
    "ground_velocity",
    "geometry_msgs/TwistWithCovarianceStamped",
    "odom",
    c.pack_ground_velocity,
    c.unpack_ground_velocity,
)
LANDMARKS = Topic("landmarks", "sensor_msgs/PointCloud2", "odom", c.pack_cloud, c.unpack_cloud)
ODOM = Topic("odom", "nav_msgs/Odometry", "odom", c.pack_state, c.unpack_state)
ESTIMATOR_STATUS = _by_fields(
    "estimator_status", "fibi_msgs/EstimatorStatus", "", signals.EstimatorStatus
)
EXTERNAL_ORIGIN = Topic(
    "external_origin", "geometry_msgs/PoseStamped", "odom", nav.pack_level_pose, nav.unpack_origin
)
BUMP = Topic("bump", "geometry_msgs/Vector3Stamped", "odom", c.pack_bump, c.unpack_bump)

# The lasting map.
MAP = Topic("map", "nav_msgs/OccupancyGrid", "map", nav.pack_floor_map, nav.unpack_floor_map)
MAP_FIX = _nested("map_fix", "fibi_msgs/MapFix", "map", places.MapFix, "places", places.Place)
NAME_PLACE = Topic("name_place", "std_msgs/String", "", c.pack_text, c.unpack_text, reliable=True)
FORGET_PLACE = replace(NAME_PLACE, name="forget_place")
GOAL_POSE = Topic(
    "goal_pose",
    "geometry_msgs/PoseStamped",
    "map",
    nav.pack_level_pose,
    nav.unpack_goal,
    reliable=True,
)
PROGRESS = _by_fields("pilot/progress", "fibi_msgs/Progress", "", places.Progress)

# Commands.
CMD_VEL = Topic("cmd_vel", "geometry_msgs/Twist", "", c.pack_twist, c.unpack_twist, reliable=True)
CMD_VEL_STAMPED = replace(
    CMD_VEL, name="cmd_vel_stamped", type_name="geometry_msgs/TwistStamped", frame="base_link"
)
EXTERNAL_CMD_VEL = replace(CMD_VEL, name="external_cmd_vel", reliable=False)
EXTERNAL_CMD_VEL_STAMPED = replace(CMD_VEL_STAMPED, name="external_cmd_vel_stamped", reliable=False)
PICK = Topic(
    "follow/pick", "geometry_msgs/PointStamped", "", c.pack_pick, c.unpack_pick, reliable=True
)
PILOT = _by_fields("pilot/command", "fibi_msgs/PilotCommand", "base_link", signals.Command)
SETPOINT = _by_fields("setpoint", "fibi_msgs/Setpoint", "base_link", signals.Setpoint)
THRUST = _by_fields("thrust", "fibi_msgs/Thrust", "base_link", signals.Thrust)

# Status.
FLIGHT_STATE = Topic(
    "flight_state", "fibi_msgs/FlightState", "", c.pack_fields, c.unpack_flight_state
)
PILOT_ACTIVITY = _by_fields("pilot/activity", "fibi_msgs/Activity", "", signals.Activity)
ADAPTER_ACTIVITY = replace(PILOT_ACTIVITY, name="adapter/activity")
DIAGNOSTICS = Topic(
    "diagnostics", "diagnostic_msgs/DiagnosticArray", "", c.pack_health, c.unpack_health
)
MOTOR_STATUS = replace(DIAGNOSTICS, name="motor_status")
NODE_FAILURE = replace(DIAGNOSTICS, name="node_failure", reliable=True)

# The simulator's.
GROUND_TRUTH = replace(ODOM, name="sim/ground_truth", frame="world")
SIM_MAP = Topic(
    "sim/map",
    "nav_msgs/OccupancyGrid",
    "world",
    nav.pack_floor_map,
    nav.unpack_floor_map,
    latched=True,
)
CONTACT = Topic(
    "sim/contact", BUMP.type_name, "base_link", c.pack_contact, c.unpack_contact, reliable=True
)
SCORE = _by_fields("sim/score", "fibi_msgs/Score", "", signals.FlightScore)

ALL: tuple[Topic[Any], ...] = tuple(
    each for each in vars().copy().values() if isinstance(each, Topic)
)
"""The topics that are recorded, which are all those above."""

SALIENCY = replace(CAMERA, name="saliency/compressed")
PLAN = Topic("plan", "nav_msgs/Path", "map", nav.pack_course, nav.unpack_course)
SCAN = Topic("scan", "sensor_msgs/LaserScan", "base_link", c.pack_scan, c.unpack_scan)


def as_recorded(topic: Topic[V]) -> Topic[V]:
    """Return the topic on which a replay puts what the recording had on `topic`."""
    return replace(topic, name=f"recorded/{topic.name}")
