"""Teaching the TOFD network from simulation alone, which is how the shipped model is made."""

from collections.abc import Iterator

import numpy as np
import torch
from torch import nn

from weldlens.core.card import TofdReading
from weldlens.learn.losses import tile_loss
from weldlens.learn.recipes import Recipe
from weldlens.learn.tofd.strips import PlacedStrip, SimulatedStrips, batch_of

_LOSS = Recipe(12, learning_rate=0, cross_entropy=5)


class TofdTask:
    steps_per_epoch = 1

    def __init__(self, seed: int) -> None:
        self._seed = seed

    def losses(self, network: nn.Module, first_step: int) -> Iterator[torch.Tensor]:
        rng = np.random.default_rng([self._seed, first_step])
        strips = SimulatedStrips(rng, TofdReading())
        while True:
            batch = batch_of(rng, [PlacedStrip(strips.draw()) for _ in range(_LOSS.batch_size)])
            yield tile_loss(network, list(map(torch.from_numpy, batch)), _LOSS)

    def validate(self, network: nn.Module) -> None:
        """Simulation never repeats, so the training loss is a validation already."""
