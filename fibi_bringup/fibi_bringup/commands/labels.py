"""`fibi label` labels the frames of bags with the range ahead."""

from __future__ import annotations

import dataclasses
import math
from argparse import Namespace
from typing import Any

from fibi_bringup.terminal import arguments
from fibi_bringup.terminal.output import StatusLine, atomic_folder
from fibi_core.errors import FibiError
from fibi_core.reporting.json_text import as_json
from fibi_core.signals import Optics


def register(commands: arguments.Commands) -> None:
    label = arguments.add_command(
        commands, "label", _label, "Label each recorded frame with the measured distance ahead."
    )
    add = label.add_argument
    add(
        "bags",
        type=arguments.path,
        nargs="+",
        metavar="BAG",
        help="Bags, or folders of bags, that have a camera and a forward range sensor.",
    )
    add(
        "--out",
        type=arguments.path,
        required=True,
        metavar="DIR",
        help="Write the labelled set to this folder.",
    )
    add(
        "--delay",
        type=arguments.number(-5, 5),
        metavar="SECONDS",
        help="How late the camera's stamps are. By default, this is estimated from each bag.",
    )
    add(
        "--fov",
        type=arguments.number(20, 140),
        metavar="DEGREES",
        help="The horizontal field of view, for a bag with no camera calibration. The default is "
        "62.",
    )
    arguments.add_topics(label, "camera", "front", "imu", "odom")
    arguments.add_json(label)


def _label(options: Namespace) -> None:
    from fibi_core.bags.paths import find_bags
    from fibi_core.bags.reader import Bag
    from fibi_core.media import images
    from fibi_learning.labelling.bag_labels import label
    from fibi_learning.labelling.set_writer import SetWriter

    paths = dict.fromkeys(bag.resolve() for path in options.bags for bag in find_bags(path))
    with StatusLine() as line, atomic_folder(options.out) as folder:
        writer = SetWriter(folder)
        for path in paths:
            with Bag(path) as bag:
                labels = label(bag, arguments.chosen_topics(options), options.delay, line.show)
                if options.fov and not labels.optics and (frame := next(labels.frames(bag), None)):
                    first = images.decode(frame[1], str(path))
                    optics = Optics.ideal(first.shape[1], first.shape[0], math.radians(options.fov))
                    labels = dataclasses.replace(labels, optics=optics)
                writer.add(bag, labels)
            line.say(f"{path.name}: {_in_words(labels.tally())}")
        totals = {
            key: sum(each[key] for each in writer.recordings.values())
            for key in ("frames", "labelled")
        }
        if not totals["labelled"]:
            raise FibiError(
                "No frame could be labelled. Check that the range sensor faces forward and gets "
                "echoes. It must run at the same time as the camera, and use the same clock."
            )
        writer.finish()
    totals["dropped"] = totals["frames"] - totals["labelled"]
    words = "{labelled} of {frames} frames are labelled, and {dropped} dropped.".format(**totals)
    print(
        as_json({**totals, "recordings": list(writer.recordings.values())})
        if options.json
        else words
    )


def _in_words(tally: dict[str, Any]) -> str:
    delay_s = tally["delay_s"]
    delay = (
        "could not be measured, so it is assumed to be 0"
        if delay_s is None
        else f"is {1000 * delay_s:.0f} ms"
    )
    dropped = "; ".join(f"{count} {reason}" for reason, count in tally["dropped"].items() if count)
    return (
        f"{tally['labelled']} of {tally['frames']} frames labelled, {tally['far']} of them as far. "
        f"Dropped: {dropped or 'none'}. The camera's delay {delay}."
    )
