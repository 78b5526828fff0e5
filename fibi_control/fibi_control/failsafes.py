"""The failsafes, gravest first. All that are in force apply, and the gravest is reported."""

from __future__ import annotations

from enum import Enum
from typing import NamedTuple


class Response(Enum):
    STOP = "The motors stop."
    LAND = "It lands."
    SINK = "It never climbs, and then descends."
    HOVER = "Autonomy brakes and hovers; teleop still works."
    LIMIT = "The command is limited."


class Failsafe(NamedTuple):
    name: str
    cause: str
    response: Response
    grounds: bool = False
    """Whether hardware refuses to leave idle for any mode. A HOVER refuses only autonomy."""


FAILSAFES = (
    Failsafe("estop", "The emergency stop is on, until `fibi stop --clear`.", Response.STOP, True),
    Failsafe(
        "second_publisher", "A sensor or control topic has two publishers.", Response.STOP, True
    ),
    Failsafe("motors_lost", "The motor driver is not ready.", Response.STOP, True),
    Failsafe("imu_lost", "The IMU or the estimator is silent.", Response.STOP, True),
    Failsafe("battery_low", "The battery is low.", Response.LAND, True),
    Failsafe("battery_lost", "The battery monitor has gone silent.", Response.LAND, True),
    Failsafe("down_sonar_lost", "The down sonar gives no range.", Response.SINK, True),
    Failsafe("node_failed", "A part of the program has failed.", Response.HOVER),
    Failsafe("front_sonar_lost", "The front sonar is silent.", Response.HOVER, True),
    Failsafe("camera_stale", "No fresh frames come from the camera.", Response.HOVER),
    Failsafe("camera_frozen", "The camera repeats one frame.", Response.HOVER),
    Failsafe("camera_dark", "The camera sees only darkness.", Response.HOVER),
    Failsafe("predictor_silent", "The predictor or the pilot is silent.", Response.HOVER),
    Failsafe("ceiling", "The blimp is at its height limit.", Response.LIMIT),
    Failsafe("front_brake", "The front sonar hears something ahead.", Response.LIMIT),
)
