"""Settings: typed and bounded in dataclasses, valued in ROS parameter files.

A value is written once, in config/. A node's dataclass says which names exist and what they may
hold, so a slip stops start-up instead of being ignored, as ROS 2 by itself would do.
"""

from __future__ import annotations

import dataclasses
import functools
import os
import re
import typing
from collections.abc import Callable, Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

import yaml

from fibi_core.errors import FibiError
from fibi_core.reporting.omissions import abridged
from fibi_core.settings.parameter_files import Entry, read_parameter_file

CONFIG_DIR = (Path(__file__).parents[1] / "config").resolve()

_UNUSED_NAMED = 6

T = TypeVar("T")

Overrides = Mapping[str, Mapping[str, Any]]
"""Settings that differ from config/, by node and dotted name."""


def within(low: float, high: float, *, live: bool = False) -> Any:
    """Declare a number with inclusive limits. A `live` one may change in flight."""
    return dataclasses.field(metadata={"limits": (low, high), "live": live})


def one_of(*choices: str) -> Any:
    return dataclasses.field(metadata={"choices": choices})


class Spec(NamedTuple):
    """Describes what one setting may hold."""

    kind: type
    limits: tuple[float, float] | None = None
    choices: tuple[str, ...] = ()
    live: bool = False

    def describe(self) -> str:
        if self.limits:
            noun = "a whole number" if self.kind is int else "a number"
            return f"{noun} from {self.limits[0]:.10g} to {self.limits[1]:.10g}"
        if self.choices:
            return "one of " + ", ".join(self.choices)
        return "true or false" if self.kind is bool else "text"

    def accepts(self, value: Any) -> bool:
        if self.limits:
            return (
                type(value) in (int, float)
                and self.limits[0] <= value <= self.limits[1]
                and self.kind(value) == value
            )
        return type(value) is self.kind and (not self.choices or value in self.choices)


_type_hints = functools.cache(typing.get_type_hints)  # Uncached, it is a tenth of start-up.


def _fields(schema: type) -> Iterator[tuple[dataclasses.Field[Any], type]]:
    hints = _type_hints(schema)
    return ((field, hints[field.name]) for field in dataclasses.fields(schema))


def specs(schema: type) -> dict[str, Spec]:
    """Return every setting of a dataclass, by dotted name."""
    found: dict[str, Spec] = {}
    for field, kind in _fields(schema):
        if dataclasses.is_dataclass(kind):
            found |= {f"{field.name}.{name}": spec for name, spec in specs(kind).items()}
        else:
            found[field.name] = Spec(kind, **field.metadata)
    return found


def suggest(name: str, known: Iterable[str]) -> str:
    """Return the remedy for a name that is not among those known."""
    import difflib  # Here, since only a mistake needs it.

    names = sorted(known)
    close = difflib.get_close_matches(name, names, n=1)
    return f"Did you mean '{close[0]}'?" if close else f"Choose from: {', '.join(names)}."


def checked(known: Mapping[str, Spec], name: str, value: Any, where: str) -> Any:
    """Return the value in its setting's type, or raise an error that starts with `where`."""
    if name not in known:
        raise FibiError(f"{where}: there is no setting '{name}'. {suggest(name, known)}")
    spec = known[name]
    if not spec.accepts(value):
        found = (
            f"the text {value!r}"
            if isinstance(value, str) and spec.kind is not str
            else repr(value)
        )
        raise FibiError(f"{where}: '{name}' is {found}, but must be {spec.describe()}.")
    return spec.kind(value)


@functools.cache
def shipped_entries() -> tuple[Entry, ...]:
    return tuple(e for path in sorted(CONFIG_DIR.glob("*.yaml")) for e in read_parameter_file(path))


def values_for(
    schema: type, node: str, entries: Iterable[Entry], namespace: str = ""
) -> dict[str, Any]:
    """Return the checked values that apply to a node. Later entries win."""
    known = specs(schema)
    groups = {name.partition(".")[0] for name in known}
    return {
        entry.name: checked(known, entry.name, entry.value, entry.where)
        for entry in entries
        if entry.applies_to(node, namespace)
        and (not entry.shared or entry.name.partition(".")[0] in groups)
    }


