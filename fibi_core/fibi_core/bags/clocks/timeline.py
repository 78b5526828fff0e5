"""Puts a bag's arrivals and stamps on one clock, and leaves those of a healthy bag as they are.

The recorder's clock is corrected first. Each topic is then split where its own clock steps, and the
pieces are grouped into clocks by their lag. All that one clock stamped moves by the same amount, so
the latency of one source against another is kept.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fibi_core.bags.clocks import recorder_clock
from fibi_core.bags.clocks.lags import (
    MAX_DELAY_S,
    MAX_LATENCY_S,
    MAX_LEAD_S,
    MIN_MESSAGES,
    Integers,
    Seconds,
    Track,
    drift,
    lowest_lag,
    runs,
)
from fibi_core.reporting.omissions import abridged

_IMAGE_TYPES = ("Image", "CompressedImage")
_OTHER_SENSORS = ("Range", "Imu", "Odometry", "BatteryState")
_COPIED_SHARE = 0.9
_STUCK_SHARE = 0.6
_USUAL_LATENCY_S = 0.35
_SAME_LATENCY_S = 0.02


class Stamped(NamedTuple):
    """Holds one topic's stamps, in the order of writing."""

    kind: str
    rows: Integers
    stamps_ns: Integers
    """0 where a stamp is unset, and for every message of a type with no header."""
    has_header: bool


@dataclass
class _Run:
    """Describes a stretch of a topic in which its clock does not step."""

    topic: str
    part: slice
    lag_s: float
    stepped_back: bool
    shift_s: float = 0.0

    @property
    def length(self) -> int:
        return int(self.part.stop - self.part.start)

    @property
    def on_time(self) -> bool:
        return -MAX_LEAD_S <= self.lag_s < MAX_LATENCY_S

    @property
    def trust(self) -> tuple[int, ...]:
        return self.length >= MIN_MESSAGES, self.on_time, not self.stepped_back, self.length


