"""Decides which manual commands are fresh, and which a person means."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Callable

from fibi_core.clocks import SourceClock, stamps_in_words
from fibi_core.signals import Command

_OLDEST_S = 1.0
_DEAD_ZONE_RADPS = 0.04

DEAD_ZONE_MPS = 0.02


def _differ(one: Command, other: Command) -> bool:
    return (
        abs(one.forward_mps - other.forward_mps) >= DEAD_ZONE_MPS
        or abs(one.left_mps - other.left_mps) >= DEAD_ZONE_MPS
        or abs(one.climb_mps - other.climb_mps) >= DEAD_ZONE_MPS
        or abs(one.turn_radps - other.turn_radps) >= _DEAD_ZONE_RADPS
    )


class _Source:
    """Holds what one topic has lately sent."""

    def __init__(self) -> None:
        self.clock = SourceClock(_OLDEST_S)
        self.latest = Command()
        self.received_at = -math.inf
        self.left_on = Command()
        """What it was sending when the mode was set, for as long as it keeps that up."""


class ManualCommands:
    """Holds the manual command that is in force.

    A joystick keeps sending while nobody touches it, and so does a `ros2 topic pub` that was left
    running. Neither is a request to take over, or to cancel what someone else asks for.
    """

    def __init__(self, timeout_s: float, notify: Callable[[str, float], None]) -> None:
        self._timeout_s, self._notify = timeout_s, notify
        self._sources: defaultdict[str, _Source] = defaultdict(_Source)
        self._in_command: _Source | None = None
        self._command, self._command_at = Command(), -math.inf

    def in_force(self, now: float) -> Command | None:
        return self._command if 0 <= now - self._command_at < self._timeout_s else None

    def on_mode_request(self) -> None:
        self._command_at = -math.inf
        for source in self._sources.values():
            source.left_on = source.latest

    def offer(
        self,
        command: Command,
        topic: str,
        now: float,
        blimp_time: float,
        refusal: str,
        teleop: bool,
    ) -> bool:
        """Take in a command, and return whether it is now in force. If not, say why.

        `refusal` is why no command can be flown, if none can. Outside `teleop`, one must be meant.
        """
        source = self._sources[topic]
        if (age_s := self._age_s(command, source.clock, now, blimp_time)) is None:
            return False
        streaming = 0 <= now - source.received_at < self._timeout_s
        at_rest = not _differ(command, Command())
        source.latest, source.received_at = command, now
        if at_rest or not streaming:
            source.left_on = Command()
        if at_rest and source is self._in_command:
            self._command = Command()  # Letting go counts in a forced landing too.

        if not (refusal or teleop) and at_rest:
            refusal = "a command of zero speed does not take control. `fibi mode teleop` hovers."
        elif not (refusal or teleop or _differ(command, source.left_on)):
            refusal = (
                "it has not changed since the mode was set. Release the control, and move it again."
            )
        idling = at_rest and streaming
        if refusal and not idling:
            self._notify(f"Command ignored: {refusal}", now)
        moving = _differ(self.in_force(now) or Command(), Command())
        if refusal or (idling and moving):
            return False
        self._in_command, self._command, self._command_at = source, command, now - age_s
        return True

    def _age_s(
        self, command: Command, clock: SourceClock, now: float, blimp_time: float
    ) -> float | None:
        """Return a command's age, or None if it is too old. That and a strange clock are named."""
        followed_s = clock.offset_s
        age_s = clock.age_s(command.stamp, blimp_time)
        if age_s is None:
            remedy = "The link is slow, or the sender's clock is wrong."
            self._notify(f"Command ignored. {clock.refusal} {remedy}", now)
        elif abs(clock.offset_s - followed_s) > _OLDEST_S:
            self._notify(
                f"Accepting commands that are stamped {stamps_in_words(clock.offset_s)}.", now
            )
        return age_s
