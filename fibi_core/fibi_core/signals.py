"""Defines the values that flow between Fibi's parts, free of ROS.

Units are SI and axes follow REP 103. A `stamp` is the time of measurement, in seconds.
`base_link` is the gondola, where the camera, the sonars and the IMU sit.
"""

from __future__ import annotations

import math
from collections.abc import Iterable
from enum import Enum
from typing import Any, NamedTuple

Vector = tuple[float, float, float]

Box = tuple[float, float, float, float]
"""Left, top, right and bottom, as shares of the picture's width and height."""

CONE_RAD = math.radians(15.0)
"""Full width of the cone in which a clearance is the nearest surface."""

MAX_CLEARANCE_M = 4.0

SONAR_MIN_M = 0.02
SONAR_MAX_M = 4.0

MAX_RUN = 2**31 - 1
MAX_SEED = 2**31 - 1

USUAL_FOV_RAD = math.radians(62.0)
"""The width of a Pi camera's view, which an uncalibrated camera is taken to have."""

PROBE_M = 1.0
"""A collision probability is the chance of a touch when the envelope moves this far."""

_PINNED_M = 0.05


class Mode(str, Enum):
    IDLE = "idle"
    TELEOP = "teleop"
    EXPLORE = "explore"
    FOLLOW = "follow"
    APPROACH = "approach"
    HOLD = "hold"
    GOTO = "goto"
    HOME = "home"
    PATROL = "patrol"
    LAND = "land"


JOURNEYS = Mode.GOTO, Mode.HOME, Mode.PATROL


class Frame(NamedTuple):
    stamp: float
    jpeg: bytes


class Optics(NamedTuple):
    """Holds a lens, as `CameraInfo` gives it. `matrix` is K by rows, and all zeros if unknown."""

    stamp: float
    width: int
    height: int
    matrix: tuple[float, ...]
    distortion: tuple[float, ...] = ()
    distortion_model: str = "plumb_bob"
    """Empty for a lens whose field of view was stated, but which was never calibrated."""

    @classmethod
    def ideal(cls, width: int, height: int, fov_rad: float = USUAL_FOV_RAD) -> Optics:
        """Return a lens with no distortion, to stand in for a calibration."""
        focal = width / 2 / math.tan(fov_rad / 2)
        matrix = focal, 0, (width - 1) / 2, 0, focal, (height - 1) / 2, 0, 0, 1
        return cls(0.0, width, height, matrix)

    @property
    def fov_rad(self) -> float | None:
        """The width of the view, distortion aside, or None if the lens is unknown."""
        sizes = self.width, self.height, self.matrix[0], self.matrix[4]
        known = math.isfinite(sum(self.matrix) + sum(self.distortion)) and min(sizes) > 0
        return 2 * math.atan(self.width / 2 / self.matrix[0]) if known else None

    @property
    def calibrated(self) -> bool:
        return bool(self.fov_rad and self.distortion_model)


class DepthImage(NamedTuple):
    """`metres` holds float32, by rows: along the optical axis, and NaN where unknown."""

    stamp: float
    columns: int
    metres: bytes


class RangeSample(NamedTuple):
    """As in REP 117, `+inf` is no echo and `-inf` is too near."""

    stamp: float
    range_m: float
    reach_m: float = SONAR_MAX_M
    """No echo says nothing of what is further off than this."""


class ImuSample(NamedTuple):
    stamp: float
    gyro: Vector
    accel: Vector


class BatterySample(NamedTuple):
    """The current is negative while the battery discharges."""

    stamp: float
    voltage_v: float
    current_a: float


class ExternalPose(NamedTuple):
    """Holds where motion capture sees the blimp, in a frame of its own whose z is up."""

    stamp: float
    position: Vector
    orientation: tuple[float, float, float, float]
    """A quaternion: x, y, z and w."""


