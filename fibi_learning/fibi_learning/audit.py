"""Finds doubtful labels. A short training learns what most labels agree on, and fails on the rest."""

from __future__ import annotations

import csv
import tempfile
from collections.abc import Callable, Iterable
from pathlib import Path

import numpy as np

from fibi_core import pages
from fibi_core.errors import FibiError
from fibi_core.images import decode
from fibi_learning.labelled_set import read_dropped, read_rows, write_dropped
from fibi_learning.recipe import Recipe
from fibi_learning.recordings import read_recordings
from fibi_learning.scoring import clearances

RANKING_FILE, SHEET_FILE = "audit.csv", "audit.html"

_SHOWN_SHARE, _MOST_SHOWN = 0.1, 500


def audit(folder: Path, recipe: Recipe, progress: Callable[[str], None]) -> Path:
    """Write the ranking and the contact sheet into the set, and return the sheet's path."""
    from fibi_learning.train import train

    rows, manifest = read_rows(folder), recipe.manifest
    by_recording = read_recordings(folder, manifest)
    ordered = [row for name in by_recording for row in rows if row.recording == name]
    samples = [sample for each in by_recording.values() for sample in each]
    with tempfile.TemporaryDirectory() as scratch:
        train(recipe, Path(scratch), progress)
        progress("ranking the labels")
        guesses_m = clearances(Path(scratch), samples)[:, manifest.headings_rad.index(0.0)]
    doubts = abs(np.log(guesses_m / [row.range_m for row in ordered]))
    ranking = np.argsort(-doubts, kind="stable").tolist()

    with (folder / RANKING_FILE).open("w", newline="", encoding="utf-8") as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(("number", "image", "range_m", "predicted_m", "doubt"))
        for number, i in enumerate(ranking, 1):
            image, range_m = ordered[i]
            # "./" changes no path, and keeps a spreadsheet from taking a name for a formula.
            name = image if image[0].isalnum() else f"./{image}"
            writer.writerow((number, name, range_m, f"{guesses_m[i]:.3f}", f"{doubts[i]:.3f}"))
    shown = ranking[: min(max(round(_SHOWN_SHARE * len(ranking)), 1), _MOST_SHOWN)]
    figures = [
        pages.figure(
            decode((folder / ordered[i].image).read_bytes(), ordered[i].image),
            f"No. {number}: labelled {ordered[i].range_m:.2f} m, looks {guesses_m[i]:.2f} m",
        )
        for number, i in enumerate(shown, 1)
    ]
    how = (
        "Each label is the range to the middle of its picture. The most doubtful come first. "
        "A label stays unless you drop it by its number:"
    )
    sections = pages.tag("p", how), pages.tag("pre", "fibi audit SET --drop 1,2,5-9"), *figures
    (folder / SHEET_FILE).write_text(
        pages.page(f"Doubtful labels in {folder.resolve().name}", sections), "utf-8", "replace"
    )
    return folder / SHEET_FILE


def drop_numbers(folder: Path, numbers: Iterable[int]) -> int:
    """Drop labels by their numbers on the last sheet. Returns how many."""
    path = folder / RANKING_FILE
    try:
        with path.open(newline="", encoding="utf-8-sig", errors="replace") as file:
            ranking = {
                int(row["number"]): row["image"].removeprefix("./") for row in csv.DictReader(file)
            }
        names = {ranking[number] for number in numbers}
    except (FileNotFoundError, KeyError, ValueError) as error:
        raise FibiError(
            f"{path}: cannot find that on the sheet ({error}). Run `fibi audit` first."
        ) from None
    write_dropped(folder, read_dropped(folder) | names)
    return len(names)
