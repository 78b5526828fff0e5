"""Rebuilds the torch network from a model folder's int8 file, so that any model can be trained on."""

from __future__ import annotations

from pathlib import Path

import numpy as np
import onnx
import torch
from onnx import numpy_helper
from torch import Tensor, nn

from fibi_core.errors import FibiError
from fibi_learning.network import MultiHeadResNet, Network, TinyNet
from fibi_perception.model import NETWORK_FILE, Manifest

_FILTER_NORM = (
    0.8  # About what training from ImageNet leaves, so that one learning rate suits both.
)


def load_network(folder: Path, frames: Tensor) -> Network:
    """Export folded each batch norm into its filters. They are set up anew on `frames`, such that the
    network still computes the same."""
    try:
        layers = _layers(onnx.load(folder / NETWORK_FILE).graph)
        manifest, own = Manifest.read(folder), [n for n in layers if n.startswith("heads.0.")]
        network = (
            MultiHeadResNet(manifest, own[0].split(".")[2], None) if own else TinyNet(manifest)
        )
        modules = list(network.eval().named_modules())
        with torch.no_grad():
            for (name, module), (_, following) in zip(
                modules, [*modules[1:], modules[0]], strict=True
            ):
                if isinstance(module, nn.Linear):
                    module.load_state_dict(dict(zip(("weight", "bias"), layers[name], strict=True)))
                elif isinstance(module, nn.Conv2d):
                    _unfold(module, following, *layers[name])
            network(frames)
    except (KeyError, IndexError, ValueError, RuntimeError) as error:
        raise FibiError(
            f"{folder}: not a network that `fibi train` made ({error!r}). Give another --from."
        ) from None
    return network.train()


def _unfold(conv: nn.Conv2d, norm: nn.BatchNorm2d, weight: Tensor, bias: Tensor) -> None:
    shrunk = weight.flatten(1).norm(dim=1).clamp(min=1e-8) / _FILTER_NORM
    conv.weight.copy_(weight / shrunk.view(-1, 1, 1, 1))

    def measure(_: nn.Module, inputs: tuple[Tensor]) -> None:
        variance, mean = torch.var_mean(inputs[0], dim=(0, 2, 3))
        norm.running_mean.copy_(mean)
        norm.running_var.copy_(variance)
        norm.weight.copy_((variance + norm.eps).sqrt() * shrunk)
        norm.bias.copy_(mean * shrunk + bias)
        hook.remove()

    hook = norm.register_forward_pre_hook(measure)


def _layers(graph: onnx.GraphProto) -> dict[str, tuple[Tensor, Tensor]]:
    """Weights and biases, by the name of their module."""
    values = {
        each.name: numpy_helper.to_array(each).astype(np.float32) for each in graph.initializer
    }
    layers = {}
    for node in graph.node:
        given = [values.get(name, np.empty(0)) for name in node.input]
        if node.op_type == "QLinearConv":
            weight, bias = given[3] * given[4].reshape(-1, 1, 1, 1), given[8] * given[1] * given[4]
        elif node.op_type == "Gemm":
            weight, bias = given[1:3]
        else:
            continue
        # Export names a node like /trunk/layer1/layer1.0/conv1/Conv.
        scopes = node.name.split("/")[1:-1]
        own = (
            s
            for s, inner in zip(scopes, [*scopes[1:], ""], strict=True)
            if not inner.startswith(f"{s}.")
        )
        layers[".".join(own)] = torch.from_numpy(weight), torch.from_numpy(bias)
    return layers
