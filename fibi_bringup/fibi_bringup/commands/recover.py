"""Runs `fibi recover`, which copies what a cut-short bag holds into a standard one."""

from __future__ import annotations

import contextlib
from argparse import Namespace

from fibi_bringup.terminal import arguments
from fibi_bringup.terminal.output import atomic_folder, unused_path
from fibi_core.errors import FibiError


def register(commands: arguments.Commands) -> None:
    parser = arguments.add_command(
        commands, "recover", _run, "Make a valid copy of a bag whose recording was interrupted."
    )
    parser.add_argument("bag", type=arguments.path, help="The bag to recover. It is not changed.")
    parser.add_argument(
        "--out",
        type=arguments.path,
        metavar="DIR",
        help="Write the new bag to this folder. The default is BAG_recovered, next to the bag.",
    )


def _run(options: Namespace) -> None:
    from fibi_core.bags.paths import bag_name
    from fibi_core.bags.reader import Bag
    from fibi_core.bags.writer import BagWriter

    default = options.bag.resolve().with_name(f"{bag_name(options.bag)}_recovered")
    out = unused_path(options.out, default)
    with Bag(options.bag) as bag, atomic_folder(out) as folder:
        if not bag.types:
            raise FibiError(
                f"{options.bag}: contains no complete message. Copy it again from its source."
            )
        file = bag.settings_file
        settings = file.read_text("utf-8", "replace") if file.exists() else ""
        with contextlib.closing(BagWriter(folder, settings)) as copy:
            bag.copy_to(copy)
    print(f"{out}: {bag.duration_s:.1f} s, {len(bag.types)} topics")
