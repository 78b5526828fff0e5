"""Flies the real drivers on the virtual board, recording, with a viewer and a fault every minute.

    python bench/soak.py [MINUTES]

It exits with 1 if a process ends, a motor runs in `idle` or afterwards, memory peaks over 5% above
the second minute's, or the bag is not whole.
"""

import json
import random
import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import processes
import psutil
from support.cockpits import Client

from fibi_core.bags.reader import Bag
from fibi_sim.vehicle.faults import FAULTS

FAULT_S = 12
SETTLING_S = 1.5
MOST_GROWTH = 0.05
MEMORIES = "fly_rss", "fly_anonymous", "ground_rss", "ground_anonymous"


def memory_of(process):
    """Return the resident MB, and the part that the kernel cannot take back to hide a leak."""
    memory = psutil.Process(process.pid).memory_info()
    return memory.rss / 1e6, (memory.rss - memory.shared) / 1e6


def watch(viewer, seconds):
    """Returns how often a motor ran after the mode had been `idle` for a while."""
    until, flying_at, runs = time.monotonic() + seconds, time.monotonic(), 0
    while (now := time.monotonic()) < until:
        status = viewer.received["status"]
        if not (status and status[-1]["flight"] and status[-1]["flight"]["mode"] == "idle"):
            flying_at = now
        runs += now - flying_at > SETTLING_S and any(processes.board_state()["duties"])
        for received in viewer.received.values():
            del received[:-1]
        time.sleep(0.2)
    return runs


def soak(minutes, scratch, log):
    rng, memory_mb, strays, logged = random.Random(0), [], 0, {"stdout": log, "stderr": log}
    with (
        processes.board("--seed", 803) as camera,
        processes.running("ground", "--model=tiny", "--port=0", **logged) as ground,
    ):
        options = "--no-predictor", "--camera", camera, "--record", scratch / "bag"
        with processes.running("fly", *options, **logged) as fly:
            processes.take_off("explore")
            with Client(re.search(r"Cockpit: (\S+)", Path(log.name).read_text())[1]) as viewer:
                for minute in range(minutes):
                    ends, fault = time.monotonic() + 60, rng.choice(sorted(FAULTS))
                    processes.board_state("PUT", f"/faults/{fault}")
                    strays += watch(viewer, FAULT_S)
                    processes.board_state("DELETE", f"/faults/{fault}")
                    strays += watch(viewer, FAULT_S / 2)
                    processes.take_off("explore")
                    strays += watch(viewer, ends - time.monotonic())
                    memory_mb.append([*memory_of(fly), *memory_of(ground)])
                    print(
                        minute + 1, fault, *(f"{mb:.1f}" for mb in memory_mb[-1]), file=sys.stderr
                    )
        state = processes.board_state()
    with Bag(scratch / "bag") as bag:
        read = sum(1 for _ in bag.raw(bag.types))
        whole = not bag.cut_short and read == sum(bag.counts.values())
    settled = zip(MEMORIES, *memory_mb[1:], strict=True)
    growth = {name: round(max(each) / each[0] - 1, 3) for name, *each in settled}
    checks = {
        "no_crash": fly.returncode == ground.returncode == 0
        and "Traceback" not in Path(log.name).read_text(),
        "motors_stopped": not strays and not any(state["duties"]),
        "memory_flat": max(growth.values()) <= MOST_GROWTH,
        "bag_whole": whole and bag.duration_s > 60 * minutes,
    }
    figures = {"memory_growth": growth, "messages": read, "distance_m": round(state["distance_m"])}
    print(json.dumps(checks | figures))
    return all(checks.values())


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, Path(folder, "log").open("a") as log:
        try:
            sys.exit(not soak(int(sys.argv[1]) if sys.argv[1:] else 60, Path(folder), log))
        finally:
            subprocess.run(["tail", "-n", "30", log.name], stdout=sys.stderr)
