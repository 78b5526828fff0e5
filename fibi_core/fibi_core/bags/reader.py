"""Reads ROS recordings without ROS, whole or cut short: on one steady clock, and in metres."""

from __future__ import annotations

import contextlib
import struct
import tempfile
from collections import Counter
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import Any

import numpy as np

from fibi_core.bags.clocks.lags import Integers
from fibi_core.bags.clocks.timeline import Stamped, Timeline
from fibi_core.bags.contents import Contents
from fibi_core.bags.formats.storage import HEAD_BYTES
from fibi_core.bags.paths import WHAT_TO_GIVE, is_bag
from fibi_core.bags.range_units import UNIT_NAMES, RangeUnits, range_units
from fibi_core.bags.writer import SETTINGS_FILE, BagWriter
from fibi_core.errors import FibiError
from fibi_core.reporting.omissions import leave_out, remark

_RANGE = "sensor_msgs/msg/Range"
_RANGES_SAMPLED = 300
_MAX_STAMP_NS = 2**31 * 10**9 - 1
_BATCH = 4096
_DAMAGED = "messages that are damaged"


def stamp_of(message: Any, logged_s: float) -> float:
    """Return the header's stamp or, if there is none or it is unset, the bag's time."""
    stamp = message.header.stamp if hasattr(message, "header") else None
    return (stamp and stamp.sec + stamp.nanosec / 1e9) or logged_s


