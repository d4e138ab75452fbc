"""Stretches of weld with their answers, stacked into batches, and the flaw network's loss on them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import cv2
import numpy as np
import torch
from torch import nn
from torch.nn import functional

from weldlens.detect.film.strip import SIDE_MULTIPLE

COLUMNS = 384
"""Of every patch: 31 mm at 80 µm."""
_USUAL_AREA = 60
"""In cells of 2 × 2 pixels. A larger flaw's cells weigh less, so that a pore counts beside it."""


@dataclass(frozen=True)
class WeldPatch:
    """A stretch of weld as the network takes it, and what it should answer for each 2 × 2 pixels."""

    detail: np.ndarray
    context: np.ndarray
    answers: np.ndarray
    """Three maps: the share of the cell that is flaw; its class plus one; its weight."""

    @property
    def rows(self) -> int:
        return self.detail.shape[1]

    def mirrored(self, rng: np.random.Generator) -> "WeldPatch":
        axes = tuple(axis for axis in (1, 2) if rng.random() < 0.5)
        return WeldPatch(
            *(np.flip(part, axes) for part in (self.detail, self.context, self.answers))
        )


class Sheets(NamedTuple):
    """A batch. Welds differ in width, so their patches are stacked into sheets of one height."""

    detail: np.ndarray
    context: np.ndarray
    answers: np.ndarray

    @classmethod
    def of(cls, patches: list[WeldPatch], count: int) -> "Sheets":
        rows = sum(patch.rows for patch in patches)
        kept_share = (rows - rows % (SIDE_MULTIPLE * count)) / rows

        def stacked(parts: list[np.ndarray]) -> np.ndarray:
            tall = np.concatenate(parts, axis=1)
            return np.stack(np.split(tall[:, : round(kept_share * tall.shape[1])], count, axis=1))

        return cls(*(stacked([getattr(patch, name) for patch in patches]) for name in cls._fields))


def answers_for(
    numbers: np.ndarray, classes: list[int], ignored: np.ndarray | None = None
) -> np.ndarray:
    """A patch's answers, from a strip of flaw numbers that count from 1 into `classes`.

    A cell that holds no flaw has no weight if any of its pixels is above 0 in `ignored`.
    """
    share = cv2.resize(
        (numbers > 0).astype(np.float32), None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA
    )
    cells = cv2.dilate(numbers, np.ones((2, 2), np.uint8))[1::2, 1::2]
    areas = np.bincount(cells.ravel(), minlength=len(classes) + 1)
    weights = np.sqrt(_USUAL_AREA / areas.clip(1)).clip(0.25, 1.5)
    weights[0] = 1
    # The weight reaches past the outline, or a large flaw would be drawn too thin.
    near = cv2.dilate(cells, np.ones((5, 5), np.uint8))
    named = np.r_[0, np.add(classes, 1)][cells]
    weights = weights[np.where(cells, cells, near)]
    if ignored is not None:
        weights[(cv2.dilate(ignored, np.ones((2, 2), np.uint8))[1::2, 1::2] > 0) & (cells == 0)] = 0
    return np.stack([share, named, weights], dtype=np.float32)


def sheets_loss(
    network: nn.Module, sheets: Sequence[torch.Tensor], cross_entropy: float
) -> torch.Tensor:
    """Dice and `cross_entropy` times cross-entropy on where flaws are, and cross-entropy on their kind."""
    return answers_loss(*sheets_logits(network, sheets), sheets[-1], cross_entropy)


def sheets_logits(
    network: nn.Module, sheets: Sequence[torch.Tensor]
) -> tuple[torch.Tensor, torch.Tensor]:
    inputs = (part.contiguous(memory_format=torch.channels_last) for part in sheets[:-1])
    flaw, kind = network(*inputs)
    return flaw.float(), kind.float()


def answers_loss(
    flaw: torch.Tensor, kind: torch.Tensor, answers: torch.Tensor, cross_entropy: float
) -> torch.Tensor:
    share, named, weights = answers.split(1, dim=1)
    entropy = functional.binary_cross_entropy_with_logits(flaw, share, weights)
    probability = flaw.sigmoid()
    common = (weights * probability * share).sum()
    dice = 1 - (2 * common + 10) / ((weights * (probability**2 + share**2)).sum() + 10)
    named = functional.max_pool2d(named, 4)[:, 0].long() - 1
    say = functional.avg_pool2d(weights * share, 4)[:, 0].sqrt()
    errors = functional.cross_entropy(kind, named, ignore_index=-1, reduction="none")
    return cross_entropy * entropy + dice + 0.5 * (errors * say).sum() / (say.sum() + 1)
