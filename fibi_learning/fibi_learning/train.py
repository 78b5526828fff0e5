"""One training run, top to bottom: data, network, a timed loop, export, scores."""

from __future__ import annotations

import dataclasses
import json
import math
import tempfile
from collections.abc import Callable, Mapping
from pathlib import Path
from time import monotonic
from typing import Any

import numpy as np
import torch

from fibi_core.charts import chart
from fibi_core.errors import FibiError
from fibi_core.images import decode
from fibi_learning.dataset import Dataset
from fibi_learning.export import export
from fibi_learning.learner import Learner
from fibi_learning.recipe import Recipe
from fibi_learning.samples import Sample
from fibi_learning.scoring import score
from fibi_perception.model import MANIFEST_FILE, Manifest
from fibi_perception.predictor import shrink

CHECKPOINT_FILE, RECORD_FILE, CURVES_FILE = "checkpoint.pt", "training.json", "curves.svg"

_CHECKPOINT_EVERY_S = 60.0
_LEAST_CURVE_POINTS = 6
_CURVE_FRAMES = 192
_WARM_UP_SHARE = 0.03
_CALIBRATION_FRAMES = 256
_TRIAL_SHARE = 0.4


def train(
    recipe: Recipe,
    out: Path,
    progress: Callable[[str], None],
    given: Mapping[str, list[Sample]] | None = None,
) -> dict[str, Any]:
    """Write a model folder and return its record. An interrupted run goes on from its checkpoint.

    A held-out recording may be a room's only one. So the first part of the run is a trial, which is
    scored on what was held out, and the rest learns from everything.
    `given` holds sources beyond the recipe's, by name.
    """
    checkpoint, manifest = _claim(out, recipe), recipe.manifest
    dataset = Dataset(recipe, manifest, progress, given)
    frames = dataset.batch(_CALIBRATION_FRAMES, np.random.default_rng(recipe.seed))[0]
    learner, validation = Learner(recipe, frames), dataset.validation
    out.mkdir(parents=True, exist_ok=True)
    steps, seconds, mean_loss, curve, after = 0, 0.0, 0.0, [], None
    if checkpoint:
        learner.restore(checkpoint["state"])
        steps, seconds, mean_loss, curve, after = checkpoint["progress"]

    rng, budget_s = np.random.default_rng((recipe.seed, steps)), 60 * recipe.minutes
    every_s = min(_CHECKPOINT_EVERY_S, max(budget_s / _LEAST_CURVE_POINTS, 10.0))
    trial_s = _TRIAL_SHARE * budget_s if dataset.holds_back else 0.0
    for from_s, until_s in ((0.0, trial_s), (trial_s, budget_s)):
        saved_s, start = seconds, monotonic() - seconds
        while seconds < until_s:
            done = (seconds - from_s) / (until_s - from_s)
            rate_share = min(done / _WARM_UP_SHARE + 0.01, 1 - done)
            loss = learner.step(dataset.batch(recipe.batch, rng), rate_share)
            steps, seconds = steps + 1, monotonic() - start
            mean_loss += (loss - mean_loss) / min(steps, 30)
            seen = f"{steps * recipe.batch} frames  loss {mean_loss:.3f}"
            progress(f"training  {min(seconds / budget_s, 1):.0%}  {seen}")
            if seconds >= min(saved_s + every_s, until_s):
                unseen = [] if after else validation
                curve.append((seconds / 60, mean_loss, _loss_on(unseen, learner, manifest)))
                so_far, saved_s = (steps, seconds, mean_loss, curve, after), seconds
                _save(out, recipe, {"state": learner.state(), "progress": so_far})
        if dataset.holds_back and not after:
            progress("scoring on what was held out")
            with tempfile.TemporaryDirectory() as trial:
                export(learner.network, manifest, frames, Path(trial), keep_float=False)
                after = score(Path(trial), validation)
        dataset.use_everything()

    progress("exporting to int8 ONNX")
    export(learner.network, manifest, frames, out, keep_float=recipe.keep_float)
    record = {
        "recipe": dataclasses.asdict(recipe),
        "frames": {name: len(samples) for name, samples in dataset.sources.items()},
        "frames_seen": steps * recipe.batch,
        "loss": mean_loss,
        "validated_on": dataset.held_out,
        "before": score(model, validation)
        if (model := recipe.start_model) and validation
        else None,
        "after": after or (score(out, validation) if validation else None),
        "curve": [
            dict(zip(("minutes", "training", "validation"), row, strict=True)) for row in curve
        ],
    }
    minutes, training, unseen_loss = np.array(curve, float).T
    lines = {"training": (minutes, training), "validation": (minutes, unseen_loss)}
    (out / CURVES_FILE).write_text(chart("Loss, by minutes", lines, height=320), encoding="utf-8")
    (out / RECORD_FILE).write_text(json.dumps(record, indent=2) + "\n", encoding="utf-8")
    (out / CHECKPOINT_FILE).unlink()
    return record


def _loss_on(samples: list[Sample], learner: Learner, manifest: Manifest) -> float | None:
    rows = [
        (shrink(decode(s.encoded, "a frame"), manifest), s.collision, s.clearance_m)
        for s in samples[:: math.ceil(len(samples) / _CURVE_FRAMES) or 1]
    ]
    return learner.loss([np.array(each) for each in zip(*rows, strict=True)]) if rows else None


def _claim(out: Path, recipe: Recipe) -> dict[str, Any] | None:
    """Make sure that nothing in `out` can be lost, and return this run's checkpoint, if any."""
    if not (out / CHECKPOINT_FILE).exists():
        if (out / MANIFEST_FILE).exists():
            raise FibiError(f"{out}: already holds a model. Give another --out.")
        if out.is_file() or any(path.suffix != ".partial" for path in out.glob("*")):
            raise FibiError(f"{out}: is not an empty folder. Give another --out.")
        return None
    checkpoint: dict[str, Any] = torch.load(out / CHECKPOINT_FILE, map_location="cpu")
    if checkpoint["recipe"] != dataclasses.asdict(recipe):
        raise FibiError(
            f"{out}: holds an unfinished run with other options ({checkpoint['recipe']}). "
            "Repeat those to finish it, or give another --out."
        )
    return checkpoint


def _save(out: Path, recipe: Recipe, state: dict[str, Any]) -> None:
    partial = out / f"{CHECKPOINT_FILE}.partial"
    torch.save({"recipe": dataclasses.asdict(recipe), **state}, partial)
    partial.replace(out / CHECKPOINT_FILE)
