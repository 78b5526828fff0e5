"""One training run, top to bottom: data, network, a timed loop, export, scores."""

from __future__ import annotations

import dataclasses
import json
import math
from collections.abc import Callable, Mapping
from pathlib import Path
from time import monotonic
from typing import Any

import numpy as np
import torch
from torch import Tensor

from fibi_core.charts import chart
from fibi_core.errors import FibiError
from fibi_core.images import decode
from fibi_learning.dataset import Dataset
from fibi_learning.export import export
from fibi_learning.muon import Muon
from fibi_learning.network import (
    MultiHeadResNet,
    Network,
    TinyNet,
    WithDepth,
    depth_loss,
    imagenet_weights,
    masked_loss,
)
from fibi_learning.onnx_weights import load_network
from fibi_learning.recipe import IMAGENET, SCRATCH, TINY, Recipe
from fibi_learning.samples import Array, Sample
from fibi_learning.scoring import score
from fibi_perception.model import MANIFEST_FILE
from fibi_perception.predictor import shrink

CHECKPOINT_FILE, RECORD_FILE, CURVES_FILE = "checkpoint.pt", "training.json", "curves.svg"

_CHECKPOINT_EVERY_S = 60.0
_LEAST_CURVE_POINTS = 6
_CURVE_FRAMES = 192
_WARM_UP_SHARE = 0.03
_CALIBRATION_FRAMES = 256
_RESNET_RATE, _TINY_RATE = 1e-3, 8e-3
_TUNING_SHARE = 0.4  # Of the learning rate, for a model that already knows the task.


def train(
    recipe: Recipe,
    out: Path,
    progress: Callable[[str], None],
    given: Mapping[str, list[Sample]] | None = None,
) -> dict[str, Any]:
    """Write a model folder and return its record. An interrupted run goes on from its checkpoint.

    `given` holds sources beyond the recipe's, by name.
    """
    checkpoint = _claim(out, recipe)
    manifest, start_model = recipe.manifest, recipe.start_model
    torch.manual_seed(recipe.seed)
    device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
    weights = imagenet_weights() if recipe.start == IMAGENET and not checkpoint else None
    dataset = Dataset(recipe, manifest, progress, given)
    out.mkdir(parents=True, exist_ok=True)
    student = WithDepth(_first_network(recipe, dataset, weights), manifest)
    student.to(device, memory_format=torch.channels_last)
    optimisers, rate = _optimisers(student)
    steps, seconds, mean_loss, curve = 0, 0.0, 0.0, []
    if checkpoint:
        for part, state in zip((student, *optimisers), checkpoint["states"], strict=True):
            part.load_state_dict(state)
        steps, seconds, mean_loss, curve = checkpoint["progress"]

    rng = np.random.default_rng((recipe.seed, steps))
    rate *= _TUNING_SHARE if start_model else 1.0
    # Without hardware support, bfloat16 is emulated and many times slower than float32.
    bfloat16 = device.type == "cpu" and torch.cpu._is_avx512_bf16_supported()
    budget_s, saved_s, start = 60 * recipe.minutes, seconds, monotonic() - seconds
    every_s = min(_CHECKPOINT_EVERY_S, max(budget_s / _LEAST_CURVE_POINTS, 10.0))
    while seconds < budget_s:
        done = seconds / budget_s
        images, collision, clearance_m, depth_m = (
            each.to(device) for each in _as_tensors(*dataset.batch(recipe.batch, rng))
        )
        with torch.autocast(device.type, torch.bfloat16, enabled=bfloat16):
            output, log_depth = student(images)
        loss = masked_loss(output, collision, clearance_m)
        student.zero_grad()
        (loss + depth_loss(log_depth, depth_m)).backward()
        for optimiser in optimisers:
            optimiser.param_groups[0]["lr"] = rate * min(done / _WARM_UP_SHARE + 0.01, 1 - done)
            optimiser.step()

        steps, seconds = steps + 1, monotonic() - start
        mean_loss += (loss.item() - mean_loss) / min(steps, 30)
        progress(f"training  {done:.0%}  {steps * recipe.batch} frames  loss {mean_loss:.3f}")
        if seconds >= min(saved_s + every_s, budget_s):
            curve.append(
                (seconds / 60, mean_loss, _validation_loss(student, dataset, recipe, device))
            )
            states = [part.state_dict() for part in (student, *optimisers)]
            _save(out, recipe, {"states": states, "progress": (steps, seconds, mean_loss, curve)})
            saved_s = seconds

    progress("exporting to int8 ONNX, and scoring")
    frames = dataset.batch(_CALIBRATION_FRAMES, rng)[0]
    export(student.release(), manifest, frames, out, keep_float=recipe.keep_float)
    record = {
        "recipe": dataclasses.asdict(recipe),
        "frames": {name: len(samples) for name, samples in dataset.sources.items()},
        "frames_seen": steps * recipe.batch,
        "loss": mean_loss,
        "validated_on": dataset.held_out,
        "before": score(start_model, dataset.validation)
        if start_model and dataset.validation
        else None,
        "after": score(out, dataset.validation) if dataset.validation else None,
        "curve": [
            dict(zip(("minutes", "training", "validation"), row, strict=True)) for row in curve
        ],
    }
    minutes, training, validation = np.array(curve, float).T
    lines = {"training": (minutes, training), "validation": (minutes, validation)}
    (out / CURVES_FILE).write_text(chart("Loss, by minutes", lines, height=320), encoding="utf-8")
    (out / RECORD_FILE).write_text(json.dumps(record, indent=2) + "\n", encoding="utf-8")
    (out / CHECKPOINT_FILE).unlink()
    return record


