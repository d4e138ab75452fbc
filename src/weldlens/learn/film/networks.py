"""The scene network and the flaw network. Both are small U-Nets that predict at half resolution."""

from itertools import pairwise

import torch
from torch import nn
from torch.nn import functional
from torch.nn.utils.fusion import fuse_conv_bn_eval


class _Layer(nn.Module):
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


class _ResidualLayer(_Layer):
    def __init__(self, width: int, dilation: tuple[int, int] = (1, 1)) -> None:
        super().__init__(width, width, dilation=dilation)

    def forward(self, features: torch.Tensor) -> torch.Tensor:
        return features + super().forward(features)


def fold_normalisation(network: nn.Module) -> nn.Module:
    """In place: the same function in plain convolutions, whose weights an ONNX graph keeps by name."""
    for layer in network.eval().modules():
        if isinstance(layer, _Layer) and isinstance(layer.norm, nn.BatchNorm2d):
            layer.conv, layer.norm = fuse_conv_bn_eval(layer.conv, layer.norm), nn.Identity()
    return network


def _doubled(features: torch.Tensor) -> torch.Tensor:
    return functional.interpolate(features, scale_factor=2.0)


class _Decoder(nn.Module):
    """From the coarsest level up, each is added to the next finer one."""

    def __init__(self, widths: tuple[int, ...]) -> None:
        super().__init__()
        self.narrow = nn.ModuleList(nn.Conv2d(coarse, fine, 1) for fine, coarse in pairwise(widths))
        self.merge = nn.ModuleList(_Layer(width, width) for width in widths[:-1])

    def forward(self, levels: list[torch.Tensor]) -> list[torch.Tensor]:
        levels = list(levels)
        for level in reversed(range(len(self.merge))):
            levels[level] = self.merge[level](
                levels[level] + _doubled(self.narrow[level](levels[level + 1]))
            )
        return levels


def _half_resolution_head(width: int, maps: int, bias: float) -> nn.Conv2d:
    """Each cell of four pixels predicts its four quarters, which agree at first."""
    head = nn.Conv2d(width, 4 * maps, 1)
    with torch.no_grad():
        head.weight.copy_(head.weight[::4].repeat_interleave(4, dim=0))
        nn.init.constant_(head.get_parameter("bias"), bias)
    return head


class SceneNetwork(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.down = nn.ModuleList(
            [
                nn.Sequential(
                    _Layer(3, 16, size=4, stride=2), _Layer(16, 24, stride=2), _ResidualLayer(24)
                ),
                nn.Sequential(_Layer(24, 40, stride=2), _ResidualLayer(40)),
                nn.Sequential(
                    _Layer(40, 64, stride=2), _ResidualLayer(64), _ResidualLayer(64, (2, 2))
                ),
            ]
        )
        self.whole = nn.Sequential(nn.Conv2d(64, 64, 1), nn.ReLU(), nn.Conv2d(64, 64, 1))
        self.wide = nn.Sequential(_ResidualLayer(64, (3, 3)), _ResidualLayer(64))
        self.decoder = _Decoder((24, 40, 64))
        self.head = _half_resolution_head(24, 4, bias=-1)

    def forward(self, thumbnail: torch.Tensor) -> torch.Tensor:
        """Logits of weld, marker, outside the part, and "more metal is brighter"."""
        levels = [thumbnail]
        for stage in self.down:
            levels.append(stage(levels[-1]))
        levels[-1] = self.wide(levels[-1] + self.whole(levels[-1].mean((2, 3), keepdim=True)))
        return functional.pixel_shuffle(self.head(self.decoder(levels[1:])[0]), 2)


class FlawNetwork(nn.Module):
    def __init__(self, classes: int) -> None:
        super().__init__()
        self.detail = nn.Sequential(_Layer(1, 16, size=6, stride=2), _Layer(16, 32, stride=2))
        self.context = _Layer(4, 32)
        self.down = nn.ModuleList(
            [
                _ResidualLayer(32),
                nn.Sequential(_Layer(32, 48, stride=2), _ResidualLayer(48)),
                nn.Sequential(
                    _Layer(48, 64, stride=2), _ResidualLayer(64), _ResidualLayer(64, (1, 2))
                ),
                nn.Sequential(
                    _Layer(64, 80, stride=2), _ResidualLayer(80), _ResidualLayer(80, (2, 2))
                ),
            ]
        )
        # Averaged along the weld but not across it, a line rises out of the grain.
        self.lengthways = nn.Sequential(
            _Layer(32, 24), _ResidualLayer(24, (1, 2)), nn.Conv2d(24, 32, 1)
        )
        self.decoder = _Decoder((32, 48, 64, 80))
        self.flaw = _half_resolution_head(32, 1, bias=-4)
        self.kind = nn.Conv2d(48, classes, 1)

    def forward(
        self, detail: torch.Tensor, context: torch.Tensor
    ) -> tuple[torch.Tensor, torch.Tensor]:
        """Flaw logits for each 2 × 2 pixels, and class logits for each 8 × 8."""
        features = self.down[0](self.detail(detail) + self.context(context))
        lines = self.lengthways(functional.avg_pool2d(features, (1, 8)))
        levels = [features + functional.interpolate(lines, scale_factor=(1.0, 8.0))]
        for stage in list(self.down)[1:]:
            levels.append(stage(levels[-1]))
        levels = self.decoder(levels)
        return functional.pixel_shuffle(self.flaw(levels[0]), 2), self.kind(levels[1])
