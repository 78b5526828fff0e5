"""A remote control for a running Fibi, for machines that have no `ros2` command."""

from __future__ import annotations

import os
import time
from collections.abc import Callable
from typing import Any

import rclpy
from rclpy.signals import SignalHandlerOptions
from std_srvs.srv import SetBool

from fibi_core.errors import FibiError
from fibi_core.ros import topics
from fibi_core.ros.calls import Call
from fibi_core.signals import Command, FlightState
from fibi_msgs.srv import SetMode

_PATIENCE_S = 8.0


class Remote:
    def __init__(self, namespace: str) -> None:
        self.flight_state: FlightState | None = None
        rclpy.init(args=[], signal_handler_options=SignalHandlerOptions.NO)
        self._node = node = rclpy.create_node(f"remote_{os.getpid()}", namespace=namespace)
        self._commands = node.create_publisher(
            topics.CMD_VEL.message, topics.CMD_VEL.name, topics.RELIABLE
        )
        node.create_subscription(
            topics.FLIGHT_STATE.message, topics.FLIGHT_STATE.name, self._hear, topics.BEST_EFFORT
        )

    def __enter__(self) -> Remote:
        return self

    def __exit__(self, *_: object) -> None:
        self._node.destroy_node()
        rclpy.try_shutdown()

    def connect(self) -> FlightState:
        """Wait until commands will be heard."""
        self._wait_for(lambda: bool(self.flight_state and self._commands.get_subscription_count()))
        assert self.flight_state
        return self.flight_state

    def listen(self, duration_s: float) -> None:
        deadline = time.monotonic() + duration_s
        while (left_s := deadline - time.monotonic()) > 0:
            rclpy.spin_once(self._node, timeout_sec=min(left_s, 0.1))

    def send(self, command: Command) -> None:
        self._commands.publish(topics.CMD_VEL.to_message(command, 0.0))

    def set_mode(self, mode: str) -> None:
        response = self._call(SetMode, topics.SET_MODE, mode=mode)
        if not response.accepted:
            raise FibiError(f"Mode refused. {response.reason}")

    def set_estop(self, stopped: bool) -> str:
        return str(self._call(SetBool, topics.ESTOP, data=stopped).message)

    def _hear(self, message: Any) -> None:
        self.flight_state = topics.FLIGHT_STATE.unpack(message)

    def _call(self, service: Any, name: str, **fields: Any) -> Any:
        client = self._node.create_client(service, name)
        try:
            with Call(client, **fields) as call:
                self._wait_for(call.poll)
                return call.poll()
        finally:
            self._node.destroy_client(client)

    def _wait_for(self, done: Callable[[], object]) -> None:
        deadline = time.monotonic() + _PATIENCE_S
        while not done():
            if time.monotonic() > deadline:
                raise FibiError(
                    f"No Fibi answers in namespace {self._node.get_namespace()}, "
                    f"ROS_DOMAIN_ID {self._node.context.get_domain_id()}. "
                    "Start one, or give the same --namespace and domain as it has."
                )
            self.listen(0.02)
