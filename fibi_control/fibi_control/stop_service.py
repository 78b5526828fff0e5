"""The `estop` service, which the supervisor's node offers."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from std_srvs.srv import SetBool

from fibi_control.latch import StopLatch
from fibi_core.conversions import Message
from fibi_core.ros import topics
from fibi_core.ros.node import FibiNode


class StopService:
    """Calls `set_estop`, in the host's turn, whenever the emergency stop goes on or off."""

    def __init__(
        self, node: FibiNode[Any], hardware: bool, set_estop: Callable[[bool], None]
    ) -> None:
        self._node, self._set_estop = node, set_estop
        self._latch = StopLatch(node.get_namespace()) if hardware else None
        if self._latch and self._latch.read():
            set_estop(True)
        node.serve(SetBool, topics.ESTOP, self._on_estop)

    def _on_estop(self, request: Message, response: Message) -> None:
        with self._node.host.turn:
            self._set_estop(request.data)
        # The stop is on its way to the motors before a slow card gets a chance to hold it up.
        done = "Stopped: the motors are off." if request.data else "The stop is cleared."
        response.success, response.message = True, done + self._remember_stop(request.data)

    def _remember_stop(self, stopped: bool) -> str:
        try:
            if self._latch:
                self._latch.write(stopped)
        except OSError as error:
            return f" A restart will forget this: {error}."
        return ""
