"""Records ROS messages in a bag, each type with its definition."""

from __future__ import annotations

import contextlib
import functools
import itertools
import re
import threading
from collections import deque
from pathlib import Path
from typing import Any

from ament_index_python import get_package_share_directory
from rcl_interfaces.msg import ParameterEvent

from fibi_core.bags.writer import BagWriter, fresh_folder
from fibi_core.errors import FibiError
from fibi_core.messages import topics
from fibi_core.messages.conversions import Message, message_class, set_time
from fibi_core.reporting.omissions import leave_out
from fibi_core.ros.node import Delivery, FibiNode, serialize
from fibi_core.settings.schema import specs

_FLUSH_EVERY_S = 0.5
_FLUSHES_PER_FILE = 600  # Five minutes. Until a file ends, mcap keeps 2 kB of index for each.
_EVENTS_KEPT = 10
_MAX_WAITING = 10_000  # About half a minute of messages.
PARAMETER_EVENTS = "/parameter_events"


class Recording:
    """Records every Fibi topic from now on. Callbacks only queue, and `write` waits for the card."""

    def __init__(self, node: FibiNode[Any], folder: Path, settings_in_force: str) -> None:
        try:
            self._bag = BagWriter(fresh_folder(folder), settings_in_force)
        except OSError as error:
            raise FibiError(f"{folder}: {error.strerror}. Record somewhere else.") from None
        self._node, self.folder, self.dropped = node, self._bag.folder, 0
        self.waiting: deque[tuple[str, float, Any, Any]] = deque()
        node.get_logger().info(f"Recording to {self.folder}")
        self._unsubscribers = []
        self._latched: dict[str, tuple[topics.Topic[Any] | None, Any]] = {}
        for topic in topics.ALL:
            name = node.resolve_topic_name(topic.name)
            keep = functools.partial(self._keep_first if topic.latched else self._keep, name)
            on_value, on_message = (functools.partial(keep, kind) for kind in (topic, None))
            self._unsubscribers.append(node.subscribe(topic, on_value, on_message, Delivery.INLINE))
        self._changes = node.create_subscription(
            ParameterEvent,
            PARAMETER_EVENTS,
            lambda m: self._keep(PARAMETER_EVENTS, None, m),
            _EVENTS_KEPT,
        )
        self._keep_initial_state()

    def _keep_initial_state(self) -> None:
        """Record what a file needs to stand alone: the latched topics, and settings changed live."""
        for name, (topic, item) in self._latched.copy().items():
            self._keep(name, topic, item)
        for node in self._node.host.nodes:
            self._keep_live_settings(node)

    def _keep_live_settings(self, node: FibiNode[Any]) -> None:
        if live := [name for name, spec in specs(node.schema).items() if spec.live]:
            values = [each.to_parameter_msg() for each in node.get_parameters(live)]
            event = ParameterEvent(node=node.get_fully_qualified_name(), changed_parameters=values)
            set_time(event.stamp, node.stamp())
            self._keep(PARAMETER_EVENTS, None, event)

    def _keep_first(self, name: str, topic: topics.Topic[Any] | None, item: Any) -> None:
        if name not in self._latched:
            self._latched[name] = topic, item
            self._keep(name, topic, item)

    def _keep(self, name: str, topic: topics.Topic[Any] | None, item: Any) -> None:
        """Queue `item`, which is a value of `topic` or, with none, a message."""
        if len(self.waiting) < _MAX_WAITING:
            self.waiting.append((name, self._node.stamp(), topic, item))
        else:
            self.dropped += 1
            self._node.report(
                "The disk is too slow, so the recording has gaps. Lower the camera's rate."
            )

    def write(self, until: threading.Event) -> None:
        """Write until the event is set. However it ends, nothing more is queued.

        If the disk fails, a flight goes on. A command that flies nothing ends, with an error.
        """
        bag = self._bag
        try:
            for flushes in itertools.count():
                ended = until.wait(_FLUSH_EVERY_S)
                with self._node.watchdog.watching():
                    if flushes and flushes % _FLUSHES_PER_FILE == 0:
                        bag.split()
                        self._keep_initial_state()
                    self._write_waiting()
                if ended:
                    break
            bag.close()
            leave_out(
                "messages that arrived faster than the disk could write them",
                bag.folder,
                self.dropped,
            )
        except OSError as error:
            with contextlib.suppress(OSError):
                bag.abandon()
            stopped = f"Recording has stopped ({error.strerror or error})"
            kept = f"What is in {bag.folder} can still be read."
            if self._node.host.fail_fast:
                raise FibiError(
                    f"{stopped}. {kept} Free some disk space, or record somewhere else."
                ) from None
            self._node.report(f"{stopped}, and the flight continues. {kept}")
        finally:
            for unsubscribe in self._unsubscribers:
                unsubscribe()
            self._node.destroy_subscription(self._changes)
            self.waiting.clear()

    def _write_waiting(self) -> None:
        for _ in range(len(self.waiting)):
            name, stamp, topic, item = self.waiting.popleft()
            message = topic.to_message(item, stamp, self._node.frame_prefix) if topic else item
            record(self._bag, name, stamp, message)
        self._bag.flush()


def record(bag: BagWriter, topic: str, stamp: float, message: Message) -> None:
    """Write a message, after its type's definition if it is the first on its topic."""
    if topic not in bag:
        name = f"{type(message).__module__.partition('.')[0]}/{type(message).__name__}"
        nested = (f"\n{'=' * 80}\nMSG: {each}\n{_definition(each)}" for each in _nested_types(name))
        bag.add_topic(topic, name.replace("/", "/msg/"), _definition(name) + "".join(nested))
    bag.write(topic, round(stamp * 1e9), serialize(message))


@functools.cache
def _definition(name: str) -> str:
    package, _, kind = name.partition("/")
    return Path(get_package_share_directory(package), "msg", f"{kind}.msg").read_text("utf-8")


def _nested_types(name: str) -> list[str]:
    """Return every message type that this one holds, however deeply, once."""
    fields = message_class(name).get_fields_and_field_types()
    direct = re.findall(r"\w+/\w+", " ".join(fields.values()))
    return list(dict.fromkeys(part for each in direct for part in (each, *_nested_types(each))))
