"""`fibi predict`: run a model on recorded frames."""

from __future__ import annotations

import math
from argparse import Namespace

from fibi_bringup import arguments
from fibi_bringup.output import as_json


def register(commands: arguments.Commands) -> None:
    parser = arguments.add_command(
        commands, "predict", _run, "predict collisions in recorded frames"
    )
    parser.add_argument(
        "paths",
        type=arguments.path,
        nargs="+",
        metavar="PATH",
        help="images, folders, videos or bags",
    )
    arguments.add_model(parser)
    arguments.add_topics(parser, "camera")
    arguments.add_json(parser)


def _run(options: Namespace) -> None:
    from fibi_core.media import pictures
    from fibi_perception.predictor import Predictor, default_model

    predictor = Predictor(options.model or default_model())
    degrees = " ".join(
        f"{math.degrees(h):+4.0f}" for h in reversed(predictor.manifest.headings_rad)
    )
    title = (
        f"{degrees}  P(hit)  (clearance in metres, by degrees to the left; then the chance ahead)\n"
    )
    for path in options.paths:
        for source, stamp, image in pictures(path, options.topic):
            prediction = predictor.predict(stamp, image)
            if options.json:
                print(as_json({"source": source, **prediction._asdict()}))
                continue
            clearances = " ".join(
                f"{clearance:4.1f}" for clearance in reversed(prediction.clearance_m)
            )
            ahead = prediction.probability[prediction.headings_rad.index(0.0)]
            # repr keeps control characters in a file's name away from the terminal.
            name = source if source.isprintable() else repr(source)
            print(f"{title}{clearances}  {ahead:6.2f}  {name}{f'  {stamp:.3f} s' if stamp else ''}")
            title = ""
