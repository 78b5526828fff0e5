"""`fibi predict` runs a model on recorded frames."""

from __future__ import annotations

import math
from argparse import Namespace
from collections.abc import Iterable
from typing import TYPE_CHECKING

from fibi_bringup.terminal import arguments
from fibi_bringup.terminal.frame_options import (
    add_paths,
    add_reader,
    add_stills,
    frame_reader,
    printable,
)
from fibi_core.errors import FibiError
from fibi_core.reporting.json_text import as_json
from fibi_core.reporting.omissions import remark

if TYPE_CHECKING:
    from fibi_core.media.sources import RecordedFrame
    from fibi_perception.models.manifest import Manifest

_NEARLY_ALL = 0.9


def register(commands: arguments.Commands) -> None:
    parser = arguments.add_command(
        commands, "predict", _run, "Run a model on photos, videos or bags."
    )
    add_paths(parser)
    arguments.add_task(
        parser, "What to look for: obstacles, people or a target.", "collision", "people", "target"
    )
    parser.add_argument(
        "--model",
        help="The name of a shipped model, or a folder from `fibi train`. The default depends on "
        "the task: it is resnet18, people or marker.",
    )
    parser.add_argument(
        "--out",
        type=arguments.path,
        metavar="DIR",
        help="With --task people, write a mask of the people in each frame to this folder.",
    )
    parser.add_argument(
        "--target-height",
        type=arguments.number(0.01, 5),
        metavar="METRES",
        help="With --task target, the real height of the object. The default is 0.25, the height "
        "of the simulator's marker.",
    )
    add_stills(parser)
    add_reader(parser, "odom")
    arguments.add_json(parser)


def _run(options: Namespace) -> None:
    from fibi_core.media.sources import Motion

    if options.out and options.task != "people":
        raise FibiError("--out saves the masks of --task people. Add that option, or remove --out.")
    if options.target_height and options.task != "target":
        raise FibiError(
            "--target-height is for --task target. Add that option, or remove --target-height."
        )
    moving = options.task == "collision" and not options.stills
    frames = frame_reader(options, Motion.OPTIONAL if moving else Motion.IGNORED).read(
        *options.paths
    )
    (_collisions if options.task == "collision" else _detections)(options, frames)


def _detections(options: Namespace, frames: Iterable[RecordedFrame]) -> None:
    from fibi_core.media.images import PictureFolder
    from fibi_core.settings.schema import load
    from fibi_perception.detection.people import PeopleDetector, PeopleSettings
    from fibi_perception.detection.targets import TargetDetector, TargetSettings

    detector: PeopleDetector | TargetDetector
    if options.task == "people":
        detector = PeopleDetector(options.model or load(PeopleSettings, "people").people_model)
    else:
        usual = load(TargetSettings, "targets")
        height_m = options.target_height or usual.target_height_m
        detector = TargetDetector(options.model or usual.target_model, height_m)
    masks = options.out and PictureFolder(options.out)
    for frame in frames:
        detector.optics = frame.optics
        found = detector.find(frame.stamp, frame.image).found
        _remark_on_lens(frame, detector.manifest)
        if masks and isinstance(detector, PeopleDetector):
            masks.write(frame.source, detector.mask(frame.image.shape))
        if options.json:
            fields = [each._asdict() for each in found]
            print(as_json({"source": str(frame.source), "stamp": frame.stamp, "found": fields}))
        else:
            places = (
                f"{d.label} {d.range_m:.1f} m {math.degrees(d.bearing_rad):+.0f}°" for d in found
            )
            print(f"{_name(frame)}  {', '.join(places) or 'nothing'}")


def _remark_on_lens(frame: RecordedFrame, manifest: Manifest) -> None:
    """Say when the answers rest on a guess at the lens, or on only a part of the picture."""
    from fibi_perception.models.viewport import viewport_for

    viewport = viewport_for(frame.optics, frame.image.shape, manifest)
    fov_deg = round(math.degrees(manifest.fov_rad))
    if not frame.optics and not viewport.is_resize:
        remark(
            f"The lens is unknown, so the frames were treated as crops of the model's {fov_deg}° view. "
            "For true distances, give --fov or --camera-info."
        )
    elif viewport.share_of_frame < _NEARLY_ALL:
        remark(f"Everything outside the model's {fov_deg}° view was ignored.")


def _name(frame: RecordedFrame) -> str:
    name = printable(frame.source)
    return f"{name}  {frame.stamp:.3f} s" if frame.stamp else name


def _collisions(options: Namespace, frames: Iterable[RecordedFrame]) -> None:
    from fibi_perception.collision.recorded import RecordedPredictor

    predictor = RecordedPredictor(options.model)
    titled_rad: tuple[float, ...] = ()
    for frame in frames:
        prediction = predictor.predict(frame)
        _remark_on_lens(frame, predictor.manifest)
        if options.json:
            print(as_json({"source": str(frame.source), **prediction._asdict()}))
            continue
        if prediction.headings_rad != titled_rad:
            titled_rad = prediction.headings_rad
            degrees = " ".join(f"{math.degrees(each):+4.0f}" for each in reversed(titled_rad))
            legend = (
                "clearance in metres at each angle, left is +; then the probability of a hit ahead"
            )
            print(f"{degrees}  P(hit)  ({legend})")
        clearances = " ".join(f"{each:4.1f}" for each in reversed(prediction.clearance_m))
        ahead = prediction.probability[prediction.headings_rad.index(0.0)]
        print(f"{clearances}  {ahead:6.2f}  {_name(frame)}")
