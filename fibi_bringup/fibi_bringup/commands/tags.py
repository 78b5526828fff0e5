"""Runs `fibi tags`, which writes the tags to print and hang."""

from __future__ import annotations

from argparse import Namespace

from fibi_bringup.terminal import arguments
from fibi_bringup.terminal.output import atomic_path, unused_path
from fibi_core.errors import FibiError

_USUAL_COUNT = 6


def register(commands: arguments.Commands) -> None:
    add = arguments.add_command(
        commands, "tags", _run, "Make printable tags that help the blimp to find its position."
    ).add_argument
    add(
        "--count",
        type=int,
        default=_USUAL_COUNT,
        metavar="N",
        help=f"The number of tags. You need one for each room. The default is {_USUAL_COUNT}.",
    )
    add(
        "--out",
        type=arguments.path,
        metavar="FILE",
        help="Write the tags to this HTML file. The default is tags.html.",
    )


def _run(options: Namespace) -> None:
    from fibi_bringup.hardware.tag_sheets import tag_sheets
    from fibi_core.tags import TAG_IDS

    if not 1 <= options.count <= len(TAG_IDS):
        raise FibiError(f"--count must be from 1 to {len(TAG_IDS)}. There are no more tags.")
    if options.out and options.out.suffix.lower() not in (".html", ".htm"):
        raise FibiError(f"{options.out}: must end in .html. A browser can print that to a PDF.")
    out = unused_path(options.out, arguments.path("./tags.html"))
    with atomic_path(out) as file:
        file.write_text(tag_sheets(TAG_IDS[: options.count]), "utf-8")
    print(f"Open {out} in a browser, and print it upright at 100%, on one side of A4 or Letter.")
