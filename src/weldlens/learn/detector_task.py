"""What the training loop needs in order to teach a detector."""

import math
import sys
from collections.abc import Callable, Iterator, Sequence
from functools import partial

import cv2
import numpy as np
import torch
from torch import nn
from torch.utils.data import DataLoader, IterableDataset, get_worker_info

from weldlens.core.card import ModelCard
from weldlens.learn.architectures import Design
from weldlens.learn.devices import has_bfloat16
from weldlens.learn.draws import Pool
from weldlens.learn.examples import Example, Sampler
from weldlens.learn.records import Check
from weldlens.learn.validation import as_if_assessed, outcomes_of, patch_outcomes
from weldlens.qualification.metrics import figures, tally

_SHARE_PER_VALIDATION = 0.01
_MOST_WORKERS = 6


class DetectorTask:
    def __init__(
        self,
        pool: Pool,
        validation: list[Example],
        card: ModelCard,
        design: Design,
        *,
        seconds: float,
        seed: int,
    ) -> None:
        self._pool, self._card, self._design, self._seed = pool, card, design, seed
        self._validation, self._allowance_s = validation, _SHARE_PER_VALIDATION * seconds
        size = design.recipe.batch_size
        self.steps_per_epoch = math.ceil(len(pool.examples) / size)
        self._held = []
        if any(example.targets for example in validation):
            sampler = design.sampler(Pool(validation, pool.classes), 0)
            count = math.ceil(len(validation) / size) if design.recipe.epochs else 2
            self._held = [sampler.batch(size) for _ in range(count)]

    def losses(self, network: nn.Module, first_step: int) -> Iterator[torch.Tensor]:
        recipe = self._design.recipe
        stream = _Batches(
            partial(self._design.sampler, self._pool), self._seed + first_step, recipe.batch_size
        )
        # A GPU outruns one core's cropping. Forked workers share the scans; spawned ones would
        # each need a copy. An epoch is one sampler's order, so it has no workers either.
        helped = (
            next(network.parameters()).is_cuda and sys.platform == "linux" and not recipe.epochs
        )
        workers = min(_MOST_WORKERS, torch.get_num_threads() - 1) if helped else 0
        context = "fork" if workers else None
        for batch in DataLoader(stream, None, num_workers=workers, multiprocessing_context=context):
            yield self._loss(network, batch)

    def validate(self, network: nn.Module) -> Check | None:
        if not self._held:
            return None
        design, deployed = self._design, self._design.deploy(network)
        look = patch_outcomes if design.cut else outcomes_of
        outcomes = look(deployed, self._card, self._validation, self._allowance_s)
        # Later checks use the scans that the first had time for, so that they compare.
        self._held = self._held[: math.ceil(len(outcomes) / design.recipe.batch_size) + 1]
        self._validation, self._allowance_s = self._validation[: len(outcomes)], math.inf
        scores = figures(tally(as_if_assessed(outcomes), iou=design.iou), self._card.threshold)
        losses = [
            self._loss(network, list(map(torch.from_numpy, batch))).item() for batch in self._held
        ]
        return Check(float(np.mean(losses)), scores.f1 or 0.0)

    def _loss(self, network: nn.Module, batch: Sequence[torch.Tensor]) -> torch.Tensor:
        device, recipe = next(network.parameters()).device, self._design.recipe
        with torch.autocast(device.type, torch.bfloat16, recipe.bfloat16 and has_bfloat16(device)):
            return self._design.loss(network, [part.to(device) for part in batch], recipe)


class _Batches(IterableDataset):
    def __init__(self, sampler: Callable[[int], Sampler], seed: int, size: int) -> None:
        self._sampler, self._seed, self._size = sampler, seed, size

    def __iter__(self) -> Iterator[tuple[np.ndarray, ...]]:
        seed = self._seed
        if worker := get_worker_info():
            cv2.setNumThreads(0)
            seed += worker.id << 40
        sampler = self._sampler(seed)
        while True:
            yield tuple(sampler.batch(self._size))
