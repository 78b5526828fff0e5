"""Manual motion. It lasts only while someone asks for it, and all of it goes by the supervisor."""

from __future__ import annotations

import asyncio
import math
import time
from typing import NamedTuple

from fibi_cockpit.blimp import Blimp
from fibi_cockpit.telemetry import Telemetry
from fibi_core.errors import FibiError
from fibi_core.geometry import clamp, wrap
from fibi_core.signals import Command, Mode, Setpoint, State

FULL_STICK = Command(forward_mps=0.3, climb_mps=0.2, turn_radps=0.6)
DEAD_MAN_S = 0.4

_BEAT_S = 0.1
_TAKE_OVER_S = 1.0
_STALLED_S = 4.0
_LONGEST_MOVE_S = 30.0
_SETTLE_S = 1.5


class Axis(NamedTuple):
    field: int
    """Of a `Command`."""
    gain: float
    """Speed for each unit left to go. Low enough for a coasting body not to overshoot."""
    near_enough: float


FORWARD, CLIMB, TURN = Axis(0, 0.4, 0.05), Axis(1, 1.5, 0.015), Axis(2, 0.8, 0.05)


class Move:
    """A bounded motion, measured by odometry."""

    def __init__(self, axis: Axis, amount: float) -> None:
        self.axis, self.amount = axis, amount
        self.done = 0.0
        self.cut_short = ""
        """Why, in words."""
        self.ended = asyncio.Event()
        self.gained_at, self._least_left = 0.0, math.inf
        self._start: State | None = None
        self._turned_rad = 0.0

    def left(self, state: State, setpoint: Setpoint, now: float) -> float:
        """Take in the latest odometry, and return how much is still to go."""
        self._start = start = self._start or state
        east, north, up = (a - b for a, b in zip(state.position, start.position, strict=True))
        self._turned_rad += wrap(state.yaw - start.yaw - self._turned_rad)
        ahead = east * math.cos(start.yaw) + north * math.sin(start.yaw)
        self.done = (ahead, up, self._turned_rad)[self.axis.field]
        # A climb moves a target, which the blimp then follows.
        aimed = setpoint.height_m - start.position[2] if self.axis is CLIMB else self.done
        left = math.copysign(1, self.amount) * (self.amount - aimed)
        if left < self._least_left - self.axis.near_enough / 2:
            self._least_left, self.gained_at = left, now
        return left

    def command(self, left: float) -> Command:
        speeds, field = [0.0, 0.0, 0.0], self.axis.field
        speeds[field] = math.copysign(min(self.axis.gain * left, FULL_STICK[field]), self.amount)
        return Command(*speeds)


class Helm:
    """One driver at a time: the last to ask."""

    def __init__(self, blimp: Blimp, telemetry: Telemetry) -> None:
        self._blimp, self._telemetry = blimp, telemetry
        self._driver: object = None
        self._driven_at = -math.inf
        self._timer: asyncio.TimerHandle | None = None
        self._move: Move | None = None
        self._tasks: set[asyncio.Task[None]] = set()

    def drive(self, driver: object, sticks: tuple[float, float, float]) -> None:
        """Each stick is from -1 to 1. Unless it is sent again soon, the blimp brakes."""
        self.let_go("someone took the controls")
        self._driver, self._driven_at = driver, time.monotonic()
        shares = (clamp(stick, 1.0) * full for stick, full in zip(sticks, FULL_STICK, strict=False))
        self._steer(Command(*shares))
        self._timer = asyncio.get_running_loop().call_later(DEAD_MAN_S, self.release, driver)

    def release(self, driver: object) -> None:
        """Brake, if `driver` was moving it and nothing else has since been given command."""
        if driver and driver is self._driver:
            self.let_go("it was called off")
            just_took_over = time.monotonic() - self._driven_at < 2 * _BEAT_S
            if self._mode in (Mode.TELEOP, None) or just_took_over:
                self._steer(Command())

    def let_go(self, why: str) -> None:
        """Send no more commands."""
        if self._timer:
            self._timer.cancel()
        if self._move:
            self._move.cut_short = why
        self._driver = self._timer = self._move = None

    async def set_mode(self, mode: str) -> None:
        self.release(self._driver)
        await self._blimp.set_mode(mode)

    async def set_estop(self, stopped: bool) -> str:
        self.let_go("of the emergency stop")
        return await self._blimp.set_estop(stopped)

    async def adapt(self, task: str) -> str:
        return await self._blimp.adapt(task)

    async def start(self, driver: object, axis: Axis, amount: float) -> Move:
        if self._mode is None:
            raise FibiError("I cannot hear the blimp, so I did not move.")
        if self._mode is Mode.IDLE:
            raise FibiError("My motors are off. Choose teleop or explore first.")
        await self.set_mode(Mode.TELEOP.value)
        self.let_go("I was told to do something else")
        self._driver, self._move = driver, (move := Move(axis, amount))
        self._tasks.add(task := asyncio.create_task(self._fly(move)))
        task.add_done_callback(self._tasks.discard)
        return move

    def _steer(self, command: Command) -> None:
        """Stamp it with the last time heard from the blimp, so that no two clocks need agree."""
        state = self._telemetry.state
        self._blimp.steer(command._replace(stamp=state.stamp) if state else command)

    @property
    def _mode(self) -> Mode | None:
        flight = self._telemetry.flight
        return flight.mode if flight else None

    async def _fly(self, move: Move) -> None:
        telemetry, began, arrived_at = self._telemetry, time.monotonic(), math.inf
        while (now := time.monotonic()) - arrived_at < _SETTLE_S and not move.cut_short:
            state, setpoint, flight = telemetry.state, telemetry.setpoint, telemetry.flight
            if not (state and setpoint and flight):
                move.cut_short = "the link to the blimp is lost"
                break
            left = move.left(state, setpoint, now)
            if flight.mode is not Mode.TELEOP:
                if now - began > _TAKE_OVER_S:
                    move.cut_short = f"the mode changed to {flight.mode.value}"
            elif arrived_at == math.inf:
                if left < move.axis.near_enough:
                    arrived_at, left = now, 0.0
                elif now - move.gained_at > _STALLED_S or now - began > _LONGEST_MOVE_S:
                    move.cut_short = f"I could get no further. {flight.reason}".strip(" .")
                    break
                self._steer(move.command(left))
            await asyncio.sleep(_BEAT_S)
        if self._move is move:
            self._move = None
            self.release(self._driver)
        move.ended.set()