def read_overrides(
    paths: Iterable[Path],
    schemas: Mapping[str, type],
    namespace: str = "",
    warn: Callable[[str], object] | None = None,
) -> dict[str, dict[str, Any]]:
    """Return what a user's files set, for each node in `schemas`.

    They may hold other Fibi nodes' settings too. `warn` gets a sentence for each file that does.
    """
    files = [(path, read_parameter_file(path)) for path in paths]
    entries = [entry for _, file in files for entry in file]
    nodes = {entry.node for entry in shipped_entries() if not entry.shared}
    names = {entry.name for entry in shipped_entries()}
    for entry in entries:
        if not entry.shared and entry.node not in nodes:
            remedy = suggest(entry.node, nodes)
            raise FibiError(f"{entry.where}: there is no node '{entry.node}'. {remedy}")
        if entry.shared and entry.name not in names:
            remedy = suggest(entry.name, names)
            raise FibiError(f"{entry.where}: there is no setting '{entry.name}'. {remedy}")
    found = {node: values_for(schema, node, entries, namespace) for node, schema in schemas.items()}
    for path, file in files:
        if warn and (unused := _unused(file, schemas, namespace.strip("/"))):
            warn(f"{path}: no node of this command reads {abridged(unused, _UNUSED_NAMED)}.")
    return found


def _unused(entries: list[Entry], schemas: Mapping[str, type], namespace: str) -> list[str]:
    """Return the names of the settings in one file that no node here reads.

    One file may serve every command, and several blimps. But one that names only other namespaces
    than this is refused, since its limits would be lost.
    """
    scoped = [entry for entry in entries if entry.namespace]
    if scoped and namespace not in {entry.namespace for entry in scoped}:
        first = scoped[0]
        if not namespace or len(scoped) == len(entries):
            raise FibiError(
                f"{first.where}: is for the namespace /{first.namespace}, but this runs in "
                f"/{namespace}. Give that --namespace, or write '{first.node}:' to mean any."
            )
    known = {node: specs(schema) for node, schema in schemas.items()}
    return [
        f"{entry.selector.strip('/')}.{entry.name}".removeprefix("**/").removeprefix("**.")
        for entry in entries
        if not any(
            entry.applies_to(node, namespace) and entry.name in known[node] for node in known
        )
    ]


def as_parameter_file(settings: Mapping[str, Any]) -> str:
    """Return every value of each node's settings, as text that `--settings` reads back."""
    nodes = {node: {"ros__parameters": dataclasses.asdict(each)} for node, each in settings.items()}
    return yaml.safe_dump(nodes, sort_keys=False, allow_unicode=True)


def for_all(schemas: Mapping[str, type], values: Mapping[str, Any]) -> Overrides:
    """Give `values` to every node that has a setting of that name, as `/**` means in a file."""
    return {
        node: {name: value for name, value in values.items() if name in specs(schema)}
        for node, schema in schemas.items()
    }


def profile_files(names: Iterable[str]) -> list[Path]:
    """Return the file of each profile, which is given by a shipped one's name or by its path."""
    known = {path.stem: path for path in (CONFIG_DIR / "profiles").glob("*.yaml")}
    files = []
    for name in names:
        files.append(known.get(name) or Path(os.path.expanduser(name)))
        if not os.path.isfile(files[-1]):
            raise FibiError(
                f"There is no profile '{name}', and no such file. {suggest(name, known)}"
            )
    return files


def profile_names(text: str) -> list[str]:
    """Split the value of `--profile`. A file's path stays whole, even with a space or a comma."""
    for separator in (r"[,;]", r"\s"):
        if not os.path.isfile(os.path.expanduser(text)) and re.search(separator, text):
            return [
                name for part in re.split(separator, text) for name in profile_names(part.strip())
            ]
    return [text] if text else []


def merged(overrides: Overrides, **changes: Mapping[str, Any]) -> Overrides:
    """Return `overrides` with `changes` on top, by node. A value of None changes nothing."""
    result = {node: dict(values) for node, values in overrides.items()}
    for node, values in changes.items():
        result.setdefault(node, {}).update((k, v) for k, v in values.items() if v is not None)
    return result


def build(schema: type[T], values: Mapping[str, Any], prefix: str = "") -> T:
    """Fill a dataclass from checked values."""
    arguments = {}
    for field, kind in _fields(schema):
        name = prefix + field.name
        if dataclasses.is_dataclass(kind):
            arguments[field.name] = build(kind, values, name + ".")
        elif name in values:
            arguments[field.name] = values[name]
        else:
            raise FibiError(f"{CONFIG_DIR}: no file here sets '{name}'. Put its line back.")
    return schema(**arguments)


def load(schema: type[T], node: str, overrides: Mapping[str, Any] | None = None) -> T:
    """Return a node's settings: those in config/, with `overrides` by dotted name on top."""
    values, known = values_for(schema, node, shipped_entries()), specs(schema)
    for name, value in (overrides or {}).items():
        values[name] = checked(known, name, value, node)
    return build(schema, values)
