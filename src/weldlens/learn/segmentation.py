"""What the training loop needs in order to teach a segmenter."""

import itertools
import math
import time
from collections.abc import Iterator

import numpy as np
import torch
from torch import nn

from weldlens.assess.matching import Outcome
from weldlens.assess.metrics import figures, tally
from weldlens.core.card import ModelCard
from weldlens.detect.segmenter import Segmenter
from weldlens.learn.crops import Batch, Crops, Example
from weldlens.learn.devices import has_bfloat16
from weldlens.learn.export import as_network
from weldlens.learn.losses import segmentation_loss
from weldlens.learn.recipes import Recipe

_SHARE_PER_VALIDATION = 0.01


class SegmentationLesson:
    def __init__(
        self,
        train: list[Example],
        validation: list[Example],
        card: ModelCard,
        recipe: Recipe,
        *,
        shape: tuple[int, int],
        seconds: float,
        seed: int,
    ) -> None:
        self._train, self._card, self._recipe = train, card, recipe
        self._shape, self._seed = shape, seed
        self._validation, self._allowance_s = validation, _SHARE_PER_VALIDATION * seconds
        self._held_batch: Batch | None = None
        if any(example.targets for example in validation):
            self._held_batch = Crops(validation, shape, seed=0).batch(2 * recipe.batch_size)
        self.steps_per_epoch = math.ceil(len(train) / recipe.batch_size)

    def losses(self, network: nn.Module, first_step: int) -> Iterator[torch.Tensor]:
        crops = Crops(self._train, self._shape, seed=self._seed + first_step)
        while True:
            yield self._loss(network, crops.batch(self._recipe.batch_size))

    def validate(self, network: nn.Module) -> dict[str, float]:
        if self._held_batch is None:
            return {}
        outcomes = outcomes_of(network, self._card, self._validation, self._allowance_s)
        # Later checks use the scans that the first had time for, so that they compare.
        self._validation, self._allowance_s = self._validation[: len(outcomes)], math.inf
        f1 = figures(tally(outcomes, iou=0.5), self._card.threshold)["f1"]
        return {"loss": self._loss(network, self._held_batch).item(), "f1": f1 or 0.0}

    def _loss(self, network: nn.Module, batch: Batch) -> torch.Tensor:
        device = next(network.parameters()).device
        tiles, classes, weights = (torch.from_numpy(part).to(device) for part in batch)
        reduced = self._recipe.bfloat16 and has_bfloat16(device)
        with torch.autocast(device.type, torch.bfloat16, enabled=reduced):
            outputs = network(tiles)
        return segmentation_loss(
            outputs, classes, weights, cross_entropy=self._recipe.cross_entropy
        )


def outcomes_of(
    network: nn.Module, card: ModelCard, examples: list[Example], seconds: float
) -> list[Outcome]:
    """Whole scans through the inference path, for as many as `seconds` allows (two at least)."""
    detector = Segmenter(as_network(network), card, "")
    deadline, outcomes = time.monotonic() + seconds, []
    for example in examples:
        found = detector.find(example.scan).indications
        outcomes.append(Outcome.of(example.sample, example.scan.shape, found))
        if len(outcomes) > 1 and time.monotonic() > deadline:
            break
    return outcomes


def interleaved(examples: list[Example]) -> list[Example]:
    """Shuffled, with the groups taking turns, so that any first few stand for all."""
    groups: dict[str, list[Example]] = {}
    for index in np.random.default_rng(0).permutation(len(examples)):
        groups.setdefault(examples[index].sample.group, []).append(examples[index])
    return [k for turn in itertools.zip_longest(*groups.values()) for k in turn if k is not None]