class Prediction(NamedTuple):
    """Holds one entry a heading, from right (negative) to left. The stamp is the frame's."""

    stamp: float
    headings_rad: tuple[float, ...]
    probability: tuple[float, ...]
    clearance_m: tuple[float, ...]
    clearance_low_m: tuple[float, ...] = ()
    """A bound that the true clearance exceeds nine times in ten, if the predictor gives one."""
    stamp_error_s: float = 0.0
    """How long before its stamp the frame was really taken."""

    @property
    def valid(self) -> bool:
        """Whether its arrays agree and are finite. Any node may publish one."""
        low_m = self.clearance_low_m or self.clearance_m
        columns = self.headings_rad, self.probability, self.clearance_m, low_m
        finite = math.isfinite(sum(map(sum, columns)) + self.stamp_error_s)
        return finite and 0.0 in self.headings_rad and len(set(map(len, columns))) == 1


class Detection(NamedTuple):
    """Describes a person or an object in one frame, with the fields of `fibi_msgs/Detection`."""

    label: str
    score: float
    box: Box
    bearing_rad: float
    range_m: float
    cut: bool = False
    facing_rad: float = math.nan
    colours: tuple[float, ...] = ()

    @property
    def valid(self) -> bool:
        return (
            math.isfinite(self.score + self.bearing_rad + sum(self.box)) and 0 < self.range_m < 100
        )


class Detections(NamedTuple):
    stamp: float
    found: tuple[Detection, ...]


class Pick(NamedTuple):
    """Names a spot in the picture, as shares of its width and height."""

    x: float
    y: float


class Activity(NamedTuple):
    """Says what a node is doing, in words, and to which part of the picture, if any."""

    text: str
    box: tuple[float, ...] = ()


class State(NamedTuple):
    """Holds the pose in `odom`, where z is the height above the floor, and the twist in `base_link`."""

    stamp: float
    position: Vector
    roll: float
    pitch: float
    yaw: float
    velocity: Vector
    rates: Vector
    pose_variances: tuple[float, ...] = ()
    """Of x, y, z, roll, pitch and yaw. It is empty if they are exact or unknown."""
    twist_variances: tuple[float, ...] = ()
    """Of the velocity and then of the rates, likewise."""

    @property
    def finite(self) -> bool:
        angles = self.roll + self.pitch + self.yaw
        return math.isfinite(sum(self.position) + angles + sum(self.velocity) + sum(self.rates))

    @property
    def has_external_pose(self) -> bool:
        """Whether an external pose holds `odom` in place. Nothing else keeps its error so small."""
        return bool(self.pose_variances) and self.pose_variances[0] < _PINNED_M**2

    @property
    def level_position(self) -> complex:
        """The position as x + iy."""
        x, y, _ = self.position
        return complex(x, y)

    @property
    def height_m(self) -> float:
        return self.position[2]

    @property
    def forward_mps(self) -> float:
        return self.velocity[0]

    @property
    def left_mps(self) -> float:
        return self.velocity[1]

    @property
    def climb_mps(self) -> float:
        return self.velocity[2]

    @property
    def speed_mps(self) -> float:
        return math.hypot(self.forward_mps, self.left_mps)

    @property
    def turn_radps(self) -> float:
        return self.rates[2]

    def offset_to(self, place: Any) -> Any:
        """Return a level place in `odom`, or an array of them, as ahead + i left of the blimp."""
        return (place - self.level_position) * complex(math.cos(self.yaw), -math.sin(self.yaw))

    def level_velocity(self, lever_m: float) -> complex:
        """Return ahead + i left, without the gondola's swing, which takes the blimp nowhere."""
        roll_radps, pitch_radps, _ = self.rates
        return complex(
            self.forward_mps + lever_m * pitch_radps, self.left_mps - lever_m * roll_radps
        )


class EstimatorStatus(NamedTuple):
    """Says how far `odom` can be trusted. The fields are those of `fibi_msgs/EstimatorStatus`."""

    stamp: float = 0.0
    echo_age_s: float = 0.0
    touchdown: bool = False
    wants_dip: bool = False
    faults: tuple[str, ...] = ()
    reasons: tuple[str, ...] = ()


