"""Reads ROS 2 parameter files into flat entries that remember their line."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import yaml

from fibi_core.errors import FibiError
from fibi_core.settings.yaml_files import compose, construct

MARKER = "ros__parameters"
_ALSO_READ_BY = {("camera", "lens"): "simulator", ("camera", "camera_info_url"): "simulator"}
"""The simulator stands in for the camera's driver, so it takes the lens from that node's settings."""


class Entry(NamedTuple):
    selector: str
    """The node as the file names it: `controller`, `/**/controller`, `/blimp2/pilot` or `/**`."""
    name: str
    value: Any
    where: str

    @property
    def node(self) -> str:
        return self.selector.rpartition("/")[2]

    @property
    def shared(self) -> bool:
        return self.node in ("*", "**")

    @property
    def namespace(self) -> str:
        """Return the one namespace that it is for, or "" if it is for any."""
        scope = self.selector.rpartition("/")[0].strip("/")
        return "" if scope in ("*", "**") else scope

    def applies_to(self, node: str, namespace: str) -> bool:
        """Tell whether it is for that node. Unlike in ROS 2, a bare name matches in any namespace."""
        readers = self.node, _ALSO_READ_BY.get((self.node, self.name.partition(".")[0]))
        return (self.shared or node in readers) and self.namespace in ("", namespace.strip("/"))


def read_parameter_file(path: Path) -> list[Entry]:
    return [entry for entry, _ in entries_in(path, compose(path))]


def entries_in(path: Path, root: yaml.Node | None) -> list[tuple[Entry, yaml.Node]]:
    """Return each entry of a file's tree, with the node that holds its value."""
    leaves = _leaves(path, root, (), set()) if root else ()
    return [(_entry(path, keys, node), node) for keys, node in leaves]


def _leaves(
    path: Path, node: yaml.Node, keys: tuple[str, ...], seen: set[tuple[str, ...]]
) -> Iterator[tuple[tuple[str, ...], yaml.Node]]:
    where = f"{path}:{node.start_mark.line + 1}"
    if isinstance(node, yaml.MappingNode):
        for key, child in node.value:
            yield from _leaves(path, child, (*keys, _name(path, key)), seen)
    elif keys in seen:
        raise FibiError(f"{where}: '{keys[-1]}' is set twice. Keep one.")
    elif keys[-1:] != (MARKER,) or node.value:
        seen.add(keys)
        yield keys, node


def _name(path: Path, key: yaml.Node) -> str:
    if not isinstance(key, yaml.ScalarNode):
        raise FibiError(f"{path}:{key.start_mark.line + 1}: a name here is not plain text.")
    return str(key.value)


def _entry(path: Path, keys: tuple[str, ...], node: yaml.Node) -> Entry:
    where = f"{path}:{node.start_mark.line + 1}"
    if isinstance(node, yaml.SequenceNode) and MARKER in keys:
        raise FibiError(f"{where}: '{keys[-1]}' is a list, and no setting takes one.")
    text = node.value if isinstance(node, yaml.ScalarNode) else ""
    if "\N{NO-BREAK SPACE}" in "".join((*keys, text)):
        raise FibiError(
            f"{where}: contains a non-breaking space, perhaps copied from a web page. Retype the line."
        )
    if MARKER not in keys[1:-1]:
        raise FibiError(
            f"{where}: '{'.'.join(keys) or text}' is in the wrong place. Nest a node's name, "
            f"then '{MARKER}' (two underscores), then 'name: value', as in config/."
        )
    value = construct(path, node)
    if value is None:
        raise FibiError(f"{where}: '{keys[-1]}' has no value. Give it one, or remove the line.")
    if isinstance(node, yaml.ScalarNode) and isinstance(value, str) and not node.style:
        # PyYAML takes 1e-3 for text, where ROS 2 reads a number.
        with contextlib.suppress(ValueError):
            value = float(value)
    split = keys.index(MARKER, 1)
    return Entry("/".join(keys[:split]), ".".join(keys[split + 1 :]), value, where)
