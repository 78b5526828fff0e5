"""Reads a user's YAML file, and refuses one that would exhaust the stack or the memory."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import yaml

from fibi_core.errors import FibiError

MAX_BYTES = 256_000
_MAX_DEPTH = 16
_MAX_VALUES = 50_000


class _Constructor(yaml.constructor.SafeConstructor):
    """Leaves as text what looks like a date, as ROS 2 does."""


_Constructor.add_constructor("tag:yaml.org,2002:timestamp", lambda _, node: node.value)


def read_yaml(path: Path) -> Any:
    """Return the file's one document as plain values, or None if it is empty."""
    root = compose(path)
    return root and construct(path, root)


def compose(path: Path) -> yaml.Node | None:
    """Return the file's tree of nodes, which know their lines."""
    try:
        with path.open("rb") as file:
            data = file.read(MAX_BYTES + 1)
        if len(data) > MAX_BYTES:
            raise FibiError(f"{path}: over {MAX_BYTES // 1000} kB, so it is not a settings file.")
        root: yaml.Node | None = yaml.compose(data, yaml.SafeLoader)
    except OSError as error:
        raise FibiError(f"{path}: {error.strerror}. Give the path of a YAML file.") from None
    except RecursionError:
        raise FibiError(f"{path}: nested too deeply to be a settings file.") from None
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        raise FibiError(
            f"{path}:{line}: not valid YAML: {error.problem}. "
            "Indent with spaces, and write 'name: value'."
        ) from None
    except yaml.YAMLError:
        raise FibiError(f"{path}: not UTF-8 text. Save it as UTF-8.") from None
    except (ValueError, OverflowError):
        raise FibiError(
            f"{path}: has a backslash escape that is not a valid character. Remove it."
        ) from None
    if root:
        _check_size(path, root)
    return root


def construct(path: Path, node: yaml.Node) -> Any:
    """Return the plain value of one node."""
    try:
        return _Constructor().construct_document(node)
    except (yaml.YAMLError, ValueError, LookupError, OverflowError):
        raise FibiError(
            f"{path}:{node.start_mark.line + 1}: a value here cannot be read. "
            "Write a plain number, true, false, or text in quotes."
        ) from None


def _check_size(path: Path, root: yaml.Node) -> None:
    """Walk the tree as if each alias were written out, since aliases can multiply or loop."""
    waiting, count = [(root, 0)], 1
    while waiting:
        node, depth = waiting.pop()
        if isinstance(node, yaml.ScalarNode):
            continue
        is_mapping = isinstance(node, yaml.MappingNode)
        children = [each for pair in node.value for each in pair] if is_mapping else node.value
        count += len(children)
        where = f"{path}:{node.start_mark.line + 1}"
        if depth > _MAX_DEPTH:
            raise FibiError(f"{where}: nested too deeply to be a settings file.")
        if count > _MAX_VALUES:
            raise FibiError(f"{where}: holds over {_MAX_VALUES:,} values, counting its aliases.")
        waiting += ((child, depth + 1) for child in children)
