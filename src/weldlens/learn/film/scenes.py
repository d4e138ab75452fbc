"""Teaching the scene network, on simulated thumbnails."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import torch
from torch import nn
from torch.nn import functional

from weldlens.detect.film.thumbnail import scene_input
from weldlens.synth.films.fields import chance, log_uniform
from weldlens.synth.films.shot import shoot
from weldlens.synth.films.variety import random_flaws, random_setup

_SHAPES = ((96, 384), (160, 240), (96, 384), (192, 192), (64, 512), (128, 288), (160, 240))
_FAINTEST_BEAD = 2.0
"""In grains. A lower bead counts as ground flush, so that the whole part is inspected."""
_BROAD_KINDS = ("root-concavity", "burn-through", "lack-of-penetration", "metallic-inclusion")
_POOL = 400
"""Thumbnails of each shape that are kept to be shown again, mirrored or inverted."""


def simulated_scene(
    rng: np.random.Generator, shape: tuple[int, int]
) -> tuple[np.ndarray, np.ndarray]:
    """The network's input, and its four target maps."""
    zoom = log_uniform(rng, 0.08, 0.3) if chance(rng, 0.8) else log_uniform(rng, 0.3, 1)
    setup = random_setup(rng, shape, zoom=zoom, grain=min(zoom * log_uniform(rng, 0.8, 2.5), 1))
    if setup.bead.height < _FAINTEST_BEAD:
        setup = replace(setup, bead=replace(setup.bead, height=0.2 * setup.bead.height))
    if zoom < 0.3:
        # Shrinking a picture takes away its blur, its JPEG blocks and its steps of grey.
        medium = replace(
            setup.medium,
            unsharpness_px=rng.uniform(0.2, 0.7),
            grain_size_px=0,
            sharpening=0,
            levels_per_grain=None,
        )
        setup = replace(setup, medium=medium)
    # Only a broad flaw changes how a bead looks in a thumbnail, so more of those are drawn.
    broad = rng.choice(_BROAD_KINDS, int(rng.integers(1, 5))).tolist() if chance(rng, 0.25) else []
    shot = shoot(rng, setup, broad + random_flaws(rng, int(rng.integers(3))))
    shows = setup.bead.height > _FAINTEST_BEAD
    upright = np.full(shape, not setup.medium.inverted)
    maps = np.stack([shot.weld & shows, shot.hidden, shot.outside, upright])
    return scene_input(shot.picture.astype(np.float32)), maps


class SceneTask:
    steps_per_epoch = 1

    def __init__(self, seed: int, batch_size: int) -> None:
        self._seed, self._batch_size = seed, batch_size

    def losses(self, network: nn.Module, first_step: int) -> Iterator[torch.Tensor]:
        rng = np.random.default_rng([self._seed, first_step])
        pools: dict[tuple[int, int], list[tuple[np.ndarray, np.ndarray]]] = {
            shape: [] for shape in _SHAPES
        }
        fresh = self._batch_size // 3
        while True:
            shape = _SHAPES[rng.integers(len(_SHAPES))]
            pool = pools[shape]
            pool += [simulated_scene(rng, shape) for _ in range(fresh)]
            del pool[:-_POOL]
            again = [
                pool[index] for index in rng.integers(len(pool), size=self._batch_size - fresh)
            ]
            inputs, maps = zip(
                *(_varied(rng, *scene) for scene in pool[-fresh:] + again), strict=True
            )
            logits = network(
                torch.from_numpy(np.stack(inputs)).contiguous(memory_format=torch.channels_last)
            )
            yield _scene_loss(
                logits, functional.avg_pool2d(torch.from_numpy(np.stack(maps)).float(), 2)
            )

    def validate(self, network: nn.Module) -> None:
        """Simulation never repeats, so the training loss is a validation already."""


def _varied(
    rng: np.random.Generator, inputs: np.ndarray, maps: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    for axis in (1, 2):
        if chance(rng, 0.5):
            inputs, maps = np.flip(inputs, axis), np.flip(maps, axis)
    if chance(rng, 0.5):
        return -inputs, np.concatenate([maps[:3], ~maps[3:]])
    return inputs, maps


def _scene_loss(logits: torch.Tensor, maps: torch.Tensor) -> torch.Tensor:
    errors = functional.binary_cross_entropy_with_logits(logits, maps, reduction="none")
    # Polarity shows in the weld and the letters, so it is asked of them above all.
    telling = maps[:, 0] + 3 * maps[:, 1] + 0.03
    polarity = ((errors[:, 3] * telling).sum((1, 2)) / telling.sum((1, 2))).mean()
    # By overlap as well, or the short weld of a small pipe would count for next to nothing.
    weld, true = logits[:, 0].sigmoid(), maps[:, 0]
    dice = (2 * (weld * true).sum((1, 2)) + 30) / ((weld**2 + true**2).sum((1, 2)) + 30)
    masks = 1.5 * errors[:, 0].mean() + 3 * errors[:, 1].mean() + errors[:, 2].mean()
    return masks + 0.5 * (1 - dice.mean()) + 0.3 * polarity
