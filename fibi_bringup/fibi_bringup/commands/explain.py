"""`fibi explain` draws where a model looks."""

from __future__ import annotations

import contextlib
import itertools
import math
from argparse import Namespace
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from fibi_bringup.terminal import arguments
from fibi_bringup.terminal.frame_options import add_paths, add_reader, frame_reader
from fibi_bringup.terminal.output import StatusLine, atomic_path, unused_path, writing_behind
from fibi_core.errors import FibiError

if TYPE_CHECKING:
    from fibi_core.media.sources import RecordedFrame

_CODECS = {".mp4": "mp4v", ".avi": "MJPG"}
_USUAL_HZ = 10.0
_LONGEST_STEM_BYTES = 200  # With what is added to it, a name must stay under 255.


class _Shot(NamedTuple):
    """Holds a frame, with the words to show on it and the path to give its picture."""

    frame: RecordedFrame
    caption: str
    file: Path


def register(commands: arguments.Commands) -> None:
    parser = arguments.add_command(
        commands, "explain", _run, "Show which parts of each frame the collision model uses."
    )
    add = parser.add_argument
    add_paths(parser)
    add(
        "--out",
        type=arguments.path,
        required=True,
        metavar="PATH",
        help="Write pictures to this folder, or a video to this .mp4 or .avi file.",
    )
    place = arguments.number(0, 1e7)
    add(
        "--start",
        type=place,
        default=0.0,
        metavar="SECONDS",
        help="Start this many seconds into each bag or video, or skip this many photos. The "
        "default is 0.",
    )
    add(
        "--end",
        type=place,
        default=math.inf,
        metavar="SECONDS",
        help="Stop this many seconds into each bag or video, or after this many photos. The "
        "default is the end.",
    )
    add(
        "--model",
        help="The collision model: resnet18, tiny, or a folder from `fibi train`. The default is "
        "resnet18.",
    )
    add_reader(parser, "front")


def _run(options: Namespace) -> None:
    import cv2

    from fibi_core.media.images import encode_jpeg
    from fibi_core.media.sources import Motion
    from fibi_learning.networks.explain import HEIGHT, WIDTH, Explainer
    from fibi_perception.collision.pipeline import default_model
    from fibi_perception.collision.scoring import true_clearance_m
    from fibi_perception.models.manifest import find_model

    if options.start >= options.end:
        raise FibiError("--start is not before --end. Give a lower --start, or a higher --end.")
    explainer = Explainer(find_model(options.model or default_model()))
    reader = frame_reader(options, Motion.IGNORED, truth=True, needs_truth=False)
    shots = _shots(reader.read(*options.paths), options)
    first, add_to_video = list(itertools.islice(shots, 5)), None
    if not first:
        raise FibiError(
            f"{options.paths[0]}: has no frames from --start to --end. Give a wider range."
        )
    with StatusLine() as line, atomic_path(options.out) as out, contextlib.ExitStack() as stack:
        if codec := _CODECS.get(out.suffix.lower()):
            span_s = first[-1].frame.stamp - first[0].frame.stamp
            rate_hz = min(max((len(first) - 1) / span_s, 1.0), 60.0) if span_s > 0 else _USUAL_HZ
            fourcc = cv2.VideoWriter.fourcc(*codec)
            video = cv2.VideoWriter(str(out.resolve()), fourcc, rate_hz, (WIDTH, HEIGHT))
            stack.callback(video.release)
            if not video.isOpened():
                raise FibiError(f"{options.out}: this OpenCV cannot write it. Give a folder.")
            add_to_video = stack.enter_context(writing_behind(video.write))
        for count, (frame, caption, file) in enumerate(itertools.chain(first, shots), 1):
            explainer.predictor.use_camera(frame.optics)
            drawn = explainer.draw(frame.image, true_clearance_m(frame), caption)
            if add_to_video:
                add_to_video(drawn)
            else:
                (out / file).parent.mkdir(parents=True, exist_ok=True)
                unused_path(None, out / file).write_bytes(encode_jpeg(drawn))
            line.show(f"{count} frames")
    print(f"{options.out}: {count} frames")


def _shots(frames: Iterable[RecordedFrame], options: Namespace) -> Iterator[_Shot]:
    """Yield the frames from `--start` up to `--end`. A bag's time is the one in its report."""
    from fibi_core.bags.paths import bag_name, is_bag
    from fibi_core.bags.reader import Bag
    from fibi_core.media.sources import VIDEO_SUFFIXES

    photos = itertools.count()
    for source, its_frames in itertools.groupby(frames, lambda frame: frame.source):
        name, start_s = bag_name(source) if is_bag(source) else source.stem, 0.0
        stem = name.encode(errors="replace")[:_LONGEST_STEM_BYTES].decode(errors="ignore")
        folder = _inner_folder(source, options.paths)
        if is_bag(source):
            with Bag(source) as bag:
                start_s = bag.start_s
        elif source.suffix.lower() not in VIDEO_SUFFIXES:
            if options.start <= next(photos) < options.end:
                yield _Shot(next(its_frames), source.name, folder / f"{stem}.jpg")
            continue
        for number, frame in enumerate(its_frames, 1):
            if (into_s := max(frame.stamp - start_s, 0.0)) >= options.end:
                if options.paths == [source]:
                    return
            elif into_s >= options.start:
                yield _Shot(frame, f"{name}  {into_s:.1f} s", folder / f"{stem}_{number:06}.jpg")


def _inner_folder(source: Path, given: Iterable[Path]) -> Path:
    """Return the folders between a path that the user gave and a source that was found in it."""
    inner = (source.parent.relative_to(path) for path in given if path in source.parents)
    return next((folder for folder in inner if ".." not in folder.parts), Path())
