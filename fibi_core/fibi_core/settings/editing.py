"""Changes values in a user's parameter file, and leaves every other character as it is.

No YAML library that the blimp has can write comments back. So the parser's marks say where each
value lies in the text, and the text is changed there.
"""

from __future__ import annotations

import functools
import os
import re
import shutil
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import yaml

from fibi_core.errors import FibiError
from fibi_core.settings.parameter_files import MARKER, Entry, entries_in, read_parameter_file
from fibi_core.settings.schema import Overrides

SHARED = "**"
"""Stands for a node's name where a setting is for every node."""

_INDENT = 2


def with_file_to_update(files: Sequence[Path], path: Path) -> list[Path]:
    """Return the settings files to read, among which is the one that is going to be updated."""
    _check_updatable(path)
    listed = path.resolve() in [each.resolve() for each in files]
    return [*files, path] if path.exists() and not listed else [*files]


def _check_updatable(path: Path) -> None:
    """Refuse a file that `update_parameter_file` could not read, or could not write."""
    target = path.resolve()
    if not target.parent.is_dir():
        raise FibiError(f"{path}: its folder does not exist. Give another --out.")
    if target.exists() and not target.is_file():
        raise FibiError(f"{path}: is not a file. Give another --out.")
    if not all(os.access(each, os.W_OK) for each in (target.parent, target) if each.exists()):
        raise FibiError(f"{path}: you do not have permission to write it. Give another --out.")
    if target.exists():
        read_parameter_file(path)


def update_parameter_file(
    path: Path, values: Overrides, author: str, notes: Sequence[str] = (), namespace: str = ""
) -> None:
    """Set `values` in a file, or make the file. It is changed whole or not at all.

    `notes` become comments, in place of those that the same `author` left before. In a file that
    names namespaces, the values are set for `namespace` alone.
    """
    _check_updatable(path)
    data = path.read_bytes() if path.exists() else b""
    encoding = yaml.reader.Reader(data).encoding or "utf-8"
    text = data.decode(encoding)
    newline = "\r\n" if "\r\n" in text else "\n"
    heading = f"# Noted by `{author}`: "
    text = re.sub(rf"(?m)^{re.escape(heading)}.*\n?", "", text)
    if text.lstrip("\ufeff") and not text.endswith("\n"):
        text += newline
    text = _edited(path, text, values, namespace, newline)
    text += "".join(f"{heading}{note}{newline}" for note in notes)
    with tempfile.TemporaryDirectory(prefix=".fibi", dir=path.resolve().parent) as scratch:
        (new := Path(scratch, "new")).write_bytes(text.encode(encoding))
        if path.exists():
            shutil.copymode(path, new)
        new.replace(path.resolve())


def _edited(path: Path, text: str, values: Overrides, namespace: str, newline: str) -> str:
    """Return the text with the new values, once it is sure that nothing else in it has changed."""
    before = [entry for entry, _ in _entries(path, text)]
    scope = namespace if any(entry.namespace for entry in before) else ""
    wanted = [(node, *setting) for node, each in values.items() for setting in each.items()]
    try:
        for node, name, value in wanted:
            text = _with_value(path, text, node, name, value, scope, newline)
        after = [entry for entry, _ in _entries(path, text)]
    except (yaml.YAMLError, FibiError):
        after = []

    def others(entries: list[Entry]) -> list[tuple[Any, ...]]:
        return [e[:3] for e in entries if not any(_is(e, n, name, scope) for n, name, _ in wanted)]

    def in_force(node: str, name: str) -> list[Any]:
        return [e.value for e in after if e.name == name and e.applies_to(node, namespace)][-1:]

    if others(before) != others(after) or any(in_force(n, name) != [v] for n, name, v in wanted):
        raise FibiError(
            f"{path}: was not changed, because that would also change its other settings, for "
            "example through a YAML alias. Copy the new values into it by hand."
        )
    return text


def _entries(path: Path, text: str) -> list[tuple[Entry, yaml.Node]]:
    return entries_in(path, _tree(text))