class Bag:
    """Reads a bag, as a context manager. What it corrects or leaves out is noted in `omissions`."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._units: dict[str, RangeUnits] = {}

    def __enter__(self) -> Bag:
        if not (self.path.exists() and is_bag(self.path)):
            raise FibiError(f"{self.path}: not a bag. {WHAT_TO_GIVE}")
        with contextlib.ExitStack() as stack:
            self._contents = contents = Contents(self.path, stack)
            self._topics = contents.topics
            self._stamped = {
                name: Stamped(channel.kind, rows, contents.stamps_ns(name), codec.stamped)
                for name, (channel, codec, rows) in self._topics.items()
            }
            self._timeline = Timeline(contents.times_ns, self._stamped)
            self._stack = stack.pop_all()
        self.types = {name: topic.channel.kind for name, topic in self._topics.items()}
        self.counts = {name: len(topic.rows) for name, topic in self._topics.items()}
        times_ns = self._timeline.times_ns[self._rows(self.types)[0]]
        self.start_s = int(times_ns.min()) / 1e9 if self.types else 0.0
        self.duration_s = int(np.ptp(times_ns)) / 1e9 if self.types else 0.0
        self.cut_short = contents.cut_short
        if self.cut_short:
            remark(
                f"{self.path}: is incomplete or damaged. The readable part was used: "
                f"{len(times_ns)} messages, over {self.duration_s:.1f} s."
            )
        return self

    def __exit__(self, *_: object) -> None:
        self._stack.close()

    @property
    def settings_file(self) -> Path:
        """Return the file of the settings in force, which exists only if Fibi recorded the bag."""
        beside = self.path / SETTINGS_FILE
        if not self._contents.settings or (beside.is_file() and beside.stat().st_size):
            return beside
        copy = Path(self._stack.enter_context(tempfile.TemporaryDirectory()), SETTINGS_FILE)
        copy.write_text(self._contents.settings, encoding="utf-8")
        return copy

    def clock_shift_s(self, topic: str) -> float:
        """Return what was added to most of a topic's stamps."""
        return self._timeline.shift_s(topic)

    def raw(self, topics: Collection[str]) -> Iterator[tuple[str, int, bytes]]:
        """Yield each message's topic, arrival in nanoseconds and CDR bytes, in order of arrival.

        The stamps within the bytes are corrected too.
        """
        for note in self._timeline.notes:
            remark(f"{self.path}: {note}")
        timeline, names = self._timeline, [name for name in self._topics if name in topics]
        moved = {n for n in names if (timeline.stamps_ns[n] != self._stamped[n].stamps_ns).any()}
        caused = {n for n in names if timeline.frames_moved and self._topics[n].codec.has_cause}
        for topic, row, time_ns, data in self._in_order(names, timeline.times_ns, by_time=True):
            if topic in moved:
                index = self._topics[topic].rows.searchsorted(row)
                data = _with_stamp(data, int(timeline.stamps_ns[topic][index]))
            if topic in caused:
                data = self._with_cause(topic, data, time_ns)
            yield topic, time_ns, data

    def decode(self, topic: str, data: bytes) -> Any:
        """Return the message that these bytes from `raw` hold."""
        message = self._as_recorded(topic, data)
        if self.types[topic] == _RANGE:
            self._units_of(topic).to_metres(message)
        return message

    def messages(self, topic: str) -> Iterator[tuple[float, Any]]:
        """Yield a topic's messages, each with its `stamp_of`. Damaged ones are left out."""
        for _, time_ns, message in self.decoded([topic]):
            yield stamp_of(message, time_ns / 1e9), message

    def decoded(self, topics: Collection[str]) -> Iterator[tuple[str, int, Any]]:
        """Yield what `raw` does, decoded. A topic in which every message is damaged is refused."""
        damaged = Counter[str]()
        for topic, time_ns, data in self.raw(topics):
            try:
                message = self.decode(topic, data)
            except FibiError:
                damaged[topic] += 1
                if damaged[topic] == self.counts[topic]:
                    raise
                leave_out(_DAMAGED, f"{topic} of {self.path}", damaged[topic])
            else:
                yield topic, time_ns, message

    def copy_to(self, bag: BagWriter) -> None:
        """Write every message as it was recorded, with no clock or unit corrected."""
        for name, topic in self._topics.items():
            bag.add_topic(name, topic.channel.kind, *topic.codec.definition())
        recorded = self._in_order(list(self._topics), self._contents.times_ns, by_time=False)
        for name, _, time_ns, data in recorded:
            bag.write(name, max(time_ns, 0), data)

    def _rows(self, names: Collection[str]) -> tuple[Integers, Integers]:
        """Return the numbers of these topics' messages, and each one's place in `names`."""
        parts = [self._topics[name].rows for name in names]
        owners = np.repeat(np.arange(len(parts)), [len(part) for part in parts] or 0)
        return np.concatenate([np.empty(0, np.int64), *parts]), owners

    def _in_order(
        self, names: list[str], times_ns: Integers, by_time: bool
    ) -> Iterator[tuple[str, int, int, bytes]]:
        """Yield the topic, number, time and CDR of messages, by time or in the order of writing."""
        rows, owners = self._rows(names)
        order = np.lexsort((rows, times_ns[rows])) if by_time else rows.argsort()
        damaged = Counter[str]()
        for start in range(0, len(order), _BATCH):
            batch = order[start : start + _BATCH]
            columns = owners[batch].tolist(), rows[batch].tolist(), times_ns[rows[batch]].tolist()
            for owner, row, time_ns, data in zip(
                *columns, self._contents.read(rows[batch]), strict=True
            ):
                name = names[owner]
                try:
                    cdr = self._topics[name].codec.as_cdr(data)
                except Exception:  # Damage surfaces as whatever the parser happens to raise.
                    damaged[name] += 1
                    leave_out(_DAMAGED, f"{name} of {self.path}", damaged[name])
                else:
                    yield name, row, time_ns, cdr

    def _as_recorded(self, topic: str, data: bytes) -> Any:
        try:
            return self._topics[topic].codec.decode(data)
        except Exception:  # As above.
            raise FibiError(
                f"{self.path}: {topic} cannot be read as {self.types[topic]}. It is damaged, or the "
                "bag lacks its definition. Copy the bag again, or record it as MCAP."
            ) from None

    def _with_cause(self, topic: str, data: bytes, time_ns: int) -> bytes:
        """Move a message's `cause_stamp` as far as the frame that it names was moved."""
        with contextlib.suppress(FibiError):
            message = self._as_recorded(topic, data)
            cause = message.cause_stamp
            if stamp_ns := cause.sec * 10**9 + cause.nanosec:
                (shift_ns,) = self._timeline.frame_shifts_ns(*np.array([[stamp_ns], [time_ns]]))
                cause.sec, cause.nanosec = _split(stamp_ns + int(shift_ns))
                return self._topics[topic].codec.encode(message)
        return data

    def _units_of(self, topic: str) -> RangeUnits:
        if topic not in self._units:
            _, codec, rows = self._topics[topic]
            sample = []
            for data in self._contents.read(rows[:: len(rows) // _RANGES_SAMPLED + 1]):
                with contextlib.suppress(Exception):  # As above.
                    sample.append(codec.decode(codec.as_cdr(data)))
            self._units[topic] = units = range_units(sample)
            if units.readings != 1:
                remark(
                    f"{self.path}: {topic} is in {UNIT_NAMES[units.readings]}, and was converted. "
                    "Change its driver to send metres."
                )
        return self._units[topic]


def _split(stamp_ns: int) -> tuple[int, int]:
    return divmod(min(max(stamp_ns, 0), _MAX_STAMP_NS), 10**9)


def _with_stamp(data: bytes, stamp_ns: int) -> bytes:
    """Return a message's CDR with another stamp in its header."""
    if len(data) < HEAD_BYTES:
        return data
    stamp = struct.pack("<iI" if data[1] else ">iI", *_split(stamp_ns))
    return data[: HEAD_BYTES - len(stamp)] + stamp + data[HEAD_BYTES:]
