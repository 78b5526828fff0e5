"""Turns an intent's slots into a motion within the limits, and a finished move into words."""

from __future__ import annotations

import math
from collections.abc import Mapping
from typing import NamedTuple

from fibi_cockpit.teleop.move import CLIMB, FORWARD, TURN, Axis, Move
from fibi_core.errors import FibiError

_FULL_TURN_DEG = 360.0
_CENTIMETRES_BELOW_M = 0.2
_NOT_UNDERSTOOD = "I did not understand the direction or the amount, so I did not move."


class Direction(NamedTuple):
    """Holds a direction's limits and usual amounts, in metres or, for a turn, in degrees."""

    word: str
    axis: Axis
    sign: int
    least: float
    little: float
    usual: float
    most: float


_DIRECTIONS = {
    way.word: way
    for way in (
        Direction("forward", FORWARD, 1, 0.1, 0.25, 0.5, 2.0),
        Direction("back", FORWARD, -1, 0.1, 0.25, 0.5, 1.0),  # Nothing looks backwards.
        Direction("up", CLIMB, 1, 0.03, 0.15, 0.3, 1.0),
        Direction("down", CLIMB, -1, 0.03, 0.15, 0.3, 1.0),
        Direction("left", TURN, 1, 5.0, 20.0, 90.0, _FULL_TURN_DEG),
        Direction("right", TURN, -1, 5.0, 20.0, 90.0, _FULL_TURN_DEG),
        Direction("around", TURN, 1, 5.0, 20.0, 180.0, _FULL_TURN_DEG),
    )
}


class Motion(NamedTuple):
    """Holds a motion that was asked for, in the units of its direction."""

    way: Direction
    amount: float

    def as_move(self) -> Move:
        amount = math.radians(self.amount) if self.way.axis is TURN else self.amount
        return Move(self.way.axis, self.way.sign * amount)

    @property
    def command(self) -> str:
        """Return words that ask for this motion."""
        if self.way.axis is TURN:
            return f"turn {self.way.word} {self.amount:g} degrees"
        if self.amount < 1:
            return f"go {self.way.word} {100 * self.amount:.3g} cm"
        return f"go {self.way.word} {self.amount:.3g} m"

    def describe(self, move: Move) -> str:
        """Say how far the move has got, and why it fell short."""
        far = f"{self.way.word} {self._in_words(max(self.way.sign * move.done, 0.0))}"
        if not move.over:
            return f"I have gone {far} so far, and am still going."
        went = f"I {'turned' if self.way.axis is TURN else 'went'} {far}"
        if move.cut_short:
            return f"{went}, and stopped because {move.cut_short}."
        if self.way.word == "back":
            return f"{went}. I cannot see behind me, and may not detect a soft touch."
        return f"{went}."

    def _in_words(self, done: float) -> str:
        if self.way.axis is TURN:
            return f"{math.degrees(done):.0f} degrees"
        if self.way.axis is FORWARD:  # Nothing measures a level distance, so it is only reckoned.
            return f"about {done:.1f} metres" if done >= 0.05 else "hardly at all"
        if done < _CENTIMETRES_BELOW_M or (done < 1 and round(100 * self.amount) % 10):
            return f"{100 * done:.0f} centimetre{'s' * (round(100 * done) != 1)}"
        return f"{done:.1f} metres"


def straight(slots: Mapping[str, str]) -> Motion:
    """Return the motion forward, back, up or down that the slots ask for."""
    way = _direction_named(slots.get("way") or slots.get("back_up"))
    return _within_limits(way, _amount(slots, "length", way))


def turn(slots: Mapping[str, str]) -> Motion:
    """Return the turn that the slots ask for. A half or a full one needs no side."""
    way = _direction_named(slots.get("side", "around"))
    if named := slots.get("around") or slots.get("figure"):
        return Motion(way, float(named))
    degrees = _amount(
        {"arc": str(_FULL_TURN_DEG), **slots} if "share" in slots else slots, "arc", way
    )
    if "side" not in slots and (degrees % way.usual or not slots.keys() & {"amount", "share"}):
        left = _nearest(_DIRECTIONS["left"], degrees)
        raise FibiError(f'Say left or right too, such as "{left.command}". I did not move.')
    return _within_limits(way, degrees)


def to_height(slots: Mapping[str, str], height_m: float) -> Motion:
    """Return the climb or descent from `height_m` to the height that the slots ask for."""
    if not slots.keys() & {"amount", "share", "length"}:
        raise FibiError(_NOT_UNDERSTOOD)
    motion = climb(_amount(slots, "length", _DIRECTIONS["up"]) - height_m)
    if motion.amount < motion.way.least:
        raise FibiError("I am at that height already.")
    return _within_limits(*motion)


def climb(metres: float) -> Motion:
    """Return a change of height, which no limit is put on."""
    return Motion(_DIRECTIONS["up" if metres > 0 else "down"], abs(metres))


def no_sidestep(slots: Mapping[str, str]) -> FibiError:
    """Return the refusal of a move to one side, with the commands that get there."""
    forward = _DIRECTIONS["forward"]
    then = _nearest(forward, _amount(slots, "length", forward)).command
    side = _direction_named(slots.get("side")).word
    return FibiError(f'I cannot fly sideways, so I did not move. Say "turn {side}", then "{then}".')


def _direction_named(word: str | None) -> Direction:
    if word not in _DIRECTIONS:
        raise FibiError(_NOT_UNDERSTOOD)
    return _DIRECTIONS[word]


def _amount(slots: Mapping[str, str], unit: str, way: Direction) -> float:
    """Return the amount. A bare number is metres or degrees, and a bare unit is one of it."""
    if not slots.keys() & {"amount", "share", unit}:
        return way.little if "little" in slots else way.usual
    if not (count := slots.get("amount", slots.get("share", "1"))):
        raise FibiError(_NOT_UNDERSTOOD)
    return round((float(count) + float(slots.get("plus", 0))) * float(slots.get(unit, 1)), 4)


def _nearest(way: Direction, amount: float) -> Motion:
    return Motion(way, min(max(amount, way.least), way.most))


def _within_limits(way: Direction, amount: float) -> Motion:
    if (motion := _nearest(way, amount)).amount != amount:
        span = f"{way.least:g} to {way.most:g} {'degrees' if way.axis is TURN else 'metres'}"
        raise FibiError(
            f'I can go {way.word} by {span} at a time, so I did not move. Try "{motion.command}".'
        )
    return motion
