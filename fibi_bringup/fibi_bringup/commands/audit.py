"""`fibi audit`."""

from __future__ import annotations

import itertools
from argparse import Namespace

from fibi_bringup import arguments
from fibi_bringup.output import StatusLine
from fibi_core.errors import FibiError


def register(commands: arguments.Commands) -> None:
    audit = arguments.add_command(commands, "audit", _audit, "find doubtful labels, or drop them")
    add = audit.add_argument
    add("labels", type=arguments.path, metavar="SET", help="a folder that `fibi label` wrote")
    add(
        "--minutes",
        type=arguments.number(0.001, 1000),
        default=2.0,
        help="of training; 2, if unset",
    )
    add("--drop", type=_numbers, metavar="1,5-9", help="these numbers on the last contact sheet")
    arguments.add_model(audit)


def _numbers(text: str) -> list[int]:
    return list(itertools.chain.from_iterable(map(arguments.whole_range, arguments.names(text))))


def _audit(options: Namespace) -> None:
    from fibi_learning.audit import audit, drop_numbers
    from fibi_learning.labelled_set import DROPPED_FILE, LABELS_FILE
    from fibi_learning.recipe import Recipe

    folder = options.labels
    if not (folder / LABELS_FILE).is_file():
        raise FibiError(f"{folder}: has no {LABELS_FILE}. Give a folder that `fibi label` wrote.")
    if options.drop is not None:
        print(
            f"Dropped {drop_numbers(folder, options.drop)}. "
            f"To take one back, edit {folder / DROPPED_FILE}."
        )
        return
    start = options.model or Recipe.start
    with StatusLine() as line:
        sheet = audit(
            folder,
            Recipe((str(folder.resolve()),), hold_out=False, start=start, minutes=options.minutes),
            line.show,
        )
    print(sheet)
