"""The state of an unfinished run, as one safetensors file: nothing is pickled."""

import json
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from safetensors import safe_open
from safetensors.torch import save_file
from torch import nn

from weldlens.core.errors import WeldlensError, reading
from weldlens.core.files import replacing

WORK_FOLDER = "weldlens-checkpoints"
Weights = dict[str, torch.Tensor]


def learnt_weights(network: nn.Module) -> Weights:
    """A copy of everything that training changes; frozen parameters are left out."""
    frozen = {
        name
        for name, weights in network.named_parameters(remove_duplicate=False)
        if not weights.requires_grad
    }
    return {
        name: value.detach().to("cpu", copy=True).contiguous()
        for name, value in network.state_dict().items()
        if name not in frozen
    }


@dataclass(frozen=True)
class Checkpoint:
    path: Path
    run_id: str
    """A hash of the data and settings; only the same run may resume."""

    def save(
        self,
        network: nn.Module,
        optimisers: list[torch.optim.Optimizer],
        best: Weights,
        state: dict[str, Any],
    ) -> None:
        parts = {"network": learnt_weights(network), "best": best}
        for number, optimiser in enumerate(optimisers):
            for index, moments in optimiser.state_dict()["state"].items():
                parts[f"{number}.{index}"] = moments
        tensors = {
            f"{part}/{name}": value.cpu().contiguous()
            for part, values in parts.items()
            for name, value in values.items()
        }
        with replacing(self.path) as partial:
            save_file(tensors, partial, {"run": self.run_id, "state": json.dumps(state)})

    def restore(
        self, network: nn.Module, optimisers: list[torch.optim.Optimizer]
    ) -> tuple[Weights, dict[str, Any]]:
        """Load the network and optimisers; return the best weights and the loop's state."""
        if not self.path.exists():
            return {}, {}
        parts: dict[str, Weights] = defaultdict(dict)
        with reading(self.path, "a checkpoint"), safe_open(self.path, "pt") as stored:
            if stored.metadata()["run"] != self.run_id:
                raise WeldlensError(
                    "belongs to an unfinished run with other data or settings. Repeat that "
                    "command to resume it, choose another --out, or pass --overwrite."
                )
            for key in stored.keys():  # noqa: SIM118 (not a dict)
                part, name = key.split("/", 1)
                parts[part][name] = stored.get_tensor(key)
            state = json.loads(stored.metadata()["state"])
        network.load_state_dict(parts["network"], strict=False)
        for number, optimiser in enumerate(optimisers):
            whole = optimiser.state_dict()
            parameters = [
                weights for group in optimiser.param_groups for weights in group["params"]
            ]
            for index, parameter in enumerate(parameters):
                if moments := parts.get(f"{number}.{index}"):
                    # Fused optimisers need moments laid out in memory as their parameter is.
                    whole["state"][index] = {
                        name: torch.empty_like(parameter).copy_(value) if value.ndim else value
                        for name, value in moments.items()
                    }
            optimiser.load_state_dict(whole)
        return parts["best"], state
