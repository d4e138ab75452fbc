"""The scene network and the flaw network. Both are small U-Nets that predict at half resolution."""

import torch
from torch import nn
from torch.nn import functional

from weldlens.learn.layers import Decoder, Layer, ResidualLayer, half_resolution_head


class SceneNetwork(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.down = nn.ModuleList(
            [
                nn.Sequential(
                    Layer(3, 16, size=4, stride=2), Layer(16, 24, stride=2), ResidualLayer(24)
                ),
                nn.Sequential(Layer(24, 40, stride=2), ResidualLayer(40)),
                nn.Sequential(
                    Layer(40, 64, stride=2), ResidualLayer(64), ResidualLayer(64, (2, 2))
                ),
            ]
        )
        self.whole = nn.Sequential(nn.Conv2d(64, 64, 1), nn.ReLU(), nn.Conv2d(64, 64, 1))
        self.wide = nn.Sequential(ResidualLayer(64, (3, 3)), ResidualLayer(64))
        self.decoder = Decoder((24, 40, 64))
        self.head = half_resolution_head(24, 4, bias=-1)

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
        self.detail = nn.Sequential(Layer(1, 16, size=6, stride=2), Layer(16, 32, stride=2))
        self.context = Layer(4, 32)
        self.down = nn.ModuleList(
            [
                ResidualLayer(32),
                nn.Sequential(Layer(32, 48, stride=2), ResidualLayer(48)),
                nn.Sequential(
                    Layer(48, 64, stride=2), ResidualLayer(64), ResidualLayer(64, (1, 2))
                ),
                nn.Sequential(
                    Layer(64, 80, stride=2), ResidualLayer(80), ResidualLayer(80, (2, 2))
                ),
            ]
        )
        # Averaged along the weld but not across it, a line rises out of the grain.
        self.lengthways = nn.Sequential(
            Layer(32, 24), ResidualLayer(24, (1, 2)), nn.Conv2d(24, 32, 1)
        )
        self.decoder = Decoder((32, 48, 64, 80))
        self.flaw = half_resolution_head(32, 1, bias=-4)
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
