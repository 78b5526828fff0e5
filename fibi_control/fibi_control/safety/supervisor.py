"""Is the one gate to the motors: it owns the mode, and decides whose command is flown."""

from __future__ import annotations

import contextlib
import math
from collections.abc import Sequence

from fibi_control.safety.failsafes import FAILSAFES, Failsafe, Response, called_for
from fibi_control.safety.governor import Governor, Orders
from fibi_control.safety.health_monitor import HealthMonitor
from fibi_control.safety.height_target import HeightTarget
from fibi_control.safety.itinerary import Itinerary
from fibi_control.safety.manual import DEAD_ZONE_MPS, ManualCommands
from fibi_control.safety.modes import (
    AUTONOMY,
    MODES,
    NEEDS_OWN_PILOT,
    OWN_PILOT_ONLY,
    Event,
    next_mode,
)
from fibi_control.safety.settings import SupervisorSettings
from fibi_core.clocks import FOREIGN_S
from fibi_core.errors import FibiError
from fibi_core.geometry import clamp
from fibi_core.places import GoalPose, MapFix, names_in
from fibi_core.signals import Command, FlightState, Health, Mode, Setpoint, State

__all__ = ["LANDED", "NOT_CONFIRMED", "Supervisor", "SupervisorSettings"]

LANDED = "Landed."
NOT_CONFIRMED = "The motors are off, but no sonar confirms a landing."

_NO_SIDEWAYS_MOTOR = "Sideways speed (linear.y) ignored: this blimp has no sideways motor."

_NOTICE_LASTS_S = 5.0
_OLDEST_REQUEST_S = 2.0
_SURELY_DOWN_M = -0.5  # A height that is reckoned with no sonar may be this far out.


