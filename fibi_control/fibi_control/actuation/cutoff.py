"""The last thing before the H-bridges: every duty passes it, and the emergency stop trips it."""

from __future__ import annotations

import contextlib
import threading
import time
from collections.abc import Iterator, Sequence

from fibi_control.actuation.bridges import Bridges, open_bridges
from fibi_control.stop.check import CONFIRM_S, StopCheck, Verdict, not_stopped
from fibi_control.stop.line import Listener, Role
from fibi_core.errors import FibiError
from fibi_core.pigpiod import LINK_FAILURES, Pi
from fibi_core.settings.wiring import Pins

_NO_LINK = "The motor driver has no link to pigpiod."
_REREAD_S = 0.02


class Cutoff:
    """Answers the stop line on that line's own thread, so a stop waits for no other work."""

    def __init__(self, namespace: str) -> None:
        self._bridges: Bridges | None = None
        self._lock = threading.Lock()
        self._stops = self._stops_seen = 0
        self._listener = Listener(namespace, Role.MOTORS, self._answer)

    def close(self) -> None:
        self._listener.close()

    @contextlib.contextmanager
    def driving(self, pi: Pi, pins: Pins, pwm_hz: int) -> Iterator[None]:
        """Take charge of the motors for the block. They are off at both its ends."""
        with open_bridges(pi, pins, pwm_hz) as bridges:
            self._bridges = bridges
            try:
                yield
            finally:
                with self._lock:
                    self._bridges = None

    def write(self, duties: Sequence[float]) -> None:
        """Drive the motors, or keep them off if a stop has come since the last `reset`."""
        with self._lock:
            if not self._bridges:
                raise FibiError(_NO_LINK)
            self._bridges.write(duties if self._stops == self._stops_seen else [0.0] * len(duties))

    def reset(self) -> bool:
        """Let duties through again, and say whether a stop had come. If so, the caller must hold it."""
        seen, self._stops_seen = self._stops_seen, self._stops
        return seen != self._stops_seen

    def _answer(self, stopped: bool) -> Verdict:
        if not stopped:
            return Verdict(False, "Only the supervisor can clear a stop.")
        check = StopCheck(time.monotonic())
        locked = self._lock.acquire(timeout=CONFIRM_S)
        self._stops += 1
        if not locked:
            return not_stopped("pigpiod does not answer.")
        try:
            return self._cut(self._bridges, check) if self._bridges else not_stopped(_NO_LINK)
        except LINK_FAILURES:
            self._bridges = None  # A late reply on this link could pass for the next one's.
            return not_stopped(_NO_LINK)
        finally:
            self._lock.release()

    def _cut(self, bridges: Bridges, check: StopCheck) -> Verdict:
        while True:
            bridges.cut()
            read_at = time.monotonic()
            check.on_reading(bridges.read(), read_at)
            if verdict := check.verdict(time.monotonic()):
                return verdict
            time.sleep(_REREAD_S)
