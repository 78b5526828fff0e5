"""Times each command, on a usual input and on ten times that, and each node in flight.

    python bench/timings.py [NAME…]     # prints Markdown; NAME picks among the rows

The usual flight is 5 minutes. The bags repeat a recorded flight of 20 s.
"""

import json
import math
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import processes
import psutil
from rclpy.serialization import deserialize_message
from support.visits import visit

from fibi_core.bags.reader import Bag
from fibi_core.bags.writer import BagWriter
from fibi_core.messages import topics
from fibi_core.ros.recording import record

KINDS = {f"/{topic.name}": topic.message for topic in topics.ALL}
BAG_SECONDS = {"usual": 300, "long": 3000}
BAGS = {"5 min": "usual", "50 min": "long"}
BRIEFLY = {f"{size}, for 0.6 s": bag for size, bag in BAGS.items()}
HOMES = {"1 flight": "800", "10 flights": "800-809"}
JOBS = {
    "--help": ("--help", {"": ""}),
    "predict": ("predict {} --json", BAGS),
    "predict tiny": ("predict {} --model tiny --json", BAGS),
    "predict people": ("predict {} --task people --out OUT", BAGS),
    "predict target": ("predict {} --task target", BAGS),
    "score": ("score {} --model tiny", BAGS),
    "fit": ("fit {}", BAGS),
    "body": ("body --flat 44in --envelope 57g --gondola 110g --thrust 6g --arm 12cm", {"": ""}),
    "tags": ("tags --count {} --out OUT.html", {"6 tags": "6", "All 13": "13"}),
    "depth": ("depth {} --out OUT", BAGS),
    "explain": ("explain {} --model tiny --out OUT.mp4", BAGS),
    "label": ("label {} --out OUT", BAGS),
    "report": ("report {} --out OUT", BAGS),
    "recover": ("recover {} --out OUT", BAGS),
    "replay": ("replay {} --rate 10000 --no-cockpit", BAGS),
    "adapt": (
        "adapt visit --model people --out OUT --frames {}",
        {"256 frames": "256", "512 frames": "512"},
    ),
    "examples": ("examples --count {} --out OUT", {"300 photos": "300", "3,000 photos": "3000"}),
    "train": ("train {} --from tiny --minutes 0.01 --out OUT", BRIEFLY),
    "audit": ("audit {}_labels --model tiny --minutes 0.01", BRIEFLY),
    "crash": (
        "crash --rounds 1 --minutes 0.01 --flights {} --out OUT",
        {"1 flight, for 0.6 s": "1", "10 flights, for 0.6 s": "10"},
    ),
    "rl": ("rl --minutes {} --out OUT", {"for 0.6 s": "0.01"}),
    "eval": ("eval --seeds {}", HOMES),
    "eval zero-w": ("eval --profile zero-w --seeds {}", HOMES),
    "eval hold": ("eval --task hold --profile zero-w --seeds {}", HOMES),
    "eval home": ("eval --task home --profile zero-w --seeds {}", HOMES),
}
IN_FLIGHT = (
    "mode",
    "drive --turn 0.1 --duration 1",
    "hold",
    "places add hall",
    "places",
    "goto hall --no-wait",
    "patrol",
    "home --no-wait",
    "stop",
    "stop --clear",
)
QUIET = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}


def repeat(source, folder, seconds):
    folder.mkdir()
    with Bag(source) as bag:
        lap_s = math.ceil(bag.duration_s)
        lap = [
            (t, ns / 1e9, deserialize_message(bytes(d), KINDS[t])) for t, ns, d in bag.raw(KINDS)
        ]
    writer = BagWriter(folder)
    for start_s in range(0, seconds, lap_s):
        for index, (topic, logged_s, message) in enumerate(lap):
            record(writer, topic, logged_s + start_s, message)
            for stamp in (message.header.stamp, getattr(message, "cause_stamp", None)):
                if stamp and stamp.sec:
                    stamp.sec += lap_s
            if index % 150 == 0:  # Chunks as small as the recorder's.
                writer.flush()
    writer.close()


def timed(folder, words):
    """Seconds, the peak memory of its first process in MB, and its output's lines."""
    started, command = time.perf_counter(), (*processes.MEASURED, *words.split())
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    seconds, (*lines, peak_kb) = time.perf_counter() - started, done.stdout.splitlines()
    for path in folder.glob("OUT*"):
        shutil.rmtree(path) if path.is_dir() else path.unlink()
    if done.returncode:
        sys.exit(f"fibi {words}\n{done.stderr}")
    return seconds, int(peak_kb) * 1.024e-3, lines


