"""Checks that the motors would stop if pigpiod died, which is a job of `pigpiod.service`."""

from __future__ import annotations

import contextlib
import re
import shutil
import socket
import subprocess
from collections.abc import Sequence
from pathlib import Path
from subprocess import PIPE, STDOUT

from fibi_core import pigpiod
from fibi_core.errors import FibiError

_DEFAULT_PORT = 8888
_TIMEOUT_S = 10.0
_SYSTEMD_PATH = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin"  # Where it finds a bare name.
_DANGER = "If pigpiod dies, the motors will keep running:"
_RELEASE = re.compile(r"argv\[\]=(\S*pinctrl) (?:set )?([\d,-]+) (?:ip pd|op dl) ;")


def check_pin_release(pins: Sequence[int]) -> str:
    """Say what was found, or raise a `FibiError` that says what to correct. No pin is changed."""
    if not (daemons := _local_daemons()):
        return "Not checked, since pigpiod is not on this machine."
    unit = _run("systemctl", "show", "pigpiod.service", "--property=MainPID,ExecStopPost")
    if not any(f"MainPID={pid}" in unit.stdout.splitlines() for pid in daemons):
        raise FibiError(
            f"{_DANGER} it was not started by pigpiod.service. See docs/onboard.md for that unit."
        )
    releases = _RELEASE.findall(unit.stdout)
    released = {pin for _, listed in releases for pin in _pins_in(listed)}
    wanted = ",".join(map(str, pins))
    if missed := [str(pin) for pin in pins if pin not in released]:
        raise FibiError(
            f"{_DANGER} pigpiod.service does not release pins {', '.join(missed)}. "
            f"Run setup_pi.sh with `--pins {wanted}`: see docs/onboard.md."
        )
    for program, listed in releases:
        program = shutil.which(program, path=_SYSTEMD_PATH) or program
        # Listing the pins' functions finds the GPIO chip as setting them does, but needs no root.
        if (trial := _run(program, "funcs", listed)).returncode:
            raise FibiError(
                f"{_DANGER} {program} does not work ({trial.stdout.strip()}). "
                "Install it: see docs/onboard.md."
            )
    return f"pigpiod.service releases pins {wanted} if the daemon ends."


def _local_daemons() -> list[str]:
    """Return the ids of this machine's pigpiods on the port in use. A tunnel or a board has none."""
    host, port = pigpiod.address()
    found = []
    for process in Path("/proc").glob("[0-9]*") if _is_this_machine(host) else ():
        with contextlib.suppress(OSError):  # It has just ended.
            if (process / "comm").read_bytes() == b"pigpiod\n":
                given = re.search(rb"\0-[a-z]*p\0?(\d+)", (process / "cmdline").read_bytes())
                if port == (int(given[1]) if given else _DEFAULT_PORT):
                    found.append(process.name)
    return found


def _is_this_machine(host: str) -> bool:
    """Return whether the host is this machine, which can bind only its own addresses."""
    try:
        with socket.socket(socket.AF_INET6 if ":" in host else socket.AF_INET) as probe:
            probe.bind((host, 0))
    except OSError:
        return False
    return True


def _pins_in(listed: str) -> set[int]:
    """Read a list such as 5,6,12-13."""
    spans = re.findall(r"(\d+)(?:-(\d+))?", listed)
    return {pin for first, last in spans for pin in range(int(first), int(last or first) + 1)}


def _run(*command: str) -> subprocess.CompletedProcess[str]:
    try:
        return subprocess.run(command, stdout=PIPE, stderr=STDOUT, text=True, timeout=_TIMEOUT_S)
    except OSError as error:
        return subprocess.CompletedProcess(command, 1, str(error.strerror))
    except subprocess.TimeoutExpired:
        return subprocess.CompletedProcess(command, 1, "it does not respond")
