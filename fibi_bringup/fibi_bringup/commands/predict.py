"""`fibi predict`: run a model on recorded frames."""

from __future__ import annotations

import math
from argparse import Namespace
from collections.abc import Iterable
from typing import TYPE_CHECKING

from fibi_bringup import arguments
from fibi_core.errors import FibiError
from fibi_core.json_text import as_json

if TYPE_CHECKING:
    from fibi_core.media import Picture


def register(commands: arguments.Commands) -> None:
    parser = arguments.add_command(
        commands, "predict", _run, "find collisions, people or targets in recorded frames"
    )
    parser.add_argument(
        "paths",
        type=arguments.path,
        nargs="+",
        metavar="PATH",
        help="images, folders, videos or bags",
    )
    arguments.add_task(parser, "collision", "people", "target")
    parser.add_argument(
        "--model", help="a shipped model or a folder; the task's usual one, if unset"
    )
    parser.add_argument(
        "--out", type=arguments.path, metavar="DIR", help="for people: gets their masks"
    )
    arguments.add_topics(parser, "camera")
    arguments.add_json(parser)


def _run(options: Namespace) -> None:
    from fibi_core.media import pictures

    if options.out and options.task != "people":
        raise FibiError("--out takes the masks of --task people. Leave it out, or give that.")
    frames = (each for path in options.paths for each in pictures(path, options.topic))
    (_collisions if options.task == "collision" else _detections)(options, frames)


def _detections(options: Namespace, frames: Iterable[Picture]) -> None:
    from fibi_core.media import PictureFolder
    from fibi_core.settings import load
    from fibi_perception.people import PeopleFinder, PeopleSettings
    from fibi_perception.targets import TargetFinder, TargetSettings

    finder: PeopleFinder | TargetFinder
    if options.task == "people":
        finder = PeopleFinder(options.model or load(PeopleSettings, "people").people_model)
    else:
        usual = load(TargetSettings, "targets")
        finder = TargetFinder(options.model or usual.target_model, usual.target_height_m)
    masks = options.out and PictureFolder(options.out)
    for picture in frames:
        found = finder.find(picture.stamp, picture.image).found
        if masks and isinstance(finder, PeopleFinder):
            masks.write(picture.source, finder.mask(picture.image.shape))
        if options.json:
            fields = [each._asdict() for each in found]
            print(as_json({"source": picture.source, "stamp": picture.stamp, "found": fields}))
        else:
            places = (
                f"{d.label} {d.range_m:.1f} m {math.degrees(d.bearing_rad):+.0f}°" for d in found
            )
            print(f"{_name(picture)}  {', '.join(places) or 'nothing'}")


def _name(picture: Picture) -> str:
    """repr keeps control characters in a file's name away from the terminal."""
    name = picture.source if picture.source.isprintable() else repr(picture.source)
    return f"{name}  {picture.stamp:.3f} s" if picture.stamp else name


def _collisions(options: Namespace, frames: Iterable[Picture]) -> None:
    from fibi_perception.predictor import Predictor, default_model

    predictor = Predictor(options.model or default_model())
    degrees = " ".join(
        f"{math.degrees(h):+4.0f}" for h in reversed(predictor.manifest.headings_rad)
    )
    title = (
        f"{degrees}  P(hit)  (clearance in metres, by degrees to the left; then the chance ahead)\n"
    )
    for picture in frames:
        prediction = predictor.predict(picture.stamp, picture.image)
        if options.json:
            print(as_json({"source": picture.source, **prediction._asdict()}))
            continue
        clearances = " ".join(f"{each:4.1f}" for each in reversed(prediction.clearance_m))
        ahead = prediction.probability[prediction.headings_rad.index(0.0)]
        print(f"{title}{clearances}  {ahead:6.2f}  {_name(picture)}")
        title = ""
