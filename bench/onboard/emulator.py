"""Counts the flight code's instructions under qemu, by stage, on a flight that is simulated here."""

import collections
import getpass
import json
import os
import pickle
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

from fibi_sim.evaluation.flight import Flight

HERE = Path(__file__).resolve().parent
SOURCES = [
    HERE.parents[1] / f"fibi_{n}" for n in ("core", "sensors", "perception", "control", "sim")
]
_PACKAGES = "python3-opencv", "python3-pigpio", "python3-yaml"
_UNTIL_BUILT = """import os, runpy
from fibi_core.ros.host import Host
Host.run = lambda _: os.getppid()
runpy.run_module("fibi_bringup")"""


class Machine(NamedTuple):
    qemu: str
    getppid: int
    """The number of that system call."""
    debian: str = ""
    """The architecture whose packages it runs. With none, it runs this Python."""
    triplet: str = ""
    wheel: str = ""
    """The platform of its ONNX Runtime, if there is one."""
    blas: str = "libopenblas0-pthread"


# OpenBLAS does not know qemu's own processor, and would choose its oldest kernels.
# With ERMS, each byte that memcpy moves would count as an instruction.
X86 = Machine("qemu-x86_64 -cpu max,erms=off -E OPENBLAS_CORETYPE=Haswell", 110)
# Debian has no hard-float build for ARMv6, so counts come from ARMv7 with its vector unit off.
ZERO_W = Machine("qemu-arm -cpu cortex-a15,neon=off", 64, "armhf", "arm-linux-gnueabihf")
ARMV6 = Machine("qemu-arm -cpu arm1176", 64, "armel", "arm-linux-gnueabi", blas="libblas3")
ZERO_2_W = Machine(
    "qemu-aarch64 -cpu cortex-a53", 173, "arm64", "aarch64-linux-gnu", "manylinux_2_28_aarch64"
)


def record(overrides, path, *, warm_up_s, mode, counted_s):
    """Fly in lock-step, and keep what the sensors gave for `replay.py`.

    It asks for `mode` after the warm-up, and ends early if that mode does.
    """
    flight, steps = Flight(overrides).load_models(), []
    simulator, sense, thrusts = flight.simulator, flight.sense, []

    def keep():
        thrusts.append(flight.thrust)  # It is the one that the step before decided.
        readings = sense()
        steps.append((flight.time_s, tuple(readings)))
        return readings

    flight.sense = keep
    while flight.time_s < warm_up_s:
        flight.step()
    accepted, reason = flight.supervisor.set_mode(mode, flight.time_s)
    if not accepted:
        sys.exit(f"{mode}: {reason}")
    while flight.time_s < warm_up_s + counted_s and flight.supervisor.mode.value == mode:
        flight.step()
    tape = {"overrides": overrides, "steps": steps, "warm_up_s": warm_up_s, "mode": mode}
    tape["thrusts"] = [*thrusts[1:], flight.thrust]
    tape |= {"optics": simulator.camera_info(), "prediction_s": simulator.prediction_s}
    with path.open("wb") as file:
        _PlainPickler(file).dump(tape)
    return path


class _PlainPickler(pickle.Pickler):
    """Writes numpy's numbers as Python's, which an older numpy can then read."""

    def reducer_override(self, value):
        is_numpy = type(value).__module__ == "numpy"
        return (float, (float(value),)) if is_numpy else NotImplemented


def count(machine, tape, folder):
    """Replay a tape, and return each stage's instructions a second after the warm-up."""
    output = _emulate(machine, folder, HERE / "replay.py", tape)
    *counts, last = output.splitlines()
    replayed, rates = json.loads(last), collections.Counter()
    # The first count is that of warming up. Libraries may add marks before it, as they load.
    for stage, instructions in zip(replayed["stages"][:0:-1], reversed(counts), strict=False):
        rates[stage] += int(instructions) / replayed["seconds"]
    return dict(rates.most_common())