def _tree(text: str) -> yaml.Node | None:
    return yaml.compose(text, yaml.SafeLoader)


def _is(entry: Entry, node: str, name: str, scope: str) -> bool:
    """Tell whether an entry sets that value."""
    for_node = node in (SHARED, entry.node) or entry.shared
    return for_node and (entry.name, entry.namespace) == (name, scope)


def _with_value(
    path: Path, text: str, node: str, name: str, value: Any, scope: str, newline: str
) -> str:
    found = [pair for pair in _entries(path, text) if _is(pair[0], node, name, scope)]
    spans = {(at.start_mark.index, at.end_mark.index) for e, at in found if e.value != value}
    for start, end in sorted(spans, reverse=True):
        text = text[:start] + _in_flow(value) + text[end:]
    if any(entry.applies_to(node, scope) for entry, _ in found):
        return text
    root = _tree(text)
    for selector, section in reversed(list(_sections(root))):
        probe = Entry(selector, name, value, "")
        if probe.namespace == scope and (probe.shared if node == SHARED else probe.node == node):
            if isinstance(section, yaml.MappingNode):
                return _inserted(text, section, name.split("."), value, newline)
            # It is empty, and its mark is at the colon after the marker.
            at, column = text.index("\n", _end(section)) + 1, section.end_mark.column
            indent = column - len(f"{MARKER}:") + _INDENT
            return (
                text[:at] + _in_block(_nested(name.split("."), value), indent, newline) + text[at:]
            )
    selector = f"/{scope}/{node}" if scope else "/**" if node == SHARED else f"/**/{node}"
    keys = [selector, MARKER, *name.split(".")]
    if isinstance(root, yaml.MappingNode):
        return _added(text, root, keys, value, newline)
    return text + _in_block(_nested(keys, value), 0, newline)


def _sections(node: yaml.Node | None, *keys: str) -> Iterator[tuple[str, yaml.Node]]:
    """Yield each node's name, as the file gives it, with the node of its parameters."""
    for key, child in node.value if isinstance(node, yaml.MappingNode) else ():
        if key.value != MARKER:
            yield from _sections(child, *keys, key.value)
        else:
            yield "/".join(keys), child


def _inserted(
    text: str, mapping: yaml.MappingNode, keys: list[str], value: Any, newline: str
) -> str:
    """Add a value under as many of its keys as are there already."""
    for key, child in mapping.value:
        if key.value == keys[0] and isinstance(child, yaml.MappingNode):
            return _inserted(text, child, keys[1:], value, newline)
    return _added(text, mapping, keys, value, newline)


def _added(text: str, mapping: yaml.MappingNode, keys: list[str], value: Any, newline: str) -> str:
    """Add a value at the end of a mapping, in that mapping's own style."""
    nested = _nested(keys, value)
    if mapping.flow_style:
        at = _end(mapping.value[-1][1]) if mapping.value else mapping.end_mark.index - 1
        return text[:at] + ", " * bool(mapping.value) + _in_flow(nested)[1:-1] + text[at:]
    at = text.index("\n", _end(mapping) - 1) + 1
    column = mapping.value[0][0].start_mark.column
    return text[:at] + _in_block(nested, column, newline) + text[at:]


def _end(node: yaml.Node) -> int:
    """Return where a node's last value ends. Its own mark is after any comments that follow."""
    if isinstance(node, yaml.MappingNode) and not node.flow_style:
        return _end(node.value[-1][1])
    return node.end_mark.index


def _nested(keys: list[str], value: Any) -> Any:
    return functools.reduce(lambda inner, key: {key: inner}, reversed(keys), value)


def _in_flow(value: Any) -> str:
    return yaml.safe_dump([value], default_flow_style=True, width=1000).strip()[1:-1]


def _in_block(value: Any, column: int, newline: str) -> str:
    lines = yaml.safe_dump(value, indent=_INDENT).splitlines()
    return "".join(" " * column + line + newline for line in lines)
