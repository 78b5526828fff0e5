"""Carries out what a page asks of the blimp, and answers each command.

A command comes as `["ask", number, name, …]`, and its reply carries the same number.
"""

from __future__ import annotations

import asyncio
import math
import sys

from fibi_cockpit.navigator import Navigator
from fibi_cockpit.teleop.manual_control import ManualControl
from fibi_cockpit.voice.assistant import Assistant
from fibi_cockpit.voice.guessing import might_mean_stop
from fibi_cockpit.voice.intents import MAX_TEXT_CHARACTERS, Intent
from fibi_cockpit.web.viewer import REPLY, Viewer
from fibi_cockpit.web.wording import for_the_page
from fibi_core.errors import FibiError
from fibi_core.places import place_name
from fibi_core.reporting.json_text import as_json
from fibi_core.signals import Pick

LATE = "Not done: the link delayed it. Try again."

_MAX_STICK_AGE_S = 0.7
_MAX_COMMAND_AGE_S = 1.5  # No more than the silence after which a page says "No link".
_MAX_UNDER_WAY = 4
_FARTHEST_GOAL_M = 1e6


class Commands:
    """Carries out the commands of every page."""

    def __init__(self, manual: ManualControl, navigator: Navigator, assistant: Assistant) -> None:
        self._navigator = navigator
        self._blimp, self._manual, self._assistant = manual.blimp, manual, assistant
        self._reading_gains = asyncio.Lock()  # So that an older answer never replaces a newer one.
        self.gains: dict[str, float] = {}

    async def read_gains(self) -> None:
        """Read the controller's gains, which anyone may have set. A silent controller has none."""
        async with self._reading_gains:
            try:
                self.gains = await self._blimp.gains()
            except FibiError:
                self.gains = {}

    def drive(self, viewer: Viewer, sticks: list[float]) -> None:
        """Fly the sticks' position, unless it is late."""
        forward, climb, turn = map(float, sticks)
        if not math.isfinite(forward + climb + turn):
            raise ValueError
        if viewer.request_age_s < _MAX_STICK_AGE_S:
            self._manual.drive(viewer, (forward, climb, turn))

    def start(self, viewer: Viewer, number: int, command: list[object]) -> None:
        """Start a command, or refuse it. Only the emergency stop is obeyed when it is late."""
        match command:
            case ["estop", True]:
                viewer.spawn(self._answer(viewer, number, command), vital=True)
            case _ if viewer.request_age_s >= _MAX_COMMAND_AGE_S:
                _reply(viewer, number, False, LATE)
            case ["mode", "idle" | "land"]:
                viewer.spawn(self._answer(viewer, number, command), vital=True)
            case ["say", str(text)] if might_mean_stop(text[:MAX_TEXT_CHARACTERS]):
                viewer.spawn(self._answer(viewer, number, command), vital=True)
            case _ if viewer.busy >= _MAX_UNDER_WAY:
                _reply(
                    viewer, number, False, "Not done: the cockpit is busy. Try again in a moment."
                )
            case _:
                viewer.spawn(self._answer(viewer, number, command))

    async def _answer(self, viewer: Viewer, number: int, command: list[object]) -> None:
        try:
            _reply(viewer, number, True, await self._carry_out(viewer, command))
        except FibiError as error:
            _reply(viewer, number, False, str(error))
        except OSError as error:
            _reply(viewer, number, False, f"{error.filename}: {error.strerror}.")

    async def _carry_out(self, viewer: Viewer, command: list[object]) -> str:
        """Return what came of the command. A refusal raises `FibiError`."""
        match command:
            case ["estop", bool(stopped)]:
                return await self._manual.set_estop(stopped)
            case ["mode", "home"]:
                return await self._navigator.go_home()
            case ["mode", "patrol"]:
                return await self._navigator.patrol(())
            case ["mode", str(mode)] if mode.isascii():
                await self._manual.set_mode(mode)
                return ""
            case ["goto", str(name)]:
                return await self._navigator.go_to(place_name(name))
            case ["goal", int() | float() as x, int() | float() as y] if (
                abs(x) < _FARTHEST_GOAL_M and abs(y) < _FARTHEST_GOAL_M
            ):
                return await self._navigator.go_to_spot(float(x), float(y))
            case ["name place", str(name)]:
                return await self._navigator.name_place(name)
            case ["forget place", str(name)]:
                return await self._navigator.forget_place(name)
            case ["patrol pictures", bool(wanted)]:
                self._navigator.takes_pictures = wanted
                return f"A patrol takes {'a picture at each place' if wanted else 'no pictures'}."
            case ["pick", int() | float() as x, int() | float() as y] if (
                0 <= x <= 1 and 0 <= y <= 1
            ):
                self._blimp.pick(Pick(x, y))
                return ""
            case ["say", str(text)]:
                reply = await self._assistant.answer(Intent.from_text(text), viewer)
                if not reply.understood:
                    raise FibiError(reply.text)
                return reply.text
            case ["take"]:
                return self._assistant.take()
            case ["look", str(name)]:
                self._assistant.picture = name
                return ""
            case ["rename", str(old), str(new)]:
                return self._assistant.rename(old, new)
            case ["record", bool(wanted)]:
                return await self._blimp.record(wanted)
            case ["gain", str(name), int() | float() as value] if abs(value) <= sys.float_info.max:
                if name not in self.gains:
                    raise FibiError(f"Not sent: the controller has not reported {name}.")
                await self._blimp.set_gain(name, float(value))
                await self.read_gains()
                return f"{name} is now {value:g}, until the controller restarts."
        raise FibiError("The cockpit does not know that request. Reload the page.")


def _reply(viewer: Viewer, number: int, ok: bool, text: str) -> None:
    viewer.send(REPLY, as_json(feed=REPLY, number=number, ok=ok, text=for_the_page(text)))
