"""Teaching a network from simulation alone, which is how the shipped models are made."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import torch
from torch import nn

from weldlens.core.progress import Progress
from weldlens.learn.checkpoint import Checkpoint
from weldlens.learn.loop import Budget, TrainingTask, fit
from weldlens.learn.recipes import Recipe
from weldlens.learn.records import Check

_SETTLING_SHARE = 0.85
"""From here on, batch normalisation uses its running statistics, as it will in inference."""


@dataclass
class _Settling:
    """A task whose last steps are taken with the network in evaluation mode."""

    task: TrainingTask
    steps: int
    steps_per_epoch: int = 1

    def losses(self, network: nn.Module, first_step: int) -> Iterator[torch.Tensor]:
        losses, step = self.task.losses(network, first_step), first_step
        while True:
            network.train(step < _SETTLING_SHARE * self.steps)
            yield next(losses)
            step += 1

    def validate(self, network: nn.Module) -> Check | None:
        return self.task.validate(network)


def pretrain(
    network: nn.Module,
    task: TrainingTask,
    *,
    steps: int,
    checkpoint: Path,
    progress: Progress,
    learning_rate: float = 4e-3,
) -> list[float]:
    """Train in place, resuming from `checkpoint` if it exists, and return the loss at each step."""
    network.to(memory_format=torch.channels_last)
    recipe = Recipe(1, learning_rate, cross_entropy=1, weight_decay=0.05, orthogonal=True, clip=2.0)
    state = Checkpoint(checkpoint, f"{steps} steps")
    return fit(
        network,
        _Settling(task, steps),
        recipe,
        Budget(steps=steps),
        checkpoint=state,
        progress=progress,
    ).losses
