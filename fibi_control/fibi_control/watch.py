"""Keeps watch on the supervisor's inputs, and says which failsafes they call for."""

from __future__ import annotations

import math
from dataclasses import dataclass

from fibi_core.body import Fitted
from fibi_core.images import brightest_patch
from fibi_core.settings import within
from fibi_core.signals import Charge, Frame, Health, RangeSample, State

_MOTORS_S = 1.5
_LOOK_EVERY_S = 0.5
_ECHO_LASTS_S = 0.6  # One lost echo must not release the brake.
_SAG_S = 2.0  # Motors that start pull the voltage down for a moment.
_RECOVERY_V = 0.3  # A flat cell creeps back up once its load is gone.
_FULL_CELL_V = 4.4


@dataclass(frozen=True)
class WatchSettings:
    odom_s: float = within(0.1, 2.0)
    sonar_s: float = within(0.3, 5.0)
    blind_s: float = within(1.0, 60.0)
    camera_s: float = within(0.3, 5.0)
    pilot_s: float = within(0.1, 5.0)
    battery_s: float = within(2.0, 60.0)
    cell_v: float = within(2.5, 4.2)
    dark_level: int = within(0, 255)


def cell_voltage(pack_v: float) -> float:
    """Taking the fewest LiPo cells that could give this voltage."""
    return pack_v / max(math.ceil(pack_v / _FULL_CELL_V), 1)


class Watch:
    def __init__(self, settings: WatchSettings, fitted: Fitted, hardware: bool) -> None:
        self._settings, self._fitted, self._hardware = settings, fitted, hardware
        self.state: State | None = None
        self.rivals = ""
        """The topics that have two publishers, in words."""
        self._at: dict[str, float] = {}
        self._front_m = math.inf
        self._jpeg, self._dark = b"", False
        self._motor_fault = ""
        self._battery_low = False
        self.node_failure = ""

    def since(self, event: str, now: float) -> float:
        """Infinite if it never happened, or if the clock has since jumped back."""
        age_s = now - self._at.get(event, -math.inf)
        return age_s if age_s >= 0 else math.inf

    def on_state(self, state: State, now: float) -> None:
        if state.finite:
            self.state, self._at["state"] = state, now

    def on_pilot(self, now: float) -> None:
        self._at["pilot"] = now

    def on_down(self, sample: RangeSample, now: float) -> None:
        if sample.range_m < math.inf:
            self._at["down"] = now

    def on_front(self, sample: RangeSample, now: float) -> None:
        if not math.isnan(sample.range_m):
            self._at["front"] = now
        if sample.range_m < math.inf:
            self._front_m, self._at["echo"] = sample.range_m, now

    def on_frame(self, frame: Frame, now: float) -> None:
        if self.state and abs(self.state.stamp - frame.stamp) > self._settings.camera_s:
            return
        self._at["frame"] = now
        if frame.jpeg != self._jpeg:  # Noise alone makes every true frame differ.
            self._jpeg, self._at["change"] = frame.jpeg, now
        if self.since("look", now) >= _LOOK_EVERY_S:
            self._dark = brightest_patch(frame.jpeg) < self._settings.dark_level
            self._at["look"] = now

    def on_charge(self, charge: Charge, now: float) -> None:
        if not math.isfinite(charge.voltage_v):
            return
        self._at["battery"] = now
        if (
            cell_voltage(charge.voltage_v)
            >= self._settings.cell_v + _RECOVERY_V * self._battery_low
        ):
            self._battery_low, self._at["charged"] = False, now
        elif self.since("charged", now) >= _SAG_S:
            self._battery_low = True

    def on_motors(self, fault: str, now: float) -> None:
        self._motor_fault, self._at["motors"] = fault, now

    def on_node_failure(self, failure: Health) -> None:
        self.node_failure = failure.fault

    def ahead_m(self, now: float) -> float:
        return self._front_m if self.since("echo", now) < _ECHO_LASTS_S else math.inf

    def faults(self, now: float) -> dict[str, str]:
        """Each failsafe's name, with any particulars."""
        limit, fitted, since = self._settings, self._fitted, self.since
        motors_silent = since("motors", now) > _MOTORS_S
        conditions = {
            "second_publisher": bool(self.rivals),
            "motors_lost": self._hardware and (motors_silent or bool(self._motor_fault)),
            "imu_lost": since("state", now) >= limit.odom_s,
            "battery_low": self._battery_low,
            "battery_lost": "battery" in self._at and since("battery", now) > limit.battery_s,
            "down_sonar_lost": fitted.down_sonar and since("down", now) > limit.sonar_s,
            "front_sonar_lost": fitted.front_sonar and since("front", now) > limit.sonar_s,
            "node_failed": bool(self.node_failure),
            "camera_stale": since("frame", now) > limit.camera_s,
            "camera_frozen": since("change", now) > limit.camera_s and not self._dark,
            "camera_dark": self._dark,
            "predictor_silent": since("pilot", now) >= limit.pilot_s,
        }
        particulars = {
            "second_publisher": self.rivals,
            "node_failed": self.node_failure,
            "imu_lost": "" if self.state else "It takes a moment to start.",
            "motors_lost": "" if motors_silent else self._motor_fault,
        }
        return {name: particulars.get(name, "") for name, holds in conditions.items() if holds}
