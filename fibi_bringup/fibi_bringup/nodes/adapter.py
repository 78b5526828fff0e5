"""Serves `adapt`, which records a part of the flight and runs `fibi adapt` on that."""

from __future__ import annotations

import queue
import subprocess
import sys
import threading
import time
from dataclasses import dataclass
from pathlib import Path

from fibi_bringup.terminal.output import unused_path
from fibi_core.errors import FibiError
from fibi_core.messages import topics
from fibi_core.messages.conversions import Message
from fibi_core.ros.expendable import ExpendableNode
from fibi_core.ros.recording import Recording
from fibi_core.settings.schema import within
from fibi_core.signals import Activity
from fibi_msgs.srv import Adapt
from fibi_perception.adaptation import NOT_FOR_CLEARANCES
from fibi_perception.models.manifest import COLLISION, PEOPLE

_ADVICE = "Ask one person to stand still, and fly towards, past and away from them."
_PERIOD_S = 0.5
_RESULT_SHOWN_S = 60.0


@dataclass(frozen=True)
class AdapterSettings:
    folder: str
    people: str
    record_s: float = within(1.0, 600.0)


class AdapterNode(ExpendableNode[AdapterSettings]):
    """Writes new models. The one that flies is never changed: a new one takes a restart."""

    name, schema = "adapter", AdapterSettings
    hang_s = 10  # It records, and a memory card may pause for seconds.

    def build(self, settings: AdapterSettings) -> None:
        self._tasks: queue.Queue[str] = queue.Queue()
        self._text, self._until, self._end_recording = "", 0.0, threading.Event()
        self._publish = self.publisher(topics.ADAPTER_ACTIVITY)
        self.every(_PERIOD_S, self._publish_activity)
        self.serve(Adapt, topics.ADAPT, self._on_request)
        self.in_background(self._work, patient=True)

    def close(self) -> None:
        self._tasks.put("")
        self._end_recording.set()

    def _publish_activity(self) -> None:
        if time.monotonic() < self._until:
            self._publish(Activity(self._text))

    def _on_request(self, request: Message, response: Message) -> None:
        if request.task == COLLISION:
            response.reason = NOT_FOR_CLEARANCES
        elif request.task != PEOPLE:
            response.reason = f"There is no such task. Ask for {PEOPLE}."
        elif self._tasks.unfinished_tasks:
            response.reason = "I am adapting already."
        else:
            seconds = self.parameters.settings.record_s
            response.accepted = True
            response.reason = f"I am recording for {seconds:.0f} seconds. {_ADVICE}"
            self._tasks.put(request.task)

    def _work(self) -> None:
        while task := self._tasks.get():
            try:
                self._say(self._adapt(task), _RESULT_SHOWN_S)
            except FibiError as error:
                self._say(str(error), _RESULT_SHOWN_S)
            except Exception as error:
                self._say("Adapting failed.", _RESULT_SHOWN_S)
                self.fail(error)
            self._tasks.task_done()

    def _adapt(self, task: str) -> str:
        settings = self.parameters.settings
        folder = Path(settings.folder).expanduser()
        self._say(f"Recording a flight to adapt the model. {_ADVICE}")
        recording = Recording(self, folder / f"{task}_flight", "")
        self._end_recording.clear()
        record_s = 0 if self.host.stopped.is_set() else settings.record_s
        timer = threading.Timer(record_s, self._end_recording.set)
        timer.start()
        recording.write(self._end_recording)
        timer.cancel()
        self._say("Adapting.")
        out, model = unused_path(None, folder / task), settings.people
        arguments = "adapt", f"--model={model}", f"--out={out}", "--", str(recording.folder)
        # Another process, at the lowest priority, takes no time from the flight.
        command = "nice", "-n", "19", sys.executable, "-m", "fibi_bringup", *arguments
        with subprocess.Popen(
            command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
        ) as process:
            while process.poll() is None:
                if self.host.stopped.wait(_PERIOD_S):
                    process.terminate()
                    process.wait()
            lines = process.communicate()[0].splitlines()
        last = lines[-1] if lines else f"Stopped. The bag is {recording.folder}."
        return last.removeprefix("fibi: ")

    def _say(self, text: str, lasts_s: float = float("inf")) -> None:
        self._text, self._until = text, time.monotonic() + lasts_s
        self.get_logger().info(text)


main = AdapterNode.main
