"""Gives every real frame a metric depth map, from a teacher: a small head on a frozen DINOv2.

It is far too slow to fly, but it needs few frames to learn from. Its maps label the side heads of
frames that have only a forward range, and give a scale to depth that has none.
"""

from __future__ import annotations

import functools
from collections.abc import Callable, Sequence

import cv2
import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from fibi_core.errors import FibiError
from fibi_core.media.images import decode
from fibi_core.signals import MAX_CLEARANCE_M
from fibi_learning.arrays import Array
from fibi_learning.data.depth_maps import FAR_M, Depth
from fibi_learning.data.samples import Sample, from_clearance
from fibi_perception.models.manifest import Manifest

_BACKBONE = "facebook/dinov2-small"
_PATCH_PX = 14
_ROWS = 12
_COLUMNS = 16
_MIDDLE_LAYER = 8
_GRID = 2 * _COLUMNS, 2 * _ROWS
_AHEAD = np.s_[:, _ROWS - 2 : _ROWS + 2, _COLUMNS - 2 : _COLUMNS + 2]
_EPOCHS = 12
_BATCH_SIZE = 32


@functools.cache
def _backbone() -> nn.Module:
    from transformers import AutoModel

    try:
        return AutoModel.from_pretrained(_BACKBONE).eval()
    except OSError as error:
        raise FibiError(
            f"{_BACKBONE}: could not be downloaded from Hugging Face ({error}). "
            "Connect to the internet for this first run, or leave out --teacher."
        ) from None


def _features(encoded: bytes) -> Array:
    """Return DINOv2's tokens: one for the whole picture, then one for each patch."""
    size = _COLUMNS * _PATCH_PX, _ROWS * _PATCH_PX
    rgb = cv2.resize(decode(encoded, "a frame"), size, interpolation=cv2.INTER_AREA)[..., ::-1]
    pixels = (rgb / 255 - (0.485, 0.456, 0.406)) / (0.229, 0.224, 0.225)
    with torch.no_grad():
        batch = torch.from_numpy(pixels).float().permute(2, 0, 1)[None]
        layers = _backbone()(batch, output_hidden_states=True).hidden_states
    both = [functional.layer_norm(layers[n][0], layers[n].shape[2:]) for n in (_MIDDLE_LAYER, -1)]
    return torch.cat(both, dim=1).half().numpy()


class _Head(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.whole, self.patch = nn.Linear(width, 64), nn.Linear(width, 64)
        self.decoder = nn.Sequential(
            *(nn.GELU(), nn.Conv2d(64, 64, 3, padding=1), nn.GELU()),
            *(nn.Conv2d(64, 4, 3, padding=1), nn.PixelShuffle(2)),
        )

    def forward(self, tokens: Tensor) -> Tensor:
        """Return the log of depth."""
        tokens = tokens.float()
        mixed = self.patch(tokens[:, 1:]) + self.whole(tokens[:, :1])
        return self.decoder(mixed.unflatten(1, (_ROWS, _COLUMNS)).permute(0, 3, 1, 2))[:, 0]


def pseudo_label(
    real: Sequence[Sample],
    simulated: Sequence[Sample],
    manifest: Manifest,
    progress: Callable[[str], None],
) -> list[Sample]:
    """Return `real` with metric depth, learned from its own labels and from `simulated`."""
    samples, tokens = [*real, *simulated], []
    for count, sample in enumerate(samples, 1):
        progress(f"the teacher has seen {count} of {len(samples)} frames")
        tokens.append(torch.from_numpy(_features(sample.encoded)))
    progress("the teacher is learning depth")
    head = _fit(tokens, samples, manifest)
    with torch.no_grad():
        maps = (head(each[None])[0].exp().numpy() for each in tokens)
        return [_with_depth(sample, next(maps), manifest) for sample in real]


def _fit(tokens: Sequence[Tensor], samples: Sequence[Sample], manifest: Manifest) -> _Head:
    unknown = np.full(_GRID[::-1], np.nan, np.float32)
    maps = [cv2.resize(s.depth.metres, _GRID) if s.depth else unknown for s in samples]
    log_depth = torch.from_numpy(np.stack(maps)).clamp(max=FAR_M).log()
    unscaled = torch.tensor([bool(s.depth and not s.depth.metric) for s in samples])
    ahead = manifest.headings_rad.index(0.0)
    ranges_m = torch.tensor([s.clearance_m[ahead] if s.optics else np.nan for s in samples]).float()

    head = _Head(tokens[0].shape[1])
    batches = [b for _ in range(_EPOCHS) for b in torch.randperm(len(samples)).split(_BATCH_SIZE)]
    optimiser = torch.optim.AdamW(head.parameters(), weight_decay=0.1)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 2e-3, len(batches))
    for batch in batches:
        guess = head(torch.stack([tokens[i] for i in batch]))
        error = guess - log_depth[batch]
        scale = error.detach().nanmean(dim=(1, 2)).nan_to_num() * unscaled[batch]
        dense = (error - scale[:, None, None])[~error.isnan()]
        ranged = ~ranges_m[batch].isnan()
        miss = (guess[_AHEAD].flatten(1).quantile(0.25, dim=1) - ranges_m[batch].log())[ranged]
        miss = torch.where(ranges_m[batch][ranged] < MAX_CLEARANCE_M, miss, miss.clamp(max=0.0))
        optimiser.zero_grad()
        ((dense.abs().sum() / unknown.size + 0.3 * miss.abs().sum()) / _BATCH_SIZE).backward()
        optimiser.step()
        schedule.step()
    return head


def _with_depth(sample: Sample, guess_m: Array, manifest: Manifest) -> Sample:
    """Give a sample the teacher's depth, but keep whatever a sensor measured."""
    if sample.depth and sample.depth.metric:
        return sample
    if sample.depth:
        scale = np.nanmedian(guess_m / cv2.resize(sample.depth.metres, _GRID))
        depth = Depth(sample.depth.metres * scale, sample.depth.edges)
    else:
        depth = Depth.through(guess_m, sample.optics)
    measured = np.isfinite(sample.clearance_m)
    clearance_m = np.where(measured, sample.clearance_m, depth.clearances(manifest))
    return from_clearance(sample.encoded, clearance_m, sample.optics, depth)
