"""Runs the commands that send a running Fibi somewhere, and that name its places."""

from __future__ import annotations

import math
import sys
import time
from argparse import Namespace
from typing import TYPE_CHECKING

from fibi_bringup.commands.remote import open_remote
from fibi_bringup.terminal import arguments, network
from fibi_bringup.terminal.output import StatusLine
from fibi_core.errors import FibiError
from fibi_core.places import ARRIVED, FAILED, HOME, MapFix, names_in, place_name
from fibi_core.reporting import journey_words
from fibi_core.reporting.json_text import as_json
from fibi_core.signals import FlightState, Mode

if TYPE_CHECKING:
    from fibi_control.teleop.remote import Remote

_POLL_S = 0.1
_STATE_LAG_S = 2.0  # By then `flight_state` shows a request that was granted.


def register(commands: arguments.Commands) -> None:
    hold = arguments.add_command(
        commands, "hold", _hold, "Keep the blimp at its current position, even in a draught."
    )
    goto = arguments.add_command(commands, "goto", _goto, "Fly to a named place.")
    goto.add_argument("name", nargs="+", help="The name of the place. It may have several words.")
    home = arguments.add_command(
        commands, "home", _home, "Fly back to where the flight started, and land."
    )
    for parser in (goto, home):
        parser.add_argument(
            "--no-wait",
            action="store_true",
            help="Return at once, while the blimp flies on. By default, the command waits for the "
            "blimp to arrive, and Ctrl-C makes the blimp hold its position.",
        )
    patrol = arguments.add_command(
        commands, "patrol", _patrol, "Visit named places, one after another."
    )
    patrol.add_argument(
        "names",
        nargs="*",
        metavar="NAME",
        help="The places to visit. If a name has several words, put it in quotes, or put commas "
        "between the names. The default is every named place.",
    )
    places = arguments.add_command(
        commands, "places", _places, "List, add or forget the named places on the blimp's map."
    )
    places.add_argument(
        "action",
        nargs="?",
        choices=("list", "add", "forget"),
        help="Use list to show the places, add to name the blimp's current position, or forget "
        "to remove a place. The default is list.",
    )
    places.add_argument(
        "name", nargs="*", help="The name to add or forget. It may have several words."
    )
    arguments.add_json(places)
    for parser in (hold, goto, home, patrol, places):
        network.add_options(parser)


def _hold(options: Namespace) -> None:
    with open_remote(options) as remote:
        remote.set_mode(Mode.HOLD.value)
        print("Holding this spot.")


def _goto(options: Namespace) -> None:
    _travel(options, Mode.GOTO, place_name(" ".join(options.name)))


def _home(options: Namespace) -> None:
    _travel(options, Mode.HOME, HOME)


def _patrol(options: Namespace) -> None:
    text = " ".join(options.names)
    names = names_in(text if "," in text else ",".join(options.names))
    with open_remote(options) as remote:
        remote.set_mode(Mode.PATROL.value, names)
        print(f"Patrolling {', then '.join(map(journey_words.the, names)) or 'every named place'}.")


def _travel(options: Namespace, mode: Mode, name: str) -> None:
    places = (name,) if mode is Mode.GOTO else ()
    with open_remote(options) as remote:
        remote.connect()
        try:
            remote.set_mode(mode.value, places)
            if options.no_wait:
                print(f"Flying {journey_words.to_the(name)}.")
            else:
                print(_await_arrival(remote, mode, places))
        except KeyboardInterrupt:
            remote.listen(3 * _POLL_S)
            if _is_on_journey(remote.connect(), mode, places):  # Never undo another's command.
                remote.set_mode(Mode.HOLD.value)
                print("Cancelled. The blimp holds its position.", file=sys.stderr)
            raise


def _is_on_journey(flight: FlightState, mode: Mode, places: tuple[str, ...]) -> bool:
    return (flight.mode, flight.places) == (mode, places)


def _await_arrival(remote: Remote, mode: Mode, places: tuple[str, ...]) -> str:
    """Show the journey's progress. One that ends in any other way exits with status 1."""
    from fibi_core.messages import topics

    name, asked_at, began = places[0] if places else HOME, time.monotonic(), False
    stamp = remote.next(topics.ODOM).stamp  # Any earlier progress was of another journey.
    with StatusLine() as line:
        while True:
            flight, progress = remote.next(topics.FLIGHT_STATE), remote.latest(topics.PROGRESS)
            doing = remote.latest(topics.PILOT_ACTIVITY)
            if progress and (progress.stamp <= stamp or progress.place != name):
                progress = None
            said = (
                journey_words.progress_in_words(progress, doing)
                if progress
                else "Starting the journey."
            )
            if progress and progress.stage == ARRIVED:
                return said
            if progress and progress.stage == FAILED:
                sys.exit(f"fibi: {said}")
            if _is_on_journey(flight, mode, places):
                began = True
                line.show(f"{said} {flight.reason}".strip())
            elif began or time.monotonic() - asked_at > _STATE_LAG_S:
                now = " ".join([flight.mode.value, *flight.places])
                said = f"The journey was interrupted: the mode is now {now}. {flight.reason}"
                sys.exit(f"fibi: {said.strip()}")


def _places(options: Namespace) -> None:
    from fibi_core.messages import place_edits, topics

    if bool(options.name) != (options.action in ("add", "forget")):
        raise FibiError("Give `fibi places`, `fibi places add NAME` or `fibi places forget NAME`.")
    with open_remote(options) as remote:
        remote.connect()
        fix = remote.next(topics.MAP_FIX, journey_words.NO_MAP)
        position, text, said = remote.next(topics.ODOM).level_position, " ".join(options.name), ""
        if text:
            if options.action == "add":
                edit = place_edits.naming(text, fix, position, remote.connect().mode)
            else:
                edit = place_edits.forgetting(text, fix)
            remote.publish(edit.topic, edit.name)
            deadline, said = time.monotonic() + place_edits.PATIENCE_S, edit.done
            while not edit.shows_in(fix := remote.next(topics.MAP_FIX, journey_words.NO_MAP)):
                if time.monotonic() > deadline:
                    raise FibiError(place_edits.NOT_DONE)
    here = fix.to_map(position)
    print(_as_json(fix, here) if options.json else said or _table(fix, here))


def _as_json(fix: MapFix, here: complex) -> str:
    places = [{**each._asdict(), "distance_m": abs(each.position - here)} for each in fix.places]
    return as_json(x_m=here.real, y_m=here.imag, error_m=fix.error_m, lost=fix.lost, places=places)


def _table(fix: MapFix, here: complex) -> str:
    rows = [("place", "x_m", "y_m", "distance_m")]
    for place in sorted(fix.places):
        metres = place.x_m, place.y_m, abs(place.position - here)
        x, y, distance = (f"{each:.1f}" if math.isfinite(each) else "-" for each in metres)
        rows.append((place.name, x, y, distance))
    width = max(len(row[0]) for row in rows)
    lines = [f"{name:{width}}  {x:>6}  {y:>6}  {distance:>10}" for name, x, y, distance in rows]
    return "\n".join(lines + [journey_words.LOST] * fix.lost)
