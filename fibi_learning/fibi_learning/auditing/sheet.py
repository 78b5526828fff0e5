"""Keeps the contact sheet of suspect labels. A frame keeps the number that it is first shown with."""

from __future__ import annotations

import csv
import html
import json
import math
import re
import shlex
from collections.abc import Collection, Iterable, Sequence
from pathlib import Path
from string import Template
from typing import NamedTuple

from fibi_core.errors import FibiError
from fibi_core.media.images import decode
from fibi_core.media.labelled_set import read_dropped, write_dropped
from fibi_core.reporting import pages
from fibi_core.reporting.json_text import read_json
from fibi_core.reporting.omissions import leave_out

RANKING_FILE = "audit.csv"
SHEET_FILE = "audit.html"
NUMBERS_FILE = "audit.json"

_SHOWN_SHARE = 0.1
_MAX_SHOWN = 500
_BOX = re.compile(r'<input type="checkbox" value="(\d+)"[^>]*>')
_TEMPLATE = Path(__file__).with_suffix(".html")


class Suspect(NamedTuple):
    """Holds a label beside what the network made of its frame."""

    image: str
    range_m: float
    predicted_m: float

    @property
    def log_error(self) -> float:
        return abs(math.log(self.predicted_m / self.range_m))


class Sheet:
    """Holds every frame of a set that an audit has shown, by number."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.frames: dict[int, Suspect] = {}
        self._first_new = 1
        """Frames from this number on came with the latest audit."""
        path = folder / NUMBERS_FILE
        try:
            if path.exists():
                stored = read_json(path)
                self._first_new = int(stored["first_new"])
                self.frames = dict(map(_numbered, stored["frames"]))
            elif (path := folder / RANKING_FILE).exists():
                self.frames = dict(map(_numbered, _shown_rows(path)))
        except (FibiError, ValueError, KeyError, TypeError, OverflowError, csv.Error) as error:
            cause = "not JSON that an audit wrote" if isinstance(error, FibiError) else repr(error)
            raise FibiError(
                f"{path}: damaged ({cause}). Delete it, close any open sheet, and audit again."
            ) from None

    def add(self, ranking: Sequence[Suspect]) -> None:
        """Take in an audit, worst first. Those at its top that have no number get one."""
        self._first_new = max(self.frames, default=0) + 1
        numbers, shown = self.numbers(), _count_shown(len(ranking))
        self.frames |= {numbers[each.image]: each for each in ranking if each.image in numbers}
        new = (each for each in ranking[:shown] if each.image not in numbers)
        self.frames |= dict(enumerate(new, self._first_new))

    def numbers(self) -> dict[str, int]:
        """Return each image's number."""
        return {frame.image: number for number, frame in self.frames.items()}

    def dropped(self) -> set[int]:
        """Return the numbers of the frames that are dropped now."""
        images = read_dropped(self.folder)
        return {number for number, frame in self.frames.items() if frame.image in images}

    def change(self, drop: Collection[int], restore: Collection[int]) -> None:
        """Drop some frames and take others back. If any number is wrong, nothing changes."""
        path = self.folder / SHEET_FILE
        if not self.frames:
            raise FibiError(f"{self.folder}: has no sheet yet. Run `fibi audit` on it first.")
        if unseen := {*drop, *restore} - self.frames.keys():
            raise FibiError(
                f"{path}: has no frame numbered {as_ranges(unseen)}, so nothing was changed. "
                f"Choose from {as_ranges(self.frames)}."
            )
        if both := set(drop) & set(restore):
            raise FibiError(f"Cannot both drop and restore {as_ranges(both)}. Choose one.")
        going, coming = ({self.frames[n].image for n in numbers} for numbers in (drop, restore))
        write_dropped(self.folder, (read_dropped(self.folder) | going) - coming)

    def save(self) -> Path:
        """Write the numbers and the page, and return the page's path."""
        frames = [{"number": number, **frame._asdict()} for number, frame in self.frames.items()]
        stored = json.dumps({"first_new": self._first_new, "frames": frames}, indent=1)
        (self.folder / NUMBERS_FILE).write_text(stored + "\n", "utf-8")
        (path := self.folder / SHEET_FILE).write_text(self._page(), "utf-8", "replace")
        return path

    def show_dropped(self) -> Path:
        """Bring the page's ticks up to date, and return its path. Its pictures are slow to make."""
        path, dropped = self.folder / SHEET_FILE, self.dropped()
        page = path.read_text("utf-8", "replace") if path.exists() else ""
        page, boxes = _BOX.subn(lambda box: _box(int(box[1]), dropped), page)
        if boxes != len(self.frames):
            return self.save()
        path.write_text(page, "utf-8")
        return path

    def _page(self) -> str:
        folder, dropped = self.folder.resolve(), self.dropped()
        cards = {number: self._card(number, dropped) for number in sorted(self.frames)}
        new = "".join(card for number, card in cards.items() if number >= self._first_new)
        old = "".join(card for number, card in cards.items() if number < self._first_new)
        groups = [("New in the last audit" if old else "", new), ("From earlier audits", old)]
        return Template(_TEMPLATE.read_text("utf-8")).substitute(
            title=html.escape(f"Doubtful labels in {folder.name}"),
            command=html.escape(f"fibi audit {shlex.quote(str(folder))}"),
            sections="".join(
                f"<section>{pages.tag('h2', heading) if heading else ''}<div>{group}</div></section>"
                for heading, group in groups
                if group
            ),
        )

    def _card(self, number: int, dropped: set[int]) -> str:
        image, range_m, predicted_m = self.frames[number]
        caption = f"No. {number}: labelled {range_m:.2f} m, looks {predicted_m:.2f} m"
        try:
            figure = pages.figure(decode((self.folder / image).read_bytes(), image), caption)
        except (OSError, FibiError):
            leave_out("pictures on the sheet that can no longer be read", image)
            figure = pages.tag("p", f"{caption}. Its picture is missing.")
        return f"<label>{figure}<span>{_box(number, dropped)}<b></b></span></label>"