class GroundVelocity(NamedTuple):
    """Holds the level velocity of the centre of gravity, in `odom`, as the camera sees it."""

    stamp: float
    x_mps: float
    y_mps: float
    covariance: tuple[float, float, float]
    """It holds xx, xy and yy."""
    turn_error_radps: float = 0.0
    """How much faster the camera turned left than `odom` says, which shows the gyro's bias."""
    turn_covariance: tuple[float, float, float] = (0.0, 0.0, 1e4)
    """Of that with x, with y and with itself. A turn looks much like a move sideways."""


class Landmarks(NamedTuple):
    """Holds points on surfaces, in `odom`, placed by their parallax."""

    stamp: float
    points: tuple[Vector, ...]


class Bump(NamedTuple):
    """Holds the change of level velocity, in `odom`, that a felt contact caused."""

    stamp: float
    x_mps: float
    y_mps: float


class Contact(NamedTuple):
    """Holds a simulated contact. `push_n` is the surface's force on the blimp, in `base_link`."""

    stamp: float
    push_n: Vector


class Command(NamedTuple):
    """Asks for a motion. `cause_stamp` is that of the frame behind it. An unset stamp is 0."""

    forward_mps: float = 0.0
    climb_mps: float = 0.0
    turn_radps: float = 0.0
    cause_stamp: float = 0.0
    stamp: float = 0.0
    left_mps: float = 0.0


class Setpoint(NamedTuple):
    """Says what the supervisor asks of the controller. The motors are off unless `armed`."""

    armed: bool = False
    forward_mps: float = 0.0
    turn_radps: float = 0.0
    height_m: float = 0.0
    climb_mps: float = 0.0
    cause_stamp: float = 0.0
    stamp: float = 0.0
    run: int = 0
    must_sink: bool = False
    left_mps: float = 0.0


class Thrust(NamedTuple):
    """Holds each motor's push, from -1 to 1, as a share of its full forward thrust."""

    left: float = 0.0
    right: float = 0.0
    vertical: float = 0.0
    cause_stamp: float = 0.0
    stamp: float = 0.0
    run: int = 0
    armed: bool = False
    sideways: float = 0.0

    @classmethod
    def of(cls, shares: Iterable[float]) -> Thrust:
        """Make one from three or four shares, in the order of `shares`."""
        left, right, vertical, *sideways = shares
        return cls(left, right, vertical, sideways=sideways[0] if sideways else 0.0)

    @property
    def shares(self) -> tuple[float, float, float, float]:
        return self.left, self.right, self.vertical, self.sideways


class FlightState(NamedTuple):
    mode: Mode
    commander: str
    failsafe: str = ""
    reason: str = ""
    notice: str = ""
    places: tuple[str, ...] = ()
    goal: tuple[float, ...] = ()

    @property
    def in_words(self) -> str:
        return (
            f"{self.mode.value}, {self.commander} in command  {self.reason or self.notice}".strip()
        )


class FlightScore(NamedTuple):
    """Says how a simulated flight has gone so far, with the fields of `fibi_msgs/Score`."""

    duration_s: float = 0.0
    distance_m: float = 0.0
    contacts: int = 0
    coverage: float = 0.0
    frames: int = 0
    latency_ms_p50: float = math.nan
    latency_ms_p99: float = math.nan


class FloorMap(NamedTuple):
    """Maps a floor. `cells` go by rows from the corner at `x_m`, `y_m`, each from 0 to 100."""

    cell_m: float
    x_m: float
    y_m: float
    columns: int
    cells: bytes


class Health(NamedTuple):
    """Holds one node's entry in `diagnostics`. An empty `fault` means that all is well."""

    name: str
    fault: str
    figures: dict[str, float]
    warning: str = ""
    """What it gives up in order to keep working."""
