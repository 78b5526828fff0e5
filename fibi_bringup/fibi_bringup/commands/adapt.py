"""`fibi adapt` fine-tunes a people model from a flight, with no labels."""

from __future__ import annotations

from argparse import Namespace
from functools import partial
from pathlib import Path

from fibi_bringup.terminal import arguments
from fibi_bringup.terminal.frame_options import add_reader, frame_reader
from fibi_bringup.terminal.output import StatusLine, atomic_folder, unused_path
from fibi_core.errors import FibiError
from fibi_core.reporting.json_text import as_json


def register(commands: arguments.Commands) -> None:
    parser = arguments.add_command(
        commands, "adapt", _run, "Fine-tune the people model on a flight, without labels."
    )
    add = parser.add_argument
    add(
        "bags",
        type=arguments.path,
        nargs="+",
        metavar="BAG",
        help="Bags that have camera frames and odometry.",
    )
    add(
        "--model",
        default="people",
        metavar="MODEL",
        help="The people model to start from. It is not changed. The default is people.",
    )
    add(
        "--out",
        type=arguments.path,
        metavar="DIR",
        help="Write the new model to this folder. The default is adapted, or the next free name.",
    )
    add(
        "--weights",
        choices=("last", "biases", "norms", "all"),
        default="last",
        help="The weights to change: the last layer, the biases, the batch norms, or all. The "
        "default is last. The others need PyTorch.",
    )
    frames = arguments.number(64, 4096, int)
    add(
        "--frames",
        type=frames,
        default=512,
        metavar="N",
        help="Use at most this many frames. The default is 512.",
    )
    add_reader(parser, "odom")
    arguments.add_json(parser)


def _run(options: Namespace) -> None:
    from fibi_core.bags.paths import find_bags
    from fibi_core.media.sources import Motion
    from fibi_perception.adaptation import NOT_FOR_CLEARANCES
    from fibi_perception.adaptation.adapt import Tuner, adapt, observe
    from fibi_perception.adaptation.last_layer import tune_last_layer
    from fibi_perception.models.manifest import COLLISION, PEOPLE, find_model, task_of

    if task_of(options.model) == COLLISION:
        raise FibiError(f"{options.model}: is a collision model. {NOT_FOR_CLEARANCES}")
    model = find_model(options.model, (PEOPLE,))
    tuner: Tuner = tune_last_layer
    if options.weights != "last":
        from fibi_learning.training.adaptation import tune

        tuner = partial(tune, options.weights)
    out = unused_path(options.out, Path("adapted"))
    bags = [bag for path in options.bags for bag in find_bags(path)]
    reader = frame_reader(options, Motion.REQUIRED)
    with StatusLine(eager=False) as line, atomic_folder(out) as folder:
        observations = observe(model, bags, reader, options.frames, line.show)
        record = adapt(observations, tuner, folder, line.show)
    gain = 1 - record["misfit_after"] / record["misfit_before"]
    print(
        as_json({"model": str(out), **record})
        if options.json
        else (
            f"The disagreement with the odometry fell by {gain:.0%}, and distances on the original "
            f"images changed by {record['old_look_change']:.0%}. The model is in {out}. Use it "
            "with --people-model."
        )
    )
