"""`fibi train` trains a model."""

from __future__ import annotations

import dataclasses
from argparse import Namespace
from typing import Any

from fibi_bringup.terminal import arguments
from fibi_bringup.terminal.arguments import number
from fibi_bringup.terminal.map_option import add_map, introduce_map
from fibi_bringup.terminal.output import StatusLine
from fibi_core.errors import FibiError
from fibi_core.reporting.json_text import as_json
from fibi_core.settings.body import shipped_body
from fibi_core.signals import MAX_SEED

_SHAPE = ("network", "heads", "split", "width", "height")
_COLLISION_ONLY = ("network", "heads", "split", "teacher", "keep_float", "forget")


def register(commands: arguments.Commands) -> None:
    parser = arguments.add_command(
        commands, "train", _run, "Train a collision, people, target or depth model."
    )
    add = parser.add_argument
    add(
        "data",
        nargs="*",
        metavar="DATA",
        help="The training data: labelled sets, bags, RGB-D folders, or folders of people with "
        "masks. The words sim, hazards and wild add simulated views. For a target, give "
        "folders of photos with Pascal VOC annotations.",
    )
    add_map(parser)
    arguments.add_task(
        parser, "The kind of model to train.", "collision", "people", "target", "depth"
    )
    add(
        "--out",
        type=arguments.path,
        required=True,
        metavar="DIR",
        help="Write the model to this folder. If a run was stopped, give the same folder to "
        "continue it.",
    )
    add(
        "--from",
        dest="start",
        metavar="MODEL",
        help="The weights to start from: a model, imagenet, or scratch (random weights). The "
        "default is the task's shipped model, or imagenet for a target.",
    )
    add(
        "--minutes",
        type=number(0.001, 10_000),
        help="Train for this many minutes. The default is at most 10, or 5 for a target.",
    )
    add(
        "--validate",
        nargs="+",
        default=[],
        metavar="DATA",
        help="Score the model on this data. By default, a part of the training data is used for "
        "that.",
    )
    add(
        "--sim-views",
        type=number(1, 2_000_000, int),
        metavar="N",
        help="The number of views that `sim` adds. The default is 20000, or 4000 for depth.",
    )
    add(
        "--real-share",
        type=number(0.01, 0.99),
        metavar="FRACTION",
        help="The fraction of each batch that is real frames, when there are also simulated "
        "views. The default is 0.6, or 0.4 for people, or 0.3 for depth.",
    )
    add(
        "--teacher",
        action="store_true",
        help="Use the large network DINOv2 to estimate a depth map for each real frame, and train "
        "on those too.",
    )
    add(
        "--forget",
        action="store_true",
        help="Let the model forget what it knew. It then fits your data better, but gets worse in "
        "other rooms.",
    )
    add(
        "--keep-float",
        action="store_true",
        help="Also write the model without int8 quantisation, in DIR/float.",
    )
    add(
        "--keep-worse",
        action="store_true",
        help="Write the model even if it scores worse than the starting model.",
    )
    add(
        "--seed",
        type=number(0, MAX_SEED, int),
        help="The seed for the random numbers in training. The default is 0.",
    )
    add = parser.add_argument_group(
        "network shape",
        "With any of these options, training starts from imagenet by default, or from scratch for "
        "the network tiny.",
    ).add_argument
    add(
        "--network",
        choices=("resnet18", "tiny"),
        help="The network's architecture. The default is resnet18.",
    )
    add(
        "--heads",
        type=int,
        choices=(3, 5, 7, 9, 11, 13),
        help="The number of heads. Each head predicts one heading. The default is 9.",
    )
    add(
        "--split",
        choices=("layer3", "layer4", "neck", "output"),
        help="The first stage of the network that the heads do not share. The default is output. "
        "flōt uses layer4.",
    )
    add(
        "--width",
        type=number(32, 640, int),
        metavar="PIXELS",
        help="The width of the network's input. The default is 96 for collision, and 160 for the "
        "other tasks.",
    )
    add(
        "--height",
        type=number(32, 480, int),
        metavar="PIXELS",
        help="The height of the network's input. The default is 64 for collision, and 120 for the "
        "other tasks.",
    )
    arguments.add_json(parser)


def _run(options: Namespace) -> None:
    if not (options.data or options.map):
        raise FibiError("Give DATA to train on, or --map. See `fibi train --help`.")
    if options.map and options.task == "target":
        raise FibiError("A target is learned only from annotated photos. Leave --map out.")
    introduce_map(options.map, shipped_body())
    from fibi_learning.tasks.catalogue import DATASETS
    from fibi_learning.training.recipe import IMAGENET, SCRATCH, SIM, TASK_DEFAULTS, TINY, Recipe
    from fibi_learning.training.run import train

    given: dict[str, Any] = {
        f.name: getattr(options, f.name, None) for f in dataclasses.fields(Recipe)
    }
    given = {
        name: tuple(v) if isinstance(v, list) else v for name, v in given.items() if v is not None
    }
    if options.map and SIM not in options.data:
        given["data"] += (SIM,)
    reshaped = [name for name in _SHAPE if name in given]
    first = SCRATCH if options.network == TINY else IMAGENET
    if reshaped:
        given.setdefault("start", first)
    if options.minutes:
        given["passes"] = None
    if options.forget:
        given["rehearse"] = False
    recipe = Recipe(**TASK_DEFAULTS[options.task] | given)
    misplaced = [name for name in _COLLISION_ONLY if getattr(options, name)]
    if misplaced and recipe.task != "collision":
        raise FibiError(
            f"--{misplaced[0].replace('_', '-')} is for collision models. Leave it out."
        )
    if recipe.network == TINY and (recipe.start == IMAGENET or options.split):
        raise FibiError("tiny has no ImageNet weights, and no --split. Leave those options out.")
    if reshaped and recipe.start_model:
        raise FibiError(
            f"--{reshaped[0]} cannot change {recipe.start}. Leave it out, or use --from {first}."
        )
    with StatusLine(eager=False) as line:
        record = train(
            DATASETS[recipe.task], recipe, options.out, line.show, keep_worse=options.keep_worse
        )
    print(
        as_json({"model": str(options.out), **record})
        if options.json
        else _in_words(options, record)
    )


def _in_words(options: Namespace, record: dict[str, Any]) -> str:
    from fibi_learning.training.verdict import is_worse

    lines = [f"{name}: validated on {part}." for name, part in record["validated_on"].items()]
    advice = f" Use it with {arguments.model_option(options.task)}."
    advice *= not is_worse(record["before"], record["after"])
    return "\n".join([*lines, record["verdict"], f"The model is in {options.out}.{advice}"])
