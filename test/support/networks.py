"""A blimp and a laptop, as two network namespaces joined by a cable."""

import contextlib
import os
import shutil
import subprocess

from support.programs import wait_for

PI, LAPTOP = "10.77.0.1", "10.77.0.2"
POSSIBLE = os.geteuid() == 0 and bool(shutil.which("ip"))

# Two machines share no memory and no name. Fast DDS would take either as a short cut.
_APART = 'mount -t tmpfs none /dev/shm && hostname "$0" && exec "$@"'


def ip(*arguments):
    subprocess.run(["ip", *arguments], check=True)


class Hosts(dict):
    """Each namespace's name, by its address."""

    def on(self, host, *command):
        """Return the command as run on that machine, which has a state folder of its own too."""
        state = f"XDG_STATE_HOME={os.environ['XDG_STATE_HOME']}/{host}"
        apart = "unshare", "-um", "sh", "-c", _APART, self[host]
        return "ip", "netns", "exec", self[host], *apart, "env", state, *map(str, command)

    def run(self, host, *command):
        return subprocess.run(self.on(host, *command), capture_output=True, text=True)


@contextlib.contextmanager
def two_hosts():
    """Raises `PermissionError` where network namespaces are not allowed."""
    hosts = Hosts({PI: f"fibi-pi-{os.getpid()}", LAPTOP: f"fibi-laptop-{os.getpid()}"})
    if subprocess.run(["ip", "netns", "add", hosts[PI]]).returncode:
        raise PermissionError("this machine does not allow network namespaces")
    ip("netns", "add", hosts[LAPTOP])
    try:
        ip(
            "-n",
            hosts[PI],
            *["link", "add", "wifi", "type", "veth", "peer", "wifi", "netns"],
            hosts[LAPTOP],
        )
        for address, name in hosts.items():
            ip("-n", name, "address", "add", f"{address}/24", "dev", "wifi")
            ip("-n", name, "link", "set", "lo", "up")
            ip("-n", name, "link", "set", "wifi", "up")
        for name in hosts.values():  # Fast DDS uses only the interfaces that are up when it starts.
            wait_for(lambda: b"state UP" in subprocess.check_output(["ip", "-n", name, "link"]))  # noqa: B023
        yield hosts
    finally:
        for name in hosts.values():
            ip("netns", "delete", name)
