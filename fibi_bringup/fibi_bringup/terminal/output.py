"""Writes results to stdout or to new files, and progress to stderr."""

from __future__ import annotations

import contextlib
import itertools
import math
import os
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from typing import Any

from fibi_core.errors import FibiError
from fibi_core.reporting.json_text import as_json
from fibi_core.reporting.omissions import abridged

SCORE_LINE = "{duration_s:.0f} s  {distance_m:.1f} m  {contacts} contacts"

_DEPARTURES_NAMED = 6
_TERMINAL_EVERY_S = 0.1
_DEFAULT_COLUMNS = 80  # For a terminal that does not say.


class StatusLine(contextlib.AbstractContextManager["StatusLine"]):
    """Rewrites one line on a terminal. In a file or a pipe, it adds a line now and then."""

    def __init__(self, log_every_s: float = 10.0, *, eager: bool = True) -> None:
        """Delay a log's first line too unless `eager`, so that a refusal stands alone."""
        self._live = sys.stderr.isatty()
        self._every_s = _TERMINAL_EVERY_S if self._live else log_every_s
        self._shown_at = -math.inf if eager or self._live else time.monotonic()

    def __exit__(self, *_: object) -> None:
        self.clear()

    def show(self, text: str) -> None:
        now = time.monotonic()
        if now - self._shown_at < self._every_s:
            return
        self._shown_at = now
        if self._live and sys.stderr.isatty():  # It may have hung up.
            # The cursor goes back to the start, so that a log line overwrites this one.
            width = (os.get_terminal_size(sys.stderr.fileno()).columns or _DEFAULT_COLUMNS) - 1
            print(f"\x1b[K{text[:width]}", end="\r", file=sys.stderr, flush=True)
        else:
            print(text, file=sys.stderr, flush=True)

    def say(self, text: str) -> None:
        """Print a line that stays."""
        self.clear()
        print(text, file=sys.stderr, flush=True)

    def clear(self) -> None:
        if self._live:
            print("\x1b[K", end="", file=sys.stderr, flush=True)


def unused_path(given: Path | None, default: Path, option: str = "--out") -> Path:
    """Return a free path. One that the user gave must be free, and a default gets a number."""
    if given and given.exists() and not (given.is_dir() and not any(given.iterdir())):
        raise FibiError(f"{given}: already exists. Give another {option}.")
    numbered = (default.with_stem(f"{default.stem}_{number}") for number in itertools.count(2))
    return given or next(path for path in itertools.chain([default], numbered) if not path.exists())


@contextlib.contextmanager
def atomic_path(out: Path) -> Iterator[Path]:
    """Yield a path to write, which becomes `out` only when it is complete."""
    unused_path(out, out).parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".fibi", dir=out.parent) as scratch:
        yield (path := Path(scratch, f"new{out.suffix}"))
        path.replace(out.resolve())


@contextlib.contextmanager
def atomic_folder(out: Path) -> Iterator[Path]:
    with atomic_path(out) as folder:
        folder.mkdir()
        yield folder


@contextlib.contextmanager
def writing_behind(write: Callable[..., object]) -> Iterator[Callable[..., None]]:
    """Yield a `write` that runs on another core, one call at a time, while the next frame is made.

    An error is raised by the next call, or at the end.
    """
    running: list[Future[object]] = []

    def finish() -> None:
        while running:
            running.pop().result()

    def begin(*arguments: object) -> None:
        finish()
        running.append(thread.submit(write, *arguments))

    with ThreadPoolExecutor(1) as thread:
        yield begin
        finish()


def print_result(result: Mapping[str, Any], *, in_json: bool) -> None:
    """Print one line of JSON, or a table of the result's plain figures."""
    if in_json:
        print(as_json(result))
        return
    width = max(map(len, result))
    for key, value in result.items():
        if isinstance(value, float):
            print(f"{key:{width}}  {number_in_words(value)}")
        elif isinstance(value, int | str):
            print(f"{key:{width}}  {value}")
    if departures := departures_in_words(result):
        print(departures)


def number_in_words(value: float, digits: int = 4) -> str:
    """Round to so many digits, but keep a whole number's own. One that is not finite is a dash."""
    if not math.isfinite(value):
        return "-"
    rounded = f"{value:.{digits}g}"
    return f"{value:.0f}" if isinstance(value, int) or "e+" in rounded else rounded


def departures_in_words(result: Mapping[str, Any]) -> str:
    """Name the settings that made a result's flight custom, or return "" if it is not that."""
    if "departs_from" not in result:
        return ""
    changes = [
        f"{name} is {each['value']!r} (usually {each['usually']!r})"
        for name, each in result["departures"].items()
    ]
    why = abridged(changes, _DEPARTURES_NAMED)
    return f"This was not the {result['departs_from']} flight: {why}."
