"""Tunes the last layer alone, in numpy. The rest of the network need run only once for each frame."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path

import numpy as np

from fibi_perception.adaptation.consistency import Consistency
from fibi_perception.adaptation.survey import Survey

_STEPS, _RATE, _MOMENTUM = 300, 0.02, 0.9
_RIDGE = 0.02  # As a share of the features' mean variance.


def tune_last_layer(
    survey: Survey, loss: Consistency, out: Path, progress: Callable[[str], None]
) -> None:
    rows = np.array([sight.row for sight in survey.sights])
    members = [np.flatnonzero(rows == row) for row in range(rows.max() + 1)]
    whitened, whiteners = [], []
    for own in members:
        features = np.array([np.append(survey.sights[n].features, np.float32(1)) for n in own])
        # In these axes, one learning rate suits every direction.
        used = features[(loss.old | loss.new)[own]].astype(float)
        ridge = _RIDGE * used.var(axis=0).mean()
        spreads, axes = np.linalg.eigh(used.T @ used / len(used))
        whiteners.append((axes / np.sqrt(np.maximum(spreads, 0) + ridge + 1e-9)).astype(np.float32))
        whitened.append(features @ whiteners[-1])
    changes = np.zeros((len(members), len(whiteners[0])), np.float32)
    log_m, mean = loss.first.copy(), np.zeros_like(changes)
    for step in range(_STEPS):
        by_sight = loss.gradient(log_m).astype(np.float32)
        slope = np.stack(
            [by_sight[own] @ each for own, each in zip(members, whitened, strict=True)]
        )
        mean += (1 - _MOMENTUM) * (
            slope / (np.linalg.norm(slope, axis=1, keepdims=True) + 1e-9) - mean
        )
        changes -= _RATE * (1 - step / _STEPS) * mean
        for own, each, change in zip(members, whitened, changes, strict=True):
            log_m[own] = loss.first[own] + each @ change
        progress(f"tuning  {step / _STEPS:.0%}")
    survey.probe.write(np.stack([w @ c for w, c in zip(whiteners, changes, strict=True)]), out)