def row(*cells):
    print("|", " | ".join(cells), "|", flush=True)


def commands(folder, names):
    row("`fibi`", "Input", "Seconds", "Peak MB", "Input", "Seconds", "Peak MB")
    row(*["---"] * 7)
    for name in filter(names.__contains__, JOBS):
        (words, inputs), cells = JOBS[name], []
        for size, given in inputs.items():
            seconds, peak_mb, _ = timed(folder, words.format(given))
            cells += size, f"{seconds:.2f}" if seconds < 10 else f"{seconds:.0f}", f"{peak_mb:.0f}"
        row(name, *cells, *[""] * (6 - len(cells)))


def graphs(folder):
    row("`fibi sim`", "Flying after, s", "CPU, of a core", "Frame to thrust, ms: p50", "p99")
    row(*["---"] * 5)
    modes = (f"--mode {mode}" for mode in ("follow", "approach", "hold"))
    for options in ("", "--profile zero-w", "--model depth", *modes):
        words, started = f"sim --seed 803 --port 0 --json {options}".split(), time.time()
        bag, piped = folder / "started", {"stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
        with processes.running(*words, "--duration", 12, "--record", bag, **piped) as sim:
            time.sleep(6)
            cpu = psutil.Process(sim.pid).cpu_percent(5)
            tally = json.loads(sim.communicate()[0])
        with Bag(bag) as flight:
            flying = next(t for t, thrust in flight.messages("/thrust") if thrust.left) - started
        shutil.rmtree(bag)
        latency = (f"{tally[key]:.1f}" for key in ("latency_ms_p50", "latency_ms_p99"))
        row(f"`{options}`" if options else "Its defaults", f"{flying:.1f}", f"{cpu:.0f}%", *latency)


def hardware(folder):
    """On the virtual board. `calibrate` spends its time waiting for the blimp to move."""
    with processes.board("--seed", 803) as camera:
        jobs = {"doctor": f"doctor --camera {camera}", "calibrate": "calibrate --yes --out OUT"}
        seconds = {name: timed(folder, words)[0] for name, words in jobs.items()}
        with processes.running("fly", "--camera", camera, **QUIET):
            processes.take_off("teleop")
            for words in IN_FLIGHT:
                seconds[words] = timed(folder, words)[0]
    row("`fibi`, on the virtual board", "Seconds")
    row("---", "---")
    for words, each in seconds.items():
        row(words, f"{each:.1f}")


def nodes(_):
    """Each in a process of its own, as a launch file has them."""
    _apart("Node, in `follow`", ["sim", "--mode", "follow", "--seed", "803", "--port", "0"])
    print()
    with processes.board("--seed", 803) as camera:
        _apart("Node, on the virtual board", ["fly", "--camera", camera], "explore")


def _apart(title, words, mode=None):
    from fibi_bringup.cli import make_parser

    options, running = make_parser().parse_args(words), {}
    try:
        for node in options.graph(options):
            settings = (("-p", f"{k}:={json.dumps(v)}") for k, v in node.overrides.items())
            given = [word for pair in settings if "in_force" not in pair[1] for word in pair]
            code = f"from {node.package}.nodes.{node.name} import main; main()"
            command = sys.executable, "-c", code, "--ros-args", *given
            running[node.name] = psutil.Popen(command, **QUIET)
        time.sleep(12)
        if mode:
            processes.take_off(mode)
        for process in running.values():
            process.cpu_percent()
        time.sleep(10)
        row(title, *running)
        row(*["---"] * (len(running) + 1))
        row("CPU, of a core", *(f"{each.cpu_percent():.0f}%" for each in running.values()))
        row("RSS, MB", *(f"{each.memory_info().rss / 1e6:.0f}" for each in running.values()))
    finally:
        for process in running.values():
            process.terminate()
        psutil.wait_procs(running.values())


if __name__ == "__main__":
    names = sys.argv[1:] or [*JOBS, "graphs", "hardware", "nodes"]
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        if set(names) & set(JOBS):
            timed(folder, "sim --seed 803 --model tiny --duration 20 --no-cockpit --record lap")
            for bag, seconds in BAG_SECONDS.items():
                repeat(folder / "lap", folder / bag, seconds)
            if "adapt" in names:
                visit(802, "dusk", 105, folder / "visit")
            for bag in BAGS.values() if "audit" in names else ():
                timed(folder, f"label {bag} --out {bag}_labels")
            commands(folder, names)
        for table in (graphs, hardware, nodes):
            if table.__name__ in names:
                print()
                table(folder)
