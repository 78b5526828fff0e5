"""Finds and loads the class that `--pilot FILE.py:Class` names."""

from __future__ import annotations

import codecs
import re
import sys
import types
from pathlib import Path

from fibi_control import api
from fibi_core.errors import FibiError

_NAME = re.compile(r"(?P<file>.+\.py)(:+(?P<kind>[^:/]*))?", re.IGNORECASE | re.DOTALL)
_MODULE = "own_pilot"  # The file's own name could be a library's, such as `random`.
_MAX_BYTES = 10_000_000


class PilotError(Exception):
    """A user's pilot gave no command. `trace` is the traceback from its process, if there is one."""

    def __init__(self, summary: str, trace: str = "") -> None:
        super().__init__(summary)
        self.trace = trace
        # As in concurrent.futures, whoever logs this error then shows the other traceback too.
        self.__cause__ = Exception(f"in the pilot's process:\n{trace.rstrip()}") if trace else None


def is_own_pilot(name: str) -> bool:
    """Tell whether flying this pilot would run a user's Python file."""
    return bool(_NAME.fullmatch(name))


class PilotFile:
    """Holds a pilot's compiled file. Nothing in it runs until `load`."""

    def __init__(self, name: str) -> None:
        match = _NAME.fullmatch(name)
        assert match
        self._path, self._kind = Path(match["file"]).expanduser(), (match["kind"] or "").strip()
        self._code = _compiled(self._path)
        if not self._kind:
            raise FibiError(f"{self._path}: name the class too, as in {self._path}:MyPilot.")

    def load(self) -> type[api.Pilot]:
        """Run the file, and return the class. As in a script, the files beside it can be imported."""
        module = sys.modules[_MODULE] = types.ModuleType(_MODULE)
        module.__file__ = self._code.co_filename
        sys.path.insert(0, str(self._path.resolve().parent))
        exec(self._code, vars(module))
        pilots = {
            name: kind
            for name, kind in vars(module).items()
            if isinstance(kind, type) and issubclass(kind, api.Pilot) and kind is not api.Pilot
        }
        if self._kind not in pilots:
            others = f" Choose from: {', '.join(pilots)}." if pilots else ""
            raise FibiError(
                f"the file has no class {self._kind} that extends fibi_control.api.Pilot.{others}"
            )
        return pilots[self._kind]


def _compiled(path: Path) -> types.CodeType:
    if not path.is_file():
        raise FibiError(f"{path}: no such pilot file. Check the path.")
    if path.stat().st_size > _MAX_BYTES:
        raise FibiError(f"{path}: over {_MAX_BYTES // 10**6} MB. Keep data in a file of its own.")
    source = path.read_bytes()
    if source.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)) or b"\0" in source:
        raise FibiError(f"{path}: is UTF-16, or is not text. Save it as UTF-8.")
    try:
        return compile(source, path.resolve(), "exec", dont_inherit=True)
    except SyntaxError as error:
        raise FibiError(f"{path}:{error.lineno}: {error.msg}. Correct that line.") from None
