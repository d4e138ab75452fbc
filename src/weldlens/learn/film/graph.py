"""A film model's two networks as one ONNX graph, and back again."""

from pathlib import Path

import torch
from torch import nn

from weldlens.detect.film import strip, thumbnail
from weldlens.learn.film.networks import FlawNetwork, SceneNetwork
from weldlens.learn.layers import load_folded


class FilmGraph(nn.Module):
    def __init__(self, scene: SceneNetwork, flaws: FlawNetwork) -> None:
        super().__init__()
        self.scene, self.flaws = scene, flaws

    @classmethod
    def load(cls, folder: Path, classes: int) -> "FilmGraph":
        graph = cls(SceneNetwork(), FlawNetwork(classes))
        load_folded(graph, folder)
        return graph

    def forward(
        self, thumbnails: torch.Tensor, detail: torch.Tensor, context: torch.Tensor
    ) -> tuple[torch.Tensor, ...]:
        flaw, classes = self.flaws(detail, context)
        return flaw.sigmoid(), classes, self.scene(thumbnails)


def traced_inputs() -> tuple[dict[str, torch.Tensor], tuple[dict[int, object], ...]]:
    """Inputs to trace the graph with, by name, and which of their axes may vary."""
    names = ("scene_rows", "scene_columns", "rows", "columns")
    scene_rows, scene_columns, rows, columns = (torch.export.Dim(name, max=8192) for name in names)
    cells = strip.SIDE_MULTIPLE // strip.CELL
    inputs = {
        "thumbnails": torch.zeros(2, 3, 64, 96),
        "detail": torch.zeros(1, 1, 128, 192),
        "context": torch.zeros(1, 4, 32, 48),
    }
    return inputs, (
        {2: thumbnail.SIDE_MULTIPLE * scene_rows, 3: thumbnail.SIDE_MULTIPLE * scene_columns},
        {2: strip.SIDE_MULTIPLE * rows, 3: strip.SIDE_MULTIPLE * columns},
        {2: cells * rows, 3: cells * columns},
    )