def count_start(folder):
    """Return the x86-64 instructions that `fibi fly` takes to import and build all its nodes."""
    command = "-c", _UNTIL_BUILT, "fly", "--profile=zero-w", "--places=none"
    for _ in range(2):  # Only the very first start compiles the modules.
        output = _emulate(X86, folder, *command)
    return sum(map(int, output.split()))


def _emulate(machine, folder, *arguments):
    """Run Python under the counting plugin, and return what both printed."""
    work = folder / (machine.debian or "x86-64")
    work.mkdir(parents=True, exist_ok=True)
    plugin, source = work / "count.so", HERE / "count_instructions.c"
    _run("gcc", "-shared", "-fPIC", "-O2", f"-DGETPPID={machine.getppid}", "-o", plugin, source)
    python = _debian_python(machine, work) if machine.debian else [sys.executable]
    bytecode = "-U", "PYTHONDONTWRITEBYTECODE", "-E", f"PYTHONPYCACHEPREFIX={work / 'bytecode'}"
    return _run(*machine.qemu.split(), "-plugin", plugin, *bytecode, *python, *arguments)


def _debian_python(machine, work):
    """Return qemu's arguments for Debian's Python, which the first call unpacks into `work`."""
    root = work / "root"
    packages, unpacked = (*_PACKAGES, machine.blas), work / "unpacked"
    if not unpacked.exists() or unpacked.read_text() != str(packages):
        _unpack(machine, packages, work, root)
        unpacked.write_text(str(packages))
    libraries = root / "usr/lib" / machine.triplet
    algebra = (libraries / name for name in ("openblas-pthread", "blas", "lapack"))
    searched = root / "lib" / machine.triplet, libraries, *algebra
    environment = {
        "LD_LIBRARY_PATH": ":".join(map(str, (*searched, root / "usr/lib"))),
        "PYTHONHOME": root / "usr",
        "PYTHONPATH": ":".join(map(str, (*SOURCES, work / "wheels"))),
    }
    settings = (word for name, value in environment.items() for word in ("-E", f"{name}={value}"))
    return ["-L", root, *settings, root / "usr/bin/python3"]


def _unpack(machine, packages, work, root):
    """Download from this machine's own apt sources, and install nothing."""
    for folder in (work / "lists/partial", work / "archives/partial", root):
        folder.mkdir(parents=True, exist_ok=True)
    (work / "status").touch()
    options = {
        "APT::Architecture": machine.debian,
        "APT::Architectures": machine.debian,
        "APT::Sandbox::User": getpass.getuser(),
        "Debug::NoLocking": 1,
        "Dir::Cache": work,
        "Dir::Cache::archives": work / "archives",
        "Dir::State::lists": work / "lists",
        "Dir::State::status": work / "status",
    }
    apt = "apt-get", "-qq", *(f"-o{name}={value}" for name, value in options.items())
    _run(*apt, "update")
    _run(*apt, "install", "--download-only", "--no-install-recommends", *packages)
    for package in (work / "archives").glob("*.deb"):
        _run("dpkg", "-x", package, root)
    if machine.wheel:
        target = "--target", work / "wheels", "--platform", machine.wheel, "--python-version=3.11"
        _run(sys.executable, "-m", "pip", "install", "--no-deps", *target, "onnxruntime")
        _describe_processor(root)


def _describe_processor(root):
    """Show ONNX Runtime a Cortex-A53, since it chooses its kernels by this file."""
    (root / "proc").mkdir(exist_ok=True)
    core = "processor : {}\nFeatures : fp asimd\nCPU implementer : 0x41\nCPU architecture: 8\n"
    core += "CPU variant : 0x0\nCPU part : 0xd03\nCPU revision : 4\n\n"
    (root / "proc/cpuinfo").write_text("".join(map(core.format, range(os.cpu_count()))))


def _run(*words):
    one_thread = os.environ | {"OMP_NUM_THREADS": "1"}  # The plugin's count is not atomic.
    return subprocess.check_output(list(map(str, words)), text=True, env=one_thread)
