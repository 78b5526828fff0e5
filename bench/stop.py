"""Times `./fibi stop`, from starting the command to its end, in flight on the virtual board.

    python bench/stop.py [TRIES]     # prints Markdown. It needs root and `ip`

Every stop comes straight after another command: `fibi mode teleop`, from the laptop.
"""

import contextlib
import json
import os
import statistics
import sys
import time

import processes
from support import networks
from support.networks import LAPTOP, PI
from support.programs import ROOT, Program, wait_for

PORT = 9000
CAMERA = f"http://127.0.0.1:{PORT + 1}/camera.mjpg"
STATE = f"""from http.client import HTTPConnection
(web := HTTPConnection("127.0.0.1", {PORT + 1})).request("GET", "/state")
print(web.getresponse().read().decode())"""


def duties(hosts):
    return json.loads(hosts.run(PI, sys.executable, "-S", "-c", STATE).stdout)["duties"]


def one_stop(hosts, host, *options):
    """Return the seconds that it took, or raise unless it truly stopped the motors."""

    def works(*words):
        return hosts.run(LAPTOP, *processes.FIBI, *words, "--peers", PI).returncode == 0

    wait_for(lambda: works("stop", "--clear") and works("mode", "teleop"), "take-off")
    # bash does the timing, so that entering the namespace is not counted.
    timed = "bash", "-c", 'TIMEFORMAT=%R; time "$@"', "bash", ROOT / "fibi", "stop", *options
    done = hosts.run(host, *timed)
    if done.returncode or "Stopped" not in done.stdout or any(duties(hosts)):
        sys.exit(f"The motors were not stopped: {done.stderr}")
    return float(done.stderr.split()[-1])


def main(tries):
    os.environ["PIGPIO_PORT"] = str(PORT)
    with networks.two_hosts() as hosts, contextlib.ExitStack() as running:
        for words in (
            ("board", "--port", PORT, "--seed", 803),
            ("fly", "--camera", CAMERA, "--peers", LAPTOP),
        ):
            running.callback(Program(*hosts.on(PI, *processes.FIBI, *words)).ctrl_c)
        time.sleep(5)
        print("| `./fibi stop` | Tries | Median, s | Slowest, s |\n|---|---|---|---|")
        for name, where in (("On the blimp", (PI,)), ("From a laptop", (LAPTOP, "--peers", PI))):
            times = [one_stop(hosts, *where) for _ in range(tries)]
            print(
                f"| {name} | {tries} | {statistics.median(times):.2f} | {max(times):.2f} |",
                flush=True,
            )


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 50)
