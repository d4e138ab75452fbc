"""The paper's eight ImageNet networks, each as early layers, late layers and a linear head."""

import contextlib
import copy
import io
import math
from collections.abc import Sequence
from functools import cache
from pathlib import Path

import timm
import torch
import torchvision
from safetensors.torch import load_file
from torch import nn
from torch.nn import functional

from weldlens.core.dataset import SOUND
from weldlens.core.errors import WeldlensError, reading
from weldlens.learn.hub import weights_folder

RANDOM = "random"
_TIMM = {
    "resnet18": "resnet18.a1_in1k",
    "densenet121": "densenet121.tv_in1k",
    "efficientnet-b0": "efficientnet_b0.ra_in1k",
    "efficientnet-v2-s": "efficientnetv2_rw_s.ra2_in1k",
    "mobilenet-v2": "mobilenetv2_100.ra_in1k",
    "wide-resnet50-2": "wide_resnet50_2.tv_in1k",
}
_TORCHVISION = {"shufflenet-v2-x0.5": "shufflenet_v2_x0_5", "squeezenet1.0": "squeezenet1_0"}
_HEADS = {"global_pool", "head_drop", "fc", "classifier"}
_EARLY_STRIDE = 8
_INPUT_SCALE = 0.7
"""Brings a tile in noise units to about the spread of an ImageNet picture."""


class Classifier(nn.Module):
    """`frozen` and then `learnt` are the whole network, split where the transfer mode says."""

    def __init__(self, layers: list[nn.Module], classes: Sequence[str], tuning: str) -> None:
        super().__init__()
        probe, early = torch.zeros(1, 3, 64, 64), 0
        with torch.no_grad():
            for layer in layers:
                probe = layer.eval()(probe)
                early += probe.shape[-1] >= 64 // _EARLY_STRIDE - 1
        split = {"full": 0, "freeze-early": early, "freeze-all": len(layers)}[tuning]
        self.frozen = nn.Sequential(*layers[:split]).requires_grad_(False)
        self.learnt = nn.Sequential(*layers[split:])
        self.head = nn.Linear(probe.shape[1], len(classes))
        self._sound = int(classes[0] == SOUND)
        nn.init.zeros_(self.head.weight)
        nn.init.zeros_(self.head.bias)

    def train(self, mode: bool = True) -> "Classifier":
        super().train(mode)
        self.frozen.eval()  # Or its batch statistics would drift, and its features with them.
        return self

    def start(self, tiles: torch.Tensor) -> torch.Tensor:
        """All that training cannot change."""
        return self.frozen((tiles * _INPUT_SCALE).expand(-1, 3, -1, -1))

    def maps(self, features: torch.Tensor) -> torch.Tensor:
        """Each class's evidence at each cell of the last feature maps, against that for `sound`.

        Probabilities fix only differences, so without an anchor a map's zero would mean nothing.
        """
        rows = self.head.weight - self._sound * self.head.weight[:1]
        return functional.conv2d(self.learnt(features), rows[..., None, None]).float()

    def logits(self, maps: torch.Tensor) -> torch.Tensor:
        """A flaw anywhere makes a tile flawed, so its evidence is pooled by a soft maximum.

        A mean would push every cell to claim the flaw, and the maps would spread over the tile.
        """
        cells = maps.flatten(2)
        return cells.logsumexp(dim=2) - math.log(cells.shape[2]) + self.head.bias

    def forward(self, tiles: torch.Tensor) -> torch.Tensor:
        return self.logits(self.maps(self.start(tiles)))


class DeployedClassifier(nn.Module):
    """Calibrated probabilities, and each class's Grad-CAM.

    The pooling's weights sum to one, so a logit's mean gradient at the last feature maps is the
    head's row over the number of cells. Grad-CAM then needs no backward pass, and exports.
    """

    def __init__(self, network: Classifier, temperature: float) -> None:
        super().__init__()
        self.network, self._temperature = network, temperature

    def forward(self, scan: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        maps = self.network.maps(self.network.start(scan))
        logits = self.network.logits(maps)
        return (logits / self._temperature).softmax(dim=1), maps.relu() / maps[0, 0].numel()


def build_classifier(
    arch: str, classes: Sequence[str], tuning: str, weights: str | Path | None
) -> Classifier:
    layers = (
        _layers(arch, weights) if weights == RANDOM else copy.deepcopy(pretrained(arch, weights))
    )
    return Classifier(layers, classes, tuning)


@cache
def pretrained(arch: str, weights: str | Path | None) -> list[nn.Module]:
    """Read once for all trials. Raises `WeldlensError` if the weights cannot be had."""
    return _layers(arch, weights)


def _layers(arch: str, weights: str | Path | None) -> list[nn.Module]:
    state = None if weights == RANDOM else _state(arch, weights)
    if arch in _TIMM:
        network = timm.create_model(_TIMM[arch])
    else:
        network = torchvision.models.get_model(_TORCHVISION[arch])
    if state is not None:
        with reading(Path(str(weights or arch)), f"the ImageNet weights of {arch}"):
            network.load_state_dict(state)
    layers: list[nn.Module] = []
    for name, child in network.named_children():
        if name not in _HEADS:
            layers += list(child.children()) if name in ("features", "blocks") else [child]
    return layers


def _state(arch: str, weights: str | Path | None) -> dict[str, torch.Tensor]:
    if weights is not None:
        names = (f"{arch}.safetensors", f"{arch}/model.safetensors", f"{arch}.pth")
        path = next(filter(Path.is_file, (Path(weights, name) for name in names)), None)
        if path is None:
            raise WeldlensError(f"{weights}: has none of {', '.join(names)}.")
    elif arch in _TIMM:
        path = weights_folder(f"timm/{_TIMM[arch]}") / "model.safetensors"
    else:
        published = torchvision.models.get_model_weights(_TORCHVISION[arch])["IMAGENET1K_V1"]
        try:
            with contextlib.redirect_stdout(io.StringIO()):
                return published.get_state_dict(progress=False, check_hash=True, weights_only=True)
        except (OSError, RuntimeError) as error:
            raise WeldlensError(
                f"torchvision's weights for {arch} could not be downloaded "
                f"({type(error).__name__}). Give --weights a folder that holds them."
            ) from error
    with reading(path, "weights"):
        return (
            torch.load(path, "cpu", weights_only=True) if path.suffix == ".pth" else load_file(path)
        )
