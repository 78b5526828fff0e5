"""Turns the cockpit's requests into ROS calls. Its methods run on the server's thread."""

from __future__ import annotations

import asyncio
import threading
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from builtin_interfaces.msg import Time
from rcl_interfaces.srv import GetParameters, SetParameters
from rclpy.parameter import Parameter, parameter_value_to_python
from std_srvs.srv import SetBool

from fibi_cockpit.telemetry import Telemetry
from fibi_core.errors import NOT_STOPPED, FibiError
from fibi_core.messages import topics
from fibi_core.messages.conversions import set_time
from fibi_core.places import GoalPose
from fibi_core.ros.calls import Call
from fibi_core.ros.node import FibiNode
from fibi_core.ros.recording import Recording
from fibi_core.signals import Frame, Mode
from fibi_msgs.srv import Adapt, SetMode

_GAINS = [f"{loop}.{term}" for loop in ("forward", "turn", "height") for term in ("kp", "ki", "kd")]
_TIMEOUT_S = 2.8
_POLL_S = 0.005


class _ActiveRecording(NamedTuple):
    recording: Recording
    ended: threading.Event
    writing: asyncio.Future[None]


class Link:
    """Implements the `Blimp` protocol with the topics and services of a running graph."""

    def __init__(
        self,
        node: FibiNode[Any],
        telemetry: Telemetry,
        bags: Path,
        in_force: str,
        on_saliency: Callable[[Frame], None],
    ) -> None:
        self._node = node
        self._telemetry = telemetry
        self._bags = bags
        self._in_force = in_force
        self._on_saliency = on_saliency
        self.steer = node.publisher(topics.CMD_VEL_STAMPED)
        self.pick = node.publisher(topics.PICK)
        self._publish_goal = node.publisher(topics.GOAL_POSE)
        self._edits = {t.name: node.publisher(t) for t in (topics.NAME_PLACE, topics.FORGET_PLACE)}
        self._adapt = node.create_client(Adapt, topics.ADAPT)
        self._set_mode = node.create_client(SetMode, topics.SET_MODE)
        self._estop = node.create_client(SetBool, topics.ESTOP)
        self._get = node.create_client(GetParameters, "controller/get_parameters")
        self._set = node.create_client(SetParameters, "controller/set_parameters")
        self._latest_request: object = None
        self._unsubscribe_saliency: Callable[[], None] | None = None
        self._recording: _ActiveRecording | None = None

    @property
    def recording_to(self) -> str:
        active = self._recording
        return str(active.recording.folder) if active and not active.writing.done() else ""

    def watch_saliency(self, wanted: bool) -> None:
        """Subscribe to the saliency map or unsubscribe. It is computed only for a subscriber."""
        if wanted and not self._unsubscribe_saliency:
            self._unsubscribe_saliency = self._node.subscribe(topics.SALIENCY, self._on_saliency)
        elif self._unsubscribe_saliency and not wanted:
            self._unsubscribe_saliency()
            self._unsubscribe_saliency = None

    def send_goal(self, goal: GoalPose) -> None:
        self._require_contact()
        self._latest_request, state = goal, self._telemetry.state
        self._publish_goal(goal._replace(stamp=state.stamp) if state else goal)

    def edit_map(self, topic: topics.Topic[str], name: str) -> None:
        self._require_contact()
        self._edits[topic.name](name)

    async def set_mode(self, mode: str, places: Sequence[str] = ()) -> None:
        if mode not in (Mode.IDLE, Mode.LAND):
            self._require_contact()
        self._latest_request = request = {"mode": mode, "places": list(places)}
        stamp, state = Time(), self._telemetry.state
        set_time(stamp, state.stamp if state else 0.0)  # The blimp refuses it if it comes late.
        response = await _call(
            self._set_mode, lambda: self._latest_request == request, stamp=stamp, **request
        )
        if not response.accepted:
            raise FibiError(f"Refused. {response.reason}")

    async def set_estop(self, stopped: bool) -> str:
        if not stopped:
            self._require_contact()
        self._latest_request = stopped
        try:
            response = await _call(
                self._estop, lambda: stopped or self._latest_request is False, data=stopped
            )
        except FibiError as error:
            raise FibiError(f"{NOT_STOPPED} {error}" if stopped else str(error)) from None
        if not response.success:
            raise FibiError(response.message)
        return str(response.message)

    async def adapt(self, task: str) -> str:
        if not self._adapt.service_is_ready():
            raise FibiError("I can adapt only if I was started with the adapt option.")
        return str((await _call(self._adapt, task=task)).reason)

    async def gains(self) -> dict[str, float]:
        values = (await _call(self._get, names=_GAINS)).values
        return dict(zip(_GAINS, map(parameter_value_to_python, values), strict=False))

    async def set_gain(self, name: str, value: float) -> None:
        parameter = Parameter(name, value=value).to_parameter_msg()
        (result,) = (await _call(self._set, parameters=[parameter])).results
        if not result.successful:
            raise FibiError(result.reason.removeprefix("controller: "))

    async def record(self, wanted: bool) -> str:
        if wanted and not self.recording_to:
            folder = self._bags / time.strftime("flight_%Y%m%d_%H%M%S")
            recording, ended = Recording(self._node, folder, self._in_force), threading.Event()
            writing = asyncio.get_running_loop().run_in_executor(
                None, self._node.guarded, recording.write, ended
            )
            self._recording = _ActiveRecording(recording, ended, writing)
        if wanted:
            return f"Recording to {self.recording_to}."
        if not self._recording:
            return "It was not recording."
        (recording, ended, writing), self._recording = self._recording, None
        ended.set()
        await asyncio.shield(writing)
        return f"The recording is in {recording.folder}."

    def _require_contact(self) -> None:
        """Refuse while the blimp is silent, since DDS would deliver the request when it is back."""
        if not self._telemetry.flight:
            raise FibiError("Not sent: the blimp is silent.")


async def _call(client: Any, wanted: Callable[[], bool] = lambda: True, **fields: Any) -> Any:
    """Ask until the service answers, but never once the request is no longer `wanted`."""
    deadline = time.monotonic() + _TIMEOUT_S
    with Call(client, **fields) as call:
        while time.monotonic() < deadline:
            if not wanted():
                raise FibiError("A later command replaced it.")
            if response := call.poll():
                return response
            await asyncio.sleep(_POLL_S)
    raise FibiError("The blimp does not answer, so it may not have received the command.")
