"""Measures the load on board the blimp. docs/budget.md explains the figures.

    python bench/onboard count FOLDER   # Instructions a second by stage, memory and start-up.
    python bench/onboard logic FOLDER   # The same stages for one --mode, quickly, with no ROS.
    python bench/onboard memory         # The memory alone.
    python bench/onboard fly MINUTES    # The whole graph under callgrind, and its failsafes.
    python bench/onboard starve         # The whole graph with less and less of a core.
    python bench/onboard v6 FOLDER      # Whether the flight code runs on ARMv6.

It needs Debian 12 on x86-64 with qemu-user, valgrind and gcc, and one idle core. It unpacks Debian's
ARM Python, numpy and OpenCV into FOLDER, about 1 GB for each kind of ARM, and installs nothing.
"""

import argparse
import json
import sys
from pathlib import Path

sys.path.append(str(Path(__file__).parents[1]))  # For `processes`.

import callgrind
import emulator
import graph
import starving

from fibi_core.settings.schema import merged, profile_files, read_overrides
from fibi_sim.evaluation.flight import SCHEMAS

CORE = 400e6
"""The instructions that one core is taken to run in a second. No Pi has confirmed it."""
PIGPIOD = 0.10 * CORE  # pigpio.h, for its default of a sample every 5 µs, the cheapest.
CAMERA = 0.025 * CORE  # An allowance. Hardware makes the JPEGs, and no document gives a figure.

_MODES = "explore", "hold", "home"
_WARM_UP_S = 3.0
_AWAY_S = 45.0  # Of exploring, before it is sent home.
_COUNTED_S = 30.0
_BRIEF_S = 5.0
_GRAPH_MINUTES = 0.5
_SHARES = 0.15, 0.1, 0.06, 0.04, 0.03
_CONTROL = "estimator, supervisor and controller"
_ROS = "ROS, drivers and sockets"
_ZERO_2_W_FLIGHTS = {
    "explore": ("explore", {}),
    "follow": ("follow", {"simulator": {"people": 3}}),
    "depth": ("explore", {"predictor": {"model": "depth"}}),
}


def tape(folder, mode, counted_s, *profiles, **changes):
    """Record a rough flight. A prediction takes no time in it, so that no frame is dropped."""
    simulator = {"seed": graph.SEED, "conditions": "rough", "parts.computing": "standard"}
    chosen = read_overrides(profile_files(["zero-w", *profiles]), SCHEMAS)
    start = {"start_mode": "follow" if mode == "follow" else "explore"}
    overrides = merged(merged(chosen, simulator=simulator, supervisor=start), **changes)
    warm_up_s = _AWAY_S if mode == "home" else _WARM_UP_S
    folder.mkdir(parents=True, exist_ok=True)
    path = folder / "tape.pickle"
    return emulator.record(overrides, path, warm_up_s=warm_up_s, mode=mode, counted_s=counted_s)


def show(name, stages):
    print(f"\n{name}, in millions of instructions a second")
    for stage, instructions in stages.items():
        print(f"{instructions / 1e6:8.1f}  {stage}")
    own = sum(stages.values())
    print(f"{own / 1e6:8.1f}  IN ALL", flush=True)
    if _ROS in stages:
        print(f"{(own + PIGPIOD + CAMERA) / 1e6:8.1f}  with pigpiod and the camera", flush=True)


def logic(options):
    folder = options.folder.resolve()
    flight = tape(folder, options.mode, options.seconds)
    name, machine = ("x86-64", emulator.X86) if options.x86 else ("Zero W", emulator.ZERO_W)
    show(f"{name}, {options.mode}, without ROS", emulator.count(machine, flight, folder))


def memory(options):
    resident_mb, own_mb = graph.memory_mb(options.seconds)
    print(f"\nMemory: {resident_mb:.1f} MB, of which {own_mb:.1f} MB is not the pages of files")


def count(options):
    folder = options.folder.resolve()
    flown = callgrind.count(_GRAPH_MINUTES)  # First, since only this fails on a busy machine.
    print(f"x86-64, the whole graph: {flown['instructions'] / 1e6:.1f} M instructions a second")
    print(", ".join(f"{name} {each / 1e6:.1f}" for name, each in flown["by_library"].items()))
    exploring = tape(folder, "explore", _COUNTED_S)
    x86_control = emulator.count(emulator.X86, exploring, folder)[_CONTROL]
    ros = flown["without_perception_and_pilot"] - x86_control
    stages = emulator.count(emulator.ZERO_W, exploring, folder)
    # That share is scaled as the control logic scales, since both are mostly plain Python.
    plumbing = {_ROS: ros * stages[_CONTROL] / x86_control}
    show("Zero W, explore", stages | plumbing)
    for mode in _MODES[1:]:
        stages = emulator.count(emulator.ZERO_W, tape(folder, mode, _COUNTED_S), folder)
        show(f"Zero W, {mode}", stages | plumbing)
    memory(options)
    print(f"Start-up: {emulator.count_start(folder) / 1e6:.0f} M instructions on x86-64")
    if not options.zero_2_w:
        return
    for name, (mode, changes) in _ZERO_2_W_FLIGHTS.items():
        flight = tape(folder, mode, _BRIEF_S, "every-frame", **changes)
        stages = emulator.count(emulator.ZERO_2_W, flight, folder)
        show(f"Zero 2 W, {name}", stages | {_ROS: ros * stages[_CONTROL] / x86_control})
    recording = callgrind.count(_GRAPH_MINUTES, "--record", "bag")["without_perception_and_pilot"]
    added = (recording - x86_control - ros) * stages[_CONTROL] / x86_control
    print(f"\nZero 2 W: recording adds {added / 1e6:.1f} M instructions a second")


def fly(options):
    flown = callgrind.count(options.minutes)
    print(json.dumps(flown, indent=2))
    sys.exit(bool(flown["failsafes"]))


def starve(options):
    for result in starving.starve(options.shares):
        print(json.dumps(result), flush=True)


def v6(options):
    folder = options.folder.resolve()
    stages = emulator.count(emulator.ARMV6, tape(folder, "explore", _BRIEF_S), folder)
    print(f"These ran on ARMv6: {'; '.join(stages)}.")


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    commands, parsers = parser.add_subparsers(required=True), {}
    for run in (count, logic, memory, fly, starve, v6):
        parsers[run] = commands.add_parser(run.__name__)
        parsers[run].set_defaults(run=run)
    for run in (count, logic, v6):
        parsers[run].add_argument("folder", type=Path)
    parsers[count].add_argument("--zero-2-w", action="store_true", help="count for that board too")
    parsers[logic].add_argument("--mode", choices=_MODES, default="explore")
    for run in (logic, memory):
        parsers[run].add_argument("--seconds", type=float, default=_COUNTED_S)
    parsers[count].set_defaults(seconds=_COUNTED_S)
    parsers[logic].add_argument("--x86", action="store_true", help="count x86-64 instructions")
    parsers[fly].add_argument("minutes", type=float)
    parsers[starve].add_argument("shares", type=float, nargs="*", default=_SHARES)
    options = parser.parse_args()
    options.run(options)


main()
