"""`fibi eval`: scored flights, in lock-step and far faster than real time."""

from __future__ import annotations

import sys
from argparse import Namespace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from fibi_bringup.terminal import arguments
from fibi_bringup.terminal.map_option import add_map, introduce_map
from fibi_bringup.terminal.output import StatusLine, unused_path
from fibi_core.errors import FibiError
from fibi_core.reporting.json_text import as_json
from fibi_core.reporting.omissions import remark
from fibi_core.settings.schema import Overrides, load, merged, read_overrides

if TYPE_CHECKING:
    from fibi_sim.evaluation.figures import Flights
    from fibi_sim.evaluation.scored_flight import Task

_USUAL_SEEDS = range(800, 805)
_SEEDS_TO_COMPARE = range(800, 810)
_NOT_COMPARED = ("realtime_factor",)  # It turns on what else the computer was doing.
_SEEING_TASKS = "explore", "follow", "approach", "hold", "home", "goto"
# For each kind of model: its node, its setting, and the tasks that run it.
_MODEL_SETTINGS = {
    "collision": ("predictor", "model", _SEEING_TASKS),
    "depth": ("predictor", "model", _SEEING_TASKS),
    "people": ("people", "people_model", ("follow",)),
    "target": ("targets", "target_model", ("approach",)),
}


def register(commands: arguments.Commands) -> None:
    parser = arguments.add_command(
        commands, "eval", _run, "Score simulated flights, faster than real time."
    )
    tasks = "explore", "control", "follow", "approach", "hold", "home", "goto"
    arguments.add_task(parser, "The kind of flight to score.", *tasks)
    add = parser.add_argument
    add(
        "--seeds",
        type=arguments.seed_range,
        default=_USUAL_SEEDS,
        metavar="A-B",
        help="The seeds to fly, as one number or a range. Each seed is a different home. The "
        "default is 800-804, or 800-809 with --against. Keep 1000 and up for final scores.",
    )
    minutes = arguments.number(0.01, 1440)
    add(
        "--minutes",
        type=minutes,
        help="The simulated minutes to fly for each seed. The default is 5, or 2 for follow. For "
        "home and goto, this is the time to explore before the journey. The tasks control "
        "and approach ignore it.",
    )
    add(
        "--against",
        metavar="OTHER",
        help="Also fly with this pilot, model or .yaml settings file, and compare the results.",
    )
    add(
        "--record",
        type=arguments.path,
        metavar="DIR",
        help="Write a bag of each contact into this folder.",
    )
    arguments.add_conditions(parser)
    add(
        "--no-tags",
        dest="tags",
        action="store_false",
        default=None,
        help="Put no printed tags in the rooms. By default, the tasks home and goto have tags.",
    )
    add_map(parser)
    arguments.add_stack(parser)
    arguments.add_json(parser)


def _run(options: Namespace) -> None:
    from fibi_bringup.terminal.scores import in_words
    from fibi_sim.evaluation import follow_and_approach, hold, journeys, tasks
    from fibi_sim.evaluation.flight import SCHEMAS
    from fibi_sim.evaluation.scored_flight import ScoredFlight

    task = {
        "explore": tasks.EXPLORE,
        "control": tasks.CONTROL,
        "follow": follow_and_approach.FOLLOW,
        "approach": follow_and_approach.APPROACH,
        "hold": hold.HOLD,
        "home": journeys.GO_HOME,
        "goto": journeys.GOTO,
    }[options.task]
    if options.pilot and task is not tasks.EXPLORE:
        remark(f"--pilot applies only to --task explore, so it was not used in {options.task}.")
    if options.map and task is tasks.CONTROL:
        raise FibiError("--task control flies in an empty hall. Leave --map out.")
    if options.against and options.seeds is _USUAL_SEEDS:
        options.seeds = _SEEDS_TO_COMPARE
    folder = options.record and unused_path(options.record, options.record, "--record")
    ours = arguments.overrides_from(options, SCHEMAS)
    theirs = options.against and merged(ours, **_changes(options.against, options.task))
    if theirs:  # A mistake in the second should not wait until the first has flown.
        task.start(options.seeds[0], theirs, ScoredFlight).close()
    result, flights = _score(task, ours, options, folder, "")
    if theirs:
        other, rivals = _score(
            task, theirs, options, folder and folder / "against", options.against
        )
        result["against"] = {"name": options.against, **other, **_compare(task, flights, rivals)}
    print(as_json(result) if options.json else in_words(result))


def _changes(other: str, task: str) -> Overrides:
    """Return the settings that `--against` changes."""
    from fibi_control.pilots import is_pilot
    from fibi_perception.models.manifest import task_of
    from fibi_sim.evaluation.flight import SCHEMAS

    if other.lower().endswith((".yaml", ".yml")):
        return read_overrides([arguments.path(other)], SCHEMAS, warn=remark)
    tasks: tuple[str, ...]
    if is_pilot(other):
        node, setting, tasks = "pilot", "pilot", ("explore",)
    elif kind := task_of(other):
        node, setting, tasks = _MODEL_SETTINGS[kind]
    else:
        raise FibiError(
            f"--against {other}: is not a pilot or a model. Give what --pilot or --model takes, "
            "or a .yaml file of settings."
        )
    if task not in tasks:
        raise FibiError(
            f"--against {other}: --task {task} does not use it. Give --task {tasks[0]}."
        )
    return {node: {setting: other}}


def _score(
    task: Task, overrides: Overrides, options: Namespace, folder: Path | None, name: str
) -> tuple[dict[str, Any], Flights]:
    """Fly every seed, and return the result, and the flights as the task's figures read them."""
    from fibi_sim.departures import describe_conditions
    from fibi_sim.evaluation import scored_flight
    from fibi_sim.settings import SimulatorSettings

    simulator = load(SimulatorSettings, "simulator", overrides["simulator"])
    conditions = describe_conditions(simulator) | introduce_map(simulator.map, simulator.body)
    make: scored_flight.FlightMaker = scored_flight.ScoredFlight
    if folder:
        from fibi_sim.evaluation.recorded_flight import RecordedFlight

        folder.mkdir(parents=True, exist_ok=True)
        make = partial(RecordedFlight, folder.absolute())
    with StatusLine(eager=False) as line:

        def show(text: str) -> None:
            line.show(f"{name}  {text}".strip())

        rows = scored_flight.fly_task(task, overrides, options.seeds, options.minutes, show, make)
    _print_failures(rows, name or "The pilot")
    result = {
        **conditions,
        "pilot_failures": sum("pilot_failure" in row for row in rows),
        **scored_flight.result_of(task, rows),
    }
    return result, scored_flight.with_sums(rows)


def _print_failures(rows: Flights, who: str) -> None:
    """Say when each flight's pilot failed. A traceback that repeats is shown once."""
    shown = {""}
    for row in rows:
        if failure := row.get("pilot_failure"):
            when = f"at {failure['time_s']:.1f} s of seed {row['seed']}"
            print(f"fibi: {who} failed {when}, and hovered: {failure['error']}", file=sys.stderr)
            if failure["traceback"] not in shown:
                shown.add(failure["traceback"])
                print(failure["traceback"].rstrip(), file=sys.stderr)


def _compare(task: Task, ours: Flights, theirs: Flights) -> dict[str, Any]:
    """Return the comparison of the task's main figure and, under `differences`, that of each."""
    from fibi_sim.evaluation.comparison import compare

    differences = {
        name: compare(figure, ours, theirs)
        for name, figure in task.figures.items()
        if name not in _NOT_COMPARED
    }
    main = task.main_figure
    return {"figure": main, **differences[main], "differences": differences}
