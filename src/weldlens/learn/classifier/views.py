"""Balanced, augmented views of a classifier's tiles."""

import math
from typing import Any

import cv2
import numpy as np

from weldlens.core.technique import Technique
from weldlens.core.tiles import LabelledTile

_GRAIN, _FAINTEST = 0.35, 0.6
"""In the input's units: what noise alone reaches, and the least rise above that which still shows."""


class Views:
    """View number n is always the same picture, and the classes take turns.

    So a rare class is made up with more augmented copies, and a view's features can be kept.
    """

    def __init__(
        self, tiles: list[LabelledTile], classes: list[str], technique: Technique, seed: int
    ) -> None:
        self._turns = technique.is_radiography
        self._seed = seed
        members = ([tile.input for tile in tiles if tile.name == name] for name in classes)
        self._members = [(index, inputs) for index, inputs in enumerate(members) if inputs]
        self.balanced_size = len(self._members) * max(len(own) for _, own in self._members)

    def class_of(self, number: int) -> int:
        return self._members[number % len(self._members)][0]

    def picture(self, number: int) -> np.ndarray:
        rng = np.random.default_rng([self._seed, number])
        inputs = self._members[number % len(self._members)][1]
        values: np.ndarray = inputs[rng.integers(len(inputs))].astype(np.float32)
        if self._turns and rng.random() < 0.6:
            values = _faded(values, rng)
        values = _warped(values, rng, turns=self._turns)
        if self._turns and rng.random() < 0.3:
            values = cv2.GaussianBlur(values, (0, 0), rng.uniform(0.4, 1.2))
        values *= np.float32(math.exp(rng.uniform(-0.5, 0.5)))
        return values + rng.uniform(0, 0.25) * rng.standard_normal(values.shape, np.float32)


def _faded(values: np.ndarray, rng: np.random.Generator) -> Any:
    """Lines and spots made fainter and thinner, but never lost: a few welds show a flaw at one severity."""
    smooth, reach = (
        cv2.GaussianBlur(values, (0, 0), 1.2),
        np.ones((len(values) // 7 | 1,) * 2, np.uint8),
    )
    fading, thinning = rng.uniform(0, 1), rng.uniform(0, 2)
    for sign in (1, -1):
        rise = np.maximum(cv2.morphologyEx(sign * smooth, cv2.MORPH_TOPHAT, reach) - _GRAIN, 0)
        if (peak := float(rise.max())) > _FAINTEST:
            kept = (_FAINTEST / peak) ** fading * (
                rise / (cv2.dilate(rise, reach) + 1e-3)
            ) ** thinning
            values = values - sign * rise * (1 - kept)
    return values


def _warped(values: np.ndarray, rng: np.random.Generator, *, turns: bool) -> np.ndarray:
    """A flaw may lie in a corner, so the whole tile stays in view. Time never runs backwards."""
    size = np.array(values.shape[::-1])
    angle = rng.integers(4) * math.pi / 2 + rng.uniform(-0.8, 0.8) * (rng.random() < 0.5)
    cos, sin = (math.cos(angle), math.sin(angle)) if turns else (1.0, 0.0)
    linear = np.array([[cos, -sin], [sin, cos]]) * [rng.choice([-1, 1]), 1]
    linear *= np.exp(rng.uniform(-0.12, 0.12, 2))
    linear /= (np.abs(linear) @ size / size).max() * rng.uniform(0.94, 1.1)
    slack = np.maximum(size - np.abs(linear) @ size, 0) / 2
    middle = (size - 1) / 2
    matrix = np.c_[linear, middle - linear @ middle + slack * rng.uniform(-1, 1, 2)]
    return cv2.warpAffine(values, matrix, size.tolist(), borderMode=cv2.BORDER_REFLECT_101)