def publish(folder: Path, ranking: Sequence[Suspect]) -> Path:
    """Write a ranking, worst first, put its top on the sheet, and return the sheet's path."""
    sheet = Sheet(folder)
    sheet.add(ranking)
    path, numbers = sheet.save(), sheet.numbers()
    with (folder / RANKING_FILE).open("w", newline="", encoding="utf-8") as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(("number", "image", "range_m", "predicted_m", "doubt"))
        for each in ranking:
            # "./" changes no path, and keeps a spreadsheet from taking a name for a formula.
            name = each.image if each.image[0].isalnum() else f"./{each.image}"
            figures = each.range_m, f"{each.predicted_m:.3f}", f"{each.log_error:.3f}"
            writer.writerow((numbers.get(each.image), name, *figures))
    return path


def as_ranges(numbers: Iterable[int]) -> str:
    """Write numbers as `--drop` takes them, such as "1,2,5-9"."""
    runs: list[list[int]] = []
    for number in sorted(numbers):
        if runs and runs[-1][-1] == number - 1:
            runs[-1].append(number)
        else:
            runs.append([number])
    return ",".join(f"{r[0]}-{r[-1]}" if len(r) > 2 else ",".join(map(str, r)) for r in runs)


def _box(number: int, dropped: set[int]) -> str:
    tick = " checked" if number in dropped else ""
    return f'<input type="checkbox" value="{number}" autocomplete="off"{tick}>'


def _count_shown(ranked: int) -> int:
    return min(max(round(_SHOWN_SHARE * ranked), 1), _MAX_SHOWN)


def _numbered(row: dict[str, str]) -> tuple[int, Suspect]:
    image = str(row["image"]).removeprefix("./")
    return int(row["number"]), Suspect(image, float(row["range_m"]), float(row["predicted_m"]))


def _shown_rows(ranking: Path) -> list[dict[str, str]]:
    """Read what a sheet showed from its ranking. One that numbers every row showed only the top."""
    with ranking.open(newline="", encoding="utf-8-sig", errors="replace") as file:
        rows = list(csv.DictReader(file))
    numbered = [row for row in rows if row["number"]]
    if len(numbered) < len(rows):
        return numbered
    return [row for row in rows if int(row["number"]) <= _count_shown(len(rows))]
