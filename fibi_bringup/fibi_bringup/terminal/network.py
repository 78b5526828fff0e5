"""Sets who may find the graph: by default only this machine, since topics have no passwords."""

from __future__ import annotations

import os
import re
import socket
from argparse import ArgumentParser, ArgumentTypeError, Namespace

from fibi_core.errors import FibiError

_RANGE_VARIABLE = "ROS_AUTOMATIC_DISCOVERY_RANGE"
_PEERS_VARIABLE = "ROS_STATIC_PEERS"


def namespace(text: str) -> str:
    if not re.fullmatch(r"(/?[A-Za-z]\w{0,60}(/[A-Za-z]\w{0,60}){0,2})?/?", text, re.ASCII):
        raise ArgumentTypeError(
            f"'{text}' is not a valid ROS name. Start with a letter, and use letters, digits and _"
        )
    return text.strip("/")


def names(text: str) -> list[str]:
    return re.findall(r"[^,;\s]+", text)


def add_options(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "--namespace",
        type=namespace,
        default="",
        help="The blimp's name (its ROS namespace), for when you have several blimps. The default "
        "is no name.",
    )
    add(
        "--peers",
        type=names,
        default=[],
        metavar="HOST,…",
        help="Also connect to these machines. Give names or IPv4 addresses, separated by commas. "
        "By default, Fibi uses only this machine.",
    )
    add(
        "--open-network",
        action="store_true",
        help="Connect to every machine on the local network. Anyone on that network can then see "
        "and steer the blimp.",
    )


def is_open(options: Namespace) -> bool:
    """Return whether the graph reaches beyond this machine."""
    return bool(options.peers or options.open_network or os.environ.get(_PEERS_VARIABLE))


def confine_discovery(options: Namespace) -> None:
    """Override the range of discovery, which ROS 2's set-up script opens to the whole subnet."""
    os.environ[_RANGE_VARIABLE] = "SUBNET" if options.open_network else "LOCALHOST"
    if options.peers:
        os.environ[_PEERS_VARIABLE] = ";".join(map(_address, options.peers))


def _address(peer: str) -> str:
    try:
        return socket.gethostbyname(peer)
    except (OSError, UnicodeError):
        raise FibiError(f"--peers: '{peer}' is not found. Give its IPv4 address.") from None
