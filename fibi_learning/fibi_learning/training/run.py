"""Runs one training from top to bottom: data, network, a timed loop, export and scores."""

from __future__ import annotations

import dataclasses
import io
import json
import pickle
import shutil
import tempfile
from collections.abc import Callable, Mapping
from pathlib import Path
from time import monotonic
from typing import Any

import numpy as np
import torch

from fibi_core.errors import FibiError
from fibi_core.reporting.charts import chart
from fibi_learning.data.samples import Sample
from fibi_learning.networks.export import export
from fibi_learning.training.dataset import Dataset
from fibi_learning.training.learner import Learner
from fibi_learning.training.recipe import Recipe
from fibi_learning.training.verdict import is_worse, verdict
from fibi_perception.models.manifest import MANIFEST_FILE

CHECKPOINT_FILE = "checkpoint.pt"
RECORD_FILE = "training.json"
CURVES_FILE = "curves.svg"

_CHECKPOINT_EVERY_S = 60.0
_MIN_CURVE_POINTS = 6
_CURVE_BATCHES = 4
_WARM_UP_SHARE = 0.03
_CALIBRATION_BATCHES = 5
_TRIAL_SHARE = 0.4


def train(
    dataset_type: type[Dataset[Any]],
    recipe: Recipe,
    out: Path,
    progress: Callable[[str], None],
    given: Mapping[str, list[Sample]] | None = None,
    *,
    keep_worse: bool = True,
) -> dict[str, Any]:
    """Write a model folder and return its record. An interrupted run goes on from its checkpoint.

    A held-out recording may be a room's only one. So the first part of the run is a trial, which is
    scored on what was held out, and the rest learns from everything.
    `given` holds sources beyond the recipe's, by name. Unless `keep_worse`, a model that scores
    worse than the one that it started from is refused, and only the checkpoint is left.
    """
    checkpoint, dataset = _claim(out, recipe), dataset_type(recipe, progress, given)
    manifest, validation = dataset.manifest, dataset.validation
    frames = dataset.batch(_CALIBRATION_BATCHES * recipe.batch, np.random.default_rng(recipe.seed))
    learner = Learner(recipe, manifest, dataset.loss, frames, dataset.rehearses)
    unseen = dataset.validation_batch(_CURVE_BATCHES * recipe.batch) if validation else []
    out.mkdir(parents=True, exist_ok=True)
    steps, seconds, mean_loss, curve, after = 0, 0.0, 0.0, [], None
    if checkpoint:
        learner.restore(checkpoint["state"])
        steps, seconds, mean_loss, curve, after = checkpoint["progress"]

    rng, budget_s = np.random.default_rng((recipe.seed, steps)), 60 * recipe.minutes
    every_s = min(_CHECKPOINT_EVERY_S, max(budget_s / _MIN_CURVE_POINTS, 10.0))
    trial_share, most_steps = _TRIAL_SHARE if dataset.holds_back else 0.0, dataset.most_steps
    done = max(seconds / budget_s, steps / most_steps)
    for first, last in ((0.0, trial_share), (trial_share, 1.0)):
        saved_s, start = seconds, monotonic() - seconds
        while done < last:
            of_part = (done - first) / (last - first)
            rate_share = min(of_part / _WARM_UP_SHARE + 0.01, 1 - of_part)
            loss = learner.step(dataset.batch(recipe.batch, rng), rate_share)
            steps, seconds = steps + 1, monotonic() - start
            done = max(seconds / budget_s, steps / most_steps)
            mean_loss += (loss - mean_loss) / min(steps, 30)
            seen = f"{steps * recipe.batch} frames  loss {mean_loss:.3f}"
            progress(f"training  {min(done, 1):.0%}  {seen}")
            if done >= last or seconds >= saved_s + every_s:
                unseen_loss = learner.loss(unseen) if unseen and not after else None
                curve.append((seconds / 60, mean_loss, unseen_loss))
                so_far, saved_s = (steps, seconds, mean_loss, curve, after), seconds
                _save(out, recipe, {"state": learner.state(), "progress": so_far})
        if dataset.holds_back and not after:
            progress("scoring on the validation frames")
            with tempfile.TemporaryDirectory() as trial:
                export(learner.network, manifest, frames, Path(trial), keep_float=False)
                after = dataset.score(Path(trial))
        dataset.use_everything()

    progress("exporting to ONNX")
    before = dataset.score(model) if (model := recipe.start_model) and validation else None
    with tempfile.TemporaryDirectory(suffix=".partial", dir=out) as scratch:
        export(learner.network, manifest, frames, Path(scratch), keep_float=recipe.keep_float)
        after = after or (dataset.score(Path(scratch)) if validation else None)
        if is_worse(before, after) and not keep_worse:
            raise FibiError(
                f"{verdict(before, after, len(validation), recipe.start)} No model was written. "
                "Collect more, run `fibi audit`, or train for longer. The checkpoint is in "
                f"{out}: repeat the command with --keep-worse to keep the model anyway."
            )
        for path in Path(scratch).iterdir():
            shutil.rmtree(out / path.name, ignore_errors=True)  # From a run that was stopped here.
            path.replace(out / path.name)
    record = {
        "recipe": dataclasses.asdict(recipe),
        "frames": {name: len(samples) for name, samples in dataset.sources.items()},
        "frames_seen": steps * recipe.batch,
        "loss": mean_loss,
        "validated_on": dataset.held_out,
        "validation_frames": len(validation),
        "before": before,
        "after": after,
        "verdict": verdict(before, after, len(validation), recipe.start),
        "curve": [dict(zip(("minutes", "training", "validation"), r, strict=True)) for r in curve],
    }
    minutes, training, held_out = np.array(curve, float).T
    lines = {"training": (minutes, training), "validation": (minutes, held_out)}
    write_record(out, record, "Loss, by minutes", lines)
    (out / CHECKPOINT_FILE).unlink()
    return record


