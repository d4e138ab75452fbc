"""Teaching both networks from simulation alone, which is how the shipped model is made."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import torch
from torch import nn

from weldlens.core.progress import Progress
from weldlens.learn.checkpoint import Checkpoint
from weldlens.learn.film.replay import Replay
from weldlens.learn.loop import Budget, fit
from weldlens.learn.recipes import Recipe

_SETTLING_SHARE = 0.85
"""From here on, batch normalisation uses its running statistics, as it will in inference."""


Loss = Callable[[nn.Module, Sequence[torch.Tensor]], torch.Tensor]


@dataclass
class _SimulatedTask:
    """Its last steps are taken with the network in evaluation mode."""

    replay: Replay
    loss: Loss
    steps: int
    steps_per_epoch: int = 1

    def losses(self, network: nn.Module, first_step: int) -> Iterator[torch.Tensor]:
        batches = self.replay.batches(first_step, next(network.parameters()).device)
        for step, batch in enumerate(batches, start=first_step):
            yield self.loss(network.train(step < _SETTLING_SHARE * self.steps), batch)

    def validate(self, network: nn.Module) -> None:
        """Simulation never repeats, so the training loss is a validation already."""


def pretrain(
    network: nn.Module,
    replay: Replay,
    loss: Loss,
    *,
    steps: int,
    checkpoint: Path,
    progress: Progress,
) -> list[float]:
    """Train in place, resuming from `checkpoint` if it exists, and return the loss at each step."""
    network.to(memory_format=torch.channels_last)
    recipe = Recipe(
        1, learning_rate=4e-3, cross_entropy=1, weight_decay=0.05, orthogonal=True, clip=2.0
    )
    state = Checkpoint(checkpoint, f"{steps} steps")
    return fit(
        network,
        _SimulatedTask(replay, loss, steps),
        recipe,
        Budget(steps=steps),
        checkpoint=state,
        progress=progress,
    ).losses
