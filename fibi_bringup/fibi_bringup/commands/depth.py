"""`fibi depth` writes a depth map for each frame of a moving camera."""

from __future__ import annotations

from argparse import Namespace
from pathlib import Path

from fibi_bringup.terminal import arguments
from fibi_bringup.terminal.frame_options import add_reader, frame_reader
from fibi_bringup.terminal.output import StatusLine, atomic_folder, print_result, writing_behind


def register(commands: arguments.Commands) -> None:
    parser = arguments.add_command(
        commands, "depth", _run, "Make a depth map for each frame from a moving camera."
    )
    add = parser.add_argument
    add(
        "path",
        type=arguments.path,
        metavar="PATH",
        help="A bag with camera frames and odometry, or a folder with rgb/, K.txt and poses.txt.",
    )
    add(
        "--out",
        type=arguments.path,
        required=True,
        metavar="DIR",
        help="Write one 16-bit PNG for each frame to this folder. Its values are millimetres.",
    )
    add(
        "--model",
        default="depth",
        metavar="MODEL",
        help="The depth model: depth, or a folder from `fibi train --task depth`. The default is "
        "depth.",
    )
    add_reader(parser, "odom")
    arguments.add_json(parser)


def _run(options: Namespace) -> None:
    import numpy as np

    from fibi_core.media.images import PictureFolder
    from fibi_core.media.sources import Motion
    from fibi_perception.motion.depth import DepthFinder

    finder, last, frames, answered = DepthFinder(options.model), None, 0, 0.0
    with (
        StatusLine(eager=False) as line,
        atomic_folder(options.out) as folder,
        writing_behind(PictureFolder(folder).write) as write,
    ):
        for frame in frame_reader(options, Motion.REQUIRED).read(options.path):
            if last and not frame.follows(last):
                finder = DepthFinder(options.model)
            finder.optics, last = frame.optics, frame
            metres = finder.find_in_frame(frame.stamp, frame.image, frame.pose)
            name = Path(f"{frame.stamp:.3f}.png") if frame.state else frame.source
            write(name, np.fmax(1000 * metres, 0).round().clip(max=65535).astype(np.uint16))
            frames, answered = frames + 1, answered + float(np.isfinite(metres).mean())
            line.show(f"{frames} frames")
    print_result({"frames": frames, "answered": answered / max(frames, 1)}, in_json=options.json)
