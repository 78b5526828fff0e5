"""Flies by keyboard. Each key press sends one command, so a lost terminal leaves a hover."""

from __future__ import annotations

import os
import select
import sys
import termios
import tty
from collections.abc import Callable

from fibi_control.teleop.remote import Remote
from fibi_core.errors import FibiError
from fibi_core.signals import Command

HELP = """\
Hold a key to move. The blimp hovers soon after you release it.
  w s   forward, back     a d   turn     q e   arc     r f   up, down     (arrows work too)
  z c   left, right, with a sideways motor
  space hover     t teleop     x explore     l land     k EMERGENCY STOP     Ctrl-C quit"""

_FORWARD_MPS = 0.25
_SIDEWAYS_MPS = 0.15
_CLIMB_MPS = 0.15
_TURN_RADPS = 0.5
_MOVES = {
    "w": Command(_FORWARD_MPS),
    "s": Command(-_FORWARD_MPS),
    "a": Command(turn_radps=_TURN_RADPS),
    "d": Command(turn_radps=-_TURN_RADPS),
    "q": Command(_FORWARD_MPS, turn_radps=_TURN_RADPS / 2),
    "e": Command(_FORWARD_MPS, turn_radps=-_TURN_RADPS / 2),
    "z": Command(left_mps=_SIDEWAYS_MPS),
    "c": Command(left_mps=-_SIDEWAYS_MPS),
    "r": Command(climb_mps=_CLIMB_MPS),
    "f": Command(climb_mps=-_CLIMB_MPS),
}
_MODES = {" ": "teleop", "t": "teleop", "x": "explore", "l": "land"}
_ARROWS = {"A": "w", "B": "s", "C": "d", "D": "a"}


def keys_in(typed: str) -> str:
    """Return the keys as letters. Escape sequences other than arrows are dropped."""
    first, *sequences = typed.split("\x1b")
    arrows = (_ARROWS.get(rest[1:2], "") for rest in sequences if rest[:1] in "[O")
    return first.lower() + "".join(arrows)


def teleop(remote: Remote, say: Callable[[str], None], show: Callable[[str], None]) -> None:
    keyboard = sys.stdin.fileno()
    before = termios.tcgetattr(keyboard)
    say(HELP)
    try:
        tty.setcbreak(keyboard)
        while True:
            remote.listen(0.03)
            if remote.flight_state:
                show(remote.flight_state.in_words)
            if select.select([keyboard], [], [], 0)[0]:
                typed = os.read(keyboard, 1024).decode(errors="ignore")
                if not typed or "\x04" in typed:
                    return
                for key in keys_in(typed):
                    _obey(remote, key, say)
    finally:
        if remote.flight_state and remote.flight_state.commander == "manual":
            remote.send(Command())
        termios.tcsetattr(keyboard, termios.TCSADRAIN, before)


def _obey(remote: Remote, key: str, say: Callable[[str], None]) -> None:
    try:
        if key in _MOVES:
            remote.send(_MOVES[key])
        elif key in _MODES:
            remote.set_mode(_MODES[key])
        elif key == "k":
            say(remote.set_estop(True))
    except FibiError as error:
        say(str(error))
