"""The default segmenter: a U-Net that does all its work at stride 4 and coarser.

Its first layer reads every pixel and its last predicts each of a cell's 16 pixels, so it keeps
fine detail without paying for full-resolution features. Dilated layers at stride 32 see about
700 pixels.
"""

from itertools import pairwise

import torch
from torch import nn
from torch.nn import functional

_WIDTHS = (16, 32, 64, 96)


def _conv(inputs: int, outputs: int, *, stride: int = 1, dilation: int = 1) -> nn.Module:
    return nn.Sequential(
        nn.Conv2d(inputs, outputs, 3, stride, dilation, dilation, bias=False),
        nn.BatchNorm2d(outputs),
        nn.ReLU(inplace=True),
    )


class _Residual(nn.Module):
    def __init__(self, width: int, dilation: int = 1) -> None:
        super().__init__()
        self.conv = _conv(width, width, dilation=dilation)

    def forward(self, features: torch.Tensor) -> torch.Tensor:
        return features + self.conv(features)


class Compact(nn.Module):
    def __init__(self, classes: int) -> None:
        super().__init__()
        fine, middle, coarse, coarsest = _WIDTHS
        self.down = nn.ModuleList(
            [
                nn.Sequential(
                    nn.Conv2d(1, fine, 8, 4, 2, bias=False), nn.BatchNorm2d(fine), nn.ReLU(True)
                ),
                nn.Sequential(_conv(fine, middle, stride=2), _Residual(middle)),
                nn.Sequential(_conv(middle, coarse, stride=2), _Residual(coarse)),
                nn.Sequential(
                    _conv(coarse, coarsest, stride=2),
                    *(_Residual(coarsest, dilation) for dilation in (1, 2, 3)),
                ),
            ]
        )
        self.narrow = nn.ModuleList(
            nn.Conv2d(outputs, inputs, 1) for inputs, outputs in pairwise(_WIDTHS)
        )
        self.up = nn.ModuleList(_conv(width, width) for width in _WIDTHS[:-1])
        self.flaw = nn.Conv2d(fine, 16, 1)
        self.kind = nn.Conv2d(middle, classes, 1)
        # Start from "flaws are rare", with a cell's pixels agreeing.
        with torch.no_grad():
            self.flaw.weight.copy_(self.flaw.weight[:1].clone())
            nn.init.constant_(self.flaw.get_parameter("bias"), -4.0)

    def forward(self, tiles: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        """Flaw logits at each pixel and class logits at stride 8."""
        levels = []
        for stage in self.down:
            tiles = stage(tiles)
            levels.append(tiles)
        for level in reversed(range(len(self.up))):
            wider = functional.interpolate(self.narrow[level](levels[level + 1]), scale_factor=2.0)
            levels[level] = self.up[level](levels[level] + wider)
        return functional.pixel_shuffle(self.flaw(levels[0]), 4), self.kind(levels[1])