class Timeline:
    def __init__(self, recorded_ns: Integers, topics: Mapping[str, Stamped]) -> None:
        """`recorded_ns` holds the time of each message in the bag, in the order of writing."""
        self.notes: list[str] = []
        """A sentence for each thing that was corrected."""
        self._topics = topics
        self._origin_ns = int(recorded_ns[0]) if len(recorded_ns) else 0
        self._usable = {name: _usable(recorded_ns, topic) for name, topic in topics.items()}
        tracks = {
            name: Track(topics[name].rows[usable], self._seconds(topics[name].stamps_ns[usable]))
            for name, usable in self._usable.items()
            if usable.sum() >= MIN_MESSAGES
        }
        self.times_ns = self._correct_arrivals(recorded_ns, tracks) if topics else recorded_ns
        """When each message arrived."""
        self.stamps_ns = {name: topic.stamps_ns.copy() for name, topic in topics.items()}
        """By topic, the stamp of each message."""
        self._faults: defaultdict[str, list[str]] = defaultdict(list)
        self._correct_stamps(tracks)
        self.notes += (fault.format(abridged(names)) for fault, names in self._faults.items())

    def frame_shifts_ns(self, stamps_ns: Integers, times_ns: Integers) -> Integers:
        """Return what was added to the frames with these recorded stamps, as of these times."""
        known, shifts, arrivals = self._frames
        if not len(known):
            return np.zeros_like(stamps_ns)
        after = known.searchsorted(stamps_ns).clip(max=len(known) - 1)
        before = (after - 1).clip(0)
        first = np.where(stamps_ns - known[before] < known[after] - stamps_ns, before, after)
        last = known.searchsorted(known[first], "right") - 1  # A clock that steps back repeats.
        nearer = abs(arrivals[last] - times_ns) < abs(arrivals[first] - times_ns)
        return shifts[np.where(nearer, last, first)]

    def shift_s(self, topic: str) -> float:
        """Return what was added to most of a topic's stamps, of those that were set."""
        shifts_ns = (self.stamps_ns[topic] - self._topics[topic].stamps_ns)[self._usable[topic]]
        return float(np.median(shifts_ns)) / 1e9 if len(shifts_ns) else 0.0

    def _seconds(self, nanoseconds: Integers) -> Seconds:
        return (nanoseconds - self._origin_ns) / 1e9

    def _correct_arrivals(self, recorded_ns: Integers, tracks: Mapping[str, Track]) -> Integers:
        times, stamped = self._seconds(recorded_ns), list(tracks.values())
        numbers = np.full(len(times), len(self._topics))
        for number, topic in enumerate(self._topics.values()):
            numbers[topic.rows] = number
        shifts, steps = recorder_clock.steps(times, numbers, stamped)
        if recorder_clock.is_unusable(times + shifts, stamped):
            self.notes.append("its arrival times are not usable, so only its stamps are used.")
            return self._origin_ns + _nanoseconds(recorder_clock.from_stamps(len(times), stamped))
        if steps:
            others = f", and {len(steps) - 1} more times" if steps[1:] else ""
            self.notes.append(
                f"the recorder's clock jumped, or the recording paused, by "
                f"{max(steps, key=abs):+,.1f} s{others}. The times are corrected for that."
            )
        if (paced := recorder_clock.rate_correction(times + shifts, stamped)) is not None:
            self.notes.append(
                "its stamps and the recorder's clock run at different rates, as in a simulation. "
                "The rate of the stamps is used."
            )
            shifts += paced
        return recorded_ns + _nanoseconds(shifts)

    def _correct_stamps(self, tracks: Mapping[str, Track]) -> None:
        times = self._seconds(self.times_ns)
        cameras, copiers = self._cameras_and_copiers(times, tracks)
        own = {name: track for name, track in tracks.items() if name not in copiers}
        for name, shifts in self._clock_shifts(times, own, cameras).items():
            self.stamps_ns[name][self._usable[name]] += _nanoseconds(shifts)
        frames = np.hstack([np.empty((3, 0), np.int64), *map(self._frames_of, cameras)])
        self._frames = frames[:, frames[0].argsort(kind="stable")]
        self.frames_moved = bool(frames[1].any())
        for name in copiers:
            topic = self._topics[name]
            self.stamps_ns[name] += self.frame_shifts_ns(topic.stamps_ns, self.times_ns[topic.rows])
        for name, topic in self._topics.items():
            if topic.has_header and (unset := ~self._usable[name]).any():
                self.stamps_ns[name][unset] = self.times_ns[topic.rows[unset]]
                if unset.sum() >= MIN_MESSAGES:
                    fault = "the clock of {} is not set, or does not run. Arrival times are used."
                    self._faults[fault].append(name)

    def _frames_of(self, camera: str) -> Integers:
        """Return the recorded stamp, the shift and the arrival of each frame."""
        topic = self._topics[camera]
        shifts_ns = self.stamps_ns[camera] - topic.stamps_ns
        columns = topic.stamps_ns, shifts_ns, self.times_ns[topic.rows]
        return np.array(columns)[:, self._usable[camera]]

    def _cameras_and_copiers(
        self, times: Seconds, tracks: Mapping[str, Track]
    ) -> tuple[list[str], list[str]]:
        """Return the cameras, and the topics that copy their stamps, however late, as predictions do."""
        kinds = {name: self._topics[name].kind.rpartition("/")[2] for name in tracks}
        lags = {name: np.median(times[rows] - stamps) for name, (rows, stamps) in tracks.items()}
        cameras: list[str] = []
        copiers: list[str] = []
        for name in sorted(tracks, key=lambda name: (kinds[name] not in _IMAGE_TYPES, lags[name])):
            if kinds[name] in _OTHER_SENSORS:
                continue
            shares = (np.isin(tracks[name].stamps, tracks[each].stamps).mean() for each in cameras)
            if any(share >= _COPIED_SHARE for share in shares):
                copiers.append(name)
            elif kinds[name] in _IMAGE_TYPES:
                cameras.append(name)
        return cameras, copiers

    def _clock_shifts(
        self, times: Seconds, tracks: Mapping[str, Track], cameras: list[str]
    ) -> dict[str, Seconds]:
        """Return what to add to each stamp of each topic."""
        shifts = {name: np.zeros(len(track.rows)) for name, track in tracks.items()}
        pieces: dict[str, list[_Run]] = {name: [] for name in tracks}
        for name, (rows, stamps) in tracks.items():
            arrivals = times[rows]
            for part in runs(arrivals, stamps):
                if (behind := drift(arrivals[part], stamps[part])) is not None:
                    shifts[name][part] = behind
                lag_s = lowest_lag(arrivals[part] - stamps[part] - shifts[name][part])
                back = bool(part.start and stamps[part.start] < stamps[part.start - 1])
                pieces[name].append(_Run(name, part, lag_s, back))
            if shifts[name].any():
                self._faults["the clock of {} drifts. Its stamps are corrected."].append(name)
        every = [run for each in pieces.values() for run in each]
        _share_clocks([run for run in every if run.length >= MIN_MESSAGES], cameras)
        for name, each in pieces.items():
            _keep_latency(each)
            for run in each:
                shifts[name][run.part] += run.shift_s
            if fault := _describe_fault(each):
                self._faults[fault].append(name)
        return shifts


