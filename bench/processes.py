"""Starts Fibi's commands for a benchmark, on a board, a ROS domain and a state folder of its own."""

import contextlib
import http.client
import json
import os
import signal
import socket
import subprocess
import sys
import tempfile
import time
from pathlib import Path

FIBI = sys.executable, "-m", "fibi_bringup"
# It ends by printing its peak memory in kB. The figure from `wait4` would count its parent's too.
MEASURED = (
    sys.executable,
    "-c",
    """import atexit, runpy
atexit.register(lambda: print(open("/proc/self/status").read().split("VmHWM:")[1].split()[0]))
runpy.run_module("fibi_bringup")""",
)

sys.path.append(str(Path(__file__).parents[1] / "test"))  # For its `support`.

os.environ["ROS_DOMAIN_ID"] = str(1 + os.getpid() % 19)
os.environ["ROS_AUTOMATIC_DISCOVERY_RANGE"] = "LOCALHOST"
_STATE = tempfile.TemporaryDirectory()  # So that no benchmark sets or clears the user's own stop.
os.environ["XDG_STATE_HOME"] = _STATE.name


@contextlib.contextmanager
def running(*arguments, **options):
    process = subprocess.Popen([*FIBI, *map(str, arguments)], **options)
    try:
        yield process
    finally:
        process.send_signal(signal.SIGINT)
        process.wait()


@contextlib.contextmanager
def board(*arguments):
    """Yields the camera's URL, and points pigpio at the board."""
    with socket.socket() as free:
        free.bind(("127.0.0.1", 0))
        port = free.getsockname()[1]
    os.environ |= {"PIGPIO_ADDR": "127.0.0.1", "PIGPIO_PORT": str(port)}
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE, "text": True}
    with running("board", "--port", port, *arguments, **quiet) as process:
        if "Fly it" not in (line := process.stderr.readline()):
            sys.exit(line)
        yield f"http://127.0.0.1:{port + 1}/camera.mjpg"


def board_state(method="GET", path="/state"):
    web = http.client.HTTPConnection("127.0.0.1", int(os.environ["PIGPIO_PORT"]) + 1)
    with contextlib.closing(web):
        web.request(method, path)
        return json.load(web.getresponse())


def take_off(mode):
    for _ in range(30):
        if (done := subprocess.run([*FIBI, "mode", mode], capture_output=True)).returncode == 0:
            return
        time.sleep(1)
    sys.exit(done.stderr.decode())
