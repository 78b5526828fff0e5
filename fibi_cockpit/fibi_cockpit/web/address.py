"""Takes the cockpit's ports, and tells the user where it is."""

from __future__ import annotations

import errno
import io
import os
import socket

from fibi_core.errors import FibiError

LOOPBACK, EVERYWHERE = "127.0.0.1", "0.0.0.0"

_PORTS_TRIED = 100


def listen(address: str, port: int, or_next: bool, remedy: str) -> socket.socket:
    for each in range(port, min(port + _PORTS_TRIED, 65536) if or_next else port + 1):
        try:
            return socket.create_server((address, each))
        except OSError as error:
            failure = error
            if error.errno != errno.EADDRINUSE:
                break
    raise FibiError(f"Port {port}: {os.strerror(failure.errno or 0)}. {remedy}")


def invitation(port: int, token: str) -> str:
    """With a token, a link for each network, and the first as a QR code."""
    if not token:
        return f"Cockpit: http://{LOOPBACK}:{port}/"
    import psutil
    import segno

    up = {name for name, state in psutil.net_if_stats().items() if state.isup}
    cards = (
        each
        for name, addresses in psutil.net_if_addrs().items()
        if name in up
        for each in addresses
    )
    # 192.168 is a home's network, and 172 most often a container's.
    hosts = sorted(
        (each.address for each in cards if each.family == socket.AF_INET),
        key=lambda host: (
            host.startswith("127."),
            not host.startswith("192.168."),
            host.startswith("172."),
        ),
    )
    links, code = [f"http://{host}:{port}/?token={token}" for host in hosts], io.StringIO()
    segno.make(links[0]).terminal(code, compact=True)
    warning = "Anyone with this link can fly the blimp."
    return "\n".join([*(f"Cockpit: {link}" for link in links), code.getvalue() + warning])
