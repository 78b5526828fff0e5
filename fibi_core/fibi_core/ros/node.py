"""The base of every Fibi node: checked settings, and topics that carry plain values."""

from __future__ import annotations

import enum
import os
import sys
import time
import traceback
from collections import deque
from collections.abc import Callable, Mapping, Sequence
from functools import cached_property, partial
from typing import Any, ClassVar, Generic, TypeVar

from rclpy.callback_groups import ReentrantCallbackGroup
from rclpy.event_handler import PublisherEventCallbacks, SubscriptionEventCallbacks
from rclpy.node import Node
from rclpy.qos import QoSProfile, ReliabilityPolicy
from rclpy.serialization import deserialize_message, serialize_message

from fibi_core.errors import FibiError
from fibi_core.messages import topics
from fibi_core.messages.cdr import without_stray_bytes
from fibi_core.messages.conversions import Message
from fibi_core.messages.topics import Topic
from fibi_core.ros.channel import Channel
from fibi_core.ros.host import FAIL_FAST, Host
from fibi_core.ros.log import QueuedLogger
from fibi_core.ros.parameters import Parameters
from fibi_core.ros.watchdog import Watchdog
from fibi_core.signals import Health

S = TypeVar("S")
V = TypeVar("V")

# A reliable publisher matches any subscription, and a best-effort subscription any publisher.
# An older release's messages lack the fields that were since added at their ends. These read as zeros.
_LATER_FIELDS = bytes(32)

RELIABLE = QoSProfile(depth=10)
BEST_EFFORT = QoSProfile(depth=10, reliability=ReliabilityPolicy.BEST_EFFORT)

_HEALTH_EVERY_S = 1.0
_MAX_ERROR_CHARACTERS = 200


def serialize(message: Message) -> bytes:
    return without_stray_bytes(serialize_message(message), type(message))


class Delivery(enum.Enum):
    """Says how a value reaches an `ExpendableNode`. Any other gets it at once, under the lock."""

    PROMPT = enum.auto()
    """It wakes the node's thread."""
    LAZY = enum.auto()
    """It waits for the next prompt one, and keeps its place in the order."""
    INLINE = enum.auto()
    """It is delivered under the host's lock, to a callback that does no more than store it."""