def write_record(out: Path, record: dict[str, Any], title: str, lines: dict[str, Any]) -> None:
    """Write a run's record, and a chart of its learning curves."""
    (out / CURVES_FILE).write_text(chart(title, lines, height=320), encoding="utf-8")
    (out / RECORD_FILE).write_text(json.dumps(record, indent=2) + "\n", encoding="utf-8")


def _claim(out: Path, recipe: Recipe) -> dict[str, Any] | None:
    """Make sure that nothing in `out` can be lost, and return this run's checkpoint, if any."""
    if not (out / CHECKPOINT_FILE).exists():
        if (out / MANIFEST_FILE).exists():
            raise FibiError(f"{out}: already holds a model. Give another --out.")
        if out.is_file() or any(path.suffix != ".partial" for path in out.glob("*")):
            raise FibiError(f"{out}: is not an empty folder. Give another --out.")
        return None
    try:
        checkpoint: dict[str, Any] = torch.load(out / CHECKPOINT_FILE, map_location="cpu")
    except (RuntimeError, EOFError, pickle.UnpicklingError):
        raise FibiError(f"{out / CHECKPOINT_FILE}: is damaged. Give another --out.") from None
    if Recipe(**checkpoint["recipe"]) != recipe:
        raise FibiError(
            f"{out}: holds an unfinished run with other options ({checkpoint['recipe']}). "
            "Repeat those to finish it, or give another --out."
        )
    return checkpoint


def _save(out: Path, recipe: Recipe, state: dict[str, Any]) -> None:
    """Write a checkpoint by way of memory, as torch's own writer does not say that a disk is full."""
    torch.save({"recipe": dataclasses.asdict(recipe), **state}, buffer := io.BytesIO())
    partial = out / f"{CHECKPOINT_FILE}.partial"
    try:
        partial.write_bytes(buffer.getbuffer())
    except OSError as error:
        partial.unlink(missing_ok=True)
        raise FibiError(
            f"{out}: {error.strerror}. Free some disk space, and repeat the command. It continues "
            "from its last checkpoint."
        ) from None
    partial.replace(out / CHECKPOINT_FILE)
