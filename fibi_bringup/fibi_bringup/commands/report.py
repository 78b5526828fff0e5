"""`fibi report`."""

from __future__ import annotations

from argparse import Namespace

from fibi_bringup import arguments
from fibi_bringup.output import unused_path, whole


def register(commands: arguments.Commands) -> None:
    parser = arguments.add_command(commands, "report", _report, "write a page about a flight")
    parser.add_argument("bag", type=arguments.path)
    parser.add_argument("--out", type=arguments.path, help="BAG.html, here, if unset")
    arguments.add_topics(parser, "camera", "front", "down", "odom")


def _report(options: Namespace) -> None:
    from fibi_cockpit.report import report
    from fibi_core.bags import Bag, bag_name

    out = unused_path(options.out, arguments.path(f"./{bag_name(options.bag)}.html"))
    with Bag(options.bag) as bag, whole(out) as file:
        file.write_text(report(bag, arguments.chosen_topics(options)), "utf-8", "replace")
    print(out)