class FibiNode(Node, Generic[S]):
    """A subclass sets `name` and `schema`, and wires itself up in `build`.

    Unless it is an `ExpendableNode`, an error in it ends the process, which stops the motors.
    """

    name: ClassVar[str]
    schema: ClassVar[type]
    expendable: ClassVar[bool] = False
    hang_s: ClassVar[int] = 3
    """Watched work that takes longer than this is reported as a failure."""

    def __init__(
        self,
        host: Host,
        overrides: Mapping[str, Any] | None = None,
        namespace: str | None = None,
        ros_args: Sequence[str] = (),
    ) -> None:
        self.host = host
        super().__init__(
            self.name,
            context=host.context,
            namespace=namespace or None,
            cli_args=["--ros-args", *ros_args],
            automatically_declare_parameters_from_overrides=True,
        )
        self.fault = ""
        self.watchdog = Watchdog(round(self.hang_s / _HEALTH_EVERY_S))
        self._failures: dict[type, str] = {}
        self._unpublished: deque[str] = deque()
        self.parameters: Parameters[S] = Parameters(self, self.schema, self.name, overrides or {})
        self._sim_time = bool(self.get_parameter("use_sim_time").value)
        self.frame_prefix = f"{self.get_namespace()}/".lstrip("/")
        self._publish_health = self.publisher(topics.DIAGNOSTICS)
        self._publish_failure = self.publisher(topics.NODE_FAILURE)
        self._failure_topic = self.resolve_topic_name(topics.NODE_FAILURE.name)
        self.build(self.parameters.settings)
        host.nodes.append(self)
        self._every_locked(_HEALTH_EVERY_S, partial(self.guarded, self._check_health))

    @cached_property
    def default_callback_group(self) -> ReentrantCallbackGroup:
        """Let the host's lock keep callbacks apart. An exclusive group would hide a service from
        its executor whenever the other executor was in a callback."""
        return ReentrantCallbackGroup()

    def build(self, settings: S) -> None:
        raise NotImplementedError

    def close(self) -> None:
        """Clean up. It is called once as the process ends, while topics still work."""

    def figures(self) -> dict[str, float]:
        """Return the numbers to show in `diagnostics`."""
        return {}

    def warning(self) -> str:
        """Return what `diagnostics` should warn of, or "". It is asked once a second."""
        return ""

    def finish(self, timeout_s: float) -> None:
        """Have `close` called where this node's callbacks run."""
        with self.host.lock:
            self.close()

    def get_logger(self) -> QueuedLogger:
        return QueuedLogger(super().get_logger(), self.host.log)

    def call(self, function: Callable[..., None], *arguments: Any, delivery: Delivery) -> None:
        """Make a call where this node's callbacks run. The caller holds the host's lock."""
        function(*arguments)

    def guarded(self, function: Callable[..., None], *arguments: Any) -> None:
        """Make a call here and now, and hand any error to `fail`."""
        try:
            function(*arguments)
        except BaseException as error:  # A plug-in may even call `sys.exit`.
            self.fail(error)

    def fail(self, error: BaseException) -> None:
        """End the process, unless flight can go on without this node."""
        if self.expendable:
            self.survive(error)
        else:
            self.host.fail(error)

    def survive(self, error: BaseException) -> None:
        """Log the error and tell the supervisor, once for each kind of error."""
        if self.host.fail_fast:
            self.host.fail(error)
        elif type(error) not in self._failures:
            words = " ".join(f"{type(error).__name__}: {error}".split())[:_MAX_ERROR_CHARACTERS]
            sentence = f"The {self.name} node failed ({words.rstrip('.:')})."
            self._failures[type(error)] = sentence
            trace = traceback.format_exception(error) if error.__traceback__ else []
            self.get_logger().error("".join([f"{sentence}\n", *trace]).strip())
            self._unpublished.append(sentence)
            self._publish_failures()

    def forget_failure(self, kind: type) -> None:
        """Have the next error of this kind reported as if it were the first."""
        self._failures.pop(kind, None)

    def in_background(self, work: Callable[[], None], patient: bool = False) -> None:
        """Give blocking work a thread. If `patient`, the process waits for it, unless it has hung."""
        self.host.in_background(
            partial(self.guarded, work), lambda: patient and not self.watchdog.hung
        )

    def report(self, fault: str) -> None:
        """Say what is wrong, or with "" that nothing is. Only a change is logged."""
        if fault != self.fault:
            self.fault = fault
            if fault:
                self.get_logger().error(fault)
            else:
                self.get_logger().info("Working again.")

    def now(self) -> float:
        """Return the time for time-outs. A Pi's wall clock jumps, so this one is monotonic."""
        replayed = self._sim_time or self.host.bag_time_s is not None
        return self.stamp() if replayed else time.monotonic()

    def stamp(self) -> float:
        """Return the time with which to stamp messages."""
        if self.host.bag_time_s is not None:
            return self.host.bag_time_s
        return float(self.get_clock().now().nanoseconds / 1e9) if self._sim_time else time.time()

    def every(self, period_s: float, job: Callable[[], None]) -> None:
        if self.expendable or self._sim_time:
            self._every_locked(period_s, job)
        else:
            self.host.every_on_bag_time(period_s, job)

    def publisher(self, topic: Topic[V]) -> Callable[[V], None]:
        """Return a function that publishes a value. A message is made only for other processes."""
        quiet = PublisherEventCallbacks(use_default_callbacks=False)
        publisher = self.create_publisher(
            topic.message, topic.name, RELIABLE, event_callbacks=quiet
        )
        channel = self.host.channels.setdefault(publisher.topic_name, Channel())
        lock, channels = self.host.lock, self.host.channels

        def publish(value: V) -> None:
            with lock:
                if not channels:  # The process is ending.
                    return
                lock.deliveries.extend((callback, value) for callback in channel.callbacks)
                if publisher.get_subscription_count() > len(channel.callbacks):
                    message = topic.to_message(value, self.stamp(), self.frame_prefix)
                    channel.send(publisher.publish, serialize(message))

        return publish

    def subscribe(
        self,
        topic: Topic[V],
        callback: Callable[[V], None],
        on_message: Callable[[Message], None] | None = None,
        delivery: Delivery = Delivery.PROMPT,
    ) -> Callable[[], None]:
        """Call `callback` with each value, and return a function that ends the subscription.

        A message from another process goes to `on_message` as it is, if that is given.
        """
        deliver = partial(self.call, callback, delivery=delivery)

        def unpack(data: bytes) -> None:
            message = deserialize_message(data + _LATER_FIELDS, topic.message)
            on_message(message) if on_message else callback(topic.unpack(message))

        def receive(data: bytes, info: Mapping[str, Any]) -> None:
            with self.host.lock:
                if not channel.is_echo(data, info["source_timestamp"]):
                    self.call(unpack, data, delivery=delivery)

        def end() -> None:
            with self.host.lock:
                channel.callbacks.remove(deliver)
                self.destroy_subscription(subscription)

        with self.host.lock:
            subscription = self.create_subscription(
                topic.message,
                topic.name,
                receive,
                RELIABLE if topic.reliable else BEST_EFFORT,
                event_callbacks=SubscriptionEventCallbacks(use_default_callbacks=False),
                raw=True,
            )
            channel = self.host.channels.setdefault(subscription.topic_name, Channel())
            channel.callbacks.append(deliver)
        return end

    def serve(self, service: type, name: str, answer: Callable[[Message, Message], None]) -> None:
        """Offer a service. `answer` fills in the response, and takes `host.lock` itself."""

        def respond(request: Message, response: Message) -> Message:
            self.guarded(answer, request, response)
            return response

        self.create_service(service, name, respond)

    def _every_locked(self, period_s: float, job: Callable[[], None]) -> None:
        def locked() -> None:
            with self.host.lock:
                job()

        if self._sim_time:
            self.create_timer(period_s, locked)
        else:
            self.host.every(period_s, job)

    def _check_health(self) -> None:
        self.watchdog.beat()
        if self.watchdog.hung and not self.host.fail_fast:  # With nothing flying, slow is no harm.
            self.fail(TimeoutError(f"it has not responded for {self.hang_s} s"))
        self._publish_failures()
        fault = self.fault or " ".join(self._failures.copy().values())
        name = self.get_fully_qualified_name()
        self._publish_health(Health(name, fault, self.figures(), self.warning()))

    def _publish_failures(self) -> None:
        """Publish new failures. Each is sent only once, so it waits until DDS has a subscriber."""
        with self.host.lock:
            while (
                self._unpublished
                and self.host.channels
                and self.count_subscribers(self._failure_topic)
            ):
                name = self.get_fully_qualified_name()
                self._publish_failure(Health(name, self._unpublished.popleft(), {}))

    @classmethod
    def main(cls) -> int:
        """Run this node in a process of its own."""
        try:
            with Host(
                fail_fast=FAIL_FAST in os.environ, supervised=cls.name == "supervisor"
            ) as host:
                host.stop_on_signals()
                cls(host)
                host.run()
        except FibiError as error:
            print(error, file=sys.stderr)
            return 2
        return 0
