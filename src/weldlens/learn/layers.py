"""The parts of the shipped models' networks, and their weights back from an ONNX graph."""

from itertools import pairwise
from pathlib import Path

import onnx
import torch
from torch import nn
from torch.nn import functional
from torch.nn.utils.fusion import fuse_conv_bn_eval

from weldlens.core.card import GRAPH_FILE


class Layer(nn.Module):
    """A convolution, batch normalisation until that is folded into it, and a ReLU."""

    def __init__(
        self,
        inputs: int,
        outputs: int,
        *,
        size: int = 3,
        stride: int = 1,
        dilation: tuple[int, int] = (1, 1),
    ) -> None:
        super().__init__()
        padding = dilation[0] * (size - 1) // 2, dilation[1] * (size - 1) // 2
        self.conv = nn.Conv2d(inputs, outputs, size, stride, padding, dilation, bias=False)
        self.norm: nn.Module = nn.BatchNorm2d(outputs, momentum=0.03)

    def forward(self, features: torch.Tensor) -> torch.Tensor:
        return functional.relu(self.norm(self.conv(features)), inplace=True)


class ResidualLayer(Layer):
    def __init__(self, width: int, dilation: tuple[int, int] = (1, 1)) -> None:
        super().__init__(width, width, dilation=dilation)

    def forward(self, features: torch.Tensor) -> torch.Tensor:
        return features + super().forward(features)


def fold_normalisation(network: nn.Module) -> nn.Module:
    """In place: the same function in plain convolutions, whose weights an ONNX graph keeps by name."""
    for layer in network.eval().modules():
        if isinstance(layer, Layer) and isinstance(layer.norm, nn.BatchNorm2d):
            layer.conv, layer.norm = fuse_conv_bn_eval(layer.conv, layer.norm), nn.Identity()
    return network


def load_folded(network: nn.Module, folder: Path) -> None:
    """In place, from a model's folder. Its graph keeps each weight under its name in `network`."""
    fold_normalisation(network)
    stored = onnx.load(folder / GRAPH_FILE).graph.initializer
    weights = {tensor.name: onnx.numpy_helper.to_array(tensor) for tensor in stored}
    network.load_state_dict({name: torch.tensor(weights[name]) for name in network.state_dict()})


def renamed_head(head: nn.Conv2d, sources: list[int | None]) -> nn.Conv2d:
    """A class head with an output for each source: a copy of that old output, or else their mean."""
    new = nn.Conv2d(head.in_channels, len(sources), 1)
    with torch.no_grad():
        for old, own in zip(head.parameters(), new.parameters(), strict=True):
            for index, source in enumerate(sources):
                own[index] = old.mean(dim=0) if source is None else old[source]
    return new


def _doubled(features: torch.Tensor) -> torch.Tensor:
    return functional.interpolate(features, scale_factor=2.0)


class Decoder(nn.Module):
    """From the coarsest level up, each is added to the next finer one."""

    def __init__(self, widths: tuple[int, ...]) -> None:
        super().__init__()
        self.narrow = nn.ModuleList(nn.Conv2d(coarse, fine, 1) for fine, coarse in pairwise(widths))
        self.merge = nn.ModuleList(Layer(width, width) for width in widths[:-1])

    def forward(self, levels: list[torch.Tensor]) -> list[torch.Tensor]:
        levels = list(levels)
        for level in reversed(range(len(self.merge))):
            levels[level] = self.merge[level](
                levels[level] + _doubled(self.narrow[level](levels[level + 1]))
            )
        return levels


def half_resolution_head(width: int, maps: int, bias: float) -> nn.Conv2d:
    """Each cell of four pixels predicts its four quarters, which agree at first."""
    head = nn.Conv2d(width, 4 * maps, 1)
    with torch.no_grad():
        head.weight.copy_(head.weight[::4].repeat_interleave(4, dim=0))
        nn.init.constant_(head.get_parameter("bias"), bias)
    return head
