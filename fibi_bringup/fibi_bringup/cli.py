"""Runs the `fibi` command. Each command imports what it needs only when it runs, so help is quick."""

from __future__ import annotations

import argparse
import io
import os
import signal
import sys
from collections.abc import Mapping, Sequence
from importlib import import_module
from typing import Any, NoReturn

from fibi_bringup.commands import stop
from fibi_core.errors import FibiError
from fibi_core.reporting.omissions import take_notes

# These are imported in this order, until the command is found.
_COMMAND_MODULES = (
    *("flights", "remote", "journeys", "hardware", "airframe", "tags", "board", "evaluate"),
    *("report", "recover", "predict", "score", "depth"),
    *("labels", "audit", "examples", "train", "adapt", "crash", "rl", "explain"),
)
_COMMANDS_BY_PURPOSE = {
    "Try it in the simulator": ("sim", "eval", "board"),
    "Set up a real blimp": ("body", "doctor", "calibrate", "fit", "tags"),
    "Fly and steer": ("fly", "ground", "stop", "mode", "teleop", "drive", "hold"),
    "Fly to places": ("places", "goto", "home", "patrol"),
    "Look at a recorded flight": ("report", "replay", "recover"),
    "Teach it": ("collect", "label", "audit", "train", "examples", "adapt", "crash", "rl"),
    "Test a model": ("predict", "score", "explain", "depth"),
}
_INTRODUCTION = """\
Fly, simulate and teach an indoor blimp.

If you are new to Fibi, start with `fibi sim`. It needs no blimp.
To see the options of a command, run `fibi COMMAND --help`."""
_NO_ROS = (
    "this command needs ROS 2, which PyPI has only for Linux on x86-64 with Python 3.10 to 3.14. "
    "Elsewhere, install ROS 2 Jazzy (https://docs.ros.org/en/jazzy/Installation.html) and build "
    "Fibi with colcon: see docs/install.md. Commands that start no ROS nodes work without it."
)


class Parser(argparse.ArgumentParser):
    """Raises `FibiError` at a mistake, and keeps its `options` for the launch files to read."""

    def __init__(self, **settings: Any) -> None:
        self.options: dict[str, argparse.Action] = {}
        super().__init__(add_help=False, **settings)
        self.add_argument("-h", "--help", action="help", help="Show this help, and exit.")

    def add_argument(self, *flags: str, **settings: Any) -> argparse.Action:
        action = super().add_argument(*flags, **settings)
        self.options[action.dest] = action
        return action

    def error(self, message: str) -> NoReturn:
        raise FibiError(f"{message}. See `{self.prog} --help`.")


def make_parser(needed: str = "") -> argparse.ArgumentParser:
    """Add every command, or only as many as it takes to find the one that is `needed`."""
    parser = Parser(
        prog="fibi",
        usage="fibi COMMAND [options]",
        description=_INTRODUCTION,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    # argparse cannot group commands, so its own list is hidden, and the epilog lists them.
    commands = parser.add_subparsers(
        prog="fibi", metavar="COMMAND", required=True, help=argparse.SUPPRESS
    )
    for name in _COMMAND_MODULES:
        import_module(f"fibi_bringup.commands.{name}").register(commands)
        if needed in commands.choices:
            return parser
    parser.epilog = _list_by_purpose(commands.choices)
    return parser


def _list_by_purpose(commands: Mapping[str, argparse.ArgumentParser]) -> str:
    """List the commands under headings, each with the first sentence of its description."""
    lines, width = [], max(map(len, commands))
    for purpose, names in _COMMANDS_BY_PURPOSE.items():
        lines.append(f"\n{purpose}:")
        for name in names:
            summary = str(commands[name].description).partition(". ")[0].removesuffix(".")
            lines.append(f"  {name:{width}}  {summary}.")
    return "\n".join(lines).lstrip()


def _parse(words: list[str]) -> argparse.Namespace:
    """Parse a command line. The emergency stop waits for no other command to be imported."""
    if words[:1] != ["stop"] or {"-h", "--help"} & set(words):
        return make_parser(words[0] if words else "").parse_args(words)
    parser = Parser(prog="fibi stop", allow_abbrev=False)
    parser.set_defaults(run=stop.run)
    stop.add_options(parser)
    return parser.parse_args(words[1:])


def main(argv: Sequence[str] | None = None) -> int:
    words = list(sys.argv[1:] if argv is None else argv) or ["--help"]
    ros_start = words.index("--ros-args") if "--ros-args" in words else len(words)
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, signal.default_int_handler)
    if isinstance(sys.stdout, io.TextIOWrapper):  # A name may hold what the locale cannot.
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        options = _parse(words[:ros_start])
        options.ros_args = words[ros_start:]
        options.run(options)
        sys.stdout.flush()
        for note in take_notes():
            print(f"fibi: {note}", file=sys.stderr)
    except FibiError as error:
        return _refuse(str(error))
    except ModuleNotFoundError as error:
        package = str(error.name).partition(".")[0]
        if package == "rclpy" or package.endswith(("_msgs", "_srvs", "_interfaces")):
            return _refuse(_NO_ROS)
        return _refuse(f"this command needs the Python package {package}. See docs/install.md.")
    except BrokenPipeError:  # The reader, such as `head`, has had enough.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except OSError as error:
        where = f"{error.filename}: " if error.filename else ""
        cause = error.strerror or error
        return _refuse(f"{where}{cause}. Check the path, its permissions and the disk.")
    except KeyboardInterrupt:
        return 130
    return 0


def _refuse(message: str) -> int:
    print(f"fibi: {message}", file=sys.stderr)
    return 2
