"""Keeps watch on the supervisor's inputs, and says which failsafes they call for."""

from __future__ import annotations

import math
from dataclasses import dataclass

from fibi_control.estimation.estimator import OLDEST_ECHO_S
from fibi_control.estimation.sonar_checks import TOUCHDOWN_M, FrozenRange
from fibi_control.safety.failsafes import LINK_STALLED
from fibi_control.safety.reserve import Reserve
from fibi_core.clocks import BlimpClock, SourceClock, stamps_in_words
from fibi_core.media.images import brightest_patch
from fibi_core.settings.body import Fitted
from fibi_core.settings.schema import within
from fibi_core.settings.wiring import External
from fibi_core.signals import (
    SONAR_MAX_M,
    BatterySample,
    Command,
    EstimatorStatus,
    Frame,
    RangeSample,
    State,
)

_MOTOR_STATUS_TIMEOUT_S = 1.5
_DARK_CHECK_EVERY_S = 0.5
_ECHO_LASTS_S = 0.6  # One lost echo must not release the brake.
_SAG_S = 2.0  # Motors that start pull the voltage down for a moment.
_RECOVERY_V = 0.3  # A flat cell creeps back up once its load is gone.
_FULL_CELL_V = 4.4
_MOVING_MPS = 0.08
_TURNING_RADPS = 0.2
_STALL_MISLEADS_S = 10.0
_PING_GAP_S = 0.25  # Longer than a working sonar is ever quiet, at the shipped rates.


@dataclass(frozen=True)
class HealthSettings:
    odom_s: float = within(0.1, 2.0)
    sonar_s: float = within(0.3, 5.0)
    blind_s: float = within(1.0, 60.0)
    camera_s: float = within(0.3, 5.0)
    pilot_s: float = within(0.1, 5.0)
    battery_s: float = within(2.0, 60.0)
    cell_v: float = within(2.5, 4.2)
    home_cell_v: float = within(0.0, 4.2)
    dark_level: int = within(0, 255)


def cell_voltage(pack_v: float) -> float:
    """Return one cell's voltage, taking the fewest LiPo cells that could give the pack's."""
    return pack_v / max(math.ceil(pack_v / _FULL_CELL_V), 1)


