"""A trained network to ONNX, checked against PyTorch through the real inference path."""

import contextlib
import io
import logging
import warnings
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import nn

from weldlens.core.card import ModelCard
from weldlens.core.errors import WeldlensError
from weldlens.detect.bundle import load_network
from weldlens.detect.model import Network
from weldlens.detect.tiling import ALIGNMENT
from weldlens.detect.window import COLUMNS

TOLERANCE = 1e-3
_PROTOBUF_LIMIT_BYTES = 1.9e9


class _Deployed(nn.Module):
    def __init__(self, network: nn.Module) -> None:
        super().__init__()
        self.network = network

    def forward(self, scan: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        flaw, classes = self.network(scan)
        return flaw.sigmoid(), classes


def as_network(network: nn.Module) -> Network:
    """The module in float32 behind the interface that the exported graph will have."""
    deployed, device = _Deployed(network), next(network.parameters()).device

    @torch.no_grad()
    def run(tile: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        flaw, classes = deployed(torch.from_numpy(tile)[None, None].to(device))
        return flaw[0, 0].cpu().numpy(), classes[0].cpu().numpy()

    return run


def export(network: nn.Module, card: ModelCard, tile: np.ndarray, path: Path) -> float:
    """Write the graph, and return its largest difference from PyTorch's probability on `tile`."""
    network = network.to("cpu", memory_format=torch.contiguous_format).eval()  # type: ignore[call-overload]
    example, free = _example_input(card, tile)
    size = sum(p.numel() * p.element_size() for p in network.parameters())
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    with warnings.catch_warnings(), contextlib.redirect_stdout(io.StringIO()):
        warnings.simplefilter("ignore")
        program = torch.onnx.export(
            _Deployed(network).eval(),
            (example,),
            input_names=["scan"],
            output_names=["flaw", "classes"],
            dynamic_shapes=(free,),
            opset_version=18,
            dynamo=True,
            verbose=False,
        )
    assert program is not None
    for node in program.model.graph.all_nodes():
        node.metadata_props.clear()  # Stack traces, with the paths of the training machine.
    program.save(path, external_data=size > _PROTOBUF_LIMIT_BYTES)
    error = float(np.abs(load_network(path)(tile)[0] - as_network(network)(tile)[0]).max())
    if not error <= TOLERANCE:
        raise WeldlensError(
            f"The exported network differs from the trained one by {error:.2g}, so it was not "
            "kept. Update torch, onnxscript and onnxruntime, and repeat the command."
        )
    return error


def _example_input(card: ModelCard, tile: np.ndarray) -> tuple[torch.Tensor, dict[int, Any]]:
    """An input to trace with, and which of its axes may vary."""
    if card.tiling is None:
        return torch.zeros(1, 1, len(tile), 4 * COLUMNS), {3: torch.export.Dim.DYNAMIC}
    if card.tiling.fixed:
        return torch.zeros(1, 1, *tile.shape), {}
    sides = {2: "rows", 3: "columns"}
    free = {axis: ALIGNMENT * torch.export.Dim(name, max=4096) for axis, name in sides.items()}
    return torch.zeros(1, 1, 128, 192), free
