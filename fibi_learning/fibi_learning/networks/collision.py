"""Defines the base of every network, and the two networks that predict collisions."""

from __future__ import annotations

import copy
import math
from collections import OrderedDict

import torch
from huggingface_hub import hf_hub_download
from safetensors.torch import load_file
from torch import Tensor, nn
from torchvision.models import resnet18

from fibi_core.errors import FibiError
from fibi_perception.models.manifest import Manifest

FILTER_NORM = 0.8
"""Filters start at this norm, which is about a trained ResNet's, so that one learning rate suits all."""

_IMAGENET_WEIGHTS = "timm/resnet18.tv_in1k"  # These take to depth far sooner than a1_in1k.
_RESNET_STAGES = ("conv1", "bn1", "relu", "maxpool", "layer1", "layer2", "layer3", "layer4")
_FILTER_SCALE = 0.6
_TINY_LAYERS = (8, 2), (24, 2), (24, 1), (48, 2), (48, 1), (96, 2), (96, 1)  # Channels and stride.


def pretrained(name: str) -> dict[str, Tensor]:
    try:
        return load_file(hf_hub_download(name, "model.safetensors"))
    except OSError as error:
        raise FibiError(
            f"{name}: could not be downloaded from Hugging Face ({error}). "
            "Connect to the internet for this first run, or give a model to --from."
        ) from None


def imagenet_weights() -> dict[str, Tensor]:
    weights = pretrained(_IMAGENET_WEIGHTS)
    weights["conv1.weight"] = weights["conv1.weight"].flip(1)  # From RGB to OpenCV's BGR.
    # These filters are so large that Adam's steps would barely move them. The batch norm after each
    # cancels a change of scale, so shrinking them changes only how fast they learn.
    for name, tensor in weights.items():
        if tensor.ndim == 4 or name.endswith("running_mean"):
            tensor *= _FILTER_SCALE
        elif name.endswith("running_var"):
            tensor *= _FILTER_SCALE**2
    return weights


class Network(nn.Module):
    """Takes and gives what `Manifest` says, for a batch."""

    inputs: tuple[str, ...] = ("image",)
    mean: Tensor
    scale: Tensor

    def __init__(self) -> None:
        super().__init__()
        self.register_buffer("mean", 255 * torch.tensor([0.406, 0.456, 0.485]).view(1, 3, 1, 1))
        deviation = torch.tensor([0.225, 0.224, 0.229]).view(1, 3, 1, 1)
        self.register_buffer("scale", 1 / 255 / deviation)

    @property
    def stem(self) -> nn.Module:
        """Return the layers to freeze. They suit any picture, and take a third of the time."""
        return nn.Identity()

    def normalised(self, image: Tensor) -> Tensor:
        return (image - self.mean) * self.scale


class CollisionNet(Network):
    trunk: nn.Sequential

    @property
    def last_map(self) -> nn.Module:
        """Return the deepest shared stage that still has a feature map."""
        return [m for name, m in self.trunk.named_children() if name.startswith("layer")][-1]


class MultiHeadResNet(CollisionNet):
    """Shares the stages before `split`. Each head has its own copy of that stage and the rest."""

    def __init__(self, manifest: Manifest, split: str, weights: dict[str, Tensor] | None) -> None:
        super().__init__()
        resnet = resnet18()
        if weights:
            resnet.load_state_dict(weights)
        stages = OrderedDict((name, getattr(resnet, name)) for name in _RESNET_STAGES)
        stages["neck"] = _neck(manifest, 512, 64, stride=32)
        stages["output"] = nn.Sequential(nn.Linear(256, 32), nn.ReLU(), nn.Linear(32, 2))
        whole, cut = nn.Sequential(stages), list(stages).index(split)
        self.trunk = whole[:cut]
        self.heads = nn.ModuleList(copy.deepcopy(whole[cut:]) for _ in manifest.headings_rad)

    @property
    def stem(self) -> nn.Module:
        return self.trunk[: _RESNET_STAGES.index("layer2")]

    def forward(self, image: Tensor) -> Tensor:
        features = self.trunk(self.normalised(image))
        return torch.stack([head(features) for head in self.heads], dim=1)


class TinyNet(CollisionNet):
    """Uses plain 3 by 3 convolutions, which cost an ARMv6 the fewest instructions a multiply-add."""

    def __init__(self, manifest: Manifest) -> None:
        super().__init__()
        stages, before = OrderedDict[str, nn.Module](), 3
        for number, (channels, stride) in enumerate(_TINY_LAYERS, 1):
            stages[f"layer{number}"] = nn.Sequential(*conv(before, channels, 3, stride))
            before = channels
        stages["neck"] = _neck(manifest, before, 32, math.prod(s for _, s in _TINY_LAYERS))
        self.trunk = nn.Sequential(stages)
        self.output = nn.Linear(256, 2 * len(manifest.headings_rad))

    def forward(self, image: Tensor) -> Tensor:
        features = self.trunk(self.normalised(image))
        return self.output(features).view(-1, self.output.out_features // 2, 2)


def conv(before: int, after: int, size: int, stride: int = 1) -> list[nn.Module]:
    convolution = nn.Conv2d(before, after, size, stride, size // 2, bias=False)
    return [convolution, nn.BatchNorm2d(after), nn.ReLU(inplace=True)]


def _neck(manifest: Manifest, before: int, channels: int, stride: int) -> nn.Sequential:
    """Flatten where ImageNet's classifier pools, which keeps track of where things are."""
    count = math.ceil(manifest.width / stride) * math.ceil(manifest.height / stride)
    squeeze = conv(before, channels, 1)
    return nn.Sequential(*squeeze, nn.Flatten(), nn.Linear(channels * count, 256), nn.ReLU())
