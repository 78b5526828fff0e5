"""Keeps the emergency stop as a file, so that it outlasts the process and the power."""

from __future__ import annotations

import os
import pwd
from pathlib import Path


def blimp_name(namespace: str) -> str:
    """Name a blimp by its ROS domain and namespace, in a form that suits a file."""
    domain = os.environ.get("ROS_DOMAIN_ID", "").strip().lstrip("0") or "0"
    return ".".join(filter(None, [domain.replace("/", "_"), *namespace.split("/")]))


def state_folder(home: Path | None = None) -> Path:
    """Return the folder for what outlasts a flight. `home` is this user's, unless it is given."""
    return Path(os.environ.get("XDG_STATE_HOME") or (home or Path.home()) / ".local/state", "fibi")


class StopLatch:
    """Under `sudo` it is the latch of the user who typed that, since their Fibi reads no other."""

    def __init__(self, namespace: str) -> None:
        self._sudoer = _sudoer()
        home = Path(self._sudoer.pw_dir) if self._sudoer else None
        self.path = state_folder(home) / f"estop-{blimp_name(namespace)}"

    def read(self) -> bool:
        return self.path.exists()

    def write(self, stopped: bool) -> None:
        if stopped:
            self._create()
        elif self.read():
            self.path.unlink(missing_ok=True)
        else:
            return
        folder = os.open(self.path.parent, os.O_RDONLY)
        try:
            os.fsync(folder)  # Pulling the battery is the next thing that people do.
        finally:
            os.close(folder)

    def keep(self, stopped: bool) -> str:
        """Write it, and return a sentence to add to the answer if that failed."""
        try:
            self.write(stopped)
        except OSError as error:
            return f" This was not saved, so a restart will undo it: {error}."
        return ""

    def _create(self) -> None:
        missing = [path for path in (self.path, *self.path.parents) if not path.exists()]
        if not missing:
            return
        self.path.parent.mkdir(parents=True, exist_ok=True)
        self.path.touch()
        if self._sudoer:  # Or else the user could never clear it.
            for path in missing:
                os.chown(path, self._sudoer.pw_uid, self._sudoer.pw_gid, follow_symlinks=False)


def _sudoer() -> pwd.struct_passwd | None:
    try:
        return pwd.getpwuid(int(os.environ["SUDO_UID"])) if os.geteuid() == 0 else None
    except (KeyError, ValueError):
        return None
