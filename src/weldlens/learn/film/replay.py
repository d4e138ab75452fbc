"""Batches of simulated examples. Simulating is slower than learning, so each is shown several times."""

import itertools
import sys
from collections import defaultdict, deque
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import cv2
import numpy as np
import torch
from torch.utils.data import DataLoader, Dataset

Lot = Sequence[np.ndarray]
"""Some examples: arrays of inputs and of answers, each of (example, channel, row, column)."""
_KEPT_LOTS = 600
"""Of each shape."""


@dataclass(frozen=True)
class Replay:
    """Each batch is one new lot and `showings - 1` earlier ones of its shape, mirrored at random."""

    simulate: Callable[[np.random.Generator], Lot]
    seed: int
    showings: int
    workers: int = 0
    """The processes that simulate. The batches do not depend on how many there are."""

    def batches(self, first_step: int, device: torch.device) -> Iterator[list[torch.Tensor]]:
        rng = np.random.default_rng([self.seed, first_step, 1])
        loader = DataLoader(
            _Lots(self.simulate, self.seed),
            batch_size=None,
            sampler=itertools.count(first_step),
            num_workers=self.workers,
            multiprocessing_context="fork" if self.workers and sys.platform == "linux" else None,
            pin_memory=device.type == "cuda",
        )
        kept: dict[torch.Size, deque[list[torch.Tensor]]] = defaultdict(
            lambda: deque(maxlen=_KEPT_LOTS)
        )
        for lot in loader:
            alike = kept[lot[0].shape]
            alike.append([part.to(device, non_blocking=True) for part in lot])
            earlier = [alike[index] for index in rng.integers(len(alike), size=self.showings - 1)]
            lots = [_mirrored(rng, chosen) for chosen in (alike[-1], *earlier)]
            yield [torch.cat(parts).float() for parts in zip(*lots, strict=True)]


@dataclass(frozen=True)
class _Lots(Dataset):
    simulate: Callable[[np.random.Generator], Lot]
    seed: int

    def __getitem__(self, step: int) -> list[np.ndarray]:
        cv2.setNumThreads(0)
        lot = self.simulate(np.random.default_rng([self.seed, step]))
        return [part.astype(np.float16) for part in lot]


def _mirrored(rng: np.random.Generator, lot: list[torch.Tensor]) -> list[torch.Tensor]:
    axes = [axis for axis in (2, 3) if rng.random() < 0.5]
    return [part.flip(axes) for part in lot]
