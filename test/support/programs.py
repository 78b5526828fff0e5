"""Runs Fibi's programs as a user does."""

import contextlib
import json
import os
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import psutil

ROOT = Path(__file__).parents[2]
FIBI = sys.executable, "-m", "fibi_bringup"
PATIENCE_S = 60
PROGRESS_EVERY_S = 10  # A command that runs for this long adds a line of progress to its log.


def fibi(*arguments, **options):
    command = [*FIBI, *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, timeout=200, **options)


def result_of(*arguments):
    done = fibi(*arguments, "--json")
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout.splitlines()[-1])


def refusal(*arguments):
    """The one line with which the command turns bad input away."""
    began = time.monotonic()
    done = fibi(*arguments)
    assert (done.returncode, done.stderr[-1:]) == (2, "\n"), done.stderr
    *progress, line = done.stderr.splitlines(keepends=True)
    assert len(progress) <= (time.monotonic() - began) // PROGRESS_EVERY_S, done.stderr
    return line


def wait_for(condition, what="the condition", patience_s=PATIENCE_S):
    deadline = time.monotonic() + patience_s
    while not (value := condition()):
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(0.02)
    return value


class Program:
    """In a process group of its own, like a job in a terminal."""

    def __init__(self, *command, **options):
        self._log = tempfile.NamedTemporaryFile("a")  # noqa: SIM115
        streams = {"stdin": subprocess.DEVNULL, "stdout": self._log, "stderr": self._log}
        self.process = subprocess.Popen(
            list(map(str, command)), start_new_session=True, **{**streams, **options}
        )

    @property
    def output(self):
        return Path(self._log.name).read_text()

    def family(self):
        parent = psutil.Process(self.process.pid)
        return [parent, *parent.children(recursive=True)]

    def ctrl_c(self):
        os.killpg(self.process.pid, signal.SIGINT)
        return self.wait()

    def wait(self):
        return self.process.wait(PATIENCE_S)

    def kill(self):
        with contextlib.suppress(ProcessLookupError):
            os.killpg(self.process.pid, signal.SIGKILL)
        self.process.wait()
        print(self.output)  # pytest shows it when the test fails.
