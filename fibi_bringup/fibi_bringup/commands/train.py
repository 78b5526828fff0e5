"""`fibi train`: make a collision model."""

from __future__ import annotations

import dataclasses
import sys
from argparse import Namespace
from typing import Any

from fibi_bringup import arguments
from fibi_bringup.arguments import number
from fibi_bringup.output import StatusLine, as_json
from fibi_core.errors import FibiError
from fibi_core.signals import MAX_SEED

_SHAPE = ("network", "heads", "split", "width", "height")


def register(commands: arguments.Commands) -> None:
    parser = arguments.add_command(commands, "train", _run, "train a collision model")
    add = parser.add_argument
    add(
        "data",
        nargs="+",
        metavar="DATA",
        help="labelled sets, bags, RGB-D folders, people with masks, `sim`, `hazards` or `wild`",
    )
    add(
        "--out",
        type=arguments.path,
        required=True,
        metavar="DIR",
        help="a stopped run resumes there",
    )
    add(
        "--from",
        dest="start",
        metavar="M",
        help="resnet18 (the default), tiny, a model folder, imagenet or scratch",
    )
    add("--minutes", type=number(0.001, 10_000), help="of training; 10, if unset")
    add(
        "--validate",
        nargs="+",
        default=[],
        metavar="DATA",
        help="score on these, and hold none of DATA out",
    )
    add(
        "--sim-views",
        type=number(1, 2_000_000, int),
        metavar="N",
        help="of `sim`; 20000, if unset",
    )
    add(
        "--real-share",
        type=number(0.01, 0.99),
        help="of each batch, beside simulated views; 0.6, if unset",
    )
    add("--teacher", action="store_true", help="have DINOv2 give every real frame a depth map")
    add("--keep-float", action="store_true", help="also write DIR/float, without int8")
    add("--seed", type=number(0, MAX_SEED, int))
    add = parser.add_argument_group(
        "another shape of network, which starts from imagenet, or from scratch if tiny"
    ).add_argument
    add("--network", choices=("resnet18", "tiny"), help="resnet18, if unset")
    add("--heads", type=int, choices=(3, 5, 7, 9, 11, 13), help="one a heading; 9, if unset")
    add(
        "--split",
        choices=("layer3", "layer4", "neck", "output"),
        help="the first stage that each head has to itself; output, if unset. flōt's is layer4",
    )
    add("--width", type=number(32, 640, int), metavar="PX", help="of the input; 96, if unset")
    add("--height", type=number(32, 480, int), metavar="PX", help="of the input; 64, if unset")
    arguments.add_json(parser)


def _run(options: Namespace) -> None:
    from fibi_learning.recipe import IMAGENET, SCRATCH, TINY, Recipe
    from fibi_learning.train import train

    given: dict[str, Any] = {
        f.name: getattr(options, f.name, None) for f in dataclasses.fields(Recipe)
    }
    given = {
        name: tuple(v) if isinstance(v, list) else v for name, v in given.items() if v is not None
    }
    reshaped = [name for name in _SHAPE if name in given]
    first = SCRATCH if options.network == TINY else IMAGENET
    recipe = Recipe(**{"start": first, **given} if reshaped else given)
    if recipe.network == TINY and (recipe.start == IMAGENET or options.split):
        raise FibiError("tiny has no ImageNet weights, and no --split. Leave those options out.")
    if reshaped and recipe.start_model:
        raise FibiError(
            f"--{reshaped[0]} cannot change {recipe.start}. Leave it out, or use --from {first}."
        )
    with StatusLine(eager=False) as line:
        record = train(recipe, options.out, line.show)
    print(
        as_json({"model": str(options.out), **record})
        if options.json
        else _in_words(options, record)
    )
    before, after = record["before"], record["after"]
    if before and after["error"] > before["error"]:
        print(
            f"Warning: this model is worse than {recipe.start}, which it started from. Fly that one, "
            "and collect more, run `fibi audit`, or train for longer.",
            file=sys.stderr,
        )


def _in_words(options: Namespace, record: dict[str, Any]) -> str:
    lines = [f"{name}: validated on {part}." for name, part in record["validated_on"].items()]
    for when in ("before", "after"):
        if scores := record[when]:
            auc = "" if scores["auc"] is None else f", AUC {scores['auc']:.3f}"
            lines.append(
                f"{when.title():6}  clearance error {scores['error']:.0%} "
                f"({scores['error_m']:.2f} m){auc}"
            )
    return "\n".join([*lines, f"The model is in {options.out}. Use it with --model."])
