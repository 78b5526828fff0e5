"""`fibi report` and `fibi recover`."""

from __future__ import annotations

import contextlib
from argparse import Namespace

from fibi_bringup import arguments
from fibi_bringup.output import unused_path, whole, whole_folder


def register(commands: arguments.Commands) -> None:
    report = arguments.add_command(commands, "report", _report, "write a page about a flight")
    recover = arguments.add_command(
        commands, "recover", _recover, "copy a cut-short bag into a whole one"
    )
    for parser, default in ((report, "BAG.html, here"), (recover, "BAG_recovered, beside it")):
        parser.add_argument("bag", type=arguments.path)
        parser.add_argument("--out", type=arguments.path, help=f"{default}, if unset")
    arguments.add_topics(report, "camera", "front", "down", "odom")


def _report(options: Namespace) -> None:
    from fibi_cockpit.report import report
    from fibi_core.bags import Bag

    out = unused_path(options.out, arguments.path(f"./{_name(options)}.html"))
    with Bag(options.bag) as bag, whole(out) as file:
        file.write_text(report(bag, arguments.chosen_topics(options)), "utf-8", "replace")
    print(out)


def _recover(options: Namespace) -> None:
    from fibi_core.bag_writer import BagWriter
    from fibi_core.bags import Bag

    out = unused_path(options.out, options.bag.resolve().with_name(f"{_name(options)}_recovered"))
    with Bag(options.bag) as bag, whole_folder(out) as folder:
        settings = (
            bag.settings_file.read_text("utf-8", "replace") if bag.settings_file.exists() else ""
        )
        with contextlib.closing(BagWriter(folder, settings)) as copy:
            bag.copy_to(copy)
    print(f"{out}: {bag.duration_s:.1f} s, {len(bag.types)} topics")


def _name(options: Namespace) -> str:
    path = options.bag.resolve()
    return path.name if path.is_dir() else path.stem
