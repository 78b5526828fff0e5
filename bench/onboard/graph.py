"""Flies the real `zero-w` graph on the virtual board, under any tool that runs a program."""

import contextlib
import signal
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

import processes
import psutil
from support.outsider import Outsider

from fibi_control.safety.failsafes import FAILSAFES
from fibi_core.messages import topics
from fibi_msgs.srv import SetMode

SEED = 803
_SETTLE_S = 6.0
_TAKE_OFF_S = 40.0
# ARMv6 has no ONNX Runtime, so there the large networks run on OpenCV.
AS_ON_ARMV6 = (
    *(sys.executable, "-c"),
    "import runpy, sys; sys.modules['onnxruntime'] = None; runpy.run_module('fibi_bringup')",
)


class Graph(NamedTuple):
    process: psutil.Popen
    folder: Path

    def log(self):
        return (self.folder / "log").read_text()

    def explore(self, outsider):
        """Take off, and fly for a few seconds."""
        deadline = time.monotonic() + _TAKE_OFF_S
        while not (answer := outsider.call(SetMode, topics.SET_MODE, mode="explore")).accepted:
            if time.monotonic() > deadline:
                sys.exit(f"{self.log()}It does not take off. Is the core busy? {answer.reason}")
            time.sleep(1)
        time.sleep(_SETTLE_S)


@contextlib.contextmanager
def started(*options, tool=(), fibi=processes.FIBI):
    """Yield the graph, in `idle`, once its drivers have reached the board."""
    with (
        processes.board("--profile", "zero-w", "--seed", SEED) as camera,
        tempfile.TemporaryDirectory() as folder,
        Path(folder, "log").open("w") as log,
    ):
        fly = *tool, *fibi, "fly", "--profile=zero-w", "--camera", camera, *options
        graph = Graph(psutil.Popen(fly, cwd=folder, stderr=log), Path(folder))
        try:
            while not processes.board_state()["pulses_s"]:
                if graph.process.poll() is not None:
                    sys.exit(graph.log())
                time.sleep(0.2)
            yield graph
        finally:
            graph.process.send_signal(signal.SIGINT)
            graph.process.wait()


def memory_mb(flown_s):
    """Return the exploring graph's most resident memory, and the part of it that is not files' pages."""
    with started() as graph, Outsider() as outsider:
        graph.explore(outsider)
        samples = [graph.process.memory_info()]
        for _ in range(round(flown_s)):
            time.sleep(1)
            samples.append(graph.process.memory_info())
        memory = max(samples, key=lambda sample: sample.rss)
        return memory.rss / 1e6, (memory.rss - memory.shared) / 1e6


@contextlib.contextmanager
def watching(graph):
    """Yield a dict, which afterwards says how far it flew in the block, and what went wrong."""
    result, logged, before = {}, len(graph.log()), processes.board_state()
    yield result
    log, after = graph.log()[logged:], processes.board_state()
    result |= {
        name: after[name] - before[name] for name in ("duration_s", "distance_m", "contacts")
    }
    # The supervisor logs each failsafe, except those that only limit a command.
    result["failsafes"] = {each.name: n for each in FAILSAFES if (n := log.count(each.cause))}
    result["log"] = log.splitlines()
