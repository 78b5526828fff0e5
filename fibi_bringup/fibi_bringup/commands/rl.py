"""`fibi rl` trains a pilot by reinforcement, in the simulator."""

from __future__ import annotations

from argparse import Namespace

from fibi_bringup.terminal import arguments
from fibi_bringup.terminal.arguments import number
from fibi_bringup.terminal.output import StatusLine, atomic_folder
from fibi_core.errors import FibiError
from fibi_core.reporting.json_text import as_json
from fibi_core.signals import MAX_SEED


def register(commands: arguments.Commands) -> None:
    parser = arguments.add_command(
        commands, "rl", _run, "Train a pilot by reinforcement learning in the simulator."
    )
    add = parser.add_argument
    add(
        "--out",
        type=arguments.path,
        required=True,
        metavar="DIR",
        help="Write the trained pilot to this folder.",
    )
    add(
        "--algorithm",
        choices=("ppo", "a2c", "ddpg"),
        default="ppo",
        help="The learning algorithm. The default is ppo.",
    )
    kinds = "clearances", "map", "pixels", "depth"
    add(
        "--observe",
        choices=kinds,
        default=kinds[0],
        help="The pilot's input: the clearances, the clearances and the local map, a grey frame, "
        "or a depth image. The default is clearances.",
    )
    add(
        "--model",
        help="Render each camera frame, and run this model on it. By default, the clearances come "
        "from ray casting, which is faster. But --observe pixels uses the model tiny, and "
        "--observe depth uses the model depth.",
    )
    add(
        "--minutes",
        type=number(0.001, 10_000),
        default=30.0,
        help="Train for this many minutes. The default is 30.",
    )
    add(
        "--imitate",
        type=number(0, 0.95),
        default=0.0,
        metavar="FRACTION",
        help="Learn to copy the planner for this first fraction of the time, such as 0.3. It does "
        "not work with ddpg. The default is 0.",
    )
    add(
        "--seed",
        type=number(0, MAX_SEED // 64, int),
        default=0,
        help="The seed for the random numbers in training. The default is 0.",
    )
    arguments.add_settings(parser)
    arguments.add_json(parser)


def _run(options: Namespace) -> None:
    if options.imitate and options.algorithm == "ddpg":
        raise FibiError("DDPG's untrained critic would undo --imitate. Use it with ppo or a2c.")

    from fibi_learning.rl.train import PilotRecipe, train_pilot
    from fibi_sim.evaluation.flight import SCHEMAS

    recipe = PilotRecipe(
        options.algorithm,
        options.observe,
        options.model,
        options.minutes,
        options.seed,
        options.imitate,
    )
    overrides = arguments.overrides_from(options, SCHEMAS)
    with StatusLine(eager=False) as line, atomic_folder(options.out) as folder:
        record = train_pilot(recipe, overrides, folder, line.show)
    if options.json:
        print(as_json({"pilot": str(options.out), **record}))
        return
    for point in record["curve"][-1:]:
        print(f"Its last flights in training gave {point['m_per_contact']:.1f} m per contact.")
    also = " --model depth" * (options.observe == "depth")
    print(f"The pilot is in {options.out}. Fly it with --pilot{also and f' and{also}'}.")