def _usable(recorded_ns: Integers, topic: Stamped) -> NDArray[np.bool_]:
    """Tell which stamps are set. None counts if most repeat the one before, while time goes on."""
    repeated = (np.diff(topic.stamps_ns) == 0) & (np.diff(recorded_ns[topic.rows]) > 0)
    usable = topic.stamps_ns != 0
    stuck = (repeated & usable[1:]).sum() > max(_STUCK_SHARE * usable.sum(), MIN_MESSAGES)
    return usable & ~np.bool_(stuck)


def _share_clocks(pieces: list[_Run], cameras: list[str]) -> None:
    """Give runs of like lag one shift, which brings the promptest of them to its arrival."""
    promptest = None
    for run in sorted(pieces, key=lambda run: run.lag_s):
        if promptest is None:
            reach_s = -np.inf
        elif promptest.topic in cameras:  # On its own clock, it would be the slowest sensor.
            reach_s = promptest.lag_s + MAX_LEAD_S
        elif run.on_time and not promptest.on_time:
            reach_s = promptest.lag_s + _USUAL_LATENCY_S
        else:
            reach_s = promptest.lag_s + MAX_LATENCY_S
        if promptest is None or run.lag_s >= reach_s:
            promptest = run
        run.shift_s = 0.0 if promptest.on_time else promptest.lag_s


def _keep_latency(pieces: list[_Run]) -> None:
    """Give all the runs of one topic the latency of the run that is most to be trusted."""
    best = max(pieces, key=lambda run: run.trust)
    latency_s = best.lag_s - best.shift_s
    for run in pieces:
        late_s = run.lag_s - run.shift_s - latency_s
        if run.length < MIN_MESSAGES:
            # A few stamps that are behind may be truly late, above all those that waited in a queue.
            latest_s = MAX_LATENCY_S if run.part.start or run.on_time else MAX_DELAY_S
            late = -MAX_LEAD_S < run.lag_s - best.shift_s < latest_s
            run.shift_s = best.shift_s if late else run.lag_s - latency_s
        elif (run.shift_s or run.stepped_back) and abs(late_s) > _SAME_LATENCY_S:
            run.shift_s += late_s


def _describe_fault(pieces: list[_Run]) -> str:
    """Say what was wrong with a topic's clock, with {} for the topic."""
    shifts_s = [run.shift_s for run in pieces]
    if step_s := max(shifts_s) - min(shifts_s):
        return f"the clock of {{}} jumps by {step_s:,.1f} s. Its stamps are corrected."
    if shifts_s[0]:
        side = "behind" if shifts_s[0] > 0 else "ahead of"
        how_far = f"{abs(shifts_s[0]):,.1f} s {side}"
        return f"the clock of {{}} is {how_far} the recorder's. Its stamps are corrected."
    return ""


def _nanoseconds(seconds: Seconds) -> Integers:
    return np.round(seconds * 1e9).astype(np.int64)
