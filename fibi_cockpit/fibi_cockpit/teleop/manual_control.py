"""Sends manual commands to the supervisor, but only while someone keeps asking for them."""

from __future__ import annotations

import asyncio
import contextlib
import math
import time
from collections.abc import Sequence

from fibi_cockpit.telemetry import Telemetry
from fibi_cockpit.teleop.blimp import Blimp
from fibi_cockpit.teleop.move import FULL_STICK, Move
from fibi_core.errors import FibiError
from fibi_core.geometry import clamp
from fibi_core.places import GoalPose
from fibi_core.signals import Command, FlightState, Mode

DEAD_MAN_S = 0.4

_COMMAND_PERIOD_S = 0.1
_REPORT_DELAY_S = 0.3  # By then the supervisor has reported what a request led to.
_HEADING_LASTS_S = (
    30.0  # After this, people go by where the nose points, and not by their last move.
)


class ManualControl:
    """Obeys one driver at a time: the last one to ask."""

    def __init__(self, blimp: Blimp, telemetry: Telemetry) -> None:
        self.blimp, self._telemetry = blimp, telemetry
        self._driver: object = None
        self._driven_at = -math.inf
        self._timer: asyncio.TimerHandle | None = None
        self._move: Move | None = None
        self._heading: tuple[float, float] | None = None  # With the time at which a move left it.
        self._requests = 0
        self._answered_at = -math.inf
        self._tasks: set[asyncio.Task[None]] = set()

    def drive(self, driver: object, sticks: tuple[float, float, float]) -> None:
        """Fly the forward, climb and turn sticks, each from -1 to 1, for at most `DEAD_MAN_S`."""
        self._cancel("someone took the controls")
        self._driver, self._driven_at, self._heading = driver, time.monotonic(), None
        speeds = (clamp(stick, 1.0) * full for stick, full in zip(sticks, FULL_STICK, strict=False))
        self._steer(Command(*speeds))
        self._timer = asyncio.get_running_loop().call_later(DEAD_MAN_S, self.release, driver)

    def release(self, driver: object) -> None:
        """Brake, if `driver` was moving it and nothing else has since been given command."""
        if driver and driver is self._driver:
            self._cancel("the move was cancelled")
            just_took_over = time.monotonic() - self._driven_at < 2 * _COMMAND_PERIOD_S
            flight = self._telemetry.flight
            if not flight or flight.mode is Mode.TELEOP or just_took_over:
                self._steer(Command())

    def _cancel(self, why: str) -> None:
        """Send no more commands."""
        if self._timer:
            self._timer.cancel()
        if self._move:
            self._move.end(why)
        self._driver = self._timer = self._move = None

    async def set_mode(self, mode: str, places: Sequence[str] = ()) -> None:
        self.release(self._driver)
        self._heading = None
        await self._request(mode, places)

    def send_goal(self, goal: GoalPose) -> None:
        self.release(self._driver)
        self.blimp.send_goal(goal)

    async def flight(self) -> FlightState:
        """Return the flight's state, once it shows every change of mode that was asked for here."""
        while self._requests or time.monotonic() - self._answered_at < _REPORT_DELAY_S:
            await asyncio.sleep(_COMMAND_PERIOD_S / 4)
        if not (flight := self._telemetry.flight):
            raise FibiError("I get no data from the blimp.")
        return flight

    async def brake(self, hold: bool = True) -> bool:
        """End any move or mode in `hold`, or in `teleop` if it cannot or should not hold.

        Return False in `idle`, whose motors must not start.
        """
        self.release(self._driver)
        if (flight := await self.flight()).mode is Mode.IDLE:
            return False
        self.release(self._driver)
        if not (hold and await self._hold(flight)):
            await self._request(Mode.TELEOP.value)
        return True

    async def set_estop(self, stopped: bool) -> str:
        self._cancel("of the emergency stop")
        return await self.blimp.set_estop(stopped)

    async def move(self, driver: object, move: Move, wait_s: float | None) -> None:
        """Take over from any flying mode, but never from `idle`. The move may outlast `wait_s`."""
        self.release(self._driver)
        # It is on record before any wait, so that a stop in the meantime ends it.
        self._driver, self._move = driver, move
        try:
            if (mode := (await self.flight()).mode) is Mode.IDLE:
                raise FibiError('My motors are off, so I did not move. Say "take off" first.')
            # Holding turns the blimp, which must not change what the next move means.
            heading, self._heading = self._heading, None
            if heading and mode is Mode.HOLD and time.monotonic() - heading[1] < _HEADING_LASTS_S:
                move.from_rad = heading[0]
            if not move.over:
                await self._request(Mode.TELEOP.value)
        except FibiError:
            if self._move is move:
                self._cancel("it was refused")
            raise
        self._tasks.add(task := asyncio.create_task(self._fly(move)))
        task.add_done_callback(self._tasks.discard)
        await asyncio.wait([task], timeout=wait_s)

    async def _hold(self, flight: FlightState) -> bool:
        """Ask for `hold`, and return whether it was granted."""
        if flight.failsafe == "node_failed":  # Asking for autonomy would clear that failsafe.
            return False
        try:
            await self._request(Mode.HOLD.value)
        except FibiError:
            return False
        if self._driver and not self._move:  # A key went down while the request was on its way.
            with contextlib.suppress(FibiError):
                await self._request(Mode.TELEOP.value)
        return True

    async def _request(self, mode: str, places: Sequence[str] = ()) -> None:
        self._requests += 1
        try:
            await self.blimp.set_mode(mode, places)
        finally:
            self._requests -= 1
            self._answered_at = time.monotonic()

    def _steer(self, command: Command) -> None:
        """Send a command stamped with the blimp's own last time, so that no clocks need agree."""
        state = self._telemetry.state
        self.blimp.steer(command._replace(stamp=state.stamp) if state else command)

    async def _fly(self, move: Move) -> None:
        telemetry = self._telemetry
        while not move.over:
            state, setpoint, flight = telemetry.state, telemetry.setpoint, telemetry.flight
            now = time.monotonic()
            if not (state and setpoint and flight):
                move.end("the link to the blimp is lost")
            elif command := move.step(state, setpoint, flight, now - telemetry.age_s("bump"), now):
                self._steer(command)
            if not move.over:
                await asyncio.sleep(_COMMAND_PERIOD_S)
        if self._move is not move:
            return
        self.release(self._driver)
        if (flight := telemetry.flight) and flight.mode is Mode.TELEOP:
            self._heading = None if move.to_rad is None else (move.to_rad, time.monotonic())
            await self._hold(flight)
