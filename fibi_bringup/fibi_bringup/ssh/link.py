"""Keeps a session to the Pi open, and opens another on the same local ports when it is lost.

A new session arms nothing. It only lets the drivers connect again, and the motor driver then stays
locked until a person asks for a mode.
"""

from __future__ import annotations

import contextlib
import getpass
import socket
import sys
import threading
from collections.abc import Mapping
from typing import Any

from fibi_bringup.ssh import on_pi
from fibi_bringup.ssh.destination import Destination
from fibi_bringup.ssh.session import Session, ssh_command
from fibi_core.errors import FibiError

_HEARTBEAT_S = 0.5
_RETRY_S = 1.0
_MAX_RETRY_S = 4.0  # sshd shuts out a client that keeps failing.


class Link:
    """Brings the Pi's pigpiod and camera to this machine's loopback, for its `with` block."""

    def __init__(self, destination: Destination, plan: Mapping[str, Any]) -> None:
        self._host = destination.host
        self.pigpio_port, camera_port = _free_ports(2)
        self.camera_url = f"tcp://127.0.0.1:{camera_port}"
        ports = {self.pigpio_port: on_pi.PIGPIO_PORT, camera_port: on_pi.CAMERA_PORT}
        self._command = ssh_command(destination, ports, plan)
        self._closing = threading.Event()
        self._lock = threading.Lock()  # So that no session starts once closing has begun.
        self._password = self._said = ""

    def __enter__(self) -> Link:
        self._session = Session(self._command, may_ask=True, note=self._say)
        with contextlib.ExitStack() as unless_ready:
            unless_ready.callback(self._session.hang_up)
            try:
                self._session.wait_until_ready(self._ask_password)
            except FibiError as error:
                raise FibiError(f"{self._host}: {str(error) or 'ssh has ended.'}") from None
            unless_ready.pop_all()
        threading.Thread(target=self._keep_open, daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._closing.set()
        try:
            self._session.say_goodbye()
        finally:
            self._session.hang_up()

    def run(self, *command: str) -> str:
        """Return what a short command prints on the Pi."""
        try:
            return self._session.run(*command)
        except FibiError:
            raise FibiError(f"The link to {self._host} is lost.") from None

    def _keep_open(self) -> None:
        while not self._closing.wait(_HEARTBEAT_S):
            if self._session.alive:
                self._session.send("heartbeat")
            elif not self._closing.is_set():
                self._say(f"The link is lost. Trying to reconnect. {self._session.last_words}")
                self._reconnect()

    def _reconnect(self) -> None:
        wait_s = _RETRY_S
        while True:
            self._session.hang_up()
            self._closing.wait(wait_s)
            wait_s = min(2 * wait_s, _MAX_RETRY_S)
            try:
                with self._lock:
                    if self._closing.is_set():
                        return
                    self._session = Session(self._command, may_ask=False, note=self._say)
                self._session.wait_until_ready(lambda: self._password)
            except FibiError as error:
                if "Permission denied (" in str(error):  # Nothing may ask for a password in flight.
                    self._say("To reconnect, ssh needs a key. Run `ssh-copy-id`, and start again.")
                    self._session.hang_up()
                    self._closing.wait()
                if not self._closing.is_set():
                    self._say(str(error))
            else:
                self._say("The link is back. The motors stay off until you ask for a mode.")
                return

    def _ask_password(self) -> str:
        if not sys.stdin.isatty():
            raise FibiError(
                "sudo needs a password to start pigpiod. Use a terminal, or run setup_pi.sh on the "
                "Pi: see docs/tunnel.md."
            )
        with contextlib.suppress(EOFError):
            self._password = getpass.getpass(f"Password for sudo on {self._host}: ")
        return self._password

    def _say(self, words: str) -> None:
        """Tell the user, unless it was the last thing said."""
        if words and words != self._said:
            self._said = words
            with contextlib.suppress(OSError):  # A terminal that has gone ends no flight.
                print(f"fibi: {self._host}: {words.strip()}", file=sys.stderr, flush=True)


def _free_ports(count: int) -> list[int]:
    with contextlib.ExitStack() as stack:
        held = [stack.enter_context(socket.create_server(("127.0.0.1", 0))) for _ in range(count)]
        return [each.getsockname()[1] for each in held]
