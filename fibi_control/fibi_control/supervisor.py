"""The one gate to the motors. It owns the mode, and decides whose command is flown."""

from __future__ import annotations

import math
from dataclasses import dataclass

from fibi_control.failsafes import FAILSAFES, Failsafe, Response
from fibi_control.watch import Watch, WatchSettings
from fibi_core.body import Body, Fitted
from fibi_core.geometry import clamp
from fibi_core.settings import one_of, within
from fibi_core.signals import MAX_RUN, Command, FlightState, Mode, Setpoint

MODES = tuple(mode.value for mode in Mode)

_NOTICE_LASTS_S = 5.0
_HEIGHT_LEASH_M = 0.5  # The target never runs further ahead of a blimp that cannot keep up.
_TOUCHDOWN_M = 0.1
_RESTING_S = 4.0  # No descent for this long means that it sits on something.
_CLIMB_BLIND_S = (
    0.45  # Three pings. Stopping a climb takes long, so it cannot wait for the failsafe.
)
_SINK_MPS = 0.03  # More than a height with no sonar drifts by, so that it never climbs.


@dataclass(frozen=True)
class Limits:
    forward_mps: float = within(0.0, 2.0, live=True)
    reverse_mps: float = within(0.0, 2.0, live=True)
    climb_mps: float = within(0.01, 1.0, live=True)
    turn_radps: float = within(0.0, 3.0, live=True)
    height_m: float = within(0.2, 20.0, live=True)


@dataclass(frozen=True)
class Brake:
    margin_m: float = within(0.0, 3.0, live=True)
    time_s: float = within(0.5, 20.0, live=True)


@dataclass(frozen=True)
class SupervisorSettings:
    body: Body
    fitted: Fitted
    limits: Limits
    brake: Brake
    watch: WatchSettings
    hardware: bool
    follows_recording: bool
    run: int = within(0, MAX_RUN)
    start_mode: str = one_of(*MODES)
    cruise_height_m: float = within(0.2, 20.0, live=True)
    landing_mps: float = within(0.02, 0.5, live=True)
    manual_timeout_s: float = within(0.1, 5.0)


