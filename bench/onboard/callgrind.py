"""Counts the x86-64 instructions of the whole graph, while it explores in real time."""

import collections
import re
import subprocess
import time

import graph
from support.outsider import Outsider

# Valgrind does each fused multiply-add in software, so that `tiny` would take half a second.
# These kernels of OpenBLAS have none. They take more instructions, and a thirtieth of the time.
_WITHOUT_FMA = "env", "OPENBLAS_CORETYPE=Sandybridge"
_CALLGRIND = (
    *_WITHOUT_FMA,
    *("valgrind", "--quiet", "--tool=callgrind", "--callgrind-out-file=counts", "--fair-sched=yes"),
    *("--instr-atstart=no", "--trace-children=yes", "--separate-threads=yes"),
    *("--compress-strings=no", "--compress-pos=no"),
)
_LIBRARIES = {
    "ONNX Runtime": "onnxruntime",
    "OpenCV": "cv2|opencv",
    "numpy": "numpy",
    "ROS and DDS": "rcl|rmw|rosidl|fastrtps|fastcdr|_msgs|_interfaces",
    "Python": "libpython|bin/python|lib-dynload",
}
_ARRAY_SHARE = 0.1  # A thread with more of its work in array libraries is perception or a pilot.


def count(minutes, *options):
    """Return how the flight went, and its instructions a second."""
    with graph.started(*options, tool=_CALLGRIND) as flying:

        def tell(command):
            words = "callgrind_control", command, str(flying.process.pid)
            subprocess.run(words, check=True, capture_output=True)

        tell("--instr=on")
        with Outsider() as outsider:
            for _ in range(2):  # Valgrind stalls on code that is new, which may end the first try.
                flying.explore(outsider)
        tell("--zero")
        with graph.watching(flying) as flown:
            time.sleep(60 * minutes)
            tell("--dump")
        threads = [_by_library(path) for path in flying.folder.glob("counts.1-*")]
    libraries, seconds = sum(threads, collections.Counter()), flown["duration_s"]
    plumbing = sum(thread.total() for thread in threads if not _works_on_arrays(thread))
    return flown | {
        "instructions": libraries.total() / seconds,
        "without_perception_and_pilot": plumbing / seconds,
        "by_library": {name: each / seconds for name, each in libraries.most_common()},
    }


def _works_on_arrays(thread):
    return thread["numpy"] + thread["ONNX Runtime"] > _ARRAY_SHARE * thread.total()


def _by_library(path):
    """Add up one thread's instructions, from a callgrind file."""
    costs, library, lines = collections.Counter(), "", iter(path.read_text().splitlines())
    for line in lines:
        if line.startswith("ob="):
            names = (name for name, pattern in _LIBRARIES.items() if re.search(pattern, line))
            library = next(names, "other")
        elif line.startswith("calls="):
            next(lines)  # The cost of what it called, which is listed there too.
        elif line[:1].isdigit():
            costs[library] += sum(map(int, line.split()[1:2]))
    return costs
