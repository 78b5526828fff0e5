"""Offers a node's settings as ROS parameters, checked at start-up and whenever one is set."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any, Generic, TypeVar

from rcl_interfaces.msg import ParameterDescriptor, SetParametersResult
from rclpy.node import Node
from rclpy.parameter import Parameter

from fibi_core.errors import FibiError
from fibi_core.settings.schema import build, checked, shipped_entries, specs, values_for

S = TypeVar("S")
L = TypeVar("L")

_ROS_OWN_PARAMETERS = ("use_sim_time", "start_type_description_service", "qos_overrides")


class Parameters(Generic[S]):
    """Takes settings from config/, `overrides`, and ROS's `-p` and `--params-file`. The last wins."""

    def __init__(
        self, node: Node, schema: type[S], name: str, overrides: Mapping[str, Any]
    ) -> None:
        self._schema, self._known, self._name = schema, specs(schema), name
        self._followers: list[Any] = []
        # A file for `/**` reaches every node, also those that have no use for what it holds.
        unused = {entry.name for entry in shipped_entries() if entry.shared} - set(self._known)
        from_ros = {
            key: parameter.value
            for key, parameter in node.get_parameters_by_prefix("").items()
            if key.partition(".")[0] not in _ROS_OWN_PARAMETERS and key not in unused
        }
        self._values = values_for(schema, name, shipped_entries(), node.get_namespace())
        for key, value in {**overrides, **from_ros}.items():
            self._values[key] = checked(self._known, key, value, name)
        self.settings = build(schema, self._values)

        for key in from_ros:
            node.undeclare_parameter(key)
        # Dynamic typing lets `kp: 1` through to our own check, which accepts it.
        for key, spec in self._known.items():
            descriptor = ParameterDescriptor(description=spec.describe(), dynamic_typing=True)
            node.declare_parameter(key, self._values[key], descriptor, ignore_override=True)
        node.add_on_set_parameters_callback(self._check)
        node.add_post_set_parameters_callback(self._apply)

    def followed_by(self, logic: L) -> L:
        """Keep `logic.settings` up to date with live changes."""
        self._followers.append(logic)
        return logic

    def _check(self, parameters: Sequence[Parameter]) -> SetParametersResult:
        try:
            for parameter in parameters:
                spec = self._known.get(parameter.name)
                if not (spec and spec.live):
                    raise FibiError(
                        f"'{parameter.name}' is read only at start-up. Put it in a settings file, "
                        "and restart."
                    )
                checked(self._known, parameter.name, parameter.value, self._name)
        except FibiError as error:
            return SetParametersResult(successful=False, reason=str(error))
        return SetParametersResult(successful=True)

    def _apply(self, parameters: Sequence[Parameter]) -> None:
        self._values |= {p.name: self._known[p.name].kind(p.value) for p in parameters}
        self.settings = build(self._schema, self._values)
        for logic in self._followers:
            logic.settings = self.settings
