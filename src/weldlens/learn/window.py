"""The window classifier of Koskinen et al.: its gate, its training windows and its network."""

import math

import numpy as np
import torch
from torch import nn
from torch.nn import functional

from weldlens.core.card import Gate
from weldlens.core.errors import WeldlensError
from weldlens.core.masks import covered
from weldlens.detect.window import COLUMNS, ROWS, pooled
from weldlens.learn.draws import Draws, Pool
from weldlens.learn.examples import Example, Target, TileBatch
from weldlens.physics.ascan import is_rectified, period_samples, signal

_JITTER_ROWS = 3
_SEEN_COLUMNS = 6
"""A window is flawed once it holds this many of a flaw's columns, or the whole of a smaller one."""
# Channels and kernel width of each convolution, block by block. Nothing is padded along the scan,
# so the widths are those that bring 48 columns to exactly one.
_BLOCKS = (((16, 3), (16, 3)), ((32, 3), (32, 3)), ((48, 2),), ((64, 3),))


def choose_gate(examples: list[Example], rows: tuple[int, int] | None) -> Gate:
    """The given rows, or all of them; pooled to λ/4, or more coarsely if they do not fit."""
    scan = examples[0].scan
    if scan.technique.is_radiography:
        raise WeldlensError("--arch window reads ultrasound. For radiographs use compact or SAM.")
    start, stop = rows or (0, max(example.scan.shape[0] for example in examples))
    if scan.beam.frequency_mhz and scan.rows:
        period = 1 / scan.beam.frequency_mhz / scan.rows.step
    else:
        period = 0 if is_rectified(scan) else period_samples(signal(scan))
    return Gate(start=start, pool=max(round(period / 4), math.ceil((stop - start) / ROWS)))


class Windows:
    """Windows that hold any part of a flaw, its middle included, and sound ones."""

    def __init__(self, pool: Pool, seed: int, *, gate: Gate) -> None:
        self._rng, self._gate = np.random.default_rng(seed), gate
        self._draws = Draws(pool, self._rng)
        self._levels = {
            id(example): pooled(example.scan, gate, _JITTER_ROWS) for example in pool.examples
        }

    def batch(self, size: int) -> TileBatch:
        return TileBatch.of([self._window(*self._draws.draw()) for _ in range(size)])

    def _window(self, example: Example, target: Target | None) -> tuple[np.ndarray, ...]:
        rng, columns, half = self._rng, example.scan.shape[1], COLUMNS // 2
        level = self._levels.get(id(example))
        if level is None:
            level = pooled(example.scan, self._gate, _JITTER_ROWS)
        low, high = (0, columns)
        if target is not None:
            low, high = (
                max(target.x - half, 0),
                min(target.x + target.mask.shape[1] + half, columns),
            )
        centre, top = int(rng.integers(low, high)), int(rng.integers(2 * _JITTER_ROWS + 1))
        tile = level[top : top + ROWS, centre : centre + COLUMNS][:, :: rng.choice([-1, 1])]
        # The scan's own spread depends on what else is in it, so the gain is varied.
        tile = tile * np.float32(np.exp(rng.uniform(-0.25, 0.25)))
        first_row, last_row = self._gate.start, self._gate.start + ROWS * self._gate.pool
        shown = centre - half, first_row, centre + half, last_row
        # A window that shows a region to ignore can still be flawed, but is never known to be sound.
        name, weight = 0, 0.0 if covered(example.sample.ignored, shown).any() else 1.0
        for flaw in example.targets:
            seen = min(flaw.x + flaw.mask.shape[1], centre + half) - max(flaw.x, centre - half)
            if seen >= min(_SEEN_COLUMNS, flaw.mask.shape[1]):
                name, weight = flaw.class_index + 1, 1.0
                break
            if seen > -_SEEN_COLUMNS:
                weight = 0.0  # Only a fringe shows: neither answer is wrong.
        cell = np.ones((1, 1), np.float32)
        return tile, cell * (name > 0), (cell * name).astype(np.uint8), cell * weight


class WindowNetwork(nn.Module):
    """VGG-like, with batch normalisation after each convolution.

    In training it scores one window. In use it scores every window of a long scan at once: each
    pooling's stride along the scan becomes a dilation of what follows, so nothing is redone.
    """

    def __init__(self, classes: int) -> None:
        super().__init__()
        layers = [layer for block in _BLOCKS for layer in block]
        inputs = [1, *(channels for channels, _ in layers)]
        self.convs = nn.ModuleList(
            nn.Conv2d(before, channels, (3, width), bias=False)
            for before, (channels, width) in zip(inputs, layers, strict=False)
        )
        self.norms = nn.ModuleList(nn.BatchNorm2d(channels) for channels, _ in layers)
        self.dense = nn.Conv2d(inputs[-1], 64, (ROWS // 2 ** len(_BLOCKS), 1))
        self.scores = nn.Conv2d(64, 1 + classes, 1)

    def forward(self, level: torch.Tensor) -> tuple[torch.Tensor, ...]:
        return self.run(level, sliding=not self.training)

    def run(self, level: torch.Tensor, *, sliding: bool) -> tuple[torch.Tensor, ...]:
        """For each window: its flaw logit, its class logits, and its Grad-CAM down the gate."""
        layers, apart = zip(self.convs, self.norms, strict=True), 1
        for block in _BLOCKS:
            for _ in block:
                conv, norm = next(layers)
                kernel = conv.get_parameter("weight")
                level = norm(functional.conv2d(level, kernel, None, 1, (1, 0), (1, apart))).relu()
            last = level[..., :-apart] + level[..., apart:]
            level = functional.max_pool2d(level, 2, (2, 1 if sliding else 2), dilation=(1, apart))
            apart *= 2 if sliding else 1
        hidden = self.dense(level).relu()
        scores = self.scores(hidden)
        return scores[:, :1], scores[:, 1:], self._gradcam(last, hidden)

    def _gradcam(self, features: torch.Tensor, hidden: torch.Tensor) -> torch.Tensor:
        """The flaw logit's gradient, written out so that it exports. Pooling keeps its sum."""
        at_hidden = (hidden > 0) * self.scores.weight[:1]
        weights = functional.conv2d(at_hidden, self.dense.weight.sum(2, True).transpose(0, 1))
        return (weights * features).sum(1, True).relu()