class HealthMonitor:
    """A reading counts from when it was measured, and not from when it arrived."""

    def __init__(
        self, settings: HealthSettings, fitted: Fitted, external: External, hardware: bool
    ) -> None:
        self._settings, self._fitted, self._hardware = settings, fitted, hardware
        self._sources = external.sources
        self.clock = BlimpClock()
        self.state: State | None = None
        self.status = EstimatorStatus()
        self.rivals = self.rival_pilots = ""
        """The topics that have two publishers, in words."""
        self.node_failure = ""
        self.reserve = Reserve(settings.home_cell_v, settings.cell_v)
        self.sight_age_s = 0.0
        """How old the picture behind a pilot's command gets before the next one, at this pace."""
        self._at: dict[str, float] = {}
        self._clocks = {
            "down": SourceClock(OLDEST_ECHO_S),
            "front": SourceClock(OLDEST_ECHO_S),
            "battery": SourceClock(settings.battery_s),
            "pilot": SourceClock(settings.pilot_s),
        }
        self._stale: dict[str, str] = {}  # By input, why its latest message did not count.
        self._front_m = self._short_reach_m = math.inf
        self._front_repeats, self._front_frozen = FrozenRange(), False
        self._jpeg, self._dark = b"", False
        self._motor_fault = ""
        self._battery_low = False

    @property
    def touchdown(self) -> bool:
        """Whether it is on the ground. Odometry that comes with no status is taken at its word."""
        if self.status.stamp or not self.state:
            return self.status.touchdown
        return self.state.height_m < TOUCHDOWN_M

    def since(self, event: str, now: float) -> float:
        """Return an event's age, which is infinite if it never came or the clock has jumped back."""
        age_s = now - self._at.get(event, -math.inf)
        return age_s if age_s >= 0 else math.inf

    def echo_age_s(self, now: float) -> float:
        """Return the time since an echo from below was believed, or 0 with no sonar fitted."""
        return (
            max(self.since("down", now), self.status.echo_age_s) if self._fitted.down_sonar else 0
        )

    def awaits_first_command(self, now: float) -> bool:
        """Return whether the pilot, which needs odometry, has not yet had time for a command."""
        return "pilot" not in self._at and self.since("first state", now) < self._settings.pilot_s

    def on_state(self, state: State, now: float) -> None:
        if not state.finite:
            return
        self._at.setdefault("first state", now)
        age_s = self.clock.age_s(state.stamp, now)
        late = age_s >= self._settings.odom_s
        self._stale["state"] = "Its stamps show that it arrives late." if late else ""
        self.state, self._at["state"] = state, now - max(age_s, 0.0)

    def on_status(self, status: EstimatorStatus) -> None:
        self.status = status

    def on_prediction(self, stamp: float, now: float) -> None:
        self._matches_odom("prediction", "The predictions' stamps", stamp, now)

    def on_pilot(self, command: Command, now: float) -> bool:
        """Return whether a pilot's command counts: it, and the frame behind it, must be fresh."""
        if not command.cause_stamp:
            self.sight_age_s = 0.0
            return self._note_reading("pilot", command.stamp, now)
        if fresh := self._matches_odom("pilot", "Its frames' stamps", command.cause_stamp, now):
            has_clock = self.state and self.state.stamp
            late_s = self.clock.time(now) - command.cause_stamp if has_clock else 0.0
            waited_s = min(self.since("pilot", now), self.since("first state", now))
            self.sight_age_s = late_s + min(waited_s, self._settings.pilot_s)
            self._at["pilot"] = now
        return fresh

    def on_down(self, sample: RangeSample, now: float) -> None:
        self._note_ping("down_sonar", now)
        if sample.range_m < math.inf:
            self._note_reading("down", sample.stamp, now)

    def on_front(self, sample: RangeSample, now: float) -> None:
        self._note_ping("front_sonar", now)
        if math.isnan(sample.range_m) or not self._note_reading("front", sample.stamp, now):
            return
        self._short_reach_m = sample.reach_m if sample.reach_m < SONAR_MAX_M else math.inf
        if sample.range_m < math.inf:
            self._front_m, self._at["echo"] = sample.range_m, self._at["front"]
        state, repeats = self.state, self._front_repeats.update(sample.range_m, now)
        moving = bool(
            state
            and (abs(state.forward_mps) > _MOVING_MPS or abs(state.turn_radps) > _TURNING_RADPS)
        )
        self._front_frozen = repeats and (moving or self._front_frozen)

    def on_frame(self, frame: Frame, now: float) -> None:
        if not self._matches_odom("frame", "Their stamps", frame.stamp, now):
            return
        self._at["frame"] = now
        if frame.jpeg != self._jpeg:  # Noise alone makes every true frame differ.
            self._jpeg, self._at["change"] = frame.jpeg, now
        if self.since("dark check", now) >= _DARK_CHECK_EVERY_S:
            self._dark = brightest_patch(frame.jpeg) < self._settings.dark_level
            self._at["dark check"] = now

    def on_battery(self, sample: BatterySample, now: float) -> None:
        if not (
            math.isfinite(sample.voltage_v) and self._note_reading("battery", sample.stamp, now)
        ):
            return
        self.reserve.on_voltage(cell_v := cell_voltage(sample.voltage_v), now)
        if cell_v >= self._settings.cell_v + _RECOVERY_V * self._battery_low:
            self._battery_low, self._at["battery good"] = False, now
        elif self.since("battery good", now) >= _SAG_S:
            self._battery_low = True

    def on_motors(self, fault: str, now: float) -> None:
        self._motor_fault, self._at["motors"] = fault, now

    def ahead_m(self, now: float) -> float:
        """Return the range ahead. With no echo, a wall may be just past a short ranger's reach."""
        return self._front_m if self.since("echo", now) < _ECHO_LASTS_S else self._short_reach_m

    def faults(self, now: float) -> dict[str, str]:
        """Return the name of each failsafe that is called for, with any details."""
        limit, fitted, since = self._settings, self._fitted, self.since
        motors_silent = since("motors", now) > _MOTOR_STATUS_TIMEOUT_S
        has_monitor = "battery" in self._at or (self._hardware and "battery" in self._sources)
        no_state = since("state", now) >= limit.odom_s
        stalled = no_state and self._all_fell_silent(now)
        conditions = {
            "second_publisher": bool(self.rivals),
            "motors_lost": self._hardware and (motors_silent or bool(self._motor_fault)),
            "link_stalled": stalled,
            "imu_lost": no_state and not stalled,
            "battery_low": self._battery_low,
            "battery_reserve": self.reserve.reached,
            "battery_lost": has_monitor and since("battery", now) > limit.battery_s,
            "down_sonar_lost": self.echo_age_s(now) > limit.sonar_s,
            "front_sonar_lost": fitted.front_sonar and since("front", now) > limit.sonar_s,
            "second_pilot": bool(self.rival_pilots),
            "front_sonar_false": self._front_frozen,
            "camera_stale": since("frame", now) > limit.camera_s,
            "camera_frozen": since("change", now) > limit.camera_s and not self._dark,
            "camera_dark": self._dark,
            "predictor_silent": since("pilot", now) >= limit.pilot_s,
        }
        stale = self._stale.get
        details = {
            "second_publisher": self.rivals,
            "second_pilot": self.rival_pilots,
            "imu_lost": stale("state") if self.state else "It takes a moment to start.",
            "link_stalled": "The IMU and the sonars stopped at the same time.",
            "motors_lost": "" if motors_silent else self._motor_fault,
            "battery_lost": stale("battery"),
            "down_sonar_lost": stale("down"),
            "front_sonar_lost": stale("front"),
            "camera_stale": stale("frame"),
            "predictor_silent": stale("prediction") or stale("pilot") or self.node_failure,
        }
        if stalled:  # With no odometry, the motors also miss their thrust.
            details["motors_lost"] = f"{details['motors_lost']} {LINK_STALLED.cause}".strip()
        for sensor, source in self._sources.items():
            if self._hardware or sensor != "imu":  # The simulator always gives its own.
                lost = f"{sensor}_lost"
                details[lost] = f"{details[lost] or ''} It is expected on {source}.".strip()
        faults = {name: details.get(name) or "" for name, holds in conditions.items() if holds}
        found = zip(self.status.faults, self.status.reasons, strict=False)
        doubt = self.doubt_of_link(now)
        return {name: f"{doubt} {reason}".strip() for name, reason in found} | faults

    def doubt_of_link(self, now: float) -> str:
        """Return a caveat for a verdict that late readings or late thrust could have caused."""
        lately = self._hardware and self.since("end of the pings' gap", now) < _STALL_MISLEADS_S
        return "The link to the Pi has just stalled, which may be the only cause." if lately else ""

    def _note_ping(self, sonar: str, now: float) -> None:
        """Note that a sonar was heard from through pigpiod, with an echo or without."""
        if sonar not in self._sources:
            if _PING_GAP_S < self.since("ping", now) < math.inf:
                self._at["end of the pings' gap"] = now
            self._at["ping"] = now

    def _all_fell_silent(self, now: float) -> bool:
        """Tell whether the sonars went quiet along with the IMU. All that they share is pigpiod."""
        if not (self._hardware and self.state) or "imu" in self._sources:
            return False
        state_s, ping_s = self.since("state", now), self.since("ping", now)
        if ping_s > _PING_GAP_S:
            return ping_s < state_s + self._settings.odom_s
        # The sonars are back first, and the IMU has not yet had time to follow.
        gap_s = self.since("end of the pings' gap", now)
        return gap_s < min(state_s, self._settings.odom_s)

    def _note_reading(self, source: str, stamp: float, now: float) -> bool:
        """Note when a source with a clock of its own last measured. Return whether that counts."""
        clock = self._clocks[source]
        age_s = clock.age_s(stamp, self.clock.time(now)) if self.state else 0.0
        self._stale[source] = clock.refusal
        if age_s is not None:
            self._at[source] = now - age_s
        return age_s is not None

    def _matches_odom(self, source: str, subject: str, stamp: float, now: float) -> bool:
        """Return whether a frame's stamp is recent on the blimp's own clock.

        No other clock can be followed here, because a frame is of no use without its pose.
        """
        age_s = self.clock.time(now) - stamp if self.state and self.state.stamp else 0.0
        fresh = abs(age_s) <= self._settings.camera_s
        how = "" if fresh else stamps_in_words(age_s) if stamp else "unset"
        self._stale[source] = how and f"{subject} are {how}."
        return fresh
