"""Reads a labelled set: `labels.csv`, `images/RECORDING/FRAME.jpg`, and `set.json`."""

from __future__ import annotations

import csv
import math
from collections.abc import Iterable, Sequence
from pathlib import Path, PurePosixPath
from typing import Any, NamedTuple

from fibi_core.errors import FibiError
from fibi_core.reporting.json_text import read_json
from fibi_core.signals import MAX_CLEARANCE_M, Optics

FORMAT_VERSION = 1
LABELS_FILE = "labels.csv"
SET_FILE = "set.json"
DROPPED_FILE = "dropped.txt"

_MAX_BYTES = 100_000_000  # Two days of frames.
_MAX_RANGE_M = 50.0


class Row(NamedTuple):
    image: str
    range_m: float

    @property
    def recording(self) -> str:
        return PurePosixPath(self.image).parent.name


def read_optics(folder: Path) -> dict[str, Optics]:
    """Return the lens of each recording whose camera was calibrated."""
    path = folder / SET_FILE
    if not path.exists():
        return {}
    try:
        description = read_json(path)
        if description["format_version"] > FORMAT_VERSION:
            raise FibiError(f"{path}: written by a newer Fibi. Upgrade Fibi to use this set.")
        found = ((name, each["optics"]) for name, each in description["recordings"].items())
        return {name: _optics(stored) for name, stored in found if stored}
    except (ValueError, KeyError, TypeError, AttributeError) as error:
        raise FibiError(f"{path}: damaged ({error!r}). Run `fibi label` again.") from None


def _optics(stored: dict[str, Any]) -> Optics:
    """Rebuild a lens from JSON. A field that an older set lacks takes its default."""
    fields: dict[str, Any] = {
        name: tuple(value) if isinstance(value, list) else value
        for name, value in {"stamp": 0.0, **stored}.items()
        if name in Optics._fields
    }
    return Optics(**fields)


def read_dropped(folder: Path) -> set[str]:
    path = folder / DROPPED_FILE
    return (
        set(map(str.strip, path.read_text("utf-8-sig", "replace").splitlines()))
        if path.exists()
        else set()
    )


def write_dropped(folder: Path, names: Iterable[str]) -> None:
    kept = sorted(set(names) - {""})
    (folder / DROPPED_FILE).write_text("".join(f"{name}\n" for name in kept), "utf-8")


def read_rows(folder: Path) -> list[Row]:
    """Return the rows not dropped, by name, however a spreadsheet has sorted or saved them."""
    path = folder / LABELS_FILE
    if path.stat().st_size > _MAX_BYTES:
        raise FibiError(f"{path}: over {_MAX_BYTES // 10**6} MB. Split it into several sets.")
    text = path.read_text("utf-8-sig", "replace")
    if "\0" in text:
        raise FibiError(f"{path}: is UTF-16 or a workbook. Save it as 'CSV UTF-8'.")
    try:
        rows = _parse(path, text.splitlines())
    except csv.Error as error:
        raise FibiError(f"{path}: not valid CSV ({error}). Save it as 'CSV UTF-8'.") from None
    dropped = read_dropped(folder)
    return [Row(*pair) for pair in sorted(rows.items()) if pair[0] not in dropped]


def _parse(path: Path, lines: Sequence[str]) -> dict[str, float]:
    top = next((n for n, line in enumerate(lines) if "range_m" in line.lower()), len(lines))
    delimiter = max(",;\t", key="".join(lines[top : top + 1]).count)
    reader = csv.reader(lines[top:], delimiter=delimiter, skipinitialspace=True, strict=True)
    header = [name.strip().lower() for name in next(reader, [])]
    if header.count("image") != 1 or header.count("range_m") != 1:
        raise FibiError(
            f"{path}: needs one column named image, and one named range_m. Restore its first row."
        )
    rows: dict[str, float] = {}
    for cells in reader:
        where = f"{path}:{top + reader.line_num}"
        if not "".join(cells).strip():
            continue
        if len(cells) < header.index("range_m") + 1 or "".join(cells[len(header) :]).strip():
            raise FibiError(
                f"{where}: has {len(cells)} cells, but there are {len(header)} columns. Fix the row."
            )
        row = dict(zip(header, map(str.strip, cells), strict=False))
        image = row.get("image", "").replace("\\", "/")
        if image.startswith("/") or ".." in image.split("/") or not image:
            raise FibiError(
                f"{where}: '{image}' is not a path inside the set. Fix the row, or delete it."
            )
        if row["range_m"]:  # Emptying the cell drops the frame.
            range_m = _metres(row["range_m"], where)
            if rows.setdefault(image, range_m) != range_m:
                raise FibiError(f"{where}: {image} has two different ranges. Keep one.")
    return rows


def _metres(cell: str, where: str) -> float:
    try:
        range_m = float(cell.replace(",", "."))
    except ValueError:
        range_m = math.nan
    if not (0 < range_m <= _MAX_RANGE_M or range_m == math.inf):
        raise FibiError(
            f"{where}: range_m is '{cell}'. Give metres, above 0 and at most {_MAX_RANGE_M:g}."
        )
    return min(range_m, MAX_CLEARANCE_M)
