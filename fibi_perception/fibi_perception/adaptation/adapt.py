"""Adapts a model: observes a flight, tunes, and checks on frames that were held out."""

from __future__ import annotations

import itertools
import json
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from fibi_core.errors import FibiError
from fibi_core.media.sources import FrameReader
from fibi_perception.adaptation.consistency import ConsistencyLoss
from fibi_perception.adaptation.observations import Observations
from fibi_perception.adaptation.split_network import SplitNetwork
from fibi_perception.models.runtime import Array

Progress = Callable[[str], None]
Tuner = Callable[[Observations, ConsistencyLoss, Path, Progress], None]
"""Writes a model into the folder."""

RECORD_FILE = "adaptation.json"

_LEAST_PAIRS = 100
_LEAST_GAIN_SHARE = 0.05
_MOST_FORGOTTEN_SHARE = 0.05
_LEAST_SPREAD_SHARE = 0.5
_BETWEEN_BAGS_S = 1000.0


def observe(
    model: Path, bags: Sequence[Path], reader: FrameReader, frames: int, progress: Progress
) -> Observations:
    """Observe at most `frames` of the bags, evenly spread, and the views of the old look."""
    observations, start_s = Observations(SplitNetwork(model)), 0.0
    share = min(frames / sum(map(reader.count, bags)), 1.0)
    for bag in bags:
        offset_s = None  # Bags may share their stamps, and never share an `odom`.
        for number, frame in enumerate(reader.read(bag, share=share)):
            offset_s = start_s - frame.stamp if offset_s is None else offset_s
            state = frame.state and frame.state._replace(stamp=frame.stamp + offset_s)
            observations.add(frame.image, state, frame.optics)
            start_s = frame.stamp + offset_s + _BETWEEN_BAGS_S
            progress(f"looking at frame {number + 1}")
    for _ in observations.rehearse():
        progress("checking on the original images")
    return observations


def adapt(observations: Observations, tune: Tuner, out: Path, progress: Progress) -> dict[str, Any]:
    """Fill `out`, and return the checks' figures. If the result is no better, raise, and say why."""
    held_out = np.array([each.held_out for each in observations.items], bool)
    loss, check = (
        ConsistencyLoss(observations.items, ~held_out),
        ConsistencyLoss(observations.items, held_out),
    )
    if min(loss.pairs, 3 * check.pairs) < _LEAST_PAIRS:
        raise FibiError(
            "Too few frames show the same thing from two positions. "
            "Record a minute or more of flying towards and away from one person, who stands still."
        )
    tune(observations, loss, out, progress)
    progress("checking")
    after = _read_again(observations, SplitNetwork(out), held_out)
    before, levels = check.first, np.linspace(-0.5, 2.0, 26)
    record = {
        "pairs": loss.pairs,
        "misfit_before": check.misfit(before)[0],
        "misfit_after": check.misfit(after)[0],
        "misfit_of_a_constant": min(check.misfit(np.full_like(after, each))[0] for each in levels),
        "spread_kept": float(after[check.new].std() / (before[check.new].std() + 1e-9)),
        "old_look_change": float(abs(after - before)[check.old].mean()),
    }
    if reason := _reason_to_refuse(record):
        raise FibiError(f"The adapted model was refused: {reason}. The old one is unchanged.")
    (out / RECORD_FILE).write_text(json.dumps(record, indent=2) + "\n", encoding="utf-8")
    return record


def _read_again(observations: Observations, network: SplitNetwork, held_out: Array) -> Array:
    log_m = np.array([each.log_m for each in observations.items])
    for frame, numbers in itertools.groupby(
        np.flatnonzero(held_out), lambda n: observations.items[n].frame
    ):
        output = network.output(network.features(observations.image(frame)))
        for number in numbers:
            log_m[number] = observations.items[number].read(output)
    return log_m


def _reason_to_refuse(record: Mapping[str, float]) -> str:
    """Say why the result must be refused, if it must. A NaN fails each test."""
    before, after = record["misfit_before"], record["misfit_after"]
    if not after < (1 - _LEAST_GAIN_SHARE) * before:
        return f"it fits the odometry no better on the test frames ({after:.2f}, from {before:.2f})"
    if not (after < record["misfit_of_a_constant"] and record["spread_kept"] > _LEAST_SPREAD_SHARE):
        return "its distances are no better than a constant, so training failed or the scene moved"
    if not record["old_look_change"] < _MOST_FORGOTTEN_SHARE:
        return f"its distances on the original images changed by {record['old_look_change']:.0%}"
    return ""