class Supervisor:
    def __init__(self, settings: SupervisorSettings) -> None:
        self.settings = settings
        self.watch = Watch(settings.watch, settings.fitted, settings.hardware)
        self.mode = Mode.IDLE if settings.hardware else Mode(settings.start_mode)
        self.flight_state = FlightState(self.mode, "nobody")
        self._stopped = False
        self._manual = self._pilot = Command()
        self._manual_at = self._stepped_at = -math.inf
        self._notice, self._notice_at = "", -math.inf
        self._target_m: float | None = None
        self._lowest_m, self._lowest_at = math.inf, 0.0

    def on_pilot(self, command: Command, now: float) -> None:
        if math.isfinite(sum(command)):
            self._pilot = self._bounded(command)
            self.watch.on_pilot(now)

    def on_manual(self, command: Command, now: float) -> None:
        """Takes over from any other flying mode, which stays off until the user asks for it."""
        if not all(map(math.isfinite, command)):
            self.notify("Command ignored: it holds NaN or infinity.", now)
        elif self._stopped:
            self.notify(
                "Command ignored: the emergency stop is on. `fibi stop --clear` lifts it.", now
            )
        elif self.mode is Mode.IDLE:
            self.notify("Command ignored: the mode is idle. `fibi mode teleop` starts flying.", now)
        else:
            self.mode, self._manual, self._manual_at = Mode.TELEOP, self._bounded(command), now
            if self._manual != command:
                self.notify("Command clamped to the supervisor's limits.", now)

    def set_mode(self, name: str, now: float) -> tuple[bool, str]:
        """Whether the mode was accepted and, if not, why."""
        if name not in MODES:
            return False, f"There is no mode '{name}'. Choose from: {', '.join(MODES)}."
        mode = Mode.IDLE if name == Mode.LAND and self.mode is Mode.IDLE else Mode(name)
        if mode not in (Mode.IDLE, Mode.LAND):
            faults = self._faults(now)
            against = [f for f in FAILSAFES if f.name in faults and self._forbids(f, mode)]
            if against:
                return False, " ".join(f"{f.cause} {faults[f.name]}".strip() for f in against)
        self.mode, self._manual_at = mode, -math.inf
        return True, ""

    def set_estop(self, stopped: bool) -> None:
        """Clearing it leaves the mode idle, so the motors never start by themselves."""
        self._stopped = stopped
        if stopped:
            self.mode = Mode.IDLE

    def notify(self, notice: str, now: float) -> None:
        self._notice, self._notice_at = notice, now

    def step(self, now: float) -> Setpoint:
        dt, self._stepped_at = min(max(now - self._stepped_at, 0.0), 0.5), now
        faults, state = self._faults(now), self.watch.state
        responses = {failsafe.response for failsafe in FAILSAFES if failsafe.name in faults}
        if Response.STOP in responses and self.settings.hardware:
            self.mode = Mode.IDLE
        elif Response.LAND in responses and self.mode is not Mode.IDLE:
            self.mode = Mode.LAND

        commander, setpoint = "nobody", Setpoint()
        if state and Response.STOP not in responses and self.mode is not Mode.IDLE:
            height_m = state.position[2]
            commander, command = self._choose(height_m, Response.HOVER in responses, now)
            if lowered := self._descend(command, height_m, Response.SINK in responses, now):
                setpoint = self._fly(self._restrain(lowered, height_m, faults, now), height_m, dt)
            else:
                self.mode = Mode.IDLE
        if not setpoint.armed:
            commander, self._target_m, self._lowest_m = "nobody", None, math.inf
        self.flight_state = self._describe(commander, faults, now)
        return setpoint

    def _faults(self, now: float) -> dict[str, str]:
        return self.watch.faults(now) | ({"estop": ""} if self._stopped else {})

    def _forbids(self, failsafe: Failsafe, mode: Mode) -> bool:
        if failsafe.name == "estop" or failsafe.response is Response.LAND:
            return True
        blind = mode is not Mode.TELEOP and failsafe.response is Response.HOVER
        return self.settings.hardware and (blind or (failsafe.grounds and self.mode is Mode.IDLE))

    def _bounded(self, command: Command) -> Command:
        limits = self.settings.limits
        return Command(
            min(max(command.forward_mps, -limits.reverse_mps), limits.forward_mps),
            clamp(command.climb_mps, limits.climb_mps),
            clamp(command.turn_radps, limits.turn_radps),
            command.cause_stamp,
        )

    def _choose(self, height_m: float, blind: bool, now: float) -> tuple[str, Command]:
        """A person may still steer a landing that a failsafe has forced."""
        settings = self.settings
        if self.mode in (Mode.TELEOP, Mode.LAND):
            fresh = 0 <= now - self._manual_at < settings.manual_timeout_s
            return ("manual", self._manual) if fresh else ("supervisor", Command())
        to_cruise_m = settings.cruise_height_m - (self._target_m or height_m)
        climb_mps = clamp(to_cruise_m, settings.limits.climb_mps)  # Closes the gap in about 1 s.
        if blind:
            return "supervisor", Command(climb_mps=climb_mps)
        return "pilot", self._pilot._replace(climb_mps=climb_mps)

    def _descend(
        self, command: Command, height_m: float, no_echo: bool, now: float
    ) -> Command | None:
        """None once it has landed. With no sonar, height is reckoned from thrust, so that comes too."""
        if no_echo and self._target_m:
            self._target_m = min(self._target_m, height_m + _SINK_MPS)
        unheard_s = self.watch.since("down", now) if self.settings.fitted.down_sonar else 0.0
        if unheard_s > _CLIMB_BLIND_S:
            command = command._replace(climb_mps=min(command.climb_mps, 0.0))
        lost = no_echo and unheard_s > self.settings.watch.blind_s
        if self.mode is not Mode.LAND and not lost:
            self._lowest_m = math.inf
            return (
                command._replace(climb_mps=min(command.climb_mps, -_SINK_MPS))
                if no_echo
                else command
            )
        if height_m < self._lowest_m - 0.03:
            self._lowest_m, self._lowest_at = height_m, now
        if height_m < _TOUCHDOWN_M or now - self._lowest_at > _RESTING_S:
            return None
        return command._replace(climb_mps=-self.settings.landing_mps)

    def _restrain(
        self, command: Command, height_m: float, faults: dict[str, str], now: float
    ) -> Command:
        """The ceiling and the brake, which are added to `faults` when they bite."""
        settings = self.settings
        over_m = height_m - settings.limits.height_m
        if over_m > 0.1 or (over_m > -0.1 and command.climb_mps > 0):
            faults["ceiling"] = ""
        gap_m = self.watch.ahead_m(now) - settings.body.diameter_m / 2 - settings.brake.margin_m
        most_mps = max(gap_m / settings.brake.time_s, 0.0)
        if command.forward_mps <= most_mps:
            return command
        faults["front_brake"] = ""
        return command._replace(forward_mps=most_mps)

    def _fly(self, command: Command, height_m: float, dt: float) -> Setpoint:
        wanted_m = (height_m if self._target_m is None else self._target_m) + command.climb_mps * dt
        leashed_m = height_m + clamp(wanted_m - height_m, _HEIGHT_LEASH_M)
        self._target_m = min(max(leashed_m, 0.0), self.settings.limits.height_m)
        climb_mps = command.climb_mps if 0 < leashed_m < self.settings.limits.height_m else 0.0
        forward_mps, _, turn_radps, cause_stamp = command
        return Setpoint(True, forward_mps, turn_radps, self._target_m, climb_mps, cause_stamp)

    def _describe(self, commander: str, faults: dict[str, str], now: float) -> FlightState:
        notice = self._notice if now - self._notice_at < _NOTICE_LASTS_S else ""
        in_force = [failsafe for failsafe in FAILSAFES if failsafe.name in faults]
        # Outside autonomy, what only holds it back matters least.
        if self.mode in (Mode.IDLE, Mode.TELEOP, Mode.LAND):
            in_force.sort(key=lambda failsafe: failsafe.response is Response.HOVER)
        if not in_force:
            return FlightState(self.mode, commander, notice=notice)
        name, cause, response, _ = in_force[0]
        reason = " ".join(filter(None, (cause, faults[name], response.value)))
        return FlightState(self.mode, commander, name, reason, notice)
