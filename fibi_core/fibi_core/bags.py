"""Reads rosbag2 recordings, without ROS: finished or cut short, ours or anyone's."""

from __future__ import annotations

import contextlib
import tempfile
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import Any

from rosbags.highlevel import AnyReader
from rosbags.typesys import Stores, get_typestore

from fibi_core.bag_writer import METADATA_FILE, SETTINGS_FILE, BagWriter
from fibi_core.errors import FibiError
from fibi_core.salvage import is_unfinished, salvage

_SUFFIXES = (".mcap", ".db3")


def bag_name(path: Path) -> str:
    """Return the name of a bag's folder, or of its one file without the suffix."""
    path = path.resolve()
    return path.name if path.is_dir() else path.stem


def is_bag(path: Path) -> bool:
    """A bag's folder, with or without its metadata, or a bare storage file."""
    if path.is_dir():
        return (path / METADATA_FILE).exists() or bool(_storage_files(path))
    return path.suffix in _SUFFIXES


def bags_at(path: Path) -> list[Path]:
    """The bag at `path`, or those in it."""
    return [path] if is_bag(path) else sorted(filter(is_bag, path.glob("[!.]*")))


def find_bags(path: Path) -> list[Path]:
    """At least one."""
    bags = bags_at(path)
    if not bags or not path.exists():
        raise FibiError(f"{path}: no bag here. Give a rosbag2 folder, or an .mcap or .db3 file.")
    return bags


def _storage_files(folder: Path) -> list[Path]:
    files = (path for path in folder.glob("[!.]*") if path.suffix in _SUFFIXES)
    return sorted(files, key=lambda path: (len(path.name), path.name))


def stamp_of(message: Any, logged_s: float) -> float:
    """The header's stamp or, if there is none or it is unset, the bag's time."""
    stamp = message.header.stamp if hasattr(message, "header") else None
    return (stamp and stamp.sec + stamp.nanosec / 1e9) or logged_s


class Bag:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.cut_short = False

    def __enter__(self) -> Bag:
        if not (self.path.exists() and is_bag(self.path)):
            raise FibiError(
                f"{self.path}: not a bag. Give a rosbag2 folder, or an .mcap or .db3 file."
            )
        files = _storage_files(self.path) if self.path.is_dir() else [self.path]
        sources = [self.path] if (self.path / METADATA_FILE).exists() else files
        with contextlib.ExitStack() as stack:
            if any(map(is_unfinished, files)):
                self.cut_short = True
                sources = [Path(stack.enter_context(tempfile.TemporaryDirectory()))]
                with contextlib.closing(BagWriter(sources[0])) as whole:
                    salvage(files, whole)
            with self._reading():
                reader = AnyReader(sources, default_typestore=get_typestore(Stores.ROS2_JAZZY))
                self._reader = stack.enter_context(reader)
            self._stack = stack.pop_all()
        self.types = {c.topic: c.msgtype for c in reader.connections if c.msgcount}
        self.counts = {topic: info.msgcount for topic, info in reader.topics.items()}
        self.start_s = reader.start_time / 1e9 if self.types else 0.0
        self.duration_s = reader.duration / 1e9 if self.types else 0.0
        return self

    def __exit__(self, *_: object) -> None:
        self._stack.close()

    @property
    def settings_file(self) -> Path:
        """Where Fibi puts the settings that were in force. Other bags have none."""
        return (self.path if self.path.is_dir() else self.path.parent) / SETTINGS_FILE

    def raw(self, topics: Collection[str]) -> Iterator[tuple[str, int, bytes]]:
        """Each message's topic, time in the bag in nanoseconds, and bytes, in order of that time."""
        connections = [c for c in self._reader.connections if c.topic in topics]
        with self._reading():
            for connection, time_ns, data in (
                self._reader.messages(connections) if connections else ()
            ):
                yield connection.topic, time_ns, data

    def decode(self, topic: str, data: bytes) -> Any:
        try:
            return self._reader.deserialize(data, self.types[topic])
        except Exception as error:
            raise self._damaged(error) from None

    def messages(self, topic: str) -> Iterator[tuple[float, Any]]:
        """A topic's messages, each with its `stamp_of`."""
        for _, time_ns, data in self.raw([topic]):
            message = self.decode(topic, data)
            yield stamp_of(message, time_ns / 1e9), message

    def copy_to(self, bag: BagWriter) -> None:
        for topic, kind in self.types.items():
            with self._reading():
                definition = self._reader.typestore.generate_msgdef(kind, ros_version=2)[0]
            bag.add_topic(topic, kind, definition)
        for message in self.raw(self.types):
            bag.write(*message)

    @contextlib.contextmanager
    def _reading(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            raise self._damaged(error) from None

    def _damaged(self, error: Exception) -> FibiError:
        # Damaged bytes surface as whatever the parser or decompressor at that spot happens to raise.
        return FibiError(
            f"{self.path}: cannot be read as a bag ({error}). Copy it again from its source."
        )
