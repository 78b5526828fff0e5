"""Runs `fibi doctor` and `fibi calibrate`. They use the drivers directly, so they need no ROS."""

from __future__ import annotations

import json
import sys
from argparse import SUPPRESS, ArgumentParser, BooleanOptionalAction, Namespace
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from fibi_bringup.graph import ON_BOARD
from fibi_bringup.ssh.option import add_ssh
from fibi_bringup.terminal import arguments, network
from fibi_bringup.terminal.output import StatusLine, atomic_path
from fibi_core.errors import FibiError
from fibi_core.reporting.json_text import as_json
from fibi_core.settings.editing import update_parameter_file, with_file_to_update

if TYPE_CHECKING:
    from fibi_bringup.hardware.calibration import Findings

_BEFORE_CALIBRATING = """\
Calibrating runs each motor in short bursts, for about 30 s. Let the blimp float at chest height
over bare floor, 1.5 m clear of everything, and keep it still until the first burst."""
_BEFORE_THE_LENS = """\
Show the camera the printed checkerboard, whole and flat. Move it slowly to each side and corner of
the view, and tilt it about 30 degrees each way."""
_AFTER_A_WARNING = "Correct `body` before you fly: see docs/own-blimp.md."
_ONLY_FOR_A_GRAPH = ("peers", "open_network", "record", "adapt", "display")


def register(commands: arguments.Commands) -> None:
    doctor = arguments.add_command(
        commands,
        "doctor",
        _doctor,
        "Check each part of the real blimp, without running the motors. This command accepts "
        "the options of `fibi fly`, and ignores those that it does not need.",
    )
    arguments.add_json(doctor)
    calibrate = arguments.add_command(
        commands,
        "calibrate",
        _calibrate,
        "Calibrate the gyro and motors (the motors run), or the lens. This command accepts "
        "the options of `fibi fly`, and ignores those that it does not need.",
    )
    add, path = calibrate.add_argument, arguments.path
    add(
        "--out",
        type=path,
        default="calibration.yaml",
        metavar="FILE",
        help="Create or update this settings file. The default is calibration.yaml.",
    )
    add("--yes", action="store_true", help="Run the motors without asking first.")
    add = calibrate.add_mutually_exclusive_group().add_argument
    add(
        "--sheet",
        type=path,
        metavar="FILE.svg",
        help="Only write a checkerboard to this file. Print it to use with --lens.",
    )
    add(
        "--lens",
        nargs="*",
        type=path,
        metavar="PATH",
        help="Calibrate only the lens, and run no motor. Give photos, a video or a bag of the "
        "checkerboard, or give no path to use the camera.",
    )
    for parser in (doctor, calibrate):
        _add_options_of_fly(parser)
    calibrate.set_defaults(run=partial(_reading_out_too, calibrate.get_default("run")))


def _add_options_of_fly(parser: ArgumentParser) -> None:
    """Let one line of options serve `fly` and these commands alike."""
    arguments.add_camera(parser)
    arguments.add_stack(parser, default_model=ON_BOARD["predictor"]["model"])
    network.add_options(parser)
    add_ssh(parser)
    add = parser.add_argument
    add("--no-predictor", action="store_true", help=SUPPRESS)
    add("--display", action=BooleanOptionalAction, help=SUPPRESS)
    for option in ("--record", "--adapt"):
        add(option, help=SUPPRESS)


def _settings(options: Namespace) -> dict[str, Any]:
    from fibi_bringup.hardware.doctor import SCHEMAS

    if unused := [f"--{n.replace('_', '-')}" for n in _ONLY_FOR_A_GRAPH if getattr(options, n)]:
        print(
            f"fibi: this command starts no ROS nodes, so it ignores {', '.join(unused)}.",
            file=sys.stderr,
        )
    return arguments.settings_from(options, SCHEMAS, ON_BOARD)


