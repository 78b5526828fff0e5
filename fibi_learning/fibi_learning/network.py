"""The two networks, and the loss that trains each head only on its own labels."""

from __future__ import annotations

import copy
import math
from collections import OrderedDict

import torch
from huggingface_hub import hf_hub_download
from safetensors.torch import load_file
from torch import Tensor, nn
from torch.nn import functional
from torchvision.models import resnet18

from fibi_core.errors import FibiError
from fibi_core.signals import MAX_CLEARANCE_M
from fibi_learning.depth import CELL_PX, FAR_M, cells
from fibi_perception.model import Manifest

_IMAGENET_WEIGHTS = (
    "timm/resnet18.tv_in1k"  # These take to depth far sooner than the newer a1_in1k.
)
_RESNET_STAGES = ("conv1", "bn1", "relu", "maxpool", "layer1", "layer2", "layer3", "layer4")
_FILTER_SCALE = 0.6
_TINY_LAYERS = (8, 2), (24, 2), (24, 1), (48, 2), (48, 1), (96, 2), (96, 1)  # Channels and stride.
_CLEARANCE_WEIGHT, _DEPTH_WEIGHT = 4.0, 3.0


def imagenet_weights() -> dict[str, Tensor]:
    try:
        weights = load_file(hf_hub_download(_IMAGENET_WEIGHTS, "model.safetensors"))
    except OSError as error:
        raise FibiError(
            f"{_IMAGENET_WEIGHTS}: could not be downloaded from Hugging Face ({error}). "
            "Go online once, or pass --from resnet18."
        ) from None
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

    trunk: nn.Sequential
    mean: Tensor
    scale: Tensor

    def __init__(self) -> None:
        super().__init__()
        self.register_buffer("mean", 255 * torch.tensor([0.406, 0.456, 0.485]).view(1, 3, 1, 1))
        self.register_buffer(
            "scale", 1 / 255 / torch.tensor([0.225, 0.224, 0.229]).view(1, 3, 1, 1)
        )

    @property
    def last_map(self) -> nn.Module:
        """The deepest shared stage that still has a feature map."""
        return [m for name, m in self.trunk.named_children() if name.startswith("layer")][-1]

    def features(self, image: Tensor) -> Tensor:
        return self.trunk((image - self.mean) * self.scale)


class MultiHeadResNet(Network):
    """Stages before `split` are shared. Each head has its own copy of that stage and the rest."""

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

    def freeze_edges(self) -> None:
        """ImageNet's first filters suit any picture, and training them takes a third of the time."""
        self.trunk[: _RESNET_STAGES.index("layer2")].requires_grad_(False)

    def forward(self, image: Tensor) -> Tensor:
        features = self.features(image)
        return torch.stack([head(features) for head in self.heads], dim=1)


class TinyNet(Network):
    """Plain 3 by 3 convolutions, which cost an ARMv6 the fewest instructions a multiply-add."""

    def __init__(self, manifest: Manifest) -> None:
        super().__init__()
        stages, before = OrderedDict[str, nn.Module](), 3
        for number, (channels, stride) in enumerate(_TINY_LAYERS, 1):
            stages[f"layer{number}"] = nn.Sequential(*_conv(before, channels, 3, stride))
            before = channels
        stages["neck"] = _neck(manifest, before, 32, math.prod(s for _, s in _TINY_LAYERS))
        self.trunk = nn.Sequential(stages)
        self.output = nn.Linear(256, 2 * len(manifest.headings_rad))

    def forward(self, image: Tensor) -> Tensor:
        return self.output(self.features(image)).view(-1, self.output.out_features // 2, 2)


def _conv(before: int, after: int, size: int, stride: int = 1) -> list[nn.Module]:
    convolution = nn.Conv2d(before, after, size, stride, size // 2, bias=False)
    return [convolution, nn.BatchNorm2d(after), nn.ReLU(inplace=True)]


def _neck(manifest: Manifest, before: int, channels: int, stride: int) -> nn.Sequential:
    """Flattening, where ImageNet's classifier pools, keeps track of where things are."""
    count = math.ceil(manifest.width / stride) * math.ceil(manifest.height / stride)
    return nn.Sequential(
        *_conv(before, channels, 1), nn.Flatten(), nn.Linear(channels * count, 256), nn.ReLU()
    )


class WithDepth(nn.Module):
    """A network that also learns a coarse depth map, which teaches it more from each frame.

    Only the network flies.
    """

    def __init__(self, network: Network, manifest: Manifest) -> None:
        super().__init__()
        self.network = network
        with torch.no_grad():
            blank = torch.zeros(1, 3, manifest.height, manifest.width)
            _, channels, _, columns = self.eval()._tapped(blank)[1].shape
        times = round(manifest.width / columns / CELL_PX) or 1
        spread = nn.Conv2d(channels, times**2, 1)
        nn.init.zeros_(spread.weight)  # So that at first it disturbs nothing.
        self.depth = nn.Sequential(
            spread, nn.PixelShuffle(times), nn.Upsample(cells(manifest)[::-1], mode="bilinear")
        )

    def forward(self, image: Tensor) -> tuple[Tensor, Tensor]:
        output, last_map = self._tapped(image)
        return output, self.depth(last_map)[:, 0]

    def _tapped(self, image: Tensor) -> tuple[Tensor, Tensor]:
        maps: list[Tensor] = []
        with self.network.last_map.register_forward_hook(lambda _, __, given: maps.append(given)):
            return self.network(image), maps[0]


def depth_loss(log_depth: Tensor, depth_m: Tensor) -> Tensor:
    known = ~depth_m.isnan()
    error = log_depth.float()[known] - depth_m[known].clamp(0.1, FAR_M).log()
    return _DEPTH_WEIGHT * error.abs().sum() / depth_m.numel()


def masked_loss(output: Tensor, collision: Tensor, clearance_m: Tensor) -> Tensor:
    """Labels are batch by headings. A NaN label sends no gradient to its head.

    Every frame counts alike, or one with a single measured range would be drowned by simulated ones.
    """
    logit, log_clearance = output.float().unbind(-1)
    known, ranged = ~collision.isnan(), ~clearance_m.isnan()
    touch = functional.binary_cross_entropy_with_logits(
        logit, collision.nan_to_num(), reduction="none"
    )
    error = log_clearance - clearance_m.nan_to_num(1.0).log()
    # A capped label only says "at least this far".
    error = torch.where(clearance_m < MAX_CLEARANCE_M, error, error.clamp(max=0.0))
    distance = functional.smooth_l1_loss(
        error, torch.zeros_like(error), reduction="none", beta=0.05
    )
    losses = touch * known + _CLEARANCE_WEIGHT * distance * ranged
    return (losses.sum(dim=1) / ranged.sum(dim=1).clamp(min=1)).mean()
