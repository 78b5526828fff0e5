"""A network and its optimisers, on whatever device there is."""

from __future__ import annotations

from typing import Any

import torch
from torch import Tensor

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
from fibi_learning.samples import Array

_RESNET_RATE, _TINY_RATE = 1e-3, 8e-3
_TUNING_SHARE = 0.4  # Of the learning rate, for a model that already knows the task.
_WEIGHT_DECAY = 0.05


class Learner:
    def __init__(self, recipe: Recipe, frames: Array) -> None:
        """`frames` are like those that it will train on."""
        torch.manual_seed(recipe.seed)
        self.network = _first_network(recipe, frames)
        self._device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
        # Without hardware support, bfloat16 is emulated and many times slower than float32.
        self._bfloat16 = self._device.type == "cpu" and torch.cpu._is_avx512_bf16_supported()
        self._student = WithDepth(self.network, recipe.manifest)
        self._student.to(self._device, memory_format=torch.channels_last)
        # On a ResNet's large filters, Muon would cost more time than it saves.
        tiny = isinstance(self.network, TinyNet)
        filters = [p for p in self.network.parameters() if tiny and p.ndim == 4]
        rest = [p for p in self._student.parameters() if all(p is not each for each in filters)]
        adam = torch.optim.AdamW(rest, weight_decay=_WEIGHT_DECAY, fused=True)
        self._optimisers = [Muon(filters, _WEIGHT_DECAY), adam] if tiny else [adam]
        self._rate = _TINY_RATE if tiny else _RESNET_RATE
        self._rate *= _TUNING_SHARE if recipe.start_model else 1.0

    def step(self, batch: list[Array], rate_share: float) -> float:
        """Learn from a batch of `Lesson`s, and return the heads' loss."""
        images, collision, clearance_m, depth_m = self._tensors(batch)
        with torch.autocast(self._device.type, torch.bfloat16, enabled=self._bfloat16):
            output, log_depth = self._student.train()(images)
        loss = masked_loss(output, collision, clearance_m)
        self._student.zero_grad()
        (loss + depth_loss(log_depth, depth_m)).backward()
        for optimiser in self._optimisers:
            optimiser.param_groups[0]["lr"] = self._rate * rate_share
            optimiser.step()
        return loss.item()

    def loss(self, batch: list[Array]) -> float:
        images, collision, clearance_m = self._tensors(batch)
        with torch.no_grad():
            return masked_loss(self.network.eval()(images), collision, clearance_m).item()

    def state(self) -> list[Any]:
        return [part.state_dict() for part in (self._student, *self._optimisers)]

    def restore(self, state: list[Any]) -> None:
        for part, each in zip((self._student, *self._optimisers), state, strict=True):
            part.load_state_dict(each)

    def _tensors(self, batch: list[Array]) -> list[Tensor]:
        tensors = _as_input(batch[0]), *map(torch.from_numpy, batch[1:])
        return [each.float().to(self._device) for each in tensors]


def _as_input(images: Array) -> Tensor:
    return torch.from_numpy(images).permute(0, 3, 1, 2).float()


def _first_network(recipe: Recipe, frames: Array) -> Network:
    if folder := recipe.start_model:
        network = load_network(folder, _as_input(frames))
    elif recipe.network == TINY:
        network = TinyNet(recipe.manifest)
    else:
        weights = imagenet_weights() if recipe.start == IMAGENET else None
        network = MultiHeadResNet(recipe.manifest, recipe.split, weights)
    if isinstance(network, MultiHeadResNet) and recipe.start != SCRATCH:
        network.freeze_edges()
    return network
