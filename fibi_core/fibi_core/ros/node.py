"""The base of every Fibi node: checked settings, and topics that carry plain values."""

from __future__ import annotations

import sys
import time
from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from typing import Any, ClassVar, Generic, TypeVar

from rclpy.callback_groups import ReentrantCallbackGroup
from rclpy.event_handler import PublisherEventCallbacks, SubscriptionEventCallbacks
from rclpy.node import Node

from fibi_core.conversions import Message, seconds
from fibi_core.errors import FibiError
from fibi_core.ros import topics
from fibi_core.ros.host import Channel, Host
from fibi_core.ros.parameters import Parameters
from fibi_core.ros.topics import Topic
from fibi_core.signals import Health

S = TypeVar("S")
V = TypeVar("V")

_HEALTH_EVERY_S = 1.0


class FibiNode(Node, Generic[S]):
    """A subclass sets `name` and `schema`, and wires itself up in `build`."""

    name: ClassVar[str]
    schema: ClassVar[type]

    def __init__(
        self,
        host: Host,
        overrides: Mapping[str, Any] | None = None,
        namespace: str | None = None,
        ros_args: Sequence[str] = (),
    ) -> None:
        super().__init__(
            self.name,
            context=host.context,
            namespace=namespace or None,
            cli_args=["--ros-args", *ros_args],
            automatically_declare_parameters_from_overrides=True,
        )
        self.host = host
        self.fault = ""
        self.parameters: Parameters[S] = Parameters(self, self.schema, self.name, overrides or {})
        self._sim_time = bool(self.get_parameter("use_sim_time").value)
        self.frame_prefix = f"{self.get_namespace()}/".lstrip("/")
        self.build(self.parameters.settings)
        host.nodes.append(self)
        name, publish = self.get_fully_qualified_name(), self.publisher(topics.DIAGNOSTICS)
        self.every(_HEALTH_EVERY_S, lambda: publish(Health(name, self.fault, self.figures())))

    @cached_property
    def default_callback_group(self) -> ReentrantCallbackGroup:
        """The host's turn keeps callbacks apart. An exclusive group would hide a service from its
        executor whenever the other executor was in a callback."""
        return ReentrantCallbackGroup()

    def build(self, settings: S) -> None:
        raise NotImplementedError

    def close(self) -> None:
        """Called once as the process ends, while topics still work."""

    def figures(self) -> dict[str, float]:
        """What to show in `diagnostics`."""
        return {}

    def report(self, fault: str) -> None:
        """Say what is wrong, or with "" that nothing is. Only a change is logged."""
        if fault != self.fault:
            self.fault = fault
            if fault:
                self.get_logger().error(fault)
            else:
                self.get_logger().info("Working again.")

    def now(self) -> float:
        """The clock for time-outs. A Pi's wall clock jumps, so this one is monotonic."""
        replayed = self._sim_time or self.host.bag_time_s is not None
        return self.stamp() if replayed else time.monotonic()

    def stamp(self) -> float:
        """The clock for messages."""
        if self.host.bag_time_s is not None:
            return self.host.bag_time_s
        return float(self.get_clock().now().nanoseconds / 1e9) if self._sim_time else time.time()

    def every(self, period_s: float, job: Callable[[], None]) -> None:
        if self._sim_time:
            self.create_timer(period_s, self._in_turn(job))
        else:
            self.host.every(period_s, job)

    def publisher(self, topic: Topic[V]) -> Callable[[V], None]:
        """Nodes in this process get the value itself. A message is made only for those outside."""
        quiet = PublisherEventCallbacks(use_default_callbacks=False)
        outlet = self.create_publisher(
            topic.message, topic.name, topics.RELIABLE, event_callbacks=quiet
        )
        channel = self.host.channels.setdefault(outlet.topic_name, Channel())
        turn, channels = self.host.turn, self.host.channels

        def publish(value: V) -> None:
            with turn:
                if not channels:  # The process is ending.
                    return
                turn.deliveries.extend((callback, value) for callback in channel.callbacks)
                if outlet.get_subscription_count() > len(channel.callbacks):
                    message = topic.to_message(value, self.stamp(), self.frame_prefix)
                    channel.sent.append(_stamp_of(message))
                    outlet.publish(message)

        return publish

    def subscribe(
        self,
        topic: Topic[V],
        callback: Callable[[V], None],
        on_message: Callable[[Message], None] | None = None,
    ) -> Callable[[], None]:
        """What comes from outside goes to `on_message` as it is, if that is given.

        Returns a function that ends the subscription.
        """

        def receive(message: Message) -> None:
            if _stamp_of(message) not in channel.sent:
                on_message(message) if on_message else callback(topic.unpack(message))

        def end() -> None:
            with self.host.turn:
                channel.callbacks.remove(callback)
                self.destroy_subscription(inlet)

        with self.host.turn:
            inlet = self.create_subscription(
                topic.message,
                topic.name,
                self._in_turn(receive),
                topics.RELIABLE if topic.reliable else topics.BEST_EFFORT,
                event_callbacks=SubscriptionEventCallbacks(use_default_callbacks=False),
            )
            channel = self.host.channels.setdefault(inlet.topic_name, Channel())
            channel.callbacks.append(callback)
        return end

    def serve(self, service: type, name: str, answer: Callable[[Message, Message], None]) -> None:
        """`answer` takes the request, and fills in the response. It takes `host.turn` itself."""

        def respond(request: Message, response: Message) -> Message:
            answer(request, response)
            return response

        self.create_service(service, name, respond)

    def _in_turn(self, callback: Callable[..., None]) -> Callable[..., None]:
        def call(message: Message = None) -> None:
            with self.host.turn:
                callback() if message is None else callback(message)

        return call

    @classmethod
    def main(cls) -> int:
        """Run this node in a process of its own."""
        try:
            with Host() as host:
                host.stop_on_signals()
                cls(host)
                host.run()
        except FibiError as error:
            print(error, file=sys.stderr)
            return 2
        return 0


def _stamp_of(message: Message) -> float:
    return seconds(message.header.stamp) if hasattr(message, "header") else -1.0