class Supervisor:
    def __init__(self, settings: SupervisorSettings) -> None:
        self.settings = settings
        self.health = HealthMonitor(
            settings.watch, settings.fitted, settings.external, settings.hardware
        )
        self._mode = Mode.IDLE if settings.hardware else Mode(settings.start_mode)
        travels = self.mode in (Mode.GOTO, Mode.PATROL)
        self.itinerary = Itinerary(names_in(settings.start_places) if travels else ())
        self.flight_state = FlightState(self.mode, "nobody", places=self.itinerary.places)
        self._stopped = self._keeps_height = False
        self._latched: dict[str, str] = {}
        self._manual = ManualCommands(settings.manual_timeout_s, self.notify)
        self._pilot = Command()
        self._stepped_at = -math.inf
        self._notice, self._notice_at = "", -math.inf
        self._ending = ""  # How the last descent ended.
        self._governor: Governor | None = None

    @property
    def mode(self) -> Mode:
        return self._mode

    @property
    def speed_share(self) -> float:
        """The allowed share of a pilot's speed, so that it flies no further on an old picture."""
        sight_s = self.settings.brake.sight_s
        return sight_s / max(self.health.sight_age_s, sight_s)

    def on_pilot(self, command: Command, now: float) -> None:
        if math.isfinite(sum(command)) and self.health.on_pilot(command, now):
            self._pilot = self.settings.limits.bounded(self._flyable(command))
            self._note_sidestep(command, now)

    def on_external_pilot(self, command: Command, now: float) -> None:
        """Take in the command of a user's own node, which counts as autonomy."""
        if not self.settings.external_pilot:
            self.notify("Command ignored: external_cmd_vel needs `--pilot external`.", now)
        elif not math.isfinite(sum(command)):
            self.notify("Command ignored: it contains NaN or infinity.", now)
        else:
            self.on_pilot(command, now)

    def on_manual(self, command: Command, now: float, topic: str = "") -> None:
        """Take in a manual command. One that a person means takes over from any flying mode."""
        if not all(map(math.isfinite, command)):
            self.notify("Command ignored: it contains NaN or infinity.", now)
            return
        refusal, teleop = "", self.mode is Mode.TELEOP
        if self._stopped:
            refusal = "the emergency stop is on. `fibi stop --clear` clears it."
        elif self.mode is Mode.IDLE:
            refusal = "the mode is idle. `fibi mode teleop` starts flying."
        flyable = self._flyable(command)
        if self._manual.offer(flyable, topic, now, self.health.clock.time(now), refusal, teleop):
            self._change_mode(Event.TAKE_OVER)
            if self.settings.limits.bounded(flyable) != flyable:
                self.notify("Command reduced to the supervisor's limits.", now)
        if not refusal:
            self._note_sidestep(command, now)

    def on_node_failure(self, failure: Health) -> None:
        self._latched["node_failed"] = self.health.node_failure = failure.fault

    def on_fix(self, fix: MapFix) -> None:
        self.itinerary.on_fix(fix, self.mode)
        if state := self.health.state:
            self.health.reserve.from_home_m = self.itinerary.from_home_m(state.level_position)

    def on_goal(self, goal: GoalPose, now: float) -> None:
        """Take in a spot to fly to. It never starts the motors, and never ends a landing."""
        try:
            if self.mode is Mode.IDLE:
                raise FibiError("The mode is idle. `fibi mode hold` starts flying.")
            if self.mode is Mode.LAND:
                raise FibiError("The blimp is landing.")
            # RViz stamps by its own clock, which a Pi with no time server may be far from.
            age_s = self.health.clock.time(now) - goal.stamp if goal.stamp else 0.0
            if _OLDEST_REQUEST_S < age_s < FOREIGN_S:
                raise FibiError("The link delayed it, or the sender's clock is behind.")
            self._enter(Mode.GOTO, now, goal=self.itinerary.checked_goal(goal))
        except FibiError as refusal:
            self.notify(f"Goal ignored. {refusal}", now)

    def on_recording(self, recorded: FlightState, now: float) -> None:
        """Take the mode and the destination that a recorded flight had, as far as failsafes allow."""
        self.set_estop(recorded.failsafe == "estop")
        ours = self.mode, self.itinerary.places, self.itinerary.goal
        if ours != (recorded.mode, recorded.places, recorded.goal):
            with contextlib.suppress(FibiError):
                self._enter(recorded.mode, now, recorded.places, recorded.goal)

    def set_mode(
        self, name: str, now: float, stamp: float = 0.0, places: Sequence[str] = ()
    ) -> tuple[bool, str]:
        """Ask for a mode. Return whether it was accepted and, if not, why."""
        if name not in MODES:
            return False, f"There is no mode '{name}'. Choose from: {', '.join(MODES)}."
        mode, flies = Mode(name), name not in (Mode.IDLE, Mode.LAND)
        if flies and stamp and self.health.clock.time(now) - stamp > _OLDEST_REQUEST_S:
            return False, "The link delayed the request. Send it again."
        try:
            self._check_pilot(mode)
            self._enter(mode, now, self.itinerary.checked_places(mode, places) if flies else ())
        except FibiError as refusal:
            return False, str(refusal)
        return True, ""

    def set_estop(self, stopped: bool) -> None:
        """Set or clear the stop. The mode stays idle, so the motors never start by themselves."""
        self._stopped = stopped
        if stopped:
            self._change_mode(Event.MOTORS_OFF)

    def notify(self, notice: str, now: float) -> None:
        self._notice, self._notice_at = notice, now

    def step(self, now: float) -> Setpoint:
        dt, self._stepped_at = min(max(now - self._stepped_at, 0.0), 0.5), now
        faults = self._faults(now, self._latched)
        if self._governor and self._governor.target.runs_away(self.settings.limits.height_m):
            faults["runaway"] = self.health.doubt_of_link(now)
        responses, state = self._respond(faults, now), self.health.state
        blind = self.health.echo_age_s(now) > self.settings.watch.blind_s
        home = self.mode is Mode.HOME and self.itinerary.home_is_over
        descending = self.mode is Mode.LAND or home or blind or "down_sonar_false" in faults
        if state and descending and self.mode is not Mode.IDLE:
            self._end_descent(state)
        commander, setpoint = "nobody", Setpoint()
        if state and Response.STOP not in responses and self.mode is not Mode.IDLE:
            governor = self._governor = self._governor or Governor(self.health, self.notify, state)
            governor.target.on_state(state)
            commander, command = self._choose(governor.target, Response.HOVER in responses, now)
            if commander == "pilot" and (share := self.speed_share) < 1:
                faults["predictor_slow"] = ""
                command = _slowed(command, share)
            orders = Orders(self.settings, responses, descending, softly=home)
            setpoint = governor.setpoint(command, orders, state, faults, now, dt)
        else:
            self._governor = None
        self.flight_state = self._describe(commander, faults, now)
        return setpoint

    def _respond(self, faults: dict[str, str], now: float) -> set[Response]:
        """Make the changes of mode that faults or a failed journey call for. Return the responses."""
        in_force = called_for(faults)
        self._latched = {each.name: faults[each.name] for each in in_force if each.latches}
        for failsafe in in_force:
            if failsafe.response is Response.STOP and (self.settings.hardware or failsafe.latches):
                self._change_mode(Event.MOTORS_OFF)
            elif failsafe.response is Response.LAND:
                self._change_mode(Event.FORCED_LANDING)
            elif failsafe.response is Response.HOME and self._can_go_home:
                self._change_mode(Event.SENT_HOME)
        if self.itinerary.given_up and self.mode in (Mode.GOTO, Mode.PATROL):
            self.notify("The journey has failed, so the blimp holds its position.", now)
            self._change_mode(Event.NO_WAY)
        self.health.reserve.flying = self.mode is not Mode.IDLE
        return {failsafe.response for failsafe in in_force}

    @property
    def _can_go_home(self) -> bool:
        return bool(self.itinerary.fix) and not self.settings.external_pilot

    def _check_pilot(self, mode: Mode) -> None:
        if self.settings.external_pilot and mode in OWN_PILOT_ONLY:
            raise FibiError(NEEDS_OWN_PILOT)

    def _enter(
        self, mode: Mode, now: float, places: Sequence[str] = (), goal: Sequence[float] = ()
    ) -> None:
        """Grant a request for a mode, or raise `FibiError` if a failsafe is against it."""
        self._check_pilot(mode)
        if mode not in (Mode.IDLE, Mode.LAND):
            # Asking again is a retry after whatever latched, but cannot end a forced landing.
            latched = {
                f.name: self._latched[f.name]
                for f in FAILSAFES
                if f.name in self._latched and not self._retries(f, mode)
            }
            faults = self._faults(now, latched)
            against = [f for f in FAILSAFES if f.name in faults and self._forbids(f, mode)]
            if against:
                raise FibiError(" ".join(f"{f.cause} {faults[f.name]}".strip() for f in against))
            self._latched, self._ending = latched, ""
        self._change_mode(mode)
        self.itinerary.begin(self._stamp, places, goal)
        self._manual.on_mode_request()

    def _change_mode(self, event: Event | Mode) -> None:
        before, self._mode = self._mode, next_mode(self._mode, event)
        if self._mode is not before:
            # A hold stops where it is, and at once. From idle, it first takes off.
            self._keeps_height = self._mode is Mode.HOLD and before is not Mode.IDLE
            self._pilot = Command() if self._mode is Mode.HOLD else self._pilot
            self.itinerary.begin(self._stamp)

    @property
    def _stamp(self) -> float:
        """The time of the latest state, on the clock that stamps the pilot's progress."""
        return self.health.state.stamp if self.health.state else -math.inf

    def _faults(self, now: float, latched: dict[str, str]) -> dict[str, str]:
        faults = self.health.faults(now)
        if self.settings.external_pilot and faults.get("predictor_silent") == "":
            faults["predictor_silent"] = "Publish external_cmd_vel several times a second."
        return faults | latched | ({"estop": ""} if self._stopped else {})

    def _retries(self, failsafe: Failsafe, mode: Mode) -> bool:
        return mode in AUTONOMY if failsafe.response is Response.HOVER else self.mode is Mode.IDLE

    def _forbids(self, failsafe: Failsafe, mode: Mode) -> bool:
        if failsafe.name == "estop" or failsafe.response is Response.LAND:
            return True
        if failsafe.response is Response.HOME:
            return self._can_go_home and mode in AUTONOMY - {Mode.HOME}
        blind = mode in AUTONOMY and failsafe.response is Response.HOVER
        return self.settings.hardware and (blind or (failsafe.grounds and self.mode is Mode.IDLE))

    def _flyable(self, command: Command) -> Command:
        """Drop a sideways speed that the blimp has no motor for."""
        return command if self.settings.body.sideways_motor else command._replace(left_mps=0.0)

    def _note_sidestep(self, command: Command, now: float) -> None:
        if abs(command.left_mps) >= DEAD_ZONE_MPS and not self.settings.body.sideways_motor:
            self.notify(_NO_SIDEWAYS_MOTOR, now)

    def _choose(self, target: HeightTarget, blind: bool, now: float) -> tuple[str, Command]:
        """Return who is in command, and their command. A person may steer a forced landing."""
        settings = self.settings
        if self.mode not in AUTONOMY:
            manual = self._manual.in_force(now)
            return (
                ("manual", self.settings.limits.bounded(manual))
                if manual
                else ("supervisor", Command())
            )
        to_cruise_m = 0.0 if self._keeps_height else settings.cruise_height_m - target.height_m
        climb_mps = clamp(to_cruise_m, settings.limits.climb_mps)  # Closes the gap in about 1 s.
        if blind:
            return "supervisor", Command(climb_mps=climb_mps)
        return "pilot", self._pilot._replace(climb_mps=climb_mps)

    def _end_descent(self, state: State) -> None:
        """Stop the motors once it is down. Only the sonar's word makes that a landing."""
        if self.health.touchdown or state.height_m < _SURELY_DOWN_M:
            self._ending = LANDED if self.health.touchdown else NOT_CONFIRMED
            self._change_mode(Event.MOTORS_OFF)

    def _describe(self, commander: str, faults: dict[str, str], now: float) -> FlightState:
        if self.mode in AUTONOMY and self.health.awaits_first_command(now):
            faults.pop("predictor_silent", None)  # It hovers, but nothing has failed.
        notice = self._notice if now - self._notice_at < _NOTICE_LASTS_S else self._ending
        in_force = called_for(faults)
        # Outside autonomy, what only holds it back matters least.
        if self.mode not in AUTONOMY:
            in_force.sort(key=lambda failsafe: failsafe.response is Response.HOVER)
        places, goal = self.itinerary.places, self.itinerary.goal
        told = FlightState(self.mode, commander, notice=notice, places=places, goal=goal)
        if not in_force:
            return told
        gravest = in_force[0]
        words = gravest.cause, faults[gravest.name], gravest.response.value
        return told._replace(failsafe=gravest.name, reason=" ".join(filter(None, words)))


def _slowed(command: Command, share: float) -> Command:
    return command._replace(
        forward_mps=share * command.forward_mps,
        turn_radps=share * command.turn_radps,
        left_mps=share * command.left_mps,
    )
