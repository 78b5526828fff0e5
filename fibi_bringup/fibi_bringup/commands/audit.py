"""`fibi audit` ranks the suspect labels of a set, or drops and restores frames."""

from __future__ import annotations

import itertools
from argparse import Namespace
from pathlib import Path

from fibi_bringup.terminal import arguments
from fibi_bringup.terminal.output import StatusLine
from fibi_core.errors import FibiError


def register(commands: arguments.Commands) -> None:
    audit = arguments.add_command(
        commands, "audit", _audit, "Find labels that may be wrong, and drop their frames."
    )
    add = audit.add_argument
    add(
        "labels",
        type=arguments.path,
        metavar="SET",
        help="A labelled set, which is a folder that `fibi label` wrote.",
    )
    add(
        "--minutes",
        type=arguments.number(0.001, 1000),
        default=2.0,
        help="Train for this many minutes before ranking the labels. The default is 2.",
    )
    for option, what in (("--drop", "Drop"), ("--restore", "Restore")):
        help_text = f"{what} the frames that have these numbers in audit.html."
        add(option, type=_numbers, action="extend", default=[], metavar="1,5-9", help=help_text)
    add("--model", help="The collision model to start training from. The default is resnet18.")


def _numbers(text: str) -> list[int]:
    ranges = map(arguments.seed_range, arguments.names(text) or [text])
    return list(itertools.chain.from_iterable(ranges))


def _audit(options: Namespace) -> None:
    from fibi_core.media.labelled_set import LABELS_FILE

    folder = options.labels
    if not (folder / LABELS_FILE).is_file():
        raise FibiError(f"{folder}: has no {LABELS_FILE}. Give a folder that `fibi label` wrote.")
    if options.drop or options.restore:
        _change(folder, set(options.drop), set(options.restore))
    else:
        _rank(folder, options)


def _change(folder: Path, drop: set[int], restore: set[int]) -> None:
    from fibi_learning.auditing.sheet import Sheet, as_ranges

    sheet = Sheet(folder)
    before = sheet.dropped()
    sheet.change(drop, restore)
    outcomes = {
        "Dropped": drop - before,
        "Restored": restore & before,
        "Already dropped": drop & before,
        "Never dropped": restore - before,
    }
    for outcome, numbers in outcomes.items():
        if numbers:
            print(f"{outcome}: no. {as_ranges(numbers)}.")
    print(
        f"{len(sheet.dropped())} of the sheet's {len(sheet.frames)} frames are dropped. Reload "
        f"{sheet.show_dropped()} to see them. To use a dropped frame again, give its number to "
        "--restore."
    )


def _rank(folder: Path, options: Namespace) -> None:
    from fibi_learning.auditing.ranking import audit
    from fibi_learning.training.recipe import Recipe

    start = options.model or Recipe.start
    with StatusLine() as line:
        sheet = audit(
            folder,
            Recipe((str(folder.resolve()),), hold_out=False, start=start, minutes=options.minutes),
            line.show,
        )
    print(sheet)
