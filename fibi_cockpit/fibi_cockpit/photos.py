"""The photo folder. A picture's name is its file's, with what a file's name cannot hold escaped."""

from __future__ import annotations

import itertools
import os
import re
import time
import unicodedata
from pathlib import Path
from urllib.parse import unquote

from fibi_core.errors import FibiError

MAX_NAME = 60

_UNSAFE = re.compile(r'[/\\:*?"<>|%]|^[.-]')


class Photos:
    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def names(self) -> list[str]:
        """Newest first."""
        return list(self._files())

    def find(self, name: str | None) -> tuple[str, Path]:
        """By name, in any case, or else the newest. No path is ever made from what was asked for."""
        files = self._files()
        wanted = [n for n in files if name is None or _key(n) == _key(name)]
        if not wanted:
            raise FibiError(
                f"I have no picture called {name}."
                if name
                else "I have no pictures yet. Take one first."
            )
        found = name if name in files else wanted[0]
        return found, files[found]

    def take(self, jpeg: bytes) -> str:
        stem = time.strftime("%Y-%m-%d %H.%M.%S")
        names = itertools.chain([stem], (f"{stem} ({number})" for number in itertools.count(2)))
        return next(name for name in names if self._write(name, jpeg))

    def rename(self, old: str | None, new: str) -> str:
        new = unicodedata.normalize("NFC", " ".join(new.split()))
        if not (0 < len(new) <= MAX_NAME and new.isprintable()):
            raise FibiError(f"A picture's name must have 1 to {MAX_NAME} printable characters.")
        _, path = self.find(old)
        # A copy, because a rename would replace a file that came in the meantime.
        if _key(new) in map(_key, self.names()) or not self._write(new, path.read_bytes()):
            raise FibiError(f"There is already a picture called {new}. Choose another name.")
        taken = path.stat()
        os.utime(self._path(new), ns=(taken.st_atime_ns, taken.st_mtime_ns))
        path.unlink()
        return new

    def _files(self) -> dict[str, Path]:
        paths = (path for path in self.folder.glob("*.jpg") if path.is_file())
        newest_first = sorted(paths, key=lambda p: (p.stat().st_mtime_ns, p.stem), reverse=True)
        return {unquote(path.stem): path for path in newest_first}

    def _path(self, name: str) -> Path:
        return self.folder / f"{_UNSAFE.sub(lambda found: f'%{ord(found[0]):02X}', name)}.jpg"

    def _write(self, name: str, jpeg: bytes) -> bool:
        """False if the name is taken."""
        self.folder.mkdir(parents=True, exist_ok=True)
        try:
            file = self._path(name).open("xb")
        except FileExistsError:
            return False
        try:
            with file:
                file.write(jpeg)
        except OSError:
            self._path(name).unlink()
            raise
        return True


def _key(name: str) -> str:
    return unicodedata.normalize("NFC", " ".join(name.split())).casefold()
