"""Writes a standard rosbag2 bag in MCAP, so that it can be read at any moment after a `flush`.

As in rosbag2, each file of a split bag defines every topic, and `metadata.yaml` is written last.
"""

from __future__ import annotations

import collections
import itertools
import os
from pathlib import Path
from typing import Any

import yaml
from mcap.writer import CompressionType, Writer

METADATA_FILE = "metadata.yaml"
SETTINGS_FILE = "settings.yaml"

_CHUNK_BYTES = 4_000_000


def fresh_folder(wanted: Path) -> Path:
    """Make `wanted` or, if something is in it, the first free one of `wanted_2`, `wanted_3`, …"""
    wanted = wanted.resolve()
    for number in itertools.count(1):
        folder = wanted.with_name(f"{wanted.name}_{number}") if number > 1 else wanted
        if not folder.exists() or (folder.is_dir() and not any(folder.iterdir())):
            break
    folder.mkdir(parents=True, exist_ok=True)
    return folder


def _span(first_ns: int, last_ns: int, count: int) -> dict[str, Any]:
    """Describe the messages of a bag or of one file, as the metadata does."""
    return {
        "duration": {"nanoseconds": last_ns - first_ns if count else 0},
        "starting_time": {"nanoseconds_since_epoch": first_ns if count else 0},
        "message_count": count,
    }


class BagWriter:
    """Writes serialized messages to `bag_0.mcap` and, after each `split`, to the next file."""

    def __init__(self, folder: Path, settings: str = "") -> None:
        """`settings` is the text of a parameter file. It goes into every file, and beside them."""
        self.folder, self._settings = folder, settings
        self._definitions: dict[str, tuple[str, str, str]] = {}
        self._channels: dict[str, int] = {}
        self._counts: collections.Counter[str] = collections.Counter()
        self._spans: dict[str, tuple[int, int, int]] = {}
        """By file, the earliest and latest time of its messages, and their count."""
        self._start_file()
        if settings:
            (folder / SETTINGS_FILE).write_text(settings, encoding="utf-8")

    def __contains__(self, topic: str) -> bool:
        return topic in self._channels

    def add_topic(self, topic: str, kind: str, definition: str, encoding: str = "ros2msg") -> None:
        self._definitions[topic] = kind, definition, encoding
        schema = self._writer.register_schema(kind, encoding, definition.encode())
        qos = {"offered_qos_profiles": ""}
        self._channels[topic] = self._writer.register_channel(topic, "cdr", schema, qos)

    def write(self, topic: str, time_ns: int, data: bytes) -> None:
        self._writer.add_message(self._channels[topic], time_ns, data, time_ns)
        self._counts[topic] += 1
        first_ns, last_ns, count = self._spans[self._name]
        self._spans[self._name] = min(first_ns, time_ns), max(last_ns, time_ns), count + 1

    def split(self) -> None:
        """Finish the file, which frees the memory that its index took, and start the next."""
        self._finish_file()
        self._start_file()

    def flush(self) -> None:
        """Make one sequential write, all the way to the card."""
        self._writer.flush()
        os.fsync(self._file.fileno())

    def abandon(self) -> None:
        """Leave the file unfinished, as after a power cut."""
        self._file.raw.close()

    def close(self) -> None:
        self._finish_file()
        firsts_ns, lasts_ns, counts = zip(*self._spans.values(), strict=True)
        plain = {
            "serialization_format": "cdr",
            "offered_qos_profiles": "",
            "type_description_hash": "",
        }
        information = {
            "version": 8,
            "storage_identifier": "mcap",
            **_span(min(firsts_ns), max(lasts_ns), sum(counts)),
            "topics_with_message_count": [
                {
                    "topic_metadata": {"name": topic, "type": kind, **plain},
                    "message_count": self._counts[topic],
                }
                for topic, (kind, _, _) in self._definitions.items()
            ],
            "compression_format": "",
            "compression_mode": "",
            "relative_file_paths": list(self._spans),
            "files": [{"path": name, **_span(*span)} for name, span in self._spans.items()],
            "custom_data": None,
            "ros_distro": "jazzy",
        }
        partial = self.folder / f"{METADATA_FILE}.partial"
        partial.write_text(yaml.safe_dump({"rosbag2_bagfile_information": information}), "utf-8")
        partial.replace(self.folder / METADATA_FILE)

    def _start_file(self) -> None:
        self._name = f"bag_{len(self._spans)}.mcap"
        self._file = (self.folder / self._name).open("xb")
        self._spans[self._name] = 2**63, 0, 0
        # Most of the bytes are JPEG, which compression would spend a Pi's time on for nothing.
        self._writer = Writer(self._file, _CHUNK_BYTES, compression=CompressionType.NONE)
        self._writer.start("ros2", "fibi")
        if self._settings:
            self._writer.add_metadata("fibi", {"settings": self._settings})
        for topic, definition in self._definitions.items():
            self.add_topic(topic, *definition)

    def _finish_file(self) -> None:
        with self._file:
            self._writer.finish()
            self._file.flush()
            os.fsync(self._file.fileno())
