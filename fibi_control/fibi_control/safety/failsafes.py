"""Lists the failsafes, gravest first. All that are in force apply, and the gravest is reported."""

from __future__ import annotations

from collections.abc import Iterable
from enum import Enum
from typing import NamedTuple


class Response(Enum):
    STOP = "The motors stop."
    LAND = "It lands."
    SINK = "It stops climbing, and then descends."
    LEVEL = "It does not climb."
    HOVER = "Autonomy brakes and hovers; teleop still works."
    HOME = "Fibi's own pilot flies home and lands; teleop still works."
    WARN = "The flight continues."
    LIMIT = "The command is limited."


class Failsafe(NamedTuple):
    name: str
    cause: str
    response: Response
    grounds: bool = False
    """Whether hardware refuses to leave idle for any mode. A HOVER refuses only autonomy."""
    latches: bool = False
    """Whether it outlasts its evidence, until someone asks to fly again."""


LINK_STALLED = Failsafe(
    "link_stalled", "The link to the Pi, or the Pi itself, has stalled.", Response.STOP, True
)
FAILSAFES = (
    Failsafe("estop", "The emergency stop is on, until `fibi stop --clear`.", Response.STOP, True),
    Failsafe(
        "second_publisher", "A sensor or control topic has two publishers.", Response.STOP, True
    ),
    Failsafe("motors_lost", "The motor driver is not ready.", Response.STOP, True),
    LINK_STALLED,
    Failsafe("imu_lost", "The IMU or the estimator sends no fresh data.", Response.STOP, True),
    Failsafe(
        "not_obeying",
        "The blimp does not respond correctly to its motors.",
        Response.STOP,
        latches=True,
    ),
    Failsafe(
        "runaway",
        "It climbs faster and faster above the height limit. The vertical motor is reversed, or "
        "the blimp is too light.",
        Response.STOP,
        latches=True,
    ),
    Failsafe(
        "too_light", "It is too light to come down. Add ballast.", Response.STOP, latches=True
    ),
    Failsafe("imu_false", "The IMU's readings cannot be right.", Response.STOP, True),
    Failsafe(
        "too_heavy",
        "It is too heavy to stay up. Add helium, or remove ballast.",
        Response.LAND,
        latches=True,
    ),
    Failsafe("battery_low", "The battery is low.", Response.LAND, True),
    Failsafe(
        "battery_lost", "The battery monitor has stopped sending readings.", Response.LAND, True
    ),
    Failsafe("down_sonar_false", "The down sonar's range cannot be right.", Response.SINK, True),
    Failsafe("down_sonar_lost", "The down sonar gives no range.", Response.SINK, True),
    Failsafe("down_sonar_noisy", "Many of the down sonar's echoes are noise.", Response.LEVEL),
    Failsafe("node_failed", "A part of the program has failed.", Response.HOVER, latches=True),
    Failsafe("second_pilot", "The pilot's commands have two publishers.", Response.HOVER),
    Failsafe("front_sonar_lost", "The front sonar sends no fresh readings.", Response.HOVER, True),
    Failsafe("front_sonar_false", "The front sonar repeats one range.", Response.HOVER),
    Failsafe("camera_stale", "No fresh frames come from the camera.", Response.HOVER),
    Failsafe("camera_frozen", "The camera repeats one frame.", Response.HOVER),
    Failsafe("camera_dark", "The camera sees only darkness.", Response.HOVER),
    Failsafe("predictor_silent", "The predictor or the pilot sends no fresh data.", Response.HOVER),
    Failsafe("battery_reserve", "The battery is getting low.", Response.HOME),
    Failsafe(
        "badly_trimmed",
        "Keeping the height needs most of the vertical motor's thrust.",
        Response.WARN,
    ),
    Failsafe("motor_at_limit", "A motor has been running at full power.", Response.WARN),
    Failsafe("ceiling", "The blimp is at its height limit.", Response.LIMIT),
    Failsafe("front_brake", "The front sonar detects something ahead.", Response.LIMIT),
    Failsafe("predictor_slow", "Predictions are late or too few.", Response.LIMIT),
    Failsafe("external_pose_lost", "The external pose is not being used.", Response.WARN),
)
_RANKS = {failsafe.name: rank for rank, failsafe in enumerate(FAILSAFES)}


def called_for(names: Iterable[str]) -> list[Failsafe]:
    """Return the failsafes with these names, gravest first. Any other name is ignored."""
    return [FAILSAFES[rank] for rank in sorted(_RANKS[name] for name in names if name in _RANKS)]