def _first_network(recipe: Recipe, dataset: Dataset, weights: dict[str, Tensor] | None) -> Network:
    if folder := recipe.start_model:
        frames = dataset.batch(_CALIBRATION_FRAMES, np.random.default_rng(recipe.seed))[0]
        network = load_network(folder, _as_tensors(frames)[0])
    elif recipe.network == TINY:
        network = TinyNet(recipe.manifest)
    else:
        network = MultiHeadResNet(recipe.manifest, recipe.split, weights)
    if isinstance(network, MultiHeadResNet) and recipe.start != SCRATCH:
        network.freeze_edges()
    return network


def _optimisers(student: WithDepth) -> tuple[list[torch.optim.Optimizer], float]:
    """And their peak learning rate. On a ResNet's large filters, Muon would cost more than it saves."""
    if not isinstance(student.network, TinyNet):
        return [
            torch.optim.AdamW(student.parameters(), weight_decay=0.05, fused=True)
        ], _RESNET_RATE
    filters = [p for p in student.network.parameters() if p.ndim == 4]
    rest = [p for p in student.parameters() if all(p is not other for other in filters)]
    return [Muon(filters, 0.05), torch.optim.AdamW(rest, weight_decay=0.05, fused=True)], _TINY_RATE


def _as_tensors(images: Array, *labels: Array) -> list[Tensor]:
    return [torch.from_numpy(images).permute(0, 3, 1, 2).float(), *map(torch.from_numpy, labels)]


def _validation_loss(
    network: WithDepth, dataset: Dataset, recipe: Recipe, device: Any
) -> float | None:
    samples = dataset.validation[:: math.ceil(len(dataset.validation) / _CURVE_FRAMES) or 1]
    if not samples:
        return None
    manifest = recipe.manifest
    rows = (
        (shrink(decode(s.encoded, "a frame"), manifest), s.collision, s.clearance_m)
        for s in samples
    )
    images, *labels = (
        t.float().to(device) for t in _as_tensors(*map(np.array, zip(*rows, strict=True)))
    )
    with torch.no_grad():
        loss = masked_loss(network.eval()(images)[0], *labels).item()
    network.train()
    return loss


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