def _doctor(options: Namespace) -> None:
    from fibi_bringup.hardware.doctor import run_checks

    network.confine_discovery(options)
    results = {}
    for part, ok, message in run_checks(_settings(options), options.namespace, options.link):
        results[part] = {"ok": ok, "words": message}
        if not options.json:
            print(f"{'ok  ' if ok else 'FAIL'}  {part:12} {message}", flush=True)
    if options.json:
        print(as_json(results))
    if not all(result["ok"] for result in results.values()):
        sys.exit(1)


def _reading_out_too(command: Callable[[Namespace], object], options: Namespace) -> object:
    """Count the file to update among the settings, before anything reads them. It may name pins."""
    options.settings = with_file_to_update(options.settings, options.out)
    return command(options)


def _calibrate(options: Namespace) -> None:
    if options.sheet:
        _write_sheet(options.sheet)
        return
    out = options.out
    measure, author = (_motors, "fibi calibrate")
    if options.lens is not None:
        measure, author = _lens, "fibi calibrate --lens"
    if not (findings := measure(options, _settings(options))):
        return
    for node, values in findings.values.items():
        print("\n".join(f"{node}: {name}: {json.dumps(value)}" for name, value in values.items()))
    print("\n".join(findings.notes), flush=True)
    warnings = [f"Warning: {each}" for each in findings.warnings]
    update_parameter_file(
        out, findings.values, author, findings.notes + warnings, options.namespace
    )
    print(f"Written to {out}. Fly with --settings {out}", flush=True)
    if warnings:
        print(*warnings, _AFTER_A_WARNING, sep="\n", file=sys.stderr)


def _write_sheet(out: Path) -> None:
    from fibi_bringup.hardware.checkerboard import sheet_svg

    if out.suffix.lower() != ".svg":
        raise FibiError(f"{out}: the sheet is an SVG picture. Give a name that ends in .svg.")
    if out.exists():
        raise FibiError(f"{out}: already exists. Give --sheet another name.")
    with atomic_path(out) as file:
        file.write_text(sheet_svg(), "utf-8")
    print(f"Written to {out}. Print it from a browser, and glue it to something flat.")


def _motors(options: Namespace, settings: dict[str, Any]) -> Findings | None:
    from fibi_bringup.hardware.calibration import calibrate, refuse_under_stop

    if settings["imu"].external.imu:
        raise FibiError(
            "calibrate reads the MPU-6050 itself, so it cannot use external.imu. "
            "Set the motors by hand: see docs/own-sensors.md."
        )
    refuse_under_stop(options.namespace)
    if not options.yes:
        if not sys.stdin.isatty():
            raise FibiError("calibrate runs the motors. Use a terminal, or pass --yes.")
        print(f"{_BEFORE_CALIBRATING}\nType yes to start: ", end="", flush=True)
        if sys.stdin.readline().strip().lower() not in ("y", "yes"):
            return None
    with StatusLine() as line:
        return calibrate(settings, options.namespace, line.say)


def _lens(options: Namespace, settings: dict[str, Any]) -> Findings | None:
    from fibi_bringup.hardware import checkerboard
    from fibi_bringup.hardware.calibration import Findings
    from fibi_core.media.sources import FrameReader

    camera = settings["camera"]
    with StatusLine(eager=False) as line:
        if options.lens:
            pictures = (frame.image for frame in FrameReader().read(*options.lens))
            views = checkerboard.collect_views(pictures, line.show)
        else:
            views = checkerboard.watch_camera(camera, lambda: line.say(_BEFORE_THE_LENS), line.show)
    lens, summary = checkerboard.fit_lens(views)
    values: dict[str, Any] = {f"lens.{name}": value for name, value in vars(lens).items()}
    notes = [summary]
    if camera.camera_info_url:
        values["camera_info_url"] = ""
        notes.append(
            f"camera_info_url was {camera.camera_info_url!r}, which would override this calibration."
        )
    return Findings({"camera": values}, notes, [])
