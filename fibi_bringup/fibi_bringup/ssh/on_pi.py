"""Runs on the Pi, and keeps pigpiod and the camera up for as long as the laptop is heard.

The laptop sends this file's text as ssh's command, so nothing is installed, and only Python's own
library may be imported. Each message, either way, is a line: `MARK`, then a kind and a value in JSON.
"""

from __future__ import annotations

import contextlib
import json
import os
import select
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
import tty
from collections.abc import Iterator
from pathlib import Path
from subprocess import DEVNULL, PIPE, STDOUT
from typing import IO, Any

PIGPIO_PORT = 8888
CAMERA_PORT = 8889
SILENCE_S = 5.0  # After this long, either end gives the link up. The motors stop far sooner.
MARK = b"fibi:"  # A login script may print lines of its own.

_STARTS_IN_S = 15.0
_TYPING_S = 60.0
_POLL_S = 0.1
_LISTENING = "0A"
# As /proc/net writes them: 127.0.0.1, ::1, and the first as an IPv6 address.
_LOOPBACKS = {"0100007F", f"{0:024}01000000", f"{0:016}FFFF00000100007F"}
_ADMIN_FOLDERS = ":/usr/local/sbin:/usr/local/bin:/usr/sbin:/sbin"
_SET_UP = "Run setup_pi.sh on it: see docs/tunnel.md."
_STOP_IT = (
    "Stop it (`sudo systemctl disable --now pigpiod`, or `sudo pkill pigpiod`), "
    "and Fibi starts its own."
)

# This runs as root. It stops pigpiod when its input closes, which no death of ours can prevent.
# A daemon that ends leaves each pin as it was, so the motors' pins are then made inputs.
_KEEPER = """
PATH=$1 port=$2 pins=$3 i2c=$4
[ -e "/dev/i2c-$i2c" ] || dtparam i2c_arm=on > /dev/null 2>&1
iw dev wlan0 set power_save off > /dev/null 2>&1
exec 3<&0
pigpiod -g -l -n 127.0.0.1 -p "$port" & daemon=$!
{ while read -r line <&3; do :; done; kill $daemon; } & watcher=$!
wait $daemon
pinctrl set "$pins" ip pd
kill $watcher 2> /dev/null
"""


class RefusalError(Exception):
    """Says what is wrong with the Pi, in words for the user."""


def encode(kind: str, value: Any = None) -> bytes:
    return MARK + json.dumps([kind, value]).encode() + b"\n"


def decode(line: bytes) -> tuple[str, Any]:
    """Return a line's kind and value. A line that is no message has the kind "noise"."""
    with contextlib.suppress(ValueError, TypeError):
        kind, value = json.loads(line.partition(MARK)[2])
        return kind, value
    return "noise", line.decode(errors="replace").strip()


def tell(kind: str, value: Any = None) -> None:
    with contextlib.suppress(OSError):  # The laptop has gone.
        os.write(1, encode(kind, value))


def hear(timeout_s: float) -> tuple[str, Any]:
    """Return the laptop's next message, or raise `EOFError` if none comes."""
    line = b""
    while not line.endswith(b"\n"):
        if not (select.select([0], [], [], timeout_s)[0] and (byte := os.read(0, 1))):
            raise EOFError
        line += byte
    return decode(line)


