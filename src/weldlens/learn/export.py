"""A trained network to ONNX, checked against PyTorch through the real inference path."""

import contextlib
import io
import logging
import shutil
import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
from msgspec import structs
from torch import nn

from weldlens.core.card import CARD_FILE, GRAPH_FILE, WEIGHTS_FILE, ModelCard
from weldlens.core.errors import WeldlensError
from weldlens.core.files import make_folder
from weldlens.core.serialising import to_json
from weldlens.detect.bundle import load_network, with_channels
from weldlens.detect.model import Network
from weldlens.detect.tiling import ALIGNMENT
from weldlens.detect.tofd.strip import SIDE_MULTIPLE
from weldlens.detect.window import COLUMNS
from weldlens.learn.checkpoint import WORK_FOLDER
from weldlens.learn.film.graph import traced_inputs

TOLERANCE = 1e-3
_PROTOBUF_LIMIT_BYTES = 1.9e9


class Deployed(nn.Module):
    """A detector's network with the outputs that its graph has."""

    def __init__(self, network: nn.Module) -> None:
        super().__init__()
        self.network = network

    def forward(self, scan: torch.Tensor) -> tuple[torch.Tensor, ...]:
        flaw, *others = self.network(scan)
        return flaw.sigmoid(), *others


def as_network(deployed: nn.Module) -> Network:
    """The module in float32 behind the interface that the exported graph will have."""
    device = next(deployed.parameters()).device

    @torch.no_grad()
    def run(*inputs: np.ndarray) -> list[np.ndarray]:
        tensors = (torch.from_numpy(with_channels(stack)).to(device) for stack in inputs)
        return [output.cpu().numpy() for output in deployed(*tensors)]

    return run


def publish(
    deployed: nn.Module, card: ModelCard, trial: Sequence[np.ndarray], folder: Path
) -> ModelCard:
    """Exported beside the checkpoints and moved into place, so a failure costs no earlier model."""
    work = make_folder(folder / WORK_FOLDER)
    error = export(deployed, card, trial, work / GRAPH_FILE)
    record = structs.replace(card.training, export_error=error, torch=str(torch.__version__))
    card = structs.replace(card, training=record)
    (work / CARD_FILE).write_text(to_json(card, indent=2) + "\n", encoding="utf-8")
    # Without its card a folder is no model, so the old card goes first and the new one last.
    for name in (CARD_FILE, WEIGHTS_FILE):
        (folder / name).unlink(missing_ok=True)
    for name in (WEIGHTS_FILE, GRAPH_FILE, CARD_FILE):
        if (work / name).exists():
            (work / name).replace(folder / name)
    shutil.rmtree(work)
    return card


def export(deployed: nn.Module, card: ModelCard, trial: Sequence[np.ndarray], path: Path) -> float:
    """Write the graph, and return its largest difference from PyTorch on the inputs `trial`."""
    deployed = deployed.to("cpu", memory_format=torch.contiguous_format).eval()  # type: ignore[call-overload]
    examples, free = _example_inputs(card, with_channels(trial[0])[0])
    size = sum(weights.numel() * weights.element_size() for weights in deployed.parameters())
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    with warnings.catch_warnings(), contextlib.redirect_stdout(io.StringIO()):
        warnings.simplefilter("ignore")
        program = torch.onnx.export(
            deployed,
            tuple(examples.values()),
            input_names=list(examples),
            output_names=_output_names(card),
            dynamic_shapes=free,
            opset_version=18,
            dynamo=True,
            verbose=False,
        )
    assert program is not None
    for node in program.model.graph.all_nodes():
        node.metadata_props.clear()  # Stack traces, with the paths of the training machine.
    program.save(path, external_data=size > _PROTOBUF_LIMIT_BYTES)
    ours, theirs = (run(*trial)[0] for run in (load_network(path), as_network(deployed)))
    if not (error := float(np.abs(ours - theirs).max())) <= TOLERANCE:
        raise WeldlensError(
            f"The exported network differs from the trained one by {error:.2g}, so it was not "
            "kept. Update torch, onnxscript and onnxruntime, and repeat the command."
        )
    return error


def _output_names(card: ModelCard) -> list[str]:
    if card.tile:
        return ["probabilities", "gradcam"]
    if card.gate:
        return ["flaw", "classes", "gradcam"]
    return ["flaw", "classes", "scene"] if card.film else ["flaw", "classes"]


def _example_inputs(
    card: ModelCard, tile: np.ndarray
) -> tuple[dict[str, torch.Tensor], tuple[dict[int, Any], ...]]:
    if card.film:
        return traced_inputs()
    example, free = _example_scan(card, tile)
    return {"scan": example}, (free,)


def _example_scan(card: ModelCard, tile: np.ndarray) -> tuple[torch.Tensor, dict[int, Any]]:
    """An input to trace with, and which of its axes may vary."""
    if card.tile:
        return torch.zeros(2, *tile.shape), {0: torch.export.Dim.DYNAMIC}
    if card.tofd:
        rows, columns = (
            SIDE_MULTIPLE * torch.export.Dim(name, max=8192) for name in ("rows", "columns")
        )
        return torch.zeros(1, len(tile), 64, 96), {2: rows, 3: columns}
    if card.tiling is None:
        return torch.zeros(1, 1, tile.shape[1], 4 * COLUMNS), {3: torch.export.Dim.DYNAMIC}
    if card.tiling.fixed:
        return torch.zeros(1, *tile.shape), {}
    sides = {2: "rows", 3: "columns"}
    free = {axis: ALIGNMENT * torch.export.Dim(name, max=4096) for axis, name in sides.items()}
    return torch.zeros(1, 1, 128, 192), free
