"""Sets the parameters of a replay's nodes as they were set in flight."""

from __future__ import annotations

import bisect
from collections.abc import Collection, Iterator, Mapping
from typing import Any, NamedTuple

from rcl_interfaces.msg import ParameterType
from rcl_interfaces.srv import SetParameters
from rclpy.parameter import Parameter

from fibi_core.bags.reader import Bag
from fibi_core.bags.roles import ROLES
from fibi_core.reporting.omissions import leave_out, remark
from fibi_core.ros.node import FibiNode
from fibi_core.ros.recording import PARAMETER_EVENTS
from fibi_core.settings.parameter_files import read_parameter_file
from fibi_core.settings.schema import shipped_entries

_FIELDS = {
    ParameterType.PARAMETER_BOOL: "bool_value",
    ParameterType.PARAMETER_INTEGER: "integer_value",
    ParameterType.PARAMETER_DOUBLE: "double_value",
    ParameterType.PARAMETER_STRING: "string_value",
}


class Change(NamedTuple):
    time_s: float
    node: str
    name: str
    value: Any


class Retuning:
    """Plays parameter changes: at once for a node in this process, and by service for any other."""

    def __init__(
        self, player: FibiNode[Any], bag: Bag, roles: Mapping[str, str], held: Collection[str]
    ) -> None:
        """`roles` is by topic. `held` names what the user has set, as `node.setting`."""
        self._player, self._done = player, 0
        self._changes = []
        for change in _recorded_changes(bag, roles):
            if (name := f"{change.node}.{change.name}") in held:
                remark(
                    f"{bag.path}: {name} keeps your value. Changes to it during the recorded "
                    "flight are ignored."
                )
            else:
                self._changes.append(change)
        self._times = [change.time_s for change in self._changes]
        self._at_start = _at_start(bag, self._changes)
        self._local = {node.name: node for node in player.host.nodes if node is not player}
        remote = set() if self._local else {change.node for change in self._changes}
        self._clients = {
            node: player.create_client(SetParameters, f"{node}/set_parameters") for node in remote
        }

    def ready(self) -> bool:
        """Tell whether every node in another process can be reached."""
        running = {name for name, _ in self._player.get_node_names_and_namespaces()}
        return all(c.service_is_ready() for node, c in self._clients.items() if node in running)

    def advance_to(self, time_s: float) -> None:
        """Make the changes that are due. If time has gone back, start from the first values again."""
        due = bisect.bisect_right(self._times, time_s)
        changes = self._changes[self._done : due]
        if due < self._done:
            changes = self._at_start + self._changes[:due]
        self._done = due
        for change in changes:
            self._set(change)

    def _set(self, change: Change) -> None:
        parameter = Parameter(change.name, value=change.value)
        if node := self._local.get(change.node):
            known = node.has_parameter(change.name)
            if not (known and node.set_parameters([parameter])[0].successful):
                what = "changes in flight that this version of Fibi does not accept"
                leave_out(what, f"{change.node}.{change.name}")
        elif client := self._clients.get(change.node):
            client.call_async(SetParameters.Request(parameters=[parameter.to_parameter_msg()]))


def _recorded_changes(bag: Bag, roles: Mapping[str, str]) -> Iterator[Change]:
    """Yield the changes to this blimp's nodes. Every node in a ROS domain publishes its own there."""
    namespaces = {topic.removesuffix(ROLES[role].topic.name) for topic, role in roles.items()}
    for time_s, event in bag.messages(PARAMETER_EVENTS):
        namespace, _, node = event.node.rpartition("/")
        if f"{namespace}/" in namespaces:
            for each in event.changed_parameters:
                if field := _FIELDS.get(each.value.type):
                    yield Change(time_s, node, each.name, getattr(each.value, field))


def _at_start(bag: Bag, changes: list[Change]) -> list[Change]:
    """Return the value with which each changed setting began."""
    file = bag.settings_file
    recorded = read_parameter_file(file) if changes and file.exists() else []
    first = {(entry.node, entry.name): entry.value for entry in (*shipped_entries(), *recorded)}
    changed = dict.fromkeys((change.node, change.name) for change in changes)
    return [Change(0.0, *key, first[key]) for key in changed if key in first]