def run(*command: str, typed: bytes = b"") -> tuple[bool, str]:
    """Return whether a short command succeeds, and what it prints."""
    try:
        done = subprocess.run(
            command,
            input=typed,
            stdout=PIPE,
            stderr=STDOUT,
            timeout=_STARTS_IN_S,
            start_new_session=True,
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        return False, str(error)
    return done.returncode == 0, done.stdout.decode(errors="replace").strip()


def last_words(log: IO[bytes]) -> str:
    log.seek(0)
    return log.read().decode(errors="replace").strip().rpartition("\n")[2]


def listeners(port: int) -> set[str]:
    """Return the addresses on which something listens at that port."""
    tables = (path.read_text() for path in Path("/proc/net").glob("tcp*"))
    rows = (line.split() for table in tables for line in table.splitlines())
    wanted = f":{port:04X}"
    return {
        row[1].split(":")[0] for row in rows if row[1].endswith(wanted) and row[3] == _LISTENING
    }


@contextlib.contextmanager
def only_session() -> Iterator[None]:
    """Hold the Pi for this laptop. A session whose link has just been lost gets time to end."""
    deadline = time.monotonic() + SILENCE_S + 2
    with socket.socket(socket.AF_UNIX) as lock:
        while not lock.getsockname():
            try:
                lock.bind("\0fibi-ssh")
            except OSError:
                if time.monotonic() > deadline:
                    raise RefusalError("Another Fibi is using it. Stop that first.") from None
                time.sleep(_POLL_S)
        yield


def become_root() -> tuple[list[str], bytes]:
    """Return the words that run a command as root, and what must be typed to them."""
    if not shutil.which("sudo"):
        return [], b""
    if run("sudo", "-n", "true")[0]:
        return ["sudo", "-n"], b""
    tell("password")
    sudo, typed = ["sudo", "-S", "-k", "-p", ""], f"{hear(_TYPING_S)[1]}\n".encode()
    if not run(*sudo, "true", typed=typed)[0]:
        raise RefusalError("sudo refuses that password or this user, and pigpiod needs root.")
    return sudo, typed


def check_pinctrl(action: str, pins: str) -> None:
    works, words = run("pinctrl", action, pins)
    if not works:
        raise RefusalError(
            f"If pigpiod dies, the motors will keep running: pinctrl does not work ({words}). {_SET_UP}"
        )


@contextlib.contextmanager
def own_daemon(pins: str, i2c_bus: int) -> Iterator[None]:
    """Run a pigpiod on loopback for the block."""
    if not shutil.which("pigpiod"):
        raise RefusalError(f"It has no pigpiod. {_SET_UP}")
    check_pinctrl("funcs", pins)  # This finds the GPIO chip as setting a pin does, without root.
    sudo, typed = become_root()
    arguments = os.environ["PATH"], str(PIGPIO_PORT), pins, str(i2c_bus)
    command = [*sudo, "sh", "-c", _KEEPER, "sh", *arguments]
    with (
        tempfile.TemporaryFile() as log,
        subprocess.Popen(
            command, stdin=PIPE, stdout=log, stderr=log, start_new_session=True
        ) as keeper,
    ):
        assert keeper.stdin
        os.write(keeper.stdin.fileno(), typed)
        deadline = time.monotonic() + _STARTS_IN_S
        while not listeners(PIGPIO_PORT):
            if keeper.poll() is not None or time.monotonic() > deadline:
                raise RefusalError(f"pigpiod does not start: {last_words(log)}")
            time.sleep(_POLL_S)
        yield


@contextlib.contextmanager
def borrowed_daemon(pins: str) -> Iterator[None]:
    """Use a pigpiod that is already running, and leave it and its pins alone unless it dies."""
    if not listeners(PIGPIO_PORT) <= _LOOPBACKS:
        raise RefusalError(f"Its pigpiod is open to the network, and has no password. {_STOP_IT}")
    try:
        socket.create_connection(("localhost", PIGPIO_PORT)).close()
    except OSError:
        raise RefusalError(f"Its pigpiod does not answer at localhost. {_STOP_IT}") from None
    check_pinctrl("get", pins)
    try:
        yield
    except RefusalError:
        run("pinctrl", "set", pins, "ip", "pd")
        raise


class Camera:
    """Starts the camera's program afresh for each connection, with that as its output."""

    def __init__(self, command: list[str]) -> None:
        self._command = command
        self._program: subprocess.Popen[bytes] | None = None
        self._log = tempfile.TemporaryFile("a+b")  # noqa: SIM115
        try:
            self.server = socket.create_server(("127.0.0.1", CAMERA_PORT))
        except OSError:
            raise RefusalError(
                f"Its port {CAMERA_PORT} is in use. Stop the program that uses it."
            ) from None

    def accept(self) -> None:
        self.close()
        self._log.truncate(0)
        with self.server.accept()[0] as viewer:
            viewer.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            try:
                self._program = subprocess.Popen(
                    self._command, stdin=DEVNULL, stdout=viewer.fileno(), stderr=self._log
                )
            except OSError as error:
                tell("note", f"{self._command[0]} does not run ({error.strerror}). {_SET_UP}")

    def report_failure(self) -> None:
        if self._program and self._program.poll() is not None:
            words, self._program = last_words(self._log), None
            if words.startswith("ERROR"):  # It also ends, without this, when its viewer leaves.
                tell("note", f"{self._command[0]} says: {words}")

    def close(self) -> None:
        if self._program:
            self._program.kill()
            self._program.wait()
            self._program = None


def serve(daemon: socket.socket, camera: Camera | None) -> None:
    """Answer the laptop until it says goodbye. Raise `EOFError` if it falls silent."""
    watched: list[Any] = [0, daemon, *([camera.server] if camera else [])]
    deadline = time.monotonic() + SILENCE_S
    while ready := select.select(watched, [], [], max(deadline - time.monotonic(), 0))[0]:
        if daemon in ready:  # It is asked nothing, so this is its end.
            raise RefusalError("pigpiod has ended.")
        if camera:
            camera.report_failure()
            if camera.server in ready:
                camera.accept()
        if 0 in ready:
            kind, value = hear(SILENCE_S)
            if kind == "goodbye":
                return
            tell(kind, run(*value)[1] if kind == "run" else None)
            deadline = time.monotonic() + SILENCE_S
    raise EOFError


def session(pins: str, i2c_bus: int, camera_command: list[str]) -> None:
    with contextlib.ExitStack() as stack:
        stack.enter_context(only_session())
        camera = Camera(camera_command) if camera_command else None
        running = listeners(PIGPIO_PORT)
        stack.enter_context(borrowed_daemon(pins) if running else own_daemon(pins, i2c_bus))
        if camera:
            stack.enter_context(camera.server)
            stack.callback(camera.close)
        daemon = stack.enter_context(socket.create_connection(("localhost", PIGPIO_PORT)))
        tell("ready")
        serve(daemon, camera)


def leave(*_: object) -> None:
    """End at the first signal, and let no second one cut the clean-up short."""
    for number in (signal.SIGHUP, signal.SIGTERM):
        signal.signal(number, lambda *_: None)
    sys.exit()


def main() -> None:
    for number in (signal.SIGHUP, signal.SIGTERM):
        signal.signal(number, leave)
    if os.isatty(0):
        tty.setraw(0)  # No echo, least of all of a password.
    os.environ["PATH"] += _ADMIN_FOLDERS
    with contextlib.suppress(EOFError):
        try:
            session(**json.loads(sys.argv[1]))
            tell("ended", "")
        except (RefusalError, OSError) as error:
            tell("ended", str(error))
        time.sleep(SILENCE_S)  # The laptop hangs up, which ends this.
    # With the link lost, this login's own sshd would wait for hours with our connections open.
    if Path(f"/proc/{os.getppid()}/comm").read_text().startswith("sshd"):
        os.kill(os.getppid(), signal.SIGTERM)


if __name__ == "__main__":
    main()
