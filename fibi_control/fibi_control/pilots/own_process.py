"""Runs a user's pilot in a process of its own.

A thread would not do. It cannot be stopped, a busy one slows every other, and a crash in a C
library would take the supervisor with it.
"""

from __future__ import annotations

import contextlib
import faulthandler
import inspect
import math
import numbers
import reprlib
import signal
import subprocess
import sys
import time
import traceback
import weakref
from collections.abc import Callable, Iterator
from multiprocessing.connection import Connection, Pipe
from typing import Any, NamedTuple, NoReturn

from fibi_control import api
from fibi_control.pilots.own_file import PilotError, PilotFile
from fibi_core.errors import FibiError

_LOAD_LIMIT_S = 120.0  # A Pi is slow to import a large library.
_GRACE_S = 2.0  # For a pilot that has been told to stop, before its process is ended.
_STDERR = 2
_PLUMBING = __file__, inspect.getfile(PilotFile), contextlib.__file__
_START = (
    f"import sys; sys.path[:] = sys.argv[3:]; from {__name__} import serve; serve(*sys.argv[1:3])"
)


class _Failure(NamedTuple):
    summary: str
    trace: str = ""


class _TooSlow(BaseException):
    """Interrupts a pilot. Like Ctrl-C, it passes through an `except Exception`."""


class PilotProcess:
    """Starts the pilot that a `FILE.py:Class` names, and relays calls to it."""

    def __init__(self, name: str) -> None:
        self._connection, theirs = Pipe()
        with theirs:
            self._process = subprocess.Popen(
                [sys.executable, "-u", "-c", _START, name, str(theirs.fileno()), *sys.path],
                pass_fds=[theirs.fileno()],
                stdout=_STDERR,  # What a pilot prints must not spoil a command's JSON.
                start_new_session=True,  # Ctrl-C is for Fibi, which then ends the pilot.
            )
        self.close = weakref.finalize(self, _end, self._connection, self._process)
        try:
            failure = self._connection.recv()
        except (EOFError, OSError):
            failure = _Failure(self._how_it_ended())
        if failure:
            self.close()
            raise FibiError(f"{name} cannot be loaded: {failure.summary}\n{failure.trace}".strip())

    def decide(self, view: api.View, limit_s: float) -> api.Command | None:
        """Return the pilot's command, or None once its process has ended.

        The wait is bounded, since that process interrupts the pilot, or else ends itself.
        """
        if not self.close.alive:
            return None
        try:
            self._connection.send((view, limit_s))
            answer = self._connection.recv()
        except (EOFError, OSError):
            raise PilotError(self._how_it_ended()) from None
        if isinstance(answer, _Failure):
            raise PilotError(*answer)
        return answer

    def _how_it_ended(self) -> str:
        self.close()
        status = self._process.returncode
        cause = signal.strsignal(-status) if status < 0 else f"status {status}"
        return f"the pilot's process hung or crashed, and has ended ({cause})"


def _end(connection: Connection, process: subprocess.Popen[bytes]) -> None:
    connection.close()
    with contextlib.suppress(subprocess.TimeoutExpired):
        process.wait(_GRACE_S)
    process.kill()
    process.wait()


# All that follows runs in the pilot's process.


def serve(name: str, descriptor: str) -> None:
    """Load the pilot, and answer each view until the connection closes."""
    faulthandler.enable()
    del sys.argv[1:]
    with contextlib.suppress(EOFError, OSError), Connection(int(descriptor)) as connection:
        pilot = _attempt(_LOAD_LIMIT_S, lambda: PilotFile(name).load()())
        if isinstance(pilot, _Failure):
            connection.send(pilot)
            return
        connection.send(None)
        while True:
            view, limit_s = connection.recv()
            connection.send(_attempt(limit_s, _decide, pilot, view))
    faulthandler.dump_traceback_later(_GRACE_S, exit=True)  # It may have left a thread running.


def _attempt(limit_s: float, function: Callable[..., Any], *arguments: Any) -> Any:
    """Return what the function returns in time, or else a `_Failure`."""
    try:
        with _time_limit(limit_s):
            return function(*arguments)
    except (FibiError, _TooSlow) as error:
        return _Failure(str(error), _trace(error))
    except BaseException as error:  # A pilot may even call `sys.exit`.
        return _Failure(f"{type(error).__name__}: {error}", _trace(error))


def _trace(error: BaseException) -> str:
    """Return the traceback without Fibi's own frames, or "" if no other is left."""
    report = traceback.TracebackException.from_exception(error)
    report.stack[:] = [frame for frame in report.stack if frame.filename not in _PLUMBING]
    return "".join(report.format()) if report.stack else ""


@contextlib.contextmanager
def _time_limit(limit_s: float) -> Iterator[None]:
    """Interrupt the block at the limit. If it goes on, print its stack and end the process."""

    def interrupt(*_: object) -> NoReturn:
        raise _TooSlow(f"the pilot took over {limit_s:g} s")

    signal.signal(signal.SIGALRM, interrupt)
    faulthandler.dump_traceback_later(limit_s + _GRACE_S, exit=True)
    began = time.monotonic()
    signal.setitimer(signal.ITIMER_REAL, limit_s)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        faulthandler.cancel_dump_traceback_later()
    if time.monotonic() - began > limit_s:  # It caught the interruption.
        interrupt()


def _decide(pilot: api.Pilot, view: api.View) -> api.Command | _Failure:
    """Return the pilot's answer as plain floats, if it is a command at all."""
    answer: object = pilot.decide(view)
    if isinstance(answer, api.Command) and all(
        isinstance(each, numbers.Real) and math.isfinite(each) for each in answer
    ):
        return api.Command(*map(float, answer))
    shown = repr(answer) if isinstance(answer, api.Command) else reprlib.repr(answer)
    summary = f"decide returned {shown}, and not an api.Command of finite numbers"
    code = getattr(pilot.decide, "__code__", None)
    where = [(code.co_filename, code.co_firstlineno, code.co_name, None)] if code else []
    lines = traceback.StackSummary.from_list(where).format()
    return _Failure(summary, "".join(["Traceback (most recent call last):\n", *lines, summary]))
