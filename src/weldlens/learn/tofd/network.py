"""A small U-Net over a TOFD strip."""

import torch
from torch import nn
from torch.nn import functional

from weldlens.detect.tofd.strip import CHANNELS
from weldlens.learn.layers import Decoder, Layer, ResidualLayer, half_resolution_head


class TofdNetwork(nn.Module):
    def __init__(self, classes: int) -> None:
        super().__init__()
        self.fine = nn.Sequential(Layer(CHANNELS, 24, size=4, stride=2), ResidualLayer(24))
        self.middle = nn.Sequential(Layer(24, 40, stride=2), ResidualLayer(40))
        # A flaw's tips and its shadow lie in the same columns, however thick the wall is.
        self.columns = Layer(40, 24, size=1)
        self.from_columns = nn.Conv2d(24, 40, (1, 3), padding=(0, 1))
        self.coarse = nn.Sequential(Layer(40, 56, stride=2), ResidualLayer(56))
        self.coarsest = nn.Sequential(Layer(56, 64, stride=2), ResidualLayer(64))
        self.decoder = Decoder((24, 40, 56, 64))
        self.flaw = half_resolution_head(24, 1, bias=-3)
        self.kind = nn.Conv2d(40, classes, 1)

    def forward(self, strips: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        """Flaw logits for each sample, and class logits for each 4 × 4."""
        fine = self.fine(strips)
        middle = self.middle(fine)
        middle = middle + self.from_columns(self.columns(middle).amax(dim=2, keepdim=True))
        coarse = self.coarse(middle)
        levels = self.decoder([fine, middle, coarse, self.coarsest(coarse)])
        return functional.pixel_shuffle(self.flaw(levels[0]), 2), self.kind(levels[1])
